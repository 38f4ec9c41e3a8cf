"""`assay health` on each state of the stand-in for NVML, and on made-up kernel logs."""

import json
from pathlib import Path

import jsonschema
import pytest

from conftest import BUILD, SCHEMA, Assay

FIRST, SECOND = "0000:08:00.0", "0000:09:00.0"
OLD_DRIVER = {"LD_LIBRARY_PATH": str(BUILD / "tests/mock_old_nvml")}
STATUSES = {"reset": 1, "replace": 1, "unknown": 3}
CARD_SCHEMA = {"$defs": SCHEMA["$defs"], "$ref": "#/$defs/card_health"}


def write_log(root: Path, *messages: str) -> None:
    (root / "dev").mkdir(exist_ok=True)
    lines = (f"4,{number},1000,-;{message}\n" for number, message in enumerate(messages))
    (root / "dev/kmsg").write_text("".join(lines))


def xid(code: int, bus: str = "08") -> str:
    return f"NVRM: Xid (PCI:0000:{bus}:00): {code}, pid=7, name=python, some words"


def add_module_card(root: Path, address: str, minor: int, excluded: str = "No") -> Path:
    """Returns the card's device file."""
    folder = root / "proc/driver/nvidia/gpus" / address
    folder.mkdir(parents=True)
    (folder / "information").write_text(f"Device Minor: \t {minor}\nGPU Excluded:\t {excluded}\n")
    node = root / f"dev/nvidia{minor}"
    node.touch()
    return node


@pytest.fixture
def machine(mock_driver: Assay) -> Assay:
    write_log(mock_driver.directory, "Linux version 6.8")
    return mock_driver


def survey(assay: Assay, words: str, *options: str, status: int = 0, **variables: str) -> dict:
    said = assay("health", "--json", *options, status=status, MOCK_NVML=words, **variables)
    document = json.loads(said.stdout)
    assert document["verdict"] == {0: "pass", 1: "fail", 3: "incomplete"}[status]
    for card in document["cards"]:
        jsonschema.validate(card, CARD_SCHEMA)
    return document


def states(card: dict) -> dict[str, str]:
    """Only those that are neither ok nor absent."""
    checks = card["checks"].items()
    return {key: each["state"] for key, each in checks if each["state"] not in ("ok", "absent")}


def test_healthy_cards_pass_and_are_named(machine: Assay) -> None:
    said = machine("health", "--strict", "--expect", "cuda=2").stdout
    assert said.endswith("PASS: no findings on 2 cards\n")
    assert f"{SECOND}  Mock H100  GPU-a0a0a0a0-a0a0" in said
    assert "serial 1650000000002" in said


@pytest.mark.parametrize(
    ("words", "check", "state", "message"),
    [
        ("remap_failed", "row_remaps", "replace", "has failed"),
        ("remap_failed remap_pending", "row_remaps", "replace", "has failed"),
        ("remap_pending", "row_remaps", "reset", "pending"),
        ("remaps_uncorrectable=511", "row_remaps", "watch", "511"),
        ("remaps_uncorrectable=512", "row_remaps", "replace", "512"),
        ("remaps_correctable=600", "row_remaps", "ok", "600"),
        ("retires_pages", "row_remaps", "absent", "does not have"),
        ("mig remap_failed=error:3", "row_remaps", "skipped", "MIG"),
        ("retires_pages pages_pending", "retired_pages", "reset", "waiting"),
        ("retires_pages pages_single=59", "retired_pages", "ok", "59"),
        ("retires_pages pages_double=1", "retired_pages", "watch", "double-bit"),
        ("retires_pages pages_single=58 pages_double=2", "retired_pages", "replace", "60"),
        ("retires_pages pages_single=5000", "retired_pages", "replace", "5000"),
        ("uncorrected=1", "ecc", "reset", "uncorrected"),
        ("uncorrected=1 corrected=error:999", "ecc", "reset", "uncorrected"),
        ("corrected=100000", "ecc", "ok", "100000"),
        ("ecc=0 corrected=error:3 uncorrected=error:3", "ecc", "absent", "off"),
        ("ecc=error:3 corrected=error:3 uncorrected=error:3", "ecc", "absent", "does not have"),
        ("corrected=error:3 uncorrected=error:3", "ecc", "skipped", "no counts"),
        ("sram", "sram_threshold", "replace", "threshold"),
        ("sram=error:4", "sram_threshold", "skipped", "root"),
        ("sram=error:25", "sram_threshold", "skipped", "driver"),
        ("sram=error:3", "sram_threshold", "absent", "does not have"),
        ("xid=48", "xid", "reset", "Xid 48"),
        ("xid=13", "xid", "ok", "none"),
        ("recovery=1", "recovery_action", "reset", "reset of the card"),
        ("recovery=2", "recovery_action", "reset", "reboot"),
        ("recovery=77", "recovery_action", "reset", "77"),
        ("recovery=error:3", "recovery_action", "skipped", "driver"),
        ("inforom=error:14", "inforom", "replace", "corrupt"),
        ("inforom=error:3", "inforom", "absent", "does not have"),
        ("width=8", "pcie_width", "watch", "x8 of x16"),
        ("width=8 pstate=error:3", "pcie_width", "watch", "x8 of x16"),
        ("width=8 pstate=8", "pcie_width", "ok", "idle"),
        ("width=8 max_width=8", "pcie_width", "ok", "x8 of x8"),
        ("replays=8", "pcie_replays", "ok", "8"),
        ("replays=4000000000", "pcie_replays", "watch", "a minute"),
        ("active_links=17", "nvlink", "watch", "17 of 18"),
        ("active_links=0", "nvlink", "absent", "none of its 18"),
        ("active_links=error:3", "nvlink", "absent", "does not have"),
        ("link_recoveries=2", "nvlink", "watch", "recoveries: 2"),
        ("link_counters=error:3 field_recoveries=2", "nvlink", "watch", "recoveries: 2"),
        ("link_counters=error:3 fields=error:3", "nvlink", "ok", "no error counts"),
        ("link_replays=40", "nvlink", "ok", "18 links"),
        ("reasons=0x48", "slowdown", "reset", "heat"),
        ("reasons=0x88", "slowdown", "reset", "power brake"),
        ("reasons=0x8", "slowdown", "watch", "no cause"),
        ("reasons_once=0x48", "slowdown", "ok", "none"),
        ("throttled", "slowdown", "ok", "none"),
    ],
)
def test_each_state(machine: Assay, words: str, check: str, state: str, message: str) -> None:
    card = survey(machine, words, status=STATUSES.get(state, 0))["cards"][0]
    assert card["checks"][check]["state"] == state
    assert message in card["checks"][check]["message"]
    assert set(states(card)) <= {check}


