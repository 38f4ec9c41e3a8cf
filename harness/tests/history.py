"""Drives `assay track` on made-up runs, one a day."""

import contextlib
import json
import sqlite3

from synthetic import (
    check,
    results,
)

STEADY = check(99)


class History:
    def __init__(self, assay):
        self.assay, self.path, self.written = assay, assay.directory / "assay-history.db", 0

    def __call__(self, *words, status=0):
        return self.assay("track", *words, status=status)

    def write(self, *rows, **run):
        """Writes a results file. Its run starts a day after the last, unless `day` is given."""
        self.written += 1
        document = results(*rows, **{"day": self.written, **run})
        return self.assay.write_json(f"run-{self.written}.json", document)

    def add(self, *rows, words=(), runs=1, **run):
        self("add", *[self.write(*rows, **run) for _ in range(runs)], *words)

    def json(self, *words, status=0):
        return json.loads(self(*words, "--json", status=status).stdout)

    def gate(self, *words, status=0):
        return self.json("gate", *words, status=status)

    def failing(self):
        changes = self.gate(status=1)["changes"]
        return [(each["device"], each["id"]) for each in changes if each["fails_gate"]]

    def runs(self, key):
        return [run[key] for run in self.json("list")["runs"]]

    def events(self, *words):
        (only,) = self.json("changes", *words)["cards"]
        return only["events"]

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.path, isolation_level=None)) as database:
            return database.execute(statement).fetchall()
