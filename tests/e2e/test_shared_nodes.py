"""Several nodes on one shared store."""

import contextlib
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import ACCEPT, MARKER, rules, wait_for
from jobs import LINGER, Mock
from service import QUICK, Service, file, read_reply
from shared import add_node
from stores import assert_sound, policy, start_with_fault, submit_text
from test_reuse import reused
from test_service_access import sign_in
from test_service_life import Receiver, await_sleepers, states


@pytest.fixture
def start(node):
    """Starts a node with a folder, and so a copy of the policies, of its own."""
    def start_node(name, *options, command="serve"):
        return stack.enter_context(Service(add_node(node, name), *options, command=command))

    with contextlib.ExitStack() as stack:
        yield start_node


def test_nodes_that_start_together_make_one_ledger(node):
    nodes = [add_node(node, f"node-{n}") for n in range(6)]
    with ThreadPoolExecutor(len(nodes)) as pool:
        runs = set(pool.map(lambda each: submit_text(each, "same", *policy(each)), nodes))
    assert {run["run_id"] for run in node.runs()} == runs and len(runs) == len(nodes)
    assert node.shared.sql("SELECT count(*) FROM store") == ["1"]
    assert_sound(node)


def test_a_session_and_its_end_hold_on_every_node(start):
    origin = "http://localhost:1"  # the load balancer's, which nobody calls
    first, second = start("first", "--url", origin), start("second", "--url", origin)
    browser, _ = sign_in(second, first.link.rpartition("/")[2])
    assert browser.at(first).get("/v1/session").json()["role"] == "admin"
    assert browser.at(first).request("DELETE", "/v1/session", headers={"Origin": origin}).json()
    assert browser.get("/v1/session").status == 401


def test_a_long_poll_a_cancel_and_a_key_cross_nodes(node, start):
    first, second = start("first", "--work", "none"), start("second", "--work", "none")
    worker, admin = start("worker", command="worker"), first.caller()
    job = admin.send_job(f"echo begun; {LINGER}")
    await_sleepers(worker)
    assert admin.at(second).show(job)["state"] == "running"
    with admin.begin(f"GET /v1/runs/{job}?wait=60s") as polling:
        assert admin.at(second).act(job, "cancel").json()["state"] == "cancelled"
        assert read_reply(polling).json()["state"] == "cancelled"
    assert admin.get(f"/v1/runs/{job}/logs").json()["logs"]["stdout"]["text"] == "begun\n"

    run = admin.submit(file(b"held"), policy="held", key="once")
    assert admin.at(second).upload(file(b"held"), policy="held", key="once").json()["run_id"] == run
    with admin.begin(f"GET /v1/runs/{run}?wait=60s&until=reviewed") as polling:
        second.caller("reviewer").act(run, "review", decision="accept", reason="read").json()
        assert read_reply(polling).json()["state"] == "manual"
    admin.act(run, "release").json()
    assert admin.at(second).get(f"/v1/runs/{run}/download", path="a.txt").body == b"held"
    assert_sound(node)


def test_the_webhook_gets_each_change_once_and_in_order_whichever_node_lives(node, start):
    def await_all():
        count = int(*node.shared.sql("SELECT count(*) FROM transitions"))
        wait_for(lambda: len(mock.requests) >= count and node.shared.sql(
            "SELECT seq FROM bookmarks") == [str(json.loads(mock.requests[-1][2])["id"])])

    node.env["HOLDGATE_LEASE"] = "2s"
    with Mock() as mock:
        mock.RequestHandlerClass, mock.status = Receiver, 204
        options = ["--webhook", mock.url, "--webhook-secret", node.write("secret", "x" * 16)]
        leader = start("leader", *options)
        wait_for(lambda: node.shared.sql("SELECT 1 WHERE is_leased('webhook')"), "a leader")
        other = start("other", *options)
        runs = [service.caller().submit() for service in (leader, other, leader)]
        await_all()
        leader.kill()
        runs += [other.caller().submit() for _ in range(2)]
        await_all()
    events = [json.loads(body) for _, _, body in mock.requests]
    assert [event["id"] for event in events] == sorted({event["id"] for event in events})
    for run in runs:
        assert [event["state"] for event in events if event["run_id"] == run] == states(
            node.json("show", run))


def test_any_node_collects_and_audits_for_all(node):
    other = add_node(node, "other")
    brief = submit_text(node, "brief", *policy(node, "1ms"))
    submit_text(node, "both", *policy(node, "1ms"))
    kept = submit_text(other, "both", *policy(other))
    assert f"{brief}.1" in other.json("gc")["expired"]
    assert not node.shared.keys(b"brief") and node.shared.keys(b"both")
    assert "expired" in node.call("release", brief, "--to", "out").stderr
    assert assert_sound(node)["head"] == assert_sound(other)["head"]

    again = submit_text(node, "brief", *policy(node))  # from a node that still has them cached
    for run, text in ((kept, "both"), (again, "brief")):
        other.json("release", run, "--to", run)
        assert (other.folder / run / "a.txt").read_text() == text


def test_an_audit_finds_a_changed_record(node):
    submit_text(node, "a", *policy(node))
    node.shared.sql("ALTER TABLE artifacts DISABLE TRIGGER append_only;"
                    "UPDATE artifacts SET body = replace(body, 'a.txt', 'b.txt')")
    faults = json.dumps(node.json("audit", code=1)["faults"])
    assert "trigger on artifacts" in faults and "chain" in faults


