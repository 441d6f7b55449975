"""``bnet fit``, ``bnet learn`` and ``bnet evaluate``"""

from collections.abc import Callable
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import bnet
from bnet._support.display import Grid, format_number
from bnet.cli.inputs.networks import (
    AnyNetwork,
    call_over_time,
    load_beside_table,
    refuse_decisions,
    require_plain,
)
from bnet.cli.options import (
    Alpha,
    AsJson,
    ColumnOptions,
    ConstraintOptions,
    DataFile,
    Edges,
    MemoryLimit,
    NetworkOutput,
    Reading,
    Scheduler,
    Seed,
    SequenceColumn,
    Texts,
    UsageError,
    WithoutCuts,
    chosen,
)
from bnet.cli.outputs.destinations import NETWORK, check_output
from bnet.cli.outputs.printing import print_grids, print_json
from bnet.errors import InvalidArgument

_MOST_HELD = 2**26


def fit(
    files: Annotated[
        list[Path],
        Argument(
            metavar="[NETWORK] DATA",
            help="A network whose edges and states to keep, unless --edge is given; then data.",
        ),
    ],
    output: NetworkOutput,
    *,
    edges: Edges = None,
    sequence: SequenceColumn = None,
    alpha: Alpha = None,
    prior_weight: Annotated[
        float | None,
        Option(metavar="ROWS", help="Take the network's tables as a prior worth this many rows."),
    ] = None,
    columns: ColumnOptions,
    missing: Annotated[
        Literal["em", "available", "state"],
        Option(help="Fill in missing values by EM, skip them in each table, or make them a state."),
    ] = "em",
    latent: Annotated[
        Texts,
        Option(
            metavar="NAME[=N]",
            help="A hidden variable, with its number of states if no network says. Repeatable.",
        ),
    ] = None,
    max_iter: Annotated[
        int | None, Option(metavar="N", help="The most passes of EM. [default: 500]")
    ] = None,
    tol: Annotated[
        float | None, Option(metavar="X", help="EM stops at a smaller change. [default: 1e-6]")
    ] = None,
    restarts: Annotated[
        int | None, Option(metavar="N", help="Further runs of EM, from random tables.")
    ] = None,
    seed: Seed = None,
    reading: Reading,
    scheduler: Scheduler = None,
    without_cuts: WithoutCuts = False,
    memory_limit: MemoryLimit = None,
    as_json: AsJson = False,
) -> None:
    """Count the tables of a known structure from data.

    An edge from an earlier step, such as "Rain[t-1]->Rain", makes it a network over time.

    Examples:
      bnet fit melons.csv --edge "好瓜->色泽,敲声,密度" -o fitted.json
      bnet fit asia.bif patients.csv --alpha 0.5 -o fitted.json
      bnet fit patients.csv --edge "type->smoke,bronc,dysp" --latent type=2 -o types.json
      bnet fit days.csv --edge "Rain[t-1]->Rain->Umbrella" --sequence town -o weather.json
    """
    from bnet.cli.inputs import lists
    from bnet.cli.inputs.training_table import column_keywords, opened_data
    from bnet.cli.outputs.networks import save_and_describe

    if len(files) != (1 if edges else 2):
        raise UsageError('Give a network and then a table, or a table and --edge "PARENT->CHILD".')
    check_output(output, NETWORK, *files)
    net = (
        None if edges else refuse_decisions(load_beside_table(files[0], reading.encoding), files[0])
    )
    looks_back = any("[t-" in text for text in edges or ()) or isinstance(net, bnet.DynamicNetwork)
    if sequence and not looks_back:
        raise UsageError('--sequence needs an edge that looks back, such as "Rain[t-1]->Rain".')
    hidden = dict(map(_hidden_variable, latent or ()))
    if edges and None in hidden.values():
        raise UsageError("With --edge, --latent needs the number of states, as in NAME=2.")
    most = memory_limit if looks_back else min(_MOST_HELD, memory_limit or _MOST_HELD)
    source = opened_data(
        files[-1], reading, columns, scheduler, net, most_held=most, streams=not looks_back
    )
    with source as (data, column_names):
        options = column_keywords(columns, column_names) | chosen(
            alpha=alpha,
            prior_weight=prior_weight,
            latent=hidden,
            missing=missing,
            sequence=sequence,
            max_iter=max_iter,
            tol=tol,
            restarts=restarts,
            seed=seed,
            memory_limit=memory_limit,
        )
        structure = net or lists.edges(edges, dict.fromkeys([*column_names, *hidden])) or []
        fitted = _learner(bnet.fit, bnet.fit_dynamic, looks_back)(structure, data, **options)
    save_and_describe(fitted, output, without_cuts, as_json)


