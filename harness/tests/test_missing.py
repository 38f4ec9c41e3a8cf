"""What the worker's replies say when the host, and not the device, lacks something."""

import json
import os
import resource
import shutil
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from conftest import BUILD, MOCK_CUDA, needs_cuda

Reply = dict[str, Any]
needs_opencl = pytest.mark.skipif(
    not (BUILD / "tests/libfault_layer.so").exists(), reason="this build has no OpenCL backend"
)


class Worker:
    """assay's own worker, spoken to as docs/protocol.md describes."""

    def __init__(self, stack: ExitStack, device: str, variables: dict[str, str]) -> None:
        near, far = socket.socketpair()
        memory = os.memfd_create("arrays")
        os.ftruncate(memory, 1 << 18)
        start = 'exec "$0" worker 3<&0 4>&1 5>&1 >&2'
        self.process = stack.enter_context(
            subprocess.Popen(
                ["sh", "-c", start, str(BUILD / "bin/assay")],
                stdin=far.fileno(),
                stdout=memory,
                env={**os.environ, **variables},
            )
        )
        far.close()
        os.close(memory)
        self.stream = stack.enter_context(stack.enter_context(near).makefile("rw"))
        assert self.ask("open", device=device)["status"] == "ok"

    def ask(self, request: str, **members: object) -> Reply:
        print(json.dumps({"request": request, "serial": 7, **members}), file=self.stream)
        self.stream.flush()
        reply: Reply = next(r for r in map(json.loads, self.stream) if "compiling" not in r)
        assert reply["serial"] == 7
        return reply

    def call(self, name: str, dtype: str, arity: int = 2, n: int = 4, **members: object) -> Reply:
        block = {
            "dtype": dtype,
            "shape": [n, n],
            "strides": [n, 1],
            "offset": 0,
            "elements": n * n,
            "at": 0,
        }
        items = [{"kind": "operand", "name": "a"}] * arity
        expression = {"kind": "call", "name": name, "items": items}
        return self.ask(
            "run", expression=expression, operands={"a": block}, output=block, **members
        )

    def limit_memory(self) -> None:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[0])
        limit = pages * resource.getpagesize() + (1 << 20)
        resource.prlimit(self.process.pid, resource.RLIMIT_AS, (limit, limit))


Starter = Callable[..., Worker]


@pytest.fixture
def start() -> Iterator[Starter]:
    with ExitStack() as stack:
        yield lambda device, **variables: Worker(stack, device, variables)


def outcome(reply: Reply) -> tuple[str, str | None]:
    return reply["status"], reply.get("missing")


@pytest.mark.parametrize(
    ("device", "library"),
    [
        ("cpu", "OpenBLAS"),
        pytest.param("opencl:0", "CLBlast", marks=needs_opencl),
        pytest.param("cuda:0", "cuBLAS", marks=needs_cuda),
    ],
)
@pytest.mark.parametrize("file", ["/no/such.so", "libm.so.6"])
def test_a_product_names_its_library(start: Starter, device: str, library: str, file: str) -> None:
    worker = start(device, LD_LIBRARY_PATH=str(MOCK_CUDA), **{f"ASSAY_{library.upper()}": file})
    (found, *_) = worker.ask("survey", backend=device.split(":")[0])["devices"]
    assert library in [each["name"] for each in found["libraries"]]
    assert outcome(worker.call("matmul", "f32")) == ("unsupported", library)
    # Only cuBLAS would have done these two.
    for dtype in ("f16", "i8"):
        assert outcome(worker.call("matmul", dtype)) == (
            "ok",
            library if device == "cuda:0" else None,
        )
    assert outcome(worker.call("matmul", "f16", n=256)) == ("ok", library)
    assert outcome(worker.call("matmul", "i32")) == ("ok", None)


def test_what_the_device_lacks_is_not_missing(start: Starter) -> None:
    worker = start("cpu", ASSAY_OPENBLAS="/no/such.so")
    assert outcome(worker.call("matmul", "f32")) == ("unsupported", "OpenBLAS")
    assert outcome(worker.ask("probe", name="ptx")) == ("unsupported", None)
    assert outcome(worker.call("matmul", "f32")) == ("unsupported", "OpenBLAS")
    assert outcome(worker.ask("ceiling", key="pinned_upload_bytes_per_s")) == ("unsupported", None)


@needs_cuda
def test_a_driver_older_than_nvrtc_lacks_it_only_if_the_card_needs_ptx(start: Starter) -> None:
    old = {"LD_LIBRARY_PATH": str(MOCK_CUDA), "MOCK_CUDA_OLD_DRIVER": "1"}
    assert outcome(start("cuda:0", **old).ask("probe", name="ptx")) == ("unsupported", None)
    newer_card = start("cuda:0", MOCK_CUDA_MAJOR="99", **old)
    assert outcome(newer_card.call("add", "f32")) == ("unsupported", "NVRTC")


@needs_cuda
def test_nvrtc_without_its_headers(start: Starter, tmp_path: Path) -> None:
    mocked = {"LD_LIBRARY_PATH": str(MOCK_CUDA)}
    whole = start("cuda:0", **mocked)
    maps = Path(f"/proc/{whole.process.pid}/maps").read_text().split()
    nvrtc = Path(next(word for word in maps if "/libnvrtc.so" in word))
    mocked["LD_LIBRARY_PATH"] += f":{nvrtc.parent}"
    (tmp_path / "lib").mkdir()
    bare = start("cuda:0", ASSAY_NVRTC=shutil.copy(nvrtc, tmp_path / "lib"), **mocked)
    builtin = {"options": {"math": "builtin"}}
    assert outcome(bare.call("exp", "f16", 1, **builtin)) == ("unsupported", "CUDA headers")
    assert outcome(bare.call("exp", "f32", 1, **builtin)) == ("ok", None)
    (tmp_path / "lib" / nvrtc.name).unlink()


def test_a_compiler_that_cannot_build(start: Starter, tmp_path: Path) -> None:
    compiler = tmp_path / "cc"
    compiler.write_text('#!/bin/sh\n[ ! -e "$0.broken" ] && exec cc "$@"\n')
    compiler.chmod(0o755)
    worker = start("cpu", ASSAY_CC=str(compiler), XDG_CACHE_HOME=str(tmp_path))
    (tmp_path / "cc.broken").touch()
    for reply in (worker.call("add", "f32"), worker.ask("probe", name="barriers")):
        assert outcome(reply) == ("unsupported", "cc")


def test_a_walk_that_the_host_cuts_short(start: Starter) -> None:
    reply = start("cpu").ask("burn", action="fill", bytes=1 << 30, spared_bytes=1 << 50)
    assert outcome(reply) == ("ok", "host memory")
    assert "0.00 of the 1.00 GiB" in reply["message"]


@pytest.mark.parametrize(
    ("kind", "members"),
    [
        ("probe", {"name": "reductions-repeat"}),
        ("ceiling", {"key": "pageable_upload_bytes_per_s"}),
        ("ceiling", {"key": "copy_bytes_per_s"}),
        (
            "burn",
            {
                "action": "prepare",
                "expression": {"kind": "none"},
                "dtype": "f32",
                "shape": [1 << 24],
            },
        ),
    ],
)
def test_a_host_without_memory(start: Starter, kind: str, members: Reply) -> None:
    worker = start("cpu")
    worker.limit_memory()
    assert outcome(worker.ask(kind, **members)) == ("unsupported", "host memory")
