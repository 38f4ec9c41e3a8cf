"""The method of `assay bench`. Times come from a scripted worker, so no test depends on speed."""

import itertools
import json
import shlex
import signal
import sys
from pathlib import Path

import pytest

WORKER = "exec:./scripted"


def case(size, options=""):
    return f"a + a; a=f32[{size}]{options}"


@pytest.fixture
def bench(assay):
    script = Path(__file__).parent / "scripted_worker.py"
    program = assay.directory / "scripted"
    program.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, '-S', str(script)])}\n")
    program.chmod(0o755)
    assay.environment.update(REAL_WORKER=str(assay.build / "tests/example_worker"))

    def run(script, cases, *words, status=0):
        flags = [f"--case={each}" for each in cases]
        words = ("bench", "-d", WORKER, "-o", "rows.json", *flags, *words)
        run.shown = assay(*words, status=status, SCRIPT=json.dumps(script)).stdout
        return assay.read("rows.json")["benchmarks"] if status >= 0 else None

    return run


def processes(assay):
    visits = map(json.loads, (assay.directory / "visits").read_text().splitlines())
    return [[*group] for _, group in itertools.groupby(visits, lambda visit: visit["pid"])]


def test_the_median_is_that_of_the_processes_medians(bench):
    (row,) = bench({7: [[5, 1, 3, 2, 4], 50, 10, 20, [9, 9, 9, 9, 900]]}, [case(7)], "--repeats=5")
    assert [each["median_s"] * 1e6 for each in row["processes"]] == pytest.approx(
        [3, 50, 10, 20, 9]
    )
    assert (row["median_s"], row["min_s"], row["cache"]) == (10e-6, 1e-6, "cold")
    first = [row["processes"][0][key] * 1e6 for key in ("min_s", "q1_s", "q3_s", "doubt_s")]
    assert first == pytest.approx([1, 2, 4, 2])
    assert "share" not in row


def test_the_doubt_is_the_order_interval_and_at_least_a_step(bench):
    script = {7: [[*range(1, 101)]], 8: [[10] * 19 + [12]]}
    even, stepped = bench(script, [case(7), case(8)], "--level=smoke")
    assert even["processes"][0]["doubt_s"] == pytest.approx((61 - 40) / 2e6)
    assert stepped["processes"][0]["doubt_s"] == pytest.approx(2e-6)


def test_each_process_has_its_own_order_with_cold_cases_first(assay, bench):
    cases = [case(n, "; cache=hot" * (n < 4)) for n in range(1, 11)]
    for seed in (1, 1, 2):
        bench({}, cases, "--repeats=2", f"--seed={seed}")
    orders = [[visit["size"] for visit in each] for each in processes(assay)]
    assert all(sorted(order[7:]) == [1, 2, 3] and len({*order}) == 10 for order in orders)
    assert orders[:2] == orders[2:4]
    assert len({*map(tuple, orders)}) == 4


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ("wrong", "fail", "1 of 600000"),
        ("overrun", "fail", "next to the output"),
        ("changes-input", "fail", "the input a"),
        ({"shape": [9]}, "fail", "of shape (9,)"),
        ("exits", "crash", "status 7"),
        ({"call_s": 1e9}, "error", '"call_s" is no time'),
        ({"stopped": "bored"}, "error", '"stopped" must be'),
        ({"scratch_bytes": -1}, "error", '"scratch_bytes" is no number'),
    ],
)
def test_every_process_is_judged(bench, fault, status, message):
    bad, good = bench({600000: [10, fault, 10]}, [case(600000), case(7)], "--repeats=2", status=1)
    assert (bad["status"], bad["flaky"]) == (status, True)
    assert message in bad["message"]
    assert not {"median_s", "processes"} & set(bad)
    assert len(good["processes"]) == 2


@pytest.mark.parametrize(("fault", "status"), [("SIGINT", 3), ("SIGKILL", -signal.SIGKILL)])
def test_a_stopped_run_resumes_with_the_processes_that_it_lacks(assay, bench, fault, status):
    words = ({7: [10, 20, fault, 30]}, [case(7), case(8)], "--repeats=3")
    if rows := bench(*words, status=status):
        assert "timed in too few processes" in bench.shown
        assert rows[0]["median_s"] == pytest.approx(15e-6)
        assert not assay.read("rows.json")["run"]["complete"]
    other = ("--case", case(7), "--case", case(8), "--repeats=4", "--resume", "-o", "rows.json")
    assert '"repeats" was 3' in assay("bench", "-d", WORKER, *other, status=2, SCRIPT="{}").stderr
    first, second = bench(*words, "--resume")
    assert [each["median_s"] for each in first["processes"]] == [10e-6, 20e-6, 30e-6]
    assert len(second["processes"]) == 3
    assert sum(map(len, processes(assay))) == 7


NOISY = [100, 104, 97, 102, 99, 96, 103, 101, 98, 100]


def test_only_noisy_cases_get_further_processes(assay, bench):
    script = {7: NOISY, 8: [100, 101, 100]}
    noisy, steady = bench(script, [case(7), case(8)])
    assert 10 <= len(noisy["processes"]) < 20
    assert len(steady["processes"]) == 5
    assert len(processes(assay)) == len(noisy["processes"])
    assert assay.read("rows.json")["run"]["complete"]


