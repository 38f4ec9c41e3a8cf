"""Slower timings never turn a FAIL into a PASS, and missing or corrupt data never passes."""

import contextlib
import copy
import json
import math
import random
import sqlite3
import subprocess

import pytest
from synthetic import card, check, known, results, timing, timing_of

PASS, FAIL, BAD_USAGE, UNDECIDED = 0, 1, 2, 3
TABLES = ("checks", "benchmarks")


def status_of(assay, *words):
    command = [assay.build / "bin/assay", *words]
    return subprocess.run(command, cwd=assay.directory, capture_output=True).returncode


def add_runs(assay, runs, *words):
    names = [assay.write_json(f"run-{i}.json", run) for i, run in enumerate(runs)]
    assay("track", "add", *names, *words)


@pytest.mark.parametrize("earlier_runs", [0, 1, 7], ids=["compare", "one run", "seven runs"])
@pytest.mark.parametrize("seed", range(8))
def test_slower_processes_never_improve_the_verdict(assay, seed, earlier_runs):
    rng = random.Random(f"{seed} {earlier_runs}")
    count, cases = rng.choice([2, 3, 4, 5, 5, 12]), rng.choice([1, 3, 30])
    spreads = [rng.choice([0.001, 0.005, 0.01, 0.02]) for _ in range(cases)]

    def draw():
        return [[math.exp(rng.gauss(0, each)) for _ in range(count)] for each in spreads]

    def run(times, day):
        return results(*[timing_of(*each) for each in enumerate(times)], day=day)

    if earlier_runs:
        add_runs(assay, [run(draw(), day) for day in range(earlier_runs)])
    gate = (
        ["track", "gate"]
        if earlier_runs
        else ["compare", assay.write_json("old.json", run(draw(), 0))]
    )
    times, statuses = draw(), []
    for step in range(30):
        # The first case slows steadily. Now and then, random processes get much slower too.
        times[0] = [each * rng.uniform(1, 1.003 + step / 100) for each in times[0]]
        if rng.random() < step / 20:
            for row in rng.sample(times, rng.randint(1, cases)):
                row[rng.randrange(count)] *= rng.choice([1.02, 1.3, 6, 100])
        assay.write_json("new.json", run(times, 99))
        statuses.append(status_of(assay, *gate, "new.json"))
    assert statuses[-1] == FAIL
    assert set(statuses[statuses.index(FAIL) :]) == {FAIL}, statuses


def complete_run(day):
    devices = [card(0), card(1)]
    rows = [
        {**row, "device": device["id"]}
        for device in devices
        for row in (check(0), known(1), check(2, "unsupported"), timing(3), timing(4))
    ]
    planned = {device["id"]: 5 for device in devices}
    return results(*rows, day=day, devices=devices, repeats=5, planned=planned)


def corrupted_copies(run, rng, is_new):
    """Yields copies of the run, each with one field or row removed or corrupted."""

    def edit(path, change):
        corrupted = holder = copy.deepcopy(run)
        for key in path:
            holder = holder[key]
        change(holder)
        return corrupted

    yield edit(["run"], lambda facts: facts.update(complete=False))
    yield edit(["problems"], lambda problems: problems.append("the driver went away"))
    for device in run["devices"]:
        tables = {key: [r for r in run[key] if r["device"] != device["id"]] for key in TABLES}
        yield {**run, **tables}
        yield {**run, **tables, "devices": [each for each in run["devices"] if each != device]}
    for table in TABLES:
        for i, row in enumerate(run[table]):
            yield edit([table], lambda rows, i=i: rows.pop(i))
            changes = [{"status": "not_run"}, {"status": "fine"}]
            if is_new and row["status"] == "pass":
                excuse = rng.choice([{}, {"advisory": True}, {"known": known()["known"]}])
                changes.append({"status": rng.choice(["fail", "crash", "timeout"]), **excuse})
                changes.append({"status": "unsupported"})
            if "processes" in row:
                gone = rng.randrange(5)
                path = [table, i, "processes"]
                yield edit(path, lambda processes, gone=gone: processes.pop(gone))
                for samples in ([], [0]):
                    yield edit([*path, gone], lambda one, s=samples: one.update(samples_s=s))
                changes += [{"processes": []}, {"unfinished": "^C"}, {"bytes": 1}]
                changes += [{"timer_disagrees": True}, {"above_ceiling": True}]
            for change in changes:
                yield edit([table, i], lambda each, change=change: each.update(change))


@pytest.mark.parametrize("side", ["old", "new"])
def test_a_pair_of_runs_needs_all_its_evidence(assay, side):
    runs = {"old": complete_run(0), "new": complete_run(1)}
    words = ["compare", *[assay.write_json(f"{name}.json", run) for name, run in runs.items()]]
    assert status_of(assay, *words) == PASS
    for corrupted in corrupted_copies(runs[side], random.Random(1), side == "new"):
        assay.write_json(f"{side}.json", corrupted)
        assert status_of(assay, *words) in (FAIL, BAD_USAGE, UNDECIDED), json.dumps(corrupted)


@pytest.mark.parametrize("words", [[], ["--testbed=lab"]])
def test_a_tracked_run_needs_all_its_evidence(assay, words):
    add_runs(assay, map(complete_run, range(3)), *words)
    history = assay.directory / "assay-history.db"
    stored = history.read_bytes()
    assay("track", "gate", assay.write_json("new.json", complete_run(3)), *words)
    for corrupted in corrupted_copies(complete_run(3), random.Random(2), is_new=True):
        history.write_bytes(stored)
        assay.write_json("new.json", corrupted)
        status = status_of(assay, "track", "gate", "new.json", *words)
        assert status in (FAIL, BAD_USAGE, UNDECIDED), json.dumps(corrupted)
        if status_of(assay, "track", "add", "new.json", *words) == PASS:
            assert status_of(assay, "track", "gate") == status, json.dumps(corrupted)


def test_a_history_needs_all_its_evidence(assay):
    rng = random.Random(3)
    add_runs(assay, map(complete_run, range(3)))
    history = assay.directory / "assay-history.db"
    stored = history.read_bytes()
    assay("track", "gate")

    def sql(statement):
        with contextlib.closing(sqlite3.connect(history, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    statements = [
        f"DELETE FROM {table} WHERE id = {number}"
        for table in ("runs", "devices", "cards", "names")
        for (number,) in sql(f"SELECT id FROM {table}")
    ]
    for device, name, is_timed in sql("SELECT device, name, is_benchmark FROM outcomes"):
        columns = ["status", "excuse", "work", "processes"]
        columns += ["seconds", "low_seconds", "high_seconds", "variance", "doubt"] * is_timed
        where = f"WHERE device = {device} AND name = {name}"
        statements.append(f"DELETE FROM outcomes {where}")
        statements += [f"UPDATE outcomes SET {c} = {c} + 1 {where}" for c in rng.sample(columns, 2)]
    for statement in statements:
        history.write_bytes(stored)
        sql(statement)
        assert status_of(assay, "track", "gate") in (FAIL, BAD_USAGE, UNDECIDED), statement
