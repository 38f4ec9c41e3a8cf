"""Times the commands that validate a GPU: first with no compiled kernels, and then again."""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from pathlib import Path

from assay_benchmarks.command import call, run_script

# Each command's target on an H100, in seconds.
TARGETS = {
    "health": 2,
    "check --suite=hardware --level=smoke": 3,
    "check --suite=hardware": 15,
    "check": 60,
}


def wall_seconds(*words: object) -> float:
    """Only a pass is timed, since a run that stops early is quick for the wrong reason."""
    started = time.monotonic()
    call(*words)
    return time.monotonic() - started


def measure(assay: Path, arguments: argparse.Namespace) -> bool:
    all_met = True
    for number, (command, target) in enumerate(TARGETS.items()):
        words: list[object] = [assay, *command.split()]
        if command != "health":
            words += ["-d", arguments.device, "-o", arguments.o / f"{number}.json"]
        with tempfile.TemporaryDirectory() as cache:
            os.environ["XDG_CACHE_HOME"] = cache
            cold, warm = wall_seconds(*words), wall_seconds(*words)
        all_met &= cold <= target
        status = "met" if cold <= target else "missed"
        print(f"{status:8}assay {command}: {cold:.1f} s cold, {warm:.1f} s warm, target {target} s")
    return all_met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Exits 0 if every cold run meets its target, and else 1."
    )
    parser.add_argument("-d", dest="device", default="cuda:0", help="cuda:0 by default")
    run_script(parser, measure)
