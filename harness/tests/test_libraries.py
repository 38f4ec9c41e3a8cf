"""The Python worker on NumPy, and on PyTorch and JAX where this Python has them."""

import importlib.util
import itertools
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
DEVICES = [
    pytest.param(
        device,
        marks=pytest.mark.skipif(
            not importlib.util.find_spec(device.split(":")[0]), reason="optional"
        ),
    )
    for device in ("numpy", "torch:cpu", "jax:cpu")
]
LAYOUTS = ["", ":transposed", ":strided", ":offset", ":padded", ":transposed:strided:offset:padded"]


@pytest.fixture
def python(assay):
    assay.environment["ASSAY_PYTHON"] = sys.executable
    return assay


@pytest.fixture
def patched(python):
    """Gives a function that has the worker's NumPy changed by a line of Python."""

    def patch(line):
        (python.directory / "sitecustomize.py").write_text(f"import numpy as np\n{line}\n")
        python.environment.update(PYTHONPATH=str(python.directory), PYTHONDONTWRITEBYTECODE="1")
        return python

    return patch


def test_quick_on_numpy_finds_its_breaches_and_no_other(python):
    # NumPy's LAPACK may have the hang too. As a known defect it costs seconds and not minutes.
    shipped = json.loads((ROOT / "suites/rules/known-defects.json").read_text())
    (hang,) = (each for each in shipped["defects"] if each["name"] == "lapack-svd-of-infinity")
    del hang["library"]
    hang |= {"name": "numpy-svd", "device": {"backend": "numpy"}}
    known = python.write_json("known.json", shipped | {"defects": [hang]})
    shown = python("check", "-d", "numpy", "--known", known, "-o", "quick.json", status=1).stdout
    rows = [row for row in python.read("quick.json")["checks"] if "known" not in row]
    assert {row["status"] for row in rows} == {"pass", "fail", "unsupported"}
    # Whether NumPy has glibc's errors at the hardest double depends on the processor.
    from_glibc = {"wrong results: cos", "wrong results: tan"}
    assert {row["cause"] for row in rows if "cause" in row} - from_glibc == {
        "wrong results: expm1",
        "wrong results: fft.fftshift",
        "wrong results: fft.ifftshift",
        "wrong results: linalg.matrix_rank",
        "wrong results: var",
    }
    assert sum(row["status"] == "pass" for row in rows) > 0.85 * len(rows)
    assert all(row["message"] for row in rows if row["status"] == "unsupported")
    assert all(row["reason"] for row in rows if "advisory" in row)
    assert "advisory on numpy: " in shown


@pytest.mark.parametrize("device", DEVICES)
def test_the_manuals_findings_are_found_and_are_the_librarys_own(python, device):
    page = (ROOT / "docs/libraries.md").read_text()
    for table, is_advisory in zip(page.split("### Advisories"), (False, True)):
        commands = [shlex.split(line) for line in re.findall(r"`(assay eval -d [^`]*)`", table)]
        cases = [words[-1] for words in commands if device in words]
        rows = python.rows("check", device, cases, status=0 if is_advisory else 1)
        assert {(row["status"], "advisory" in row) for row in rows} == {("fail", is_advisory)}
    proof = [sys.executable, ROOT / "suites/defects/libraries.py", device]
    lines = subprocess.run(proof, text=True, capture_output=True, check=False).stdout.splitlines()
    assert lines
    assert all(line.endswith("WRONG") for line in lines)


@pytest.mark.parametrize("device", DEVICES)
def test_layouts_and_writes(python, device):
    layouts = LAYOUTS + [":reversed", ":reversed:transposed:padded"] * (device != "torch:cpu")
    cases = [
        case.format(layout)
        for layout in layouts
        for case in ("a + 1; a=i16[3,1,4,5]{}", "assign(a, (1, ...), b); a=f32[3,7]{}; b=f32[7]")
    ]
    assert {row["status"] for row in python.rows("check", device, cases)} == {"pass"}


