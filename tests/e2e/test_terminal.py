"""What a person at a terminal sees, and what a pipe can feed in."""

import json
import os
import pty
import select
import subprocess
import termios
from contextlib import suppress

import pytest
from harness import MARKER, PATIENCE, rules, sha256, wait_for

ERASE = "\r\x1b[K"


class Terminal:
    """Holdgate with a terminal for its output, and a pipe for its input."""

    def __init__(self, gate, *arguments, blocks=True, **env):
        self.ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 60))
        self.process = subprocess.Popen(
            [gate.program, *arguments], cwd=gate.folder, env=gate.env | env, bufsize=0,
            stdin=subprocess.PIPE, stdout=theirs, stderr=theirs,
            preexec_fn=lambda: os.set_blocking(0, blocks))
        os.close(theirs)
        self.seen = b""

    def read(self, patience=0):
        with suppress(OSError):
            while select.select([self.ours], [], [], patience)[0]:
                self.seen += os.read(self.ours, 65536)
        return self.seen.decode(errors="replace")

    def finish(self):
        self.process.stdin.close()
        text = self.read(PATIENCE)
        self.process.wait(PATIENCE)
        os.close(self.ours)
        return text


def piped(gate, data, *arguments):
    done = subprocess.run([gate.program, "--json", *arguments], cwd=gate.folder, env=gate.env,
                          input=data, capture_output=True, timeout=PATIENCE)
    return done.returncode, json.loads(done.stdout)


def feed_until_shown(terminal):
    wait_for(lambda: terminal.process.stdin.write(b"line\n") and "reading" in terminal.read())
    return terminal.finish()


def test_long_work_shows_its_bytes_and_its_file_on_one_line_that_is_then_erased(gate):
    text = feed_until_shown(Terminal(gate, "scan", "d" * 80 + "/\x1b[31mend.txt=-"))
    *lines, report = text.split(ERASE)
    shown = [line for line in lines if "reading" in line]
    assert all(len(line) < 60 and "B  ..." in line and line.endswith("end.txt") for line in shown)
    assert "\x1b" not in "".join(lines) and report.startswith("\x1b[1;31mFAIL")


@pytest.mark.parametrize("words", [["scan"], ["submit", "policy.json", "--input"]])
def test_progress_names_no_file_where_a_name_may_hold_a_secret(gate, words):
    policy = gate.policy(job={"secrets": ["WORD"]})
    text = feed_until_shown(Terminal(gate, *words, "swordfish=-", *policy, WORD="swordfish"))
    assert "swordfish" not in text


def test_progress_goes_on_while_an_oracle_thinks_unless_it_is_to_be_quiet(gate):
    gate.write("a.txt", "a")
    policy = gate.policy(outputs=[
        {"path": "*", "oracles": [{"use": "command", "with": {"run": ["sh", "-c", "sleep 1.2"]}}]}])
    loud = Terminal(gate, "submit", *policy, "a.txt")
    quiet = Terminal(gate, "submit", "--quiet", *policy, "a.txt")
    assert "asking an oracle  command: a.txt" in loud.finish()
    assert (quiet.finish(), quiet.process.returncode) == ("", 0)


@pytest.mark.parametrize("env, has_colour", [
    ({}, True), ({"NO_COLOR": "1"}, False), ({"NO_COLOR": ""}, True), ({"TERM": "dumb"}, False),
])
def test_colour_is_for_a_terminal_that_wants_it(gate, env, has_colour):
    gate.write("a.txt", "a")
    assert ("\x1b[1;32m" in Terminal(gate, "scan", "a.txt", **env).finish()) == has_colour
    assert "\x1b" not in gate.call("scan", "a.txt").stdout


def test_many_findings_of_one_rule_are_folded(gate):
    for number in range(40):
        gate.write(f"d/{number}.txt", MARKER)
    folded, whole = gate.call("scan", "d").stdout, gate.call("scan", "--all", "d").stdout
    assert "and 38 more of this rule" in folded and len(folded.splitlines()) < 15
    assert whole.count("FAIL malware.match") == 40


