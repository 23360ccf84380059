"""The command oracle on other tools' results, and the examples that use real tools."""

import json
import shutil
import subprocess
import zipfile

import pytest
import shipped
from harness import SOURCE
from jobs import needs
from test_worker import imitate

TOOLS = (SOURCE / "build/tools").resolve()
PASSED = '<testsuite><testcase name="a"/><testcase name="b"/></testsuite>'
FAILED = '<testsuite><testcase name="a"><failure message="no"/></testcase></testsuite>'


def scripts(gate, cases, **options):
    """Each case is a shell script, which is both the artifact and the tool."""
    return shipped.expect(gate, "command", {"run": ["sh"], **options}, cases)


def prints(text, then=""):
    return f"cat <<'END' {then}\n{text}\nEND\n"


def places(report):
    return [(each["rule"], *each["path"], each["line"], each["message"])
            for each in shipped.findings(report)]


def suite(*tests):
    return "<testsuites><testsuite>{}</testsuite></testsuites>".format("".join(
        f'<testcase name="t" {test}</testcase>' for test in tests))


def test_junit_passes_only_when_enough_tests_ran_and_none_failed(gate):
    scripts(gate, {
        "passed": (prints(PASSED), "PASS"),
        "coloured": (r"printf '%s'" % suite(">", r"><system-out>\033[1m</system-out>"), "PASS"),
        "failed": (prints(FAILED) + "exit 1", "FAIL min_tests test_failed"),
        "failed-quietly": (prints(suite(">", "><error/>")), "FAIL test_error"),
        "suite-failed": (prints(PASSED.replace("><", "><error/><", 1)), "FAIL test_error"),
        "to-do": (prints(suite(">", ">", '><skipped type="todo"/><failure/>')), "PASS"),
        "skipped": (prints(suite(">", "><skipped/>", 'status="notrun">')), "UNKNOWN min_tests"),
        "none": (prints('<testsuite tests="9"/>'), "UNKNOWN min_tests"),
        "silent": ("exit 0", "UNKNOWN results"),
        "cut": (prints(PASSED[:-3]), "UNKNOWN results"),
        "other-xml": (prints(f"<html>{PASSED}</html>"), "UNKNOWN results"),
        "miscounted": (prints(PASSED.replace(">", ' errors="1">', 1)), "UNKNOWN results"),
        "then-crashed": (prints(PASSED) + "exit 1", "UNKNOWN unknown"),
        "did-not-build": ("exit 3", "FAIL failed results"),
    }, answer="junit", min_tests=2, fail_exit=3)


@pytest.mark.parametrize("is_sandboxed", [True, False])
def test_results_and_attachments_come_from_the_programs_folder(gate, is_sandboxed):
    if not is_sandboxed:
        imitate(gate, "no user namespaces")
    good = "mkdir -p r/deep; echo hello > note.txt\n" + prints(PASSED, "> r/deep/a.xml")
    denied = FAILED.replace("no", "Permission denied")
    report = scripts(gate, {
        "a-good": (good + "echo seen > shot-1.txt; echo no > other.txt", "PASS"),
        "b-nothing-left-over": ("echo hello > note.txt", "UNKNOWN results"),
        "one-of-two": (good + prints(FAILED, "> r/b.xml"), "FAIL test_failed"),
        "linked": (good + "mv r/deep/a.xml a; ln -s ../a r/a.xml", "UNKNOWN results"),
        "no-note": (good + "rm note.txt", "UNKNOWN attach"),
        "denied": (good + prints(denied, "> r/b.xml"),
                   "FAIL test_failed" if is_sandboxed else "UNKNOWN confinement test_failed"),
    }, answer="junit", results="./r/**/*.xml", attach=["note.txt", "shot-*"])
    [good] = [each for each in shipped.verifications(report) if each["covered"] == "a-good"]
    assert [each["path"] for each in good["attachments"]] == ["note.txt", "shot-1.txt"]


def test_nodes_own_junit_names_the_test_and_the_line(gate):
    needs("node")
    if subprocess.check_output(["node", "-p", "parseInt(process.versions.node) < 20"]) == b"true\n":
        pytest.skip("Node has a JUnit reporter from version 20")
    source = ("const test = require('node:test');\ntest('later', {todo: true}, () => null.a);\n"
              "test('sum', () => require('assert').equal(1 + 1, %d));\n")
    options = {"run": ["node", "--test", "--test-reporter=junit"], "answer": "junit"}
    report = shipped.expect(gate, "command", options, {
        "good.js": (source % 2, "PASS"), "bad.js": (source % 3, "FAIL test_failed")})
    assert places(report) == [("oracle.test_failed", "bad.js", 3, "test.sum: 2 == 3")]


