"""The policy file: its errors, its output contract, allowances and waivers."""

import io
import os
import re
import tarfile

import pytest
from harness import ACCEPT, MARKER, SOURCE, rules, sha256

FORMULA = 'a,b\n1,"=HYPERLINK(""https://example.org"",""x"")"\n'


def tar(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


@pytest.mark.parametrize("text, words", [
    ("", "line 1: it is empty"),
    ("name: x\n", 'the key "version" is missing'),
    ("version: 2\n", "only `version: 1`"),
    ("version: 1\noutptus: []\n", 'line 2: unknown key "outptus" (did you mean "outputs"?)'),
    ("version: 1\njob:\n  limits:\n    wal: 1s\n", 'line 4: unknown key "wal"'),
    ("version: 1\njob: {limits: {wall: soon}}\n", "wall must be a duration"),
    ("version: 1\nname: a\nname: b\n", "line 3: this key is given twice: name"),
    ("version: 1\n---\nversion: 1\n", "a second document"),
    ("version: 1\noutputs: [\n", "line 3:"),
    ("version: 1\noutputs:\n  - path: *.txt\n", "in quotes"),
    ("version: 1\nignore: &a [*a]\n", "no anchor called a"),
    ("version: 1\nname: " + "[" * 100 + "]" * 100, "nested more than 64"),
    ("version: 1\noutputs: [{path: a, allow: [cod]}]\n", 'did you mean "code"'),
    ("version: 1\noutputs: [{path: a, oracles: [checksm]}]\n", 'did you mean "checksum"'),
    ("version: 1\noutputs: [{path: a, oracles: [./x.so]}]\n", "there is no plugin at"),
    ("version: 1\noutputs: [{path: a, oracles: [./a.txt]}]\n", "cannot be loaded"),
    ("version: 1\noutputs: [{path: a, oracles: [command]}]\n", 'needs "run"'),
    ("version: 1\noutputs:\n- path: a\n  oracles:\n  - use: command\n    with:\n      rum: [x]\n",
     'line 7: unknown command option "rum" (did you mean "run"?)'),
    ("version: 1\nwaivers: [{rule: secret.token, path: a, reason: x}]\n", "path and expires"),
    ("version: 1\nwaivers: [{rule: archive.ratio, path: a, reason: x, expires: 2999-01-01}]\n",
     "archive.ratio cannot be waived"),
    ("version: 1\nwaivers: [{rule: oracle.failed, reason: x}]\n", "oracle finds cannot be waived"),
    ("version: 1\nwaivers: [{rule: secret.token, path: a, reason: ' ', expires: 2999-01-01}]\n",
     "needs a reason"),
    ("version: 1\nname: ''\n", "name is empty"),
    ("version: 1\nignore: ['*.txt', '!a.txt']\n", "takes no exceptions"),
    ("version: 1\noutputs: [{path: a, oracles: None}]\n", "write `oracles: none`"),
    ("%TAG !a! b\n---\nversion: 1\n", "line 1: remove %TAG"),
    ("version: 1\n...\u2028%TAG !a! b\n---\n", "line 2: remove %TAG"),
    ("version: 1\nparameters: [word]\n"
     "outputs: [{path: a.txt, oracles: [{use: text, with: {must_not_match: '${wrod}'}}]}]\n",
     'line 3: unknown parameter "wrod" (did you mean "word"?)'),
])
def test_a_broken_policy_names_its_line_and_cause(gate, text, words):
    gate.write("a.txt")
    gate.write("p.yaml", text)
    assert words in gate.refusal("submit", "--policy", "p.yaml", "a.txt")
    assert gate.runs() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_policy_may_be_saved_as_windows_saves_it(gate, encoding):
    gate.write("a.txt")
    gate.write("p.yaml", "version: 1\r\noutputs:\r\n  - path: b.txt\r\n".encode(encoding))
    assert rules(gate.scan("--policy", "p.yaml", "a.txt")) == {"contract.missing",
                                                               "contract.undeclared"}


@pytest.mark.parametrize("keys, found", [
    ({"outputs": [{"path": "*.json", "type": "application/json"}, {"path": "**/*.txt"}]}, set()),
    ({"outputs": [{"path": "*.{json,txt}"}]}, {"contract.undeclared"}),
    ({"outputs": [{"path": "*.json"}], "ignore": ["sub/"]}, set()),
    ({"outputs": [{"path": "**"}, {"path": "x"}]}, {"contract.missing"}),
    ({"outputs": [{"path": "**"}, {"path": "x", "optional": True}]}, set()),
    ({"outputs": [{"path": "**", "max_size": "5B"}]}, {"contract.too_large"}),
    ({"outputs": [{"path": "*.json", "type": "image/png"}, {"path": "**"}]}, {"type.declared"}),
    ({"checks": {"contract": {"max_files": 1}}}, {"contract.too_many"}),
    ({"checks": {"contract": {"max_files": 2, "max_total": 10}}}, set()),
    ({"checks": {"contract": {"max_total": 9}}}, {"contract.too_large"}),
    ({"checks": {"names": "portable"}}, {"path.windows"}),
])
def test_the_contract(gate, keys, found):
    gate.write("d/a.json", '{"a": 1}')
    gate.write("d/sub/aux.txt", "b\n")
    assert rules(gate.scan(*gate.policy(**keys), "d")) == found


def test_a_link_cannot_stand_in_for_a_typed_file(gate):
    gate.write("d/b", "1")
    os.symlink("b", gate.folder / "d/a.json")
    policy = gate.policy(outputs=[{"path": "a.json", "type": "application/json"}, {"path": "b"}])
    assert rules(gate.scan(*policy, "d")) == {"contract.link"}


def test_ignored_files_are_counted_but_neither_kept_nor_released(gate):
    gate.write("d/a.txt", "a")
    gate.write("d/cache/x.pyc", MARKER)
    report = gate.submit(*gate.accepting(ignore=["**/*.pyc"]), "--release-to", "out", "d")
    assert (report["state"], report["ignored"]) == ("verified", 1)
    assert os.listdir(gate.folder / "out") == ["a.txt"]
    assert not list(gate.store.glob(f"blobs/*/{sha256(MARKER)}"))


@pytest.mark.parametrize("name, content, rule, allowance", [
    ("tool.sh", "#!/bin/sh\necho\n", "active.code", "code"),
    ("a.csv", FORMULA, "active.formula", "active.formula"),
])
def test_a_declared_output_holds_only_what_it_allows(gate, name, content, rule, allowance):
    gate.write(name, content)
    assert rules(gate.scan(*gate.policy(outputs=[{"path": name}]), name)) == {rule}
    allowed = gate.scan(*gate.policy(outputs=[{"path": name, "allow": [allowance]}]), name)
    assert allowed["verdict"] == "PASS" and rule in rules(allowed, "NOTE")


ARCHIVE = tar({"pkg/tests/sample.bin": MARKER, "pkg/other.txt": b"fine"})


@pytest.mark.parametrize("waiver, is_waived", [
    ({"path": "*.tar.gz!/**/tests/*.bin", "expires": "2999-01-01"}, True),
    ({"path": "*.tar.gz!/**/tests/*.bin", "expires": "2020-01-01"}, False),
    ({"path": "*.tar.gz!/pkg/other.txt", "expires": "2999-01-01"}, False),
    ({"sha256": sha256(MARKER)}, True),
    ({"sha256": "the archive's"}, True),
    ({"sha256": sha256(b"fine")}, False),
    ({"sha256": sha256(MARKER), "rule": "secret.token"}, False),
])
def test_a_waiver_covers_only_what_it_names_and_stays_visible(gate, waiver, is_waived):
    gate.write("a.tar.gz", ARCHIVE)
    waiver = {"rule": "malware.match", "reason": "a fixture", **waiver}
    if waiver.get("sha256") == "the archive's":
        waiver["sha256"] = sha256(ARCHIVE)
    report = gate.scan(*gate.policy(waivers=[waiver]), "a.tar.gz")
    [finding] = [found for found in report["findings"] if found["rule"] == "malware.match"]
    assert report["verdict"] == ("PASS" if is_waived else "FAIL")
    assert finding["path"] == ["a.tar.gz", "pkg/tests/sample.bin"]
    assert finding["waiver"] == ("a fixture" if is_waived else None)


@pytest.mark.parametrize("limits, rule", [
    ({"max_depth": 1}, "archive.depth"), ({"max_depth": 2}, None),
    ({"max_entries": 1}, "archive.entries"), ({"max_entries": 2}, None),
    ({"max_expanded": "1KiB"}, "archive.size"),
    ({"max_ratio": 2, "ratio_floor": "1KiB"}, "archive.ratio"), ({"max_ratio": 2}, None),
])
def test_archive_limits_come_from_the_policy(gate, limits, rule):
    gate.write("a.tar.gz", tar({"a": b"a", "b": b"b"}))
    report = gate.scan(*gate.policy(checks={"archives": limits}), "a.tar.gz")
    assert rules(report) == {rule} - {None}


def test_a_parameter_fills_one_word_and_is_recorded(gate):
    gate.write("a.txt")
    oracle = {"use": "command",
              "with": {"run": ["sh", "-c", 'test "$0" = "v1, x: y"', "v${tag}"], "fail_exit": [1]}}
    policy = gate.policy(parameters=["tag"], outputs=[{"path": "a.txt", "oracles": [oracle]}])
    report = gate.submit(*policy, "--set", "tag=1, x: y", "a.txt")
    assert (report["state"], report["job"]["parameters"]) == ("verified", {"tag": "1, x: y"})
    assert gate.submit(*policy, "--set", "tag=2", "a.txt")["state"] == "artifact_rejected"
    assert "--set tag=" in gate.refusal("submit", *policy, "a.txt")


def test_what_only_looks_like_a_parameter_a_directive_or_an_exception_is_left_alone(gate):
    gate.write("d/a.txt"), gate.write("d/!b")
    script = 'tags=x; test "${tags}${tag}" = x1 # %TAG '
    oracle = {"use": "command", "with": {"run": ["sh", "-c", script]}}
    policy = gate.policy(parameters=["tag", "unused"], ignore=["\\!b"],
                         outputs=[{"path": "a.txt", "oracles": [oracle]}])
    assert gate.submit(*policy, "--set", "tag=1", "d")["state"] == "verified"


def test_the_policy_digest_covers_its_scripts(gate):
    gate.write("a.txt")
    oracle = {"use": "command", "with": {"run": ["sh", "check.sh"]}}
    policy = gate.policy(outputs=[{"path": "a.txt", "oracles": [oracle, ACCEPT]}])
    digests = []
    for script in ("true", "true", ": changed"):
        gate.write("check.sh", script)
        digests.append(gate.submit(*policy, "a.txt")["policy"]["sha256"])
    assert digests[0] == digests[1] != digests[2]


def test_explain_knows_each_rule(gate):
    assert "max_ratio" in gate.call("explain", "archive.ratio").stdout
    assert {rule["rule"].partition(".")[0] for rule in gate.json("explain", "link")["rules"]} == {
        "link"}
    assert 'did you mean "link.escape"' in gate.refusal("explain", "link.escap")


def test_the_policies_in_the_manual_are_valid(gate):
    gate.write("a.txt")
    blocks = re.findall(r"```yaml\n(.*?)```", (SOURCE / "docs/policy.md").read_text(), re.DOTALL)
    assert len(blocks) > 2
    for block in blocks:
        gate.write("p.yaml", block if block.startswith("version") else f"version: 1\n{block}")
        assert gate.scan("--policy", "p.yaml", "a.txt")["checks"]


def test_an_entry_that_an_earlier_one_shadows_is_pointed_out(gate):
    gate.write("r.txt", "long")
    report = gate.scan(*gate.policy(outputs=["*.txt", {"path": "r.txt", "max_size": 1}]), "r.txt")
    assert report["verdict"] == "PASS" and "matches first" in report["not_covered"][0]
