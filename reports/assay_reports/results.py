"""Reads results files, and checks every field that the report uses."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from assay_reports.fields import BadResultsError, Fields
from assay_reports.speed import Speed, read_ceilings, read_speed, sensor_facts

__all__ = ["Accuracy", "BadResultsError", "Device", "Fields", "Row", "Run", "read_runs"]

FAILURES = ("fail", "crash", "timeout", "error")
STATUSES = ("pass", *FAILURES, "unsupported", "not_run")
# Past this many operations a byte, arithmetic and not memory limits a case.
COMPUTE_BOUND_INTENSITY = 4


@dataclass
class Accuracy:
    function: str
    dtype: str
    inputs: float
    worst_ulp: float
    worst_input: str
    bound: float  # 0 if there is none
    in_steps: bool
    negative: list[tuple[float, float]]  # each binade's exponent and worst error
    positive: list[tuple[float, float]]

    @property
    def limit(self) -> float:
        """In ULP from the exact value."""
        return self.bound + 0.5 * self.in_steps


@dataclass
class Row:
    suite: str
    case: str
    status: str
    message: str
    known: str
    advisory: str  # the reason
    details: list[tuple[str, str]]
    sweep: str
    bytes: float
    flops: float
    seconds: float  # 0 unless it was timed and verified
    speed: Speed
    cause: str
    healed: str
    flaky: bool
    accuracy: Accuracy | None

    @property
    def is_finding(self) -> bool:
        return self.status in FAILURES and not self.known and not self.advisory

    @property
    def is_compute_bound(self) -> bool:
        return self.flops > COMPUTE_BOUND_INTENSITY * self.bytes

    @property
    def bytes_per_s(self) -> float:
        return self.bytes / self.seconds

    @property
    def flops_per_s(self) -> float:
        return self.flops / self.seconds


@dataclass
class Device:
    label: str  # unique in the report
    name: str
    facts: dict[str, str]
    copy_bytes_per_s: float
    ceilings: dict[str, tuple[str, str]]
    rows: list[Row] = field(default_factory=list)

    @property
    def timed(self) -> list[Row]:
        return [row for row in self.rows if row.seconds > 0]

    @property
    def measured(self) -> list[tuple[Row, Accuracy]]:
        return [(row, row.accuracy) for row in self.rows if row.accuracy]


@dataclass
class Run:
    facts: dict[str, str]
    problems: list[str]
    absences: list[str]
    devices: list[Device]


def _details(row: Fields) -> list[tuple[str, str]]:
    failure = row.child("failure")
    index = failure.texts("index")
    pairs = [(key, row.text(key)) for key in ("via", "twin")]
    pairs += [("at", f"[{', '.join(index)}]" if index else "")]
    pairs += [("input", f"{k} = {v}") for k, v in failure.child("inputs").values.items()]
    pairs += [(key, failure.text(key)) for key in ("got", "right", "error", "allowed")]
    pairs += [("bound", bound) for bound in failure.texts("bounds")]
    pairs += [("rule", row.text("source")), ("repeat", row.text("repeat"))]
    return [(label, value) for label, value in pairs if value]


def _accuracy(row: Fields) -> Accuracy | None:
    accuracy = row.child("accuracy")
    worst = accuracy.child("worst")
    if not accuracy.values:
        return None
    return Accuracy(
        function=accuracy.text("function", required=True),
        dtype=accuracy.text("dtype", required=True),
        inputs=accuracy.number("inputs"),
        worst_ulp=row.error("worst_ulp"),
        worst_input=", ".join(map(str, worst.child("inputs").values.values())),
        bound=worst.number("bound"),
        in_steps=worst.text("metric") == "steps",
        negative=accuracy.points("negative"),
        positive=accuracy.points("positive"),
    )


def _row(row: Fields) -> Row:
    status = row.text("status", required=True)
    if status not in STATUSES:
        raise BadResultsError(
            f"{row.place_of('status')} is {status!r}, not one of {', '.join(STATUSES)}"
        )
    known = row.values.get("known") or ""
    return Row(
        suite=row.text("suite", required=True),
        case=row.text("id", required=True),
        status=status,
        message=row.text("message"),
        known=str(known.get("reason") or "listed") if isinstance(known, dict) else str(known),
        advisory=(row.text("reason") or "advisory") if row.flag("advisory") else "",
        details=_details(row),
        sweep=row.text("sweep"),
        bytes=row.number("bytes"),
        flops=row.number("flops"),
        seconds=row.number("median_s") if status == "pass" else 0,
        speed=read_speed(row),
        cause=row.text("cause") or row.text("id"),
        healed=row.child("healed").text("name"),
        flaky=row.flag("flaky"),
        accuracy=_accuracy(row),
    )


def _device(device: Fields, benchmarks: list[Fields]) -> Device:
    can = device.child("capabilities")
    libraries = [
        f"{each.text('name')} {each.text('version') or 'is missing: ' + each.text('problem')}"
        for each in device.children("libraries")
    ]
    memory = can.number("memory_bytes")
    facts = {
        "Name": device.text("name", required=True),
        "Driver": device.text("driver"),
        "Platform": device.text("platform"),
        "Standard": device.text("standard"),
        "Libraries": "\n".join(libraries),
        "Python": device.text("python"),
        "UUID": device.text("uuid"),
        "PCI": device.text("pci"),
        "Memory": f"{memory / 2**30:.1f} GiB" if memory else "",
        "fp64": {True: "claimed", False: "not claimed"}[can.flag("fp64")] if can.values else "",
    }
    label = device.text("id", required=True)
    facts |= sensor_facts(device, [row for row in benchmarks if row.text("device") == label])
    return Device(
        label, facts["Name"], facts, device.number("copy_bytes_per_s"), read_ceilings(device)
    )


def _run(document: Fields) -> Run:
    run = document.child("run", required=True)
    tables = [document.children(table, required=True) for table in ("checks", "benchmarks")]
    devices: dict[str, Device] = {}
    for entry in document.children("devices", required=True):
        if entry.text("id") in devices:
            raise BadResultsError(f"{entry.place_of('id')} is given twice")
        devices[entry.text("id")] = _device(entry, tables[1])
    for row in tables[0] + tables[1]:
        device = devices.get(row.text("device", required=True))
        if device is None:
            raise BadResultsError(f"{row.place_of('device')} is not among the file's devices")
        device.rows.append(_row(row))
        if ratio := row.child("measurements").number("f64_to_f32_speed"):
            device.facts["f64 : f32 speed"] = f"{ratio:.2f}"
    problems = document.texts("problems")
    not_run = any(row.status == "not_run" for device in devices.values() for row in device.rows)
    if not problems and (not_run or not run.flag("complete", default=True)):
        problems.append("the run was cut short")
    problems += [
        f"{device.label} ran no case"
        for device in devices.values()
        if not problems and all(row.status in ("unsupported", "not_run") for row in device.rows)
    ]
    machine = run.child("machine")
    facts = {
        "host": run.text("host"),
        "started": run.text("started"),
        "level": run.text("level"),
        "seed": f"{run.number('seed'):.0f}",
        "processes": f"{run.number('repeats'):.0f}" if run.number("repeats") else "",
        "assay": run.text("assay_version"),
        "system": ", ".join(filter(None, [machine.text("os"), machine.text("kernel")])),
    }
    absences = [f"{a.text('backend')}: {a.text('reason')}" for a in document.children("absences")]
    return Run(facts, problems, absences, list(devices.values()))


def read_runs(paths: list[str]) -> list[Run]:
    """Devices of different files get the host in their label, and the file's number if need be."""
    runs = []
    for path in paths:
        try:
            document = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise BadResultsError(f"{path}: {error}") from error
        runs.append(_run(Fields(document, f"{path}:")))
    hosts = Counter(run.facts["host"] for run in runs)
    for number, run in enumerate(runs if len(runs) > 1 else [], start=1):
        host = run.facts["host"]
        for device in run.devices:
            device.label = f"{host}{f' #{number}' if hosts[host] > 1 else ''} {device.label}"
    return runs
