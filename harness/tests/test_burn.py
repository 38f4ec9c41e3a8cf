"""A burn passes healthy devices, and catches steady corruption and a single flipped bit."""

import json
import re
import signal
import struct
import time

import pytest

from conftest import MOCK_CUDA

DEVICE = "opencl:portable"
BRIEF = ["--minutes", "0.03", "--memory", "0.2"]
LOADS = ["gemm-f32", "gemm-f64", "bandwidth", "math", "units", "memory"]
# Each planted fault builds CLBlast anew, which takes longer than the burn.
NO_PRODUCTS = "--without=CLBlast"
NO_REPORT = {"ASSAY_PYTHON": "/no/python"}


def burn(assay, *words, status=0, **variables):
    """By load, and what was printed."""
    said = assay("burn", *BRIEF, "-o", "out", *words, status=status, **NO_REPORT | variables)
    rows = assay.read("out/results.json")["checks"]
    return {row["id"].removeprefix("burn:"): row for row in rows}, said.stdout


def failures(rows):
    return [name for name, row in rows.items() if row["status"] != "pass" and "without" not in row]


@pytest.fixture
def watched(faulty):
    """PoCL, as a GPU that the stand-in for NVML knows."""
    faulty.environment.update(FAULT="known_card", LD_LIBRARY_PATH=str(MOCK_CUDA))
    return faulty


def test_healthy_devices_burn_at_once_and_pass(assay):
    said = assay("burn", "-d", "cpu", "-d", DEVICE, *BRIEF, "-o", "out").stdout
    results = assay.read("out/results.json")
    assert "PASS" in said
    assert [row["id"] for row in results["checks"]] == [f"burn:{load}" for load in LOADS] * 2
    for row in results["checks"]:
        assert row["status"] == "pass"
        assert row["burn"]["passes"] >= 1
        assert row["burn"]["wrong_bits"] == 0
        assert row["id"] == "burn:units" or row["burn"]["per_s"] > 0
    first, second = ([sample["at_s"] for sample in each["burn"]] for each in results["devices"])
    assert min(first) < max(second)
    assert min(second) < max(first)
    assert min(max(first), max(second)) >= 1.7
    assert list((assay.directory / "out").glob("*burn*.png"))
    assert "gemm-f32" in (assay.directory / "out/index.html").read_text()


def test_the_share_of_memory_is_settable(assay):
    small, large = (
        burn(assay, "-d", "cpu", "--memory", share)[0]["memory"]["burn"]["bytes"]
        for share in ("0.2", "2")
    )
    assert 5 < large / small < 20


# Every burn makes these launches, however slow the host is. The walk's first launch only fills.
FLIP_IN_MEMORY = {"FAULT_FLIP": "compare_and_rewrite", "FAULT_FLIP_AT": "2"}
FLIP_IN_RESULT = {"FAULT_FLIP": "compare_and_poison", "FAULT_FLIP_AT": "1"}


@pytest.mark.parametrize(
    ("name", "fault"), [("memory", FLIP_IN_MEMORY), ("gemm-f32", FLIP_IN_RESULT)]
)
def test_one_flipped_bit_is_caught_and_placed(faulty, name, fault):
    words = [NO_PRODUCTS] if name == "memory" else []
    rows, said = burn(faulty, "-d", DEVICE, *words, status=1, **fault)
    assert failures(rows) == [name]
    assert (rows[name]["burn"]["wrong_bits"], rows[name]["burn"]["wrong_passes"]) == (1, 1)
    got, right = re.search(r"byte 8000 of .* is (\w+), not (\w+)", rows[name]["message"]).groups()
    assert int(got, 16) ^ int(right, 16) == 4 << 24
    assert rows[name]["repeat"].startswith("assay burn -d opencl:")
    assert rows[name]["message"] in said


def test_the_oracle_catches_what_is_wrong_on_every_pass(faulty):
    fault = {"FAULT_WHEN": "cos", "FAULT_PREAMBLE": "#undef cos\n#define cos(x) (sin(x))\n"}
    rows, _ = burn(faulty, "-d", DEVICE, NO_PRODUCTS, status=1, **fault)
    assert failures(rows) == ["math"]
    assert "failure" in rows["math"]


