"""The way of an artifact, its four records, and the commands that show them."""

import base64
import os
import shutil
import sqlite3

import pytest
from harness import ACCEPT, MARKER, SOURCE, descendants, rules, sha256, wait_for

REPORT_FIELDS = """format run_id attempt_id state verdicts job route environment authority policy
    receipt logs artifacts verifications outcomes decision recovery not_covered""".split()


@pytest.mark.parametrize("policy, flags, state, found", [
    ("policy.yaml", [], "verified", set()),
    ("policy.yaml", ["--wrong-total"], "artifact_rejected", {"oracle.failed"}),
    ("policy.yaml", ["--traversing-zip"], "artifact_rejected", {"path.traversal"}),
    ("no-oracle.yaml", [], "succeeded_unverified", set()),
])
def test_the_sales_report(anyone, policy, flags, state, found):
    shutil.copytree(SOURCE / "examples/sales-report", anyone.folder / "example")
    del anyone.env["HOLDGATE_SIGNATURES"]
    report = anyone.report("run", "--policy", f"example/{policy}", "--release-to", "released",
                           "--", "python3", "/in/report.py", *flags)
    assert (report["state"], rules(report)) == (state, found)
    assert report["verdicts"]["execution"] == "PASS"
    assert (anyone.folder / "released/report.json").exists() == (state == "verified")


def test_a_run_reports_every_field_and_its_provenance(gate):
    gate.write("data.txt", "in\n")
    gate.env.update(CI_PROJECT_URL="https://bot:token@git.example/a/b", CI_COMMIT_SHA="4f2a",
                    CI_PIPELINE_ID="77", HOLDGATE_ACTOR="builder")
    report = gate.run("cp /in/data.txt a.txt; echo said", *gate.accepting(), "--input", "data.txt",
                      "--label", "team=data", "--model", "m-1")
    assert set(REPORT_FIELDS) <= set(report)
    assert report == gate.json("show", report["run_id"][:6]) == gate.json("show", "last")
    assert set(report["verdicts"].values()) == {"PASS"}
    assert (report["route"], report["job"]["labels"]) == ("local_run", {"team": "data"})
    assert report["logs"]["stdout"] == {"text": "said\n", "exact": "said\n", "next": 5,
                                        "truncated": False}
    assert (report["outcomes"], report["decision"]) == ([], "unknown")

    [artifact] = report["artifacts"]
    assert (artifact["sha256"], artifact["media_type"]) == (sha256(b"in\n"), "text/plain")
    assert artifact["provenance"].items() >= {
        "run_id": report["run_id"], "actor": "builder", "repository": "https://git.example/a/b",
        "commit": "4f2a", "pipeline": "77", "policy_sha256": report["policy"]["sha256"]}.items()
    assert all(check["digests"] == [artifact["sha256"]] for check in report["verifications"])


def test_submitted_files_have_no_observed_execution(gate):
    gate.write("a.txt", "a")
    report = gate.submit(*gate.accepting(), "a.txt")
    assert set(REPORT_FIELDS) <= set(report)
    assert (report["state"], report["receipt"]["end"]) == ("verified", "not_observed")
    assert report["verdicts"] == {"execution": "UNKNOWN", "policy": "UNKNOWN",
                                  "validity": "PASS", "correctness": "PASS"}


@pytest.mark.parametrize("script, state", [
    ("exit 3", "failed"), ("echo a > a; exit 3", "partial"), ("true", "artifact_rejected"),
])
def test_only_a_job_that_succeeds_can_be_released(gate, script, state):
    assert gate.run(script, *gate.accepting())["state"] == state
    gate.refusal("release", "last", "--to", "out", code=1 if state == "artifact_rejected" else 3)
    assert not (gate.folder / "out").exists()


def test_the_output_of_a_failed_job_is_still_inspected(gate):
    gate.write("bad", MARKER)
    report = gate.run("cp /in/bad .; exit 1", "--input", "bad")
    assert (report["state"], rules(report)) == ("partial", {"malware.match"})


def test_outputs_without_oracles_are_accepted_by_the_policy_alone(gate):
    gate.write("d/a.txt", "a")
    gate.write("d/b.json", "1")
    report = gate.submit(*gate.policy(outputs=[{"path": "*.txt", "oracles": "none"},
                                               {"path": "*.json", "oracles": [ACCEPT]}]), "d")
    assert report["state"] == "manual"
    assert [(o["actor"], o["decision"]) for o in report["outcomes"]] == [("policy", "ship")]
    assert any("a.txt" in gap for gap in report["not_covered"])


