"""The history on disk: writers that race or are killed, version 1, and damage."""

import contextlib
import json
import os
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from history import History
from synthetic import (
    HOSTILE,
    card,
    case,
    check,
    known,
    results,
    timing,
    timing_of,
    verdicts,
)


@pytest.fixture
def track(assay):
    return History(assay)


def test_writers_at_once_lose_nothing(track, assay):
    names = [track.write(*map(timing, range(50))) for _ in range(6)]
    writers = [assay.start("track", "add", name) for name in names * 2]
    told = [writer.communicate() for writer in writers]
    assert [writer.returncode for writer in writers] == [0] * 12, told
    assert sum("is now run" in out for out, _ in told) == 6
    assert track.sql("SELECT count(*), count(DISTINCT device) FROM outcomes") == [(300, 6)]


@pytest.mark.parametrize("runs", [0, 2])
def test_a_kill_in_mid_write_loses_nothing(track, assay, runs):
    """The writer outgrows SQLite's cache, so it alters the file, and then waits at a pipe."""
    for _ in range(runs):
        track.add(timing())
    size = track.path.stat().st_size if runs else 0
    big = track.write(*[check(number, "fail", message="x" * 10000) for number in range(500)])
    os.mkfifo(assay.directory / "pipe")
    with assay.start("track", "add", big, "pipe") as writer:
        try:
            while not track.path.exists() or track.path.stat().st_size <= size:
                assert writer.poll() is None
                time.sleep(0.01)
        finally:
            writer.kill()
    assert (assay.directory / "assay-history.db-journal").exists()
    if runs:
        assert verdicts(track.gate()) == ["same"]
    track("add", big)
    assert track.runs("cases") == [1] * runs + [500]
    assert track.sql("PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("runs", [0, 2])
def test_a_file_size_limit_is_named_and_loses_nothing(track, assay, runs):
    for _ in range(runs):
        track.add(timing())
    big = track.write(*[check(number, "fail", message="x" * 1000) for number in range(500)])
    words = ["sh", "-c", 'ulimit -f 200; exec "$@"', "sh", assay.build / "bin/assay"]
    done = subprocess.run(
        [*words, "track", "add", big], cwd=assay.directory, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (3, "")
    assert "assay-history.db: File too large; nothing was changed" in done.stderr
    track("add", big)
    assert track.runs("cases") == [1] * runs + [500]


def test_a_history_of_version_1_opens_whole(track, assay):
    """Release 0.1.0 wrote history_v1.sql's history, from these runs and `accept 3 -k 1002`."""
    names = []
    for day, ratio in enumerate((1, 1, 1, 1.2), 1):
        rows = timing(0, ratio), timing(1), check(2, "fail" if day > 2 else "pass"), known(3)
        skewed = timing_of(4, [1, 1.001, 1.002, 1.003, 1.02])
        processor = timing(device="cpu")
        devices = [card(), card(id="cpu", backend="cpu", name="Zen", uuid=None)]
        names.append(track.write(*rows, skewed, processor, devices=devices, host=f"pod{day}"))
    with contextlib.closing(sqlite3.connect(track.path)) as database:
        database.executescript((Path(__file__).parent / "history_v1.sql").read_text())
    stored = track.path.read_bytes()

    def shown():
        return track.gate("4", status=1), track.json("list"), track.json("changes")

    before = shown()
    assert track.failing() == [("cuda:0", case(0))]
    assert track.runs("cases") == [6] * 4
    assert track.runs("accepted") == [False, False, True, False]
    assert track.path.read_bytes() == stored
    assert track("add", *names).stdout.count("is already run") == 4
    assert track.sql("PRAGMA user_version") == [(2,)]
    assert shown() == before
    track.add(timing(), *rows[1:], skewed, processor, devices=devices, host="pod5")
    assert set(verdicts(track.gate())) == {"same"}


def cut_to(size):
    return lambda track: track.path.write_bytes(track.path.read_bytes()[:size])


def edited(statement):
    return lambda track: track.sql(statement)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (edited("PRAGMA application_id = 0"), "another tool's file"),
        (edited("PRAGMA user_version = 3"), "a newer assay wrote it"),
        (lambda track: track.path.write_text(json.dumps(results())), "nor any SQLite database"),
        (cut_to(1), "no history of assay's"),
        (cut_to(8192), "cut short"),
        (cut_to(-100), "cut short"),
    ],
)
def test_a_file_that_is_no_sound_history_is_left_alone(track, corrupt, message):
    track.add(timing())
    corrupt(track)
    before = track.path.read_bytes()
    for words in (["add", track.write()], ["gate"], ["list"], ["changes"], ["drop", "1"]):
        assert message in track(*words, status=2).stderr
    assert track.path.read_bytes() == before


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE outcomes SET status = 99",
        "UPDATE outcomes SET seconds = -1",
        "UPDATE outcomes SET suite = 99",
        "UPDATE runs SET header = '['",
        "DELETE FROM names WHERE id = 1",
        "DROP TABLE acceptances",
    ],
)
def test_damage_within_is_named(track, statement):
    track.add(timing(), runs=2)
    track.sql(statement)
    for action in ("gate", "changes"):
        assert "damaged" in track(action, status=2).stderr


def test_only_adding_makes_a_history(track, assay):
    for words in (["gate"], ["list"], ["changes"], ["drop", "1"], ["accept", "1"]):
        assert "there is no such history" in track(*words, status=2).stderr
    assert not track.path.exists()
    for name in (":memory:", "file:x?mode=memory"):
        track("add", track.write(), "--history", name)
        assert (assay.directory / name).stat().st_size


@pytest.mark.parametrize("name", HOSTILE, ids=range(len(HOSTILE)))
def test_names_are_escaped(track, name):
    devices = [card(name=name, driver=name)]
    for ratio, label in [(1, "a"), (2, "b")]:
        words = [f"--label={label}={name}", f"--testbed={name}"]
        row = timing(0, ratio, id=name, suite=name)
        track.add(row, devices=devices, host=name, words=words, runs=3)
    assert track.failing() == [("cuda:0", name)]
    last = track.json("list")["runs"][-1]
    assert (last["host"], last["testbed"], last["labels"]) == (name, name, {"b": name})
    for words, status in [("list", 0), ("changes", 0), ("gate", 1)]:
        text = track(words, status=status).stdout
        assert not {"\x1b", "\x07"} & set(text)
        assert "\nPASS" not in text
    assert "3 runs have the label" in track("drop", f"b={name}", status=2).stderr
    track("accept", "last", "-k", name)
    track.gate()
