"""A tuple is computed once, judged whole and timed. A worker may also give one array at a time."""

import sys

import pytest

PAIR = "(a, a + a); a=f32[5]:integers"
ONE_AT_A_TIME = """
import json, mmap, os, socket, struct
channel = socket.socket(fileno=3)
for line in channel.makefile("rb"):
    request = json.loads(line)
    reply = {"serial": request["serial"], "status": "ok"}
    if request["request"] == "survey":
        reply |= {"protocol": 1, "devices": [{"name": "plain", "driver": "1"}]}
    elif request["request"] == "run":
        a, output, member = request["operands"]["a"], request["output"], request["member"]
        inputs = mmap.mmap(4, 0, access=mmap.ACCESS_READ)
        values = struct.unpack_from("5f", inputs, a["at"] + 4 * a["offset"])
        factor = float(os.environ["FACTORS"].split()[member])
        at = output["at"] + 4 * output["offset"]
        struct.pack_into("5f", mmap.mmap(5, 0), at, *(factor * x for x in values))
        reply |= {"dtype": "f32", "shape": [5], "members": int(os.environ.get("MEMBERS", 2))}
    channel.sendall(json.dumps(reply).encode() + b"\\n")
"""


@pytest.fixture
def plain(assay):
    program = assay.directory / "plain"
    program.write_text(f"#!{sys.executable}\n{ONE_AT_A_TIME}")
    program.chmod(0o755)
    return "exec:./plain"


def test_a_worker_may_write_one_member_for_each_request(assay, plain):
    (row,) = assay.rows("check", plain, [PAIR], FACTORS="1 2")
    assert row["status"] == "pass"
    (row,) = assay.rows("check", plain, [PAIR], FACTORS="1 3", status=1)
    assert (row["member"], row["symptom"]) == (1, "wrong_result")
    (row,) = assay.rows("check", plain, [PAIR], FACTORS="1 2", MEMBERS="3", status=1)
    assert "has 3 arrays, and should have 2" in row["message"]


def test_a_tuple_is_timed_with_the_bytes_of_all_its_arrays(assay):
    pair, unique = assay.rows(
        "bench", "cpu", [PAIR, "unique_counts(a); a=i32[1000]:ones"], "--level=smoke"
    )
    assert pair["median_s"] > 0
    assert (pair["bytes"], unique["bytes"]) == (3 * 20, 4000 + 4 + 8)