def test_the_ledger_has_four_tables_that_only_grow(gate):
    gate.run("echo a > a", *gate.accepting(), "--release-to", "out")
    with sqlite3.connect(gate.store / "ledger.db") as ledger:
        for table in ("receipts", "artifacts", "verifications", "outcomes"):
            assert ledger.execute(f"SELECT count(*) FROM {table}").fetchone()[0] > 0
            for change in (f"DELETE FROM {table}", f"UPDATE {table} SET body = '{{}}'"):
                with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                    ledger.execute(change)


def test_a_store_from_a_newer_version_is_refused_untouched(gate):
    gate.runs()
    ledger = sqlite3.connect(gate.store / "ledger.db")
    ledger.execute("PRAGMA user_version = 99")
    ledger.close()
    before = (gate.store / "ledger.db").read_bytes()
    assert "upgrade" in gate.refusal("list", code=70)
    assert (gate.store / "ledger.db").read_bytes() == before


def test_list_filters_and_pages(gate):
    gate.write("a.txt", "a")
    gate.write("b.txt", "b")
    first = gate.submit(*gate.accepting(), "a.txt")["run_id"]
    second = gate.submit("b.txt")["run_id"]
    assert [run["run_id"] for run in gate.runs()] == [second, first]
    assert [run["run_id"] for run in gate.runs("--state", "verified")] == [first]
    assert [run["run_id"] for run in gate.runs("--digest", sha256(b"b"))] == [second]
    assert gate.json("list", "--limit", "1")["next"] == second
    assert [run["run_id"] for run in gate.runs("--before", second)] == [first]


def test_scan_keeps_nothing(gate):
    gate.write("a.txt", "a")
    (gate.folder / "tmp").mkdir()
    gate.env["TMPDIR"] = str(gate.folder / "tmp")
    report = gate.scan("a.txt")
    assert report["verdict"] == "PASS"
    assert {check["verdict"] for check in report["checks"]} == {"PASS"}
    assert not gate.store.exists() and not os.listdir(gate.folder / "tmp")


def test_a_folder_that_holds_the_store_can_be_submitted(gate):
    gate.write("d/a.txt", "a")
    report = gate.submit("--store", "d/store", "d")
    assert [artifact["path"] for artifact in report["artifacts"]] == ["a.txt"]


def test_a_name_that_is_not_utf8_keeps_its_bytes(gate):
    name = os.fsdecode(b"caf\xe9.txt")
    gate.write(f"d/{name}", "a")
    report = gate.submit(*gate.accepting(), "--release-to", "out", "d")
    assert base64.b64decode(report["artifacts"][0]["path_base64"]) == b"caf\xe9.txt"
    assert os.listdir(gate.folder / "out") == [name]


def test_nothing_that_a_job_writes_can_drive_the_terminal(gate):
    script = r"printf 'a\033[2Jb\342\200\256\n'; echo > $(printf 'n\033[1Am')"
    ran = gate.call("run", "--", "sh", "-c", script)
    shown = [ran, gate.call("logs", "last"), gate.call("show", "last", "--all"), gate.call("list")]
    assert shown[1].stdout == "a\\x1b[2Jb\\u{202e}\n"
    for done in shown:
        assert "\\x1b" in done.stdout and "\x1b" not in done.stdout + done.stderr


def test_files_that_cannot_be_taken_in_are_findings(gate):
    gate.write("d/tool", "a", mode=0o4755)
    os.mkfifo(gate.folder / "d/pipe")
    assert rules(gate.submit("d")) == {"entry.special", "entry.setuid"}