@pytest.mark.parametrize(("roundoffs", "status"), [(508, 0), (900, 1)])
def test_an_eigenvector_may_be_as_long_as_a_plain_sum_leaves_it(patched, roundoffs, status):
    """Summing the squares of 1 and 513 parts just under 2^-12, in order, loses 508 roundoffs."""
    longer = f"np.float32(1 + {roundoffs} * 2**-25)"
    assay = patched(
        "import array_api_compat.numpy.linalg as wrapped\n"
        f"wrapped.eig = lambda a, f=np.linalg.eig: (f(a)[0], f(a)[1] * {longer})"
    )
    assay("eval", "-d", "numpy", "linalg.eig(a); a=c64[257,257]", status=status)


def test_a_layout_is_a_real_view(patched):
    assay = patched("np.positive = lambda a: np.full(a.shape, a.strides[1], a.dtype)")
    assay(
        "eval", "-d", "numpy", "--save", "out.npy", "+a; a=i32[3,5]:transposed:reversed", status=1
    )
    assert np.load(assay.directory / "out.npy")[0, 0] == -12


@pytest.mark.parametrize("device", DEVICES)
def test_timing_is_sampled_as_ours_and_a_view_is_computed(python, device):
    size = 1 << 22
    cases = [f"a; a=f32[{size}]", "a[:1]; a=f32[9]; cache=hot", "assign(a, 0, a[1] + 1); a=f32[9]"]
    rows = python.rows("bench", device, cases, "--level=smoke")
    assert all(5 <= len(row["processes"][0]["samples_s"]) <= 100 for row in rows)
    assert rows[0].get("via") == ("jit" if device == "jax:cpu" else None)


def test_a_view_does_not_pass_for_a_copy(patched):
    assay = patched(
        "real = np.array; np.array = lambda *a, **k: "
        "real(*a, **k) + 1 if k.get('order') == 'C' and np.ndim(a[0]) == 2 else real(*a, **k)"
    )
    rows = assay.rows(
        "check",
        "numpy",
        ["a; a=i32[3,5]", "a.T; a=i32[3,5]", "-a; a=i32[3,5]:transposed"],
        status=1,
    )
    assert [row["status"] for row in rows] == ["fail", "fail", "pass"]


