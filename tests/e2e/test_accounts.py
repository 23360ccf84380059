"""A PASS is earned: what was not read is held or named, and silence is UNKNOWN."""

import bz2
import pickle
import shutil
import subprocess
import zlib

import pytest
from databases import write_bundle
from harness import BUILD, IS_SANITIZED, MARKER, SOURCE, rules, sha256
from test_worker import replace_worker

from corpus.forge import packages, zips

HDF5 = b"\x89HDF\r\n\x1a\n" + bytes(500)
SEALED = b"Salted__" + bytes(range(200))
DEFLATED_PICKLE = b"ZF0x9" + zlib.compress(pickle.dumps([1, 2], 4))


def verdicts(report):
    return {check["check"]: check["verdict"] for check in report["checks"]}


def places(report, rule):
    return [found["path"] for found in report["findings"] if found["rule"] == rule]


@pytest.mark.skipif(IS_SANITIZED, reason="it builds its own programs")
def test_a_family_that_does_nothing_gets_unknown(gate):
    """It is added as a contributor would begin, by giving it a name."""
    copy, build = gate.folder / "source", gate.folder / "build"
    shutil.copytree(SOURCE, copy, ignore=shutil.ignore_patterns(".git", "build*", "node_modules"))
    for name, old, new in (("rules.h", "    FAMILY_CONTRACT,", "FAMILY_IDLE,"),
                           ("rules.c", '"contract",', '"idle",')):
        text = (copy / "base" / name).read_text()
        (copy / "base" / name).write_text(text.replace(old, new + old, 1))
    for command in (["-S", copy, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None"],
                    ["--build", build, "--target", "holdgate", "holdgate-inspect"]):
        subprocess.run(["cmake", *command], check=True, capture_output=True)
    gate.program = build / "bin/holdgate"
    report = gate.scan(gate.write("a.txt", "text\n"))
    assert {name for name, verdict in verdicts(report).items() if verdict != "PASS"} == {"idle"}
    assert (report["verdict"], places(report, "check.no_account")) == ("UNKNOWN", [["a.txt"]])


def test_the_text_report_says_how_much_was_read(gate):
    gate.write("d/a.txt", "a")
    assert "1 of 1 file in full\n" in gate.call("scan", "d").stdout
    gate.write("d/b.zip", zips.of({"table.h5": HDF5}))
    gate.write("d/c.enc", SEALED)
    assert ("1 of 3 files in full; bytes only: b.zip!/table.h5; not read: c.enc\n"
            in gate.call("submit", "d").stdout)


@pytest.mark.parametrize("checks, verdict", [
    ({}, "PASS"), ({"undecoded": "hold"}, "UNKNOWN"), ({"strict": "archive.undecoded"}, "UNKNOWN"),
])
def test_data_that_is_not_decoded_is_named_or_held(gate, checks, verdict):
    report = gate.scan(*gate.policy(checks=checks), gate.write("a.h5", HDF5))
    assert [verdicts(report)[name] for name in ("secret", "path")] == [verdict, "PASS"]
    assert len([gap for gap in report["not_covered"] if "a.h5" in gap]) == (verdict == "PASS")


def test_a_reused_result_is_disclosed_like_a_fresh_one(gate):
    gate.write("a.h5", HDF5)
    first, second = (gate.submit(*gate.accepting(), "a.h5") for _ in range(2))
    assert "reused" in second["verifications"][0]["evidence"]
    assert first["not_covered"] == second["not_covered"] and "a.h5" in first["not_covered"][0]


def test_strict_makes_a_note_block_unless_it_is_waived(gate):
    gate.write("a.json", "{")
    strict = {"strict": ["type.malformed"]}
    waiver = {"rule": "type.malformed", "sha256": sha256(b"{"), "reason": "a sample"}
    assert gate.scan("a.json")["verdict"] == "PASS"
    assert rules(gate.scan(*gate.policy(checks=strict), "a.json"), "FAIL") == {"type.malformed"}
    assert gate.scan(*gate.policy(checks=strict, waivers=[waiver]), "a.json")["verdict"] == "PASS"
    assert "type.malformed" in gate.refusal(
        "scan", *gate.policy(checks={"strict": ["type.malformd"]}), "a.json")


def test_a_gap_that_the_policy_allows_is_still_named(gate):
    policy = gate.policy(outputs=[{"path": "*", "allow": ["active.unreadable"]}])
    report = gate.scan(*policy, gate.write("model.joblib", DEFLATED_PICKLE))
    assert report["verdict"] == "PASS"
    assert any("model.joblib, which could not be read" in gap for gap in report["not_covered"])


def test_a_package_excuses_an_unreadable_document_but_no_unread_pickle(gate):
    document = gate.scan(gate.write("a.whl", packages.wheel({"p/a.ipynb": b"{"})))
    assert document["verdict"] == "PASS" and "a.whl!/p/a.ipynb" in document["not_covered"][0]
    model = gate.scan(gate.write("b.whl", packages.wheel({"p/a.joblib": DEFLATED_PICKLE})))
    assert rules(model) == {"active.unreadable"}


def test_init_allows_nothing_that_went_unread(gate):
    gate.write("d/model.joblib", DEFLATED_PICKLE)
    drafted = gate.call("init", "d")
    policy = gate.folder / "policy.yaml"
    text = policy.read_text() if policy.exists() else drafted.stdout
    assert "outputs" in text
    assert rules(gate.submit("--policy", gate.write("p.yaml", text), "d")) == {"active.unreadable"}


def stumble(gate, how):
    replace_worker(gate, f"ASAN_OPTIONS=verify_asan_link_order=0 STUMBLE={how} "
                         f"LD_PRELOAD={BUILD}/tests/plugins/stumble.so exec $real")


@pytest.mark.parametrize("how, rule", [("crash", "check.crashed"), ("hang", "check.timeout")])
def test_a_file_that_stops_the_worker_costs_only_its_own_verdict(gate, how, rule):
    stumble(gate, how)
    for name, content in {"a": MARKER, "b.bz2": bz2.compress(b"b"), "c": "c", "d": MARKER}.items():
        gate.write(f"d/{name}", content)
    report = gate.scan(*gate.policy(checks={"deadline": "3s"}), "d")
    assert (places(report, "malware.match"), places(report, rule)) == ([["a"], ["d"]], [["b.bz2"]])
    assert rules(report) == {"malware.match", rule}


def test_a_file_that_no_verifier_looked_at_cannot_be_accepted(gate):
    stumble(gate, "crash")
    gate.write("d/a.bz2", bz2.compress(MARKER))
    gate.write("d/b.txt", "b")
    report = gate.submit(*gate.accepting(), "d")
    assert report["state"] == "succeeded_unverified"
    assert "reverify" in report["recovery"]["next_command"]
    assert "cut short" in gate.refusal("review", "last", "accept", "--reason", "looks fine")


def test_after_sixteen_such_files_the_rest_go_unchecked(gate):
    stumble(gate, "crash")
    for number in range(30):
        gate.write(f"d/{number:02}.bz2", bz2.compress(bytes([number])))
    lost = places(gate.scan("d"), "check.crashed")
    assert lost == [[f"{number:02}.bz2"] for number in range(16)] + [[]]


@pytest.mark.parametrize("names, found", [
    ("main daily bytecode", set()),
    ("daily", set()),
    ("bytecode", {"malware.partial_signatures"}),
    ("main daily", {"malware.partial_signatures"}),
])
def test_part_of_the_official_databases_is_not_enough(gate, names, found):
    for name in names.split():
        options = write_bundle(gate, f"official/{name}.cud")
    assert rules(gate.scan(*options, gate.write("a.txt", "a"))) == found


def test_the_manual_lists_every_format_as_the_program_knows_it():
    page = subprocess.run(
        [SOURCE / "scripts/formats-page", BUILD / "libexec/holdgate/holdgate-inspect"],
        check=True, capture_output=True, text=True).stdout
    assert (SOURCE / "docs/formats.md").read_text() == page, "run scripts/formats-page"
