"""A warm cache never answers for a compiler that has changed, and still serves one that has not."""

import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import BUILD, MOCK_CUDA, Assay, needs_cuda

SUM = "a + b; a=f32[77]; b=f32[77]"
NANS = "isnan(a); a=f32[77]:edges"
RECIPE_FAIL = 'for word; do [ -f "$word" ] && sed -i "s/v0 + v1/v0 - v1/" "$word"; done'
needs_opencl = pytest.mark.skipif(
    not (BUILD / "tests/libfault_layer.so").exists(), reason="this build has no OpenCL backend"
)


def script(path: Path, text: str) -> str:
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def check(assay: Assay, device: str, case: str, status: int = 0, **variables: str) -> str:
    said: str = assay("check", "-d", device, "--case", case, status=status, **variables).stdout
    return said


def cached(assay: Assay) -> set[Path]:
    return set((assay.directory / "cache/assay/kernels").iterdir())


def shared_object(path: Path, source: str, *inputs: str) -> str:
    words = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", *inputs, "-x", "c", "-", "-o", str(path)]
    subprocess.run(words, input=source, text=True, check=True)
    return str(path)


@pytest.fixture
def cold(assay: Assay) -> Assay:
    assay.environment["XDG_CACHE_HOME"] = str(assay.directory / "cache")
    return assay


def wrap_cc(assay: Assay, text: str) -> None:
    assay.environment["ASSAY_CC"] = script(assay.directory / "cc", text)


@pytest.mark.parametrize(
    "flags", ["", "-g", "-fsanitize=undefined -fsanitize-undefined-trap-on-error"]
)
def test_an_unchanged_compiler_builds_only_the_small_kernel(cold: Assay, flags: str) -> None:
    note = 'case "$*" in --version | *"-dM "*) ;; *) echo built >>log ;; esac'
    wrap_cc(cold, f'{note}\nexec cc "$@" {flags}')
    check(cold, "cpu", SUM)
    (cold.directory / "log").unlink()
    check(cold, "cpu", SUM, SLURM_JOB_ID="2")
    assert (cold.directory / "log").read_text() == "built\n"


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("-ffast-math", "adds -ffast-math"),
        ("-ffinite-math-only", "adds -ffast-math"),
        ("-lnothing", "nothing"),
    ],
)
def test_a_compiler_that_changes_out_of_sight(cold: Assay, flags: str, reason: str) -> None:
    wrap_cc(cold, 'exec cc "$@" $(cat flags)')
    custom = 'custom("return a + a;", a + a); a=f32[5]'
    for now, status in [("", 0), (flags, 3), ("", 0)]:
        (cold.directory / "flags").write_text(now)
        for case in (NANS, custom):
            said = check(cold, "cpu", case, status)
            assert not status or (reason in said and "ASSAY_CC" in said)


def test_a_compiler_that_is_repaired(cold: Assay) -> None:
    wrap_cc(cold, 'exec cc "$@" $(cat flags)')
    for flags, status in [("", 0), ("-D__builtin_expf=__builtin_exp2f", 1), ("", 0)]:
        (cold.directory / "flags").write_text(flags)
        check(cold, "cpu", "exp(a); a=f32[77]", status)


def test_the_script_that_a_wrapper_runs(cold: Assay) -> None:
    """Here and below, the fault shows neither in the options nor in the small kernel."""
    wrap_cc(cold, 'exec "$(dirname "$0")/inner" "$@"')
    for fault, status in [("", 0), (RECIPE_FAIL, 1), ("", 0)]:
        script(cold.directory / "inner", f'{fault}\nexec cc "$@"')
        check(cold, "cpu", SUM, status)


def test_a_variable_that_a_wrapper_reads(cold: Assay) -> None:
    wrap_cc(cold, f'[ -z "$SITE_TUNING" ] || {RECIPE_FAIL}\nexec cc "$@"')
    check(cold, "cpu", SUM)
    check(cold, "cpu", SUM, 1, SITE_TUNING="on")


