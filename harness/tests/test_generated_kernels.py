"""Random kernels: their ids, and the miscompilations that they catch."""

import re
import zlib

import pytest

DEVICE = "opencl:portable"
SHRUNK = "generated:43; items=4; keep=0-1,3,35,37,41,47"
FROZEN = {3: 283147041, 8: 406920467, 43: 3361783795}


def test_the_interpreter_agrees_with_the_hosts_compiler(assay):
    rows = assay.rows("check", "cpu", [f"generated:{seed}" for seed in range(1000, 1040)])
    assert all(row["status"] == "pass" or "has no shuffles" in row["message"] for row in rows)
    assert sum(row["status"] == "pass" for row in rows) > 30


def test_an_id_has_one_spelling(assay):
    shown = assay("list", "--case", "generated:43;keep=47,41,37,35,3,1,0 ; items=4").stdout
    assert shown == SHRUNK + "\n"


def test_a_seed_keeps_its_kernel(assay):
    """Stored results and known defects name kernels by their seeds."""
    for seed, right in FROZEN.items():
        assay("eval", "-d", "cpu", f"generated:{seed}", "--save", "out.npy")
        assert zlib.crc32((assay.directory / "out.npy").read_bytes()) == right


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("generated:", "the seed must be a whole number"),
        ("generated:99999999999999999999", "the seed must be a whole number"),
        ("generated:1; items=65", "items must be a whole number from 1 to 64"),
        ("generated:1; keep=5-2", "a range's end must be"),
        ("generated:1; keep=100000", "a node must be"),
        ("generated:1; width=2", "options are items and keep"),
    ],
)
def test_bad_ids_are_refused(assay, case, message):
    assert message in assay("list", "--case", case, status=2).stderr


def test_pocls_defect_is_found_and_is_known(assay):
    (row,) = assay.rows("check", DEVICE, [SHRUNK], "--strict", status=1)
    assert row["cause"] == "wrong results: generated kernels with loop, skipped barrier"
    (row,) = assay.rows("check", DEVICE, [SHRUNK])
    assert row["known"]["name"] == "pocl-skipped-barrier"


def test_that_defect_excuses_no_other_fault(faulty):
    fault = {"FAULT_FIND": "(uchar)1u", "FAULT_REPLACE": "(uchar)2u"}
    (row,) = faulty.rows("check", DEVICE, [SHRUNK], status=1, **fault)
    assert "known" not in row


def known_for(assay, statement, **members):
    entry = {"name": "ours", "reason": "a test", "device": {"backend": "opencl"}}
    entry |= {"statements": [statement], **members}
    known = {"format": "assay-known-defects", "version": 1, "defects": [entry]}
    return f"--known={assay.write_json('known.json', known)}"


def test_only_kernels_that_are_known_to_hang_get_less_time_to_compile(faulty):
    known = known_for(faulty, "loop", status="timeout", timeout_s=1)
    (row,) = faulty.rows("check", DEVICE, [SHRUNK], known, FAULT="slow_compiler")
    assert (row["message"], row["known"]["name"]) == ("a kernel did not compile within 3 s", "ours")
    (row,) = faulty.rows("check", DEVICE, ["generated:43; keep=0-1"], known, FAULT="slow_compiler")
    assert row["status"] == "pass"


@pytest.mark.parametrize(("listed", "status"), [("crash", 1), ("fail", 0)])
def test_only_an_entry_for_wrong_values_excuses_them(faulty, listed, status):
    """PoCL's own entry for wrong values fits the kernel too, but does not explain the fault."""
    fault = {"FAULT_FIND": "for (i = 0;", "FAULT_REPLACE": "for (i = 9;"}
    known = known_for(faulty, "loop", status=listed)
    (row,) = faulty.rows("check", DEVICE, [SHRUNK], known, status=status, **fault)
    assert row.get("known", {}).get("name") == (None if status else "ours")


# Each has a seed of the level `quick` that shows it.
FAULTS = {
    "an f64 is narrowed across a barrier": (
        9,
        {
            "FAULT_WHEN": "double x = 0;",
            "FAULT_PREAMBLE": "#define barrier(flags) { barrier(flags); x = (float)x; }\n",
        },
    ),
    "a jump leaves only the inner loop": (
        10,
        {"FAULT_FIND": "goto after_", "FAULT_REPLACE": "break; //"},
    ),
    "an atomic has only 32 bits": (
        15,
        {
            "FAULT_FIND": "atom_add((__global ulong *)",
            "FAULT_REPLACE": "atomic_add((__global uint *)",
        },
    ),
    "a copy ignores its stride": (
        8,
        {
            "FAULT_FIND": "async_work_group_strided_copy(",
            "FAULT_REPLACE": "dense(",
            "FAULT_PREAMBLE": "#define dense(a, b, n, s, e) async_work_group_copy(a, b, n, e)\n",
        },
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_planted_miscompilations_are_caught(faulty, name):
    seed, fault = FAULTS[name]
    (row,) = faulty.rows("check", DEVICE, [f"generated:{seed}"], status=1, **fault)
    assert re.search(r"elements? (is|are) wrong", row["message"])
    assert row["cause"] == "wrong results: generated kernels"
