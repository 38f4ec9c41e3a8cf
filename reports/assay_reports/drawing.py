"""What all plots share. Each device has one colour and one marker throughout."""

from __future__ import annotations

import io
import math
from dataclasses import dataclass
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from assay_reports.results import Device

SETTINGS = {"font.size": 9, "svg.hashsalt": "assay", "text.usetex": False}
# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvP<X"
TWO_COLUMN_INCHES = 6.4
MAX_LABEL = 70


@dataclass
class Plot:
    name: str
    title: str
    caption: str
    files: dict[str, bytes]


def literal(text: str) -> str:
    """Shortened, and safe from matplotlib's math markup."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return (text if len(text) <= MAX_LABEL else text[: MAX_LABEL - 3] + "...").replace("$", r"\$")


def style(index: int) -> dict[str, Any]:
    # Hollow, so that two backends on one card do not hide each other.
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "markerfacecolor": "none",
        "markersize": 6,
        "linewidth": 1.3,
    }


def new_figure(
    devices: list[Device], width: float, height: float, *, timings: bool = True
) -> Figure:
    """With room on top for the legend, which it draws."""
    shown = [
        (i, device)
        for i, device in enumerate(devices)
        if (device.timed if timings else device.measured)
    ]
    columns = 2 if width > TWO_COLUMN_INCHES else 1
    legend_height = 0.25 * math.ceil(len(shown) / columns) + 0.15
    figure = Figure(figsize=(width, height + legend_height))
    figure.legend(
        [Line2D([], [], **style(i)) for i, _ in shown],
        [literal(f"{device.label}  {device.name}") for _, device in shown],
        loc="upper center",
        ncol=columns,
        frameon=False,
    )
    return figure


def figure_files(name: str, figure: Figure) -> dict[str, bytes]:
    FigureCanvasAgg(figure).draw()
    legend_bottom = figure.legends[0].get_window_extent().y0 / figure.bbox.height
    figure.tight_layout(rect=(0, 0, 1, legend_bottom))
    files = {}
    for kind in ("png", "svg"):
        content = io.BytesIO()
        figure.savefig(
            content, format=kind, dpi=110, metadata={"Date": None} if kind == "svg" else None
        )
        files[f"{name}.{kind}"] = content.getvalue()
    return files
