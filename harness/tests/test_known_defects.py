"""Known defects cover what they name, and nothing else."""

import json
from typing import Any

import pytest

PASSING = "sum(a); a=f32[77]"
FAILING = "a + b; a=f32[3]; b=f32[3]; raises=shape"


def known_file(assay, **changes):
    entry = {
        "name": "mine",
        "reason": "because",
        "device": {"backend": "cpu"},
        "driver": {"from": "2", "to": "2"},
        "cases": ["a+b;raises=shape;b=float32[3];a=f32[3]"],
    }
    document = {"format": "assay-known-defects", "version": 1, "defects": [{**entry, **changes}]}
    return assay.write_json("known.json", document)


def test_a_known_defect_is_listed_but_is_no_finding(assay):
    (row,) = assay.rows("check", "cpu", [FAILING], "--known", known_file(assay))
    assert (row["status"], row["known"]["reason"]) == ("fail", "because")
    shown = assay("check", "-d", "cpu", "--case", FAILING, "--known", "known.json").stdout
    assert "known defect on cpu: because (1 case)" in shown
    assay.rows("check", "cpu", [FAILING], "--known", "known.json", "--strict", status=1)


@pytest.mark.parametrize(
    "change",
    [
        {"driver": {"from": "1", "to": "2.4"}},
        {"library": {"name": "OpenBLAS", "from": "9", "to": "10"}},
        {"device": {"backend": "opencl"}},
        {"device": {"backend": "cpu", "name": "no such chip"}},
        {"status": "crash"},
        {"message": "another failure"},
        {"symptom": "unexpected_error"},
        {"cases": [PASSING]},
    ],
)
def test_a_known_defect_covers_nothing_else(assay, change):
    (row,) = assay.rows("check", "cpu", [FAILING], "--known", known_file(assay, **change), status=1)
    assert "known" not in row


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"driver": {"from": "3", "to": "new"}}, 'driver: "to" must be a version'),
        ({"driver": {"fixed_in": 3}}, 'driver: "fixed_in" must be a version'),
        ({"driver": {"to": "3", "fixed_in": "4"}}, 'driver: give "to" or "fixed_in"'),
        ({"driver": {"from": "3.1", "fixed_in": "3.1"}}, 'driver: "from" must be earlier'),
        ({"driver": {"from": "9", "to": "1"}}, 'driver: "from" is later'),
        ({"device": {}}, 'device: "backend" must be'),
        ({"cases": ["sin("]}, "cases[0]: column 5"),
        ({"functions": ["sin"]}, '"functions" needs "elements"'),
        ({"like": ["sin(*"]}, '"like" needs "elements"'),
        ({"functions": ["sine"]}, "functions[0] is not"),
        ({"elements": [{}]}, "elements[0]: an empty rule"),
        ({"elements": [{"got": "2 to 1"}]}, 'elements[0]: "got" must be'),
        ({"timeout_s": 2}, '"timeout_s" must be above 0, and needs'),
        ({"timeout_s": "2", "status": "timeout"}, '"timeout_s" must be above 0'),
        ({"elements": [{"gives": "halved"}]}, 'elements[0]: "gives" must be'),
        ({"symptom": "overrun"}, '"symptom" must be'),
        ({"reason": 5}, '"reason" must be a string'),
    ],
)
def test_a_bad_known_file_gets_its_place_and_cause(assay, change, complaint):
    message = assay("check", "--known", known_file(assay, **change), status=2).stderr
    assert f"known.json: defects[0]: {complaint}" in message


def compiler_of_version(assay: Any, version: str) -> str:
    path = assay.directory / "cc"
    path.write_text(f'#!/bin/sh\n[ "$1" != --version ] && exec cc "$@"\necho cc {version}\n')
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("versions", "covered", "not_covered"),
    [
        ({}, ["0.1", "unknown"], []),
        ({"from": "1.5.3"}, ["1.5.3", "1.10", "1", "unknown"], ["1.5.2", "0"]),
        ({"fixed_in": "1.6.2"}, ["0.9", "1.6.1", "1", "unknown"], ["1.6.2", "1.10", "2"]),
        ({"from": "1.5", "to": "1.6"}, ["1.5", "1.6.9"], ["1.4", "1.7", "1", "unknown"]),
    ],
)
def test_an_entry_applies_unless_a_version_is_known_to_be_sound(
    assay: Any, versions: dict[str, str], covered: list[str], not_covered: list[str]
) -> None:
    """The last is a range as stored files have it, which covers only what it lists."""
    known = known_file(assay, library={"name": "cc", **versions})
    for version in covered + not_covered:
        status = int(version in not_covered)
        compiler = compiler_of_version(assay, version)
        assay.rows("check", "cpu", [FAILING], "--known", known, status=status, ASSAY_CC=compiler)