def test_one_node_reuses_what_another_has_found(node):
    other = add_node(node, "other")
    for each in (node, other):
        each.write("d/bad.txt", MARKER)
    first, second = node.submit("d"), other.submit("d")
    assert (reused(first), reused(second)) == (None, "1 of 1 file")
    assert rules(second) == {"malware.match"}


def test_a_policy_may_be_at_another_path_but_must_be_the_same(start):
    front, worker = start("front", "--work", "none"), start("front/deep", command="worker")
    admin = front.caller()
    oracle = {"use": "json-schema", "with": {"schema": "../schema.json"}}
    for service in (front, worker):
        service.gate.write("policies/schema.json", '{"required": ["a"]}')
        service.install("typed", **QUICK, outputs=[{"path": "*", "oracles": [oracle]}])

    def outcomes():
        runs = [admin.send(file(b'{"a": 1}', "a.json"), policy="typed"),
                admin.send_job("""echo '{"a": 1}' > a.json""", policy="typed")]
        return list(map(admin.wait, runs))

    assert [report["state"] for report in outcomes()] == ["verified", "verified"]
    worker.gate.write("policies/schema.json", "{}")
    for report in outcomes():
        assert report["state"] == "blocked"
        assert f"{worker.gate.folder}/policies/schema.json differs" in json.dumps(report)
    worker.gate.write("policies/schema.json", '{"required": ["a"]}')
    worker.install("typed", **QUICK, outputs=[{"path": "*", "oracles": [ACCEPT]}])
    for report in outcomes():
        assert report["state"] == "blocked" and "typed.json differs" in json.dumps(report)


@pytest.mark.parametrize("first", ["jobs", "checks"])
def test_a_node_takes_only_its_kind_of_work(start, first):
    admin = start("front", "--work", "none").caller()
    send = {"jobs": lambda: admin.send_job("echo a > a"), "checks": admin.send}
    second, = send.keys() - {first}
    runs = {kind: send[kind]() for kind in (second, first)}
    waiting = admin.show(runs[second])["state"]
    workers = {}
    for kind in (first, second):
        assert admin.show(runs[second])["state"] == waiting
        workers[kind] = start(kind, "--work", kind, "--workers", "1", command="worker")
        assert admin.wait(runs[kind])["state"] == "manual"
    for kind, worker in workers.items():
        ended, = wait_for(lambda: worker.events("run_ended"))
        assert ended["attempt_id"] == f"{runs[kind]}.1"


def test_the_job_of_a_node_that_froze_is_ended_by_another_and_stopped_when_it_thaws(node, start):
    node.env["HOLDGATE_LEASE"] = "1s"
    admin = start("front", "--work", "none").caller()
    frozen = start("frozen", command="worker")
    job = admin.send_job(f"{LINGER}; echo a > a")
    sleeper, = await_sleepers(frozen)
    with frozen.frozen():
        start("heir", command="worker")
        report = admin.wait(job)
    assert (report["state"], states(report).count("running")) == ("unknown", 1)
    wait_for(lambda: frozen.events("run_postponed") + frozen.events("run_ended"))
    assert not os.path.exists(f"/proc/{sleeper}")
    assert admin.show(job) == report
    assert_sound(node)


def test_a_release_that_was_cut_short_is_left_to_its_host(node):
    def pending():
        return node.shared.sql("SELECT * FROM pending_releases")

    here, there = add_node(node, "here"), add_node(node, "there", host="there")
    run = submit_text(here, "a", *policy(here))
    here.program = node.prefix / "libexec/holdgate/holdgate-shared"  # the fault outlives no exec
    for step in range(1, 100):
        out = here.folder / f"site-{step}/out"
        out.parent.mkdir()
        process, _ = start_with_fault(here, "kill", step, "release", run, "--to", out)
        assert here.finish(process).returncode == -signal.SIGKILL
        node.shared.sql("UPDATE leases SET expires_at = 0")
        if out.exists():
            break
    before = pending()
    assert before and len(there.json("show", run)["outcomes"]) == 1 and pending() == before
    assert here.json("show", run)["outcomes"][-1]["destination"] == (
        f"file://{os.uname().nodename}{out}")
    assert not pending()


def test_a_rollback_removes_only_what_was_released_on_its_host(node):
    here, there = add_node(node, "here", host="host"), add_node(node, "there", host="host-2")
    run = submit_text(here, "a", *policy(here))
    for each in (here, there):
        each.json("release", run, "--to", "out")
    done = here.call("rollback", run, "--reason", "wrong", "--remove")
    assert f"file://host-2{there.folder}/out" in done.stdout
    assert [(each.folder / "out/a.txt").exists() for each in (here, there)] == [False, True]
    there.call("rollback", run, "--reason", "wrong", "--remove")
    assert not (there.folder / "out/a.txt").exists()


def test_a_node_with_half_an_address_another_bucket_or_an_older_format_is_refused(node):
    submit_text(node, "a", *policy(node))
    assert "and not in" in node.refusal("list", "--blobs", node.env["HOLDGATE_BLOBS"] + "x")
    with Service(node) as service:
        admin = service.caller()
        node.shared.sql("UPDATE store SET format = format + 1")
        assert "upgrade Holdgate" in admin.upload(file()).error(500)
    assert "upgrade Holdgate" in node.refusal("list", code=70)
    del node.env["HOLDGATE_BLOBS"]
    assert "needs both" in node.refusal("list")
