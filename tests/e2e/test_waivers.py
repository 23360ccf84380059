"""Waivers that name a key or an import, and the waivers that Holdgate drafts."""

import base64
import json
import os
import zipfile

import jsonschema
import pytest
import yaml
from harness import ACCEPT, MARKER, SOURCE, rules, sha256
from test_policy import FORMULA, tar

TOKEN = "-".join(["glpat", "x7Kq2Rm9Tz4Vb8Nc3Lw6"])
ACCEPTING = yaml.safe_dump(
    {"version": 1, "outputs": [{"path": "**", "allow": "code", "oracles": [ACCEPT]}]})
REASON = ["--reason", 'a "fixture": #1']


def key(number):
    der = bytes.fromhex("302e020100300506032b657004220420" + sha256(b"%d" % number))
    label = b"PRIVATE KEY-----\n"
    return b"-----BEGIN %s%s\n-----END %s" % (label, base64.b64encode(der), label)


def pickle_of(*imports):
    return b"\x80\x02(" + b"".join(b"c%s\n%s\n" % (module.encode(), name.encode())
                                   for module, name in imports) + b"l."


def blocking(report):
    return [found for found in report["findings"] if found["verdict"] in ("FAIL", "UNKNOWN")]


def waiving(gate, rule, **keys):
    return gate.policy(waivers=[{"rule": rule, "reason": "harmless", **keys}])


def append(gate, text):
    with (gate.folder / "p.yaml").open("a") as policy:
        policy.write(text)


def drafted(gate, *options, policy=ACCEPTING):
    """Submits d, and appends the draft to the policy. Returns its entries, and the new report."""
    gate.write("p.yaml", policy)
    assert blocking(gate.submit("--policy", "p.yaml", "d"))
    draft = gate.json("waivers", "last", *options)
    assert gate.call("waivers", "last", *options).stdout == draft["yaml"]
    assert (yaml.safe_load(draft["yaml"])["waivers"] or []) == draft["waivers"]
    jsonschema.validate({"version": 1, "waivers": draft["waivers"]},
                        json.loads((SOURCE / "schemas/policy.schema.json").read_text()))
    append(gate, draft["yaml"])
    return draft, gate.report("reverify", "last", "--policy", "p.yaml")


def test_a_fingerprint_covers_that_key_wherever_it_is_unless_narrowed(gate):
    gate.write("d/a.pem", key(1) + key(2)), gate.write("d/b.pem", key(1))
    one, two, again = [found["subject"] for found in blocking(gate.scan("d"))]
    assert one == again != two

    def left(**keys):
        report = gate.scan(*waiving(gate, "secret.private_key", **keys), "d")
        return [(found["path"][0], found["subject"]) for found in blocking(report)]

    assert left(fingerprint=one.upper()) == [("a.pem", two)]
    assert left(fingerprint=[one, two]) == []
    assert left(fingerprint=[one, two], path="a.pem") == [("b.pem", one)]
    assert left(fingerprint=[one, two], sha256=sha256(key(1))) == [("a.pem", one), ("a.pem", two)]
    assert len(left(fingerprint=[one, two], expires="2020-01-01")) == 3


@pytest.mark.parametrize("rule, keys, words", [
    ("secret.token", {"fingerprint": "0123abcd"}, "64 hex digits"),
    ("secret.token", {"fingerprint": [], "sha256": "f" * 64}, "fingerprint is empty"),
    ("secret.token", {"fingerprint": None, "sha256": "f" * 64}, "fingerprint is empty"),
    ("secret.token", {"fingerprint": "f" * 64, "import": "a.b"}, "cannot be waived by import"),
    ("malware.match", {"fingerprint": "f" * 64}, "cannot be waived by fingerprint"),
    ("active.pickle", {"import": "os.system"}, "cannot be waived by import"),
    *(("active.pickle_import", {"import": name}, "module.name or module.*")
      for name in ("*", "mypkg", "mypkg.N*", "mypkg.*.Net", "mypkg.**")),
])
def test_a_subject_must_be_narrow_and_fit_its_rule(gate, rule, keys, words):
    assert words in gate.refusal("scan", *waiving(gate, rule, **keys), gate.write("a.txt"))