def learn(
    table: DataFile,
    output: NetworkOutput,
    *,
    target: Annotated[
        str | None,
        Option(
            "--target", "-t", metavar="NAME", help="The column to be predicted. It guides the cuts."
        ),
    ] = None,
    lags: Annotated[
        int | None,
        Option(metavar="N", help="Learn a network over time, which may look back N steps."),
    ] = None,
    sequence: SequenceColumn = None,
    columns: ColumnOptions,
    missing: Annotated[
        Literal["em", "available", "state"],
        Option(help="Fill in missing values by EM, make them a state or, over time, skip them."),
    ] = "em",
    score: Annotated[
        Literal["adjusted", "bic", "mdl", "aic", "loglik", "k2", "bdeu", "bds"] | None,
        Option(
            metavar="NAME",
            case_sensitive=False,
            help="adjusted, bic, mdl, aic, loglik, k2, bdeu or bds. [default: adjusted]",
        ),
    ] = None,
    penalty: Annotated[
        float | None,
        Option(metavar="X", help="A multiple of BIC's penalty. A higher one gives fewer edges."),
    ] = None,
    ess: Annotated[
        float | None, Option(metavar="X", help="The prior counts of bdeu and bds. [default: 1]")
    ] = None,
    alpha: Alpha = None,
    constraints: ConstraintOptions,
    start: Annotated[
        Path | None, Option(metavar="NETWORK", help="A network whose edges to begin from.")
    ] = None,
    effort: Annotated[
        float | None, Option(metavar="X", help="Scales the work of the search. [default: 1]")
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="Then stop, with the best graph so far.")
    ] = None,
    seed: Seed = None,
    reading: Reading,
    scheduler: Scheduler = None,
    without_cuts: WithoutCuts = False,
    memory_limit: MemoryLimit = None,
    as_json: AsJson = False,
) -> None:
    """Learn a network's edges and tables from data.

    Examples:
      bnet learn melons.csv --ignore 编号 -o melons.json
      bnet learn melons.csv --ignore 编号 --target 好瓜 --required "好瓜->纹理" -o melons.json
      bnet learn patients.csv --tier asia,smoke --tier tub,lung --max-parents 2 -o learned.bif
      bnet learn days.csv --sequence town --lags 2 -o weather.json
    """
    from bnet.cli.inputs.training_table import column_keywords, constraint_keywords, opened_data
    from bnet.cli.outputs.networks import save_and_describe

    check_output(output, NETWORK, table, start)
    first_guess = start and require_plain(load_beside_table(start, reading.encoding), start)
    source = opened_data(table, reading, columns, scheduler, most_held=memory_limit)
    with source as (data, column_names):
        options = column_keywords(columns, column_names)
        options |= constraint_keywords(constraints, column_names)
        options |= chosen(
            target=target,
            penalty=penalty,
            ess=ess,
            alpha=alpha,
            start=first_guess,
            effort=effort,
            time_limit=time_limit,
            seed=seed,
            score=score,
            missing=missing,
            sequence=sequence,
            lags=lags,
        )
        net = _learner(bnet.learn, bnet.learn_dynamic, bool(sequence or lags))(data, **options)
    save_and_describe(net, output, without_cuts, as_json)


