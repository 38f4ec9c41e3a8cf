"""Faults that fault_layer.c can plant, of each kind that real drivers and libraries have had."""

from __future__ import annotations

from dataclasses import dataclass

WIDTHS = ("", "2", "3", "4", "8", "16")
FLOATS = tuple(f"float{width}" for width in WIDTHS)


@dataclass
class Kernel:
    """What witness.c runs."""

    statements: str
    size: int = 4096
    groups: int = 4


@dataclass
class Fault:
    kind: str
    name: str
    variables: dict[str, str]
    # A case, where the fault is in a library's kernels; None if faulty_vendors.c plants it.
    witness: Kernel | str | None
    part: str  # of `quick`, that is enough to catch it


def defined(name: str, definition: str, *, helpers: str = "") -> dict[str, str]:
    """Replaces a built-in. PoCL's are macros already, which -D would not override."""
    return {
        "FAULT_WHEN": name,
        "FAULT_PREAMBLE": f"{helpers}\n#undef {name}\n#define {name}{definition}\n",
    }


def wrapped(
    name: str, body: str, types: tuple[str, ...] = FLOATS, arity: int = 1
) -> dict[str, str]:
    """The same for some types. The body has x, y and z, their type T, and the real built-in."""
    every = FLOATS + tuple(f"double{width}" for width in WIDTHS)
    if not set(types) <= set(every):
        every = tuple(
            f"{u}{t}{w}"
            for u in ("", "u")
            for t in ("char", "short", "int", "long")
            for w in WIDTHS
        )
    letters = "xyz"[:arity]
    original = f"{name}({', '.join(letters)})"
    helpers = "\n".join(
        f"__attribute__((overloadable)) static inline {t} "
        f"faulty({', '.join(f'{t} {x}' for x in letters)}) "
        f"{{ typedef {t} T; return {body if t in types else original}; }}"
        for t in every
    )
    return defined(name, " faulty", helpers=helpers)


def edited(find: str, replace: str) -> dict[str, str]:
    return {"FAULT_FIND": find, "FAULT_REPLACE": replace}


def value_of(expression: str, x: str) -> Kernel:
    """x depends on memory, so that no compiler folds it."""
    return Kernel(f"float x = {x} * (float)(b[1000] != 0); b[i] = as_uint((float)({expression}));")


def math(function: str, dtype: str = "f32") -> str:
    return f"--suite=math|-k|{function}; a={dtype}"


EXCHANGE = Kernel(
    "__local uint s[64]; uint l = get_local_id(0), v = b[i]; s[l] = 0;"
    " barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
    " for (uint k = 0; k < l / 32 * 999; k++) v = v * v + k;"
    " s[l] = v; barrier(CLK_LOCAL_MEM_FENCE); b[i] = s[63 - l];"
)
GEMM = "gemm(1, a, b, 0, c); a=f32[33,33]; b=f32[33,33]; c=f32[33,33]:nan_middle"

