"""Writes a report. Nothing on disk changes until all of it has been made."""

from __future__ import annotations

import argparse
import itertools
import os
import re
import sys
import warnings
from pathlib import Path

from assay_reports.fields import BadResultsError
from assay_reports.fleet import read_fleet
from assay_reports.history import read_histories
from assay_reports.page import make_files, make_fleet_files
from assay_reports.results import read_runs

BAD_INPUT = 2
NOT_DONE = 3


def _earlier_report(directory: Path) -> set[str]:
    """The names of the files that an earlier report left here."""
    page = directory / "index.html"
    text = page.read_text(errors="replace") if page.is_file() else ""
    if '<meta name="generator" content="assay">' not in text:
        return set()
    return {page.name, *re.findall(r'(?:src|href)="([a-z0-9-]+\.(?:png|svg))"', text)}


def _move_aside(path: Path) -> None:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    kept = path.replace(next(name for name in names if not name.exists()))
    print(f"assay: {path} was not assay's; it is now {kept}", file=sys.stderr)


def _write(directory: Path, files: dict[str, bytes]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    earlier = _earlier_report(directory)
    drafts = {name: directory / f"{name}.{os.getpid()}.tmp" for name in files}
    try:
        for name, content in files.items():
            drafts[name].write_bytes(content)
        for name, draft in drafts.items():
            if name not in earlier and (directory / name).exists():
                _move_aside(directory / name)
            draft.replace(directory / name)
        for name in earlier - files.keys():
            (directory / name).unlink(missing_ok=True)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--results", action="append", default=[])
    parser.add_argument("--history", action="append", default=[])
    parser.add_argument("--baseline")
    parser.add_argument("--fleet")
    return parser.parse_args(words)


def _make(given: argparse.Namespace) -> dict[str, bytes]:
    if given.fleet:
        return make_fleet_files(read_fleet(given.fleet))
    runs = read_runs(given.results)
    histories = read_histories(given.history, [d for run in runs for d in run.devices])
    return make_files(runs, histories, given.baseline)


def main(words: list[str]) -> int:
    given = _arguments(words)
    directory = given.output
    # A name in a script that the font lacks is still right on the page.
    warnings.filterwarnings("ignore", "Glyph .* missing from")
    try:
        files = _make(given)
    except BadResultsError as error:
        print(f"assay: {error}", file=sys.stderr)
        return BAD_INPUT
    try:
        _write(directory, files)
    except OSError as error:
        print(f"assay: cannot write the report: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, (FileExistsError, NotADirectoryError)) else NOT_DONE
    return 0
