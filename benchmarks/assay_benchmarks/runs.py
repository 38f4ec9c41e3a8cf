"""Calls `assay bench`. Each run is one results file, and parts that need the same run share it."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay_benchmarks import cases, everyday, families
from assay_benchmarks.command import BAD_USAGE, UsageError
from assay_benchmarks.random_cases import random_cases

# libassay calls cuBLAS in plain f32. This turns TF32 off for PyTorch too.
SAME_MATH_MODE = {"NVIDIA_TF32_OVERRIDE": "0"}


@dataclass
class Run:
    """Devices are named by the first word of their ids, and `exec:` workers by file name."""

    devices: list[str]  # the run is skipped if the first device is absent
    cases: list[str]
    options: tuple[str, ...] = ()  # these come last, and so override the user's


def all_runs(seed: int, random_count: int) -> dict[str, Run]:
    gpu_rows, cpu_rows = [*cases.GPU_ROWS.values()], [*cases.CPU_ROWS.values()]
    gemm, chain = [*cases.GEMM.values()], [*cases.CHAIN.values()]
    small = [*cases.SMALL_SUMS.values(), *cases.CALL.values()]
    work = [*everyday.drawn(seed, everyday.GPU_ELEMENTS).values()]
    return {
        "rows-cuda": Run(["cuda"], gpu_rows + chain),
        "rows-cupy": Run(["cupy"], gpu_rows),
        "rows-torch": Run(["torch"], gpu_rows),
        "rows-jax": Run(["jax"], gpu_rows),
        "rows-opencl": Run(["opencl"], gpu_rows),
        "everyday-gpu": Run(["cuda", *everyday.GPU_PEERS], work),
        "everyday-opencl": Run(["opencl"], work),
        "everyday-cpu": Run(
            ["cpu", "numpy"], [*everyday.drawn(seed, everyday.CPU_ELEMENTS).values()]
        ),
        "answer": Run(["cuda"], everyday.answered(seed), ("--repeats=1", "--level=quick")),
        "random": Run(["cuda"], [case.id for case in random_cases(seed, random_count)]),
        "small": Run(["cuda", "cupy", "torch"], small),
        "sort": Run(["cuda", "cupy"], [*cases.SORT.values()]),
        "gemm-cuda": Run(["cuda", "torch"], gemm),
        "gemm-opencl": Run(["opencl", "clblast"], gemm),
        "gemm-cpu": Run(["cpu", "openblas"], gemm),
        "rows-cpu": Run(["cpu"], cpu_rows + chain),
        "rows-numpy": Run(["numpy"], cpu_rows),
        "families-gpu": Run(["cuda", "opencl", "cupy", "torch"], families.ids(families.ON_GPU)),
        "families-cpu": Run(["cpu", "numpy"], families.ids(families.ON_CPU)),
        "fused-numexpr": Run(["numexpr"], [cases.CPU_ROWS[cases.FUSED]]),
    }


class Bench:
    def __init__(self, assay: Path, folder: Path, card: int, options: list[str]) -> None:
        self.assay, self.folder, self.options = assay, folder, options
        self.ids = {
            "cpu": "cpu",
            "numpy": "numpy",
            "numexpr": self._launcher("numexpr"),
            "openblas": self._launcher("openblas"),
        }
        self.absent: dict[str, str] = {}
        self._find_card(card)

    def _launcher(self, peer: str, *arguments: str) -> str:
        """An `exec:` worker gets no arguments, so it needs a script."""
        paths = Path(__file__).parents[1], self.assay.parents[1] / "share/assay/adapters"
        script = self.folder / "workers" / peer
        script.parent.mkdir(exist_ok=True)
        script.write_text(
            "#!/bin/sh\n"
            f"export PYTHONPATH={shlex.quote(':'.join(map(str, paths)))}"
            '"${PYTHONPATH:+:$PYTHONPATH}"\n'
            'exec "${ASSAY_PYTHON:-python3}" -B -m assay_peers '
            f"{shlex.join([peer, *arguments])}\n"
        )
        script.chmod(0o755)
        return f"exec:workers/{peer}"

    def _find_card(self, number: int) -> None:
        listing = subprocess.run([self.assay, "devices", "--json"], capture_output=True, text=True)
        try:
            found = json.loads(listing.stdout)
        except ValueError:
            raise UsageError(f"`{self.assay} devices` failed: {listing.stderr.strip()}") from None
        name = f"cuda:{number}"
        card = next((device for device in found["devices"] if device["id"] == name), None)
        if card is None:
            reasons = [each["reason"] for each in found["absences"] if each["backend"] == "cuda"]
            reason = "; ".join([f"{name} is absent", *reasons])
            self.absent = dict.fromkeys(("cuda", "cupy", "torch", "jax", "opencl"), reason)
            return
        self.ids |= {"cuda": name, "cupy": f"cupy:{number}"}
        self.ids |= {library: f"{library}:{name}" for library in ("torch", "jax")}
        for device in found["devices"]:
            is_same = any(card[key] and device[key] == card[key] for key in ("uuid", "pci"))
            if device["backend"] == "opencl" and is_same:
                self.use_opencl(device)
                return
        self.absent["opencl"] = f"no OpenCL device is the card {name}"

    def use_opencl(self, device: dict[str, Any]) -> None:
        self.ids["opencl"] = device["id"]
        self.ids["clblast"] = self._launcher("clblast", json.dumps(device))

    def measure(self, name: str, run: Run) -> None:
        """Writes NAME.json and NAME.seconds, or NAME.skipped with the reason. Leaves none stale."""
        results, skipped = self.folder / f"{name}.json", self.folder / f"{name}.skipped"
        wall_time = self.folder / f"{name}.seconds"
        skipped.unlink(missing_ok=True)
        wall_time.unlink(missing_ok=True)
        if results.exists():
            results.replace(self.folder / f"{name}.previous.json")
        if reason := self.absent.get(run.devices[0]):
            skipped.write_text(reason)
            return
        command = [str(self.assay), "bench", "-o", results.name, *self.options, *run.options]
        present = [device for device in run.devices if device not in self.absent]
        command += [word for device in present for word in ("-d", self.ids[device])]
        command += [f"--case={case}" for case in run.cases]
        started = time.monotonic()
        status, complaints = self._call(command)
        seconds = time.monotonic() - started
        wall_time.write_text(f"{seconds:.2f}\n")
        print(f"{name}: {seconds:.0f} s", file=sys.stderr)
        if status == BAD_USAGE:
            raise UsageError(f"`assay bench` refused the run {name}: {'; '.join(complaints)}")
        if not results.exists():
            skipped.write_text("; ".join(complaints) or f"`assay bench` ended with {status}")

    def _call(self, command: list[str]) -> tuple[int, list[str]]:
        """Runs the command, and passes its output on as progress."""
        environment = os.environ | SAME_MATH_MODE
        if "/" in environment.get("ASSAY_PYTHON", ""):
            environment["ASSAY_PYTHON"] = str(Path(environment["ASSAY_PYTHON"]).absolute())
        complaints = []
        with subprocess.Popen(
            command,
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            for line in process.stdout or ():
                sys.stderr.write(line)
                if line.startswith("assay"):
                    complaints.append(line.partition(": ")[2].strip())
        return process.returncode, complaints
