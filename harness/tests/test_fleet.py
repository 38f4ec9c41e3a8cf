"""The fleet's verdict, on nodes whose results are made up. test_slurm.py has the jobs."""

import json
import random
import shlex
import shutil
import subprocess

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


def test_an_outlier_lists_its_slowest_cases_first(fleet):
    order = [3, 11, 0, 7, 9, 1, 10, 4, 8, 2, 6, 5]
    fleet.add(4, ratio=lambda gpu, number: 2 ** (1 + order[number]) if gpu == 1 else 1)
    fleet.judge(status=1)
    slow = fleet.verdict["nodes"][3]["devices"][1]["slow"]
    assert [each["measure"] for each in slow] == [case(number) for number in (1, 6, 4, 8, 3)]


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
def test_a_node_without_results_does_not_pass_and_is_not_drained(fleet, content, words):
    if content:
        (fleet.folder("gpu9") / "results.json").write_text(content)
    fleet.folder("gpu9")
    fleet.judge(status=3)
    assert words in fleet.said.stdout
    assert fleet.drains() == []


def test_cases_that_did_not_run_leave_a_gpu_unreported(fleet):
    fleet.add(5, check(99, "not_run", message="the run was stopped"))
    assert fleet.judge(status=3) == {("gpu5", uuid(5, 0)): "unreported"}


def test_text_is_escaped_in_commands_and_on_the_page(fleet):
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


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


PROCESSOR = card(id="cpu", backend="cpu", uuid=None, capabilities={"gpu": False})


@pytest.mark.parametrize(
    ("devices", "status"), [([], 3), (["opencl"], 3), (["opencl:0"], 3), (["cpu"], 0)]
)
def test_nodes_without_gpus_pass_only_if_none_was_asked_for(assay, devices, status):
    fleet = Fleet(assay)
    document = results(check(device="cpu"), devices=[PROCESSOR], selection={"devices": devices})
    for host in "abc":
        (fleet.folder(host) / "results.json").write_text(json.dumps(document))
    fleet.judge(status=status)
    assert "on 3 nodes; no GPU was judged" in fleet.verdict["summary"]


def time_by_wall(fleet, node, *, cases=CASES, **facts):
    """Adds a node of which the first `cases` on each GPU are wall times, and twice as long."""
    fleet.add(node, ratio=lambda gpu, number: 2 if number < cases else 1, **facts)

    def mark(document):
        for place, row in enumerate(document["benchmarks"]):
            row.update({"timer": "wall"} if place % CASES < cases else {})

    edit(fleet.folder(f"gpu{node}") / "results.json", mark)


def test_wall_times_are_not_compared_with_device_times(fleet):
    time_by_wall(fleet, 4)
    time_by_wall(fleet, 5, cases=2)
    assert fleet.judge() == {}
    assert "the speed of Example GPU under cuda (wall time) is not judged" in fleet.said.stdout
    assert f"the speed of {GPUS} devices was not judged" in fleet.verdict["summary"]


def test_a_reference_of_wall_times_cannot_pass_a_slow_fleet(assay):
    wall, slow = Fleet(assay, "wall"), Fleet(assay, "slow")
    for node in range(1, 3):
        time_by_wall(wall, node)
    assert wall.judge() == {}
    assert wall.verdict["kinds"][0]["against"] == ["each other"]
    slow.add_healthy(range(1, 3), ratio=lambda gpu, number: 1.5)
    slow.judge("--reference", "wall/fleet.json", status=3)
    assert "no GPU could be held against the reference" in slow.said.stdout


def test_nodes_of_the_reference_must_report_unless_others_are_named(fleet, assay):
    fleet.judge()
    again, others = Fleet(assay, "again"), Fleet(assay, "others")
    again.add_healthy(range(1, 8))
    again.judge("--reference", "rack/fleet.json", status=3)
    assert "MISSING     gpu8" in again.said.stdout
    named = ",".join(f"gpu{node}" for node in range(1, 8))
    again.judge("--reference", "rack/fleet.json", "--nodes", named)
    again.judge("--nodes", "gpu1,gpu9", status=3)
    others.add_healthy(range(11, 14))
    others.judge("--reference", "rack/fleet.json")


def test_a_reference_of_other_models_does_not_pass(fleet, assay):
    fleet.judge()
    others = Fleet(assay, "others")
    others.add_healthy(range(11, 14), name="Newer GPU")
    others.judge("--reference", "rack/fleet.json", status=3)


@pytest.mark.parametrize(("device", "status"), [("opencl:nvidia", 3), ("cuda", 3), ("cuda:0", 0)])
def test_cards_are_counted_unless_one_is_picked(assay, device, status):
    fleet = Fleet(assay)
    fleet.add_healthy(range(3), gpus=[0])
    for node in range(3):
        path = fleet.folder(f"gpu{node}") / "results.json"
        edit(path, lambda each: each["run"].update(selection={"devices": [device]}))
    plan = {"format": "assay-fleet-plan", "version": 1, "job_name": "j", "working_directory": "/"}
    nodes = {f"gpu{node}": {"gpus": 2} for node in range(3)}
    plan |= {"options": [f"--device={device}"], "sbatch": [], "nodes": nodes}
    assay.write_json("rack/plan.json", plan)
    fleet.judge(status=status)


def test_half_of_the_nodes_cannot_lose_a_card_unnoticed(assay):
    fleet = Fleet(assay)
    fleet.add(1)
    fleet.add(2, gpus=range(3))
    assert fleet.judge(status=3) == {("gpu2", None): "unreported"}
    edit(fleet.folder("gpu2") / "results.json", lambda each: each["run"].update(expect=["cuda=3"]))
    fleet.judge()


