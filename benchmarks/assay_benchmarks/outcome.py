"""What a part of the comparison gives, and the arithmetic on figures that the parts share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from assay_benchmarks.cases import Cases
from assay_benchmarks.figures import Figure, Timings, ratio
from assay_benchmarks.targets import Unit, Verdict, microseconds

TITLES = {
    "cuda": "assay, CUDA",
    "opencl": "assay, OpenCL",
    "cpu": "assay, CPU",
    "cupy": "CuPy",
    "torch": "PyTorch",
    "jax": "JAX",
    "numpy": "NumPy",
    "numexpr": "numexpr",
    "openblas": "OpenBLAS",
    "clblast": "CLBlast",
}

Figures = dict[str, Figure]
Columns = dict[str, tuple[Figures, Unit]]


@dataclass
class Table:
    title: str
    columns: Columns  # the first column has a figure for every row


@dataclass
class Chart:
    name: str
    axis: str
    series: dict[str, Figures]
    is_share: bool = True
    is_ranked: bool = False  # too many cases to name, so they are sorted by figure


@dataclass
class Outcome:
    verdicts: list[Verdict]
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


def for_each(chosen: Cases, measure: Callable[[str], Figure]) -> Figures:
    return {label: measure(case) for label, case in chosen.items()}


def ratios(above: Figures, below: Figures) -> Figures:
    return {label: ratio(figure, below[label]) for label, figure in above.items()}


def split(figures: Figures, label: str) -> tuple[Figures, Figures]:
    """Splits the figures into (all but `label`, only `label`)."""
    return {key: each for key, each in figures.items() if key != label}, {label: figures[label]}


def time_columns(chosen: Cases, *devices: Timings) -> Columns:
    return {f"{TITLES[d.kind]}, µs": (for_each(chosen, d.seconds), microseconds) for d in devices}


def time_over(chosen: Cases, ours: Timings, peer: Timings) -> Figures:
    return ratios(for_each(chosen, ours.seconds), for_each(chosen, peer.seconds))