def log(*results, **run):
    rules = [{"id": "minor", "defaultConfiguration": {"level": "note"}},
             {"id": "low", "properties": {"security-severity": "6.9"}},
             {"id": "high", "properties": {"security-severity": "7.0"},
              "messageStrings": {"m": {"text": "{1} before {0}"}}}]
    return prints(json.dumps({"version": "2.1.0", "runs": [{
        "tool": {"driver": {"name": "lint", "rules": rules}},
        "results": [{"ruleId": "r", "message": {"text": "bad"}, **each} for each in results],
        **run}]}))


def invoked(**keys):
    return [{"executionSuccessful": True, **keys}]


def test_sarif_fails_at_the_threshold_and_passes_only_a_finished_analysis(gate):
    raised = [{"descriptor": {"id": "minor"}, "configuration": {"level": "error"}}]
    report = scripts(gate, {
        "clean": (log(invocations=invoked()), "PASS"),
        "long": (f"head -c {5 << 20} /dev/zero | tr '\\0' ' '\n" + log(), "PASS"),
        "warning": (log({}), "FAIL r"),
        "below": (log({"level": "note"}, {"ruleId": "minor"}, {"ruleId": "x", "ruleIndex": 0},
                      {"ruleId": "low", "level": "error"}, {"kind": "pass"},
                      {"baselineState": "absent"}), "PASS"),
        "severe": (log({"ruleId": "high", "level": "note",
                        "message": {"id": "m", "arguments": ["a", "b"]}}), "FAIL high"),
        "raised": (log({"ruleId": "minor"}, invocations=invoked(ruleConfigurationOverrides=raised)),
                   "FAIL minor"),
        "suppressed": (log({"suppressions": [{"kind": "inSource"}]}), "PASS"),
        "not-suppressed": (log({"suppressions": []}), "FAIL r"),
        "disputed": (log({"suppressions": [{}, {"status": "underReview"}]}), "FAIL r"),
        "undecided": (log({"kind": "review"}), "UNKNOWN r"),
        "odd-level": (log({"level": "fatal"}), "UNKNOWN r"),
        "gave-up": (log(invocations=invoked(executionSuccessful=False)), "UNKNOWN results"),
        "complained": (log(invocations=invoked(toolExecutionNotifications=[{"level": "error"}])),
                       "UNKNOWN tool"),
        "no-list": (log(results=None), "UNKNOWN results"),
        "no-runs": (prints('{"version": "2.1.0", "runs": []}'), "UNKNOWN results"),
        "two-logs": (log() + log({}), "UNKNOWN results"),
        "then-crashed": (log({"level": "note"}) + "exit 1", "UNKNOWN unknown"),
    }, answer="sarif", fail_severity=7)
    assert {"b before a", "suppressed: bad"} <= {place[-1] for place in places(report)}


def test_a_path_is_resolved_only_where_it_names_one_artifact(gate):
    def at(**location):
        return {"level": "error", "locations": [{"physicalLocation": {
            "artifactLocation": location, "region": {"startLine": 7}}}]}

    gate.write("tool.sh", 'test $# = 0 || exit 9\n' + log(
        at(uri="a/x.c"), at(uri="y%20z.c"), at(uri="x.c", uriBaseId="B"), at(index=0),
        at(uri="x.c"), at(uri="/usr/a/x.c"), {},
        originalUriBaseIds={"B": {"uri": "file:///out/b/"}},
        artifacts=[{"location": {"uri": "./b/x.c"}}]))
    options = {"run": ["sh", "tool.sh"], "append_paths": False, "answer": "sarif",
               "fail_level": "error"}
    report = shipped.submit(gate, "command", options,
                            dict.fromkeys(["a/x.c", "b/x.c", "b/y z.c"], "int a;\n"), scope="all")
    assert [place[1:] for place in places(report)] == [
        ("a/x.c", 7, "bad"), ("b/y z.c", 7, "bad"), ("b/x.c", 7, "bad"), ("b/x.c", 7, "bad"),
        (None, "x.c:7: bad"), (None, "/usr/a/x.c:7: bad"), (None, "bad")]
    assert [each["verdict"] for each in shipped.findings(report)] == ["FAIL"] * 6 + ["NOTE"]


