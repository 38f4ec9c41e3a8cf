"""numexpr, OpenBLAS and CLBlast as workers, on small cases."""

import sys

import pytest
from assay_benchmarks.figures import Gap, Saved
from assay_benchmarks.runs import Bench, Run

PRODUCT = "a @ b; a=f32[37,53]; b=f32[53,29]"
FUSED = "sum(sin(a) * b); a=f32[65537]; b=f32[65537]"


@pytest.fixture
def bench(assay, monkeypatch):
    monkeypatch.setenv("ASSAY_PYTHON", sys.executable)
    return Bench(assay.build / "bin/assay", assay.directory, 0, ["--level=smoke"])


def measured(bench, peer, cases):
    bench.measure("run", Run([peer], cases))
    timings = Saved(bench.assay, bench.folder).timings("run", peer)
    return [timings.seconds(case) for case in cases]


@pytest.mark.parametrize(
    ("peer", "case", "lacked"),
    [
        ("numexpr", FUSED, "sum(a, axis=0); a=f32[3,5]"),
        ("openblas", PRODUCT, PRODUCT + ":transposed"),
        ("clblast", PRODUCT, "a + a; a=f32[3]"),
    ],
    ids=["numexpr", "openblas", "clblast"],
)
def test_a_peer_is_verified_and_timed(needs, bench, peer, case, lacked):
    if peer == "clblast":
        bench.use_opencl(needs("opencl"))
    seconds, refusal = measured(bench, peer, [case, lacked])
    assert not isinstance(seconds, Gap), seconds
    assert 0 < seconds < 1
    assert refusal.reason.startswith("unsupported")


def test_an_absent_peer_says_why(bench, monkeypatch):
    monkeypatch.setenv("ASSAY_OPENBLAS", str(bench.folder / "missing.so"))
    (gap,) = measured(bench, "openblas", [PRODUCT])
    assert "install libopenblas0" in gap.reason
    assert not gap.is_refusal