SIN = "sin(a); a=f32(0, 0.5, 2, 1e10, 1e-40)"
ODD = "a=f32(3, nan, 1, inf, -0.0, 0, 2)"
FAR = "a=f32(10000001, 10000002, 10000004)"
COLUMNS = "sum(a, axis=0); a=f16[1923,9]"
BYTES = "mean(a, axis=0); a=u8[37,53]"
FACTORS = f"prod(a); a=f16({', '.join(['1.1'] * 21)})"
# A case, what NumPy does in its place, and a part of the advisory's reason; None for a finding.
Change = tuple[str, str, str | None]
CHANGES: list[Change] = [
    (SIN, "sin = lambda a: real(a) * (abs(a) > 1e-38)", "loses subnormals"),
    (SIN, "sin = lambda a: real(a) * np.float32(1.0001)", None),
    (SIN, "sin = lambda a: real(np.minimum(a, 1e9))", None),
    (SIN, "sin = lambda a: real(a) + np.float32(1e-30)", None),
    ("sin(a); a=f32(1e-4, 2)", "sin = lambda a: real(a) * (a > 1)", None),
    ("sin(a); a=f16(0.5, 2)", "sin = lambda a: steps(real(a), 1)", "functions in 16 bits"),
    ("sin(a); a=f16(0.5, 2)", "sin = lambda a: steps(real(a), 4)", None),
    ("exp(a); a=f32[99]", "exp = lambda a: steps(real(a), 16780)", None),
    ("exp(astype(a, f32)); a=f16[99]", "exp = lambda a: steps(real(a), 999)", None),
    (
        "astype(a, f16); a=f64(65519.9999)",
        "astype = lambda a, t: real(np.float32(a) if t == np.float16 else a, t)",
        "twice",
    ),
    (
        "astype(a, f16); a=f64(65504)",
        "astype = lambda a, t: real(a * (1 + (t == np.float16)), t)",
        None,
    ),
    ("exp(a); a=f64[99]", "exp = lambda a: steps(real(a), 7)", None),
    ("exp(z); z=c128[99]", "exp = lambda z: real(z) * (1 + 6e-15)", "factor of at most 4"),
    ("exp(z); z=c128[99]", "exp = lambda z: real(z) * (1 + 1e-12)", None),
    ("exp(z); z=c64(1+99j)", "exp = lambda z: z * np.nan", None),
    ("log1p(z); z=c64(1e-9+1e-9j)", "log1p = lambda z: np.log(1 + z)", "values near 1"),
    ("log1p(z); z=c64(3+1e-9j)", "log1p = lambda z: z * 0", None),
    ("a ** b; a=f32(1.5); b=f32(2.5)", "pow = lambda a, b: steps(real(a, b), 12)", "loosest"),
    ("a ** b; a=f32(1.5); b=f32(2.5)", "pow = lambda a, b: steps(real(a, b), 18)", None),
    ("a ** b; a=i32(-2, 99); b=i32(2, 2)", "pow = lambda a, b: b", None),
    ("cosh(a); a=f32(89)", "cosh = lambda a: a * np.inf", None),
    ("a / b; a=f32[99]; b=f32[99]", "divide = lambda a, b: a * (1 / b)", None),
    ("a / b; a=i32[99]; b=i32[99]", "divide = lambda a, b: np.float32(real(a, b))", "kind of"),
    ("a / b; a=i32[99]; b=i32[99]", "divide = lambda a, b: np.float32(real(b, a))", None),
    (
        "b // a; a=i32(0, 2); b=i32(7, 7)",
        "floor_divide = lambda b, a: real(b, a) - (a == 0)",
        "zero",
    ),
    ("b // a; a=i32(2, 2); b=i32(0, 7)", "floor_divide = lambda b, a: real(b, a) - (b == 0)", None),
    ("a + b; a=i32[9]; b=f32[9]", "add = lambda a, b: np.float32(real(a, b))", "mixed dtypes"),
    ("a + b; a=i32[9]; b=f32[9]", "add = lambda a, b: b", None),
    ("a + b; a=i16[9]; b=f32[9]", "add = lambda a, b: b", None),
    ("a + b; a=i32[9]; b=i64[9]", "add = lambda a, b: np.int32(real(a, b))", None),
    ("a + b; a=f16[3]; b=f16[4]; raises=shape", "add = lambda a, b: a", None),
    ("a + b; a=f32(1e-40); b=f32(70)", "add = lambda a, b: b * np.nan", None),
    ("a + 1; a=f32[9]", "add = lambda a, b: real(a, b, out=a)", None),
    ("a - b; a=f16[9]; b=f16[9]", "subtract = lambda a, b: real(a, b)[:1]", None),
    ("a & a; a=f32[3]; raises=type", "bitwise_and = lambda a, b: a", "requires no error"),
    ("a * b; a=c64(40+1j); b=c64(2+2j)", "multiply = lambda a, b: b", None),
    ("a * b; a=f16[99]; b=f16[99]", "multiply = lambda a, b: 0 * a", None),
    ("a @ b; a=f16[9,33]; b=f16[33,9]", "matmul = lambda a, b: 0 * real(a, b)", None),
    ("a @ b; a=f16[2,300000]; b=f16[300000,2]", "matmul = lambda a, b: 0 * a[:, :2]", None),
    ("a @ b; a=f32[9,33]; b=f32[33,9]", "matmul = lambda a, b: real(np.float16(a), b)", None),
    ("fmod(a, a); a=f32[9]", "fmod = np.fmod = lambda a, b: a", None),
    ("linspace(0.1, 7, 99)", "linspace = lambda *a, **k: real(*a, **k) * 1.0001", None),
    ("sort(a); a=f32(3, -0.0, 2)", "sort = lambda a, **named: a", None),
    ("sort(a); a=f32(3, nan, 2)", "sort = lambda a, **named: a[:1]", None),
    (f"sort(a); {ODD}", "sort = lambda a, **k: np.roll(real(a, **k), 1)", "order of NaN"),
    (f"sort(a); {ODD}", "sort = lambda a, **k: np.roll(real(a, **k), 2)", None),
    (f"sort(a); {ODD}", "sort = lambda a, **k: a * np.nan", None),
    (f"argsort(a); {ODD}", "argsort = lambda a, **k: np.roll(real(a, **k), 1)", "order of NaN"),
    (f"argsort(a); {ODD}", "argsort = lambda a, **k: real(a, **k)[::-1]", None),
    (f"argsort(a); {ODD}", "argsort = lambda a, **k: real(a, **k) * 0 + 1", None),
    (
        "argsort(a, axis=0); a=f32([[nan, 2], [1, nan], [0, 3]])",
        "argsort = lambda a, **k: np.roll(real(a, **k), 1, axis=0)",
        "order of NaN",
    ),
    ("argsort(a, stable=False); a=i8(1, 1)", "argsort = lambda a, **k: real(a)[::-1]", "ties"),
    ("argsort(a, stable=False); a=i8(1, 2)", "argsort = lambda a, **k: real(a)[::-1]", None),
    ("argsort(a); a=f32(1, 1, nan)", "argsort = lambda a, **k: np.array([1, 0, 2])", None),
    (f"argmax(a); {ODD}", "argmax = lambda a: real(np.nan_to_num(a))", "order of NaN"),
    (f"argmax(a); {ODD}", "argmax = lambda a: real(a) * 0", None),
    (
        "searchsorted(a, b); a=f32(1, 2, nan); b=f32(1.5, nan)",
        "searchsorted = lambda a, b: np.array([1, 3])",
        "order of NaN",
    ),
    (
        "searchsorted(a, b); a=f32(1, 2, nan); b=f32(1.5, nan)",
        "searchsorted = lambda a, b: np.array([0, 3])",
        None,
    ),
    ("mean(a); a=f64(1, 2, 1e-16)", "mean = lambda a: real(a) * np.nan", None),
    ("mean(a, axis=1); a=f32([[3e38, 3e38], [1, 2]])", "mean = real", "overflow"),
    (
        "mean(a, axis=1); a=f32([[3e38, 3e38], [1, 2]])",
        "mean = lambda a, axis: real(a, axis) * np.inf",
        None,
    ),
    (BYTES, "mean = lambda a, axis: np.float32(a.sum(axis)) * np.float32(1 / 37)", "kind of"),
    (BYTES, "mean = lambda a, axis: np.float32(real(a, axis) * 1.0001)", None),
    ("var(a); a=f32(1e6, 3e6)", "var = lambda a, **named: real(a) * 0", None),
    (f"var(a); {FAR}", "var = real", "rounds the mean"),
    (f"var(a); {FAR}", "var = lambda a, **named: real(a) * 0", None),
    (f"var(a); {FAR}", "var = lambda a, **named: real(a) * 20", None),
    ("sum(a); a=f32[9]", "sum = lambda a: real(a) * np.float32(1 + 1e-4 * bool(a[0] % 1))", None),
    ("sum(a); a=f32[100000]", "sum = lambda a: real(a[1:]) + 400 * bool(a[0] % 1)", None),
    ("prod(a); a=f16(2, 3)", "prod = lambda a: real(a) * np.inf", None),
    (
        "a // b; a=f32(-1e-30); b=f32(1e30)",
        "floor_divide = lambda a, b: np.floor(a / b)",
        "underflowed",
    ),
    ("a // b; a=f32(-1); b=f32(2)", "floor_divide = lambda a, b: np.trunc(a / b)", None),
    ("sum(a); a=f16(60000, 60000, -60000)", "sum = lambda a: a[0] + a[1] + a[2]", "overflow on"),
    (COLUMNS, "sum = real", "products of 16-bit floats"),
    (FACTORS, "prod = lambda a: steps(real(a), 18)", "products of 16-bit floats"),
    (
        FACTORS,
        "prod = lambda a: steps(real(a), 40)",
        None,
    ),
    (COLUMNS, "sum = lambda a, axis: real(a, axis) * np.float16(2 / 3)", None),
    ("sum(a, axis=0); a=f16[3072,2]:ones", "sum = real", None),
    (  # the first member is advisory, and the second wrong
        "(tan(a), cos(a)); a=f32(1e-40, 2)",
        "tan = lambda a: real(a) * (a > 1); xp.cos = lambda a: a",
        None,
    ),
]


