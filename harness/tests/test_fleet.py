"""The fleet's verdict, on nodes whose results are made up. test_slurm.py has the jobs."""

import json
import random
import shlex

import pytest
from synthetic import HOSTILE, card, case, check, noisy_timing, results

GPUS, CASES = 4, 12
NO_REPORT = {"ASSAY_PYTHON": "/no/python"}


def uuid(node, gpu):
    return f"{node:04d}{gpu:04d}-aaaa-bbbb-cccc-dddddddddddd"


class Fleet:
    def __init__(self, assay, name="rack", seed=1):
        self.assay, self.name, self.chance = assay, name, random.Random(seed)

    def folder(self, host):
        path = self.assay.directory / self.name / "nodes" / host
        path.mkdir(parents=True, exist_ok=True)
        return path

    def add(self, node, *rows, gpus=range(GPUS), ratio=lambda gpu, case: 1, host=None, **facts):
        devices = [card(gpu, uuid=uuid(node, gpu), **facts) for gpu in gpus]
        timings = [
            noisy_timing(self.chance, number, ratio(gpu, number), device=f"cuda:{gpu}")
            for gpu in gpus
            for number in range(CASES)
        ]
        document = results(*rows, *timings, devices=devices)
        (self.folder(host or f"gpu{node}") / "results.json").write_text(json.dumps(document))

    def add_healthy(self, nodes, **facts):
        for node in nodes:
            self.add(node, **facts)

    def judge(self, *words, status=0, variables=NO_REPORT):
        self.said = self.assay("fleet", "report", self.name, *words, status=status, **variables)
        self.verdict = json.loads((self.assay.directory / self.name / "fleet.json").read_text())
        return {
            (node["host"], device.get("uuid")): device["state"]
            for node in self.verdict["nodes"]
            for device in node["devices"]
            if device["state"] != "pass"
        }

    def drains(self):
        return [shlex.split(node["drain"]) for node in self.verdict["nodes"] if "drain" in node]


@pytest.fixture
def fleet(assay):
    made = Fleet(assay)
    made.add_healthy(range(1, 9))
    return made


@pytest.mark.parametrize("seed", range(5))
def test_healthy_nodes_pass(assay, seed):
    fleet = Fleet(assay, seed=seed)
    fleet.add_healthy(range(20))
    assert fleet.judge() == {}
    assert "PASS: no findings, among 80 GPUs on 20 nodes" in fleet.said.stdout
    assert fleet.verdict["kinds"][0]["against"] == ["each other"]


def test_a_failed_gpu_is_named_by_host_and_uuid_with_a_drain_command(fleet):
    fleet.add(3, check(99, "fail", device="cuda:2", message="a bit is wrong"))
    assert fleet.judge(status=1) == {("gpu3", uuid(3, 2)): "failed"}
    assert f"gpu3  cuda:2  {uuid(3, 2)}" in fleet.said.stdout
    (drain,) = fleet.drains()
    assert drain[:4] == ["scontrol", "update", "NodeName=gpu3", "State=DRAIN"]
    assert uuid(3, 2) in drain[4]


@pytest.mark.parametrize("slow_cases", [[5], range(CASES)])
def test_an_outlier_is_slow_and_beyond_the_scatter(fleet, slow_cases):
    fleet.add(4, ratio=lambda gpu, number: 1.15 if gpu == 1 and number in slow_cases else 1)
    assert fleet.judge(status=1) == {("gpu4", uuid(4, 1)): "outlier"}
    assert "slower than its like" in fleet.said.stdout
    assert fleet.judge("--threshold", "25") == {}


def test_a_fast_gpu_or_a_slower_model_is_no_outlier(fleet):
    fleet.add(4, ratio=lambda gpu, number: 0.7 if gpu == 1 else 1)
    fleet.add(9, ratio=lambda gpu, number: 3, name="Older GPU")
    assert fleet.judge() == {}
    assert "the speed of Older GPU under cuda is not judged" in fleet.said.stdout


def test_an_outlier_says_how_it_differs(fleet):
    fleet.add(4, ratio=lambda gpu, number: 1.3, driver="535.1")
    assert len(fleet.judge(status=1)) == GPUS
    assert "driver 535.1, where most have 550.54" in fleet.said.stdout


def test_a_reference_shows_a_fleet_that_is_slow_as_a_whole(fleet, assay):
    fleet.judge()
    slow = Fleet(assay, "slow")
    slow.add_healthy(range(1, 9), ratio=lambda gpu, number: 1.2)
    assert slow.judge() == {}
    assert len(slow.judge("--reference", "rack/fleet.json", status=1)) == 8 * GPUS
    assert "suspect what they share" in slow.said.stdout


