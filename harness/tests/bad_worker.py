"""A proxy for the example worker. It injects $WORKER_FAULT into results of 13 elements."""

import contextlib
import ctypes
import fcntl
import json
import mmap
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

WORKER_FAULT = os.environ["WORKER_FAULT"]
F_ADD_SEALS, F_SEAL_GROW = 1033, 4
channel = socket.socket(fileno=os.dup(3))
near, far = socket.socketpair()
os.dup2(far.fileno(), 3)
subprocess.Popen([os.environ["REAL_WORKER"]], pass_fds=(3, 4, 5))
real_replies = near.makefile()


def send(message):
    channel.sendall(message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n")


def result_of(request, count=13):
    output = request["output"]
    return (ctypes.c_float * count).from_buffer(
        mmap.mmap(5, 0), output["at"] + 4 * output["offset"]
    )


def zero_the_inputs():
    size = os.fstat(4).st_size
    with contextlib.suppress(OSError):
        os.pwrite(4, bytes(size), 0)
    with contextlib.suppress(OSError):
        mmap.mmap(4, 0)[:] = bytes(size)
    with contextlib.suppress(OSError):
        os.write(os.open("/proc/self/fd/4", os.O_RDWR), bytes(size))


def resize_memory():
    for descriptor in (4, 5):
        with contextlib.suppress(OSError):
            os.ftruncate(descriptor, 0)
        os.ftruncate(descriptor, 1 << 30)
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, F_ADD_SEALS, F_SEAL_GROW)


def misbehave(request, reply):
    if WORKER_FAULT.startswith("{"):
        reply.update(json.loads(WORKER_FAULT))
    elif WORKER_FAULT == "wrong-value":
        result_of(request)[5] *= 1.5
    elif WORKER_FAULT == "skips-one":  # after a wrong value, which is the one shown
        result_of(request)[5] *= 1.5
        result_of(request)[9] = result_of(request, 14)[13]
    elif WORKER_FAULT == "overrun":
        result_of(request, 14)[13] = 0
    elif WORKER_FAULT == "fits-inputs-to-answer":
        zero_the_inputs()
        result_of(request)[:] = [0] * 13
    elif WORKER_FAULT == "resizes-memory":
        resize_memory()
    elif WORKER_FAULT == "text":
        send(b"hello\n")
    elif WORKER_FAULT == "trailing-text":
        send(json.dumps(reply).encode() + b" and more\n")
    elif WORKER_FAULT == "endless-line":
        while True:
            send(b"x" * 65536)
    elif WORKER_FAULT == "exits":
        print("giving up", flush=True)
        os._exit(7)
    elif WORKER_FAULT == "aborts":
        os.abort()
    elif WORKER_FAULT == "exits-and-leaves-a-child":
        if child := os.fork():
            Path("child").write_text(str(child))
            os._exit(0)
        time.sleep(600)
    elif WORKER_FAULT == "stalls":
        time.sleep(600)
    elif WORKER_FAULT == "chatters":
        while True:
            sys.stdout.write("noise " * 10000)
    elif WORKER_FAULT == "stalls-between-compiles":
        while True:
            send({"compiling": False})
            time.sleep(0.01)


for line in channel.makefile("rb"):
    request = json.loads(line)
    is_victim = request.get("output", {}).get("shape") == [13]
    if is_victim and WORKER_FAULT == "writes-nothing":
        send({"serial": request["serial"], "status": "ok", "dtype": "f32", "shape": [13]})
        continue
    near.sendall(line)
    reply = json.loads(real_replies.readline())
    if request["request"] == "survey":
        reply.update(json.loads(os.environ.get("SURVEY", "{}")))
    if is_victim:
        misbehave(request, reply)
    send(reply)