def in_rounds(changes: list[Change]) -> list[list[Change]]:
    """One run takes a change to each function, since starting Python costs more than a case."""
    by_function: dict[str, list[Change]] = {}
    for change in changes:
        by_function.setdefault(change[1].split()[0], []).append(change)
    return [[*filter(None, each)] for each in itertools.zip_longest(*by_function.values())]


def planted(changes: list[Change]) -> str:
    steps = "steps = lambda x, n: (x.view(f'i{x.itemsize}') + n).view(x.dtype)"
    lines = [
        f"def plant(real):\n    xp.{change}\nplant(xp.{change.split()[0]})"
        for _, change, _ in changes
    ]
    return "\n".join(["import array_api_compat.numpy as xp", steps, *lines])


# The same for a library that says it flushes f32 subnormals.
CLAIM_FLUSHING = """import json; dumps = json.dumps
json.dumps = lambda *a, **k: dumps(*a, **k).replace('ities": {', 'ities": {"f32_subnormals": false')
"""
TINY = "a=f32(2e-40, 1e-40, 1, 0)"
FLUSHING_CHANGES: list[Change] = [
    (f"argsort(a); {TINY}", "argsort = lambda a, **k: np.array([0, 1, 3, 2])", "equal to zero"),
    (f"argsort(a); {TINY}", "argsort = lambda a, **k: np.array([0, 1, 2, 3])", None),
    (f"isin(a, b); {TINY}; b=f32([0])", "isin = lambda a, b: a < 1", "equal to zero"),
    (f"isin(a, b); {TINY}; b=f32([0])", "isin = lambda a, b: a < 2", None),
    ("clip(a, 0, 1); a=f32(-1e-45, 2)", "clip = lambda a, *b, **k: np.fmin(a, 1)", "equal to zero"),
    ("sinh(z); z=c64(complex(inf, 1e-45))", "sinh = lambda z: z * np.nan", "subnormal part"),
    ("sinh(z); z=c64(complex(2, 1e-45))", "sinh = lambda z: z * np.nan", None),
    ("a + b; a=f32(1e-40); b=f32(70)", "add = lambda a, b: b * np.nan", None),
]