@pytest.mark.parametrize("words, meant", [
    (["token", "lst"], "token list"), (["token", "create", "a", "--role", "runer"], "runner"),
])
def test_a_slip_gets_a_suggestion(gate, words, meant):
    assert f'did you mean "{meant}"' in gate.refusal(*words)


def test_standard_input_can_be_an_artifact_an_input_a_policy_or_a_receipt(gate):
    gate.write("a.txt", "a")
    code, report = piped(gate, MARKER, "scan", "-")
    assert (code, report["findings"][0]["path"]) == (1, ["stdin"])

    _, report = piped(gate, b"b", "submit", "a.txt", "d/b.txt=-")
    assert [(file["path"], file["sha256"]) for file in report["artifacts"]] == [
        ("a.txt", sha256(b"a")), ("d/b.txt", sha256(b"b"))]

    _, report = piped(gate, b"cp /in/job.sh copy", "run", "--input", "job.sh=-", "sh", "/in/job.sh")
    assert report["artifacts"][0]["sha256"] == sha256(b"cp /in/job.sh copy")

    _, report = piped(gate, b"{version: 1, outputs: [{path: b}]}", "submit", "--policy=-", "a.txt")
    assert "contract.missing" in rules(report)

    _, report = piped(gate, b'{"exit_code": 3}', "submit", "--receipt", "-", "a.txt")
    assert report["state"] == "partial"


@pytest.mark.parametrize("data, words, cause", [
    (b"", ["-"], "standard input is empty"),
    (b"a", ["-", "b=-"], "only once"),
    (b"a", ["taken=-"], "write ./taken=- for the file"),
])
def test_standard_input_is_never_passed_by_mistake(gate, data, words, cause):
    gate.write("taken=-", MARKER)
    code, report = piped(gate, data, "scan", *words)
    assert code == 64 and cause in f"{report['error']['message']}; {report['error']['remedy']}"
    assert rules(gate.scan("./taken=-")) == {"malware.match"}


@pytest.mark.parametrize("call", [
    "scan REPORT absent", "scan REPORT", "scan --polcy p REPORT a.txt",
    "scan --policy REPORT a.txt", "scan --report sarf=x REPORT a.txt",
    "run --polcy p REPORT -- true", "show REPORT one two",
])
def test_a_call_that_fails_leaves_no_earlier_report_to_be_taken_for_its_own(gate, call):
    gate.write("a.txt", "a")
    report = gate.write("r.xml", "<testsuites/>")
    assert gate.call(*call.replace("REPORT", "--report junit=r.xml").split()).returncode == 64
    assert report.read_text() == ""


@pytest.mark.parametrize("command", ["scan", "submit"])
@pytest.mark.parametrize("name", ["--help", "--skip=malware", "--report=json=a.txt", "--"])
def test_a_file_that_a_glob_picks_is_never_taken_for_an_option(gate, command, name):
    gate.write(name)
    file = gate.write("a.txt", MARKER)
    assert f"write ./{name} for the file" in gate.refusal(command, name, "a.txt")
    assert file.read_bytes() == MARKER
    assert rules(gate.report(command, f"./{name}", "a.txt")) == {"malware.match"}


def test_options_may_come_before_the_command_but_not_instead_of_it(gate):
    gate.write("a.txt", MARKER)
    assert gate.call("--skip", "malware", "scan", "a.txt").returncode == 0
    for words in (["--store", "audit"], ["--store", "x", "oracle"]):
        assert gate.call(*words).returncode == 64


