"""`assay hunt`, on healthy devices and on ones with a planted fault."""

import re
import signal
import time

import pytest


def rows_by_id(assay, name):
    return {row["id"]: row for row in assay.read(name)["checks"]}


def hunt(assay, device, name, *words, status=0, minutes="0.05", **variables):
    words = ["-d", device, "--minutes", minutes, "-o", name, *words]
    return assay("hunt", *words, status=status, **variables)


def test_a_healthy_device_passes_and_leaves_no_kernels(assay):
    cache = assay.directory / "cache"
    shown = hunt(assay, "cpu", "hunt.json", "--seed", 1, XDG_CACHE_HOME=str(cache)).stdout
    rows = rows_by_id(assay, "hunt.json")
    assert set(rows) == {"hunt:expressions", "hunt:kernels"}
    assert all(row["status"] == "pass" and row["hunt"]["cases"] >= 5 for row in rows.values())
    assert re.search(r"hunt on cpu: \d+ of \d+ kernels passed", shown)
    assert not list((cache / "assay/hunts/0").iterdir())
    assay("report", "hunt.json", "-o", "page")


def test_cases_that_the_deadline_cuts_off_do_not_count(assay):
    script = assay.directory / "cc"
    script.write_text('#!/bin/sh\nsleep 0.3\nexec cc "$@"\n')
    script.chmod(0o755)
    hunt(assay, "cpu", "hunt.json", "--seed", 1, minutes="0.1", ASSAY_CC=str(script))
    assert {row["status"] for row in rows_by_id(assay, "hunt.json").values()} == {"pass"}


@pytest.fixture
def broken(assay):
    """A compiler for `cpu` that gets one operation of generated kernels wrong."""
    script = assay.directory / "cc"
    script.write_text(
        '#!/bin/sh\n[ -f "$3" ] && sed -i "/^ *[abc] = /s/ ^ / | /" "$3"\nexec cc "$@"\n'
    )
    script.chmod(0o755)
    assay.environment["ASSAY_CC"] = str(script)
    return assay


def test_duplicates_are_merged_within_and_between_shards(broken):
    for part in (1, 2):
        words = ["--seed", 1, "--shard", f"{part}/2"]
        hunt(broken, "cpu", f"{part}.json", *words, status=1, minutes="0.4")
    parts = [rows_by_id(broken, f"{part}.json") for part in (1, 2)]
    findings = [[row for row in rows.values() if "cause" in row] for rows in parts]
    shrunk = [row for rows in findings for row in rows if "from" in row["hunt"]]
    assert shrunk
    assert any("keep=" in row["id"] for row in shrunk)
    assert len({row["hunt"]["from"] for row in shrunk}) == len(shrunk)

    shown = broken("merge", "1.json", "2.json", "-o", "whole.json", status=1).stdout
    whole = rows_by_id(broken, "whole.json")
    failed = sum(row["hunt"]["cases"] for rows in findings for row in rows)
    assert sum(row["hunt"]["cases"] for row in whole.values() if "cause" in row) == failed
    assert f"in {failed} cases on cpu" in shown
    causes = [row["cause"] for row in whole.values() if "cause" in row]
    assert len(causes) == len(set(causes))
    tried = sum(rows["hunt:kernels"]["hunt"]["tried"] for rows in parts)
    assert whole["hunt:kernels"]["hunt"]["tried"] == tried


def test_a_missing_library_is_no_pass(assay):
    """So short a hunt has only its first round, and not every seed's has a call of BLAS."""
    for seed in range(20):
        words = ["-d", "cpu", "--minutes", "0.01", "--seed", seed]
        with assay.start("hunt", *words, ASSAY_OPENBLAS="/no/lib.so") as process:
            shown, _ = process.communicate()
        if process.returncode:
            break
    assert process.returncode == 3
    assert "--without OpenBLAS" in shown


def test_a_stopped_hunt_is_no_pass(assay):
    with assay.start("hunt", "-d", "cpu", "--minutes", "10", "-o", "hunt.json") as process:
        assert "hunting with --seed" in process.stderr.readline()
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 3
    assert {row["status"] for row in assay.read("hunt.json")["checks"]} == {"not_run"}


def test_the_minutes_are_required(assay):
    assert "--minutes N" in assay("hunt", status=2).stderr
