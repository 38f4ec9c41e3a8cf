"""The scripts that measure the gate, the history and the fleet count what they should."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from synthetic import case, noisy_timing, results

BENCHMARKS = Path(__file__).parents[1]


def script(assay, name, *words):
    command = [sys.executable, "-B", BENCHMARKS / name, "--assay", assay.build / "bin/assay"]
    done = subprocess.run([*command, "-o", assay.directory, *words], capture_output=True, text=True)
    assert not done.stderr
    return done


@pytest.mark.parametrize(
    ("spread", "last_ratio", "status", "alarms", "caught"),
    [(0.002, 1, 0, 0, "12 of 12"), (0.002, 1.2, 1, 1, "6 of 12"), (0.2, 1, 1, 0, "0 of 12")],
)
def test_alarms_and_catches_are_counted(assay, spread, last_ratio, status, alarms, caught):
    chance = random.Random(1)
    (assay.directory / "sweep.txt").write_text("\n".join(map(case, range(10))))
    for day, ratio in enumerate((1, last_ratio)):
        rows = [noisy_timing(chance, number, ratio, spread) for number in range(6)]
        (assay.directory / f"run-{day + 1}.json").write_text(json.dumps(results(*rows, day=day)))
    done = script(assay, "gate_rates.py", "-d", "cuda:0", "--runs", "2")
    assert done.returncode == status
    assert f"nearest in time: {alarms} false alarms in 2," in done.stdout
    assert (
        f"night by night: {alarms} false alarms in 1, and {int(spread > 0.1)} undecided"
        in done.stdout
    )
    assert f"in one case of 10 at a time: {caught} caught" in done.stdout


@pytest.mark.parametrize(("status", "lines"), [(0, 4), (1, 0)])
def test_check_times_start_cold_and_take_only_a_pass(tmp_path, status, lines):
    log, stand_in = tmp_path / "log", tmp_path / "assay"
    stand_in.write_text(
        f'#!/bin/sh\nls "$XDG_CACHE_HOME" | wc -l >>{log}\n'
        f'touch "$XDG_CACHE_HOME/kernel"\nexit {status}\n'
    )
    stand_in.chmod(0o755)
    command = [sys.executable, "-B", BENCHMARKS / "check_times.py", "--assay", stand_in]
    done = subprocess.run([*command, "-o", tmp_path], capture_output=True, text=True)
    assert done.stdout.count(" s cold") == lines
    assert log.read_text().split() == (["0", "1"] * lines or ["0"])
    assert (done.returncode == 2) == bool(status)


def test_the_long_history_finds_what_it_planted(assay):
    said = script(assay, "long_history.py", "--nights", "100", "--cases", "10").stdout
    assert "4 of 4 planted, and 0 false" in said
    assert "FAIL: 3 regressions" in said
    assert "580.17" in (assay.directory / "report/index.html").read_text()


def test_the_large_fleet_finds_what_it_planted(assay):
    assert "3 of 3 planted, and 0 others" in script(assay, "large_fleet.py", "--nodes", "12").stdout
