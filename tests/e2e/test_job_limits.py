"""Each limit, and each way of stopping a job."""

import os
import signal

import pytest
from harness import descendants, wait_for
from jobs import (LINGER, PYTHON, assert_blocked, assert_tidy, assert_verified, await_line,
                  cgroups_of, crash, finish, paths, run, run_python, start, stderr, stdout)

DONE = "echo done > /out/done.txt"
# The limit, an amount within it, an amount over it, and a script that takes `n` and then `hold`s.
GREEDY = {
    "processes": (12, 3, 40, "for i in $(seq {n}); do " + LINGER + " & done; {hold}"),
    "disk": ("1MiB", 512, 4096, "head -c {n}K /dev/zero > /tmp/fill; {hold}"),
    "files": (50, 20, 200, "cd /tmp; seq {n} | xargs touch; {hold}"),
    "memory": ("64MiB", 8, 160,
               PYTHON + " -c 'import os; held = b\"x\" * ({n} << 20); os.system(\"{hold}\")'"),
    "cpu": ("300ms", 100, 100_000_000, "i=0; while [ $i -lt {n} ]; do i=$((i + 1)); done"),
}
FORKS = """
import os, time
for _ in range(40):
    try:
        if os.fork() == 0:
            time.sleep(100)
            os._exit(0)
    except BlockingIOError:
        pass
time.sleep(100)
"""


@pytest.mark.parametrize("limit", GREEDY)
def test_a_limit_stops_the_job_and_is_named(anyone, limit):
    value, little, much, script = GREEDY[limit]
    job = {"limits": {limit: value}}
    report = run(anyone, script.format(n=much, hold=LINGER), **job)
    receipt = report["receipt"]
    assert (report["state"], receipt["end"], receipt["limits_hit"]) == ("killed", "limit", [limit])
    assert f"its {limit} limit" in receipt["cause"] and report["verdicts"]["policy"] == "FAIL"
    assert_verified(run(anyone, f"{script.format(n=little, hold='true')}; {DONE}", **job))


def test_a_job_that_ignores_failed_forks_is_still_stopped(anyone):
    receipt = run_python(anyone, FORKS, limits={"processes": 12})["receipt"]
    assert (receipt["end"], receipt["limits_hit"]) == ("limit", ["processes"])


def test_a_memfd_counts_as_memory_and_only_once(anyone):
    def hold(mebibytes, then):
        return run_python(anyone, f"""
import mmap, os, time
fd = os.memfd_create("held")
for _ in range({mebibytes}):
    os.write(fd, bytes(1 << 20))
{then}
open("done.txt", "w").write("done")
""", limits={"memory": "64MiB"})

    assert hold(128, "time.sleep(100)")["receipt"]["limits_hit"] == ["memory"]
    assert_verified(hold(36, "mapped = mmap.mmap(fd, 0); mapped.find(b'x'); time.sleep(0.1)"))


def test_filling_the_output_and_exiting_zero_is_no_success(anyone):
    report = run(anyone, "head -c 4M /dev/zero > big; true", limits={"disk": "1MiB"})
    assert (report["state"], report["receipt"]["limits_hit"]) == ("killed", ["disk"])
    assert report["artifacts"][0]["size"] < 2 << 20
    assert_verified(run(anyone, "head -c 1M /dev/zero > big", limits={"disk": "1MiB"}))


def test_a_limit_passed_by_a_straggler_after_the_exit_is_recorded(gate):
    report = run(gate, """mkfifo /tmp/armed
        (trap 'exec head -c 4M /dev/zero > big' TERM; echo > /tmp/armed
         for i in $(seq 999); do sleep 0.1; done) & read armed < /tmp/armed""",
                 limits={"disk": "1MiB"})
    assert (report["receipt"]["end"], report["receipt"]["limits_hit"]) == ("exited", ["disk"])
    assert report["state"] == "artifact_rejected"


def test_a_long_log_is_cut_and_fails_nothing(anyone):
    report = run(anyone, f"yes | head -c 1M; echo short >&2; {DONE}", limits={"log": "4KiB"})
    receipt = report["receipt"]
    assert (report["state"], receipt["limits_hit"]) == ("verified", ["log"])
    assert (receipt["stdout_log"]["size"], receipt["stdout_log"]["dropped_bytes"]) == (
        4096, (1 << 20) - 4096)
    assert report["logs"]["stdout"]["truncated"]
    assert report["logs"]["stderr"] == {"text": "short\n", "exact": "short\n", "next": 6,
                                        "truncated": False}


