"""The oracle host: what a plugin is given, and what becomes of one that misbehaves."""

import shutil
import subprocess

import pytest
from harness import ACCEPT, BUILD, MARKER, SOURCE, rules, sha256
from hosts import NO_USER_NAMESPACES, without_landlock

INCLUDE = SOURCE / "oracles/include"


def plugin(gate, name):
    shutil.copy(BUILD / f"tests/plugins/{name}.so", gate.folder)
    return f"./{name}.so"


def oracle_records(report):
    return [check for check in report["verifications"] if check["kind"] == "oracle"]


def submit_to(gate, oracle, *options):
    gate.write("a.txt", "a")
    return gate.submit(*gate.policy(outputs=[{"path": "a.txt", "oracles": [oracle]}]), *options,
                       "a.txt")


def misbehave(gate, how, target="", **keys):
    return submit_to(gate, {"use": plugin(gate, "misbehave"),
                            "with": {"how": how, "target": str(target)}, **keys})


def test_a_plugin_built_against_the_first_header_gets_all_it_was_promised(gate):
    gate.write("table.txt", "T")
    gate.write("source.txt", "I")
    gate.write("p.yaml", f"""
        version: 1
        outputs:
          - path: a.txt
            oracles: [{{use: {plugin(gate, "first_abi")}, with: {{level: 1.10, table: table.txt}}}}]
          - path: b.txt
        """)
    report = gate.run("printf A > a.txt; printf BB > b.txt", "--policy", "p.yaml",
                      "--input", "source.txt")
    [record] = oracle_records(report)

    def file(name, content, media_type="-"):
        return f"{name} {sha256(content.encode())[:8]} {media_type} {len(content)} dated {content};"

    assert report["state"] == "verified"
    assert record["evidence"] == {
        "subjects": file("a.txt", "A", "text/plain"),
        "artifacts": file("a.txt", "A", "text/plain") + file("b.txt", "BB", "text/plain"),
        "inputs": file("source.txt", "I"), "files": file("table.txt", "T"),
        "config": '{"level":1.10,"table":"table.txt"}', "level": "1.10", "end": "exited"}
    assert record["log"] == "a line of log\n"
    assert record["findings"][0].items() >= {"rule": "oracle.seen", "verdict": "NOTE", "line": 3,
                                             "path": ["a.txt"], "message": "ABI 1"}.items()
    assert record["checker"]["sha256"] == sha256((gate.folder / "first_abi.so").read_bytes())
    assert (record["checker"]["name"], record["checker"]["version"]) == ("first-abi", "1.0")


def test_a_plugin_can_refuse_its_configuration_before_the_job_starts(gate):
    oracle = {"use": plugin(gate, "first_abi"), "with": {"level": "high"}}
    policy = gate.policy(outputs=[{"path": "a", "oracles": [oracle]}])
    assert "no number" in gate.refusal("run", *policy, "--", "true")
    assert gate.runs() == []


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
def test_the_header_stands_alone(language, standard):
    subprocess.run(["gcc", "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra",
                    "-Werror", "-fsyntax-only", f"-I{INCLUDE}", "-"],
                   input=b"#include <holdgate/oracle.h>\n", check=True)


def test_a_missing_library_is_named_before_the_job_starts(gate):
    def compile_(*arguments):
        subprocess.run(["gcc", "-shared", "-fPIC", *arguments], cwd=gate.folder, check=True)

    compile_(gate.write("gone.c", "int gone;"), "-o", "libgone.so")
    compile_(gate.write("p.c", "extern int gone; int *p = &gone;"), "-L.", "-lgone", "-o", "p.so")
    policy = gate.policy(outputs=[{"path": "a", "oracles": ["./p.so"]}])
    assert "libgone.so" in gate.refusal("run", *policy, "--", "true")


@pytest.mark.parametrize("how, target, limits, rule, words", [
    ("crash", "", {}, "check.crashed", "about to crash"),
    ("hang", "", {"wall": "3s"}, "check.timeout", "wall limit"),
    ("return", "0", {}, "oracle.unknown", "zero"),
    ("return", "1", {}, "check.bad_reply", "returned 1"),
    ("exit", "0", {}, "check.crashed", "before it answered"),
    ("flood", "", {"log": "64KiB"}, "check.crashed", "log limit"),
    ("memory", "", {"memory": "200MiB"}, "check.crashed", "memory limit"),
])
def test_a_broken_plugin_is_unknown_and_blocks_release(gate, how, target, limits, rule, words):
    report = misbehave(gate, how, target, limits=limits)
    assert (report["state"], rules(report)) == ("succeeded_unverified", {rule})
    assert words in report["findings"][0]["message"]
    gate.refusal("release", "last", "--to", "out", code=2)


def test_a_plugin_that_crashes_in_a_constructor_is_unknown(gate):
    report = submit_to(gate, plugin(gate, "bad_constructor"))
    assert (report["state"], rules(report)) == ("succeeded_unverified", {"check.crashed"})


def test_a_finding_outranks_what_the_plugin_returns(gate):
    assert misbehave(gate, "contradict")["state"] == "artifact_rejected"


