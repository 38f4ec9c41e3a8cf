"""Builds results files whose timings and statuses are known, for compare, track and export."""

import datetime
import json
import math
import statistics

FIRST_DAY = datetime.datetime(2026, 1, 1, 2)
# A process's distance from the run's level, in units of its `spread`.
OFFSETS = (0, -1, 1, -0.5, 0.5)

HOSTILE = [
    "<script>alert(1)</script> <img src=x onerror=y> &amp; ]]>",
    "a | b \\| c \\\\| d\\",
    "`one` ``two`` **bold** [link](https://example.com) @someone #1",
    "`" * 90 + " **bold** <b>x</b>",
    "line\nPASS: nothing is worse\r\n# heading\t\x1b[2J\x07",
    '\'); DROP TABLE runs; -- "quoted", %s %n',
    '=HYPERLINK("x") é 日本 \U0001f600',
]


def case(number):
    return f"sum(a); a=f32[{1000 + number}]"


def card(number=0, **changes):
    return {
        "id": f"cuda:{number}",
        "backend": "cuda",
        "name": "Example GPU",
        "uuid": f"{number:08d}-aaaa-bbbb-cccc-dddddddddddd",
        "pci": None,
        "driver": "550.54",
        "capabilities": {"gpu": True},
        **changes,
    }


def check(number=0, status="pass", **changes):
    return {"device": "cuda:0", "suite": "reduce", "id": case(number), "status": status, **changes}


def known(number=0, **changes):
    return check(number, "fail", known={"name": "old-bug", "reason": "it is old"}, **changes)


def timing_of(number, medians, **changes):
    figures = {
        "bytes": 4000,
        "flops": 1000,
        "median_s": statistics.median(medians),
        "processes": [{"samples_s": [median]} for median in medians],
    }
    return check(number, **{**figures, **changes})


def timing(number=0, ratio=1.0, spread=0.002, **changes):
    """Five processes, whose geometric mean is `ratio` milliseconds."""
    return timing_of(number, [1e-3 * ratio * math.exp(spread * k) for k in OFFSETS], **changes)


def noisy_timing(random, number=0, ratio=1.0, spread=0.01, **changes):
    """Its processes share part of their noise, as real ones do."""
    level = 1e-3 * ratio * math.exp(random.gauss(0, spread / 2))
    return timing_of(
        number, [level * math.exp(random.gauss(0, spread)) for _ in OFFSETS], **changes
    )


def results(*rows, day=0, devices=None, problems=(), **run):
    """A row that has "bytes" is a benchmark."""
    started = FIRST_DAY + datetime.timedelta(days=day)
    return {
        "format": "assay-results",
        "version": 1,
        "run": {
            "started": started.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "host": "node7",
            "seed": 1,
            "level": "quick",
            "assay_version": "0.1.0",
            "command": "run",
            "selection": {},
            "complete": True,
            **run,
        },
        "devices": [card()] if devices is None else devices,
        "problems": list(problems),
        "checks": [row for row in rows if "bytes" not in row],
        "benchmarks": [row for row in rows if "bytes" in row],
    }


def verdicts(document):
    return [change["verdict"] for change in document["changes"]]


def differences(holder):
    return {each["what"]: (each["old"], each["new"]) for each in holder["environment"]}


def unreadable_files():
    """By name: the text of a file that no command may take, and what the message must say."""
    good = results(check(), timing())

    def changed(**members):
        return json.dumps({**good, **members})

    def with_run(**members):
        return changed(run={**good["run"], **members})

    return {
        "cut short": (changed()[:300], "cut short"),
        "empty": ("", "cut short"),
        "another tool": ('{"context": {}, "benchmarks": []}', "from another tool"),
        "newer": (changed(version=2), "a newer assay wrote it"),
        "no run": (changed(run=None), "run must be an object"),
        "no such day": (with_run(started="2026-02-30T02:00:00Z"), "run.started"),
        "short year": (with_run(started="26-01-31T02:00:00Z"), "run.started"),
        "level": (with_run(level="huge"), "run.level"),
        "status": (changed(checks=[check(0, "fine")]), "checks[0].status is 'fine'"),
        "no device": (changed(devices=[]), "checks[0].device is not among"),
        "device twice": (changed(devices=[card(), card()]), "devices[1].id is given twice"),
        "row twice": (changed(checks=[check(), check()]), "has this case twice"),
        "negative": (changed(benchmarks=[timing_of(0, [1, 1, -1])]), "processes[2].samples_s"),
        "bytes": (changed(benchmarks=[timing(bytes="many")]), "benchmarks[0].bytes"),
    }
