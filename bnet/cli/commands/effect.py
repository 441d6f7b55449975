"""``bnet effect``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import bnet
from bnet.cli.inputs.networks import load_beside_table, require_plain
from bnet.cli.options import (
    AsJson,
    ColumnOptions,
    Continuous,
    Discrete,
    Edges,
    Reading,
    Texts,
    UsageError,
    Weights,
    chosen,
    decoded,
)
from bnet.cli.outputs.destinations import NETWORK, TABLE
from bnet.cli.outputs.printing import print_json


def effect(
    files: Annotated[
        list[Path],
        Argument(
            metavar="[NETWORK] [DATA]",
            help="A network; or a network for its edges, then data; or data with --edge.",
        ),
    ],
    *,
    outcome: Annotated[
        str, Option(metavar="NAME[=VALUE]", help="A state or LOW..HIGH, or a name for its mean.")
    ],
    treatment: Annotated[str, Option(metavar="NAME", help="The variable to set.")],
    contrast: Annotated[
        tuple[str, str] | None,
        Option(metavar="CONTROL TREATED", help="Its two values. [default: no and yes, 0 and 1]"),
    ] = None,
    given: Annotated[
        Texts,
        Option("--given", "-g", metavar="NAME=VALUE", help="Observed after it is set. Repeatable."),
    ] = None,
    interval: Annotated[
        float | None, Option(metavar="P", help="Add an interval. [default: 0.95 with data]")
    ] = None,
    edges: Edges = None,
    hidden: Annotated[Texts, Option(metavar="NAMES", help="Variables without a column.")] = None,
    sample_weight: Weights = None,
    groups: Annotated[
        str | None,
        Option(metavar="NAME", help="The column of whose row each is. [default: a repeated id]"),
    ] = None,
    no_groups: Annotated[
        bool, Option("--no-groups", help="Take rows as independent, even if an id repeats.")
    ] = False,
    discrete: Discrete = None,
    continuous: Continuous = None,
    reading: Reading,
    as_json: AsJson = False,
) -> None:
    """Work out what setting a treatment would do to an outcome.

    With a table, the graph only says what to adjust for, and the numbers come from the rows.

    Examples:
      bnet effect asia.bif --outcome dysp=yes --treatment smoke
      bnet effect asia.bif patients.csv --outcome bronc=yes --treatment smoke
      bnet effect melons.csv -e "触感->密度" --outcome 密度 --treatment 触感 --contrast 软粘 硬滑
    """
    from bnet.cli.inputs import lists
    from bnet.cli.inputs.findings import findings, untyped_finding, untyped_value
    from bnet.cli.inputs.training_table import opened_data

    is_table_alone = not edges and TABLE.fits(files[0]) and not NETWORK.fits(files[0])
    if is_table_alone or len(files) > (1 if edges else 2):
        raise UsageError('Give a network, a network and a table, or a table and --edge "A->B".')
    if groups and no_groups:
        raise UsageError("Give --groups or --no-groups, not both.")
    net = None if edges else require_plain(load_beside_table(files[0], reading.encoding), files[0])
    values = contrast and [untyped_value(decoded(text)) for text in contrast]
    options = chosen(treatment=treatment, contrast=values, interval=interval)
    if net and len(files) == 1:
        if hidden or sample_weight or groups or no_groups or discrete or continuous:
            raise UsageError(
                "--hidden, --weights, --groups, --discrete and --continuous need a table."
            )
        asked = untyped_finding(outcome, net)
        found = net.effect(asked, given=findings(net, given, "--given"), **options)
    elif given:
        raise UsageError("--given goes with a network alone. For a table, select its rows.")
    else:
        source = opened_data(
            files[-1], reading, ColumnOptions(), None, most_held=None, streams=True
        )
        with source as (data, column_names):
            unseen = lists.names(hidden, net or column_names)
            known = [*column_names, *(unseen or ())]
            options |= chosen(
                hidden=unseen,
                sample_weight=sample_weight,
                discrete=lists.names(discrete, column_names),
                continuous=lists.names(continuous, column_names),
            )
            options["groups"] = False if no_groups else groups
            graph = net or lists.edges(edges, dict.fromkeys(known)) or []
            found = bnet.estimate_effect(
                graph, data, untyped_finding(outcome, column_names), **options
            )
    if as_json:
        print_json(_described(found))
    else:
        print(found)


def _described(found: "bnet.Effect") -> dict[str, Any]:
    ratio = found.ratio if found.control else None
    return vars(found) | {"difference": found.difference, "ratio": ratio}
