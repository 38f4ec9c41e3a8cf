"""A PASS is earned: work that was not done, stale evidence and lost files never end in exit 0."""

import copy
import json
import random
import resource
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

PASSING = "sum(a); a=f32[77]"
PRODUCT = "a @ b; a=f32[4,4]; b=f32[4,4]"
FAILING = "a + b; a=f32[3]; b=f32[3]; raises=shape"
SUITE = {"format": "assay-suite", "version": 1, "name": "mine", "source": "my rules"}
NO_BLAS = {"ASSAY_OPENBLAS": "/no/libopenblas.so"}
NO_PYTHON = {"ASSAY_PYTHON": "/no/python"}
SHORT_BURN = ["burn", "-d", "cpu", "--minutes", "0.01", "--memory", "0.2"]
OLD_PAGE = '<meta name="generator" content="assay"><h1>PASS</h1><img src="bandwidth.png">'


def last_line(done):
    return done.stdout.splitlines()[-1]


def test_a_missing_library_leaves_the_job_undone(assay):
    cases = [PRODUCT, "a @ a; a=i32[4,4]", PASSING]
    rows = assay.rows("check", "cpu", cases, status=3, **NO_BLAS)
    assert [row["status"] for row in rows] == ["not_run", "pass", "pass"]
    assert "OpenBLAS does not load" in rows[0]["message"]
    assert "--without OpenBLAS" in rows[0]["message"]
    assay("check", "-d", "cpu", "--level", "smoke", "--suite", "blas", status=3, **NO_BLAS)
    assay(*SHORT_BURN, status=3, **NO_BLAS)


@pytest.mark.parametrize("variables", [{}, NO_BLAS])
def test_without_leaves_out_a_library_whether_it_is_there_or_not(assay, variables):
    words = ["check", "-d", "cpu", "--case", PRODUCT, "--without", "openblas"]
    line = last_line(assay(*words, "--case", PASSING, "-o", "rows.json", **variables))
    assert line == "PASS: no findings on cpu; 1 case left out by --without OpenBLAS"
    row = assay.read("rows.json")["checks"][0]
    assert (row["status"], row["without"]) == ("unsupported", "OpenBLAS")
    assert "cpu ran no case" in assay(*words, status=3, **variables).stdout


def test_without_holds_for_a_burn_and_only_for_that_library(assay):
    line = last_line(assay(*SHORT_BURN, "--without", "OpenBLAS"))
    assert line == "PASS: no findings on cpu; 2 cases left out by --without OpenBLAS"
    assay.rows("check", "cpu", [PRODUCT, PASSING], "--without", "cuBLAS", status=3, **NO_BLAS)


def test_a_shortage_of_host_memory_leaves_the_job_undone(assay):
    row, _ = assay.rows("check", "cpu", ["a; a=f32[1000000000000]", PASSING], status=3)
    assert row["status"] == "not_run"
    assert "GiB of host memory" in row["message"]


def test_a_suite_file_runs_beside_a_named_suite(assay):
    assay.write_json("mine.json", {**SUITE, "checks": [{"case": FAILING}]})
    words = ["--suite-file", "mine.json", "--suite", "construction", "--level", "smoke"]
    assay("check", "-d", "cpu", *words, "-k", "raises=shape", "-k", "eye", "-o", "r.json", status=1)
    assert {row["suite"] for row in assay.read("r.json")["checks"]} == {"mine", "construction"}


def test_a_suite_with_nothing_for_the_devices_leaves_the_job_undone(assay):
    assay.write_json("mine.json", {**SUITE, "checks": [{"case": PRODUCT, "devices": "gpu"}]})
    assay.rows("check", "cpu", [PASSING], "--suite-file", "mine.json", status=3)
    assert "'mine.json' has no case for these devices" in assay.read("rows.json")["problems"][0]