@pytest.mark.parametrize(("word", "count"), [("--repeats=5", 5), ("--level=smoke", 1)])
def test_a_given_number_of_processes_stays(bench, word, count):
    (row,) = bench({7: NOISY}, [case(7)], word)
    assert len(row["processes"]) == count


@pytest.mark.parametrize(("fault", "status"), [("SIGINT", 3), ("SIGKILL", -signal.SIGKILL)])
def test_a_run_that_is_stopped_in_the_further_processes_resumes(bench, fault, status):
    words = ({7: [*NOISY[:6], fault, *NOISY[6:]]}, [case(7)])
    bench(*words, status=status)
    (row,) = bench(*words, "--resume")
    assert [each["median_s"] * 1e6 for each in row["processes"][:10]] == pytest.approx(NOISY)


def test_a_case_that_kills_the_run_twice_loses_its_timing(bench):
    words = ({7: [10, "SIGKILL"]}, [case(7)], "--repeats=2")
    bench(*words, status=-signal.SIGKILL)
    bench(*words, "--resume", status=-signal.SIGKILL)
    (row,) = bench(*words, "--resume", status=1)
    assert (row["status"], row.get("median_s")) == ("crash", None)


def test_a_timer_that_disagrees_with_wall_time_is_flagged(bench):
    script = {7: [{"wall_s": 30e-6}], 8: [{"wall_s": 5e-3}]}
    rows = bench(script, [case(7), case(8)], "--level=smoke")
    assert [row.get("timer_disagrees") for row in rows] == [None, True]
    assert f"timer and wall time disagree on {WORKER} in 1 case" in bench.shown


def test_cliffs_are_information(assay, bench):
    sweeps = {
        "like": {1000: [100], 1001: [110], 1002: [450], 1003: [190]},
        "one slow process": {2000: [100], 2001: [100], 2002: [500, 500, 100]},
        "growing": {10: [4], 100: [5], 10000: [20], 100000: [1000], 800000: [8000]},
        "hot": {20000: [20], 5000000: [20000]},
    }
    groups = [
        {
            "sweep": name,
            "case": case("{n}", "; cache=hot" * (name == "hot")),
            "for": {"n": [*times]},
        }
        for name, times in sweeps.items()
    ]
    suite = {
        "format": "assay-suite",
        "version": 1,
        "name": "s",
        "source": "s",
        "benchmarks": groups,
    }
    script = {size: entries for times in sweeps.values() for size, entries in times.items()}
    rows = bench(script, [], "--repeats=3", "--suite-file", assay.write_json("suite.json", suite))
    assert {row["id"]: row["cliff"] for row in rows if "cliff" in row} == {
        case(1002): {
            "kind": "neighbours",
            "slowdown": pytest.approx(450 / 110, rel=0.01),
            "beside": case(1001),
        },
        case(100000): {"kind": "size", "slowdown": pytest.approx(5), "beside": case(10000)},
    }
    assert f"5.0 times slower than at a smaller size: {case(100000)}" in bench.shown
    assert "PASS" in bench.shown


@pytest.mark.parametrize("count", ["0", "101", "two", "-1"])
def test_a_bad_count_of_repeats_is_refused(assay, count):
    assert "from 1 to 100" in assay("bench", f"--repeats={count}", status=2).stderr


def test_libassay_has_ceilings_shares_and_scratch(assay):
    cases = {
        "a + b; a=f32[1048576]; b=f32[1048576]": ("copy_bytes_per_s", "bytes"),
        "a @ a; a=f64[256,256]": ("f64_flops_per_s", "flops"),
        "a + a; a=f32[1]; cache=hot": ("launch_s", None),
        "a - sum(a, axis=0); a=f32[64,4096]": ("copy_bytes_per_s", "bytes"),
    }
    words = ("-d", "numpy", "--level=smoke")
    rows = assay.rows("bench", "cpu", cases, *words, ASSAY_PYTHON=sys.executable)
    own, library = assay.read("rows.json")["devices"]
    ceilings = own["ceilings"]
    assert library["ceilings"] == {**ceilings, "measured_on": "cpu"}
    assert "pins none" in ceilings["absent"]["pinned_upload_bytes_per_s"]
    assert min(ceilings["pageable_download_bytes_per_s"], ceilings["compile_s"]) > 0
    for row in rows:
        key, amount = cases[row["id"]]
        floor = row[amount] / ceilings[key] if amount else ceilings[key]
        assert (row["ceiling"], row["share"]) == (key, pytest.approx(floor / row["median_s"]))
        assert row["wall_s"] >= row["median_s"] * (1 - 1e-9)
        assert ("call_s" in row) == (row["cache"] == "hot")
    assert rows[0]["scratch_bytes"] == 0
    assert 4096 * 4 <= rows[3]["scratch_bytes"] < 4096 * 64 * 4
    assert "scratch_bytes" not in rows[4]


def test_an_assignment_counts_only_what_it_moves(assay, bench):
    cases = {
        "assign(a, slice(0, 5), 1); a=f32[99]": 20,
        "assign(a, (3, slice(None)), b); a=f64[50,7]; b=f32[7]": 56 + 28,
        "assign(a, i, a[0]); a=f32[99]; i=i64(4, 9)": 8 + 16 + 4,
        "assign(a, (), 2); a=i8[9]": 9,
    }
    rows = bench({}, [*cases, case(7)], "--level=smoke")
    assert [row["bytes"] for row in rows[:-1]] == [*cases.values()]
