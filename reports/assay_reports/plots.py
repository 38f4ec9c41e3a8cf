"""The plots of timings."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, NullFormatter

from assay_reports.drawing import SETTINGS, Plot, figure_files, literal, new_figure, style
from assay_reports.results import Device, Row

PANELS_ACROSS = 3
PANEL_INCHES = (3.7, 2.9)
MAX_CASES = 40


def _log_axis(axis: Any) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def _whole_decades(values: list[float]) -> tuple[float, float]:
    return 10.0 ** math.floor(math.log10(min(values))), 10.0 ** math.ceil(
        math.log10(max(values) * 1.05)
    )


def _sweeps(
    devices: list[Device], sweeps: list[str], unit: str, rate: Callable[[Row], float]
) -> Figure:
    across = min(PANELS_ACROSS, len(sweeps))
    down = math.ceil(len(sweeps) / across)
    figure = new_figure(devices, max(across * PANEL_INCHES[0], 6), down * PANEL_INCHES[1])
    limits = _whole_decades(
        [rate(r) / 1e9 for d in devices for r in d.timed if r.sweep in sweeps and rate(r)]
    )
    for number, sweep in enumerate(sweeps):
        panel = figure.add_subplot(
            down, across, number + 1, xscale="log", yscale="log", ylim=limits
        )
        for index, device in enumerate(devices):
            rows = sorted(
                (r for r in device.timed if r.sweep == sweep and rate(r)), key=lambda r: r.bytes
            )
            panel.plot([r.bytes for r in rows], [rate(r) / 1e9 for r in rows], **style(index))
            if rows and unit == "GB/s" and device.copy_bytes_per_s:
                panel.axhline(
                    device.copy_bytes_per_s / 1e9,
                    color=style(index)["color"],
                    linestyle=":",
                    linewidth=1,
                )
        panel.set_title(literal(sweep))
        panel.set(xlabel="bytes read and written", ylabel=unit)
        panel.xaxis.set_major_formatter(EngFormatter(unit="B"))
        panel.xaxis.set_minor_formatter(NullFormatter())
        _log_axis(panel.yaxis)
        panel.grid(alpha=0.25)
    return figure


def _cases(
    devices: list[Device], cases: list[str], unit: str, rate: Callable[[Row], float]
) -> Figure:
    figure = new_figure(devices, PANELS_ACROSS * PANEL_INCHES[0], 0.9 + 0.3 * len(cases))
    panel = figure.add_subplot(xscale="log", ylim=(len(cases) - 0.5, -0.5))
    values = []
    for index, device in enumerate(devices):
        rows = [row for row in device.timed if row.case in cases]
        rates = [rate(row) / 1e9 for row in rows]
        panel.plot(rates, [cases.index(row.case) for row in rows], linestyle="none", **style(index))
        values += rates
    panel.set(xlabel=unit, xlim=_whole_decades(values))
    panel.set_yticks(range(len(cases)), [literal(case) for case in cases])
    _log_axis(panel.xaxis)
    panel.grid(alpha=0.25)
    return figure


def make_plots(devices: list[Device]) -> list[Plot]:
    timed = [row for device in devices for row in device.timed if row.bytes]
    heavy = {r.sweep or r.case for r in timed if r.is_compute_bound}
    sweeps = list(dict.fromkeys(row.sweep for row in timed if row.sweep))
    cases = list(dict.fromkeys(row.case for row in timed if not row.sweep))
    medians = "Medians by each device's own timer, of verified outputs only."
    kinds: list[tuple[str, str, str, Callable[[Row], float], bool]] = [
        ("bandwidth", "Bandwidth", "GB/s", lambda row: row.bytes_per_s, False),
        ("flops", "Arithmetic rate", "GFLOP/s", lambda row: row.flops_per_s, True),
    ]
    plots = []
    with mpl.rc_context(SETTINGS):
        for name, title, unit, rate, is_heavy in kinds:
            if chosen := [sweep for sweep in sweeps if (sweep in heavy) == is_heavy]:
                ceiling = "" if is_heavy else " Dotted lines are each device's own large copy."
                files = figure_files(name, _sweeps(devices, chosen, unit, rate))
                plots.append(Plot(name, f"{title} against size", medians + ceiling, files))
            if chosen := [case for case in cases if (case in heavy) == is_heavy]:
                cut = f" The first {MAX_CASES} of {len(chosen)}." if len(chosen) > MAX_CASES else ""
                files = figure_files(
                    f"{name}-cases", _cases(devices, chosen[:MAX_CASES], unit, rate)
                )
                plots.append(
                    Plot(f"{name}-cases", f"{title} of single cases", medians + cut, files)
                )
    return plots
