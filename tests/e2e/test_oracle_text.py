"""The text oracle."""

import pytest
from shipped import expect, findings, refusal, submit

PROSE = "# Café\n\nAll is well.\n"


@pytest.mark.parametrize("encoding, accepted", [
    ("utf-8", {"ascii", "utf-8", "utf-8-sig"}),
    ("ascii", {"ascii"}),
    ("utf-16", {"utf-16", "utf-16-be"}),
    ("latin-1", {"ascii", "latin-1"}),
    ("any", {"ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"}),
])
def test_encodings(gate, encoding, accepted):
    cases = {f"{name}.txt": (PROSE.encode(name, "replace"),
                             "PASS" if name in accepted else "FAIL encoding")
             for name in ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1")}
    cases["binary.txt"] = (bytes(range(256)) + b"\0", "FAIL encoding")
    expect(gate, "text", {"encoding": encoding, "must_match": r"\A# Caf[é?]$"}, cases)


def test_patterns_and_counts(gate):
    options = {"must_match": ["^# ", r"\n\nAll"], "must_not_match": "(?i)todo",
               "min_lines": 3, "max_lines": 4, "max_words": 6}
    report = expect(gate, "text", options, {
        "plain.md": (PROSE, "PASS"),
        "crlf.md": (PROSE.replace("\n", "\r\n"), "PASS"),
        "unended.md": (PROSE.rstrip(), "PASS"),
        "headless.md": (PROSE[2:], "FAIL missing"),
        "draft.md": (PROSE + "ToDo\n", "FAIL forbidden"),
        "long.md": (PROSE + "\n\n", "FAIL lines"),
        "wordy.md": (PROSE + "and so", "FAIL words"),
        "spaced.md": (PROSE + "and\N{NO-BREAK SPACE}so", "FAIL words"),
    })
    assert [each["line"] for each in findings(report) if each["path"] == ["draft.md"]] == [4]


def test_a_blank_file_passes_only_when_allowed(gate):
    expect(gate, "text", {}, {"a.txt": (" \n", "FAIL words"), "b.txt": ("word", "PASS")})
    expect(gate, "text", {"min_words": 0}, {"a.txt": ("", "PASS"), "b.txt": ("word", "PASS")})


def test_every_subject_is_checked(gate):
    report = submit(gate, "text", {}, {"a.txt": PROSE, "b.txt": b"ok\n\xff\n"}, scope="all")
    assert [(each["path"], each["line"]) for each in findings(report)] == [(["b.txt"], 2)]


def test_a_runaway_pattern_decides_nothing(gate):
    expect(gate, "text", {"must_not_match": "^(a+)+$"},
           {"a.txt": ("a" * 60 + "b", "UNKNOWN unknown"), "b.txt": ("ab", "PASS")})


@pytest.mark.parametrize("options, words", [
    ({"encoding": "ebcdic"}, "encoding must be"),
    ({"must_match": "["}, "pattern ["),
    ({"must_match": []}, "no pattern"),
    ({"min_lines": 2, "max_lines": 1}, "min_lines is above max_lines"),
])
def test_a_bad_configuration_is_refused(gate, options, words):
    assert words in refusal(gate, "text", options)
