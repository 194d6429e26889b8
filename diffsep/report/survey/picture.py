"""A survey's heat map: how much each condition changed each variable's own mechanism."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from diffsep.discovery.survey.result import Survey
from diffsep.errors import counted
from diffsep.report.drawing import palette
from diffsep.report.drawing.picture import Picture
from diffsep.report.terminal import printable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_CELL, _LONGEST_SIDE, _BAR = 0.3, 10.0, 1.5  # inches
_MOST_LABELS, _LONGEST_LABEL = 80, 32
_COLOURS = ("#fdeccb", palette.STRONG_MARK, palette.INCREASE, "#6b2400")


def heat_map(survey: Survey) -> Picture:
    scores = arranged(survey)
    return Picture(
        partial(_draw, scores, len(survey.variables)), [*scores.index, *scores.columns], survey.inputs
    )


def arranged(survey: Survey) -> pd.DataFrame:
    """The variables that changed anywhere, in the order in which conditions hit them first.

    Conditions keep their given order, which may be of dose or time, unless they are too many to label.
    """
    scores, targets = survey.scores, survey.targets
    changed = scores.max(axis=1).sort_values(ascending=False, kind="stable")
    ranked = {each.variable for graph in survey.values() for each in graph.mechanisms}
    rows = list(dict.fromkeys(name for name in (*targets.values(), *changed.index) if name in ranked))
    columns, place = list(survey), {name: k for k, name in enumerate(rows)}
    if len(columns) > _MOST_LABELS:
        columns.sort(key=lambda name: place.get(targets[name], len(rows)))
    return scores.loc[rows or list(survey.variables), columns]


def _draw(scores: pd.DataFrame, variables: int) -> Figure:
    from matplotlib import colors, ticker
    from matplotlib.figure import Figure

    values = np.ma.masked_less_equal(np.nan_to_num(scores.to_numpy(), posinf=1e12), 0)
    height, width = (min(_CELL * count, _LONGEST_SIDE) for count in values.shape)
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), facecolor="#f3f4f6")
    is_labelled = max(values.shape) <= _MOST_LABELS
    low, high = (values.min(), values.max()) if values.count() else (1, 1)
    mesh = axes.pcolormesh(
        values,
        cmap=colors.LinearSegmentedColormap.from_list("change", _COLOURS),
        norm=colors.LogNorm(min(low, high / 4), high),
        edgecolors=palette.PAPER if is_labelled else "none",
        linewidth=1,
        rasterized=not is_labelled,
    )
    axes.invert_yaxis()
    if is_labelled:
        hit = np.flatnonzero(values.count(axis=0))
        size = (72 * min(width / values.shape[1], height / values.shape[0]) / 3) ** 2
        axes.scatter(hit + 0.5, values.argmax(axis=0)[hit] + 0.5, size, palette.PAPER, edgecolors=palette.INK)
    for axis, names, noun in (
        (axes.xaxis, scores.columns, "condition"),
        (axes.yaxis, scores.index, "variable"),
    ):
        shown = [_label(name) for name in names] if len(names) <= _MOST_LABELS else []
        axis.set_ticks(np.arange(len(shown)) + 0.5, shown, fontsize=9 if len(shown) <= 50 else 7)
        axis.set_label_text("" if shown else counted(len(names), noun))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for label in axes.get_xticklabels():
        label.set(
            rotation=45 if values.shape[1] <= 30 else 90, ha="right", va="center", rotation_mode="anchor"
        )
    hidden = variables - len(scores)
    notes = ["○ hit first"] * is_labelled + [f"{hidden:,} unchanged not shown"] * bool(hidden)
    axes.set_title(
        "; ".join(notes) if values.count() else "No change was found",
        loc="left",
        fontsize=8,
        color=palette.MUTED,
    )
    if values.count():
        place = figure.add_axes((1 + 0.15 / width, 1 - _BAR / height, 0.12 / width, _BAR / height))
        bar = figure.colorbar(
            mesh, place, label="score, in SDs of the noise", format=ticker.StrMethodFormatter("{x:g}")
        )
        bar.set_ticks(ticker.LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        bar.minorticks_off()
        place.spines[:].set_visible(False)
    return figure


def _label(name: str) -> str:
    name = " ".join(printable(name).splitlines())
    return (
        name
        if len(name) <= _LONGEST_LABEL
        else f"{name[: _LONGEST_LABEL // 2]}…{name[1 - _LONGEST_LABEL // 2 :]}"
    )
