"""Gives a healthy driver or library one fault at a time, and sees whether `quick` catches it.

Each fault is first shown to change a result, by comparing bytes and without assay's verdict.

    python3 harness/tests/planted_faults.py [--platform nvidia] [--families] [--whole] [NAME...]
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from family_faults import FAMILY_FAULTS
from fault_catalogue import FAULTS, Fault, Kernel


def with_faulty_vendors(build: Path) -> dict[str, str]:
    stand_in = str(build.resolve() / "tests/libfaulty_vendors.so")
    return dict.fromkeys(("ASSAY_FFTW", "ASSAY_FFTWF", "ASSAY_OPENBLAS"), stand_in)


@dataclass
class Bench:
    build: Path
    platform: str
    directory: Path

    def run(self, words: list[str], variables: dict[str, str]) -> subprocess.CompletedProcess[str]:
        """assay's kernel cache is a new one, so that no edited kernel outlives its fault."""
        shared = os.environ.get("XDG_CACHE_HOME", self.directory)
        with tempfile.TemporaryDirectory(dir=self.directory) as cache:
            layer = {
                "OPENCL_LAYERS": str(self.build / "tests/libfault_layer.so"),
                "POCL_CACHE_DIR": f"{shared}/pocl",
                "XDG_CACHE_HOME": cache,
            }
            return subprocess.run(
                words,
                env=os.environ | layer | variables,
                cwd=self.directory,
                text=True,
                errors="replace",
                capture_output=True,
                check=False,
            )

    def assay(
        self, words: list[str], variables: dict[str, str]
    ) -> subprocess.CompletedProcess[str]:
        device = "cpu" if "ASSAY_FFTW" in variables else f"opencl:{self.platform}"
        return self.run([str(self.build / "bin/assay"), *words, "-d", device], variables)

    def witnessed(self, witness: Kernel | str, variables: dict[str, str]) -> bytes:
        if isinstance(witness, Kernel):
            words = [self.platform, str(witness.size), str(witness.groups), witness.statements]
            return self.run([str(self.build / "tests/witness"), *words], variables).stdout.encode()
        saved = self.directory / "witness.npy"
        saved.unlink(missing_ok=True)
        self.assay(["eval", "--save", str(saved), witness], variables)
        return saved.read_bytes() if saved.exists() else b""

    def changes_a_result(self, fault: Fault) -> bool:
        """A fault that only breaks the build is a broken fault, unless that is what it is for."""
        assert fault.witness
        healthy, faulty = (self.witnessed(fault.witness, each) for each in ({}, fault.variables))
        failed = [not each or each.startswith(b"error") for each in (healthy, faulty)]
        return healthy != faulty and failed == [False, "#error" in str(fault.variables)]

    def findings(self, fault: Fault, *, whole: bool) -> list[dict[str, str]]:
        """Those of the right sort: a fault that broke some kernel's build would give errors."""
        selection = [] if whole else fault.part.split("|")
        (self.directory / "found.json").unlink(missing_ok=True)
        variables = fault.variables | ({} if fault.witness else with_faulty_vendors(self.build))
        ran = self.assay(["check", "--fail-fast", "-o", "found.json", *selection], variables)
        rows = (
            json.loads((self.directory / "found.json").read_text())["checks"]
            if ran.returncode == 1
            else []
        )
        statuses = ("fail", "error") if "#error" in str(fault.variables) else ("fail",)
        wanted = ("timeout",) if fault.kind == "Hang" else statuses
        return [row for row in rows if row["status"] in wanted and "known" not in row]

    def try_fault(self, fault: Fault, *, whole: bool = False) -> str:
        if fault.witness and not self.changes_a_result(fault):
            return "NO EFFECT"
        found = self.findings(fault, whole=whole)
        if not fault.witness and not (self.directory / "fault-struck").exists():
            return "NO EFFECT"
        return f"caught by {found[0]['id']}" if found else "MISSED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--platform", default="portable", help="a part of its name")
    parser.add_argument("--whole", action="store_true", help="run all of quick, not a part of it")
    parser.add_argument("--families", action="store_true", help="FFT, solver and sparse faults")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()

    def attempt(fault: Fault) -> bool:
        with tempfile.TemporaryDirectory() as directory:
            bench = Bench(given.build.resolve(), given.platform, Path(directory))
            started = time.monotonic()
            outcome = bench.try_fault(fault, whole=given.whole)
        print(
            f"{fault.kind} | {fault.name} | {time.monotonic() - started:.0f} s | {outcome}",
            flush=True,
        )
        return outcome.startswith("caught")

    faults = FAMILY_FAULTS if given.families else FAULTS
    chosen = [fault for fault in faults if not given.names or fault.name in given.names]
    with ThreadPoolExecutor(given.jobs) as pool:
        caught = sum(pool.map(attempt, chosen))
    print(f"{caught} of {len(chosen)} caught, of {len({fault.kind for fault in chosen})} kinds")
    return int(caught < len(chosen) or not chosen)


if __name__ == "__main__":
    sys.exit(main())
