"""Plots, made with matplotlib."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from bnet.drawing.markup import visible
from bnet.drawing.style import INK, LOOKS, MUTED
from bnet.errors import MissingPackage
from bnet.model.rows import Array

_FONTS = (
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "PingFang SC",
)
_MORE_FONTS = ("Microsoft YaHei", "SimHei", "Heiti TC", "WenQuanYi Zen Hei", "Arial Unicode MS")
_MOST_TICKS = 30
COLOURS = (LOOKS[None].bar, LOOKS["do"].bar, LOOKS["likelihood"].bar, "#4f9a6a", "#7b5ea7", MUTED)


@contextmanager
def new_figure(**layout: Any) -> Iterator[tuple[Any, Any]]:
    """Chinese text finds a font if one is installed, and a dollar sign is no formula."""
    try:
        from matplotlib import font_manager, pyplot, rcsetup
    except ImportError as error:
        raise MissingPackage("Plots need matplotlib. Run: pip install matplotlib") from error
    installed = set(font_manager.get_font_names())
    style = {
        "font.family": [name for name in (*_FONTS, *_MORE_FONTS) if name in installed],
        "text.parse_math": False,
        "text.color": INK,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
    }
    with pyplot.rc_context(style):
        figure, axes = pyplot.subplots(layout="constrained", **layout)
        yield figure, axes
    pyplot.close(figure)  # otherwise a notebook shows it twice


def grouped_bars(
    panels: Mapping[str, Array], series: Sequence[object], groups: Sequence[object]
) -> Any:
    """A panel for each table, whose rows are the series and whose columns are the groups."""
    places, width = np.arange(len(groups)), 0.8 / len(series)
    ticks = places[:: -(-len(groups) // _MOST_TICKS)]
    with new_figure(ncols=len(panels), figsize=(4.2 * len(panels), 3.2)) as (figure, all_axes):
        for axes, (title, table) in zip(np.ravel(all_axes), panels.items(), strict=True):
            bars = [
                axes.bar(places + (line + 0.5) * width - 0.4, heights, width)
                for line, heights in enumerate(table)
            ]
            axes.set_title(title)
            axes.set_xticks(ticks, [visible(groups[tick]) for tick in ticks])
        figure.legend(bars, list(map(visible, series)), loc="outside right center", frameon=False)
    return figure
