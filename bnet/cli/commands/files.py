"""``bnet show`` and ``bnet convert``"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bnet.cli.inputs.networks import as_plain, load
from bnet.cli.options import (
    AsJson,
    NetworkEncoding,
    NetworkFile,
    Reading,
    Texts,
    Unrolled,
    UsageError,
    WithoutCuts,
)
from bnet.cli.outputs.destinations import NETWORK, TABLE, check_output
from bnet.cli.outputs.printing import print_grids, print_json
from bnet.cli.outputs.row_streams import rows_to_write, write_rows

_TABLES_ONLY_READ = (".xls", ".xlsm", ".ods", ".parq", ".arff", ".data", ".dat", ".tab", ".test")


def show(
    network: NetworkFile,
    variables: Annotated[
        Texts, Argument(metavar="[VARIABLE]...", help="Variables whose tables to print.")
    ] = None,
    tables: Annotated[bool, Option("--tables", help="Print every variable's table.")] = False,
    encoding: NetworkEncoding = None,
    as_json: AsJson = False,
) -> None:
    """List a network's variables, or print their tables.

    Examples:
      bnet show asia.bif
      bnet show asia.bif dysp xray
      bnet show asia.bif --tables --json
    """
    from bnet.cli.inputs import lists
    from bnet.cli.outputs.networks import describe_network, overview
    from bnet.model.dynamic import DynamicRecord
    from bnet.results.titles import titled

    net = load(network, encoding)
    names = lists.names(variables, net)
    if as_json:
        print_json(describe_network(net, names or net.variables, tables or bool(names)))
        return
    grids = [] if names else [overview(net)]
    record = net.record.window if isinstance(net.record, DynamicRecord) else as_plain(net).record
    first = net.record.first if isinstance(net.record, DynamicRecord) else ()
    for name in names or (net if tables else ()):
        starts = [titled(table, record) for table in first if table.name == net[name].name]
        grids += [replace(grid, title=f"At the start: {grid.title}") for grid in starts]
        grids.append(titled(net[name], record))
    print_grids(*grids)


def convert(
    source: Annotated[Path, Argument(metavar="INPUT", help="A network, or a data file.")],
    result: Annotated[
        Path | None, Argument(metavar="[OUTPUT]", help="Its extension chooses the format.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The same as OUTPUT.")
    ] = None,
    *,
    without_cuts: WithoutCuts = False,
    steps: Unrolled = None,
    reading: Reading,
) -> None:
    """Save a network or a data file in another format.

    Networks are .json, .bif, .xmlbif, .net, .xdsl, .dne and .uai. Data files are .csv, .tsv, .xlsx
    and .parquet. An .xlsx file holds what the other file holds.

    Examples:
      bnet convert asia.bif asia.xdsl
      bnet convert melons.json -o melons.bif
      bnet convert melons.csv melons.parquet
    """
    target = result or output
    if target is None or (result and output):
        raise UsageError("Name one file to write, after the input or with --output.")
    holds_table = _is_table(source)
    if holds_table == NETWORK.fits(source):  # a workbook may be either, so the output decides
        holds_table = TABLE.fits(target) or (holds_table and not NETWORK.fits(target))
    if holds_table:
        if without_cuts or steps:
            flag = "--steps" if steps else "--without-cuts"
            raise UsageError(f"{flag} is for a network, and {str(source)!r} is a table.")
        check_output(target, TABLE, source)
        chunks = rows_to_write(source, None, reading, target)
        write_rows(chunks, target, as_json=False, verbatim=chunks.verbatim)
    else:
        if typed := [option for option in reading.keywords() if option != "encoding"]:
            raise UsageError(f"--{typed[0]} is for a table, and {str(source)!r} is not one.")
        check_output(target, NETWORK, source)
        net = load(source, reading.encoding, steps)
        (net.without_cuts() if without_cuts else net).save(target)


def _is_table(path: Path) -> bool:
    return TABLE.fits(path) or _ending(path) in _TABLES_ONLY_READ or path.is_dir()


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
