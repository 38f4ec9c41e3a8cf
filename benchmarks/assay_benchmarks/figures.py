"""Figures from the saved results files. A missing figure is a Gap, which holds the reason."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Union

from assay_reports.fields import Fields
from assay_reports.results import Device, Row, Run, read_run

from assay_benchmarks.command import BAD_USAGE, UsageError


@dataclass(frozen=True)
class Gap:
    reason: str
    is_refusal: bool = False  # the device ran, and lacks the case or got it wrong


Figure = Union[float, Gap]


def ratio(above: Figure, below: Figure) -> Figure:
    if isinstance(above, Gap):
        return above
    return below if isinstance(below, Gap) else above / below


def best(times: list[Figure]) -> Figure:
    """The best of several peers' times.

    Returns a Gap if a peer was not measured, since it might have been the best. Peers that refused
    the case are ignored.
    """
    gaps = [time for time in times if isinstance(time, Gap)]
    numbers = [time for time in times if not isinstance(time, Gap)]
    unknown = [gap for gap in gaps if not gap.is_refusal]
    return min(numbers) if numbers and not unknown else (unknown or gaps)[0]


def _kind(device_id: str) -> str:
    backend, _, rest = device_id.partition(":")
    return PurePosixPath(rest).name if backend == "exec" else backend


class Timings:
    """The timings of one device in one run."""

    def __init__(self, results: Run | Gap, kind: str) -> None:
        self.kind = kind
        self.device: Device | Gap
        if isinstance(results, Gap):
            self.device = results
        else:
            devices = {_kind(device.id): device for device in results.devices}
            reasons = [text for text in results.problems if kind in text.split(" ")[0]]
            self.device = devices.get(kind, Gap("; ".join(reasons) or f"{kind} is absent"))

    def _figure(self, case: str, name: str, take: Callable[[Row], float | None]) -> Figure:
        if isinstance(self.device, Gap):
            return self.device
        row = next((row for row in self.device.rows if row.is_benchmark and row.case == case), None)
        if not row:
            return Gap(f"{self.kind} did not run '{case}'")
        if row.status != "pass":
            reason = f"{row.state} on {self.kind}, '{case}': {row.advisory or row.message}"
            return Gap(reason, row.status in ("fail", "unsupported"))
        figure = take(row)
        return Gap(f"{self.kind} has no {name} for '{case}'") if figure is None else figure

    def seconds(self, case: str) -> Figure:
        return self._figure(case, "median_s", lambda row: row.seconds or None)

    def call_seconds(self, case: str) -> Figure:
        return self._figure(case, "call_s", lambda row: row.speed.call_seconds or None)

    def scratch_bytes(self, case: str) -> Figure:
        return self._figure(case, "scratch_bytes", lambda row: row.speed.scratch_bytes)

    def floor(self, case: str, gap_bytes: int = 0) -> Figure:
        """The time to move the case's bytes at the device's measured copy speed."""
        moved = self._figure(case, "bytes", lambda row: row.bytes or None)
        if isinstance(self.device, Gap) or isinstance(moved, Gap):
            return moved
        speed = self.device.copy_bytes_per_s
        return (moved + gap_bytes) / speed if speed else Gap(f"{self.kind} timed no copy")


class Saved:
    """A folder of results files."""

    def __init__(self, assay: Path, folder: Path) -> None:
        self.assay, self.folder = assay, folder
        self.files: dict[str, Run | Gap] = {}

    def results(self, run: str) -> Run | Gap:
        if run not in self.files:
            self.files[run] = self._read(run)
        return self.files[run]

    def _read(self, run: str) -> Run | Gap:
        path, skipped = self.folder / f"{run}.json", self.folder / f"{run}.skipped"
        if not path.exists():
            return Gap(skipped.read_text() if skipped.exists() else f"there is no {path.name}")
        # An export succeeds only if the file is valid, and no later run has left a journal.
        command = [str(self.assay), "export", "--format=csv", str(path)]
        export = subprocess.run(command, capture_output=True, errors="replace")
        complaint = export.stderr.strip().removeprefix("assay: ")
        if export.returncode == BAD_USAGE:
            raise UsageError(complaint)
        if export.returncode:
            return Gap(complaint)
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        document = Fields(json.loads(text, strict=False))
        return read_run(document, document.texts("problems"))

    def timings(self, run: str, kind: str) -> Timings:
        return Timings(self.results(run), kind)

    def wall_seconds(self, run: str) -> Figure:
        path = self.folder / f"{run}.seconds"
        try:
            return float(path.read_text())
        except FileNotFoundError:
            return Gap(f"there is no {path.name}")
        except ValueError:
            raise UsageError(f"{path} must hold one number") from None

    def is_complete(self, run: str) -> bool:
        results = self.results(run)
        return not isinstance(results, Gap) and results.is_complete
