"""Each way to install assay runs the main job and links a program, outside the checkout."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import BUILD, HAS_CUDA, MOCK_CUDA

CHECKOUT = Path(__file__).parents[2]
EXAMPLE = re.search(r"```c\n(.*?)```", (CHECKOUT / "docs/library.md").read_text(), re.S)[1]
PRODUCT = "a @ b; a=f32[33,17]; b=f32[17,9]"
WAYS = ["deb", "tarball", "from_git"]
FORCES = [f"--force-{each}" for each in ("depends", "not-root", "script-chrootless", "bad-path")]


def call(*words, cwd, status=0, **variables):
    words = [str(word) for word in words]
    done = subprocess.run(
        words, cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def pack(folder, generator, *options):
    config = BUILD / "CPackConfig.cmake"
    call("cpack", "--config", config, "-G", generator, "-B", folder, *options, cwd=folder)
    shutil.rmtree(folder / "_CPack_Packages")
    (package,) = folder.iterdir()
    return package


def unpacked(folder, *options):
    package = pack(folder, "TGZ", *options)
    call("tar", "-xf", package, cwd=folder)
    package.unlink()
    return next(folder.iterdir()).rename(folder / "moved")


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    package = pack(folder, "DEB")
    call("apt-get", "install", "--simulate", package, cwd=folder)
    (folder / "root/var/lib/dpkg").mkdir(parents=True)
    # That root is empty, and apt has just found the dependencies.
    call(
        "dpkg",
        f"--root={folder}/root",
        "--log=/dev/null",
        *FORCES,
        "--install",
        package,
        cwd=folder,
    )
    return folder / "root/usr"


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("tarball"))


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """Without CUDA and OpenCL. The source and the build are gone before it is used."""
    folder = tmp_path_factory.mktemp("git")
    call("git", "clone", "--quiet", CHECKOUT.as_uri(), "source", cwd=folder)
    options = ["-DASSAY_CUDA=OFF", "-DASSAY_OPENCL=OFF", "-DASSAY_WERROR=ON"]
    call("cmake", "-S", "source", "-B", "build", *options, cwd=folder)
    call("cmake", "--build", "build", "--parallel", os.cpu_count(), cwd=folder)
    call("cmake", "--install", "build", "--prefix", folder / "prefix", cwd=folder)
    shutil.rmtree(folder / "source")
    shutil.rmtree(folder / "build")
    return folder / "prefix"


@pytest.fixture(params=WAYS)
def prefix(request):
    return request.getfixturevalue(request.param)


def test_the_main_job_runs(prefix, tmp_path):
    said = call(prefix / "bin/assay", "run", "--level", "smoke", "-o", "out", cwd=tmp_path)
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert "PASS" in said
    assert (tmp_path / "out/index.html").exists()
    assert any(each["backend"] == "opencl" for each in results["devices"]) == (
        prefix.name != "prefix"
    )


def test_the_python_worker_times_a_case(prefix, tmp_path):
    words = ["bench", "-d", "numpy", "--level=smoke", "--case", "-a; a=f32[7]", "-o", "out.json"]
    call(
        prefix / "bin/assay",
        *words,
        cwd=tmp_path,
        ASSAY_PYTHON=str(CHECKOUT / "build/peers/bin/python"),
    )
    (row,) = json.loads((tmp_path / "out.json").read_text())["benchmarks"]
    assert row["median_s"] > 0


@pytest.mark.parametrize("static", [False, True])
def test_a_program_links_by_pkg_config(prefix, tmp_path, static):
    (tmp_path / "example.c").write_text(EXAMPLE)
    options = ["--cflags", "--libs", *["--static"] * static]
    found = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = call("pkg-config", *options, "assay", cwd=tmp_path, **found).split()
    flags = ["-l:libassay.a" if static and flag == "-lassay" else flag for flag in flags]
    call("cc", "example.c", *flags, f"-Wl,-rpath,{prefix}/lib", cwd=tmp_path)
    assert call("./a.out", cwd=tmp_path) == "14 77\n"
    assert ("libassay" in call("ldd", "a.out", cwd=tmp_path)) != static


def test_a_program_links_by_cmake(prefix, tmp_path):
    (tmp_path / "example.c").write_text(EXAMPLE)
    (tmp_path / "CMakeLists.txt").write_text("""
cmake_minimum_required(VERSION 3.18)
project(example C)
find_package(assay 0.1 REQUIRED)
foreach(kind assay static)
  add_executable(with_${kind} example.c)
  target_link_libraries(with_${kind} assay::${kind})