FAULTS = [
    Fault(
        "32-bit sizes and indices",
        "copy-offsets-wrap",
        {"FAULT": "narrow_offsets"},
        Kernel("", size=40 << 20),
        "--suite=device|-k|transfer",
    ),
    Fault(
        "Launch limits",
        "groups-capped",
        {"FAULT": "cap_groups"},
        Kernel("b[i] = 7;", size=20 << 20, groups=70000),
        "--suite=device|-k|launch",
    ),
    Fault(
        "Launch limits",
        "group-count-one-short",
        defined(
            "get_num_groups",
            " faulty",
            helpers="static inline size_t faulty(uint d) { return get_num_groups(d) - (d == 2); }",
        ),
        Kernel("b[i] = get_num_groups(2);"),
        "--suite=device|-k|launch",
    ),
    Fault(
        "Tails and partial groups",
        "tail-dropped",
        edited("(index_t)launch.tail;", "(index_t)launch.tail / 2 * 2;"),
        "a + b; a=f32[77]; b=f32[77]",
        "--suite=broadcast|-k|a + b; a=f32",
    ),
    Fault(
        "Tails and partial groups",
        "odd-team-member-lost",
        edited("members = (members + 1) / 2)", "members = members / 2)"),
        "sum(a, axis=0); a=i32[37,13]",
        "--suite=mapreduce|-k|sum(a, axis=",
    ),
    Fault(
        "Initial values",
        "identity-is-zero",
        edited("result_from_words(launch.identity)", "result_from_words((&launch.identity[1]))"),
        "max(a); a=f32[300]:negative",
        "--suite=mapreduce|-k|max(a); a=f32",
    ),
    Fault(
        "Empty inputs",
        "kernels-without-inputs-skipped",
        {"FAULT": "skip_without_inputs"},
        "sum(a, axis=0); a=f32[0,3]",
        "--suite=mapreduce|-k|a=f32[0,5]",
    ),
    Fault(
        "NaN lost",
        "finite-math-only",
        {"FAULT_OPTIONS": "-cl-finite-math-only"},
        Kernel("float x = as_float(b[1000] | 0x7fc00000); b[i] = x != x;"),
        "--suite=device|-k|identities",
    ),
    Fault(
        "NaN lost",
        "fmin-keeps-nan",
        wrapped("fmin", "x < y ? x : y", arity=2),
        value_of("fmin(1.0f, x)", "NAN"),
        math("fmin(a, b)"),
    ),
    Fault(
        "Ties and operand order",
        "scan-operands-swapped",
        edited(
            "combine(totals[side][item - gap * inner], total)",
            "combine(total, totals[side][item - gap * inner])",
        ),
        'accumulate(a & 3, "return y ? y : x;", equals=where(y != 0, y, x)); a=i32[7000]',
        "--suite=mapreduce|--suite=statistics|-k|equals=",
    ),
    Fault(
        "Ties and operand order",
        "merge-takes-right-first",
        edited("keys[left] <= keys[right]", "keys[left] < keys[right]"),
        "argsort(a); a=i32[5000]:positive",
        "--suite=sorting|-k|argsort(a)",
    ),
    Fault(
        "Scan carries and races",
        "scan-carry-lost",
        edited("(member == 0 && started)", "(member == 0 && started && chunk != 2)"),
        "cumulative_sum(a); a=i32[7000]:positive",
        "--suite=statistics|-k|cumulative_sum(a); a=i32",
    ),
    Fault(
        "Sorting",
        "nan-sorts-first",
        edited("| -(R_BITS)(x != x);", "& -(R_BITS)(x == x);"),
        "sort(a); a=f32(0.77, 0, nan, 0.5)",
        "--suite=sorting|-k|sort(a); a=f32",
    ),
    Fault(
        "Barriers and control flow",
        "no-local-barrier",
        defined(
            "barrier",
            "(flags) if ((flags) & CLK_GLOBAL_MEM_FENCE) faulty()",
            helpers="static inline __attribute__((always_inline)) "
            "void faulty(void) { barrier(3); }",
        ),
        EXCHANGE,
        "--suite=device|-k|barriers",
    ),
    Fault(
        "Barriers and control flow",
        "one-group-size-skips-barriers",
        {
            "FAULT_WHEN": "#define GROUP 33\n",
            "FAULT_PREAMBLE": "#undef barrier\n#define barrier(flags)\n",
        },
        Kernel("\n#define GROUP 33\n" + EXCHANGE.statements),
        "--suite=device|-k|barriers",
    ),
    Fault(
        "Barriers and control flow",
        "continue-leaves-loop",
        {"FAULT_WHEN": "continue;", "FAULT_PREAMBLE": "#define continue break\n"},
        Kernel("for (uint k = 0; k < 9; k++) { if (k == i % 9) continue; b[i] += k; }"),
        "--suite=device|-k|divergence",
    ),
    Fault(
        "Barriers and control flow",
        "atomic-add-returns-new",
        defined("atomic_add", "(p, v) (atomic_sub(p, 0 - (v)) + (v))"),
        Kernel("b[i] = atomic_add(b + 512 + i, 3u);"),
        "--suite=device|-k|atomics",
    ),
    Fault(
        "Half precision",
        "half-store-truncates",
        defined("vstore_half4_rte", " vstore_half4_rtz"),
        Kernel("vstore_half4_rte((float4)(1.0007f + b[0] / 1e30f), i, (__global half *)b + 8);"),
        math('convert(a, f16, rounding="rte")'),
    ),
    Fault(
        "Half precision",
        "half-load-flushes",
        defined(
            "vload_half",
            "(i, p) faulty((const ushort *)(p) + (i))",
            helpers="static inline float faulty(const ushort *p) "
            "{ return *p & 0x7c00 ? vload_half(0, (const half *)p) : 0; }",
        )
        | {"FAULT_WHEN": "(const half *)&h"},
        Kernel("ushort h = b[i] & 0x3ff; b[i] = as_uint(vload_half(0, (const half *)&h));"),
        "--suite=fp16|-k|astype(a, f32); a=f16",
    ),
    Fault(
        "Complex range",
        "hypot-unscaled",
        wrapped("hypot", "sqrt(x * x + y * y)", arity=2),
        value_of("hypot(x, x)", "1e30f"),
        "--suite=complex|-k|abs(z)",
    ),
    Fault(
        "Signed zeros and branch cuts",
        "atan2-ignores-minus-zero",
        wrapped("atan2", "atan2(x == (T)0 ? (T)0 : x, y)", arity=2),
        value_of("atan2(x, -1.0f)", "-0.0f"),
        math("atan2(a, b)"),
    ),
    Fault(
        "Signed zeros and branch cuts",
        "rint-loses-minus-zero",
        wrapped("rint", "rint(x) + (T)0"),
        value_of("rint(x)", "-0.25f"),
        math("round(a)"),
    ),
    Fault(
        "Subnormals",
        "denormals-are-zero",
        {"FAULT_OPTIONS": "-cl-denorms-are-zero"},
        value_of("x * x", "1e-20f"),
        math("multiply(a, b)"),
    ),
    Fault(
        "Subnormals",
        "sqrt-flushes-its-input",
        wrapped("sqrt", "fabs(x) < (T)FLT_MIN ? x * (T)0 : sqrt(x)"),
        Kernel("b[i] = as_uint(sqrt(as_float(b[i] & 0xffff)));"),
        math("sqrt(a)"),
    ),
    Fault(
        "Math accuracy",
        "sin-of-huge-arguments",
        wrapped("sin", "sin(fabs(x) > (T)1e30f ? fmod(x, (T)(2 * M_PI_F)) : x)"),
        value_of("sin(x)", "1e33f"),
        math("sin(a)"),
    ),
    Fault(
        "Math accuracy",
        "log-off-in-one-binade",
        wrapped(
            "log",
            "x >= (T)0x1p-517 && x < (T)0x1p-516 ? log(x) * (T)(1 + 0x1p-50) : log(x)",
            ("double",),
        ),
        Kernel("b[i] = as_uint2(log(0x1.8p-517 * (b[1000] != 0))).x;"),
        math("log(a)", "f64"),
    ),
    Fault(
        "Math accuracy",
        "exp-off-in-one-lane",
        wrapped("exp", "exp(x) * (T)(1, 1, 1, 1, 1, 1 + 0x1p-21f, 1, 1)", ("float8",)),
        value_of("exp((float8)x).s5", "0.6f"),
        math("exp(a)"),
    ),
    Fault(
        "Math accuracy",
        "exp2-overflows-early",
        wrapped("exp2", "x > (T)127.9999f ? (T)INFINITY : exp2(x)"),
        value_of("exp2(x)", "127.99995f"),
        math("exp2(a)"),
    ),
    Fault(
        "Math accuracy",
        "fma-rounds-twice",
        wrapped("fma", "fma(x, y, (T)-0.0f) + z", arity=3),
        value_of("fma(x, x, -1.0f)", "1.0001f"),
        math("fma(a, b, c)"),
    ),
    Fault(
        "Math accuracy",
        "conversion-ties-away",
        defined("convert_int_sat_rte", "(x) convert_int_sat(round(x))"),
        value_of("convert_int_sat_rte(x)", "2.5f"),
        math('convert(a, i32, rounding="rte", saturate=True)'),
    ),
    Fault(
        "pow",
        "pow-of-negative-bases",
        wrapped("pow", "powr(x, y)", arity=2),
        value_of("pow(x, 3.0f)", "-2.0f"),
        math("pow(a, b)"),
    ),
    Fault(
        "Integer arithmetic",
        "rotate-by-15",
        wrapped("rotate", "y == 15 ? x << 15 : rotate(x, y)", ("uint",), 2),
        Kernel("b[i] = rotate(b[i], 15u);"),
        math("rotate(a, b)", "u32"),
    ),
    Fault(
        "Integer arithmetic",
        "add-sat-wraps-in-threes",
        wrapped("add_sat", "x + y", ("short3",), 2),
        Kernel("b[i] = add_sat((short3)((short)b[i]), (short3)(32767)).z;"),
        math("add_sat(a, b)", "i16"),
    ),
    Fault(
        "beta = 0 reads the output",
        "gemm-reads-c",
        edited("if (IsZero(beta))", "if (0)"),
        GEMM,
        "--suite=blas|-k|c=f32[17,9]:nan",
    ),
    Fault(
        "Strides, offsets, alignment",
        "conjugate-dropped",
        edited("value.y = -value.y", "value.y = value.y"),
        "dot(conj(x), y); x=c64[9]; y=c64[9]",
        "--suite=blas|-k|dot(conj(x)",
    ),
    Fault(
        "Strides, offsets, alignment",
        "copies-aligned-down",
        {"FAULT": "align_copies"},
        Kernel(""),
        "--suite=device|-k|transfer",
    ),
    Fault(
        "Copies and transfers",
        "odd-byte-dropped",
        {"FAULT": "drop_odd_byte"},
        Kernel("", size=8193),
        "--suite=device|-k|transfer",
    ),
    Fault(
        "Copies and transfers",
        "bit-flipped-past-32-mib",
        {"FAULT": "flip_large_uploads"},
        Kernel("", size=40 << 20),
        "--suite=device|-k|transfer",
    ),
    Fault(
        "Reduced precision in gemm",
        "gemm-in-tf32",
        edited(
            "#define MultiplyAdd(c,a,b) c += a * b",
            "#define TF32(x) (sizeof(x) == 4 ? as_float(as_uint((float)(x)) & 0xffffe000) : (x))\n"
            "#define MultiplyAdd(c,a,b) c += TF32(a) * TF32(b)",
        ),
        "a @ b; a=f32[33,33]; b=f32[33,33]",
        "--suite=blas|-k|@ eye(",
    ),
    Fault(
        "Random numbers",
        "high-product-loses-a-bit",
        wrapped("mul_hi", "mul_hi(x, y) & ~(x == 0xD2511F53u ? 1u : 0u)", ("uint",), 2),
        Kernel("b[i] = mul_hi(0xD2511F53u, b[i]);"),
        "--suite=random|-k|random((",
    ),
    Fault(
        "False capabilities",
        "doubles-do-not-build",
        {"FAULT_WHEN": "double", "FAULT_PREAMBLE": "#error no doubles here\n"},
        Kernel("b[i] = (double)b[i] / 3;"),
        "--suite=fp64",
    ),
    Fault(
        "False capabilities",
        "double-sqrt-is-single",
        wrapped("sqrt", "sqrt((float)x)", ("double",)),
        Kernel("b[i] = as_uint2(sqrt((double)b[i])).x;"),
        math("sqrt(a)", "f64"),
    ),
]
