"""The verdicts, from made-up results files; and the random cases."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from assay_benchmarks import cases
from assay_benchmarks.random_cases import MOVED_BYTES, random_cases
from assay_benchmarks.runs import all_runs
from synthetic import card, check, results

from conftest import BUILD

ASSAY = BUILD / "bin/assay"
COMMAND = [sys.executable, "-B", Path(__file__).parents[1], "--assay", ASSAY]
OURS = ("cuda", "opencl", "cpu")
WORKERS = ("numexpr", "openblas", "clblast")
ADD, SUM, SCAN = (cases.GPU_ROWS[label] for label in ("`a + b`", "`sum(a)`", cases.SCAN))
UNTUNED = random_cases(1)


def compare(*words, status):
    done = subprocess.run([*COMMAND, *words], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def verdicts(shown, status):
    return [line for line in shown.splitlines() if line.startswith(status)]


@pytest.fixture
def saved(tmp_path):
    """Every device of ours runs at its floor of 1 ms, and every peer takes 3."""
    for name, run in all_runs(1, len(UNTUNED)).items():
        ids = {kind: f"exec:workers/{kind}" if kind in WORKERS else kind for kind in run.devices}
        figures = {"bytes": 1e9, "call_s": 3e-6, "scratch_bytes": 0}
        rows = [
            check(device=ids[kind], id=case, median_s=1e-3 if kind in OURS else 3e-3, **figures)
            for kind in run.devices
            for case in run.cases
        ]
        devices = [card(id=each, copy_bytes_per_s=1e12) for each in ids.values()]
        (tmp_path / f"{name}.json").write_text(json.dumps(results(*rows, devices=devices)))
    (tmp_path / "answer.seconds").write_text("30")
    return tmp_path


def edit(folder, run, device, case, **fields):
    path = folder / f"{run}.json"
    document = json.loads(path.read_text())
    (row,) = (r for r in document["benchmarks"] if device in r["device"] and r["id"] == case)
    row.update(fields)
    path.write_text(json.dumps(document))


def judged(folder, part):
    """Without the command, which spends its time on plots."""
    from assay_benchmarks.figures import Saved
    from assay_benchmarks.parts import PARTS

    return PARTS[part].outcome(Saved(ASSAY, folder)).verdicts


@pytest.mark.parametrize(
    ("more", "state", "reason"),
    [
        ({}, "fail", "3 of 9 elements are wrong"),
        ({"advisory": True, "reason": "it uses TF32"}, "advisory", "it uses TF32"),
    ],
)
def test_a_peer_that_was_left_out_is_named_with_its_reason(saved, more, state, reason):
    wrong = {"status": "fail", "message": "3 of 9 elements are wrong", **more}
    edit(saved, "rows-torch", "torch", ADD, **wrong)
    compare("-o", saved, "--saved", "--part", "rows", status=0)
    text = (saved / "comparison.md").read_text()
    assert text.count(f"| {state} on torch, '{ADD}': {reason} |") == 1


def test_saved_results_give_tables_and_plots(saved):
    shown = compare("-o", saved, "--saved", status=0)
    assert "50 met, 0 missed, 0 skipped" in shown
    text = (saved / "comparison.md").read_text()
    assert "| `a + b` | 1,000.0 | 1,000.0 | 3,000.0 | 3,000.0 | 3,000.0 | 100.0% | 0.333x |" in text
    plots = re.findall(r"\]\((.*)\.png\)", text)
    assert plots == ["cuda-rows", "cuda-everyday", "cuda-random", "cpu-rows"]
    for name in plots:
        assert (saved / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert "<svg" in (saved / f"{name}.svg").read_text()


def only(chosen):
    (case,) = chosen.values()
    return case


FUSED, GEMM = cases.CPU_ROWS[cases.FUSED], only(cases.GEMM)
SMALL = next(iter(cases.SMALL_SUMS.values()))
DENSE = next(case.id for case in UNTUNED if not case.gap_bytes)
GAPPED = max(UNTUNED, key=lambda case: case.gap_bytes)


@pytest.mark.parametrize(
    ("part", "number", "run", "device", "case", "field", "meets", "misses"),
    [
        ("rows", 0, "rows-cuda", "cuda", ADD, "median_s", 1.17e-3, 1.18e-3),
        ("rows", 1, "rows-cuda", "cuda", SCAN, "median_s", 1.33e-3, 1.34e-3),
        ("rows", 2, "rows-cuda", "cuda", ADD, "median_s", 3.6e-3, 3.8e-3),
        ("rows", 3, "rows-jax", "jax", ADD, "median_s", 0.98e-3, 0.96e-3),
        ("random", 1, "random", "cuda", DENSE, "median_s", 1.66e-3, 1.67e-3),
        (
            "random",
            1,
            "random",
            "cuda",
            GAPPED.id,
            "bytes",
            *(b - GAPPED.gap_bytes for b in (6.1e8, 5.9e8)),
        ),
        ("small", 0, "small", "cupy", SMALL, "median_s", 1.01e-3, 1e-3),
        ("small", 1, "small", "torch", SMALL, "median_s", 1.01e-3, 1e-3),
        ("small", 2, "small", "cuda", only(cases.CALL), "call_s", 4e-6, 4.1e-6),
        ("sort", 0, "sort", "cuda", only(cases.SORT), "median_s", 3.29e-3, 3.31e-3),
        ("gemm", 0, "gemm-cuda", "cuda", GEMM, "median_s", 3.05e-3, 3.07e-3),
        ("opencl", 0, "rows-opencl", "opencl", ADD, "median_s", 1.09e-3, 1.11e-3),
        ("opencl", 1, "rows-opencl", "opencl", SCAN, "median_s", 1.34e-3, 1.36e-3),
        ("opencl", 2, "gemm-opencl", "clblast", GEMM, "median_s", 0.99e-3, 0.97e-3),
        ("cpu", 0, "rows-numpy", "numpy", FUSED, "median_s", 1e-3, 0.99e-3),
        ("cpu", 1, "rows-numpy", "numpy", FUSED, "median_s", 2.1e-6, 1.9e-6),
        ("cpu", 2, "fused-numexpr", "numexpr", FUSED, "median_s", 1.01e-3, 1e-3),
        ("cpu", 3, "gemm-cpu", "openblas", GEMM, "median_s", 0.99e-3, 0.97e-3),
        ("memory", 1, "rows-cuda", "cuda", SUM, "scratch_bytes", 10737418, 10737419),
        ("memory", 2, "rows-cpu", "cpu", only(cases.CHAIN), "scratch_bytes", 0, 1),
    ],
    ids=lambda value: str(value)[:12],
)
def test_each_target_turns_at_its_limit(
    saved, part, number, run, device, case, field, meets, misses
):
    for value, status in ((meets, "met"), (misses, "missed")):
        edit(saved, run, device, case, **{field: value})
        assert judged(saved, part)[number].status == status


def test_the_time_to_an_answer_counts_only_if_every_case_was_verified(saved):
    for seconds, status in (("40.1", "missed"), ("40", "met")):
        (saved / "answer.seconds").write_text(seconds)
        assert judged(saved, "answer")[0].status == status
    chosen = all_runs(1, 1)["answer"].cases
    assert len(set(chosen)) == 32
    edit(saved, "answer", "cuda", chosen[-1], status="not_run", message="no memory")
    assert judged(saved, "answer")[0].status == "skipped"


def test_a_miss_exits_1_and_names_the_figure(saved):
    edit(saved, "sort", "cuda", only(cases.SORT), median_s=6e-3)
    (line,) = verdicts(compare("-o", saved, "--saved", "--part=sort", status=1), "missed")
    assert "2.000x, target at most 1.100x" in line


def test_an_unverified_case_is_never_met(saved):
    edit(saved, "random", "cuda", DENSE, status="fail", message="a wrong value")
    for verdict in judged(saved, "random"):
        assert verdict.status == "skipped"
        assert "1 of 200 have no figure" in verdict.remark
        assert "a wrong value" in verdict.remark


def test_the_best_peer_is_unknown_if_one_did_not_run_but_not_if_it_lacks_the_case(saved):
    for status, verdict in (("unsupported", "met"), ("timeout", "skipped")):
        edit(saved, "rows-jax", "jax", ADD, status=status)
        assert judged(saved, "rows")[3].status == verdict


def test_an_absent_card_skips_its_part_and_hides_older_results(saved):
    words = "-o", saved, "--part=sort", "--card=99"
    assert verdicts(compare(*words, "--keep", status=0), "met")
    (line,) = verdicts(compare(*words, status=3), "skipped")
    assert "cuda:99 is absent" in line
    assert verdicts(compare(*words, "--saved", status=3), "skipped") == [line]


def test_bad_input_names_place_and_cause(saved):
    edit(saved, "sort", "cupy", only(cases.SORT), median_s="fast")
    shown = compare("-o", saved, "--saved", "--part=sort", status=2)
    assert "sort.json: benchmarks[1].median_s must be a number" in shown
    (saved / "sort.json").write_text("{")
    assert "sort.json:1:2: " in compare("-o", saved, "--saved", "--part=sort", status=2)
    assert "nowhere is not a program" in compare("-o", saved, "--assay=nowhere", status=2)
    assert "'-1' is not a whole number" in compare("-o", saved, "--seed=-1", status=2)


def test_ids_are_spelled_as_results_files_have_them(assay):
    listed = compare("--list", status=0).splitlines()
    assert len(cases.GPU_ROWS) == len(cases.CPU_ROWS) == 18
    assert assay("list", "--bench", *(f"--case={case}" for case in listed)).stdout.splitlines() == (
        listed
    )


def test_random_cases_are_frozen_and_varied():
    assert UNTUNED[4].id == "max(a, axis=1); a=i8[539,1283,2,194]"
    assert not {case.id for case in UNTUNED[:20]} & {case.id for case in random_cases(2, 20)}
    assert sorted(Counter(case.family for case in UNTUNED).values()) == [66, 67, 67]
    operands = [re.search(r"a=\D+(\d+)\[(.*?)\]", case.id).groups() for case in UNTUNED]
    assert {bits for bits, _ in operands} == {"8", "16", "32", "64"}
    assert {shape.count(",") + 1 for _, shape in operands} == {1, 2, 3, 4}


def test_random_cases_move_the_bytes_that_they_aim_at(assay):
    goal = MOVED_BYTES >> 12
    ids = [case.id for case in random_cases(1, 6, goal)]
    for row in assay.rows("bench", "cpu", ids, "--level=smoke"):
        assert row["status"] == "pass"
        assert goal <= row["bytes"] < 1.2 * goal
