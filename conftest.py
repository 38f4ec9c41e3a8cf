"""What the Python tests share: a way to run the built command."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

BUILD = Path(os.environ.get("ASSAY_BUILD_DIR", Path(__file__).parent / "build"))
MOCK_CUDA = BUILD / "tests/mock_cuda"  # stand-ins for the CUDA driver and NVML
HAS_CUDA = (MOCK_CUDA / "libcuda.so.1").exists()
SCHEMA = json.loads((Path(__file__).parent / "harness/results/results.schema.json").read_text())

needs_cuda = pytest.mark.skipif(not HAS_CUDA, reason="this build has no CUDA backend")


class Assay:
    """Runs in a directory of the test's own."""

    build = BUILD

    def __init__(self, directory):
        self.directory = directory
        self.environment = dict(os.environ)
        self.environment.pop("CUDA_VISIBLE_DEVICES", None)

    def start(self, *words, **variables):
        return subprocess.Popen(
            [BUILD / "bin/assay", *map(str, words)],
            cwd=self.directory,
            env={**self.environment, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        )

    def __call__(self, *words, status=0, **variables):
        with self.start(*words, **variables) as process:
            out, err = process.communicate()
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(words, status, out, err)

    def read(self, name):
        """Every results file that a test reads must match the schema."""
        results = json.loads((self.directory / name).read_text())
        jsonschema.validate(results, SCHEMA)
        return results

    def rows(self, command, device, cases, *words, status=0, **variables):
        flags = [f"--case={case}" for case in cases]
        self(command, "-d", device, "-o", "rows.json", *flags, *words, status=status, **variables)
        return self.read("rows.json")["checks" if command == "check" else "benchmarks"]

    def write_json(self, name, content):
        (self.directory / name).write_text(json.dumps(content))
        return name


@pytest.fixture
def assay(tmp_path):
    return Assay(tmp_path)


@pytest.fixture
def needs(assay):
    """Skips only if the build lacks that backend. A device that it should have must be there."""

    def require(device):
        if device.startswith("opencl") and not (BUILD / "tests/libfault_layer.so").exists():
            pytest.skip("this build has no OpenCL backend")
        return json.loads(assay("devices", "--json", "-d", device).stdout)["devices"][0]

    return require


@pytest.fixture
def faulty(assay):
    """Behind harness/tests/fault_layer.c. No edited kernel outlives the test in its cache."""
    shared = os.environ.get("XDG_CACHE_HOME", assay.directory)
    assay.environment.update(
        OPENCL_LAYERS=str(assay.build / "tests/libfault_layer.so"),
        POCL_CACHE_DIR=f"{shared}/pocl",
        XDG_CACHE_HOME=str(assay.directory / "cache"),
    )
    return assay


@pytest.fixture
def mock_driver(assay):
    """With harness/tests/mock_cuda.c as the CUDA driver, and none of this host's cards in sight."""
    assay.environment.update(LD_LIBRARY_PATH=str(MOCK_CUDA), ASSAY_FSROOT=str(assay.directory))
    return assay
