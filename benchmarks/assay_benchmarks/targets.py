"""Checks figures against a target."""

from __future__ import annotations

import operator
import statistics
from collections.abc import Callable
from dataclasses import dataclass

from assay_benchmarks.figures import Figure, Gap

MET, MISSED, SKIPPED = "met", "missed", "skipped"
RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "at least": operator.ge,
    "at most": operator.le,
    "over": operator.gt,
    "under": operator.lt,
}
AVERAGES: dict[str, Callable[[list[float]], float]] = {
    "geometric mean": statistics.geometric_mean,
    "median": statistics.median,
}

Unit = Callable[[float], str]


def percent(value: float) -> str:
    return f"{value:.1%}" if value >= 0.01 or value == 0 else f"{100 * value:.2g}%"


def times(value: float) -> str:
    return f"{value:.3f}x"


def microseconds(value: float) -> str:
    return f"{value * 1e6:,.{2 if value < 1e-5 else 1}f}"


def duration(value: float) -> str:
    return f"{value:,.1f} s"


def size(value: float) -> str:
    return f"{value:,.0f} bytes"


@dataclass
class Verdict:
    what: str
    target: str
    figure: str
    status: str
    remark: str


@dataclass
class Target:
    what: str
    relation: str
    limit: float
    unit: Unit
    average: str = ""  # if empty, every figure must meet the limit

    def holds(self, value: float) -> bool:
        return RELATIONS[self.relation](value, self.limit)

    def judge(self, figures: dict[str, Figure]) -> Verdict:
        """A target is never met while a figure is missing."""
        known = {label: each for label, each in figures.items() if not isinstance(each, Gap)}
        gaps = [each for each in figures.values() if isinstance(each, Gap)]
        remarks = []
        figure, status = "", SKIPPED if gaps or not known else MET
        if known and self.average:
            value = AVERAGES[self.average]([*known.values()])
            figure = self.unit(value)
            status = status if gaps or self.holds(value) else MISSED
        elif known:
            wants_more = self.relation in ("at least", "over")
            worst = (min if wants_more else max)(known, key=known.__getitem__)
            misses = sum(not self.holds(value) for value in known.values())
            figure, status = self.unit(known[worst]), MISSED if misses else status
            if len(figures) > 1:
                remarks += [f"{misses} of {len(figures)} miss"] * bool(misses)
                remarks += [f"worst: {worst}"]
        if gaps:
            counted = f"{len(gaps)} of {len(figures)} have no figure: " if known else ""
            remarks.append(counted + gaps[0].reason)
        what = f"{self.what}, {self.average}" if self.average else self.what
        target = f"{self.relation} {self.unit(self.limit)}"
        return Verdict(what, target, figure, status, "; ".join(remarks))
