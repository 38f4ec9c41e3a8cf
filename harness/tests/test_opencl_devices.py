"""Healthy OpenCL devices unlike PoCL's own, and hosts that make PoCL's life hard, get no FAIL."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

DEVICE = "opencl:portable"
SMALL = "a + b; a=f32[77]; b=f32[77]"
STRATEGIES = [
    "sum(a, axis=0); a=f32[300,70]",
    "sort(a); a=f32[9000]",
]
GROUP_PROBES = ["probe:local-memory", "probe:launch-geometry", "probe:kernel-native"]
TIMED = ["bench", "-d", DEVICE, "--level=smoke", f"--case={SMALL}; cache=hot"]


def statuses(rows):
    return [row["status"] for row in rows]


def test_a_scan_of_narrow_floats_needs_no_array_of_totals(assay):
    cases = ["cumulative_sum(a, axis=1); a=f16[512,512]"]
    (row,) = assay.rows("bench", DEVICE, cases, "--level=smoke")
    assert row["scratch_bytes"] < 512 * 512


def test_each_kernel_gets_the_group_that_its_driver_allows(faulty):
    cases = [SMALL, *STRATEGIES, *GROUP_PROBES, "exp(a); a=f32[99]; math=builtin", "probe:threads"]
    rows = faulty.rows("check", DEVICE, cases, FAULT="flat_groups", FAULT_KERNEL_ITEMS="12")
    assert set(statuses(rows)) == {"pass"}


def test_kernels_that_outgrow_local_memory_get_smaller_groups(faulty):
    cases = ["sum(a, axis=0); a=c64[300,64]", "cumulative_sum(a); a=f32[5000]:positive"]
    rows = faulty.rows("check", DEVICE, cases, FAULT="padded_local", FAULT_LOCAL_BYTES="1024")
    assert set(statuses(rows)) == {"pass"}


def test_a_burn_keeps_to_a_kernels_limit(faulty):
    brief = ["--minutes=0.02", "--memory=0.2", "--without=CLBlast"]
    faulty("burn", "-d", DEVICE, *brief, FAULT="modest_gpu", FAULT_KERNEL_ITEMS="32")


def test_an_embedded_device_needs_no_64_bit_integers(faulty):
    works = [SMALL, "sum(a, axis=0); a=f32[300,70]", "sort(a); a=f32[300]", "eye(5, dtype=f32)"]
    works += ["arange(0, 4000000000, 100000000, dtype=u32)", *GROUP_PROBES]
    needs = ["a + a; a=i64[5]", "sum(a); a=i32[5]", "argsort(a); a=f32[5]"]
    needs += ["arange(0, 4000000000, 100000000, dtype=f32)", "abs(a); a=i64[5]; math=builtin"]
    rows = faulty.rows("check", DEVICE, works + needs, FAULT="embedded")
    assert statuses(rows) == ["pass"] * len(works) + ["unsupported"] * len(needs)
    assert all("cles_khr_int64" in row["message"] for row in rows[len(works) :])
    (row,) = faulty.rows("check", DEVICE, needs[:1], FAULT="embedded with_int64")
    assert row["status"] == "pass"


@pytest.mark.parametrize(
    ("case", "find", "replace"),
    [
        ("a * b; a=f32(-1, 2); b=f32(0, 3)", "v0 * v1", "(v0 * v1 == 0 ? 0 : v0 * v1)"),
        (
            "astype(a, f32); a=f16(3e-6, 1)",
            "return vload_half(",
            "return h < 1024 ? 0 : vload_half(",
        ),
    ],
)
def test_only_the_embedded_profile_may_lose_small_things(faulty, case, find, replace):
    edit = {"FAULT_FIND": find, "FAULT_REPLACE": replace}
    faulty.rows("check", DEVICE, [case], FAULT="embedded", **edit)
    faulty.rows("check", DEVICE, [case], status=1, **edit)


def test_rounding_toward_zero_is_not_judged_but_integers_are(faulty):
    fault = {"FAULT": "embedded toward_zero", "FAULT_FIND": "v0 + v1"}
    below = "nextafter(v0 + v1, 0.0f)"
    (row,) = faulty.rows("check", DEVICE, [SMALL], status=3, FAULT_REPLACE=below, **fault)
    assert "rounds f32 toward zero" in row["message"]
    fault["FAULT_FIND"] = "v0 ^ v1"
    case = "a ^ b; a=i32[77]; b=i32[77]"
    faulty.rows("check", DEVICE, [case], status=1, FAULT_REPLACE="v0 | v1", **fault)


def test_a_device_may_flush_subnormals_in_some_functions_only(faulty):
    preamble = "#undef ldexp\n#define ldexp(x, n) (fabs(x) < FLT_MIN ? 0 : (x) * pown(2.0f, n))\n"
    fault = {"FAULT": "modest_gpu", "FAULT_PREAMBLE": preamble}
    faulty.rows("check", DEVICE, ["sign(z); z=c64(1e-40j, 4)"], **fault)


def test_a_device_without_a_compiler_is_absent(faulty):
    shown = faulty("check", "-d", "opencl", status=3, FAULT="embedded no_compiler").stdout
    assert "has no compiler" in shown


def test_a_compiler_that_miscopies_structs_costs_one_finding(faulty):
    """As on rusticl 25.0, what is always inlined goes wrong."""
    fault = {
        "FAULT_PREAMBLE": "#ifndef ASSAY_FRAGILE_STRUCTS\n#error miscompiled\n#endif\n",
        "FAULT_WHEN": "store_pack",
        "FAULT_FIND": "return p.a + p.b;",
        "FAULT_REPLACE": "return p.a;",
    }
    rows = faulty.rows("check", DEVICE, [SMALL, "probe:struct-copies"], status=1, **fault)
    assert statuses(rows) == ["pass", "fail"]


def test_what_such_a_compiler_still_spoils_is_the_same_finding(faulty):
    cases = [SMALL, "probe:struct-copies", "a * b; a=f32[9]; b=f32[9]"]
    fault = {
        "FAULT_FIND": "return p.a + p.b;",
        "FAULT_REPLACE": "return p.a;",
        "FAULT_WHEN": "store_pack",
        "FAULT_PREAMBLE": "#undef get_local_id\n#define get_local_id(d) 1\n",
    }
    rows = faulty.rows("check", DEVICE, cases, status=1, **fault)
    assert [row["cause"] for row in rows] == ["probe:struct-copies"] * 3


def test_a_timer_that_stands_still_gives_labelled_wall_time(faulty):
    done = faulty(*TIMED, "-o", "wall.json", FAULT="still_timer")
    results = faulty.read("wall.json")
    (row,), ceilings = results["benchmarks"], results["devices"][0]["ceilings"]
    assert row["timer"] == ceilings["timer"] == "wall"
    assert row["median_s"] > 0
    assert ceilings["f32_flops_per_s"] > 0
    assert "cache=hot  (wall time)" in done.stdout
    assert "measuring the ceilings of opencl:0: 8 of 8" in done.stderr
    faulty("report", "wall.json", "-o", "report")
    assert "timer stands still" in (faulty.directory / "report/index.html").read_text()

    del row["timer"], ceilings["timer"]
    faulty.write_json("device.json", results)
    assert "another timer" in faulty("compare", "device.json", "wall.json", status=3).stdout


def test_timeout_bounds_the_ceilings_compiling_included(faulty):
    """Their first launch takes 4 s, as if it compiled."""
    faulty(*TIMED, "--timeout=3", "-o", "r.json", FAULT="slow_first_launch no_timer")
    results = faulty.read("r.json")
    assert "--timeout" in results["devices"][0]["ceilings"]["absent"]["copy_bytes_per_s"]
    assert results["benchmarks"][0]["timer"] == "wall"


def test_rusticl_without_a_device_names_its_variable(faulty):
    listed = faulty("devices", "--json", FAULT="named_rusticl", POCL_DEVICES="none").stdout
    assert any("RUSTICL_ENABLE is not set" in a["reason"] for a in json.loads(listed)["absences"])


@pytest.fixture
def cold(assay):
    """With a kernel cache of its own."""
    assay.environment["XDG_CACHE_HOME"] = str(assay.directory / "cache")
    assay.environment.pop("POCL_CACHE_DIR", None)
    return assay


def test_pocl_needs_no_path_and_survives_a_power_cut(cold):
    cold.rows("check", DEVICE, [SMALL], PATH="/nowhere")
    (library,) = (cold.directory / "cache").rglob("entry.so")
    made = library.stat().st_mtime_ns
    cold.rows("check", DEVICE, [SMALL])
    assert library.stat().st_mtime_ns == made
    for pattern, kept in [("*.so", 0), ("*.bc", 0.5)]:
        files = list((cold.directory / "cache/assay/pocl").rglob(pattern))
        assert files
        for file in files:
            os.truncate(file, int(kept * file.stat().st_size))
        cold.rows("check", DEVICE, [SMALL])


def check_after(cold, mounts):
    """Checks one case in a mount namespace of its own."""
    if (
        not shutil.which("unshare")
        or subprocess.run(["unshare", "-rm", "true"], check=False).returncode
    ):
        pytest.skip("this host allows no mount namespace")
    check = [cold.build / "bin/assay", "check", "-d", DEVICE, f"--case={SMALL}"]
    return subprocess.run(
        ["unshare", "-rm", "sh", "-c", f'{mounts} && exec "$@"', "sh", *check],
        cwd=cold.directory,
        env={
            **os.environ,
            **cold.environment,
            "TMPDIR": str(cold.directory),
            "XDG_RUNTIME_DIR": "",
        },
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def test_pocl_does_without_a_noexec_cache(cold):
    done = check_after(cold, "mkdir cache && mount -t tmpfs -o noexec none cache")
    assert done.returncode == 0, done.stdout


def test_pocl_names_the_fix_if_every_folder_is_noexec(cold):
    mounts = [
        f"mount --rbind {path} {path} && mount -o remount,bind,noexec {path}"
        for path in ("/var/tmp", "/tmp", cold.directory)
    ]
    if cold.build.is_relative_to("/tmp"):
        pytest.skip("the build is in /tmp")
    done = check_after(cold, " && ".join(mounts))
    assert done.returncode == 3, done.stdout + done.stderr
    assert "noexec; set POCL_CACHE_DIR" in done.stdout


def test_pocl_without_a_linker_names_the_fix(cold):
    done = check_after(cold, f"mount --bind /dev/null {Path(shutil.which('ld')).resolve()}")
    assert done.returncode == 3, done.stdout
    assert "install binutils" in done.stdout
