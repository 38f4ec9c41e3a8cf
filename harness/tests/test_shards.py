"""Merged shards equal one run, and nothing else merges."""

import pytest

CHECK = ["check", "-d", "cpu", "--level", "smoke", "--suite", "mapreduce"]
SMALL = ["check", "-d", "cpu", *(f"--case=a + b; a=f32[{n}]; b=f32[{n}]" for n in (7, 8, 9))]
EXHAUSTIVE = ["accuracy", "-d", "cpu", "--exhaustive", "--dtype", "f16"]
EXHAUSTIVE += ["--function", "sin", "--function", "exp", "--function", "sqrt"]
NO_REPORT = {"ASSAY_PYTHON": "/no/python"}


def shards(assay, words, count):
    names = [f"part-{index}.json" for index in range(1, count + 1)]
    for index, name in enumerate(names, 1):
        assay(*words, "--shard", f"{index}/{count}", "-o", name, **NO_REPORT)
    return names


def change(assay, name, edit):
    results = assay.read(name)
    edit(results)
    assay.write_json(name, results)


@pytest.mark.parametrize(("words", "count"), [(CHECK, 3), (EXHAUSTIVE, 2), (SMALL, 5)])
def test_merged_shards_equal_one_run(assay, words, count):
    assay(*words, "-o", "one.json", **NO_REPORT)
    names = shards(assay, words, count)
    assay("merge", *reversed(names), "-o", "whole.json", **NO_REPORT)
    one, whole = assay.read("one.json"), assay.read("whole.json")
    sizes = [len(assay.read(name)["checks"]) for name in names]
    assert sum(sizes) == len(one["checks"])
    assert max(sizes) - min(sizes) <= 2
    for results in (one, whole):
        for key in ("started", "seconds", "shards"):
            results["run"].pop(key, None)
    assert whole == one


def test_a_missing_shard_is_named(assay):
    first, _, third = shards(assay, SMALL, 3)
    said = assay("merge", first, third, "-o", "whole.json", status=3)
    assert "1 of 3 shards missing: 2" in said.stdout + said.stderr
    assert assay.read("whole.json")["run"]["complete"] is False


def test_a_finding_names_its_host(assay):
    def fail_elsewhere(results):
        results["run"]["host"] = "node9"
        results["checks"][0].update(status="fail", message="it is wrong")

    names = shards(assay, SMALL, 2)
    change(assay, names[1], fail_elsewhere)
    assert "on node9, it is wrong" in assay("merge", *names, "-o", "whole.json", status=1).stdout


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda results: results["run"].update(seed=2), "seed"),
        (lambda results: results["run"]["shard"].update(index=1), "are both shard 1"),
        (lambda results: results["run"]["shard"].update(count=3), "count"),
        (lambda results: results["run"].pop("shard"), "is no shard"),
        (lambda results: results["devices"][0].update(driver="other"), "driver"),
    ],
)
def test_parts_of_other_runs_are_refused(assay, edit, message):
    names = shards(assay, SMALL, 2)
    change(assay, names[1], edit)
    assert message in assay("merge", *names, "-o", "whole.json", status=2).stderr
    assert not (assay.directory / "whole.json").exists()


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "1/0", "a/b", "1/2/3", "-1/2"])
def test_a_bad_shard_is_refused(assay, shard):
    assert "--shard" in assay(*SMALL, f"--shard={shard}", status=2).stderr
