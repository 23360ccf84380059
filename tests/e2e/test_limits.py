"""Each limit of docs/limits.md: at it, just over it, and far over it."""

import gzip
import json
import os
from collections import Counter

import pytest
from harness import MARKER, rules
from shipped import answer, findings, submit, verifications

from corpus.families.secret import token
from corpus.forge import tar

MIB = 1 << 20
VERSION = "version: 1\n"
# The options of an oracle are the one place where a policy takes any shape. They lie 5 levels deep.
OPTIONS = VERSION + "outputs:\n- path: a\n  oracles:\n  - use: text\n    with:\n      x: "


def aliased(count):
    return OPTIONS + "[&a " + "x" * (MIB // 8 - 4) + ", *a" * (count - 1) + "]"


def ignoring(*globs):
    return json.dumps({"version": 1, "ignore": globs})


POLICIES = {
    "over 1 MiB": (lambda size: f"{VERSION}#".ljust(size, "x"), MIB, 16 * MIB),
    "more than 64 levels": (lambda levels: OPTIONS + "[" * (levels - 5) + "]" * (levels - 5),
                            64, 400_000),
    "over 200,000 values": (lambda count: OPTIONS + "[" + "0," * (count - 10) + "]",
                            200_000, 500_000),
    "over 4 MiB of text": (aliased, 32, 100_000),
    "over 4096 bytes": (lambda size: ignoring("x" * size), 4096, 900_000),
    "over 1024 alternatives": (lambda braces: ignoring("{a,b}" * braces), 10, 400),
    "globs expand to over 4 MiB": (lambda count: ignoring(*["{a,b}" * 10 + "x" * 1013] * count),
                                   4, 900),
}


def messages(report, rule):
    return [found["message"] for found in report["findings"] if found["rule"] == rule]


def tally(report):
    return Counter(found["rule"] for found in report["findings"])


def long_named(name):
    return tar.long_name(name) + tar.file(name[:100])


@pytest.mark.parametrize("words", POLICIES)
def test_a_policy(gate, words):
    make, limit, far_over = POLICIES[words]
    gate.write("a", "a")
    assert gate.scan("--policy", gate.write("p", make(limit)), "a")["verdict"] == "PASS"
    for size in (limit + 1, far_over):
        assert words in gate.refusal("scan", "--policy", gate.write("p", make(size)), "a")


def test_aliases_that_multiply(gate):
    levels = "".join(f", &a{n + 1} [{f'*a{n},' * 9}]" for n in range(30))
    policy = gate.write("p", f"{OPTIONS}[&a0 0{levels}]")
    assert "over 200,000 values" in gate.refusal("scan", "--policy", policy, gate.write("a"))


@pytest.mark.parametrize("extra, words", [
    (json.dumps("x" * MIB), "over 1 MiB"), ("[" * 100_000, "maximum parsing depth"),
], ids=["size", "nesting"])
def test_a_receipt(gate, extra, words):
    receipt = gate.write("r", f'{{"exit_code": 0, "log": {extra}}}')
    assert words in gate.refusal("submit", "--receipt", receipt, gate.write("a"))
    assert gate.runs() == []


def bury(root, folders, name):
    """By descriptors, since the whole path may be too long for the kernel."""
    root.mkdir()
    at = os.open(root, os.O_RDONLY)
    for folder in folders:
        os.mkdir(folder, dir_fd=at)
        above, at = at, os.open(folder, os.O_RDONLY, dir_fd=at)
        os.close(above)
    os.close(os.open(name, os.O_CREAT, 0o644, dir_fd=at))
    os.close(at)


@pytest.mark.parametrize("folders, name, words", [
    (["d"] * 255, "f", None), (["d"] * 256, "f", "256"), (["d"] * 600, "f", "256"),
    (["d" * 249] * 12, "f" * 72, None), (["d" * 249] * 12, "f" * 73, "3,072"),
    (["d" * 249] * 200, "f", "3,072"),
], ids=["deep", "too-deep", "far-too-deep", "long", "too-long", "far-too-long"])
def test_a_path_on_disk(gate, folders, name, words):
    bury(gate.folder / "d", folders, name)
    gate.write("d/other", "fine")
    report = gate.submit(*gate.accepting(), "--release-to", "out", "d")
    if words:
        assert (report["state"], rules(report)) == ("artifact_rejected", {"contract.too_many"})
        assert words in messages(report, "contract.too_many")[0]
    else:
        assert gate.folder.joinpath("out", *folders, name).is_file()


@pytest.mark.parametrize("count", [10, 11, 500])
def test_the_number_of_files(gate, count):
    for number in range(count):
        gate.write(f"d/{number}", "a")
    report = gate.submit(*gate.accepting(checks={"contract": {"max_files": 10}}), "d")
    assert len(report["artifacts"]) == 10
    assert report["state"] == ("verified" if count == 10 else "artifact_rejected")
    assert count == 10 or "more than 10 files" in messages(report, "contract.too_many")[0]


def in_tar(name):
    return tar.archive(long_named(name))


def in_cpio(*names):
    out = b""
    for name in (*names, "TRAILER!!!"):
        fields = (1, 0o100644, 0, 0, 1, 0, 0, 0, 0, 0, 0, len(name) + 1, 0)
        out += b"070701" + b"%08x" * 13 % fields + name.encode() + b"\0"
        out += bytes(-len(out) % 4)
    return out


def in_ar(name):
    return f"!<arch>\n{f'#1/{len(name)}':16}{0:<12}{0:<6}{0:<6}{644:<8}{len(name):<10}`\n{name}"


@pytest.mark.parametrize("pack, limit", [(in_tar, 65536), (in_cpio, 65536), (in_ar, 4096)])
def test_a_name_in_an_archive(gate, pack, limit):
    assert gate.scan(gate.write("a", pack("x" * limit)))["verdict"] == "PASS"
    for size in (limit + 1, 900_000):
        report = gate.scan(gate.write("a", pack("x" * size)))
        assert report["verdict"] == "FAIL"
        assert f"over {limit:,} bytes" in messages(report, "archive.damaged")[0]


def test_what_is_ignored_may_lie_deeper(gate):
    bury(gate.folder / "d", ["d" * 249] * 20, "f")
    gate.write("d/other", "fine")
    assert gate.scan(*gate.policy(ignore=["dd*/"]), "d")["verdict"] == "PASS"


@pytest.mark.parametrize("count, found", [(1, set()), (32, {"check.incomplete"})])
def test_the_folders_in_an_archive(gate, count, found):
    members = [long_named(f"{number}/" + "d/" * 32000 + "f") for number in range(count)]
    assert rules(gate.scan(gate.write("a.tar", tar.archive(*members)))) == found


@pytest.mark.parametrize("layers, found", [
    (24, set()), (25, {"archive.depth"}), (2000, {"archive.depth"}),
])
def test_archives_within_archives(gate, layers, found):
    data = b"calm\n"
    for _ in range(layers):
        data = gzip.compress(data, 0)
    report = gate.scan(gate.write("a.gz", data))
    assert rules(report) == found
    assert all("24" in message for message in messages(report, "archive.depth"))


def test_the_depth_of_a_json_document(gate):
    files = {f"{levels}.txt": "[" * levels + "]" * levels for levels in (1000, 1001, 90_000)}
    report = submit(gate, "json-schema", {"schema": {"type": "array"}}, files)
    assert [each["verdict"] for each in verifications(report)] == ["PASS", "UNKNOWN", "UNKNOWN"]
    assert all("over 1000 levels" in found["message"] for found in findings(report))


def test_the_cells_of_a_row(gate):
    files = {f"{cells}.csv": "a\n1" + "," * (cells - 1) + "\n" for cells in (MIB, 2 * MIB)}
    report = submit(gate, "table", {"columns": ["a"], "separator": ","}, files)
    assert [answer(each) for each in verifications(report)] == ["PASS", "UNKNOWN syntax"]
    assert "a million cells" in findings(report)[0]["message"]


@pytest.mark.parametrize("count", [20, 500])
def test_findings_in_one_file(gate, count):
    tokens = b"".join(b"T=%s\n" % token(f"glpat-{number:03}", 17) for number in range(count))
    report = gate.scan(gate.write("a.env", tokens))
    assert (report["verdict"], tally(report)["secret.token"]) == ("FAIL", min(count, 21))


@pytest.mark.parametrize("count", [1000, 1001, 5000])
def test_findings_in_one_artifact_outlast_a_waiver(gate, count):
    gate.write("a.tar", tar.of({f"../{number}": b"" for number in range(count)}))
    waiver = {"rule": "path.traversal", "path": "a.tar!/**", "reason": "x", "expires": "2999-01-01"}
    report = gate.scan(*gate.policy(waivers=[waiver]), "a.tar")
    rest = [message for message in messages(report, "path.traversal") if "not listed" in message]
    assert tally(report)["path.traversal"] - len(rest) == 1000
    assert [int(message.split()[0]) for message in rest] == [count - 1000] * (count > 1000)
    assert report["verdict"] == ("FAIL" if rest else "PASS")


def test_findings_in_a_run(gate):
    packed = in_cpio(*(f"../{number}" for number in range(1000)))
    for number in range(12):
        gate.write(f"d/{number}.cpio", packed)
    said = messages(gate.scan("d"), "path.traversal")
    assert len(said) == 10_000 + 2 * 2
    assert said.count("999 more findings of this rule are not listed") == 2


def test_an_oracles_findings_in_a_run(gate):
    gate.write("answer", json.dumps({"verdict": "FAIL", "findings": [{"message": "no"}] * 1000}))
    report = submit(gate, "command", {"run": ["sh", "-c", 'cat "$0"', "answer"]},
                    {f"{number}.txt": "a" for number in range(11)})
    assert [len(each["findings"]) for each in verifications(report)] == [1000] * 10 + [2]
    assert answer(verifications(report)[-1]) == "FAIL failed"


@pytest.mark.parametrize("count, found", [
    (1000, {"entry.special"}), (1500, {"entry.special", "contract.too_many"}),
])
def test_findings_on_disk(gate, count, found):
    folder = gate.write("d/a", "a").parent
    for number in range(count):
        os.mkfifo(folder / str(number))
    report = gate.scan("d")
    assert (rules(report), tally(report)["entry.special"]) == (found, 1000)


def test_a_failure_is_not_lost_behind_an_oracles_other_findings(gate):
    gate.write("unknown", json.dumps(
        {"verdict": "UNKNOWN", "findings": [{"message": "doubt"}] * 1200}) + "\n")
    gate.write("fail", json.dumps({"verdict": "FAIL", "findings": [{"message": "wrong"}]}) + "\n")
    report = submit(gate, "command", {"run": ["sh", "-c", 'cat "$0" "$1"', "unknown", "fail"]},
                    {"a": "a"})
    listed = Counter(found["message"] for found in findings(report))
    assert (report["state"], listed["doubt"], listed["wrong"]) == ("artifact_rejected", 1000, 1)
    assert listed["200 more findings are not listed"] == 1


def test_findings_of_a_column(gate):
    report = submit(gate, "table", {"columns": {"a": "integer"}}, {"a.csv": "a\n" + "x\n" * 500})
    *listed, rest = findings(report)
    assert (report["state"], len(listed)) == ("artifact_rejected", 10)
    assert "500 faults in all" in rest["message"]


@pytest.mark.parametrize("mib, rule", [(400, "archive.size"), (40, "malware.match")])
def test_what_expands_like_a_bomb_is_counted_first_and_scanned_if_it_fits(gate, mib, rule):
    gate.write("a.gz", gzip.compress(bytes(1 << 20)) * mib + gzip.compress(MARKER))
    policy = gate.policy(checks={"archives": {"max_expanded": "300MiB", "ratio_floor": "1GiB"}})
    assert rules(gate.scan(*policy, "a.gz")) == {rule}
