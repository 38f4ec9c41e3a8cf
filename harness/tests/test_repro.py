"""Each program is built with its own build line, and run."""

import json
import re
import signal
import subprocess
from typing import Any

import pytest
from fault_catalogue import edited, wrapped

from conftest import needs_cuda

DEVICE = "opencl:portable"


def built(assay):
    source = (assay.directory / "bug/repro.c").read_text()
    line = re.search(r"^ \* Build: (.*)", source, re.MULTILINE)[1]
    subprocess.run(f"{line} -Wall -Werror", shell=True, cwd=assay.directory / "bug", check=True)
    return source


def assert_short(assay: Any, kernel: str) -> str:
    files = {path.name: path.read_text("latin1") for path in (assay.directory / "bug").iterdir()}
    assert set(files) == {"repro", "repro.c", "issue.md", kernel}
    assert files["repro.c"].count("\n") < 150
    assert files[kernel].count("\n") < 40
    assert "#define" not in files[kernel].replace("#define _GNU_SOURCE", "")
    return str(files[kernel])


def run(assay, *words, **variables):
    return subprocess.run(
        ["./repro", *words],
        cwd=assay.directory / "bug",
        env=assay.environment | variables,
        text=True,
        errors="replace",
        capture_output=True,
        check=False,
    )


def shrunk(assay, case, *words, device=DEVICE, **variables):
    shown = assay("repro", "-d", device, "-o", "bug", *words, "--", case, **variables).stdout
    built(assay)
    return re.search(r"^[A-Z]+ on \S+: (.*)", shown)[1]


def test_expression_shape_and_values_shrink(faulty):
    fault = wrapped("cbrt", "x > (T)3.5f ? (T)0 : cbrt(x)")
    case = "max(-cbrt(a) + b, axis=0); a=f32[70,33]:transposed:positive; b=f32[33]"
    assert shrunk(faulty, case, **fault) == "cbrt(a); a=f32(4); math=builtin"
    wrong, right = run(faulty, **fault), run(faulty)
    assert (wrong.returncode, right.returncode) == (1, 0)
    assert "got 0, right 1.587401" in wrong.stdout
    assert "PASS: 0 of 1" in right.stdout
    assert_short(faulty, "kernel.cl")
    issue = (faulty.directory / "bug/issue.md").read_text()
    for part in (
        "# Wrong result from cbrt(a) on ",
        "got 0, right 1.587401",
        "__kernel",
        "driver: ",
    ):
        assert part in issue

    refused = run(faulty, FAULT="other_vendor")
    assert (refused.returncode, "PASS" in refused.stdout) == (77, False)
    assert "of 'Portable Computing Language'" in refused.stderr
    assert run(faulty, "", FAULT="other_vendor").returncode == 0
    assert run(faulty, "no such device").returncode == 77


def test_a_shape_shrinks_only_as_far_as_it_fails(faulty):
    fault = edited("first + u * GROUP < packs)", "first + u * GROUP < packs && packs < 99)")
    assert shrunk(faulty, "-a; a=c128[5000]", **fault) == "-a; a=c128[99]:ones"
    assert run(faulty, **fault).returncode == 1
    # Preprocessing loses this fault, so the kernel has to stay whole.
    assert "no reduced one showed it" in (faulty.directory / "bug/issue.md").read_text()


def test_an_elementwise_kernel_becomes_plain(faulty: Any) -> None:
    fault = edited("= -v0;", "= get_global_id(0) == 4 ? v0 : -v0;")
    shrunk(faulty, "-a; a=f32[5]:strided:ones", **fault)
    assert "in0[64 + i * 2]" in assert_short(faulty, "kernel.cl")
    assert (run(faulty, **fault).returncode, run(faulty).returncode) == (1, 0)


def test_a_faulty_c_compiler(assay: Any) -> None:
    compiler = assay.directory / "faulty-cc"
    compiler.write_text('#!/bin/sh\nexec cc "$@" -D__builtin_floorf=__builtin_ceilf\n')
    compiler.chmod(0o755)
    shrunk(assay, "floor(a); a=f32(0.5)", device="cpu", ASSAY_CC=str(compiler))
    assert_short(assay, "kernel.c")
    assert "got 1, right 0: WRONG" in run(assay, CC=str(compiler)).stdout
    assert run(assay).returncode == 0
    compiler.write_text("#!/bin/sh\necho another clang\n")
    assert run(assay, CC=str(compiler)).returncode == 77


@needs_cuda
@pytest.mark.parametrize("case", ["a * 2j; a=c64(1j)", "fma(a, a, a); a=f32(1); math=builtin"])
def test_nvrtc_builds_the_reduced_kernel(mock_driver: Any, case: str) -> None:
    """The stand-in runs no kernel, so every result is wrong."""
    shrunk(mock_driver, case, device="cuda:0")
    assert_short(mock_driver, "kernel.cu")
    assert "FAIL: " in run(mock_driver).stdout
    assert run(mock_driver, MOCK_CUDA_COUNT="0").returncode == 77


def test_a_crash(faulty):
    faulty.environment["FAULT"] = "crash_uploading"
    assert shrunk(faulty, "-a; a=u8[150000]").startswith("-a; a=u8[99")
    assert run(faulty).returncode == -signal.SIGSEGV
    assert run(faulty, FAULT="").returncode == 0


