"""The CUDA backend without a GPU: the real NVRTC, in front of a driver whose kernels do nothing."""

import json
import re

import pytest

CASE = "a + b; a=f32[77]; b=f32[77]"
LIBRARIES = {"cuBLAS", "cuFFT", "cuSOLVER", "cuSPARSE"}  # these need a real driver


@pytest.fixture
def mocked(mock_driver):
    mock_driver.environment.update({f"ASSAY_{name.upper()}": "/no/lib.so" for name in LIBRARIES})
    return mock_driver


def test_nvrtc_compiles_every_kernel_and_a_dead_gpu_fails(mocked):
    suites = {path.stem for path in (mocked.build / "share/assay/suites").glob("*.json")}
    suites -= {"covering", "large", "sweeps"}
    rows = mocked.rows("check", "cuda:0", [], *(f"--suite={name}" for name in suites), status=1)
    # The whole covering set would compile for minutes.
    covering = mocked("list", "-d", "cuda:0", "--suite", "covering").stdout.splitlines()
    rows += mocked.rows("check", "cuda:0", covering[::10], status=1)
    assert sum(row["suite"] == "math" for row in rows) > 500
    assert {row["status"] for row in rows} == {"pass", "fail", "not_run", "unsupported"}
    # The stand-in has no memory bus.
    assert [row["id"] for row in rows if row["status"] == "unsupported"] == ["probe:memory-speed"]
    not_run = [row["message"] for row in rows if row["status"] == "not_run"]
    assert {re.search(r"--without (\w+)", message)[1] for message in not_run} == LIBRARIES
    assert not [row for row in rows if "NVRTC" in row.get("message", "")]
    by_id = {row["id"]: row for row in rows}
    assert "never written" in by_id[CASE]["message"]
    assert by_id["probe:ptx"]["status"] == "fail"  # this card reads only cubins


def test_nvrtc_compiles_the_generated_kernels(mocked):
    rows = mocked.rows("check", "cuda:0", [], "--suite", "compilers", status=1)
    assert len(rows) > 100
    assert all("wrong" in row["message"] for row in rows)


def test_a_product_that_went_round_cublas_does_not_pass(mocked):
    (row,) = mocked.rows("check", "cuda:0", ["a @ a; a=f16[16,16]"], status=3)
    assert "--without cuBLAS" in row["message"]


def test_a_card_newer_than_nvrtc_gets_ptx(mocked):
    (row,) = mocked.rows("check", "cuda:0", [CASE], status=1, MOCK_CUDA_MAJOR="99")
    assert "never written" in row["message"]


def test_devices_go_by_pci_order_or_uuid(mocked):
    def names(device):
        found = json.loads(mocked("devices", "--json", "-d", device).stdout)["devices"]
        return [(each["id"], each["name"]) for each in found]

    assert names("cuda") == [("cuda:0", "Mock 1"), ("cuda:1", "Mock 0")]
    assert names("cuda:GPU-A0A0A0A0-a0a0-a0a0-a0a0-a0a0a0a0a0a0") == [("cuda:1", "Mock 0")]


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        (
            {"MOCK_CUDA_INIT": "803"},
            "does not start: CUDA: cuInit failed with an unknown error (803)",
        ),
        ({"ASSAY_NVRTC": "/no/libnvrtc.so"}, "NVRTC does not load"),
    ],
)
def test_a_driver_that_cannot_be_used_is_never_a_pass(mocked, variables, reason):
    assert reason in mocked("check", "--case", CASE, status=3, **variables).stdout
    mocked("check", "-d", "cpu", "--case", CASE, **variables)


def test_an_impossible_time_is_an_error(mocked):
    (row,) = mocked.rows(
        "bench", "cuda:0", ["a; a=f32[77]; cache=hot"], status=1, MOCK_CUDA_MIB="64"
    )
    assert "the device's timer claims" in row["message"]


def test_nvrtc_compiles_a_burn_and_a_card_that_does_nothing_fails_it(mocked):
    words = ["--minutes", "0.01", "--memory", "1", "-o", "out"]
    mocked("burn", "-d", "cuda", *words, status=1, MOCK_CUDA_MIB="1024", ASSAY_PYTHON="/no/python")
    rows = {row["id"]: row for row in mocked.read("out/results.json")["checks"]}
    assert not [row for row in rows.values() if "NVRTC" in row.get("message", "")]
    assert rows["burn:math"]["status"] == "fail"
    assert "left no trace" in rows["burn:memory"]["message"]
    assert rows["burn:copy-from-cuda:0"]["status"] != "not_run"