def test_a_comparison_that_sees_nothing_does_not_pass(faulty):
    rows, _ = burn(faulty, "-d", DEVICE, status=1, FAULT_FIND="got != expected", FAULT_REPLACE="0")
    del rows["units"]  # the host compares its digests
    assert failures(rows) == [*rows]
    assert all("flipped to test the comparison" in row["message"] for row in rows.values())


OWN_WORK = [
    "sum(a.T * b, axis=1); a=f32[100000,3]:strided; b=f32[100000]",
    "a > 0; a=i8[13]:reversed",
    "fft.fft(z); z=c64[3,60]",
    "max(random((1000,), dtype=f32))",
    "gemm(2, a, b, 3, c); a=f64[9,8]; b=f64[8,7]; c=f64[9,7]",
]


def test_own_cases_take_the_place_of_the_shipped_loads(assay):
    rows, _ = burn(assay, "-d", "cpu", "--minutes", "0.1", *(f"--case={case}" for case in OWN_WORK))
    assert [*rows] == [*OWN_WORK, "units", "memory"]
    assert all(rows[case]["burn"]["per_s"] > 0 for case in OWN_WORK)
    assert "twin" in rows[OWN_WORK[0]]


def test_a_load_that_is_slow_to_judge_leaves_time_for_the_others(assay):
    slow = "tgamma(a); a=f64[60000]"
    burn(assay, "-d", "cpu", f"--case={slow}")
    turns = [sample["id"] for sample in assay.read("out/results.json")["devices"][0]["burn"]]
    # A brief burn has 30 turns, and this one has 3 loads.
    assert 1 <= turns.index("burn:units") <= 11


def test_a_flipped_bit_in_an_own_case_is_caught(faulty):
    case = "a * 2; a=f32[4001]"
    rows, _ = burn(faulty, "-d", DEVICE, "--case", case, status=1, **FLIP_IN_RESULT)
    assert failures(rows) == [case]
    assert f"--case='{case}'" in rows[case]["repeat"]


def test_a_bit_that_flips_while_the_comparison_is_tested_counts_as_wrong(faulty):
    """So short a burn repeats a load once, and the next launch tests the comparison."""
    case = "a * 2; a=f32[4001]"
    words = ["-d", DEVICE, "--case", case, "--minutes", "1e-12"]
    rows, _ = burn(faulty, *words, status=1, **FLIP_IN_RESULT | {"FAULT_FLIP_AT": "2"})
    assert failures(rows) == [case]
    assert (rows[case]["burn"]["wrong_bits"], rows[case]["burn"]["wrong_passes"]) == (1, 1)
    assert rows[case]["message"].startswith("1 wrong bit, in 1 of 2 passes; in the last pass")


def test_a_fault_that_only_later_values_meet_is_caught(faulty):
    """The sine is wrong for all values but that of the first round."""
    case = "sin(a); a=f32[1]"
    faulty("eval", "-d", "cpu", "a; a=f32[1]", "--save", "a.npy")
    (bits,) = struct.unpack("I", (faulty.directory / "a.npy").read_bytes()[-4:])
    preamble = f"#undef sin\n#define sin(x) (_cl_sin(x) + (as_uint((float)(x)) != {bits}u))\n"
    fault = {"FAULT_WHEN": "sin", "FAULT_PREAMBLE": preamble}
    # A round's length follows the host's speed, so allow far more time than two of them need.
    words = ["-d", DEVICE, "--case", case, "--minutes", "5", "--fail-fast"]
    rows, _ = burn(faulty, *words, status=1, **fault)
    assert [name for name, row in rows.items() if row["status"] == "fail"] == [case]
    assert rows[case]["message"].startswith("with the values of round 2, ")