@pytest.mark.parametrize(
    ("claims", "changes"),
    [
        *(("", each) for each in in_rounds(CHANGES)),
        *((CLAIM_FLUSHING, each) for each in in_rounds(FLUSHING_CHANGES)),
    ],
    ids=itertools.count(),
)
def test_an_advisory_covers_only_what_its_reason_explains(
    patched: Any, claims: str, changes: list[Change]
) -> None:
    assay = patched(claims + planted(changes))
    rows = assay.rows("check", "numpy", [case for case, _, _ in changes], status=1)
    assert len(rows) == len(changes)
    for row, (_, change, reason) in zip(rows, changes):
        assert (row["status"], "advisory" in row) == ("fail", bool(reason)), (change, row)
        assert (reason or "") in row.get("reason", "")
        assert row["symptom"] != "unexpected_error", row["message"]


@pytest.mark.parametrize(
    ("written", "is_excused"),
    [
        ("np.ndarray.__setitem__(a, i[::-1], b[::-1])", True),
        ("np.ndarray.__setitem__(a, i[::-1], b)", False),  # another element's value
        ("np.ndarray.__setitem__(a, i[3:], b[3:])", False),  # none of them
    ],
)
def test_an_index_that_repeats_may_assign_any_of_its_values(
    python: Any, patched: Any, written: str, is_excused: bool
) -> None:
    assay = patched(
        f"""import sys; sys.path.append({str(python.build / "share/assay/adapters")!r})
from assay_adapter.library import Library
Library.assign = lambda self, a, i, b, in_place: (a := a.copy(), {written})[0]"""
    )
    case = "assign(a, i, b); a=f32(9, 9, 9); b=f32(1, 2, 3, 4); i=i64(0, 0, 0, 2)"
    (row,) = assay.rows("check", "numpy", [case], status=0 if is_excused else 1)
    assert (row["status"], "advisory" in row) == ("fail", is_excused)


