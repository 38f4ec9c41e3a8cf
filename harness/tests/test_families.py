"""Transforms, solvers and sparse matrices: their operands, their judges and their programs."""

import re
import subprocess

import numpy as np
import pytest
import scipy.sparse
from family_faults import FAMILY_FAULTS
from planted_faults import Bench, with_faulty_vendors


def values(assay, case, *words):
    assay("eval", "-d", "cpu", "--save", "out.npy", *words, case)
    return np.load(assay.directory / "out.npy")


# PoCL compiles anew for each fault in a kernel, so one of those is enough here.
SAMPLE = [fault for fault in FAMILY_FAULTS if not fault.witness or fault.name == "last-carry-lost"]


@pytest.mark.parametrize("fault", SAMPLE, ids=lambda fault: fault.name)
def test_quick_catches_a_planted_fault(assay, needs, fault):
    if fault.witness:
        needs("opencl")
    assert Bench(assay.build, "portable", assay.directory).try_fault(fault).startswith("caught")


def test_the_stand_in_for_the_libraries_has_no_fault_of_its_own(assay):
    cases = ["fft.fftn(a); a=c64[7,5999]", "linalg.eigh(a); a=f32[40,40]:hermitian"]
    assay.rows("check", "cpu", cases, **with_faulty_vendors(assay.build))


@pytest.mark.parametrize("dtype", ["f64", "c128"])
def test_a_set_of_values_has_its_property(assay, dtype):
    def matrix(words, shape="40,40"):
        return values(assay, f"a; a={dtype}[{shape}]:{words}")

    hermitian = matrix("hermitian", "2,9,9")
    assert np.array_equal(hermitian, hermitian.conj().swapaxes(1, 2))
    assert (
        np.linalg.eigvalsh(hermitian).min()
        < 0
        < np.linalg.eigvalsh(matrix("positive_definite")).min()
    )
    assert np.linalg.cond(matrix("dominant")) < 4
    assert np.linalg.cond(matrix("ill_conditioned")) == pytest.approx(2**24, rel=1e-6)
    assert np.linalg.cond(matrix("geometric", "50,30")) > 2**45
    assert np.linalg.eigvalsh(matrix("clustered")) == pytest.approx([0.5] * 20 + [1] * 20)
    assert np.linalg.matrix_rank(matrix("low_rank", "30,40")) == 5
    assert abs(np.linalg.det(matrix("growth"))) == pytest.approx(2**39)
    half = matrix("half_spectrum", "6,5")
    assert np.allclose(np.fft.rfftn(np.fft.irfftn(half)), half)


@pytest.mark.parametrize(
    ("words", "lengths"),
    [
        ("regular(3)", [3] * 8),
        ("regular(20)", [12] * 8),
        ("power_law(4)", [2, 4, 2, 8, 2, 4, 2, 12]),
        ("around(4)", [3, 4, 5, 3, 4, 5, 3, 4]),
        ("empty_runs(5)", [0, 0, 5, 5, 0, 0, 0, 0]),
        ("banded(1)", [3] * 8),
        ("arrow", [2, 2, 2, 2, 12, 2, 2, 2]),
    ],
)
def test_a_structure_has_its_lengths_in_every_format(assay, words, lengths):
    by_rows = values(assay, f"s; s=f32[8,12]:csr:{words}:ones")
    assert by_rows.sum(axis=1).tolist() == lengths
    assert all(by_rows[i, i] for i, length in enumerate(lengths) if length)
    assert np.array_equal(values(assay, f"s; s=f32[8,12]:coo:{words}:unsorted:i64:ones"), by_rows)
    assert np.array_equal(values(assay, f"s.T; s=f32[12,8]:csc:{words}:ones"), by_rows)


def test_a_sparse_product_is_scipys(assay):
    s = scipy.sparse.csr_matrix(values(assay, "s; s=c128[30,20]:csr:power_law"))
    x = values(assay, "x; x=c128[30,3]")
    product = values(assay, "conj(s.T) @ x; s=c128[30,20]:csr:power_law; x=c128[30,3]")
    assert np.allclose(product, s.conj().T @ x, rtol=1e-13)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("sum(s); s=f32[3,3]:csr", "column 5: this sparse array cannot be used here"),
        ("s + a; s=f32[3,3]:csr; a=f32[3,3]", "sparse.todense"),
        ("sparse.todense(a); a=f32[3,3]", "s must be a sparse array"),
        ("s; s=f32[3,3]:power_law", "two extents and a format"),
        ("s; s=f32[3]:csr", "two extents and a format"),
        ("s; s=f32[3,3]:csr:regular(-1)", "a length from 0"),
        ("s; s=f32[3,3]:csr:hermitian", "cannot have that set"),
        ("s; s=i32[3,3]:csr", "f32, f64, c64 or c128"),
        ("fft.fft2(a); a=c64[3]", "unknown function 'fft.fft2'"),
        ('fft.fft(a, norm="none"); a=c64[3]', 'norm must be "backward", "ortho" or "forward"'),
        ("linalg.qr(a)[0] + 1; a=f32[3,3]", "not unique"),
    ],
)
def test_a_bad_case_says_why(assay, case, words):
    assert words in assay("eval", "-d", "cpu", case, status=2).stderr