def put_old_report(folder):
    folder.mkdir(exist_ok=True)
    (folder / "index.html").write_text(OLD_PAGE)
    (folder / "bandwidth.png").write_text("a plot")
    (folder / "notes.png").write_text("mine")


@pytest.mark.parametrize("command", [["run", "--case", PASSING], ["burn", "--minutes", "1"]])
def test_a_run_without_a_device_replaces_yesterdays_results(assay, command):
    put_old_report(assay.directory / "out")
    assay("check", "-d", "cpu", "--case", PASSING, "-o", "out/results.json")
    assay("track", "add", "out/results.json")
    assay(*command, "-d", "cuda:99", "-o", "out", status=3)
    assert "cuda:99 is absent" in assay.read("out/results.json")["problems"][0]
    assert assay.read("out/results.previous.json")["checks"]
    assert '<h1 class="partial">INCOMPLETE' in (assay.directory / "out/index.html").read_text()
    with assay.start("track", "gate", "out/results.json") as gate:
        gate.communicate()
    assert gate.returncode in (1, 3)


def test_without_python_the_old_page_is_withdrawn(assay):
    out = assay.directory / "out"
    put_old_report(out)
    assay("run", "-d", "cpu", "--case", FAILING, "-o", "out", status=1, **NO_PYTHON)
    assert {path.name for path in out.iterdir()} == {"results.json", "notes.png"}
    put_old_report(out)
    assay("report", "out/results.json", "-o", "out", status=3, **NO_PYTHON)
    assert {path.name for path in out.iterdir()} == {"results.json", "notes.png"}


def write_journal(assay, name, results, finished):
    """As a run leaves it that was killed after so many of its rows."""
    waiting = [
        {key: row[key] for key in ("device", "suite", "id")} | {"status": "not_run"}
        for row in results["checks"]
    ]
    header = {**results, "checks": waiting, "problems": []}
    header["run"] = {**results["run"], "complete": False}
    ends = [{"end": n, "row": row} for n, row in enumerate(results["checks"][:finished])]
    lines = "".join(json.dumps(line) + "\n" for line in [{"header": header}, *ends])
    (assay.directory / f"{name}.journal").write_text(lines)


def test_results_with_a_later_journal_beside_them_are_not_taken(assay):
    assay.rows("check", "cpu", [PASSING, "a; a=f32[2]"], "--shard", "1/1")
    later = assay.read("rows.json")
    assay.write_json("old.json", later)
    later["checks"][0] |= {"status": "fail", "message": "a bit is wrong"}
    write_journal(assay, "rows.json", later, finished=1)
    (assay.directory / "latest.json").symlink_to("rows.json")
    for words in [
        ["compare", "old.json", "rows.json"],
        ["compare", "rows.json", "old.json"],
        ["track", "add", "rows.json"],
        ["export", "rows.json", "--format", "junit"],
        ["export", "latest.json", "--format", "csv"],
        ["report", "rows.json", "-o", "page"],
    ]:
        assert "rows.json.journal is from a later run" in assay(*words, status=3).stderr
    assert "a bit is wrong" in assay("merge", "rows.json", "-o", "whole.json", status=1).stdout


def test_a_shard_without_a_device_leaves_the_merged_run_undone(assay):
    words = ["check", "-d", "cpu", "--case", PASSING, "--case", PRODUCT]
    assay(*words, "--shard", "1/2", "-o", "1.json")
    assay(*words, "--shard", "2/2", "-o", "2.json")
    assay(*words, "--shard", "2/2", "-o", "2.json", status=3, ASSAY_CC="/no/cc")
    for order in (["1.json", "2.json"], ["2.json", "1.json"]):
        assert "shard 2: cpu is absent" in assay("merge", *order, "-o", "w.json", status=3).stdout


