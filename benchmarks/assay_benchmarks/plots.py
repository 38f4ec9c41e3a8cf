"""Draws the comparison's charts, in the report's colours."""

from __future__ import annotations

from typing import Any

import matplotlib
from assay_reports.drawing import SETTINGS, figure_files, style
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter, PercentFormatter

from assay_benchmarks.figures import Gap
from assay_benchmarks.outcome import Chart

WIDTH_INCHES, ROW_INCHES, MARGIN_INCHES, RANKED_INCHES = 7.5, 0.25, 1.1, 4

Series = dict[str, dict[str, float]]


def _by_case(chart: Chart, series: Series, axes: Any) -> None:
    labels = [*next(iter(chart.series.values()))]
    for index, (name, figures) in enumerate(series.items()):
        places = [labels.index(label) for label in figures]
        look = style(index) | ({"markerfacecolor": style(0)["color"]} if index == 0 else {})
        axes.plot([*figures.values()], places, linestyle="none", label=name, **look)
    axes.set_yticks(range(len(labels)), [label.replace("`", "") for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_xlabel(chart.axis)
    if chart.is_share:
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    else:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(FormatStrFormatter("%gx"))
        axes.xaxis.set_minor_formatter(NullFormatter())


def _by_rank(chart: Chart, series: Series, axes: Any) -> None:
    ranked = sorted((each, label) for figures in series.values() for label, each in figures.items())
    ranks = {label: rank for rank, (_, label) in enumerate(ranked, 1)}
    for index, (name, figures) in enumerate(series.items()):
        places = [ranks[label] for label in figures]
        look = style(index) | {"markersize": 4}
        axes.plot(places, [*figures.values()], linestyle="none", label=name.capitalize(), **look)
    axes.set_xlabel("Cases, slowest first")
    axes.set_ylabel(chart.axis)
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def chart_files(chart: Chart) -> dict[str, bytes]:
    """The chart's image files by name. Empty if the chart has no figures."""
    series = {
        name: {label: each for label, each in figures.items() if not isinstance(each, Gap)}
        for name, figures in chart.series.items()
    }
    if not any(series.values()):
        return {}
    rows = len(next(iter(chart.series.values())))
    height = RANKED_INCHES if chart.is_ranked else ROW_INCHES * rows + MARGIN_INCHES
    with matplotlib.rc_context(SETTINGS):
        figure = Figure(figsize=(WIDTH_INCHES, height))
        axes = figure.add_subplot()
        (_by_rank if chart.is_ranked else _by_case)(chart, series, axes)
        axes.grid()
        figure.legend(loc="upper center", ncol=len(series), frameon=False)
        return figure_files(chart.name, figure)