def test_a_written_entry_outlasts_an_upgrade(assay: Any) -> None:
    for version, option, status in [
        ("1.5", "--write-known", 1),
        ("2.0", "--known", 0),
        ("1.4", "--known", 1),
    ]:
        compiler = compiler_of_version(assay, version)
        assay.rows("check", "cpu", [FAILING], option, "new.json", status=status, ASSAY_CC=compiler)


def test_the_compiler_drops_no_rounding(assay: Any) -> None:
    """GCC 12 would, in each of these."""
    rounded = "astype(astype(z, c64), c128)"
    cases = [
        f"{rounded}; z=c128[77]",
        "astype(z, c64) - z; z=c128[7,3]:transposed",
        f"sum({rounded}, axis=1); z=c128[77,1]",
        f"cumulative_sum({rounded}); z=c128[1]",
        f'custom("return make_c128((float)z.re, (float)z.im);", {rounded}); z=c128[77]',
    ]
    assert {row["status"] for row in assay.rows("check", "cpu", cases, "--strict")} == {"pass"}


def test_only_a_listed_hang_gets_the_entrys_shorter_wait(assay):
    hangs = [
        f'custom("volatile int on = 1; while (on) {{}} return a;", a); a=f32[{n}]' for n in (3, 4)
    ]
    known = known_file(assay, cases=hangs[:1], status="timeout", timeout_s=0.25)
    rows = assay.rows("check", "cpu", hangs, "--known", known, "--timeout", "1", status=1)
    assert [(row["message"], "known" in row) for row in rows] == [
        ("no answer within 0.25 s", True),
        ("no answer within 1 s", False),
    ]


def test_a_listed_case_that_passes_is_reported(assay):
    shown = assay(
        "check", "-d", "cpu", "--case", PASSING, "--known", known_file(assay, cases=[PASSING])
    ).stdout
    assert "listed as a known defect, but now passes on cpu: mine" in shown


def off_by(factor):
    """Wrong at 2 and 3, by a factor."""
    return f'custom("return a < 2 ? a : a * {factor}f;", a); a=f32(1, 2, 3)'


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ({"first": "2 to 3", "max_error": 16, "max_wrong": 2, "right": "+-2, 3"}, 0),
        ({"first": "2"}, 1),
        ({"first": "-3 to -2"}, 1),
        ({"max_error": 15}, 1),
        ({"max_wrong": 1}, 1),
        ({"max_relative_error": 2e-6}, 0),
        ({"max_relative_error": 5e-7}, 1),
        ({"gives": "negated"}, 1),
        ({"got": "nan, inf"}, 1),
        ({"beside": "1"}, 1),
    ],
)
def test_an_entry_covers_only_its_elements(assay, rule, status):
    case = off_by(1.000001)
    (row,) = assay.rows(
        "check",
        "cpu",
        [case],
        "--known",
        known_file(assay, cases=[case], elements=[rule]),
        status=status,
    )
    assert (row["status"], "known" in row) == ("fail", status == 0)


@pytest.mark.parametrize(("wrong", "status"), [("a", 0), ("a + 1", 1)])
def test_a_rule_for_an_argument_that_is_given_back(assay: Any, wrong: str, status: int) -> None:
    case = f'custom("return a > 0 ? a : {wrong};", abs(a)); a=f32(1, 2, -3)'
    known = known_file(assay, cases=[case], elements=[{"gives": "unchanged"}])
    assay.rows("check", "cpu", [case], "--known", known, status=status)


def test_the_failure_shown_is_the_new_one(assay):
    known = known_file(assay, cases=[off_by(2.0)], elements=[{"first": "2"}])
    (row,) = assay.rows("check", "cpu", [off_by(2.0)], "--known", known, status=1)
    assert row["message"] == "1 of 3 elements is wrong, beside 1 of a known defect"
    assert row["failure"]["inputs"] == {"a": "3"}


def test_check_writes_a_file_that_covers_its_findings_and_no_larger_error(assay):
    cases = [off_by(1.000001), FAILING, PASSING]
    for _ in range(2):
        assay.rows("check", "cpu", cases, "--write-known", "new.json", status=1)
    assay.rows("check", "cpu", cases, "--known", "new.json")
    text = (assay.directory / "new.json").read_text()
    assert len(json.loads(text)["defects"]) == 2
    (assay.directory / "new.json").write_text(text.replace("1.000001f", "1.000002f"))
    assay.rows("check", "cpu", [off_by(1.000002)], "--known", "new.json", status=1)


def test_another_kind_of_file_is_not_written_to(assay):
    name = assay.write_json("notes.json", ["mine"])
    assert "left alone" in assay("check", "--write-known", name, "--case", FAILING, status=2).stderr


