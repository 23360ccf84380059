"""Writing oracles and policies: the guide, the examples, `oracle` and `init`."""

import json
import re
import shutil
import subprocess

import pytest
from harness import ACCEPT, BUILD, SOURCE, rules


def shell(gate, script):
    """Runs commands as a user of the installed copy would."""
    env = {**gate.env, "PATH": f"{gate.prefix}/bin:/usr/bin:/bin",
           "PKG_CONFIG_PATH": f"{gate.prefix}/share/pkgconfig"}
    done = subprocess.run(["bash", "-ec", script], cwd=gate.folder, env=env, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_guide_leads_from_an_installed_copy_to_a_verified_run(gate):
    gate.prefix = gate.folder / "installed"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", gate.prefix], check=True,
                   stdout=subprocess.DEVNULL)
    del gate.env["HOLDGATE_SIGNATURES"]
    guide = (SOURCE / "docs/writing-an-oracle.md").read_text()
    output = shell(gate, "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)))
    assert "3 of 3 cases as expected" in output and output.count("1 run replayed, 0 with") == 2

    report = gate.json("show", "last")
    assert (report["state"], report["verifications"][-1]["checker"]["name"]) == (
        "verified", "same-lines")


def test_a_new_python_oracle_passes_its_cases(gate):
    assert "3 of 3" in shell(gate, "holdgate oracle new mine --lang python; make -C mine test")
    assert "File exists" in gate.refusal("oracle", "new", "mine")
    assert not gate.store.exists()


@pytest.mark.parametrize("example, build", [
    ("oracle-c", "make"), ("oracle-cpp", "cmake . && make"), ("oracle-python", "true"),
    ("patch-and-test", "true"), ("rebuild", "true"),
])
def test_each_example_passes_its_cases(gate, example, build):
    shutil.copytree(SOURCE / "examples" / example, gate.folder / "example")
    shell(gate, f"cd example; {build}")
    cases = gate.json("oracle", "test", "example")["cases"]
    assert {"PASS", "FAIL"} <= {case["verdict"] for case in cases}


def test_a_crash_is_not_the_unknown_that_a_case_expects(gate):
    shutil.copy(BUILD / "tests/plugins/misbehave.so", gate.folder)
    gate.write("cases/unknown-on-purpose/out/a")
    for how, code in [("return", 0), ("crash", 1)]:
        oracle = {"use": "./misbehave.so", "with": {"how": how}}
        gate.policy("policy.yaml", outputs=[{"path": "a", "oracles": [oracle]}])
        [case] = gate.json("oracle", "test", code=code)["cases"]
        assert (case["verdict"], case["is_right"]) == ("UNKNOWN", code == 0)


def test_only_on_request_is_a_case_run_unconfined(gate):
    outside = gate.write("outside.txt")
    gate.write("cases/pass-reads-outside/out/a")
    oracle = {"use": "command", "with": {"run": ["cat", str(outside)]}}
    gate.policy("policy.yaml", outputs=[{"path": "a", "oracles": [oracle]}])
    gate.json("oracle", "test", code=1)
    gate.json("oracle", "test", "--unconfined")
    gate.json("oracle", "test", "--under", f"touch {gate.folder}/wrapped &&")
    assert (gate.folder / "wrapped").exists()


def test_list_describes_the_shipped_oracles(gate):
    listed = {oracle["name"]: oracle for oracle in gate.json("oracle", "list")["oracles"]}
    assert set(listed) == {
        "change", "checksum", "command", "fresh", "json-schema", "package", "structure", "table",
        "text"}
    assert listed["command"]["options"][0].items() >= {"name": "run", "required": True}.items()


def test_replay_shows_what_a_new_plugin_would_change_and_records_nothing(gate):
    shell(gate, "holdgate oracle new mine; make -C mine; echo a > words.txt; echo b > sorted.txt")
    before = gate.submit("--policy", "mine/policy.yaml", "--input", "words.txt", "sorted.txt")
    gate.submit("words.txt")
    shell(gate, "sed -i 's/found != expected/found == expected/' mine/oracle.c; make -B -C mine")
    blobs = sorted(gate.store.glob("blobs/*/*"))

    [replayed] = gate.json("oracle", "replay", "--plugin", "mine/mine.so")["runs"]
    assert (replayed["state"], replayed["would_be"]) == ("verified", "artifact_rejected")
    assert replayed["changes"][0].items() >= {"path": "sorted.txt", "before": "PASS",
                                              "after": "FAIL"}.items()
    assert gate.json("show", before["run_id"]) == before
    assert sorted(gate.store.glob("blobs/*/*")) == blobs


def test_replay_shows_the_last_release_to_a_plugin_whose_old_version_did_not_ask(gate):
    plugins = gate.prefix / "lib/holdgate/oracles"
    gate.write("a.txt", "a")
    gate.write("mine.so", (plugins / "text.so").read_bytes())
    policy = gate.policy(outputs=[{"path": "a.txt", "oracles": [{"use": "./mine.so"}]}])
    gate.json("release", gate.submit(*policy, "a.txt")["run_id"], "--to", "out")
    gate.submit(*policy, "a.txt")
    gate.write("mine.so", (plugins / "change.so").read_bytes())
    [replayed] = gate.json("oracle", "replay", "--plugin", "./mine.so", "last")["runs"]
    assert replayed["would_be"] == "verified"


def test_replay_takes_a_new_policy(gate):
    gate.write("a.txt")
    gate.submit(*gate.policy(outputs=[{"path": "a.txt"}]), "a.txt")
    policy = gate.policy(outputs=[{"path": "a.txt", "oracles": [ACCEPT]}])
    [replayed] = gate.json("oracle", "replay", *policy)["runs"]
    assert (replayed["state"], replayed["would_be"]) == ("succeeded_unverified", "verified")


REPORT = {"total": 12.5, "note": None, "rows": [{"id": 1, "tags": ["a"]}, {"id": 2}]}
SAMPLE = {
    "report.json": json.dumps(REPORT),
    "events.jsonl": '{"at": 1, "what": "a"}\n{"at": 2, "what": "b"}\n',
    "sales.csv": "day;units;price;note\n2026-01-05;3;1,50;\n2026-01-06;4;2,25;late\n",
    "summary.md": "# Sales\n\nThey rose.\n",
}


def infer(gate, files):
    for name, content in files.items():
        gate.write(f"sample/{name}", content)
    done = gate.call("init", "sample")
    assert (done.returncode, done.stderr) == (0, "")
    gate.write("inferred.yaml", done.stdout)
    return ["--policy", "inferred.yaml", "sample"]


@pytest.mark.parametrize("change, state", [
    ({}, "verified"),
    ({"report.json": json.dumps({**REPORT, "total": 3, "note": "x", "rows": []})}, "verified"),
    ({"report.json": json.dumps({"note": None, "rows": []})}, "artifact_rejected"),
    ({"report.json": json.dumps({**REPORT, "rows": [{"tags": []}]})}, "artifact_rejected"),
    ({"events.jsonl": '{"at": 1}\n'}, "artifact_rejected"),
    ({"sales.csv": "day;price;note\n2026-01-05;1,50;\n"}, "artifact_rejected"),
    ({"sales.csv": "day;units;price;note\n2026-01-05;many;1,50;\n"}, "artifact_rejected"),
    ({"summary.md": "\n"}, "artifact_rejected"),
    ({"extra.txt": "a"}, "artifact_rejected"),
])
def test_an_inferred_policy_verifies_its_sample_and_notices_what_is_missing(gate, change, state):
    arguments = infer(gate, SAMPLE)
    for name, content in change.items():
        gate.write(f"sample/{name}", content)
    assert gate.submit(*arguments)["state"] == state


@pytest.mark.parametrize("files", [
    {"tool": "#!/bin/sh\n", "data.bin": b"\0\1\2", "empty.txt": "", "broken.json": "{"},
    {"we{ird,*} #1: x.json": json.dumps({"a: b\n#": 1, "${x}": {"true": 2}}), "x.bin": b"\0"},
    {f"d{n % 3}/{n}.{('txt', 'bin', 'json')[n % 5 % 3]}": f"{n}" for n in range(60)}
    | {"LICENSE": b"\0"},
])
def test_an_inferred_policy_passes_any_ordinary_sample(gate, files):
    report = gate.submit(*infer(gate, files))
    assert (report["state"], rules(report)) == ("manual", set())
    assert (gate.folder / "inferred.yaml").read_text().count("- path:") <= 16


def test_an_inferred_policy_expects_the_version_to_change(gate):
    arguments = infer(gate, {"notes-1.2.3.txt": "Fixed.\n"})
    (gate.folder / "sample/notes-1.2.3.txt").rename(gate.folder / "sample/notes-2.0.0.txt")
    assert gate.submit(*arguments)["state"] == "verified"
