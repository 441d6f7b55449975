"""``bnet predict``, ``bnet forecast`` and ``bnet sample``"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from typer import Option

import bnet
from bnet.cli.inputs.networks import (
    as_plain,
    call_over_time,
    load,
    load_beside_table,
    refuse_decisions,
    require_over_time,
)
from bnet.cli.messages import rows_counted_from
from bnet.cli.options import (
    AsJson,
    DataFile,
    MemoryLimit,
    Method,
    NetworkEncoding,
    NetworkFile,
    Numbers,
    QuestionOptions,
    Reading,
    RowsOutput,
    Scheduler,
    Seed,
    SequenceColumn,
    Unknown,
    chosen,
    count,
)
from bnet.cli.outputs.row_streams import chunk_rows, destination, rows_to_write, write_rows
from bnet.errors import InvalidArgument


def predict(
    network: NetworkFile,
    table: DataFile,
    targets: Annotated[
        list[str], Option("--target", "-t", metavar="NAMES", help="The variables to predict.")
    ],
    output: RowsOutput = None,
    *,
    numbers: Numbers = False,
    sequence: SequenceColumn = None,
    smooth: Annotated[
        bool, Option("--smooth", help="Over time: use the later rows too, not just those so far.")
    ] = False,
    unknown: Unknown = "error",
    impossible: Annotated[
        Literal["error", "nan"],
        Option(help="Refuse a row of probability 0, or leave its prediction empty."),
    ] = "error",
    reading: Reading,
    scheduler: Scheduler = None,
    memory_limit: MemoryLimit = None,
    as_json: AsJson = False,
) -> None:
    """Predict a variable for each row of a data file.

    The rows are written with the most probable state and each state's probability, and with the
    mean and sd of a measurement. Missing values are summed out, and a variable's own column is not
    evidence for it. In a network over time it is, and so are the earlier rows.

    Examples:
      bnet predict melons.json new.csv --target 好瓜 -o out.csv
      bnet predict asia.bif patients.csv --target tub,lung --unknown missing --json
    """
    from bnet.cli.inputs import lists
    from bnet.data.frames.predictions import with_predictions
    from bnet.data.tables.partitioned import RemoteTable, connected
    from bnet.data.tables.source import ReadOptions

    output = destination(output, network, table)
    net = refuse_decisions(load_beside_table(network, reading.encoding), network)
    asked = {net[name].name: net[name].variable for name in lists.names(targets, net) or ()}
    options = chosen(unknown=unknown, memory_limit=memory_limit)
    if sequence or smooth or isinstance(net, bnet.DynamicNetwork):
        dynamic = require_over_time(net, "smooth" if smooth else "sequence")
        ask = dynamic.smooth if smooth else dynamic.filter
        options |= chosen(
            sequence=sequence,
            scheduler=scheduler,
            impossible=None if impossible == "error" else impossible,
        )
        rows = bnet.read_table(
            table, net, **reading.keywords(), **chosen(memory_limit=memory_limit)
        )

        def along_time(name: str, as_numbers: bool) -> Any:
            return call_over_time(ask, name, rows, numbers=as_numbers, **options)

        write_rows([with_predictions(rows, asked, along_time, numbers)], output, as_json)
        return

    def predicted(chunk: Any) -> Any:
        def by_row(name: str, as_numbers: bool) -> Any:
            return net.query_rows(name, chunk, numbers=as_numbers, impossible=impossible, **options)

        with rows_counted_from(chunk.index.start):
            return with_predictions(chunk, asked, by_row, numbers)

    if scheduler:
        with connected(scheduler) as client:
            files = RemoteTable(client, table, net, ReadOptions(**reading.keywords()))
            write_rows(files.each_file(predicted), output, as_json)
    else:
        chunks = rows_to_write(table, net, reading, output, as_json)
        write_rows(map(predicted, chunks), output, as_json, verbatim=chunks.verbatim)


def forecast(
    network: NetworkFile,
    table: DataFile,
    targets: Annotated[
        list[str], Option("--target", "-t", metavar="NAMES", help="The variables to forecast.")
    ],
    output: RowsOutput = None,
    *,
    steps: Annotated[int, Option(parser=count, metavar="N", help="How far ahead.")] = 1,
    sequence: SequenceColumn = None,
    numbers: Numbers = False,
    unknown: Unknown = "error",
    method: Method = None,
    samples: Annotated[
        int | None, Option(parser=count, metavar="N", help="Futures to draw. [default: 10000]")
    ] = None,
    seed: Seed = None,
    reading: Reading,
    memory_limit: MemoryLimit = None,
    as_json: AsJson = False,
) -> None:
    """Forecast the steps that follow the data, from a network over time.

    Each sequence gets a row for each step ahead, with the columns that predict writes.

    Examples:
      bnet forecast umbrella.json days.csv --target Rain --steps 3
      bnet forecast umbrella.json days.csv --target Rain --sequence town -o ahead.csv
    """
    from bnet.cli.inputs import lists
    from bnet.data.frames.predictions import steps_ahead, with_predictions

    output = destination(output, network, table)
    net = load_beside_table(network, reading.encoding)
    if not isinstance(net, bnet.DynamicNetwork):
        raise InvalidArgument(
            f"{str(network)!r} is not a network over time. Make one with bnet learn --lags, or "
            'with bnet fit and an edge such as "Rain[t-1]->Rain".'
        )
    rows = bnet.read_table(table, net, **reading.keywords(), **chosen(memory_limit=memory_limit))
    options = chosen(method=method, samples=samples, seed=seed, memory_limit=memory_limit)
    result = steps_ahead(rows, sequence, steps)

    def answer(name: str, as_numbers: bool) -> Any:
        found = net.forecast(
            name, rows, steps, sequence=sequence, numbers=as_numbers, unknown=unknown, **options
        )
        return found if sequence is None else found.iloc[:, 2:]

    asked = {net[name].name: net[name].variable for name in lists.names(targets, net) or ()}
    write_rows([with_predictions(result, asked, answer, numbers)], output, as_json)


def sample(
    network: NetworkFile,
    rows: Annotated[
        int, Option("--rows", "-n", parser=count, metavar="N", help="How many rows to draw.")
    ] = 10,
    output: RowsOutput = None,
    *,
    sequences: Annotated[
        int | None,
        Option(parser=count, metavar="N", help="Over time: how many sequences of --rows steps."),
    ] = None,
    question: QuestionOptions,
    intervals: Annotated[
        bool, Option("--intervals", help="Give the intervals of cut variables, not numbers.")
    ] = False,
    seed: Annotated[
        int | None, Option(metavar="N", help="Draw the same rows on every run.")
    ] = None,
    encoding: NetworkEncoding = None,
    as_json: AsJson = False,
) -> None:
    """Draw random rows from a network, given evidence.

    Examples:
      bnet sample asia.bif -n 5000 --seed 0 -o patients.csv
      bnet sample asia.bif --given xray=yes --do smoke=no --json
    """
    from numpy.random import default_rng

    from bnet.cli.inputs.findings import question_keywords

    output = destination(output, network)
    net = refuse_decisions(load(network, encoding), network)
    options = question_keywords(as_plain(net), question) | chosen(intervals=intervals)
    if sequences is not None or isinstance(net, bnet.DynamicNetwork):
        draw = require_over_time(net, "sequences").sample
        options = chosen(**options, sequences=sequences, seed=seed)
        write_rows([call_over_time(draw, rows, **options)], output, as_json)
        return
    size = chunk_rows(len(net))

    def chunks() -> Iterator[Any]:
        # The seed itself comes first, so that a short sample is the one that the library draws.
        yield net.sample(min(rows, size), seed=seed, **options)
        later_seeds = default_rng(seed)
        for start in range(size, rows, size):
            yield net.sample(min(rows - start, size), seed=later_seeds, **options)

    write_rows(chunks(), output, as_json, total=rows)