endforeach()
""")
    call("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    call("cmake", "--build", ".", cwd=tmp_path)
    assert [call(f"./with_{kind}", cwd=tmp_path) for kind in ("assay", "static")] == ["14 77\n"] * 2


def test_the_libraries_define_only_names_of_their_own(deb):
    for words in (["lib/libassay.a"], ["--dynamic", "lib/libassay.so"]):
        lines = call("nm", "--defined-only", "--extern-only", *words, cwd=deb).splitlines()
        names = [line.split()[2] for line in lines if len(line.split()) == 3]
        assert "assay_upload" in names
        assert [name for name in names if not name.startswith("assay_")] == []


def test_the_deb_leaves_libraries_to_the_system(deb):
    assert "libmpfr6" in (deb.parent / "var/lib/dpkg/status").read_text()
    assert not (deb / "lib/assay/carried").exists()


def loaded_by(prefix, folder, *words, status=0, **variables):
    """By assay and its workers: the files, by their names without the version."""
    traced = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(folder / "trace"), **variables}
    call(prefix / "bin/assay", *words, cwd=folder, status=status, **traced)
    traces = [text for path in folder.glob("trace.*") if "libassay" in (text := path.read_text())]
    files = {Path(each).resolve() for each in re.findall(r"calling init: (.*)", "".join(traces))}
    return {file: file.name.split(".so")[0] for file in files}


def test_the_tarball_needs_only_the_c_runtime_of_its_node(tarball, tmp_path):
    only_cpu = {"OCL_ICD_VENDORS": str(tmp_path)}
    files = loaded_by(tarball, tmp_path, "check", "-d", "cpu", "--case", PRODUCT, **only_cpu)
    outside = {name for file, name in files.items() if tarball not in file.parents}
    assert any("openblas" in name for name in files.values())
    runtime = {"ld-linux-x86-64", "libc", "libm", "libmvec", "libgcc_s", "libstdc++"}
    # It looks for FFTW, and runs without.
    assert {
        name for name in outside - runtime if not name.startswith(("scratch-", "libfftw3"))
    } == set()
    carried = {path.name.split(".so")[0] for path in (tarball / "lib/assay/carried").iterdir()}
    assert "libclblast" in carried
    assert not carried & (runtime | {"libcuda", "libnvrtc", "libpocl"})
    assert not [name for name in carried if "fftw" in name]
    assert (tarball / "share/doc/assay/carried/libmpfr.so.6.copyright").exists()


def test_a_node_without_compiler_or_python_still_judges_its_gpus(tarball, tmp_path):
    """PoCL stands in for the GPU. It needs a linker, so the tools are hidden only from assay."""
    bare = {"ASSAY_CC": "/no/cc", "ASSAY_PYTHON": "/no/python"}
    words = ["run", "--level", "smoke", "--suite", "mapreduce", "-o", "out"]
    said = call(tarball / "bin/assay", *words, cwd=tmp_path, **bare)
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert {row["device"] for row in results["checks"]} == {"opencl:0"}
    assert "the C compiler '/no/cc' does not run" in said
    assert "here or elsewhere" in said
    call(BUILD / "bin/assay", "report", "out/results.json", "-o", "page", cwd=tmp_path)
    assert "/no/cc" in (tmp_path / "page/index.html").read_text()


@pytest.mark.skipif(not HAS_CUDA, reason="this build has no CUDA backend")
def test_the_tarball_can_carry_nvrtc_and_cublas(tmp_path):
    """The stand-in for the driver runs no kernel, so a case that compiled is one that fails."""
    (tmp_path / "package").mkdir()
    prefix = unpacked(tmp_path / "package", "-D", "CPACK_ASSAY_CARRY_CUDA=ON")
    words = ["check", "-d", "cuda:0", "--case", "sin(a); a=f16[7]; math=builtin", "-o", "out.json"]
    variables = {"LD_LIBRARY_PATH": str(MOCK_CUDA), "XDG_CACHE_HOME": str(tmp_path)}
    files = loaded_by(prefix, tmp_path, *words, status=1, **variables)
    rows = json.loads((tmp_path / "out.json").read_text())["checks"]
    assert {row["status"] for row in rows} == {"fail"}
    carried = {name for file, name in files.items() if prefix in file.parents}
    assert {"libnvrtc", "libnvrtc-builtins", "libcublas", "libcublasLt"} <= carried
    shutil.rmtree(prefix)


def test_the_man_page_has_every_command_and_option(deb):
    page = call(
        "man", "--warnings", "--local-file", "share/man/man1/assay.1", cwd=deb, MANWIDTH="200"
    )
    assert "warning" not in page
    commands = re.findall(r"^  (\w+(?: \w+)?)  ", call("bin/assay", "--help", cwd=deb), re.M)
    assert "track add" in commands
    for command in commands:
        section = re.search(rf"^   assay {command} [^a-z].*?(?=^ {{0,3}}\S)", page, re.M | re.S)[0]
        said = call("bin/assay", *command.split(), "--help", cwd=deb).split("Options:")[1]
        assert all(option in section for option in set(re.findall(r"--[a-z-]+", said)) - {"--help"})


@pytest.mark.parametrize(
    ("line", "choices"),
    [
        ("assay b", "bench burn"),
        ("assay track a", "add accept"),
        ("assay fleet ", "node report"),
        ("assay fleet --ret", "--retry"),
        ("assay fleet node --ret", ""),
        ("assay track add --l", "--label"),
        ("assay check --level q", "quick"),
        ("assay check --level = q", "quick"),
        ("assay check --suite ma", "manipulation mapreduce math"),
        ("assay export x --format j", "junit"),
        ("assay report x", ""),
    ],
)
def test_bash_completes(deb, line, choices):
    script = """. share/bash-completion/completions/assay
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _assay assay "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    path = f"{deb}/bin:{os.environ['PATH']}"
    assert call("bash", "-c", script, "-", *line.split(" "), cwd=deb, PATH=path).strip() == choices
