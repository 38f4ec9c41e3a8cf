"""The HTML page: static, and whole without a network."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import jinja2

from assay_reports.drawing import Plot
from assay_reports.results import Accuracy, Device, Row, Run
from assay_reports.speed import Cliff

MAX_LISTED = 300
MAX_IN_GROUP = 20


@dataclass
class Cell:
    """One suite on one device."""

    tone: str
    passed: int
    total: int
    notes: list[str]


def _cell(rows: list[Row]) -> Cell:
    counts = Counter("known" if r.known else "advisory" if r.advisory else r.status for r in rows)
    passed = counts.pop("pass", 0)
    if any(row.is_finding for row in rows):
        tone = "bad"
    else:
        tone = "none" if not rows else "partial" if counts else "good"
    notes = [f"{count} {status.replace('_', ' ')}" for status, count in counts.items()]
    return Cell(tone, passed, len(rows), notes)


def _verdict(runs: list[Run], findings: int) -> tuple[str, str]:
    if findings:
        return "bad", f"FAIL: {findings} finding{'s' if findings > 1 else ''}"
    if any(run.problems for run in runs) or not any(run.devices for run in runs):
        return "partial", "INCOMPLETE: no findings, but the job was not done"
    return "good", "PASS: no findings"


def _timings(devices: list[Device]) -> dict[str, dict[str, Row]]:
    table: dict[str, dict[str, Row]] = {}
    for device in devices:
        for row in device.timed:
            table.setdefault(row.case, {})[device.label] = row
    return dict(sorted(table.items(), key=lambda item: _order(next(iter(item[1].values())))))


def _order(row: Row) -> tuple[str, str, float]:
    return row.suite, row.sweep, row.bytes


def _grouped(rows: list[tuple[Device, Row]]) -> dict[tuple[str, str], list[Row]]:
    """By device and cause. A steady failure of a built-in or a probe says most, and comes first."""
    groups: dict[tuple[str, str], list[Row]] = {}
    for device, row in rows:
        groups.setdefault((device.label, row.known or row.advisory or row.cause), []).append(row)
    for group in groups.values():
        group.sort(key=lambda r: (r.flaky, "builtin" not in r.case and "probe:" not in r.case))
    return groups


def _errors(devices: list[Device]) -> dict[tuple[str, str, float], dict[str, tuple[Row, Accuracy]]]:
    table: dict[tuple[str, str, float], dict[str, tuple[Row, Accuracy]]] = {}
    for device in devices:
        for row, each in device.measured:
            table.setdefault((each.dtype, each.function, each.inputs), {})[device.label] = row, each
    return dict(sorted(table.items()))


def _cliffs(rows: list[tuple[Device, Row]]) -> list[tuple[Device, Row, Cliff]]:
    found = [(device, row, row.speed.cliff) for device, row in rows if row.speed.cliff]
    return sorted(found, key=lambda each: -each[2].slowdown)


def render_page(runs: list[Run], plots: list[Plot]) -> str:
    devices = [device for run in runs for device in run.devices]
    rows = [(device, row) for device in devices for row in device.rows]
    findings = _grouped([(device, row) for device, row in rows if row.is_finding])
    suites = sorted({row.suite for _, row in rows})
    skipped = Counter(
        (device.label, row.status.replace("_", " "), row.message)
        for device, row in rows
        if row.status in ("unsupported", "not_run")
    )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    tone, verdict = _verdict(runs, len(findings))
    return environment.get_template("page.html").render(
        tone=tone,
        verdict=verdict,
        runs=runs,
        devices=devices,
        suites=suites,
        cells=[
            [_cell([r for r in d.rows if r.suite == suite]) for suite in suites] for d in devices
        ],
        findings=findings,
        known=_grouped([(device, row) for device, row in rows if row.known]),
        advisory=_grouped([(device, row) for device, row in rows if row.advisory]),
        healed=[(device, row) for device, row in rows if row.healed],
        errors=_errors(devices),
        measured_devices=[device for device in devices if device.measured],
        max_in_group=MAX_IN_GROUP,
        skipped=skipped,
        max_listed=MAX_LISTED,
        plots=plots,
        cliffs=_cliffs(rows),
        doubts=Counter(
            (d.label, doubt) for d in devices for r in d.timed for doubt in r.speed.doubts
        ),
        ceilings=list(
            dict.fromkeys(t for d in devices for t, cell in d.ceilings.items() if any(cell))
        ),
        timings=_timings(devices),
        timed_devices=[device for device in devices if device.timed],
        facts=list(dict.fromkeys(k for d in devices for k, value in d.facts.items() if value)),
    )