@pytest.mark.parametrize("arguments, words", [
    (["submit", "absent"], "absent: No such file"),
    (["submit", "pipe"], "pipe is a FIFO"),
    (["submit", "closed"], "closed/a: Permission denied"),
    (["submit", "link"], "links are never followed"),
    (["submit", "a.txt", "d"], "would both be named a.txt"),
    (["submit"], "submit needs PATH"),
    (["submit", "--polcy", "x", "a.txt"], 'did you mean "--policy"'),
    (["submit", "--policy", "absent.yaml", "a.txt"], "cannot read the policy absent.yaml"),
    (["submit", "--skip", "virus", "a.txt"], 'no check "virus"'),
    (["submit", "--set", "v=1", "a.txt"], "no parameter called v"),
    (["run"], "no command to run"),
    (["run", "--", "no-such-program"], "no-such-program was not found"),
    (["run", "--", "echo a > a"], "run sh -c"),
    (["list", "--state", "held"], "succeeded_unverified"),
    (["run", "--input", "absent", "--", "true"], "absent: No such file"),
    (["run", "--release-to", "d", "--", "true"], "it is not empty"),
    (["show", "ffff"], 'no run "ffff"'),
    (["token"], "choose from create, list, revoke"),
    (["sumbit"], 'did you mean "submit"'),
])
def test_bad_input_is_one_sentence_and_records_nothing(anyone, arguments, words):
    if arguments[-1] == "closed" and os.geteuid() == 0 and not anyone.user:
        pytest.skip("root can read anything")
    anyone.write("a.txt")
    anyone.write("d/a.txt")
    anyone.write("closed/a", mode=0)
    os.mkfifo(anyone.folder / "pipe")
    os.symlink("a.txt", anyone.folder / "link")

    done = anyone.call(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (64, "", 1)
    assert words in done.stderr and words in anyone.refusal(*arguments)
    assert anyone.runs() == []
    assert not list(anyone.store.glob("blobs/*")) and not list(anyone.store.glob("work/*"))


def test_a_store_that_cannot_be_made_is_our_own_failure(gate):
    gate.write("a.txt")
    assert "cannot open the store" in gate.refusal("submit", "--store", "a.txt/s", "a.txt", code=70)


def test_every_command_has_help_with_examples(gate):
    overview = gate.call("--help").stdout
    commands = overview.partition("Commands:\n")[2].partition("\n\n")[0].splitlines()
    assert len(commands) > 10
    for line in commands:
        name = line.strip().partition("  ")[0]
        assert f"\n  holdgate {name}" in gate.call(*name.split(), "--help").stdout
    assert gate.call("--version").stdout.startswith("holdgate 0.")


def kill_when(gate, process, name):
    wait_for(lambda: name in descendants(process.pid).values() and gate.runs())
    process.kill()
    gate.finish(process)


@pytest.mark.parametrize("content, first, rule", [
    (MARKER, "true", "malware.match"), (b"b", "false", "oracle.failed"),
])
def test_a_fail_survives_a_crash_during_the_oracles(gate, content, first, rule):
    gate.write("d/a.txt", "a")
    gate.write("d/b.txt", content)
    oracles = [{"use": "command", "with": {"run": run, "fail_exit": [1]}}
               for run in ([first], ["sh", "-c", "sleep 100"])]
    policy = gate.policy(outputs=[{"path": "*", "oracles": oracles}])
    kill_when(gate, gate.start("submit", *policy, "d"), "sleep")
    report = gate.json("show", "last")
    assert (report["state"], rules(report)) == ("artifact_rejected", {rule})


def test_a_run_whose_checks_never_ran_cannot_be_accepted(gate):
    gate.write("a.txt", MARKER)
    (gate.folder / "slow").mkdir()
    os.mkfifo(gate.folder / "slow/never.ndb")  # the engine waits on it
    kill_when(gate, gate.start("submit", "--signatures", "slow", "a.txt"), "holdgate-inspec")
    assert "malware: nothing was checked" in gate.json("show", "last")["not_covered"]
    assert "reverify" in gate.refusal("review", "last", "accept", "--reason", "x")
    assert gate.report("reverify", "last")["state"] == "artifact_rejected"


def test_submitted_files_are_screened_for_declared_secrets(gate):
    gate.env["TOKEN"] = value = "v4lue-of-the-t0ken"
    gate.write("a.txt", value)
    policy = gate.accepting(job={"secrets": ["TOKEN", "UNSET"]})
    report = gate.submit(*policy, "a.txt")
    assert rules(report) == rules(gate.scan(*policy, "a.txt")) == {"secret.declared"}
    assert any("UNSET" in gap for gap in report["not_covered"])
    assert not any(value.encode() in path.read_bytes()
                   for path in gate.store.rglob("*") if path.is_file())
