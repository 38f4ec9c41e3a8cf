"""The command line."""

from __future__ import annotations

import argparse
import importlib.util
import sys
from pathlib import Path

from assay_benchmarks.command import BAD_USAGE, NOT_DONE, UsageError, find_assay, whole
from assay_benchmarks.figures import Saved
from assay_benchmarks.markdown import document
from assay_benchmarks.outcome import Outcome
from assay_benchmarks.parts import PARTS
from assay_benchmarks.random_cases import COUNT
from assay_benchmarks.runs import Bench, all_runs
from assay_benchmarks.targets import MET, MISSED, SKIPPED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python3 benchmarks",
        description="Measures libassay beside its peers, and holds each figure against its target.",
        epilog="Exit status: 0 if all are met, 1 if one is missed, 2 for bad usage or input, "
        "3 if one was skipped.",
    )
    add = parser.add_argument
    add("-o", type=Path, metavar="DIR", help="for results files, comparison.md and plots")
    add("--part", action="append", choices=PARTS, help="may repeat; all by default")
    add("--repeats", type=whole, metavar="N", help="processes a case, as in `assay bench`")
    add("--level", choices=("smoke", "quick", "full"), help="how long to sample a case")
    add("--seed", type=whole, default=1, metavar="N", help="of the random cases and of all values")
    add("--count", type=whole, default=COUNT, metavar="N", help="only the first N random cases")
    add("--card", type=whole, default=0, metavar="N", help="the GPU, as in cuda:N")
    add("--assay", metavar="FILE", help="by default build/bin/assay, or else the one on PATH")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--keep", action="store_true", help="measure only the runs that DIR lacks")
    mode("--saved", action="store_true", help="measure nothing, and use the results in DIR")
    mode("--list", action="store_true", help="print the cases, and measure nothing")
    return parser


def _measure(assay: Path, arguments: argparse.Namespace, names: list[str]) -> None:
    options = [
        f"--{name}={value}"
        for name in ("seed", "repeats", "level")
        if (value := getattr(arguments, name)) is not None
    ]
    arguments.o.mkdir(parents=True, exist_ok=True)
    bench = Bench(assay, arguments.o, arguments.card, options)
    runs = all_runs(arguments.seed, arguments.count)
    for name in names:
        if not (arguments.keep and Saved(assay, arguments.o).is_complete(name)):
            bench.measure(name, runs[name])


def _write_plots(outcomes: dict[str, Outcome], folder: Path) -> set[str]:
    if not importlib.util.find_spec("matplotlib"):
        print(f"no plots, since {sys.executable} lacks matplotlib", file=sys.stderr)
        return set()
    from assay_benchmarks.plots import chart_files

    plotted = set()
    for chart in (chart for outcome in outcomes.values() for chart in outcome.charts):
        for name, content in chart_files(chart).items():
            (folder / name).write_bytes(content)
            plotted.add(chart.name)
    return plotted


def _report(parts: list[str], saved: Saved) -> int:
    folder = saved.folder
    outcomes = {part: PARTS[part].outcome(saved) for part in parts}
    text = document(outcomes, saved, _write_plots(outcomes, folder))
    (folder / "comparison.md").write_text(text, encoding="utf-8")
    statuses = []
    for part, outcome in outcomes.items():
        for verdict in outcome.verdicts:
            statuses.append(verdict.status)
            figure = f"{verdict.figure or 'no figure'}, target {verdict.target}"
            remark = f" ({verdict.remark})" if verdict.remark else ""
            print(f"{verdict.status:8}{part:13}{verdict.what}: {figure}{remark}".replace("`", ""))
    print(", ".join(f"{statuses.count(status)} {status}" for status in (MET, MISSED, SKIPPED)))
    return 1 if MISSED in statuses else NOT_DONE if SKIPPED in statuses else 0


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    parts = [*dict.fromkeys(arguments.part or PARTS)]
    names = [*dict.fromkeys(name for part in parts for name in PARTS[part].runs)]
    if not 1 <= arguments.count <= COUNT:
        parser.error(f"--count must be from 1 to {COUNT}")
    if arguments.list:
        runs = all_runs(arguments.seed, arguments.count)
        print(*dict.fromkeys(case for name in names for case in runs[name].cases), sep="\n")
        return 0
    if not arguments.o:
        parser.error("-o DIR is required")
    if arguments.saved and not arguments.o.is_dir():
        parser.error(f"--saved: {arguments.o} is not a folder")
    try:
        assay = find_assay(arguments.assay)
        if not arguments.saved:
            _measure(assay, arguments, names)
        return _report(parts, Saved(assay, arguments.o))
    except (UsageError, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return BAD_USAGE
    except KeyboardInterrupt:
        print(f"{parser.prog}: stopped; --keep goes on from the finished runs", file=sys.stderr)
        return NOT_DONE
