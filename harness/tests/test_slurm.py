"""`assay fleet` and the examples in ci/slurm, on real Slurm daemons."""

import getpass
import json
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from slurm import NODES, Cluster, wait_until

EXAMPLES = Path(__file__).parents[2] / "ci/slurm"
JOB = ["-d", "cpu", "--case", "a + b; a=f32[77]; b=f32[77]", "--repeats", "1"]


@pytest.fixture(scope="module")
def daemons():
    # Not pytest's tmp_path, which can be too long for a Unix socket.
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder:
        slurm = Cluster(Path(folder))
        try:
            slurm.start()
            yield slurm
        finally:
            slurm.stop()
            print((slurm.folder / "daemons.log").read_text())


@pytest.fixture
def cluster(daemons, assay):
    assay.environment.update(daemons.variables, ASSAY_PYTHON="/no/python")
    yield daemons
    daemons("scancel", "--user", getpass.getuser())
    daemons("scontrol", "update", "NodeName=" + ",".join(NODES), "State=RESUME", check=False)
    wait_until(lambda: daemons.states() == ["idle"] * len(NODES))


def states(assay, folder="rack"):
    verdict = json.loads((assay.directory / folder / "fleet.json").read_text())
    return {node["host"]: node["state"] for node in verdict["nodes"]}


def job_numbers(assay):
    plan = json.loads((assay.directory / "rack/plan.json").read_text())
    return {name: node.get("job") for name, node in plan["nodes"].items()}


def occupy(cluster, node):
    cluster("sbatch", "--nodelist", node, "--output=/dev/null", "--wrap=sleep 600")
    wait_until(lambda: cluster.jobs() == ["RUNNING"])


def test_the_daemons_listen_only_on_loopback(cluster):
    assert [address.split(":")[0] for address in cluster.addresses()] == ["127.0.0.1"] * 4


def test_each_node_gets_one_job_whatever_the_folder_is_called(cluster, assay):
    folder = "it's 100%j $(id) `id`"
    said = assay("fleet", "--partition", "main", "-o", folder, *JOB).stdout
    assert "PASS" in said
    assert states(assay, folder) == {"n1": "pass", "n2": "pass"}
    for node in ("n1", "n2"):
        assert assay.read(f"{folder}/nodes/{node}/results.json")["checks"][0]["status"] == "pass"
        assert "PASS" in (assay.directory / folder / "nodes" / node / "job.log").read_text()


def test_a_job_gets_all_the_gpus_of_its_node(cluster, assay):
    assay("fleet", "--nodes", "n3", "-o", "rack", *JOB)
    assert (
        assay.read("rack/nodes/n3/results.json")["run"]["machine"]["cuda_visible_devices"] == "0,1"
    )


def test_a_retry_runs_only_the_missing_node(cluster, assay):
    cluster("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=new")
    said = assay("fleet", "--nodes", "n[1-2]", "-o", "rack", *JOB, status=3).stdout
    assert "n2: it got no job, since Slurm has it as drained" in said
    assert states(assay) == {"n1": "pass", "n2": "missing"}
    first = job_numbers(assay)
    assert "same job" in assay("fleet", "--retry", "-o", "rack", "--seed", "2", status=2).stderr
    cluster("scontrol", "update", "NodeName=n2", "State=RESUME")
    assay("fleet", "--retry", "-o", "rack")
    assert states(assay) == {"n1": "pass", "n2": "pass"}
    assert job_numbers(assay)["n1"] == first["n1"]


def test_a_finding_is_never_retried_and_nothing_is_drained(cluster, assay):
    # This compiler turns + into - on every node but n1.
    compiler = assay.directory / "cc"
    compiler.write_text("""#!/bin/sh
[ "$SLURMD_NODENAME" = n1 ] || for w; do [ -f "$w" ] && sed -i 's/v0 + v1/v0 - v1/' "$w"; done
exec cc "$@"
""")
    compiler.chmod(0o755)
    variables = {"ASSAY_CC": str(compiler), "XDG_CACHE_HOME": "/dev/null/none"}
    said = assay("fleet", "--nodes", "n[1-2]", "-o", "rack", *JOB, status=1, **variables).stdout
    assert states(assay) == {"n1": "pass", "n2": "failed"}
    first = job_numbers(assay)
    assay("fleet", "--retry", "-o", "rack", status=1)
    assert job_numbers(assay) == first
    assert not any("drain" in state for state in cluster.states())
    (drain,) = [line for line in said.splitlines() if "scontrol update" in line]
    cluster("sh", "-c", drain)
    assert cluster.states()[1].startswith("drain")


