"""Plots each device's speed-up over the baseline device, case by case."""

from __future__ import annotations

import itertools
from typing import Any

from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from assay_reports.drawing import Plot, label_ticks, literal, new_figure, stripe_rows, style
from assay_reports.results import Device, Row
from assay_reports.speed import SpeedUp

WIDTH_INCHES, BODY_INCHES, MIN_ROW_INCHES, MAX_CASE_INCHES = 11.1, 9, 0.2, 0.07
MAX_ROWS = 150


def _draw_device(panel: Any, index: int, cases: dict[str, SpeedUp], y_of: dict[str, float]) -> None:
    shown = [(y_of[case], each) for case, each in cases.items() if case in y_of]
    look = style(index) | {"linestyle": "none", "markersize": 4}
    if bars := [(y, *each.interval) for y, each in shown if each.interval]:
        panel.hlines(*zip(*bars), color=look["color"], linewidth=0.9)
    panel.plot([each.ratio for _, each in shown], [y for y, _ in shown], **look)


def _set_ratio_axis(panel: Any, ratios: list[float]) -> None:
    low, high = min(*ratios, 1) / 1.3, max(*ratios, 1) * 1.3
    steps = (1,) if high / low > 3000 else (1, 2, 5) if high / low > 6 else (1, 1.2, 1.5, 2, 5, 8)
    panel.set(xscale="log", xlim=(low, high))
    panel.xaxis.set_major_locator(LogLocator(subs=steps, numticks=100))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.6g}\N{MULTIPLICATION SIGN}"))
    panel.tick_params(axis="x", labeltop=True)


def make_speed_up_plot(
    devices: list[Device], baseline: Device | None, table: dict[int, dict[str, SpeedUp]]
) -> list[Plot]:
    if not baseline or not table:
        return []
    groups: dict[str, list[Row]] = {}
    for row in baseline.timed:
        if any(row.case in cases for cases in table.values()):
            groups.setdefault(row.sweep or row.case, []).append(row)
    truncated = (
        f" Only the first {MAX_ROWS} of {len(groups)} bands are shown."
        if len(groups) > MAX_ROWS
        else ""
    )
    groups = dict(itertools.islice(groups.items(), MAX_ROWS))
    case_inches = min(BODY_INCHES / sum(map(len, groups.values())), MAX_CASE_INCHES)
    edges = [0.0]
    y_of: dict[str, float] = {}
    for rows in groups.values():
        height = max((len(rows) + 1) * case_inches, MIN_ROW_INCHES)
        # Sizes are rounded to a power of 4, so that cases of similar size keep the sweep's order.
        rows.sort(key=lambda row: int(row.bytes / 2**16).bit_length() // 2)
        y_of |= {r.case: edges[-1] + height * (i + 1) / (len(rows) + 1) for i, r in enumerate(rows)}
        edges.append(edges[-1] + height)
    figure = new_figure({i: devices[i].title for i in table}, WIDTH_INCHES, edges[-1] + 1)
    panel = figure.add_subplot(xlabel=literal(f"speed over that of {baseline.title}", 90))
    for index, cases in table.items():
        _draw_device(panel, index, cases, y_of)
    panel.axvline(1, color=style(devices.index(baseline))["color"], linewidth=1.3)
    _set_ratio_axis(panel, [each.ratio for cases in table.values() for each in cases.values()])
    middles = [(top + bottom) / 2 for top, bottom in zip(edges, edges[1:])]
    label_ticks(panel.yaxis, middles, [literal(name, 50) for name in groups])
    stripe_rows(panel, edges)
    caption = (
        "Right of the line is faster. Each band has one sweep's cases, from small to large and "
        "from wide to tall. Bars are 95% intervals from the processes' medians, where each side "
        "has two or more. Only cases that the baseline also ran are shown."
    )
    return [Plot("speed-ups", f"Speed-up over {baseline.label}", caption + truncated, figure)]
