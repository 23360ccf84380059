"""The checksum oracle."""

import pytest
from harness import rules, sha256
from shipped import expect, refusal, submit, verifications

A, B = sha256(b"a"), sha256(b"b")
FILES = {"a.bin": "a", "sub/b.bin": "b"}
LIST = f"{A}  a.bin\n{B}  sub/b.bin\n"


def test_digests_in_the_policy(gate):
    expect(gate, "checksum", {"sha256": [f"sha256:{A}", B.upper()]},
           {"a": ("a", "PASS"), "b": ("b", "PASS"), "c": ("c", "FAIL mismatch")})
    expect(gate, "checksum", {"sha256": {"a": A, "b": A}},
           {"a": ("a", "PASS"), "b": ("b", "FAIL mismatch"), "c": ("c", "UNKNOWN unlisted")})


@pytest.mark.parametrize("sums", [
    LIST, LIST.replace("\n", "\r\n").encode("utf-16"), LIST.encode("utf-8-sig"),
    f"# sums\n\n{A.upper()} *./a.bin\n{B} *sub\\b.bin",
    f"SHA256 (a.bin) = {A}\nSHA2-256(sub/b.bin)= {B}\n",
], ids=["plain", "powershell", "bom", "windows", "tagged"])
def test_a_list_covers_its_files_and_itself(gate, sums):
    report = submit(gate, "checksum", {}, {**FILES, "SHA256SUMS": sums}, path="**")
    assert report["state"] == "verified"


@pytest.mark.parametrize("sums, rule", [
    (LIST.replace(B, A), "mismatch"),
    (LIST + f"{A}  gone.bin\n", "missing"),
    (f"{A}  a.bin\n", "unlisted"),
    (LIST + "nonsense\n", "bad_list"),
    ("", "bad_list"),
], ids=["mismatch", "missing", "unlisted", "nonsense", "empty"])
def test_a_wrong_list_holds_the_run(gate, sums, rule):
    report = submit(gate, "checksum", {}, {**FILES, "SHA256SUMS": sums})
    assert f"oracle.{rule}" in rules(report)


@pytest.mark.parametrize("content, found", [("b", set()), ("c", {"oracle.mismatch"})])
def test_by_default_one_call_reads_the_list_for_all_files(gate, content, found):
    for name, text in {**FILES, "sub/b.bin": content, "SHA256SUMS": LIST}.items():
        gate.write(f"out/{name}", text)
    report = gate.submit(*gate.policy(outputs=[{"path": "**", "oracles": ["checksum"]}]), "out")
    assert [each["covered"] for each in verifications(report)] == ["3 files"]
    assert (rules(report), report["state"] == "verified") == (found, not found)


def test_a_list_is_covered_by_any_of_its_files(gate):
    outputs = [{"path": "sub/*", "oracles": [{"use": "checksum"}]},
               {"path": "a.bin", "oracles": [{"use": "text"}]}, {"path": "SHA256SUMS"}]
    for name, content in {**FILES, "SHA256SUMS": LIST}.items():
        gate.write(f"out/{name}", content)
    assert gate.submit(*gate.policy(outputs=outputs), "out")["state"] == "verified"


def test_a_jobs_own_list_vouches_for_nothing_outside_the_entry(gate):
    for name, text in {**FILES, "SHA256SUMS": LIST}.items():
        gate.write(f"out/{name}", text)
    outputs = [{"path": "SHA256SUMS", "oracles": ["checksum"]}, {"path": "**"}]
    report = gate.submit(*gate.policy(outputs=outputs), "out")
    assert report["state"] == "succeeded_unverified"
    assert "correctness of a.bin, sub/b.bin: the policy names no oracle" in report["not_covered"]
    assert "came with the files" in report["not_covered"][0]


def test_a_digest_alone_is_for_the_file_it_is_named_after(gate):
    expect(gate, "checksum", {"sums_output": "a.bin.sha256"},
           {"a.bin": ("a", "PASS"), "a.bin.sha256": (A, "PASS")})


def test_a_list_of_only_itself_proves_nothing(gate):
    expect(gate, "checksum", {}, {"SHA256SUMS": (f"{A}  SHA256SUMS\n", "UNKNOWN unlisted")})


def test_a_list_from_outside_the_artifacts(gate):
    cases = {"a.bin": ("a", "PASS"), "sub/b.bin": ("c", "FAIL mismatch")}
    gate.write("known.txt", LIST)
    expect(gate, "checksum", {"sums": "known.txt"}, cases)
    expect(gate, "checksum", {"sums_input": "sums"}, cases, inputs={"sums": LIST})


def test_no_list_is_no_pass(gate):
    expect(gate, "checksum", {}, {"a.bin": ("a", "UNKNOWN unknown")})


@pytest.mark.parametrize("options, words", [
    ({"sha256": A[1:]}, "64 hex digits"),
    ({"sha256": []}, "64 hex digits"),
    ({"sha256": A, "sums_input": "x"}, "only one"),
    ({"sums_input": ["x"]}, "must be a text"),
])
def test_a_bad_configuration_is_refused(gate, options, words):
    assert words in refusal(gate, "checksum", options)