def test_options_that_could_not_work_are_refused(gate):
    gate.write("old.xml", PASSED)
    for options, reason in [
        ({"answer": "tap"}, "exit, sarif or junit"), ({"min_tests": 2}, "needs answer: junit"),
        ({"results": "a"}, "needs answer: sarif or junit"), ({"attach": "../a"}, "within"),
        ({"attach": "{a"}, "never closed"), ({"answer": "junit", "min_tests": 0}, "at least 1"),
        ({"answer": "sarif", "fail_level": "none"}, "note, warning or error"),
        ({"answer": "sarif", "fail_severity": "high"}, "from 0 to 10"),
        ({"answer": "junit", "results": "*.xml", "run": ["true", "old.xml"]}, "there before"),
    ]:
        assert reason in shipped.refusal(gate, "command", {"run": ["true"], **options})


def test_clangs_own_sarif_leads_to_the_line(gate):
    needs("clang")
    options = {"run": "clang --analyze --analyzer-output sarif -o found.sarif".split(),
               "answer": "sarif", "results": "found.sarif"}
    report = shipped.expect(gate, "command", options, {
        "good.c": ("int f(void) { return 1; }\n", "PASS"),
        "bad.c": ("int f(void) {\n int *p = 0;\n return *p;\n}\n", "FAIL core-NullDereference")})
    [(_, path, line, message)] = places(report)
    assert (path, line) == ("bad.c", 3) and message.endswith("[core.NullDereference]")


def example(gate, name, tool=None):
    if tool and not (TOOLS / "bin" / tool).exists():
        pytest.skip(f"scripts/peer-tools has not installed {tool}")
    policy = shutil.copytree(SOURCE / "examples" / name, gate.folder / name) / "policy.yaml"
    policy.write_text(policy.read_text().replace("/opt/scanners", str(TOOLS))
                      .replace("/var/lib/osv", str(gate.folder / "osv")))
    return lambda case: gate.submit("--policy", policy, policy.parent / "cases" / case / "out")


def test_the_pytest_example_names_the_test_and_the_line(gate):
    submit = example(gate, "pytest")
    assert submit("pass-all-three")["state"] == "verified"
    assert places(submit("fail-empty-title")) == [(
        "oracle.test_failed", "slug.py", 6, "tests.test_slug.test_an_empty_title_has_an_empty_slug:"
        " IndexError: list index out of range")]


def test_the_sbom_example_releases_its_sbom_and_holds_other_licences(gate):
    submit = example(gate, "sbom", "syft")
    assert submit("pass-allowed")["state"] == "verified"
    gate.json("release", "last", "--to", "released")
    [sbom] = gate.folder.glob("released/evidence/*/sbom.cdx.json")
    components = json.loads(sbom.read_text())["components"]
    assert "example-padding" in {each["name"] for each in components}

    # Both at once, since syft is slow to start.
    cases = gate.folder / "sbom/cases"
    shutil.copytree(cases / "unknown-no-licence/out", cases / "fail-not-allowed/out/other")
    found = shipped.findings(submit("fail-not-allowed"))
    assert {(each["verdict"], each["message"]) for each in found} == {
        ("FAIL", "example-padding 1.0.1 is under GPL-3.0-only"),
        ("UNKNOWN", "example-padding 1.0.1 states no licence")}


def test_the_vulnerabilities_example_needs_its_database_and_heeds_severity(gate):
    submit = example(gate, "vulnerabilities", "osv-scanner")
    folder = gate.write("osv/osv-scanner/npm/empty").parent
    assert submit("pass-fixed")["state"] == "succeeded_unverified"

    advisory = (SOURCE / "examples/vulnerabilities/EXAMPLE-1.json").read_text()
    for text, state, verdict in [(advisory, "artifact_rejected", "FAIL"),
                                 (advisory.replace("A:H", "A:L"), "verified", "NOTE")]:
        with zipfile.ZipFile(folder / "all.zip", "w") as database:
            database.writestr("EXAMPLE-1.json", text)
        report = submit("fail-affected")
        [finding] = shipped.findings(report)
        assert (report["state"], finding["verdict"], finding["rule"], finding["path"]) == (
            state, verdict, "oracle.EXAMPLE-1", ["package-lock.json"])
    assert submit("pass-fixed")["state"] == "verified"