def test_open_files_cannot_be_raised(anyone):
    report = run(anyone, f"ulimit -n; ulimit -n 33; {DONE}", limits={"open_files": 32})
    assert stdout(report) == "32\n" and "not permitted" in stderr(report)


@pytest.mark.parametrize("script, state, end, code, name", [
    ("exit 137", "failed", "exited", 137, None),
    (f"{DONE}; exit 124", "partial", "exited", 124, None),
    ("kill -KILL $$", "killed", "signalled", None, "SIGKILL"),
    ("kill -XCPU $$", "killed", "signalled", None, "SIGXCPU"),
])
def test_no_cause_is_guessed_from_a_status(gate, script, state, end, code, name):
    report = run(gate, script)
    receipt = report["receipt"]
    assert (report["state"], receipt["end"], receipt["exit_code"], receipt["signal"]) == (
        state, end, code, name)
    assert receipt["limits_hit"] == [] and report["verdicts"]["policy"] == "PASS"


def test_usage_is_measured(anyone):
    usage = assert_verified(run_python(anyone, """
import time
held = b"x" * (32 << 20)
while time.process_time() < 0.05:
    pass
open("out.txt", "w").write("x" * 65536)
"""))["receipt"]["usage"]
    assert usage["cpu_ms"] >= 40 and usage["peak_memory_bytes"] >= 32 << 20
    assert usage["disk_bytes"] == 65536


def test_a_required_control_must_be_enforced(anyone):
    controls = assert_verified(run(anyone, DONE, require=["disk"]))["receipt"]["controls"]
    report = run(anyone, DONE, require=["memory"])
    if controls["memory"] == "enforced":
        assert_verified(report)
    else:
        assert_blocked(report, "requires the memory limit")
        assert report["receipt"]["controls"]["memory"] == "weaker"


def test_the_deadline_reaches_every_descendant(anyone):
    """One detaches and tidies up on TERM; another ignores it, and is killed after the grace."""
    report = run(anyone, f"""
        setsid sh -c 'trap "echo tidied > tidied.txt; exit" TERM; {LINGER} & wait' &
        (trap '' TERM; setsid sh -c '{LINGER}; echo late > late.txt' &)
        trap 'exit 0' TERM; {LINGER} & wait""", limits={"wall": "1s"})
    receipt = report["receipt"]
    assert (report["state"], receipt["end"], receipt["limits_hit"]) == (
        "timed_out", "timed_out", ["wall"])
    assert paths(report) == ["tidied.txt"] and report["verdicts"]["execution"] == "FAIL"
    assert_verified(run(anyone, f"(setsid {LINGER} &); {DONE}"))


def test_the_deadline_holds_while_the_supervisor_is_suspended(gate):
    process = await_line(start(gate, f"echo ready; {LINGER}; {DONE}", limits={"wall": "1s"}))
    process.send_signal(signal.SIGSTOP)
    for pid in [pid for pid, name in descendants(process.pid).items() if name == "sh"]:
        wait_for(lambda: not os.path.exists(f"/proc/{pid}"), "the job to be killed")
    process.send_signal(signal.SIGCONT)
    report = finish(gate, process)
    assert (report["state"], paths(report)) == ("timed_out", [])


@pytest.mark.parametrize("how", ["cancel", signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_job_keeps_its_output_and_cannot_be_released(anyone, how):
    process = await_line(start(anyone, f"{DONE}; (setsid {LINGER} &); echo ready; {LINGER}"))
    if how == "cancel":
        assert anyone.json("cancel", "last")["state"] == "cancelled"
    else:
        process.send_signal(how)
    report = finish(anyone, process)
    assert (report["state"], report["receipt"]["end"]) == ("cancelled", "cancelled")
    assert paths(report) == ["done.txt"]
    assert anyone.call("release", "last", "--to", "released").returncode == 3


def test_a_finished_run_cannot_be_cancelled(gate):
    run(gate, DONE)
    assert "has ended already" in gate.refusal("cancel", "last")


def test_the_job_dies_with_its_supervisor(anyone):
    process = await_line(start(anyone, f"trap '' TERM; (setsid {LINGER} &); echo ready; {LINGER}"))
    running = anyone.json("show", "last")
    assert running["state"] == "running"
    crash(anyone, process)
    assert not cgroups_of(running["attempt_id"])
    report = assert_tidy(anyone, anyone.json("show", "last"))
    assert (report["state"], report["receipt"]["end"]) == ("unknown", "not_observed")
    assert report["verdicts"]["execution"] == report["verdicts"]["policy"] == "UNKNOWN"
