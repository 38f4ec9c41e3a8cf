"""Built-ins, the values aimed at them, and the measuring of their errors."""

import hashlib

import numpy as np
import pytest
from fault_catalogue import wrapped

DEVICE = "opencl:portable"
# How matplotlib writes the dashes of a bound.
BOUND_LINE = "stroke-dasharray: 2.96,1.28"


def saved(assay, case):
    assay("eval", "-d", "cpu", "--save", "out.npy", case)
    return np.load(assay.directory / "out.npy")


@pytest.mark.parametrize(("dtype", "binades"), [("f16", 40), ("f32", 277), ("f64", 2098)])
def test_aimed_values_reach_every_binade_and_mix_them(assay, dtype, binades):
    values = saved(assay, f"a; a={dtype}[6144]:aimed")
    exponents = np.frexp(values[np.isfinite(values) & (values != 0)])[1]
    assert len(set(exponents)) == binades
    assert np.ptp(exponents[-4096:].reshape(-1, 4), axis=1).max() > 0.8 * binades
    assert np.isnan(values).any()
    assert np.signbit(values[values == 0]).any()


def test_aimed_values_are_frozen(assay):
    digest = hashlib.sha256()
    for function in ("sin", "exp", "tgamma", "pow"):
        for dtype in ("f32", "f64"):
            call = "pow(a, b)" if function == "pow" else f"{function}(b) + a"
            case = f'custom("return b;", {call}); a={dtype}[4096]; b={dtype}[4096]:aimed'
            assay.start("eval", "-d", "cpu", "--save", "out.npy", case).communicate()
            digest.update(np.load(assay.directory / "out.npy").tobytes())
    digest.update(saved(assay, "a; a=i64[4096]:aimed").tobytes())
    assert digest.hexdigest()[:16] == "eb216b15bdcc52de"


def test_the_worst_error_is_numpys(assay):
    inputs = np.linspace(-20, 20, 100000, dtype=np.float32)
    np.save(assay.directory / "x.npy", inputs)
    exact = np.exp(inputs.astype(np.longdouble))
    errors = abs(saved(assay, "exp(a); a=@x.npy") - exact) / np.ldexp(1.0, np.frexp(exact)[1] - 24)
    shown = assay("accuracy", "-d", "cpu", "-o", "x.json", "--case", "exp(a); a=@x.npy").stdout
    (row,) = assay.read("x.json")["checks"]
    assert row["worst_ulp"] == pytest.approx(errors.max(), rel=1e-3)
    assert np.float32(row["accuracy"]["worst"]["inputs"]["a"]) == inputs[errors.argmax()]
    assert dict(row["accuracy"]["positive"])[3] == pytest.approx(
        errors[(inputs >= 8) & (inputs < 16)].max(), rel=1e-3
    )
    assert f"{row['worst_ulp']:g}          4 ULP  pass" in shown
    assert "at that input" not in shown
    assert '<table id="accuracy">' in (assay.directory / "x.report/index.html").read_text()
    assert BOUND_LINE in (assay.directory / "x.report/accuracy-f32.svg").read_text()
    assert (assay.directory / "x.report/accuracy-f32.png").stat().st_size > 5000


def test_a_bound_that_varies_is_shown_as_it_stands_at_the_worst_input(assay):
    case = "logaddexp(a, b); a=f32[4096]:normal; b=f32[4096]:normal"
    shown = assay("accuracy", "-d", "cpu", "-o", "x.json", "--case", case).stdout
    (row,) = assay.read("x.json")["checks"]
    limit = row["worst_of"]["limit_ulp"]
    assert row["accuracy"]["worst"]["bound"] < row["worst_ulp"] <= limit
    assert f"{limit:.4g} ULP*  pass" in shown
    assert "* at that input" in shown
    assert BOUND_LINE not in (assay.directory / "x.report/accuracy-f32.svg").read_text()


def test_every_input_is_tried_piece_by_piece(faulty):
    fault = wrapped("cbrt", "as_uint(x) == 20000001 ? 1 : cbrt(x)", ("float",))
    case = "cbrt(a); a=f32[20000002]:every; math=builtin"
    (row,) = faulty.rows("check", DEVICE, [case], status=1, **fault)
    assert row["message"] == "1 of 20000002 elements is wrong"
    assert row["failure"]["index"] == [20000001]


def test_exhaustive_takes_every_16_bit_input(assay):
    assay("accuracy", "-d", "cpu", "--exhaustive", "--dtype=bf16", "--function=sin", "-o", "x.json")
    (row,) = assay.read("x.json")["checks"]
    assert row["accuracy"]["inputs"] == 65536
    assert 0.49 < row["worst_ulp"] < 0.51
    assert row["accuracy"]["worst"]["bound"] == pytest.approx(0.5 + 4 / 2**16, abs=1e-4)


@pytest.mark.parametrize(
    ("device", "case", "least", "most"),
    [
        ("cpu", "sin(a); a=f32[4096]:normal", 4, 4),
        ("cpu", "exp(a); a=f16[65536]:every", 0.5005, 0.5005),
        ("cpu", "logaddexp(a, b); a=f32[4096]:normal; b=f32[4096]:normal", 19, 2**24),
        (DEVICE, "dot_product(a, b); a=f32[99,4]:normal; b=f32[99,4]:normal; math=builtin", 7, 1e9),
    ],
)
def test_the_worst_error_of_a_pass_is_within_its_limit(assay, device, case, least, most):
    (row,) = assay.rows("check", device, [case])
    assert least <= row["worst_of"]["limit_ulp"] <= most
    assert row["worst_ulp"] <= row["worst_of"]["limit_ulp"]


@pytest.mark.parametrize(
    ("case", "right"),
    [
        ("rotate(a, b); a=u32([1]); b=u32([15])", [0x8000]),
        ("mad_sat(a, b, c); a=i8(100, -100); b=i8(2, 2); c=i8(-80, 0)", [120, -128]),
        (
            'convert(a, u8, rounding="rte", saturate=True); a=f32(2.5, 3.5, -1, 300, nan)',
            [2, 4, 0, 255, 0],
        ),
        ('convert(a, f16, rounding="rtp"); a=f32(1.0001, -1e9)', [1 + 2**-10, -65504]),
        ("remquo_quotient(a, b); a=f64(-1001, 7); b=f64(2, 2)", [-116, 4]),
        ("cross(a, b); a=f32(1, 0, 0); b=f32(0, 1, 0)", [0, 0, 1]),
        ("sign(a) + 1; a=f32(nan, -3)", [1, 0]),
    ],
)
def test_built_ins_mean_what_opencl_says(assay, case, right):
    assay("eval", "-d", DEVICE, "--save", "out.npy", f"{case}; math=builtin; width=3")
    np.testing.assert_array_equal(np.load(assay.directory / "out.npy"), right)


def test_a_built_in_that_is_not_there_is_unsupported(assay):
    cases = [f"{f}(a); a=f32[4]; math=builtin" for f in ("erfinv", "acospi", "square")]
    assert [row["status"] for row in assay.rows("check", DEVICE, cases)] == [
        "unsupported",
        "pass",
        "unsupported",
    ]
    assert "add '; math=builtin'" in assay("eval", "acospi(a); a=f32[4]", status=2).stderr
