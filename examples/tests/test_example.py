"""The example project goes from a kernel file to a gated nightly job."""

import shutil
import subprocess
from pathlib import Path

from conftest import needs_cuda

EXAMPLE = Path(__file__).parent.parent / "saxpy"
SHORT = ["--level", "smoke", "--repeats", "5"]


def test_the_nightly_job_fails_for_a_slow_kernel_and_for_a_wrong_one(assay):
    project = shutil.copytree(EXAMPLE, assay.directory / "project")
    kernel = project / "saxpy.cl"
    source = kernel.read_text()
    environment = {
        **assay.environment,
        "PATH": f"{assay.build}/bin:{assay.environment['PATH']}",
        # On a busy machine only some processes get a second core, which leaves a case undecided.
        "POCL_MAX_PTHREAD_COUNT": "1",
    }

    def night(status):
        ran = subprocess.run(
            [project / "nightly.sh", "history.db", "out", "-d", "opencl", *SHORT],
            cwd=assay.directory,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert ran.returncode == status, ran.stdout + ran.stderr
        return ran.stdout

    first = night(3)
    assert "PASS: no findings" in first
    assert "fastest right variant" in first
    assert "saxpy-1048576-by-4" in (assay.directory / "out/index.html").read_text()
    # Many times the work, so that no noise can hide it.
    delay = "for (volatile int wait = 0; wait < 1000 * EACH; wait++) {}\n    size_t i"
    kernel.write_text(source.replace("size_t i", delay))
    assert "Slower: 2 cases" in night(1)
    kernel.write_text(source.replace("i < n", "i <= n"))
    assert "the kernel wrote to index 1 of its argument 4" in night(1)


@needs_cuda
def test_its_cuda_kernel_compiles(mock_driver):
    shutil.copytree(EXAMPLE, mock_driver.directory, dirs_exist_ok=True)
    mock_driver("check", "-d", "cuda:0", "--suite-file", "suite.json", "-o", "out.json", status=1)
    # The stand-in for the driver runs nothing.
    assert [row["status"] for row in mock_driver.read("out.json")["checks"]] == ["fail"] * 3
