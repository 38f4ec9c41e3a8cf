"""Faults of the kinds that real FFT, solver and sparse libraries have had.

faulty_vendors.c plants the first two families in the CPU's libraries. The sparse ones are edits of
libassay's OpenCL kernels.
"""

from __future__ import annotations

from fault_catalogue import Fault, edited


def in_vendor(kind: str, name: str, suite: str, words: str) -> Fault:
    return Fault(kind, name, {"FAULT": name}, None, f"--suite={suite}|-k|{words}")


PRODUCT_START = "const i64 first = FIRST_ROW(chunk), last = FIRST_ROW(chunk + 1);"


def in_product(kind: str, name: str, statement: str, witness: str, words: str) -> Fault:
    variables = edited(PRODUCT_START, f"{PRODUCT_START} {statement}")
    return Fault(kind, name, variables, witness, f"--suite=sparse|-k|{words}")


FAMILY_FAULTS = [
    in_vendor("Plan reuse", "plan-works-once", "fft", "fftn(a); a=c64[7,"),
    in_vendor("Input destroyed", "input-destroyed", "fft", "fft.fftn(a); a=c64[6,10]"),
    in_vendor("Mixed radices", "radices-11-and-13", "fft", ":impulse"),
    in_vendor("Trimmed input", "last-bin-not-real", "fft", "rfft(a, n=60)"),
    in_vendor("Unit axis", "unit-axis", "fft", "[2,1,11]"),
    in_vendor("Accuracy of a transform", "one-element-off", "fft", "c64[131072]"),
    in_vendor("Accuracy of a transform", "twiddles-of-15-bits", "fft", "c64[2,1024]"),
    in_vendor("Stops early", "stops-before-it-begins", "linalg", "[2,3,3]"),
    in_vendor("Workspace", "needs-a-zeroed-workspace", "linalg", "eigh(a); a=f32[40,40]"),
    in_vendor("Hang", "hangs-on-nan", "linalg", "[[nan|--timeout=3"),
    in_vendor("Subnormal pivot", "subnormal-pivot-becomes-1", "linalg", "1e-40"),
    in_vendor("Status", "indefinite-status-lost", "linalg", "2,2]:ones"),
    in_vendor("Status", "singular-status-lost", "linalg", "2,2]:ones"),
    in_vendor("Status", "false-status", "linalg", "cholesky(a); a=f32[33,33]"),
    in_vendor("Reduced precision", "lu-in-tf32", "linalg", "lu(a); a=f32[2000"),
    in_vendor("Reduced precision", "cholesky-in-tf32", "linalg", "cholesky(a); a=f32[2000"),
    in_product(
        "Launch limit",
        "columns-past-the-grid",
        "if ((GLOBAL_INDEX + 1) * STRIP > 1048560 && WORD(chunks) == 1) return;",
        "s @ x; s=f32[1,1]:csr; x=f32[1,1048600]",
        "1048561",
    ),
    in_product(
        "Early return",
        "no-entries-no-writes",
        "if (WORD(count) == 0) return;",
        "s @ x; s=f32[3,3]:csr:regular(0); x=f32[3]",
        "[1,0]",
    ),
    in_product(
        "Alignment",
        "output-must-be-aligned",
        "if (words.at[5] % 4 != 0 && WORD(width) > 1) return;",
        "assign(y, ..., s @ x); s=f32[5,5]:csr; x=f32[5,8]; y=f32[5,8]:offset",
        "assign(",
    ),
    Fault(
        "Order of a row",
        "rows-must-be-sorted",
        edited(
            "GLOBAL const T *row = x + indices[at] * width;",
            "GLOBAL const T *row = x + LARGER(indices[at], indices[0]) * width;",
        ),
        "s @ x; s=f32[9,9]:csr:regular(3):unsorted; x=f32[9]",
        "--suite=sparse|-k|csr:unsorted",
    ),
    Fault(
        "Long rows",
        "last-carry-lost",
        edited("c <= last; c++)", "c <= last - (last > chunk); c++)"),
        "s @ x; s=f32[3,20000]:csr:arrow; x=f32[20000]",
        "--suite=sparse|-k|[3,20011]",
    ),
]