def test_a_result_that_no_standard_gives_is_not_judged(patched):
    assay = patched(
        "np.nextafter = lambda a, b, real=np.nextafter: real(np.float32(a), np.float32(b))\n"
        "np.nansum = lambda a, real=np.nansum, **named: real(a)\n"
        "import array_api_compat.numpy.linalg as wrapped\n"
        "wrapped.vector_norm = lambda a, **named: np.float64(7)"
    )
    statuses = {
        "linalg.vector_norm(a); a=i32[9]": "unsupported",
        "linalg.vector_norm(a); a=f64[9]": "fail",
        "nextafter(a, b); a=i32[9]; b=i32[9]": "unsupported",
        "nextafter(a, b); a=f64[9]; b=f64[9]": "fail",
        "nansum(a, axis=()); a=f32[3,5]": "unsupported",
        "nansum(a, axis=0); a=f32[3,5]": "fail",
    }
    rows = assay.rows("check", "numpy", statuses, status=1)
    assert [row["status"] for row in rows] == [*statuses.values()]


@pytest.mark.parametrize(
    ("case", "values", "symptom"),
    [
        ("-a; a=u8[4096]", "a ^ 85", "wrong_result"),
        ("-a; a=i16[4096]", "np.resize(np.int16([1, 1, 0x7FA5, 1]), 4096)", "wrong_result"),
        ("-a; a=u8[4096]", "np.resize(np.uint8([0xA5, 0x7F, 0xF5, 0x7F]), 4096)", "unwritten"),
    ],
)
def test_a_narrow_value_that_meets_the_poison_by_chance_was_written(patched, case, values, symptom):
    (row,) = patched(f"np.negative = lambda a: {values}").rows("check", "numpy", [case], status=1)
    assert row["symptom"] == symptom


def test_a_library_that_runs_out_of_memory_has_shown_nothing(patched: Any) -> None:
    assay = patched(planted([("", "add = lambda a, b: np.empty(1 << 60, np.uint8)", None)]))
    (row,) = assay.rows("check", "numpy", ["a + a; a=f32[3]"], status=3)
    assert "MemoryError" in row["message"]


def test_strict_makes_advisories_findings(python: Any) -> None:
    cases = [
        f"var(a); {FAR}",
        "max(a); a=c64[3]; raises=type",
        "a + b; a=f32[3]; b=f32[4]; raises=shape",
    ]
    rows = python.rows("check", "numpy", cases)
    assert ["advisory" in row for row in rows] == [True, True, False]
    rows = python.rows("check", "numpy", cases, "--strict", status=1)
    assert [(row["status"], "advisory" in row) for row in rows] == [
        ("fail", False),
        ("fail", False),
        ("pass", False),
    ]


def test_the_element_shown_is_the_breach(patched):
    assay = patched("real = np.exp; np.exp = lambda a: real(a) * (a > 0) * (a > -99)")
    (row,) = assay.rows("check", "numpy", ["exp(a); a=f32(-100, 2, 0)"], status=1)
    assert (row["failure"]["index"], row["failure"]["right"]) == ([2], "1")


def test_a_wrong_dtype_is_known_only_while_its_values_are_right(patched: Any) -> None:
    case = ["a + b; a=i8[9]; b=i8[9]"]
    assay = patched("real = np.add; np.add = lambda a, b: np.int64(real(a, b))")
    assay.rows("check", "numpy", case, "--write-known=known.json", status=1)
    assay.rows("check", "numpy", case, "--known=known.json")
    assay = patched("np.add = lambda a, b: np.int64(a)")
    assay.rows("check", "numpy", case, "--known=known.json", status=1)


def test_a_breach_can_be_listed_as_known(python):
    case = ["expm1(z); z=c64[2048]:edges"]
    python.rows("check", "numpy", case, "--write-known=known.json", status=1)
    (row,) = python.rows("check", "numpy", case, "--known=known.json")
    assert "known" in row


def test_what_a_library_lacks_is_unsupported_with_the_reason(python):
    lacks = {
        "erf(a); a=f32[3]": "NumPy has no erf",
        "a; a=bf16[3]": "NumPy has no bf16",
        "random((3,))": "libassay's own streams",
        "probe:barriers": "only for libassay",
        "astype(3, f32)": "takes an array",
        "a ** b; a=i32(2); b=i32(-1)": "Integers to negative integer powers",
    }
    rows = python.rows("check", "numpy", [*lacks, "a; a=f32[3]"])
    for row, reason in zip(rows, lacks.values()):
        assert row["status"] == "unsupported"
        assert reason in row["message"]


