"""Transforms, dense solvers and sparse products: their cases and their targets."""

from __future__ import annotations

from assay_benchmarks.cases import Cases
from assay_benchmarks.figures import Saved, best
from assay_benchmarks.outcome import Outcome, Table, for_each, ratios, time_columns, time_over
from assay_benchmarks.targets import Target, times

FFT, DENSE, SPARSE = "Transforms", "Dense solvers", "Sparse products"


def _transforms(side: int) -> Cases:
    rows = side * side // 1000
    return {
        f"`fft`, {side * side:,} points": f"fft.fft(a); a=c64[{side * side}]",
        f"`ifft`, {rows} rows of 1,000": f"fft.ifft(a); a=c64[{rows},1000]",
        f"`rfftn`, {side} x {side}": f"fft.rfftn(a); a=f32[{side},{side}]",
        f"`irfft`, {side} x {side}": f"fft.irfft(a); a=c128[{side},{side // 2 + 1}]:half_spectrum",
    }


def _eliminations(n: int) -> Cases:
    return {
        f"`lu`, {n}": f"linalg.lu(a); a=f32[{n},{n}]",
        f"`cholesky`, {n}": f"linalg.cholesky(a); a=f32[{n},{n}]:positive_definite",
    }


def _solvers(n: int) -> Cases:
    half, small = n // 2, n // 8
    return {
        **_eliminations(n),
        f"`solve`, {half}, f64": f"linalg.solve(a, b); a=f64[{half},{half}]; b=f64[{half},16]",
        f"`inv`, {n} of 16 x 16": f"linalg.inv(a); a=f32[{n},16,16]:dominant",
        f"`qr`, {half} x {small}": f"linalg.qr(a); a=f32[{half},{small}]",
        f"`eigh`, {small}, f64": f"linalg.eigh(a); a=f64[{small},{small}]:hermitian",
        f"`svd`, {small}, f64": f"linalg.svd(a); a=f64[{small},{small}]",
    }


def _products(n: int) -> Cases:
    return {
        f"{rows:,} {structure} rows, times {name}": (
            f"s @ x; s=f32[{rows},{rows}]:csr:{structure}(16); x=f32[{rows}{width}]"
        )
        for name, rows, width in (("a vector", n, ""), ("32 columns", n // 16, ",32"))
        for structure in ("regular", "power_law")
    }


GPU_ORDER = 4096
ON_GPU = {FFT: _transforms(2048), DENSE: _solvers(GPU_ORDER), SPARSE: _products(1 << 20)}
ON_CPU = {FFT: _transforms(1024), DENSE: _solvers(2048), SPARSE: _products(1 << 18)}


def ids(families: dict[str, Cases]) -> list[str]:
    return [case for chosen in families.values() for case in chosen.values()]


def on_gpu(saved: Saved) -> Outcome:
    kinds = ("cuda", "opencl", "cupy", "torch")
    cuda, opencl, *peers = devices = [saved.timings("families-gpu", kind) for kind in kinds]
    outcome = Outcome([])
    for family, chosen in ON_GPU.items():
        best_times = for_each(chosen, lambda case: best([peer.seconds(case) for peer in peers]))
        against = ratios(for_each(chosen, cuda.seconds), best_times)
        what = f"{family}: CUDA's time over the best peer's"
        outcome.verdicts.append(
            Target(what, "at most", 1.03, times, "geometric mean").judge(against)
        )
        columns = {**time_columns(chosen, *devices), "CUDA over the best peer": (against, times)}
        outcome.tables.append(Table(family, columns))
    for what, chosen, limit in (
        ("Each sparse product", ON_GPU[SPARSE], 1.3),
        ("LU and Cholesky", _eliminations(GPU_ORDER), 4),
    ):
        target = Target(f"{what}: OpenCL's time over CUDA's", "at most", limit, times)
        outcome.verdicts.append(target.judge(time_over(chosen, opencl, cuda)))
    return outcome


def on_cpu(saved: Saved) -> Outcome:
    ours, numpy = (saved.timings("families-cpu", kind) for kind in ("cpu", "numpy"))
    outcome = Outcome([])
    for family, chosen in ON_CPU.items():
        against = time_over(chosen, ours, numpy)
        what = f"{family}: time over NumPy's and SciPy's"
        outcome.verdicts.append(Target(what, "at most", 1, times, "geometric mean").judge(against))
        columns = {**time_columns(chosen, ours, numpy), "Time over NumPy's": (against, times)}
        outcome.tables.append(Table(family, columns))
    return outcome