@pytest.mark.parametrize("module, name, left", [
    ("mypkg", "Config", set()), ("mypkg.models", "Net", set()),
    ("mypkg", "Configs", {"active.pickle_import"}),
    ("mypkg.models2", "Net", {"active.pickle_import"}),
    ("mypkg.models", "helpers.run", {"active.pickle_import"}),
    ("os", "system", {"active.pickle"}),
])
def test_imports_are_allowed_by_name(gate, module, name, left):
    names = {"import": ["mypkg.Config", "mypkg.models.*", "os.*"]}
    policy = waiving(gate, "active.pickle_import", **names)
    assert rules(gate.scan(*policy, gate.write("m.pkl", pickle_of((module, name))))) == left


@pytest.mark.parametrize("member, is_covered", [("(text)", True), ("text", False)])
def test_a_path_covers_the_parts_of_a_file_but_not_its_members(gate, member, is_covered):
    gate.write("a.tar.gz", tar({member: tar({"k.pem": key(1)})}))
    policy = waiving(gate, "secret.private_key", path="a.tar.gz", expires="2999-01-01")
    assert (gate.scan(*policy, "a.tar.gz")["verdict"] == "PASS") == is_covered


@pytest.mark.parametrize("policy", [
    ACCEPTING, ACCEPTING.rstrip(),
    f"waivers:\n- {{rule: type.empty, sha256: {'f' * 64}, reason: x}}\n{ACCEPTING}"])
def test_a_draft_can_be_appended_and_covers_only_what_was_found(gate, policy):
    gate.write("d/a.pem", key(1)), gate.write("d/b.csv", FORMULA)
    gate.write("d/c.tar.gz", tar({"k.pem": key(2), "t.csv": FORMULA.encode()}))
    gate.write("d/e.tar.gz", tar({"(part)": b"#!/bin/sh\n", "(inner)": tar({"../x": b"x"})}))
    gate.write("d/m.pkl", pickle_of(("mypkg", "Net"), ("mypkg", "*")))
    os.symlink("/etc/passwd", gate.folder / "d/link")
    draft, report = drafted(gate, *REASON, policy=policy)
    assert not blocking(report)
    assert {(entry["rule"], entry.get("path"), *sorted(entry.keys() - {"rule", "path", "reason"}))
            for entry in draft["waivers"]} == {
        ("secret.private_key", None, "fingerprint"), ("active.pickle_import", None, "import"),
        ("active.pickle_import", "m.pkl", "sha256"), ("link.escape", "link", "expires"),
        ("active.formula", "b.csv", "sha256"), ("active.formula", "c.tar.gz!/t.csv", "sha256"),
        ("path.traversal", "e.tar.gz", "sha256")}
    gate.write("d/a.pem", key(3)), gate.write("d/b.csv", FORMULA + "2,3\n")
    gate.write("d/m.pkl", pickle_of(("mypkg", "Net"), ("mypkg", "Other")))
    assert {found["path"][0] for found in blocking(gate.submit("--policy", "p.yaml", "d"))} == {
        "a.pem", "b.csv", "m.pkl"}


def test_earlier_waivers_stay_when_more_are_appended(gate):
    gate.write("p.yaml", "version: 1\n")
    for number in range(2):
        gate.write(f"d/{number}.pem", key(number))
        done = gate.call("scan", "--policy", "p.yaml", "--waivers", *REASON, "d")
        assert (done.returncode, done.stderr) == (1, "")
        append(gate, done.stdout)
    assert gate.scan("--policy", "p.yaml", "d")["verdict"] == "PASS"


def test_without_a_reason_nothing_is_waived(gate):
    gate.write("d/a.pem", key(1))
    draft, report = drafted(gate)
    assert rules(report) == {"secret.private_key"} and len(draft["commented_out"]) == 1
    enabled = ACCEPTING + draft["yaml"].replace("\n#", "\n")
    assert "needs a reason" in gate.refusal("scan", "--policy", gate.write("p", enabled), "d")
    gate.write("p", enabled.replace('reason: ""', "reason: a fixture"))
    assert gate.submit("--policy", "p", "d")["state"] == "verified"


@pytest.mark.parametrize("content, rule", [
    (MARKER, "malware.match"), (TOKEN, "secret.token"),
    (pickle_of(("os", "system")), "active.pickle")])