def test_a_failure_that_is_folded_away_is_not_called_a_note(gate):
    failures = [{"rule": f"r{number}", "message": "wrong"} for number in range(5)]
    answer = json.dumps({"verdict": "FAIL", "findings": failures})
    oracle = {"use": "command", "with": {"run": ["sh", "-c", 'echo "$0"', answer]}}
    text = gate.call("submit", *gate.policy(outputs=[{"path": "*", "oracles": [oracle]}]),
                     gate.write("a.txt", "a")).stdout
    assert "also FAIL    oracle.r4 (" in text and "also noted   malware.undated (" in text


def test_a_run_whose_bytes_have_expired_is_not_green(gate):
    gate.submit(*gate.accepting(retention="1ms"), gate.write("a.txt", "a"))
    gate.json("gc")
    text = Terminal(gate, "show", "last").finish()
    assert text.startswith("\x1b[1;33mverified\x1b[0m: its bytes have expired")


def test_a_job_that_looks_for_its_input_in_the_wrong_place_is_told_where_it_is(gate):
    gate.write("job.sh", "exit 0")
    done = gate.call("run", "--input", "job.sh", "--", "sh", "job.sh")
    assert done.returncode == 3 and "its input is /in/job.sh" in done.stdout


@pytest.mark.parametrize("words", [["a.txt"], ["--input", "b=a.txt", "b.txt"],
                                   ["--policy", "./a.txt", "b.txt"], ["."]])
def test_a_report_never_empties_a_file_that_is_to_be_read(gate, words):
    gate.write("b.txt", "b")
    file = gate.write("a.txt", MARKER)
    assert "would replace" in gate.refusal("submit", "--report", "html=a.txt", *words)
    assert file.read_bytes() == MARKER


def test_a_report_can_be_written_again_where_nothing_would_release_it(gate):
    gate.write("d/r.json", "old")
    assert gate.call("scan", "--report", "json=d/r.json", "d").returncode == 0
    assert gate.call("run", "--report", "json=d/r.json", "--", "echo", "d/r.json").returncode == 2


@pytest.mark.parametrize("place", ["out/a.txt", "link/new.json", "d/../out"])
def test_a_report_never_goes_into_the_release(gate, place):
    gate.write("d/a.txt", "a")
    (gate.folder / "out").mkdir()
    (gate.folder / "link").symlink_to("out")
    assert "would be in the release" in gate.refusal(
        "submit", *gate.accepting(), "--release-to", "out", "--report", f"json={place}", "d")


@pytest.mark.parametrize("words, cause", [
    (["--report", "sarif=-"], "share standard output"),
    (["--report", "sarif=r", "--report", "html=./r"], "two reports"),
])
def test_two_documents_never_share_a_place(gate, words, cause):
    assert cause in gate.refusal("scan", *words, gate.write("a.txt", "a"))


@pytest.mark.parametrize("place", ["-", "/dev/stdout"])
def test_a_report_on_standard_output_follows_what_is_there_and_stands_alone(gate, place):
    gate.write("a.txt", "a")
    log = gate.write("log", "earlier\n")
    gate.wrapper = ["sh", "-c", '"$@" >> log', "-"]
    assert gate.call("scan", "--report", f"junit={place}", "a.txt").returncode == 0
    assert log.read_text().startswith("earlier\n<?xml") and "</testsuites>" in log.read_text()


def test_endless_input_is_read_only_as_far_as_the_policy_allows(gate):
    gate.wrapper = ["prlimit", "--fsize=20000000", "sh", "-c", 'yes | "$@"', "-"]
    policy = gate.policy(checks={"contract": {"max_total": "1MB"}})
    assert rules(gate.scan(*policy, "-")) == {"contract.too_large"}


def test_a_silent_pipe_that_does_not_block_is_waited_for_until_an_interrupt(gate):
    terminal = Terminal(gate, "scan", "-", blocks=False)
    wait_for(lambda: "reading" in terminal.read() or terminal.process.poll() is not None)
    terminal.process.terminate()
    terminal.process.wait(PATIENCE)
    assert "cancelled" in terminal.finish()