@pytest.mark.parametrize("host", ["usual", "no user namespaces", "no Landlock"])
def test_a_plugin_reaches_nothing_beyond_its_call(anyone, host):
    anyone.wrapper = {"usual": [], "no user namespaces": NO_USER_NAMESPACES,
                      "no Landlock": without_landlock(anyone)}[host]
    assert misbehave(anyone, "read", "/usr/bin/env")["state"] == "verified"
    for how, target in [("read", anyone.store / "ledger.db"), ("read", anyone.folder / "a.txt"),
                        ("socket", ""), ("write", ""), ("signal", ""), ("leave", "")]:
        report = misbehave(anyone, how, target)
        assert report["state"] == "succeeded_unverified", how
        assert report["findings"][0]["message"].startswith("denied"), how
    [blob] = anyone.store.glob(f"blobs/*/{sha256(b'a')}")
    assert (blob.read_bytes(), blob.stat().st_mode & 0o777) == (b"a", 0o644)


def test_oracles_are_not_shown_what_a_verifier_failed(gate):
    gate.write("d/bad.txt", MARKER)
    gate.write("d/good.txt", "a")
    oracle = {"use": "command", "with": {"run": ["sh", "-c", 'ls "$HOLDGATE_OUT"']}}
    report = gate.submit(*gate.policy(outputs=[{"path": "*", "oracles": [oracle]}]), "d")
    [record] = oracle_records(report)
    assert (record["paths"], record["evidence"]["stdout"]) == (["good.txt"], "good.txt\n")


@pytest.mark.parametrize("scope, calls", [("file", [["a"], ["b"]]), ("all", [["a", "b"]])])
def test_an_oracle_runs_for_each_file_or_once_for_all(gate, scope, calls):
    policy = gate.policy(outputs=[{"path": "*", "oracles": [{**ACCEPT, "scope": scope}]}])
    report = gate.run("echo a > a; echo b > b", *policy)
    assert [record["paths"] for record in oracle_records(report)] == calls


def test_an_advisory_oracle_neither_blocks_nor_verifies(gate):
    advisory = {"use": "command", "with": {"run": ["false"], "fail_exit": [1]}, "advisory": True}
    gate.write("a.txt")
    for oracles, state in [([advisory, ACCEPT], "verified"), ([advisory], "succeeded_unverified")]:
        report = gate.submit(*gate.policy(outputs=[{"path": "a.txt", "oracles": oracles}]), "a.txt")
        assert (report["state"], oracle_records(report)[0]["verdict"]) == (state, "FAIL")


@pytest.mark.parametrize("script, verdict", [
    ("exit 0", "PASS"), ("exit 3", "FAIL"), ("exit 1", "UNKNOWN"), ("exec no-such", "UNKNOWN"),
    ("""echo working; echo '{"verdict": "FAIL"}'""", "FAIL"),
    ("""echo '{"verdict": "PASS"}'; exit 1""", "UNKNOWN"),
    ("""echo '{"verdict": "maybe"}'""", "UNKNOWN"),
    ("""echo '{"verdict": "FAIL", '""", "UNKNOWN"),
    ("""echo '{"verdict": "PASS", "findings": [{"verdict": "FAIL"}]}'""", "FAIL"),
    (r"""printf 'log\n{\n "verdict": "FAIL"\n}\ndone\n'""", "FAIL"),
    ("""echo '{"verdict": "FAIL"}'; echo '{"verdict": "PASS"}'""", "FAIL"),
    ("""echo "{'verdict': 'FAIL'}" """, "UNKNOWN"),
    ("""echo "{ verdict: 'FAIL' }" """, "UNKNOWN"),
    ("""echo '{"Verdict":"FAIL"}'""", "UNKNOWN"),
    ("""echo '{:verdict=>"FAIL"}'""", "UNKNOWN"),
    ("""echo 'result: {"verdict" : "FAIL"}'""", "UNKNOWN"),
    ("""yes | head -c 4194304; echo '{"verdict": "PASS"}'""", "PASS"),
    ("""yes | head -c 2097140; echo '{"verdict": "FAIL"}'; yes | head -c 9000000""", "UNKNOWN"),
    ("""echo '{"verdict": "PASS", "findings": {"verdict": "FAIL"}}'""", "UNKNOWN"),
    ("""echo '{"rows": 3}'; echo 'the verdict: fine'""", "PASS"),
    ("git init -q . && git status", "PASS"),
    ("sleep 100 & exit 0", "PASS"),
    ("echo 'int main(void) { return 3; }' > t.c && cc t.c && ./a.out", "FAIL"),
    ('ln -s "$0" link; chmod 777 link || chmod 777 "$0" || exit 3', "FAIL"),
    ("mkdir -p d/e && tar -cf t.tar d && mkdir x && tar -xpf t.tar -C x", "PASS"),
    ("for fd in 3 4 5 6 7 8 9; do (: >&$fd) 2>/dev/null && exit 3; done; exit 0", "PASS"),
    ('cp "$0" copy && echo more >> copy && test "$(cat "$0")" = a', "PASS"),
])
def test_a_command_answers_by_exit_code_or_json(gate, script, verdict):
    report = submit_to(gate, {"use": "command",
                              "with": {"run": ["sh", "-c", script], "fail_exit": [3]}})
    assert report["verdicts"]["correctness"] == verdict


def test_a_commands_json_findings_keep_their_place(gate):
    answer = ('{"verdict": "FAIL", "evidence": {"rows": 4}, "findings": '
              '[{"rule": "total", "path": "a.txt", "line": 2, "message": "too low"}]}')
    report = submit_to(gate, {"use": "command", "with": {"run": ["sh", "-c", f"echo '{answer}'"]}})
    [record] = oracle_records(report)
    assert record["evidence"]["rows"] == "4"
    assert record["findings"][0].items() >= {"rule": "oracle.total", "path": ["a.txt"], "line": 2,
                                             "message": "too low"}.items()