def test_a_node_cannot_lose_a_backend_unnoticed(assay):
    fleet = Fleet(assay)
    for node, backends in enumerate([["cuda", "opencl"], ["cuda"]]):
        devices = [card(id=f"{each}:0", backend=each, uuid=uuid(node, 0)) for each in backends]
        document = results(*(check(device=each["id"]) for each in devices), devices=devices)
        (fleet.folder(f"gpu{node}") / "results.json").write_text(json.dumps(document))
    fleet.judge(status=3)
    assert "gpu1: only 0 of its 1 GPUs ran under opencl" in fleet.said.stdout


@pytest.mark.parametrize(
    "change",
    [
        {"level": "smoke"},
        {"seed": 2},
        {"selection": {"patterns": ["sum"]}},
        {"selection": {"devices": ["cuda:0"]}},
        {"without": ["cuBLAS"]},
    ],
)
def test_a_node_that_did_another_job_is_incomplete(fleet, change):
    edit(fleet.folder("gpu3") / "results.json", lambda each: each["run"].update(change))
    fleet.judge(status=3)
    assert "gpu3: its job differs from that of gpu" in fleet.said.stdout


def test_a_node_that_is_left_over_from_the_last_round_is_incomplete(fleet):
    again = {"replaces": "2026-01-01T02:00:00Z", "started": "2026-01-02T02:00:00Z"}
    for node, status in zip(range(1, 9), [0, 0, 0, 3, 3, 3, 3, 0], strict=True):
        edit(fleet.folder(f"gpu{node}") / "results.json", lambda each: each["run"].update(again))
        fleet.judge(status=status)
        assert ("gpu8: its results are left over" in fleet.said.stdout) == bool(status)


def test_one_machine_cannot_report_for_two(fleet):
    fleet.add(3, host="gpu4")
    fleet.judge(status=3)
    assert "is also in the results of gpu3" in fleet.said.stdout


def test_no_piece_of_a_passing_fleet_can_be_corrupted_unnoticed(fleet, assay):
    fleet.judge()
    (assay.directory / "rack/fleet.json").rename(assay.directory / "before.json")
    chance = random.Random(1)

    def drop_card(each):
        lost = each["devices"].pop(chance.randrange(GPUS))["id"]
        each["benchmarks"] = [row for row in each["benchmarks"] if row["device"] != lost]

    def set_status(each):
        status = chance.choice(["fail", "crash", "unsupported", "not_run", "fine"])
        chance.choice(each["benchmarks"]).update(status=status)

    ways = [
        lambda path: shutil.rmtree(path.parent),
        lambda path: path.unlink(),
        lambda path: path.write_text(path.read_text()[: chance.randrange(1000)]),
        lambda path: path.with_suffix(".json.journal").touch(),
        lambda path: path.with_name("summary.json").write_text("{"),
        lambda path: edit(path, drop_card),
        lambda path: edit(path, set_status),
        lambda path: edit(path, lambda each: each["benchmarks"].pop(chance.randrange(CASES))),
        lambda path: edit(path, lambda each: chance.choice(each["benchmarks"]).pop("processes")),
        lambda path: edit(path, lambda each: each["run"].update(complete=False)),
    ]
    for way in ways * 5:
        node = chance.randrange(1, 9)
        way(fleet.folder(f"gpu{node}") / "results.json")
        with assay.start("fleet", "report", "rack", "--reference=before.json", **NO_REPORT) as ran:
            ran.communicate()
        assert ran.returncode in (1, 3), ways.index(way)
        shutil.rmtree(fleet.folder(f"gpu{node}"))
        fleet.add(node)
    fleet.judge("--reference", "before.json")


NODE = ["fleet", "node", "-o", "rack", "-d", "cpu", "--level", "smoke"]


def test_a_second_run_of_a_node_replaces_no_finding(assay):
    assay(*NODE, "--case", "a; a=f32[3]; raises=shape", status=1, SLURMD_NODENAME="one")
    said = assay(*NODE, "--case", "a; a=f32[3]", status=1, SLURMD_NODENAME="one").stderr
    assert "a second run must not replace" in said
    assert Fleet(assay).judge(status=1) == {("one", None): "failed"}


def test_a_second_run_of_a_node_misses_the_cards_of_the_first(assay):
    Fleet(assay).add(1, gpus=[0])
    for _ in range(2):
        said = assay(*NODE, "--case", "a; a=f32[3]", status=3, SLURMD_NODENAME="gpu1").stderr
        assert f"{uuid(1, 0)} was there in an earlier run" in said


def test_a_summary_stands_only_with_its_results(assay):
    assay(*NODE, "--case", "a; a=f32[3]", SLURMD_NODENAME="one")
    fleet = Fleet(assay)
    path = fleet.folder("one") / "results.json"
    edit(path, lambda each: each["checks"][0].update(status="fail"))
    fleet.judge(status=1)
    path.unlink()
    fleet.judge(status=3)


def test_hosts_that_differ_only_in_their_domain_have_a_folder_each(assay):
    source = assay.directory / "uname.c"
    source.write_text("""#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
int uname(struct utsname *u) { memset(u, 0, sizeof *u); return !strcpy(u->nodename, getenv("H")); }
""")
    library = source.with_suffix(".so")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    hosts = ["gpu01.rack1", "gpu01.rack2"]
    for host in hosts:
        assay(*NODE, "--case", "a; a=f32[3]", LD_PRELOAD=str(library), H=host)
    assert sorted(path.name for path in (assay.directory / "rack/nodes").iterdir()) == hosts