@pytest.mark.parametrize(
    "command",
    [["check", "--case", PASSING, "--case", PRODUCT], ["hunt", "--minutes", "0.001", "--seed", 1]],
    ids=["check", "hunt"],
)
def test_a_shard_that_is_left_over_from_the_last_round_does_not_pass(assay, command):
    words = [*command, "-d", "cpu"]
    for index in "12":
        assay(*words, "--shard", f"{index}/2", "-o", f"{index}.json")
        shard = assay.read(f"{index}.json")
        shard["run"]["started"] = f"2020-01-01T02:00:0{index}Z"
        assay.write_json(f"{index}.json", shard)
    merge = ["merge", "1.json", "2.json", "-o", "whole.json"]
    assay(*merge)
    assay(*words, "--shard", "1/2", "-o", "1.json")
    assert "2.json is left over from 2020" in assay(*merge, status=3).stdout
    assay(*words, "--shard", "2/2", "-o", "2.json")
    assay(*merge)


def test_resume_keeps_no_excuse_that_is_no_longer_given(assay):
    assay.rows("check", "cpu", [PASSING, PRODUCT])
    killed = assay.read("rows.json")
    killed["checks"][0] |= {"status": "fail", "known": {"name": "mine", "reason": "it is old"}}
    write_journal(assay, "rows.json", killed, finished=1)
    rows = assay.rows("check", "cpu", [PASSING, PRODUCT], "--resume", status=1)
    assert [(row["status"], "known" in row) for row in rows] == [("fail", False), ("pass", False)]


def test_resume_takes_no_processors_results_from_another_host(assay):
    assay.rows("check", "cpu", [PASSING, PRODUCT])
    killed = assay.read("rows.json")
    killed["run"]["host"] = "another"
    write_journal(assay, "rows.json", killed, finished=1)
    words = ["check", "-d", "cpu", "-o", "rows.json", "--case", PASSING, "--case", PRODUCT]
    assert '"host" was "another"' in assay(*words, "--resume", status=2).stderr


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(SUITE).encode(),
        b'\xef\xbb\xbf{\r\n  "format" : "assay-suite", "checks": [,]\r\n}',
        b'{"format": "assay-known-defects", "version": 9}',
        b'{"header":{"format":"assay-results"}}\n{"begin":0}\n',
        b"\x93NUMPY\x01\x00",
    ],
)
def test_an_export_replaces_none_of_assays_own_files(assay, content):
    assay.rows("check", "cpu", [PASSING])
    (assay.directory / "mine").write_bytes(content)
    assay("export", "rows.json", "--format", "csv", "-o", "mine", status=2)
    assert (assay.directory / "mine").read_bytes() == content