ZEROS = 'custom("return 0 * a;", a); a=f32[4096]'
ZEROS_AT_EDGES = 'custom("return 0;", a); a=f32[4096]:edges'
FAR_SUM = 'custom("return a / 2;", a); a=f32(5)'
WIDE_RULES = [{"first": "nan, -inf to inf", "got": "nan, -inf to inf"}, {"max_wrong": 1e9}]


def test_no_entry_is_written_for_a_whole_wrong_result(assay: Any) -> None:
    cases = [f"--case={case}" for case in (ZEROS, ZEROS_AT_EDGES, FAR_SUM)]
    said = assay("check", "-d", "cpu", *cases, "--write-known", "new.json", status=1).stderr
    assert said.count("a whole wrong result has no excuse") == len(cases)
    assert json.loads((assay.directory / "new.json").read_text())["defects"] == []


@pytest.mark.parametrize(
    "scope",
    [{}, {"message": "elements"}, {"elements": WIDE_RULES}, {"elements": [{"got": "+-0, 2.5"}]}],
)
def test_no_entry_excuses_a_whole_wrong_result(assay: Any, scope: dict[str, Any]) -> None:
    cases = [ZEROS, ZEROS_AT_EDGES, FAR_SUM]
    known = known_file(assay, cases=cases, **scope)
    rows = assay.rows("check", "cpu", cases, "--known", known, status=1)
    assert [(row["symptom"], "known" in row) for row in rows] == [("wrong_result", False)] * 3


def test_right_zeros_count_if_the_whole_result_should_be_zero(assay: Any) -> None:
    few, most = (f'custom("return a > {x} ? 1 : 0;", a - a); a=f32[4096]' for x in (0.9, -0.9))
    known = known_file(assay, cases=[few, most], elements=[{"got": "1"}])
    rows = assay.rows("check", "cpu", [few, most], "--known", known, status=1)
    assert ["known" in row for row in rows] == [True, False]


def test_a_small_error_in_every_element_is_written_with_its_size(assay: Any) -> None:
    case = 'custom("return a * 1.000001f;", a); a=f32[300000]'
    assay.rows("check", "cpu", [case], "--write-known", "new.json", status=1)
    (entry,) = json.loads((assay.directory / "new.json").read_text())["defects"]
    assert entry["elements"][0]["max_error"] < 17
    assay.rows("check", "cpu", [case], "--known", "new.json")


def test_a_stored_entry_for_a_whole_case_opens_and_says_what_it_lacks(assay: Any) -> None:
    """The first is as --write-known wrote it where it had cut the count short."""
    case = off_by(1.000001)
    stored = json.loads(
        (assay.directory / known_file(assay, cases=[case], status="fail")).read_text()
    )
    stored["defects"].append(
        stored["defects"][0]
        | {"cases": [FAILING], "message": "a shape error is the right answer, but there was none"}
    )
    known = assay.write_json("stored.json", stored)
    values, error = assay.rows("check", "cpu", [case, FAILING], "--known", known, status=1)
    assert ("known" in values, "known" in error) == (False, True)
    assert 'wrong values need "elements"' in values["note"]


def test_a_known_member_of_a_tuple_hides_no_other(assay: Any) -> None:
    case = '(custom("return a * 1.000001f;", a), custom("return 0;", a)); a=f32(2, 3)'
    known = known_file(assay, cases=[case], elements=[{"max_error": 16}])
    (row,) = assay.rows("check", "cpu", [case], "--known", known, status=1)
    assert (row["member"], "known" in row) == (1, False)


def test_a_pattern_covers_the_variants_of_its_cases(assay):
    words = ("--suite=blas", "--level=full", "-k", "gemv(1, a, x, 0, y); a=c64[2,2]")
    (row,) = (row for row in assay.rows("check", "opencl", [], *words) if "index=64" in row["id"])
    assert row["known"]["name"] == "clblast-gemv-reads-y"


def test_a_nan_that_blas_reads_may_fill_a_result_of_one_row(assay):
    """CLBlast reads A although alpha is 0."""
    cases = [
        f"gemv(0, a, b, 1, c); a=f32[{m},33]:nan_middle; b=f32[33]; c=f32[{m}]" for m in (1, 17)
    ]
    rows = assay.rows("check", "opencl", cases)
    assert [row["known"]["name"] for row in rows] == ["clblast-reads-a"] * 2
    # Here the NaN is in every row, which the entry does not explain.
    spread = "gemv(0, a, b, 1, c); a=f32[17,33]:nan_middle; b=f32[33]:nan_middle; c=f32[17]"
    (row,) = assay.rows("check", "opencl", [spread], status=1)
    assert "cannot excuse a whole wrong result" in row["message"]
