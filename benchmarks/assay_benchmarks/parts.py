"""The parts of the comparison: which runs each needs, its targets, and what it shows."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from assay_benchmarks import cases, everyday, families
from assay_benchmarks.cases import Cases
from assay_benchmarks.figures import Gap, Saved, best
from assay_benchmarks.outcome import (
    TITLES,
    Chart,
    Columns,
    Figures,
    Outcome,
    Table,
    for_each,
    ratios,
    split,
    time_columns,
    time_over,
)
from assay_benchmarks.random_cases import FAMILIES, random_cases
from assay_benchmarks.targets import Target, microseconds, percent, size, times

GPU_PEERS = ("cupy", "torch", "jax")
WORST_SHOWN = 10


def _duel(saved: Saved, run: str, kinds: tuple[str, str], chosen: Cases, limit: float) -> Outcome:
    ours, peer = (saved.timings(run, kind) for kind in kinds)
    what = f"{next(iter(chosen))}: time over {TITLES[peer.kind]}'s"
    verdict = Target(what, "at most", limit, times).judge(time_over(chosen, ours, peer))
    return Outcome(
        [verdict], [Table(f"Against {TITLES[peer.kind]}", time_columns(chosen, ours, peer))]
    )


def _joined(first: Outcome, second: Outcome) -> Outcome:
    return Outcome(
        first.verdicts + second.verdicts, first.tables + second.tables, first.charts + second.charts
    )


def rows(saved: Saved) -> Outcome:
    chosen = cases.GPU_ROWS
    ours, *peers = (saved.timings(f"rows-{kind}", kind) for kind in ("cuda", *GPU_PEERS))
    floors = for_each(chosen, ours.floor)
    shares = {TITLES[d.kind]: ratios(floors, for_each(chosen, d.seconds)) for d in (ours, *peers)}
    own = shares[TITLES["cuda"]]
    others, scan = split(own, cases.SCAN)
    best_times = for_each(chosen, lambda case: best([peer.seconds(case) for peer in peers]))
    against = ratios(for_each(chosen, ours.seconds), best_times)
    share = "share of the floor's speed"
    verdicts = [
        Target(f"Each row but the scan: {share}", "at least", 0.85, percent).judge(others),
        Target(f"{cases.SCAN}: {share}", "at least", 0.75, percent).judge(scan),
        Target(f"All rows: {share}", "at least", 0.93, percent, "geometric mean").judge(own),
        Target("Each row: time over the best peer's", "at most", 1.03, times).judge(against),
    ]
    columns = {
        "Floor, µs": (floors, microseconds),
        **time_columns(chosen, ours, *peers),
        "Share of the floor's speed": (own, percent),
        "Time over the best peer's": (against, times),
    }
    chart = Chart("cuda-rows", share.capitalize(), shares)
    return Outcome(verdicts, [Table("The 18 rows at 2^28 elements", columns)], [chart])


def _family_table(shares: dict[str, Figures]) -> Table:
    known = {
        family.capitalize(): [each for each in figures.values() if not isinstance(each, Gap)]
        for family, figures in shares.items()
    }

    def column(summary: Callable[[list[float]], float]) -> Figures:
        return {name: summary(each) if each else Gap("none ran") for name, each in known.items()}

    columns: Columns = {
        "Verified": (column(len), "{:.0f}".format),
        "Median share": (column(statistics.median), percent),
        "Worst share": (column(min), percent),
    }
    return Table("By family", columns)


def untuned(saved: Saved) -> Outcome:
    results, ours = saved.results("random"), saved.timings("random", "cuda")
    seed = 0 if isinstance(results, Gap) else results.seed
    drawn = {f"`{case.id}`": case for case in random_cases(seed)}
    seconds = {label: ours.seconds(case.id) for label, case in drawn.items()}
    floors = {label: ours.floor(case.id, case.gap_bytes) for label, case in drawn.items()}
    shares = ratios(floors, seconds)
    what = f"{len(drawn)} random cases: share of the floor's speed"
    verdicts = [
        Target(what, "at least", 0.9, percent, "median").judge(shares),
        Target(f"Each of {what}", "at least", 0.6, percent).judge(shares),
    ]
    by_family = {
        family: {label: each for label, each in shares.items() if drawn[label].family == family}
        for family in FAMILIES
    }
    ranked = sorted((each, label) for label, each in shares.items() if not isinstance(each, Gap))
    worst: Figures = {label: each for each, label in ranked[:WORST_SHOWN]}
    columns: Columns = {"Share": (worst, percent), f"{TITLES['cuda']}, µs": (seconds, microseconds)}
    tables = [_family_table(by_family), Table(f"The slowest, with seed {seed}", columns)]
    chart = Chart("cuda-random", "Share of the floor's speed", by_family, is_ranked=True)
    return Outcome(verdicts, tables, [chart])


def small(saved: Saved) -> Outcome:
    ours, *peers = devices = [saved.timings("small", kind) for kind in ("cuda", "cupy", "torch")]
    verdicts = [
        Target(f"Each small sum: time over {TITLES[peer.kind]}'s", "under", 1, times).judge(
            time_over(cases.SMALL_SUMS, ours, peer)
        )
        for peer in peers
    ]
    calls: Columns = {
        f"{TITLES[d.kind]}, µs": (
            {label: d.call_seconds(case) for label, case in cases.CALL.items()},
            microseconds,
        )
        for d in devices
    }
    own_call, _ = next(iter(calls.values()))
    target = Target(
        f"{next(iter(own_call))}: µs of wall time a call", "at most", 4e-6, microseconds
    )
    tables = [
        Table("Small sums", time_columns(cases.SMALL_SUMS, *devices)),
        Table("Wall time a call, queued back to back", calls),
    ]
    return Outcome([*verdicts, target.judge(own_call)], tables)


def sort(saved: Saved) -> Outcome:
    return _duel(saved, "sort", ("cuda", "cupy"), cases.SORT, 1.1)


def gemm(saved: Saved) -> Outcome:
    return _duel(saved, "gemm-cuda", ("cuda", "torch"), cases.GEMM, 1.02)


def opencl(saved: Saved) -> Outcome:
    ours, cuda = (saved.timings(f"rows-{kind}", kind) for kind in ("opencl", "cuda"))
    against = time_over(cases.GPU_ROWS, ours, cuda)
    others, scan = split(against, cases.SCAN)
    verdicts = [
        Target("Each row but the scan: time over CUDA's", "at most", 1.1, times).judge(others),
        Target(f"{cases.SCAN}: time over CUDA's", "at most", 1.35, times).judge(scan),
    ]
    columns = {**time_columns(cases.GPU_ROWS, ours, cuda), "Time over CUDA's": (against, times)}
    return _joined(
        Outcome(verdicts, [Table("The 18 rows at 2^28 elements", columns)]),
        _duel(saved, "gemm-opencl", ("opencl", "clblast"), cases.GEMM, 1.02),
    )


def cpu(saved: Saved) -> Outcome:
    chosen, fused = cases.CPU_ROWS, {cases.FUSED: cases.CPU_ROWS[cases.FUSED]}
    ours, numpy = (saved.timings(f"rows-{kind}", kind) for kind in ("cpu", "numpy"))
    numexpr = saved.timings("fused-numexpr", "numexpr")
    gains = time_over(chosen, numpy, ours)
    verdicts = [
        Target("Each row: speed over NumPy's", "at least", 1, times).judge(gains),
        Target("All rows: speed over NumPy's", "at least", 2, times, "geometric mean").judge(gains),
        Target(f"{cases.FUSED}: speed over numexpr's", "over", 1, times).judge(
            time_over(fused, numexpr, ours)
        ),
    ]
    columns = {**time_columns(chosen, ours, numpy), "Speed over NumPy's": (gains, times)}
    tables = [
        Table("The 18 rows at 2^24 elements", columns),
        Table("Against numexpr", time_columns(fused, ours, numexpr)),
    ]
    chart = Chart("cpu-rows", "Speed over NumPy's", {TITLES["cpu"]: gains}, is_share=False)
    return _joined(
        Outcome(verdicts, tables, [chart]),
        _duel(saved, "gemm-cpu", ("cpu", "openblas"), cases.GEMM, 1.02),
    )


def _memory_of(saved: Saved, kind: str, chosen: Cases) -> Outcome:
    ours = saved.timings(f"rows-{kind}", kind)
    reductions = cases.reductions(chosen)
    scratch = for_each(reductions, ours.scratch_bytes)
    shares = ratios(scratch, {label: cases.input_bytes(case) for label, case in reductions.items()})
    temporary = for_each(cases.CHAIN, ours.scratch_bytes)
    title = TITLES[kind]
    verdicts = [
        Target(f"{title}: scratch of a fused expression", "at most", 0, size).judge(temporary),
        Target(f"{title}: each reduction's scratch over its input", "under", 0.01, percent).judge(
            shares
        ),
    ]
    columns: Columns = {"Scratch": (scratch, size), "Over the input": (shares, percent)}
    return Outcome(verdicts, [Table(title, columns)])


def memory(saved: Saved) -> Outcome:
    return _joined(
        _memory_of(saved, "cuda", cases.GPU_ROWS), _memory_of(saved, "cpu", cases.CPU_ROWS)
    )


@dataclass
class Part:
    title: str
    runs: list[str]
    outcome: Callable[[Saved], Outcome]


PARTS = {
    "rows": Part("CUDA", [f"rows-{kind}" for kind in ("cuda", *GPU_PEERS)], rows),
    "everyday": Part(
        "Everyday work on the GPU", ["everyday-gpu", "everyday-opencl"], everyday.on_gpu
    ),
    "everyday-cpu": Part("Everyday work on the CPU", ["everyday-cpu"], everyday.on_cpu),
    "answer": Part("Time to an answer", ["answer"], everyday.time_to_answer),
    "random": Part("CUDA, random shapes", ["random"], untuned),
    "small": Part("CUDA, small", ["small"], small),
    "sort": Part("CUDA, sort", ["sort"], sort),
    "gemm": Part("CUDA, gemm", ["gemm-cuda"], gemm),
    "opencl": Part("OpenCL", ["rows-cuda", "rows-opencl", "gemm-opencl"], opencl),
    "cpu": Part("CPU", ["rows-cpu", "rows-numpy", "fused-numexpr", "gemm-cpu"], cpu),
    "families": Part("Transforms, solvers and sparse matrices", ["families-gpu"], families.on_gpu),
    "families-cpu": Part("The same on the CPU", ["families-cpu"], families.on_cpu),
    "memory": Part("Memory", ["rows-cuda", "rows-cpu"], memory),
}