READINGS = {
    "remap_failed": "row_remaps",
    "pages_single": "retired_pages",
    "pages_double": "retired_pages",
    "pages_pending": "retired_pages",
    "corrected": "ecc",
    "uncorrected": "ecc",
    "sram": "sram_threshold",
    "address": "xid",
    "recovery": "recovery_action",
    "inforom": "inforom",
    "width": "pcie_width",
    "max_width": "pcie_width",
    "replays": "pcie_replays",
    "active_links": "nvlink",
    "link_recoveries": "nvlink",
    "link_replays": "nvlink",
    "reasons": "slowdown",
}


@pytest.mark.parametrize("reading", READINGS)
def test_a_reading_that_fails_is_unknown(machine: Assay, reading: str) -> None:
    first, second = survey(machine, f"retires_pages second:{reading}=error:999", status=3)["cards"]
    assert (states(first), states(second)) == ({}, {READINGS[reading]: "unknown"})


def test_a_refused_reading_is_unknown_unless_nvml_keeps_it_for_root(machine: Assay) -> None:
    assert "Permissions" in survey(machine, "remap_failed=error:4", status=3)["summary"]


@pytest.mark.parametrize("words", ["handle=error:15", "width=error:15", "uncorrected=error:16"])
def test_a_lost_card_is_a_finding(machine: Assay, words: str) -> None:
    first, second = survey(machine, f"second:{words}", status=1)["cards"]
    assert (first["state"], second["checks"]["recovery_action"]["state"]) == ("ok", "reset")


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("broken", "Driver Not Loaded"),
        ("init=hang", "no answer within 1 s"),
        ("init=crash", "signal 9"),
        ("width=crash", "signal 9"),
        ("second:handle=hang", "did not answer"),
        ("second:sram=hang", "did not answer"),
        ("second:handle=error:999", "cannot open"),
        ("count=error:999", "cannot count"),
        ("count=0", "no card"),
        ("handle=error:4", "no card"),
    ],
)
def test_trouble_with_nvml_ends_in_time(machine: Assay, words: str, problem: str) -> None:
    """The stand-in hangs for ever, so only the timeout can end these."""
    assert problem in survey(machine, words, "--timeout=1", status=3)["summary"]


def test_a_hang_hides_neither_other_cards_nor_earlier_readings(machine: Assay) -> None:
    words = "remap_pending inforom=hang second:inforom=0"
    first, second = survey(machine, words, "--timeout=1", status=1)["cards"]
    assert states(first) == {"row_remaps": "reset", "inforom": "unknown"}
    assert states(second) == {"row_remaps": "reset"}


def test_a_library_that_does_not_load_does_not_pass(assay: Assay) -> None:
    (assay.directory / "libnvidia-ml.so.1").write_text("no library")
    document = survey(assay, "", status=3, LD_LIBRARY_PATH=str(assay.directory))
    assert "NVML does not load" in document["summary"]


