"""Times `assay fleet report` on a fleet of simulated nodes, with faults planted in a few.

Each node has the summary that `assay fleet node` leaves, with the case ids of the real sweeps. The
times are seeded noise: no GPU is involved.
"""

from __future__ import annotations

import argparse
import json
import math
import random
import resource
import time
from pathlib import Path
from typing import Any

from assay_benchmarks.command import UsageError, call, run_script, whole

Document = dict[str, Any]
GPUS, MIN_NODES = 8, 10
TARGET_S, TARGET_BYTES = 60, 2 << 30
CARD_SCATTER, CASE_SCATTER, SLOWDOWN = 0.007, 0.01, 1.15
RATES = {"copy_bytes_per_s": 3e12, "f32_flops_per_s": 6e13, "burn:gemm-f32": 5e13}


def _uuid(node: int, gpu: int) -> str:
    return f"{node:06d}{gpu:02d}-0000-0000-0000-000000000000"


def _device(chance: random.Random, ids: list[str], node: int, gpu: int, state: str) -> Document:
    level = math.exp(chance.gauss(0, CARD_SCATTER)) * (SLOWDOWN if state == "outlier" else 1)

    def cost() -> float:
        return level * math.exp(chance.gauss(0, CASE_SCATTER))

    finding = {"cause": "burn:memory", "id": "burn:memory", "cases": 1, "message": "simulated"}
    return {
        "id": f"cuda:{gpu}",
        "backend": "cuda",
        "name": "Simulated GPU",
        "uuid": _uuid(node, gpu),
        "gpu": True,
        "judged": True,
        "facts": {"driver": "simulated"},
        "findings": [finding] if state == "failed" else [],
        "seconds": {case: 5e-6 * 2 ** (place % 8) * cost() for place, case in enumerate(ids)},
        "rates": {name: rate / cost() for name, rate in RATES.items()},
    }


def _simulate(folder: Path, ids: list[str], nodes: int) -> dict[str, str]:
    """Writes the simulated nodes, and returns the planted state of each faulty one."""
    chance = random.Random(1)
    states = ["failed", "outlier", "unreported"] * math.ceil(nodes / 200)
    planted = dict(zip(chance.sample(range(nodes), len(states)), states))
    for node in range(nodes):
        first = planted.get(node, "pass")
        devices = [
            _device(chance, ids, node, gpu, "pass" if gpu else first)
            for gpu in range(first == "unreported", GPUS)
        ]
        summary = {"format": "assay-node", "version": 1, "finished": True, "problems": []}
        path = folder / f"nodes/simulated{node}/summary.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({**summary, "devices": devices}))
    return {f"simulated{node}": state for node, state in planted.items()}


def measure(assay: Path, arguments: argparse.Namespace) -> bool:
    if arguments.nodes < MIN_NODES:
        raise UsageError(f"--nodes must be at least {MIN_NODES}")
    if any(arguments.o.iterdir()):
        raise UsageError(f"-o: {arguments.o} is not empty")
    ids = call(assay, "list", "--bench").splitlines()
    planted = _simulate(arguments.o, ids, arguments.nodes)
    start = time.perf_counter()
    call(assay, "fleet", "report", arguments.o, statuses=(0, 1, 3))
    seconds = time.perf_counter() - start
    peak = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    named = [
        (node["host"], device["state"])
        for node in json.loads((arguments.o / "fleet.json").read_text())["nodes"]
        for device in node["devices"]
        if device["state"] != "pass"
    ]
    found = len(set(named) & set(planted.items()))
    print(f"{arguments.nodes:,} simulated nodes of {GPUS} GPUs, with {len(ids)} timings each")
    print(f"verdict and page: {seconds:.1f} s; the largest process held {peak / 2**20:.0f} MiB")
    print(f"named: {found} of {len(planted)} planted, and {len(named) - found} others")
    return seconds < TARGET_S and peak < TARGET_BYTES and found == len(planted) == len(named)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"Exits 0 if it names just what was planted, within {TARGET_S} s and 2 GiB.",
    )
    parser.add_argument("--nodes", type=whole, default=1000, help="1000 by default")
    run_script(parser, measure)
