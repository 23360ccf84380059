"""No project, run or client can take the service from the others."""

import contextlib
import os
import resource
import selectors
import signal

import pytest
from harness import wait_for
from jobs import LINGER
from service import EXEMPT, QUICK, Service, file, read_reply
from stores import assert_sound, has_blob, policy, submit_text
from test_service_life import await_sleepers

pytestmark = pytest.mark.both_backends
POLLS = 1010  # just over half of the connections that a node takes


def usage(gate, name="default"):
    project, = (each for each in gate.json("project", "list")["projects"] if each["name"] == name)
    return project


def retention(report):
    return report["artifacts"][0]["retention"]


def test_projects_take_turns(gate):
    with Service(gate, "--workers", "1") as service:
        flood, other = service.caller(), service.caller(project="other")
        first = flood.send_job(LINGER)
        sleeper, = await_sleepers(service)
        many, few = [flood.send() for _ in range(4)], [other.send() for _ in range(2)]
        os.kill(sleeper, signal.SIGKILL)
        wait_for(lambda: len(service.events("run_ended")) == 7)
    assert [event["attempt_id"].partition(".")[0] for event in service.events("run_ended")] == [
        first, few[0], many[0], few[1], *many[1:]]


def test_jobs_beyond_a_projects_limit_wait_and_hold_up_nothing_else(gate):
    gate.json("project", "set", "default", "--max-jobs", "1")
    with Service(gate, "--workers", "3") as service:
        admin, other = service.caller(), service.caller(project="other")
        first, second = admin.send_job(LINGER), admin.send_job("echo a > a")
        await_sleepers(service)
        assert admin.wait(admin.send())["state"] == "manual"
        assert other.wait(other.send_job("echo a > a"))["state"] == "manual"
        assert admin.show(second)["state"] == "draft"
        assert [usage(gate)[name] for name in ("jobs", "max_jobs", "queued")] == [1, 1, 2]
        admin.act(first, "cancel").json()
        assert admin.wait(second)["state"] == "manual"


def test_a_project_with_too_many_unfinished_runs_is_told_so(gate):
    gate.json("project", "set", "default", "--max-queued", "2")
    with Service(gate, "--work", "none") as service:
        admin = service.caller()
        first, _ = admin.send(), admin.send_job("true")
        reply = admin.upload(file())
        assert "default has as many unfinished runs as it may: 2" in reply.error(429)
        assert reply.headers["Retry-After"]
        service.caller(project="other").send()
        admin.act(first, "cancel").json()
        admin.send()
        gate.json("project", "set", "default", "--max-queued", "none")
        admin.send()


def test_a_project_that_fills_the_queue_does_not_shut_out_another(gate):
    with Service(gate, "--work", "none", "--queue", "10") as service:
        admin, other = service.caller(), service.caller(project="other")
        for _ in range(10):
            admin.send()
        other.send()
        for caller in (admin, other):
            assert "queue is full" in caller.upload(file()).error(429)


def test_a_project_with_no_room_is_told_so_until_an_admin_frees_some(gate):
    gate.json("project", "set", "default", "--max-stored", "10KiB")
    old, new = "o" * 6000, file(b"n" * 6000)
    with Service(gate) as service:
        admin, other = service.caller(), service.caller(project="other")
        run = admin.submit(file(old.encode()))
        assert usage(gate)["used_bytes"] == 6000
        assert "default may store 10 KiB" in admin.upload(new).error(413)
        assert "may store" in gate.refusal("submit", *policy(gate), gate.write("n.txt", new[2]))
        assert not has_blob(gate, new[2].decode())
        other.submit(new)

        assert other.act(run, "expire", reason="not theirs").status == 404
        assert service.caller("reviewer").act(run, "expire", reason="no admin").status == 403
        assert "reason" in admin.act(run, "expire").error(400)
        expiry = retention(admin.cli.json("expire", run, "--reason", "to make room"))
        assert (expiry["deleted_by"], expiry["reason"]) == ("admin", "to make room")
        wait_for(lambda: not has_blob(gate, old), "the collection")
        assert "deleted by admin" in admin.act(run, "release").error(409)
        admin.submit(new)
    assert_sound(gate)


def test_expiring_a_run_spares_what_another_holds_or_still_needs(gate):
    gate.write("both/own.txt", "own")
    run = submit_text(gate, "both", *policy(gate))
    other = gate.submit(*policy(gate), "both/a.txt")["run_id"]
    assert "--reason" in gate.refusal("expire", run)
    assert "have expired" in gate.call("expire", run, "--reason", "private").stdout
    assert (has_blob(gate, "own"), has_blob(gate, "both")) == (False, True)
    assert retention(gate.json("expire", run, "--reason", "again"))["reason"] == "private"
    assert usage(gate)["used_bytes"] == len("both")
    gate.json("release", other, "--to", "out")
    with Service(gate, "--work", "none") as service:
        admin = service.caller()
        assert "cancel it first" in admin.act(admin.send(), "expire", reason="early").error(409)
    assert_sound(gate)


def test_small_runs_move_beside_large_ones(gate):
    with Service(gate, "--workers", "2") as service:
        admin = service.caller()
        pausing = {"use": "command", "with": {"run": ["sh", "-c", LINGER]}}
        service.install("slow", **QUICK, outputs=[{"path": "0", "oracles": [pausing]},
                                                  *EXEMPT["outputs"]])
        large = [admin.send(*(file(b"", str(n)) for n in range(2000)), policy="slow")
                 for _ in range(2)]
        await_sleepers(service)
        assert admin.wait(admin.send())["state"] == "manual"
        await_sleepers(service, 1)
        for run in reversed(large):
            admin.act(run, "cancel").json()


def test_long_polls_leave_room_for_others_and_end_when_their_clients_hang_up(gate):
    def ended():
        return sum(line["path"] == route for line in service.events("request"))

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Service(gate) as service:
        admin, other = service.caller(), service.caller(project="other")
        route = f"/v1/runs/{admin.submit(policy='held')}"
        wait_for(lambda: ended() == 1)
        with contextlib.ExitStack() as stack:
            polls = [stack.enter_context(admin.begin(f"GET {route}?wait=60s&until=reviewed"))
                     for _ in range(POLLS)]
            wait_for(lambda: ended() > 1, "a refusal")
            assert other.runs() == [] and service.nobody.get("/healthz").status == 200
            answered = selectors.PollSelector()
            for poll in polls:
                answered.register(poll, selectors.EVENT_READ)
            refused = read_reply(answered.select()[0][0].fileobj)
            assert "default has too many requests" in refused.error(429)
        wait_for(lambda: ended() == 1 + POLLS, "the polls to end")
        # A poll that had run its course would have been answered with 200.
        assert {line["status"] for line in service.events("request")
                if line["path"] == route and "error" in line} == {409, 429}
        assert sum("error" in line for line in service.events("request")) == POLLS
        assert len(admin.runs()) == 1
