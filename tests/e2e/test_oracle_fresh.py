"""The fresh oracle."""

import os
import time

import pytest
from shipped import answer, expect, findings, refusal, submit, verifications


def test_copies_of_an_input(gate):
    expect(gate, "fresh", {}, {
        "same.txt": ("one\ntwo\n", "FAIL copy"),
        "windows.txt": ("one\r\ntwo".encode("utf-8-sig"), "FAIL copy"),
        "longer.txt": ("one\ntwo\nthree\n", "PASS"),
        "shorter.txt": ("one\n", "PASS"),
        "joined.txt": ("onetwo\n", "PASS"),
    }, inputs={"a.txt": "other", "b.txt": "one\ntwo\n"})


@pytest.mark.parametrize("hours, wanted", [
    (1, "PASS"), (49, "FAIL stale"), (-9, "UNKNOWN unknown"),
])
def test_age(gate, hours, wanted):
    written = time.time() - hours * 3600
    os.utime(gate.write("out/a.txt", "text"), (written, written))
    assert answer(*verifications(submit(gate, "fresh", {"max_age": "2d"}, {}))) == wanted


def test_every_subject_is_checked(gate):
    report = submit(gate, "fresh", {}, {"a": "new", "b": "old"}, inputs={"c": "old"}, scope="all")
    assert [each["path"] for each in findings(report)] == [["b"]]


def test_nothing_to_judge_by_is_no_pass(gate):
    expect(gate, "fresh", {}, {"a.txt": ("text", "UNKNOWN unknown")})


def test_an_age_needs_its_unit(gate):
    assert "max_age must be" in refusal(gate, "fresh", {"max_age": 30})
