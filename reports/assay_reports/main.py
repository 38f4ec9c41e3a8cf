"""Writes a report. Nothing on disk changes until all of it has been made."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from assay_reports.page import render_page
from assay_reports.plots import make_plots
from assay_reports.results import BadResultsError, read_runs

BAD_INPUT = 2
NOT_DONE = 3


def _write(directory: Path, files: dict[str, bytes]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    drafts = {name: directory / f"{name}.{os.getpid()}.tmp" for name in files}
    try:
        for name, content in files.items():
            drafts[name].write_bytes(content)
        for name, draft in drafts.items():
            draft.replace(directory / name)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def main(directory: str, paths: list[str]) -> int:
    try:
        runs = read_runs(paths)
    except BadResultsError as error:
        print(f"assay: {error}", file=sys.stderr)
        return BAD_INPUT
    plots = make_plots([device for run in runs for device in run.devices])
    files = {name: content for plot in plots for name, content in plot.files.items()}
    files["index.html"] = render_page(runs, plots).encode(errors="replace")
    try:
        _write(Path(directory), files)
    except OSError as error:
        print(f"assay: cannot write the report: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, (FileExistsError, NotADirectoryError)) else NOT_DONE
    print(f"Report: {Path(directory) / 'index.html'}")
    return 0
