"""Runs the examples' own command lines, with scripted times in place of a GPU's."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml

ROOT = Path(__file__).parents[2]
NIGHTLY = ROOT / "ci/nightly"
OPTIONS = "-d exec:./worker --repeats 3 --case=a+b;a=f32[8];b=f32[8]"


def github_lines():
    steps = yaml.safe_load((NIGHTLY / "github.yml").read_text())["jobs"]["nightly"]["steps"]
    (step,) = [step for step in steps if "nightly.sh" in step.get("run", "")]
    return step["run"], step["env"] | {"GITHUB_SHA": "4f2a"}


def gitlab_lines():
    job = yaml.safe_load((NIGHTLY / "gitlab.yml").read_text())["assay-nightly"]
    return job["script"][-1], job["variables"] | {"CI_COMMIT_SHA": "4f2a"}


@pytest.fixture
def runner(assay):
    """A checkout that is built already."""
    (assay.directory / "ci").symlink_to(ROOT / "ci")
    (assay.directory / "build").symlink_to(assay.build)
    worker = assay.directory / "worker"
    worker.write_text(f"#!/bin/sh\nexec {sys.executable} {ROOT}/harness/tests/scripted_worker.py\n")
    worker.chmod(0o755)

    def run_job(example, entry, options=OPTIONS):
        lines, variables = example()
        variables |= {
            "ASSAY_OPTIONS": options,
            "HOME": str(assay.directory / "home"),
            "REAL_WORKER": str(assay.build / "tests/example_worker"),
            "SCRIPT": json.dumps({"8": [entry]}),
        }
        # Runs are told apart by the second in which they started.
        time.sleep(1)
        return subprocess.run(
            ["bash", "-e", "-c", lines], cwd=assay.directory, env=assay.environment | variables
        ).returncode

    return run_job


def runs(assay):
    listing = assay("track", "list", "--json", "--history", "home/assay/history.db").stdout
    return json.loads(listing)["runs"]


@pytest.mark.parametrize("example", [github_lines, gitlab_lines])
def test_a_first_night_is_undecided_an_equal_one_passes_and_a_slower_one_fails(
    assay, runner, example
):
    assert [runner(example, microseconds) for microseconds in (100, 100, 120)] == [3, 0, 1]
    out = assay.directory / "nightly"
    assert "+20.0%" in (out / "gate.md").read_text()
    assert JUnitXml.fromfile(str(out / "junit.xml")).tests == 3
    assert "FAIL" in (out / "index.html").read_text().partition("</title>")[0]
    assert [run["labels"] for run in runs(assay)] == [{"commit": "4f2a"}] * 3


def test_a_finding_fails_the_night_and_a_night_without_a_run_adds_nothing(assay, runner):
    assert runner(github_lines, "wrong") == 1
    assert runner(github_lines, "wrong") == 1
    assert runner(github_lines, 100, "-d opencl:no-such-card") == 3
    assert runner(github_lines, 100, "--level huge") == 2
    assert [run["cases"] for run in runs(assay)] == [2, 2, 0]
    assert not (assay.directory / "nightly/gate.md").exists()