def test_what_is_seldom_harmless_must_be_asked_for_by_rule(gate, content, rule):
    gate.write("d/a.pem", key(1)), gate.write("d/b", content)
    assert rules(drafted(gate, *REASON)[1]) == {rule}
    assert rules(drafted(gate, *REASON, "--rule", rule)[1]) == {"secret.private_key"}


def test_what_cannot_be_waived_is_named_and_not_drafted(gate):
    gate.write("d/a.tar.gz", tar({"a": b"a", "b": b"b"}))
    policy = "version: 1\noutputs: [b]\nchecks: {archives: {max_entries: 1}}\n"
    draft, _ = drafted(gate, *REASON, policy=policy)
    assert draft["waivers"] == draft["commented_out"] == []
    assert "archive.entries" in draft["yaml"] and "contract.missing" in draft["yaml"]
    assert "waivers" not in gate.call("show", "last").stdout


@pytest.mark.parametrize("count, path", [(30, "a.tar.gz!/src/test/**"), (1100, None)])
def test_many_findings_in_one_archive_take_one_entry(gate, count, path):
    archive = tar({f"src/test/{number % 3}/{number}.pem": key(number) for number in range(count)})
    gate.write("d/a.tar.gz", archive)
    draft, report = drafted(gate, *REASON)
    [entry] = draft["waivers"]
    assert (entry.get("path"), entry["sha256"]) == (path, sha256(archive))
    assert report["state"] == "verified"


@pytest.mark.parametrize("comment, left", [(key(24), []), (key(99), [["a.zip"]])],
                         ids=["a repeat", "its own"])
def test_waived_members_hide_no_secret_of_the_archives_own(gate, comment, left):
    with zipfile.ZipFile(gate.folder / "a.zip", "w") as archive:
        archive.writestr("test/many.pem", b"".join(map(key, range(25))))
        archive.writestr("test/one.pem", key(25))
        archive.comment = comment
    policy = waiving(gate, "secret.private_key", path="a.zip!/test/*", expires="2999-01-01")
    assert [found["path"] for found in blocking(gate.scan(*policy, "a.zip"))] == left


def test_names_stay_text(gate):
    names = ["*", "{a,b}", 'q"\\n', "a\nignore: '**'\n", "b\u2028%TAG", "\x1b[2J", "\x85\uffff",
             "\udcff\udcfe", "é #: [", "!x"]
    for name in names:
        gate.write(f"d/{name}.csv", FORMULA)
    gate.write("d/long.tar.gz", tar({"{/" * 1500 + "a.csv": FORMULA.encode() * 2}))
    draft, report = drafted(gate, *REASON)
    assert not blocking(report) and draft["yaml"].replace("\n", "").isprintable()
    assert list(yaml.safe_load(draft["yaml"])) == ["waivers"]
    gate.write("d/sub/a.csv", FORMULA)
    assert [found["path"] for found in blocking(gate.scan("--policy", "p.yaml", "d"))] == [
        ["sub/a.csv"]]


def test_a_refusal_names_the_way_out(gate):
    gate.write("a.pem", key(1))
    assert "holdgate waivers " in gate.call("submit", "a.pem").stdout
    assert "--waivers --reason" in gate.call("scan", "a.pem").stdout
    gate.write("p", gate.call("scan", "--waivers", *REASON, "a.pem").stdout)
    assert gate.scan("--policy", "p", "a.pem")["verdict"] == "PASS"
    assert "only with --waivers" in gate.refusal("scan", *REASON, "a.pem")
    assert "unknown rule" in gate.refusal("waivers", "last", "--rule", "secret")


def test_init_drafts_waivers_and_enables_them_given_a_reason(gate):
    gate.write("d/a.pem", key(1)), gate.write("d/m.pkl", pickle_of(("mypkg", "Net")))
    done = gate.call("init", "d")
    assert "secret.private_key" in done.stderr
    assert rules(gate.submit("--policy", gate.write("p", done.stdout), "d")) == {
        "secret.private_key"}
    done = gate.call("init", *REASON, "d")
    assert not done.stderr and "mypkg.Net" in done.stdout and "allow" not in done.stdout
    assert gate.submit("--policy", gate.write("p", done.stdout), "d")["state"] == "manual"