def test_a_missing_library_is_not_a_pass(assay):
    case = ["fft.fft(a); a=c64[8]", "a + a; a=f32[8]"]
    row, _ = assay.rows("check", "cpu", case, status=3, ASSAY_FFTW="/no/fftw.so")
    assert row["status"] == "not_run"
    assert "--without FFTW" in row["message"]
    assert assay.rows("check", "cpu", case, "--without", "FFTW")[0]["status"] == "unsupported"


def known(assay, case, most):
    defect = {"name": "n", "reason": "r", "device": {"backend": "cpu"}, "cases": [case]}
    document = {"format": "assay-known-defects", "version": 1}
    return assay.write_json(
        "known.json", document | {"defects": [defect | {"max_bound_used": most}]}
    )


@pytest.mark.parametrize(
    ("offset", "most", "status"), [(1e-5, 250, 0), (1e-5, 2, 1), (0.5, 1e30, 1)]
)
def test_a_known_residual_is_excused_only_up_to_its_size(assay, offset, most, status):
    """The fault ignores what is off the diagonal, so the residual is as large as that."""
    case = f"linalg.eigh(a); a=f32([0.1, {offset}, 0], [{offset}, 0.2, 0], [0, 0, 0.3])"
    fault = with_faulty_vendors(assay.build) | {"FAULT": "stops-before-it-begins"}
    words = ["--known", known(assay, case, most)]
    (row,) = assay.rows("check", "cpu", [case], *words, status=status, **fault)
    assert (row["status"], "known" in row) == ("fail", status == 0)


def program_for(assay, device, case, **variables):
    assay("repro", "-d", device, "-o", "repro", case, **variables)
    source = (assay.directory / "repro/repro.c").read_text()
    build = re.search(r"Build: (.*)", source)[1]
    subprocess.run(build, shell=True, cwd=assay.directory / "repro", check=True)
    return lambda **more: (
        subprocess.run(
            ["./repro"], cwd=assay.directory / "repro", env=assay.environment | more, check=False
        ).returncode
    )


@pytest.mark.parametrize(
    ("fault", "case"),
    [
        ("unit-axis", "fft.fftn(a); a=c64[1,3]"),
        ("plan-works-once", "fft.fftn(a); a=c64[1,4097]:ones"),
        ("stops-before-it-begins", "linalg.eigh(a); a=f32[3,3]:hermitian"),
    ],
)
def test_a_program_fails_only_with_the_faulty_library(assay, fault, case):
    variables = with_faulty_vendors(assay.build) | {"FAULT": fault}
    run = program_for(assay, "cpu", case, **variables)
    assert run(LD_PRELOAD=variables["ASSAY_FFTW"], FAULT=fault) == 1
    assert run() == 0


def test_no_program_is_written_that_could_not_fail(assay):
    variables = with_faulty_vendors(assay.build) | {"FAULT": "indefinite-status-lost"}
    case = "linalg.cholesky(a); a=f32([[0]])"
    said = assay("repro", "-d", "cpu", "-o", "repro", case, status=3, **variables).stderr
    assert "no program can be written" in said


def test_a_sparse_case_shrinks_and_gives_a_program(faulty, needs):
    needs("opencl")
    (fault,) = (each for each in FAMILY_FAULTS if each.name == "rows-must-be-sorted")
    case = "s @ x; s=f32[40,40]:csr:regular(3):unsorted; x=f32[40]"
    run = program_for(faulty, "opencl:portable", case, **fault.variables)
    assert re.search(r"s=f32\[\d,\d\]:csr", (faulty.directory / "repro/repro.c").read_text())
    assert (run(**fault.variables), run()) == (1, 0)


def test_a_transform_on_opencl_gives_a_program(faulty, needs):
    needs("opencl")
    fault = {"FAULT_FIND": ".x - ", "FAULT_REPLACE": ".x + "}
    run = program_for(faulty, "opencl:portable", "fft.fft(a); a=c64(1, 1)", **fault)
    assert (run(**fault), run()) == (1, 0)
