"""The HTML page: static, and whole without a network."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import jinja2

from assay_reports.plots import Plot
from assay_reports.results import Device, Row, Run

MAX_LISTED = 300


@dataclass
class Cell:
    """One suite on one device."""

    tone: str
    passed: int
    total: int
    notes: list[str]


def _cell(rows: list[Row]) -> Cell:
    counts = Counter("known" if row.known else row.status for row in rows)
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


def render_page(runs: list[Run], plots: list[Plot]) -> str:
    devices = [device for run in runs for device in run.devices]
    rows = [(device, row) for device in devices for row in device.rows]
    findings = [(device, row) for device, row in rows if row.is_finding]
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
        known=[(device, row) for device, row in rows if row.known],
        skipped=skipped,
        max_listed=MAX_LISTED,
        plots=plots,
        timings=_timings(devices),
        timed_devices=[device for device in devices if device.timed],
        facts=list(dict.fromkeys(k for d in devices for k, value in d.facts.items() if value)),
    )