def test_a_missing_library_exits_3_and_says_how_to_install_it(assay):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", assay.directory / "bare"], check=True
    )
    bare = str(assay.directory / "bare/bin/python")
    for device, package in (
        ("torch:cuda:0", "torch"),
        ("cupy:0", "cupy-cuda13x"),
        ("numpy", "numpy"),
    ):
        said = assay("check", "-d", device, status=3, ASSAY_PYTHON=bare).stderr
        assert f"{bare} -m pip install {package} " in said
    assert (
        "ASSAY_PYTHON" in assay("devices", "-d", "jax", status=3, ASSAY_PYTHON="/no/python").stderr
    )
    assert "torch:cuda:N" in assay("check", "-d", "torch:gpu", status=2).stderr


def test_libraries_run_only_when_named(python):
    listed = json.loads(python("devices", "--json").stdout)["devices"]
    assert "numpy" not in {device["backend"] for device in listed}


def test_accuracy_and_the_report(python):
    python("accuracy", "-d", "numpy", "--function=sin", "--dtype=f64", "-o", "sin.json")
    (row,) = python.read("sin.json")["checks"]
    assert row["accuracy"]["inputs"] == 262144
    assert 0.4 < row["worst_ulp"] < 4
    cases = ["--case=mean(a); a=f32(3e38, 3e38)", "--case=-a; a=f32[3]"]
    python("check", "-d", "numpy", "-o", "mean.json", *cases)
    python("report", "mean.json", "sin.json", "-o", "page", ASSAY_PYTHON="")
    page = (python.directory / "page/index.html").read_text()
    for text in ("PASS: no findings", "<h3>Advisory", "1 advisory", "f64 sin"):
        assert text in page
    assert "<h2>Findings" not in page


def test_the_protocols_example_is_what_is_sent(python):
    page = (ROOT / "docs/protocol.md").read_text()
    spy = python.directory / "spy"
    spy.write_text(f"""#!{sys.executable}
import json, os
for line in open(3):
    request = json.loads(line)
    open("seen", "w").write(line) if "expression" in request and not os.path.exists("seen") else 0
    status = "unsupported" if "expression" in request else "ok"
    reply = dict(serial=request["serial"], status=status, protocol=1, devices=[{{}}])
    os.write(3, json.dumps(reply).encode() + b"\\n")
""")
    spy.chmod(0o755)
    python("eval", "-d", "exec:./spy", re.search("request for `(.*)`", page)[1], status=3)
    documented = json.loads(page.split("```json")[1].split("```")[0])
    assert json.loads((python.directory / "seen").read_text()) == documented


@pytest.mark.parametrize("device", DEVICES)
def test_random_numbers_are_timed_with_the_librarys_own_generator(python, device):
    timed = ["random((37, 531), dtype=f32)", "standard_normal((4099,))"]
    rows = python.rows("bench", device, [*timed, "random((77,))"], "--level=smoke")
    assert {row["id"] for row in rows if "median_s" in row} == set(timed)
    assert "at least 1024 draws" in next(row for row in rows if "77" in row["id"])["message"]


def test_a_bad_generator_gets_no_timing(patched):
    faults = {
        20000: ("u * 0 + 0.5", "distribution is off"),
        20001: ("u ** 1.2", "distribution is off"),
        20002: ("np.sort(u)", "apart are not independent"),
        20003: ("np.resize(u[:8192], u.size)", "8192 apart are not independent"),
        20004: ("np.append(u[1:], 1.0)", "draw 20003 is 1, which is out of range"),
        20005: ("np.append(np.nan, u[1:])", "draw 0 is nan"),
    }
    table = ", ".join(f"{n}: lambda u: {fault}" for n, (fault, _) in faults.items())
    assay = patched(
        f"import types; real = np.random.default_rng(1); faults = {{{table}}}\n"
        "draw = lambda shape, dtype: faults[shape[0]](real.random(shape))\n"
        "np.random.default_rng = lambda seed: types.SimpleNamespace(random=draw)"
    )
    cases = {f"random(({n},))": message for n, (_, message) in faults.items()}
    rows = assay.rows("bench", "numpy", cases, "--level=smoke", status=1)
    assert len(rows) == len(cases)
    for row in rows:
        assert (row["status"], row.get("advisory"), row.get("median_s")) == ("fail", None, None)
        assert cases[row["id"]] in row["message"]