def test_a_card_that_tells_nothing_does_not_pass(mock_driver: Assay) -> None:
    words = " ".join(f"{each}=error:3" for each in [*READINGS, "ecc"])
    document = survey(mock_driver, words, status=3)
    assert document["cards"][0]["state"] == "unknown"
    assert "reports nothing" in document["summary"]


def test_an_old_driver_passes_and_says_what_it_cannot_tell(machine: Assay) -> None:
    summary = survey(machine, "", **OLD_DRIVER)["summary"]
    assert summary.endswith("skipped: SRAM threshold, recovery action")
    assert "heat" in survey(machine, "reasons=0x48", status=1, **OLD_DRIVER)["summary"]


@pytest.mark.parametrize(("words", "status"), [("width=8", 1), ("sram=error:4", 3)])
def test_strict_allows_neither_watching_nor_skipping(
    machine: Assay, words: str, status: int
) -> None:
    survey(machine, words, "--strict", status=status)


def test_the_verdict_starts_with_the_worst_finding(machine: Assay) -> None:
    said = machine("health", status=1, MOCK_NVML="uncorrected second:sram").stdout
    assert said.splitlines()[-1].startswith(f"FAIL: replace {SECOND}: uncorrectable SRAM")


@pytest.mark.parametrize(
    ("messages", "new_driver", "old_driver"),
    [
        ([xid(79)], "watch", "reset"),
        (["NVRM: Xid (PCI:0000:08:00 GPU-I:05): 95, pid=7, Uncontained"], "watch", "reset"),
        (["NVRM: Xid (0000:08:00): 48, An uncorrectable error"], "watch", "reset"),
        ([xid(31), xid(63), xid(94)], "watch", "watch"),
        ([xid(123456789)], "watch", "watch"),
        ([xid(13), xid(31), xid(43), xid(45)], "ok", "ok"),
        ([xid(79, bus="80")], "ok", "ok"),
        ([xid(119), "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  580.65.06"], "ok", "ok"),
        ([f"audit: comm=;{xid(79)}", "NVRM: Xid (", "NVRM: Xid (PCI:): "], "ok", "ok"),
    ],
)
def test_xids_in_the_kernel_log(
    machine: Assay, messages: list[str], new_driver: str, old_driver: str
) -> None:
    """Only a new driver can say that the card has recovered."""
    write_log(machine.directory, *messages)
    for variables, state in [({}, new_driver), (OLD_DRIVER, old_driver)]:
        cards = survey(machine, "", status=STATUSES.get(state, 0), **variables)["cards"]
        assert [card["checks"]["xid"]["state"] for card in cards] == [state, "ok"]


@pytest.mark.parametrize("link", [None, "/dev/null"])
def test_a_container_without_the_kernel_log_passes_and_says_so(
    machine: Assay, link: str | None
) -> None:
    (machine.directory / "dev/kmsg").unlink()
    if link:
        (machine.directory / "dev/kmsg").symlink_to(link)
    assert survey(machine, "")["summary"].endswith("skipped: Xid errors")


def test_a_kernel_log_that_fails_is_unknown(machine: Assay) -> None:
    (machine.directory / "dev/kmsg").unlink()
    (machine.directory / "dev/kmsg").symlink_to("kmsg")
    assert "/dev/kmsg" in survey(machine, "", status=3)["summary"]


@pytest.mark.parametrize("words", ["count=1", "second:handle=error:999"])
def test_a_card_that_only_the_kernel_still_has_is_named(machine: Assay, words: str) -> None:
    add_module_card(machine.directory, FIRST, 0)
    add_module_card(machine.directory, SECOND, 1)
    assert SECOND in survey(machine, words, status=3)["summary"]
    write_log(machine.directory, xid(79, bus="09"))
    assert f"reset {SECOND}: Xid 79" in survey(machine, words, status=1)["summary"]


@pytest.mark.parametrize("words", ["count=1", "second:handle=error:4"])
def test_the_cards_of_other_jobs_and_excluded_ones_are_left_out(machine: Assay, words: str) -> None:
    add_module_card(machine.directory, FIRST, 0)
    add_module_card(machine.directory, SECOND, 1).unlink()
    add_module_card(machine.directory, "0000:0a:00.0", 2, excluded="Yes")
    assert [card["pci"] for card in survey(machine, words)["cards"]] == [FIRST]
    assert "but found 1" in survey(machine, words, "--expect=cuda=2", status=3)["summary"]


@pytest.mark.parametrize("word", ["--expect=cpu=1", "--timeout=0", "extra"])
def test_bad_options_are_refused(machine: Assay, word: str) -> None:
    assert word.split("=")[0] in machine("health", word, status=2).stderr