def test_a_job_that_does_not_start_is_cancelled(cluster, assay):
    occupy(cluster, "n2")
    said = assay("fleet", "--nodes", "n2", "--wait", "0.02", "-o", "rack", *JOB, status=3).stdout
    assert "did not start in 0.02 minutes" in said
    assert cluster.jobs() == ["RUNNING"]


def test_a_retry_waits_for_the_jobs_of_an_interrupted_run(cluster, assay):
    occupy(cluster, "n2")
    with assay.start("fleet", "--nodes", "n2", "-o", "rack", *JOB) as process:
        wait_until(lambda: "PENDING" in cluster.jobs() and job_numbers(assay)["n2"])
        process.send_signal(signal.SIGINT)
        assert "Jobs may still be running" in process.communicate()[1]
    assert process.returncode == 3
    first = job_numbers(assay)
    cluster("scancel", "--state=RUNNING", "--user", getpass.getuser())
    assay("fleet", "--retry", "-o", "rack")
    assert job_numbers(assay) == first


def test_a_job_that_is_killed_leaves_its_node_incomplete(cluster, assay):
    burn = ["--minutes", "5", "--memory", "0.2"]
    with assay.start("fleet", "--nodes", "n1", "-o", "rack", *JOB, *burn) as process:
        wait_until((assay.directory / "rack/nodes/n1/burn/results.json.journal").exists)
        cluster("scancel", "--full", "--signal=KILL", job_numbers(assay)["n1"])
        assert "--retry" in process.communicate()[0]
    assert process.returncode == 3
    assert states(assay) == {"n1": "incomplete"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--nodes", "n[1-4]"], "Slurm has no node 'n4'"),
        (["--nodes", "n[1-"], "n[1-"),
        (["--nodes=--help"], "--nodes must be a list"),
        (["--partition", "none"], "no node in the partition 'none'"),
        (["--nodes", "n1", "--case", "sum("], "sum("),
    ],
)
def test_bad_input_submits_nothing(cluster, assay, words, message):
    assert message in assay("fleet", "-o", "rack", *words, status=2).stderr
    assert cluster.jobs() == []
    assert not (assay.directory / "rack").exists()


def run_example(assay, *words, **variables):
    variables = assay.environment | {"ASSAY": str(assay.build / "bin/assay")} | variables
    return subprocess.run(words, cwd=assay.directory, env=variables, capture_output=True, text=True)


def test_a_job_array_of_shards_merges(cluster, assay):
    cases = [f"--case=a + b; a=f32[{n}]; b=f32[{n}]" for n in range(1, 8)]
    words = ["--wait", "--array=1-3", EXAMPLES / "shard.sh", "parts", "check", "-d", "cpu", *cases]
    assert run_example(assay, "sbatch", *words).returncode == 0
    assay("merge", *(assay.directory / "parts").glob("*/shard.json"), "-o", "whole.json")
    assert len(assay.read("whole.json")["checks"]) == len(cases)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["-d", "cpu", "--case", "a; a=f32[7]"], None),
        (["-d", "cpu", "--case", "a; a=f32[7]", "--expect", "cpu=2"], "assay: INCOMPLETE"),
        (
            [
                "-d",
                "cpu",
                "--case",
                'custom("for (volatile int on = 1; on;) {} return a;", a); a=f32[3]',
            ],
            "assay: no verdict in 5 s",
        ),
    ],
)
def test_the_health_check_drains_its_own_node(cluster, assay, words, reason):
    variables = {
        "SLURMD_NODENAME": "n1",
        "STATE_DIR": "state",
        "LIMIT": "5" if reason and "5 s" in reason else "50",
    }
    done = run_example(assay, EXAMPLES / "health-check.sh", *words, **variables)
    assert (done.returncode == 0) == (reason is None)
    assert cluster(
        "sinfo", "--noheader", "--nodes=n1", "--partition=main", "--format=%E"
    ).startswith(reason or "none")