def test_eval_does_not_save_over_its_input(assay):
    np.save(assay.directory / "in.npy", np.ones(3, np.float32))
    (assay.directory / "link.npy").symlink_to("in.npy")
    for name in ("./in.npy", "link.npy"):
        said = assay("eval", "-d", "cpu", "--save", name, "a + a; a=@in.npy", status=2).stderr
        assert "own input" in said
    assert np.load(assay.directory / "in.npy").tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "line",
    [
        "merge rows.json -o whole.json",
        "track add rows.json",
        "export rows.json --format junit -o junit.xml",
        "report rows.json -o page",
    ],
)
def test_a_file_that_cannot_be_written_whole_exits_3_with_the_cause(assay, line):
    assay.rows("check", "cpu", [PASSING], "--shard", "1/1")
    done = subprocess.run(
        [assay.build / "bin/assay", *line.split()],
        cwd=assay.directory,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert done.returncode == 3
    assert "File too large" in done.stderr
    assert "PASS" not in done.stdout


def corrupted(results, chance):
    """The file's text with one piece of evidence removed or corrupted, and which it was."""
    results = copy.deepcopy(results)
    table = results[chance.choice([name for name in ("checks", "benchmarks") if results[name]])]
    row, device = chance.choice(table), chance.choice(results["devices"])

    def drop_device():
        results["devices"].remove(device)
        for name in ("checks", "benchmarks"):
            results[name] = [each for each in results[name] if each["device"] != device["id"]]

    ways = {
        "row": lambda: table.remove(row),
        "table": table.clear,
        "status": lambda: row.pop("status"),
        "another status": lambda: row.update(
            status=chance.choice(["fail", "crash", "timeout", "error", "not_run", "PASS", None])
        ),
        "empty excuse": lambda: row.update(status="fail", known=chance.choice([{}, "", 0, None])),
        "row's device": lambda: row.update(device="cuda:9"),
        "device": lambda: results["devices"].remove(device),
        "device and its rows": drop_device,
        "complete": lambda: results["run"].update(complete=chance.choice([False, None, "yes"])),
        "problem": lambda: results.update(problems=chance.choice([["it went wrong"], [7], "x"])),
    }
    if "processes" in row:
        ways["process"] = row["processes"].pop
        ways["processes"] = lambda: row.pop("processes")
        ways["samples"] = row["processes"][0]["samples_s"].clear
    way = chance.choice([*ways, "end of the file"])
    ways.get(way, lambda: None)()
    text = json.dumps(results)
    return (text if way in ways else text[: chance.randrange(len(text))]), way


def status_of(assay, *words, **variables):
    with assay.start(*words, **variables) as process:
        out, _ = process.communicate()
    return process.returncode, out


def is_green(junit):
    counts = ElementTree.fromstring(junit).attrib
    return counts["failures"] == counts["errors"] == "0"


def test_no_piece_of_a_passing_run_can_be_corrupted_unnoticed(assay):
    """Through each command that gives a verdict on stored results."""
    words = ["-d", "cpu", "-d", "exec:" + str(assay.build / "tests/example_worker")]
    words += [f"--case=a + b; a=f32[{size}]; b=f32[{size}]" for size in (7, 77)]
    assay("check", *words, "--shard", "1/1", "-o", "shard.json")
    assay("run", *words, "--repeats", "2", "-o", "rack/nodes/one", **NO_PYTHON)
    wide = ["--threshold", "10000"]
    judges = {
        "shard.json": [["merge", "shard.json", "-o", "whole.json"]],
        "rack/nodes/one/results.json": [
            ["fleet", "report", "rack"],
            ["compare", "good.json", "rack/nodes/one/results.json", *wide],
            ["compare", "rack/nodes/one/results.json", "good.json", *wide],
        ],
    }
    chance = random.Random(1)
    for name, commands in judges.items():
        good = assay.read(name)
        for row in good["benchmarks"]:
            row["processes"] = [{"samples_s": [1e-3]}, {"samples_s": [1.001e-3]}]
            for doubt in ("timer_disagrees", "above_ceiling"):
                row.pop(doubt, None)
        assay.write_json("good.json", good)
        assay.write_json(name, good)
        export = ["export", name, "--format", "junit"]
        for words in commands:
            assay(*words, **NO_PYTHON)
        assert is_green(assay(*export).stdout)
        for _ in range(120):
            text, way = corrupted(good, chance)
            (assay.directory / name).write_text(text)
            was_failing = way in ("another status", "empty excuse")
            for words in commands:
                # A case that failed before and passes now has healed.
                if not (was_failing and words[:2] == ["compare", name]):
                    assert status_of(assay, *words, **NO_PYTHON)[0] in (1, 2, 3), (way, words)
            status, junit = status_of(assay, *export)
            assert status == 2 or not is_green(junit), way


def test_the_page_has_the_commands_verdict(assay):
    assay.rows("check", "cpu", [PASSING, PRODUCT], "--without", "OpenBLAS")
    results = assay.read("rows.json")
    assay("report", "rows.json", "-o", "page")
    page = assay.directory / "page/index.html"
    assert ">PASS: no findings on cpu; 1 case left out by --without OpenBLAS<" in page.read_text()
    results["checks"].pop()
    assay("report", assay.write_json("cut.json", results), "-o", "page")
    assert '<h1 class="partial">INCOMPLETE' in page.read_text()
    assert "cpu: 2 results were expected, and there are 1" in page.read_text()