def test_a_faulty_unit_fails_a_burn(faulty):
    fault = {"FAULT_FIND": "(a * b + c)", "FAULT_REPLACE": "(a * b + c + (group == 1))"}
    rows, said = burn(faulty, "-d", DEVICE, NO_PRODUCTS, status=1, **fault)
    assert failures(rows) == ["units"]
    assert "work-group 1 gave wrong bits in the unit int32" in said


def test_copies_between_each_pair_are_checked(assay):
    burn(assay, "-d", "opencl", NO_PRODUCTS, POCL_DEVICES="pthread pthread")
    copies = [row for row in assay.read("out/results.json")["checks"] if "from" in row["burn"]]
    assert [(row["burn"]["from"], row["device"]) for row in copies] == [
        ("opencl:1", "opencl:0"),
        ("opencl:0", "opencl:1"),
    ]
    assert all(row["status"] == "pass" and row["burn"]["passes"] > 1 for row in copies)


@pytest.mark.parametrize(
    ("state", "status", "words"),
    [
        ("throttled", 0, "up to 61 C; up to 322 W; SM clock down to 1200 MHz; throttled by"),
        ("later:corrected=9", 0, "2 ECC errors corrected; 0 uncorrected"),
        ("later:uncorrected=2", 1, "ECC could not correct 2 errors"),
    ],
)
def test_sensors_are_recorded_and_only_uncorrected_errors_fail(watched, state, status, words):
    rows, said = burn(watched, "-d", DEVICE, NO_PRODUCTS, status=status, MOCK_NVML=state)
    assert failures(rows) == ["ecc", "health:card"] * status
    assert words in said
    last = watched.read("out/results.json")["devices"][0]["burn"][-1]
    assert last["ecc_corrected"] == (2 if state == "later:corrected=9" else 0)


def test_a_card_whose_memory_others_hold_does_not_pass(watched):
    words = ["burn", "-d", DEVICE, "--minutes", "0.01", NO_PRODUCTS]
    said = watched(*words, status=3, MOCK_NVML="occupied").stdout
    assert "other programs hold" in said


def test_a_worker_that_dies_is_a_finding(faulty):
    rows, _ = burn(faulty, "-d", DEVICE, status=1, FAULT="crash_uploading")
    assert [row["status"] for row in rows.values()] == ["crash"] + ["not_run"] * 5


def under_load(assay):
    process = assay.start(
        "burn", "-d", "cpu", "--minutes", "1", "--memory", "0.2", "-o", "out", **NO_REPORT
    )
    journal = assay.directory / "out/results.json.journal"
    while not (journal.exists() and "at_s" in journal.read_text()):
        assert process.poll() is None
        time.sleep(0.1)
    return process


def test_a_burn_that_is_stopped_does_not_pass_and_keeps_its_samples(assay):
    with under_load(assay) as process:
        process.send_signal(signal.SIGINT)
        process.communicate()
    results = assay.read("out/results.json")
    assert process.returncode == 3
    assert {row["status"] for row in results["checks"]} == {"not_run"}
    assert results["devices"][0]["burn"]


def test_a_burn_that_takes_the_machine_down_leaves_its_samples(assay):
    with under_load(assay) as process:
        process.kill()
    burn(assay, "-d", "cpu")
    assert json.loads((assay.directory / "out/results.killed.json").read_text())["devices"][0][
        "burn"
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "--minutes"),
        (["--minutes", "0"], "--minutes"),
        (["--minutes", "nan"], "--minutes"),
        (["--minutes", "1", "--memory", "101"], "--memory"),
        (["--minutes", "1", "--case", "a +; a=f32[3]"], "column 4"),
        (["--minutes", "1", "--case", "probe:barriers"], "it gives no array"),
        (["--minutes", "1", "--case", "linalg.qr(a); a=f32[3,3]"], "it gives several arrays"),
        (["--minutes", "1", "--case", "sparse.csr(a) @ a; a=f32[3,3]"], "from pass to pass"),
        (["--minutes", "1", "-d", "numpy"], "only on cpu, cuda and opencl"),
    ],
)
def test_bad_options_are_refused(assay, words, message):
    assert message in assay("burn", *words, status=2).stderr
