"""Stands in front of the example worker, and reports the times that $SCRIPT gives.

SCRIPT maps the size of a result to a list with one entry for each process: the microseconds of
every sample, or a fault. The file `visits` gains a line for each case that is timed."""

import json
import mmap
import os
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

SCRIPT = json.loads(os.environ["SCRIPT"])
VISITS = Path("visits")
channel = socket.socket(fileno=os.dup(3))
near, far = socket.socketpair()
os.dup2(far.fileno(), 3)
subprocess.Popen([os.environ["REAL_WORKER"]], pass_fds=(3, 4, 5))
real_replies = near.makefile()


def next_entry(size, cache):
    earlier = [json.loads(line) for line in VISITS.read_text().splitlines()]
    with VISITS.open("a") as visits:
        print(json.dumps({"pid": os.getpid(), "size": size, "cache": cache}), file=visits)
    entries = SCRIPT.get(str(size), [10])
    return entries[min(sum(visit["size"] == size for visit in earlier), len(entries) - 1)]


def act(entry, output, reply):
    size = output["shape"][0]
    if entry in ("wrong", "overrun"):
        place = output["offset"] + (size if entry == "overrun" else size - 1)
        struct.pack_into("f", mmap.mmap(5, 0), output["at"] + 4 * place, 7)
    elif entry == "changes-input":
        reply["changed"] = ["a"]
    elif entry == "exits":
        os._exit(7)
    elif entry in ("SIGINT", "SIGKILL"):
        os.kill(os.getppid(), signal.Signals[entry])
        time.sleep(60)
    elif isinstance(entry, dict):
        reply.update(entry)
    microseconds = entry if isinstance(entry, (int, list)) else 10
    samples = [microseconds] * 5 if isinstance(microseconds, int) else microseconds
    reply["samples_s"] = [sample / 1e6 for sample in samples]
    time.sleep(sum(reply["samples_s"]) + reply.get("wall_s", 0))


VISITS.touch()
for line in channel.makefile("rb"):
    request = json.loads(line)
    timing = request.pop("timing", None)
    near.sendall(json.dumps(request).encode() + b"\n")
    reply = json.loads(real_replies.readline())
    if timing:
        act(next_entry(request["output"]["shape"][0], timing["cache"]), request["output"], reply)
    channel.sendall(json.dumps(reply).encode() + b"\n")