def test_a_gpu_that_left_its_bus_is_unreported(fleet, assay):
    fleet.judge()
    (assay.directory / "rack/fleet.json").rename(assay.directory / "before.json")
    fleet.add(2, gpus=[0, 1, 3])
    assert fleet.judge(status=3) == {("gpu2", None): "unreported"}
    assert fleet.judge("--reference", "before.json", status=3) == {
        ("gpu2", uuid(2, 2)): "unreported"
    }
    assert [drain[2] for drain in fleet.drains()] == ["NodeName=gpu2"]


@pytest.mark.parametrize(
    ("content", "words"), [(None, "it left no results"), ('{"format": "assay-res', "cut short")]
)
def test_a_node_without_results_is_no_pass_and_is_not_drained(fleet, content, words):
    if content:
        (fleet.folder("gpu9") / "results.json").write_text(content)
    fleet.folder("gpu9")
    fleet.judge(status=3)
    assert words in fleet.said.stdout
    assert fleet.drains() == []


def test_cases_that_did_not_run_leave_a_gpu_unreported(fleet):
    fleet.add(5, check(99, "not_run", message="the run was stopped"))
    assert fleet.judge(status=3) == {("gpu5", uuid(5, 0)): "unreported"}


def test_text_stays_text_in_commands_and_on_the_page(fleet):
    for node, text in enumerate(HOSTILE, 1):
        fleet.add(node, check(99, "fail", cause=text + "$(id)", message=text), name=text)
    fleet.add(20, check(99, "fail"), host="ALL")
    fleet.judge(status=1, variables={})
    assert [len(drain) for drain in fleet.drains()] == [5] * len(HOSTILE)
    assert "\x1b" not in fleet.said.stdout
    assert "\nPASS" not in fleet.said.stdout
    page = (fleet.assay.directory / "rack/index.html").read_text()
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert" in page


def test_the_page_can_be_made_elsewhere(fleet, assay):
    fleet.add(4, ratio=lambda gpu, number: 1.3 if gpu == 1 and number == 0 else 1)
    fleet.judge(status=1)
    assay("report", "rack/fleet.json", "-o", "page")
    page = (assay.directory / "page/index.html").read_text()
    assert uuid(4, 1) in page
    assert case(0) in page
    assert list((assay.directory / "page").glob("*.png"))


@pytest.mark.parametrize(("rates", "scatter"), [([3e12], "-"), ([3e12, 3.3e12], "7.1%")])
def test_the_page_gives_a_scatter_only_of_several_gpus(assay, rates, scatter):
    fleet = Fleet(assay)
    for node, rate in enumerate(rates):
        fleet.add(node, gpus=[0], ceilings={"copy_bytes_per_s": rate})
    fleet.judge(variables={})
    assert f"</td><td>{scatter}</td></tr>" in (assay.directory / "rack/index.html").read_text()


def test_a_node_runs_without_slurm(assay):
    words = ["-d", "cpu", "--case", "a + b; a=f32[77]; b=f32[77]", "--repeats", "1"]
    burn = ["--minutes", "0.01", "--memory", "0.2"]
    assay("fleet", "node", "-o", "rack", *words, *burn, SLURMD_NODENAME="alone", **NO_REPORT)
    assert assay.read("rack/nodes/alone/results.json")["benchmarks"]
    assert assay.read("rack/nodes/alone/burn/results.json")["checks"]
    assert Fleet(assay).judge() == {}


def test_a_node_without_the_devices_says_why(assay):
    words = ["-d", "cuda:63", "--case", "a; a=f32[7]"]
    assay("fleet", "node", "-o", "rack", *words, status=3, SLURMD_NODENAME="bare")
    fleet = Fleet(assay)
    fleet.judge(status=3)
    assert "cuda:63" in fleet.said.stdout


def test_bad_input_is_refused_and_nothing_is_lost(fleet, assay):
    assert "has no node's folder" in assay("fleet", "report", "nowhere", status=2).stderr
    assert "has a fleet already" in assay("fleet", "--nodes", "a", "-o", "rack", status=2).stderr
    assert "no plan.json" in assay("fleet", "--retry", "-o", "rack", status=2).stderr
    assert "which nodes" in assay("fleet", "-o", "fresh", status=2).stderr
    (assay.directory / "rack/fleet.json").write_text("mine")
    assert "left alone" in assay("fleet", "report", "rack", status=2).stderr
    assert (assay.directory / "rack/fleet.json").read_text() == "mine"
