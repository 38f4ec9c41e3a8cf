"""Everyday work, such as a softmax or a sort, on seeded random shapes, with its targets."""

from __future__ import annotations

from dataclasses import dataclass

from assay_benchmarks.cases import Cases
from assay_benchmarks.figures import Gap, Saved, best
from assay_benchmarks.outcome import (
    TITLES,
    Chart,
    Outcome,
    Table,
    for_each,
    ratios,
    time_columns,
    time_over,
)
from assay_benchmarks.random_cases import Draws
from assay_benchmarks.targets import Target, duration, percent, size, times

GPU_ELEMENTS, CPU_ELEMENTS = 1 << 26, 1 << 22
GPU_PEERS = ("cupy", "torch", "jax")
ROWS = "axis=1, keepdims=True"
SHIFTED = f"exp(a - max(a, {ROWS}))"
SOFTMAX = f"{SHIFTED} / sum({SHIFTED}, {ROWS})"
LAYER_NORM = f"(a - mean(a, {ROWS})) / sqrt(var(a, {ROWS}) + 1e-5) * g + b"
ANSWERED_CASES = 32
FUSED, PRODUCTS = ("Layer norm", "Softmax"), ("Small products", "f16 product")


@dataclass(frozen=True)
class Kind:
    """In `case`, an array of `m` by `n` has all the elements, and `n` is drawn from `columns`."""

    name: str
    case: str
    share: float = 0  # the target, as a share of the floor's speed
    columns: tuple[int, int] = (200, 12000)
    elements: float = 1  # less for kinds whose oracle or whose result is larger


KINDS = (
    Kind("Layer norm", LAYER_NORM + "; a=f32[{m},{n}]; b=f32[{n}]; g=f32[{n}]", 0.85),
    Kind("Softmax", SOFTMAX + "; a=f32[{m},{n}]", 0.85),
    Kind("`var` of columns", "var(a, axis=0); a=f32[{m},{n}]", 0.85),
    Kind("`std` of all, f64", "std(a); a=f64[{m},{n}]", 0.85, elements=0.5),
    Kind("`concat` on axis 1", "concat((a, b), axis=1); a=f32[{m},{n}]; b=f32[{m},{third}]", 0.85),
    Kind("`stack`", "stack((a, b), axis=-1); a=f32[{m},{n}]; b=f32[{m},{n}]", 0.85, elements=0.5),
    Kind(
        "`take` of rows", "take(a, i % {m}, axis=0); a=f32[{m},{n}]; i=i32[{m}]", 0.85, (100, 2000)
    ),
    Kind("`repeat`", "repeat(a, 3, axis=1); a=f32[{m},{n}]", 0.85, elements=0.5),
    Kind("Scan down columns", "cumulative_sum(a, axis=0); a=f32[{m},{n}]", 0.75),
    Kind("Scan along short rows", "cumulative_sum(a, axis=1); a=f32[{m},{n}]", 0.75, (20, 45)),
    Kind("`a[a > 0]`", "a[a > 0]; a=f32[{size}]", 0.6),
    Kind("`nonzero`", "nonzero(a > 0)[0]; a=f32[{size}]", 0.6),
    Kind("`standard_normal`", "standard_normal(({size},), dtype=f32)", 0.6),
    Kind("`unique_values` of i16", "unique_values(a); a=i16[{size}]", elements=0.5),
    Kind("`sort` of i64", "sort(a); a=i64[{size}]", elements=0.25),
    Kind("`argsort` of f32", "argsort(a); a=f32[{size}]", elements=0.25),
    Kind("`argmax` of f16 rows", "argmax(a, axis=1); a=f16[{m},{n}]"),
    Kind("`max` of a middle axis", "max(a, axis=1); a=f32[{side},{side},{n}]", columns=(8, 500)),
    Kind(
        "Small products",
        "a @ b; a=f32[{batch},{n},{n}]; b=f32[{batch},{n},{n}]",
        0,
        (12, 20),
        0.125,
    ),
    Kind("f16 product", "a @ b; a=f16[{odd},{odd}]; b=f16[{odd},{odd}]", 0, (1500, 2000)),
    Kind("`std` of all, f32", "std(a); a=f32[{m},{n}]", 0.85),
)


