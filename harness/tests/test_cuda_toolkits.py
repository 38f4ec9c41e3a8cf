"""Cards, drivers and toolkits of other ages, and the other ways in which a card can appear."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import MOCK_CUDA

KNOWN_CHIPS = {
    11020: "30",  # a card that every real toolkit has dropped
    11080: "35,50,60,70,75,80,86,90",
    12000: "50,60,70,75,80,86,90",
    12040: "50,60,70,75,80,86,90",
    12080: "50,60,70,75,80,86,90,100,120",
    12090: "50,60,70,75,80,86,90,100,103,120,121",
}


@pytest.fixture
def mocked(mock_driver):
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        mock_driver.environment.pop(variable, None)
    mock_driver.environment.update(MOCK_CUDA_COUNT="1")
    return mock_driver


@pytest.fixture
def install(mocked):
    """Gives a function that installs a toolkit as /usr/local/cuda-X.Y, and returns its NVRTC."""
    cache = (mocked.build / "CMakeCache.txt").read_text()
    headers = Path(re.search("ASSAY_CUDA_INCLUDE_DIR:PATH=(.*)", cache)[1])

    def toolkit(release):
        major = release // 1000
        root = mocked.directory / f"usr/local/cuda-{major}.{release % 1000 // 10}"
        (root / "lib64").mkdir(parents=True)
        (root / "include").symlink_to(headers)
        real = headers.parent / "lib64"
        for name, suffix in (("nvrtc", "11.2" if major == 11 else major), ("cublas", major)):
            command = ["cc", "-shared", "-fPIC", Path(__file__).with_name("mock_toolkit.c")]
            command += [f"-DRELEASE={release}", f"-DARCHITECTURES={KNOWN_CHIPS[release]}"]
            command += [f"-L{real}", f"-Wl,-rpath,{real},--no-as-needed", f"-l{name}"]
            subprocess.run([*command, "-o", root / f"lib64/lib{name}.so.{suffix}"], check=True)
        return str(next(root.glob("lib64/libnvrtc*")))

    return toolkit


def survey(assay, name="cuda", status=0, **variables):
    return json.loads(assay("devices", "--json", "-d", name, status=status, **variables).stdout)


def compilers(found):
    return {each["id"]: each["libraries"][0]["version"][:4] for each in found["devices"]}


def test_a_card_that_the_toolkit_dropped_is_not_blamed(mocked, install):
    too_new = {"ASSAY_NVRTC": install(12080), "MOCK_CUDA_MAJOR": "3", "MOCK_CUDA_MINOR": "7"}
    shown = mocked("check", "-d", "cuda", "--suite", "fp64", status=3, **too_new).stdout
    assert (
        "cannot build for compute capability 3.7; install a CUDA toolkit from 11.2 to 11.x" in shown
    )
    assert "does not work" not in shown


def test_kernels_that_nvrtc_does_not_build_are_no_fault_of_the_card(mocked, install):
    probes = ["barriers", "fp64-builds", "fp16-storage", "kernel-errors"]
    cases = ["a + a; a=f32[4]", *(f"probe:{name}" for name in probes)]
    claims_too_much = {"ASSAY_NVRTC": install(11020), "MOCK_CUDA_MAJOR": "3"}
    rows = mocked.rows("check", "cuda", cases, status=3, **claims_too_much)
    assert [row["status"] for row in rows] == ["not_run"] * len(cases)

    nvrtc = install(12080)
    headers = Path(nvrtc).parents[1] / "include"
    headers.unlink()
    headers.mkdir()
    (headers / "cuda_fp16.h").write_text("struct __half { short bits; };")
    cases = ["sin(a); a=f16[4]; math=builtin"]
    (row,) = mocked.rows("check", "cuda", cases, status=3, ASSAY_NVRTC=nvrtc)
    assert '"hsin" is undefined' in row["message"]


def test_each_card_of_a_node_gets_a_toolkit_that_serves_it(mocked, install):
    cards = {"MOCK_CUDA_COUNT": "2", "MOCK_CUDA_OTHER_MAJOR": "3"}
    found = survey(mocked, status=3, **cards)
    assert list(compilers(found)) == ["cuda:1"]
    assert "cuda:0 (Mock 1)" in found["problems"][0]
    install(11020)
    served = survey(mocked, **cards)
    assert compilers(served) == {"cuda:0": "11.2", "cuda:1": compilers(found)["cuda:1"]}
    assert not [each for each in served["devices"] if "problem" in each["libraries"][1]]


def test_a_newer_toolkit_is_preferred_to_ptx_from_the_one_on_the_path(mocked, install):
    on_path = f"{mocked.environment['LD_LIBRARY_PATH']}:{Path(install(12000)).parent}"
    blackwell = {"MOCK_CUDA_RELEASE": "12080", "MOCK_CUDA_MAJOR": "10", "LD_LIBRARY_PATH": on_path}
    (device,) = survey(mocked, **blackwell)["devices"]
    assert device["libraries"][0]["version"] == "12.0"
    assert "install the toolkit of CUDA 12.8" in device["libraries"][1]["problem"]
    (row,) = mocked.rows("check", "cuda", ["a @ a; a=f32[64,64]"], status=3, **blackwell)
    assert "the cuBLAS of CUDA 12.0 does not serve" in row["message"]
    install(12080)
    (device,) = survey(mocked, **blackwell)["devices"]
    assert device["libraries"][0]["version"] == "12.8"
    assert "problem" not in device["libraries"][1]


def test_a_toolkit_newer_than_the_driver_serves_only_the_cards_that_it_knows(mocked, install):
    newer = {"ASSAY_NVRTC": install(12090), "MOCK_CUDA_RELEASE": "12080"}
    assert compilers(survey(mocked, **newer)) == {"cuda:0": "12.9"}
    found = survey(mocked, status=3, MOCK_CUDA_MINOR="8", **newer)
    assert "too new for this driver" in found["problems"][0]
    found = survey(mocked, status=3, **{**newer, "MOCK_CUDA_RELEASE": "11080"})
    assert "install a CUDA toolkit from 11.2 to 11.8" in found["problems"][0]


@pytest.mark.parametrize(
    ("release", "tgamma", "has_htanh"),
    [(11080, 11, False), (12000, 11, False), (12040, 5, False), (12080, 5, True)],
)
def test_bounds_and_built_ins_follow_the_release(mocked, install, release, tgamma, has_htanh):
    cases = ["tgamma(a); a=f32(2.5)", "exp(a); a=f32(2.5)", "tanh(a); a=f16[4]; math=builtin"]
    rows = mocked.rows("check", "cuda", cases, status=1, ASSAY_NVRTC=install(release))
    assert f"f32 tgamma: {tgamma} " in json.dumps(rows[0]["failure"])
    assert "f32 exp: 2 " in json.dumps(rows[1]["failure"])
    assert rows[2]["status"] == ("fail" if has_htanh else "unsupported")


def test_mig_instances_have_their_own_uuids(mocked):
    def found(name):
        devices = survey(mocked, name, MOCK_CUDA_MIG="1", MOCK_CUDA_COUNT="2")["devices"]
        return [(each["uuid"][:8], each["card_uuid"][:8]) for each in devices]

    assert found("cuda:MIG-b0b0b0b0-b0b0-b0b0-b0b0-b0b0b0b0b0b0") == [("b0b0b0b0", "a0a0a0a0")]
    assert found("cuda:GPU-a1a1a1a1") == [("b1b1b1b1", "a1a1a1a1")]
    assert "MIG may hide" in mocked("devices", "-d", "cuda", MOCK_CUDA_MIG="1").stdout
    assert "card_uuid" not in survey(mocked)["devices"][0]


def test_the_drivers_version_is_never_the_1_1_of_its_file(mocked):
    def version(file, **variables):
        folder = mocked.directory / file.replace(".", "-")
        if not folder.exists():
            shutil.copytree(MOCK_CUDA, folder)
            (folder / "libcuda.so.1").rename(folder / file)
            (folder / "libcuda.so.1").symlink_to(file)
        return survey(mocked, LD_LIBRARY_PATH=str(folder), **variables)["devices"][0]["driver"]

    assert version("libcuda.so.580.65.06") == "580.65.06"
    assert version("libcuda.so.1.1") == "576.02"
    assert version("libcuda.so.1.1", MOCK_NVML="broken") == "unknown"
    (mocked.directory / "sys/module/nvidia").mkdir(parents=True)
    (mocked.directory / "sys/module/nvidia/version").write_text("540.4.0\n")
    assert version("libcuda.so.1.1") == "540.4.0"