def test_a_program_that_the_compiler_runs(cold: Assay) -> None:
    (cold.directory / "tools").mkdir()
    wrap_cc(cold, 'exec cc -Btools/ "$@"')
    for remark in ("one", "two"):
        script(cold.directory / "tools/as", f'# {remark}\nexec {shutil.which("as")} "$@"')
        check(cold, "cpu", SUM)
    assert len(cached(cold)) == 2


@needs_cuda
def test_nvrtc_that_changes(cold: Assay) -> None:
    """The mock driver's kernels do nothing, so a kernel that was built is a finding."""
    shim = """
        #include <dlfcn.h>
        #include <stdio.h>
        #include <string.h>
        int nvrtcCompileProgram(void *program, int count, const char **given) {
            char more[99];
            const char *options[16];
            memcpy(options, given, count * sizeof *given);
            FILE *file = fopen("flags", "r");
            if (fgets(more, sizeof more, file))
                options[count++] = more;
            fclose(file);
            int (*real)(void *, int, const char **) = dlsym(RTLD_NEXT, "nvrtcCompileProgram");
            return real(program, count, options);
        }"""
    cache = (BUILD / "CMakeCache.txt").read_text().split("ASSAY_CUDA_INCLUDE_DIR:PATH=")[1]
    nvrtc = Path(cache.splitlines()[0], "../lib64/libnvrtc.so")
    cold.environment.update(
        LD_LIBRARY_PATH=f"{MOCK_CUDA}:{nvrtc.parent}",
        ASSAY_NVRTC=shared_object(
            cold.directory / "shim.so", shim, "-Wl,--no-as-needed", str(nvrtc)
        ),
    )
    for flags, status, kernels in [("", 1, 1), ("", 1, 1), ("--ftz=true", 1, 2), ("--bad", 3, 2)]:
        (cold.directory / "flags").write_text(flags)
        said = check(cold, "cuda:0", SUM, status)
        assert len(cached(cold)) == kernels
    assert "ASSAY_NVRTC" in said


@pytest.fixture
def other_vendor(faulty: Assay) -> Assay:
    """PoCL in disguise, since assay keeps no binaries for PoCL itself."""
    faulty.environment["FAULT"] = "other_vendor"
    return faulty


@needs_opencl
def test_an_unchanged_driver_builds_one_small_kernel_a_run(other_vendor: Assay) -> None:
    log = other_vendor.directory / "compiled"
    # This probe opens the device a second time.
    words = ["check", "-d", "opencl:portable", "--case", SUM, "--case", "probe:pool-retries"]
    for _ in range(2):
        log.write_text("")
        other_vendor(*words)
        (other_vendor.directory / "loads-early").touch()
    assert log.read_text() == "canary\n"


@needs_opencl
@pytest.mark.parametrize(
    ("file", "text"), [("hidden-options", "-cl-fast-relaxed-math"), ("hidden-breakage", "")]
)
def test_a_driver_that_changes_out_of_sight(other_vendor: Assay, file: str, text: str) -> None:
    case = "a + b - a; a=f32[77]:edges; b=f32[77]"
    check(other_vendor, "opencl:portable", case)
    (other_vendor.directory / file).write_text(text)
    check(other_vendor, "opencl:portable", case, 1)
    (other_vendor.directory / file).unlink()
    check(other_vendor, "opencl:portable", case)


@needs_opencl
def test_a_variable_that_a_layer_reads(other_vendor: Assay) -> None:
    wrong = {"FAULT_FIND": "v0 + v1", "FAULT_REPLACE": "v0 - v1"}
    check(other_vendor, "opencl:portable", SUM, 1, **wrong)
    check(other_vendor, "opencl:portable", SUM)


@needs_opencl
def test_other_files_or_settings_miss_the_drivers_own_cache(cold: Assay) -> None:
    def programs(**variables: str) -> int:
        check(cold, "opencl:portable", "scal(2, a); a=f32[77]", **variables)
        assert not list(cold.directory.rglob("assay_canary"))
        return len(list(cold.directory.rglob("Xscal")))

    cold.environment["LD_PRELOAD"] = shared_object(cold.directory / "part.so", "int part = 1;")
    assert programs() == programs() == 1
    shared_object(cold.directory / "part.so", "int part = 2;")
    assert programs() == 2
    assert programs(IGC_OPTIONS="fast") == 3