def drawn(seed: int, elements: int) -> Cases:
    """One case of each kind, by the kind's name."""
    draws, chosen = Draws(seed), {}
    for kind in KINDS:
        least, most = kind.columns
        n = round(least * (most / least) ** draws.uniform())
        m = int(elements * kind.elements) // n
        chosen[kind.name] = kind.case.format(
            m=m,
            n=n,
            size=m * n,
            third=n // 3,
            side=round(m**0.5),
            batch=m // n,
            odd=int(n * (elements / GPU_ELEMENTS) ** (1 / 3)) | 1,
        )
    return chosen


def answered(seed: int) -> list[str]:
    """The cases of the time to an answer: one of each kind, and then others of the first kinds."""
    both = [case for each in (seed, seed + 1) for case in drawn(each, GPU_ELEMENTS).values()]
    return [*dict.fromkeys(both)][:ANSWERED_CASES]


def _cases_of(saved: Saved, run: str, elements: int) -> Cases:
    results = saved.results(run)
    return drawn(0 if isinstance(results, Gap) else results.seed, elements)


def on_gpu(saved: Saved) -> Outcome:
    chosen = _cases_of(saved, "everyday-gpu", GPU_ELEMENTS)
    cuda, *peers = (saved.timings("everyday-gpu", kind) for kind in ("cuda", *GPU_PEERS))
    opencl = saved.timings("everyday-opencl", "opencl")
    seconds = for_each(chosen, cuda.seconds)
    best_times = for_each(chosen, lambda case: best([peer.seconds(case) for peer in peers]))
    against = ratios(seconds, best_times)
    shares = ratios(for_each(chosen, cuda.floor), seconds)
    not_products = {name: case for name, case in chosen.items() if name not in PRODUCTS}
    verdicts = [
        Target("Each kind: time over the best peer's", "at most", 1.03, times).judge(against),
        Target("Time over the best peer's", "at most", 0.75, times, "geometric mean").judge(
            against
        ),
        *(
            Target(
                f"{kind.name}: share of the floor's speed", "at least", kind.share, percent
            ).judge({kind.name: shares[kind.name]})
            for kind in KINDS
            if kind.share
        ),
        Target("Each kind but products: OpenCL's time over CUDA's", "at most", 1.15, times).judge(
            time_over(not_products, opencl, cuda)
        ),
        Target("Scratch of a softmax or a norm", "at most", 0, size).judge(
            for_each({name: chosen[name] for name in FUSED}, cuda.scratch_bytes)
        ),
    ]
    columns = {
        **time_columns(chosen, cuda, opencl, *peers),
        "Share of the floor's speed": (shares, percent),
        "Time over the best peer's": (against, times),
    }
    gains = {TITLES["cuda"]: ratios(best_times, seconds)}
    chart = Chart("cuda-everyday", "Speed over the best peer's", gains, is_share=False)
    return Outcome(verdicts, [Table("One random shape of each kind", columns)], [chart])


def time_to_answer(saved: Saved) -> Outcome:
    results, cuda = saved.results("answer"), saved.timings("answer", "cuda")
    each = [
        cuda.seconds(case) for case in answered(0 if isinstance(results, Gap) else results.seed)
    ]
    # A run that skips a case's verification is quick for the wrong reason.
    figure = next((gap for gap in each if isinstance(gap, Gap)), saved.wall_seconds("answer"))
    what = f"Wall time of `assay bench` on {ANSWERED_CASES} everyday cases"
    return Outcome([Target(what, "at most", 40, duration).judge({what: figure})], [])


def on_cpu(saved: Saved) -> Outcome:
    chosen = _cases_of(saved, "everyday-cpu", CPU_ELEMENTS)
    ours, numpy = (saved.timings("everyday-cpu", kind) for kind in ("cpu", "numpy"))
    against = time_over(chosen, ours, numpy)
    verdict = Target("Each kind: time over NumPy's", "at most", 1, times).judge(against)
    columns = {**time_columns(chosen, ours, numpy), "Time over NumPy's": (against, times)}
    return Outcome([verdict], [Table("One random shape of each kind", columns)])