def test_a_crash_after_the_launch_has_returned(faulty):
    fault = edited("get_local_id(0)", "*(volatile __global uint *)(size_t)in[0]")
    shrunk(faulty, "generated:43; items=4; keep=0-1", **fault)
    assert run(faulty, **fault).returncode == -signal.SIGSEGV
    assert run(faulty).returncode == 0


def test_a_hang_does_not_shrink_to_what_is_merely_slow(assay):
    case = 'custom("unsigned sleep(unsigned); return sleep(a > 0 ? 99 : 1);", a); a=f32(0, 1)'
    assert shrunk(assay, case, "--timeout=0.3", device="cpu").endswith("a=f32([1])")


def test_a_probe(faulty):
    assert shrunk(faulty, "probe:transfer-parts", FAULT="align_copies") == "probe:transfer-parts"
    assert re.search(
        r"element \d+: got \d+, right \d+: WRONG", run(faulty, FAULT="align_copies").stdout
    )
    assert run(faulty).returncode == 0


def test_an_overwritten_guard(faulty):
    fault = edited("(index_t)launch.tail;", "(index_t)launch.tail + 1;")
    shrunk(faulty, "-a; a=f32[5]", **fault)
    assert "outside the output" in run(faulty, **fault).stdout
    assert run(faulty).returncode == 0


@pytest.mark.parametrize(
    ("case", "small", "shown"),
    [
        ("exp(a); a=f64[4096]:edges", "exp(a); a=f64(709.7827", "got inf, right 1.79769"),
        (
            "gemv(1, a, x, 0, y); a=f32[65,65]; x=f32[65]; y=f32[65]:nan_middle",
            "gemv(1, a, x, 0, y); a=f32([[1]])",
            "got nan, right 1",
        ),
    ],
)
def test_real_defects(assay, case, small, shown):
    if "known" not in assay.rows("check", DEVICE, [case])[0]:
        pytest.skip("the installed version does not have this defect")
    assert shrunk(assay, case).startswith(small)
    assert shown in run(assay).stdout


def test_a_case_that_passes_gets_no_program(assay):
    assert (
        "does not fail here"
        in assay("repro", "-d", "cpu", "-o", "bug", "a; a=f32[]", status=3).stderr
    )
    assert not (assay.directory / "bug/repro.c").exists()


def test_from_results_takes_the_seed_and_does_not_shrink(faulty):
    fault = edited("v0 + v1", "v0 - v1")
    (row,) = faulty.rows(
        "check",
        DEVICE,
        ["a + b; a=f32[300]:integers; b=f32[300]:integers"],
        "--seed=7",
        status=1,
        **fault,
    )
    assert "not shrunk. The seed is 7" in faulty("repro", "--from", "rows.json", "-o", "bug").stdout
    built(faulty)
    assert "got {got}, right {right}: WRONG".format(**row["failure"]) in run(faulty, **fault).stdout
    assert run(faulty).returncode == 0
    assert (
        "records no failure of 1"
        in faulty("repro", "1", "--from=rows.json", "-o", "bug", status=2).stderr
    )


@pytest.mark.parametrize(
    "facts",
    [
        {"message": "any words", "in_twin": True, "member": 1, "symptom": "overrun"},
        {  # as a results file without those members has it
            "message": "in its exact twin, in member 1 of the tuple, "
            "memory next to the output was overwritten"
        },
    ],
)
def test_the_program_is_of_the_part_that_failed(assay: Any, facts: dict[str, Any]) -> None:
    assay.rows("check", "cpu", ["(a, a); a=f32[3]"])
    results = assay.read("rows.json")
    results["checks"][0].update(status="fail", twin="(a, -a); a=i32(4711)", **facts)
    assay("repro", "--from", assay.write_json("far.json", results), "-o", "bug")
    source = built(assay)
    assert "expect_unwritten(0, " in source
    assert "-4711.0L" in source


def recorded(assay, device, case, **changes):
    """As if it had failed on another machine."""
    assay.rows("check", device, [case])
    results = assay.read("rows.json")
    results["checks"][0].update(status="fail", message="*/ #error ??/")
    results["devices"][0].update(changes)
    assay("repro", "--from", assay.write_json("far.json", results), "-o", "bug")


BLAS = (
    "(a @ b.T + geam(2, a, 0.5j, b, c))[:, 0] * dot(conj(x), x) * nrm2(x) "
    "+ asum(x) + iamax(x) + trsm(2, d, d.T)[0]; d=c64[5,5]:dominant; "
    "a=c64[5,5]; b=c64[5,5]; c=c64[5,5]; x=c64[9]"
)


@pytest.mark.parametrize("case", [BLAS, "unique_values(a); a=i8[300]", "probe:barriers"])
def test_programs_for_the_cpu(assay, case):
    recorded(assay, "cpu", case)
    built(assay)
    assert "PASS: 0 of" in run(assay).stdout


@needs_cuda
def test_a_program_for_a_card_that_is_not_here(assay):
    claims = json.loads(assay("devices", "--json", "-d", DEVICE).stdout)["devices"][0][
        "capabilities"
    ]
    recorded(assay, "cpu", BLAS, backend="cuda", name='A "card" */', capabilities=claims)
    source = built(assay)
    assert "cublasCgemm(" in source
    assert "__global__" in (assay.directory / "bug/kernel.cu").read_text()


def test_an_earlier_program_is_kept(assay):
    (assay.directory / "bug").mkdir()
    (assay.directory / "bug/repro.c").write_text("mine")
    recorded(assay, "cpu", "a; a=f32[3]")
    assert (assay.directory / "bug/repro.c.1.bak").read_text() == "mine"