def _learner(
    plain: Callable[..., AnyNetwork], dynamic: Callable[..., AnyNetwork], over_time: bool
) -> Callable[..., AnyNetwork]:
    return partial(call_over_time, dynamic) if over_time else plain


def evaluate(
    table: DataFile,
    networks: Annotated[
        list[Path] | None,
        Argument(metavar="[NETWORK]...", help="Networks whose edges to fit in each fold."),
    ] = None,
    *,
    edges: Annotated[
        Texts, Option("--edge", "-e", metavar="EDGES", help='One more structure, as "A->B,C".')
    ] = None,
    target: Annotated[
        str | None,
        Option("--target", "-t", metavar="NAME", help="A column to predict from the others."),
    ] = None,
    folds: Annotated[
        int | None, Option(metavar="N", help="The parts to divide the rows into. [default: 10]")
    ] = None,
    groups: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Hold out together the rows that share this column. [default: a repeated id]",
        ),
    ] = None,
    no_groups: Annotated[
        bool, Option("--no-groups", help="Hold out single rows, even if an id repeats.")
    ] = False,
    columns: ColumnOptions,
    constraints: ConstraintOptions,
    seed: Seed = None,
    reading: Reading,
    memory_limit: MemoryLimit = None,
    as_json: AsJson = False,
) -> None:
    """Compare a learned network, one with no edges, and your own, on held-out rows.

    The search runs again in each fold, under any constraints. A network that you learned from
    all these rows has seen the held-out ones, and looks better than it is.

    Examples:
      bnet evaluate patients.csv --target bronc --folds 5
      bnet evaluate patients.csv asia.bif --edge "smoke->bronc,lung" --folds 3
    """
    from bnet.cli.inputs import lists
    from bnet.cli.inputs.training_table import column_keywords, constraint_keywords, opened_data

    if groups and no_groups:
        raise UsageError("Give --groups or --no-groups, not both.")
    if columns.interventions:
        raise InvalidArgument(
            "Held-out rows are scored as observations, so none may be an experiment."
        )
    structures: dict[str, Any] = {
        str(path): require_plain(load_beside_table(path, reading.encoding), path)
        for path in networks or ()
    }
    with opened_data(table, reading, columns, None, most_held=memory_limit) as (data, column_names):
        options = column_keywords(columns, column_names)
        weights = options.pop("sample_weight", None)
        known = constraint_keywords(constraints, column_names)
        if edges:
            structures["edges"] = lists.edges(edges, column_names)
        models = {
            "learned": partial(bnet.learn, target=target, **known, **options),
            "no edges": partial(bnet.learn, max_parents=0, **options),
            **{name: partial(bnet.fit, graph, **options) for name, graph in structures.items()},
        }
        division = chosen(folds=folds, seed=seed, sample_weight=weights)
        scores = bnet.cross_validate(
            data, models, target, groups=False if no_groups else groups, **division
        )
    rows = scores.to_dict("index")
    if as_json:
        print_json({name: _finite(row) for name, row in rows.items()})
        return
    cells = [
        [name, *(format_number(number, digits=4) for number in row.values())]
        for name, row in rows.items()
    ]
    title = f"Held out by {scores.attrs['groups']}" if scores.attrs else ""
    print_grids(Grid(title, ["model", *scores], cells, len(cells), label_columns=1))


def _hidden_variable(text: str) -> tuple[str, int | str | None]:
    name, sign, states = text.rpartition("=")
    if sign and states.strip() == "continuous":
        return name.strip(), "continuous"
    return (name.strip(), int(states)) if sign and states.strip().isdecimal() else (text, None)


def _finite(scores: dict[Any, float]) -> dict[str, float | None]:
    return {measure: number if isfinite(number) else None for measure, number in scores.items()}
