"""The diagram of a network over time, and a plot of beliefs against time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bnet.drawing.diagram import Diagram
from bnet.drawing.dot import draw_scene
from bnet.drawing.markup import visible
from bnet.drawing.plots import COLOURS, new_figure
from bnet.drawing.scene import Scene, Step
from bnet.drawing.style import INK, MUTED
from bnet.errors import DataError, InvalidArgument, Option
from bnet.inference.evidence import Findings
from bnet.model.dynamic import DynamicRecord, at_step, causes_of, lagged, split_lag
from bnet.model.table import Table
from bnet.network import BayesianNetwork
from bnet.temporal.forecasting import exact_forecast
from bnet.temporal.questions import StepQuestions, as_asked

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS = 4000


def draw_step(
    record: DynamicRecord, given: Findings | None, tables: bool, title: str | None
) -> Diagram:
    """One step, with a column before it for each lag that it reads."""
    if given is not None:
        raise InvalidArgument(
            "Findings belong to numbered steps, so say how many to draw, with ",
            Option("steps", ...),
            ".",
        )
    causes = {name: causes_of(table, record.step) for name, table in record.step.items()}
    past = set().union(*causes.values()) - causes.keys()
    parents = {**dict.fromkeys(sorted(past), ()), **causes}
    parts = {name: split_lag(name) for name in parents}
    lags = sorted({lag for _, lag in parts.values()}, reverse=True)
    steps = {name: Step(lags.index(lag), variable) for name, (variable, lag) in parts.items()}
    info = {
        name: replace(
            record.info[variable], title=lagged(record.info[variable].title or variable, lag)
        )
        for name, (variable, lag) in parts.items()
    }
    shown_tables = record.step if tables else {}
    return draw_scene(
        Scene(parents, set(parents), tables=shown_tables, info=info, steps=steps, title=title)
    )


def draw_unrolled(
    record: DynamicRecord, count: int, given: Findings | None, tables: bool, title: str | None
) -> Diagram:
    if given is not None:
        record.check_no_intervals("A diagram of beliefs")
    net = BayesianNetwork(record.unrolled(count))
    sources = {
        at_step(name, time): (at_step(gaussian, time),)
        for name, (gaussian, _) in record.intervals.items()
        for time in range(count)
    }
    scene = Scene(
        {**net.record.parents, **sources},
        set(net),
        tables=net.record.tables if tables else {},
        beliefs={} if given is None else net.marginals(given=given),
        findings={net.record.names.resolve(name): "given" for name, _ in (given or {}).items()},
        info=net.record.info,
        steps={
            at_step(name, time): Step(time, name) for name in record.step for time in range(count)
        },
        title=title,
    )
    return draw_scene(scene)


def plot_beliefs(rows: StepQuestions, table: Table, smoothed: bool, ahead: int) -> Figure:
    known_steps = len(rows.steps)
    if not known_steps + ahead:
        raise DataError("The data has no rows, so there is nothing to plot.")
    beliefs = rows.by_step(table.name, smoothed)
    if ahead:
        beliefs = np.hstack([beliefs, exact_forecast(rows, table.name, ahead)])
    as_numbers = table.variable is None or table.variable.summary is not None
    stride = beliefs.shape[1] // _MOST_POINTS + 1
    values = as_asked(table, beliefs[:, ::stride], as_numbers)
    steps = np.arange(0, beliefs.shape[1], stride)
    info = rows.network.record.info[table.name]
    label = info.title or table.name
    with new_figure(8, 3.2) as figure:
        axes = figure.subplots()
        if not as_numbers:
            labels = [visible(info.state_titles.get(state, state)) for state in table.states]
            # The last state, such as True, stands on the axis, where its height can be read.
            bands = axes.stackplot(
                steps, values[::-1], step="mid", colors=_colours(len(values)), linewidth=0
            )
            axes.set(ylim=(0, 1), ylabel=f"P({visible(label)})")
            axes.legend(bands[::-1], labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        else:
            mean, sd = values
            axes.fill_between(
                steps, mean - 2 * sd, mean + 2 * sd, alpha=0.25, linewidth=0, label="± 2 sd"
            )
            axes.plot(steps, mean, color=COLOURS[0], label="mean")
            axes.set(ylabel=visible(label))
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        if known_steps <= steps[-1]:
            axes.axvline(known_steps - 0.5, color=INK, linestyle="--", linewidth=1)
            axes.annotate(
                " forecast",
                (known_steps - 0.5, 1.02),
                xycoords=("data", "axes fraction"),
                color=MUTED,
            )
        axes.set_xlabel("step")
        axes.margins(x=0)
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return figure


def _colours(count: int) -> Sequence[object]:
    """Many states get a scale, so that no colour comes twice."""
    from matplotlib import colormaps

    return (
        COLOURS
        if count <= len(COLOURS)
        else colormaps["viridis"](np.linspace(0, 1, count)).tolist()
    )
