"""Starting, limits, crashes, draining and upkeep; and what the service tells its operator."""

import base64
import contextlib
import hmac
import json
import math
import os
import select
import signal
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, descendants, wait_for
from jobs import LINGER, Handler, Mock, needs, processes_of
from service import EXEMPT, FORM, QUICK, Service, file, form, read_reply
from stores import assert_sound, has_blob, lose_blob

pytestmark = pytest.mark.any_backend
# On a shared store, what a dead service had is free only once its leases have lapsed.
BRIEF_LEASE = {"HOLDGATE_LEASE": "2s"}
SERVE = ["serve", "--policies", "policies", "--listen", "127.0.0.1:0"]


def await_sleepers(service, count=1):
    """The pids of that many `sleep`s, in jobs or oracles. Ending one lets its script go on."""
    def find():
        found = [pid for pid, name in descendants(service.process.pid).items() if name == "sleep"]
        return len(found) == count and found

    return wait_for(find, "the work to begin")


def states(report):
    return [step["state"] for step in report["history"]]


@pytest.mark.both_backends
def test_accepted_work_survives_a_kill(gate):
    gate.env |= BRIEF_LEASE
    with Service(gate, "--workers", "2") as service:
        admin = service.caller()
        pausing = {"use": "command", "with": {"run": ["sh", "-c", f"{LINGER}; true"]}}
        service.install("slow", **QUICK, outputs=[{"path": "*", "oracles": [pausing]}])
        running, checked = admin.send_job(LINGER), admin.send(policy="slow")
        await_sleepers(service, 2)
        queued = [admin.send(key="once"), admin.send_job("echo a > a")]
        waiting = admin.cli.start("wait", "--json", checked)
        service.await_requests(f"/v1/runs/{checked}", 1)
        with admin.begin("POST /v1/runs", FORM | {"Content-Length": "999"}):
            wait_for(lambda: len(service.workspaces()) == 3, "the upload to begin")
            service.kill()
        wait_for(lambda: processes_of(gate) == [waiting.pid], "the orphans to go")
        assert len(gate.runs()) == 4  # and this command settles only what is its to settle

        service.start()
        os.kill(*await_sleepers(service), signal.SIGKILL)
        assert gate.report_of(waiting)["state"] == "verified"
        assert [admin.wait(run)["state"] for run in queued] == ["manual", "manual"]
        assert admin.upload(file(), key="once").json(200)["run_id"] == queued[0]
        job = admin.wait(running)
        assert (job["state"], states(job).count("running")) == ("unknown", 1)
        wait_for(lambda: not service.workspaces() and service.metrics()["queue_depth"] == 0)
    assert_sound(gate)


def test_a_queued_run_ends_even_if_its_stored_policy_is_lost(gate):
    with Service(gate, "--workers", "1") as service:
        admin = service.caller()
        blocker = admin.send_job(LINGER)
        await_sleepers(service)
        runs = [admin.send(policy="held"), admin.send_job("true", policy="held")]
        lose_blob(gate, (gate.folder / "policies/default/held.json").read_text())
        admin.act(blocker, "cancel").json()
        submitted, job = map(admin.wait, runs)
        assert (submitted["state"], job["state"]) == ("succeeded_unverified", "blocked")
        assert "policy cannot be read" in job["receipt"]["cause"]
        assert "cut short" in service.caller("reviewer").act(
            runs[0], "review", decision="accept", reason="unchecked").error(409)
        assert service.metrics()["queue_depth"] == 0


def test_policies_follow_a_link_that_a_deployment_moves(gate):
    link = gate.folder / "policies"
    (gate.folder / "old").mkdir()
    link.symlink_to("old")
    with Service(gate) as service:
        admin = service.caller()
        assert admin.wait(admin.send())["state"] == "manual"
        gate.policy("new/default.json", **QUICK)
        link.unlink()
        link.symlink_to("new")
        assert admin.wait(admin.send())["state"] == "succeeded_unverified"


def test_a_full_queue_turns_clients_away_until_there_is_room(gate):
    with Service(gate, "--workers", "1", "--queue", "2") as service:
        admin = service.caller()
        job, queued = admin.send_job(LINGER), admin.send()
        await_sleepers(service)
        reply = admin.upload(file())
        assert "queue is full" in reply.error(429) and int(reply.headers["Retry-After"]) > 0
        metrics = service.metrics()
        assert [metrics[name] for name in ("queue_depth", "workers_busy")] == [2, 1]

        patient = admin.cli.start("submit", "--json", gate.write("b.txt", "b"))
        assert "trying again" in patient.stderr.readline()
        assert admin.act(queued, "cancel").json()["state"] == "cancelled"
        assert admin.act(job, "cancel").json()["state"] == "cancelled"
        assert gate.report_of(patient)["state"] == "manual"
        assert len(admin.runs()) == 3


def test_what_is_too_large_is_refused(gate):
    fits, over = form(file(b"x" * 100_000)), form(file(b"y" * 100_001))
    with Service(gate, "--max-upload", str(len(fits))) as service:
        admin = service.caller()
        for body in (over, [over], [over] * 20):
            assert "--max-upload" in admin.request("POST", "/v1/runs", body, FORM).error(413)
        with admin.begin("POST /v1/runs", FORM | {"Content-Length": str(2**40)}) as connection:
            assert read_reply(connection).status == 413
        assert "64 KiB" in admin.act("last", "review", reason="x" * 70_000).error(413)
        assert "--max-upload" in admin.cli.refusal("submit", gate.write("large", over))
        assert (admin.runs(), service.workspaces()) == ([], [])
        assert admin.request("POST", "/v1/runs", [fits], FORM).status == 202


def test_slow_and_idle_clients_are_dropped_and_a_long_poll_is_not(gate):
    with Service(gate, "--client-timeout", "1s") as service, contextlib.ExitStack() as stack:
        admin = service.caller()
        run = admin.submit(policy="held")
        polling = stack.enter_context(admin.begin(f"GET /v1/runs/{run}?wait=60s&until=reviewed"))
        silent, slow_head, kept_alive = (service.connect(), service.connect(),
                                         admin.begin("GET /healthz"))
        slow_body = admin.begin("POST /v1/runs", FORM | {"Content-Length": "1000000"})
        slow_head.sendall(b"GET /healthz HTTP/1.1\r\nSlow: ")
        assert read_reply(kept_alive).status == 200

        def are_dropped():
            for connection in (slow_head, slow_body):
                with contextlib.suppress(ConnectionError):
                    connection.send(b"x")
            return len(select.select(laggards, [], [], 0)[0]) == len(laggards)

        laggards = list(map(stack.enter_context, [silent, slow_head, kept_alive, slow_body]))
        wait_for(are_dropped, "the service to hang up")
        wait_for(lambda: not service.workspaces(), "the upload to be dropped")
        service.caller("reviewer").act(run, "review", decision="accept", reason="read").json()
        assert read_reply(polling).json()["state"] == "manual"


@pytest.mark.both_backends
def test_a_drain_finishes_the_work_in_hand_and_keeps_the_queue(gate):
    with Service(gate, "--workers", "1") as service:
        admin, body = service.caller(), form(file(b"in flight"))
        job, queued = admin.send_job(f"{LINGER}; echo a > a"), admin.send()
        sleeper, = await_sleepers(service)
        with admin.begin(f"GET /v1/runs/{job}?wait=60s") as polling, \
                admin.begin("POST /v1/runs", FORM | {"Content-Length": str(len(body))}) as upload:
            wait_for(lambda: len(service.workspaces()) == 2, "the upload to begin")
            service.process.terminate()
            wait_for(lambda: service.events("draining"))
            for reply in (admin.upload(file()), admin.get("/healthz")):
                assert "stopping" in reply.error(503) and "Retry-After" in reply.headers
            upload.sendall(body)
            uploaded = read_reply(upload).json(202)["run_id"]
            os.kill(sleeper, signal.SIGKILL)
            assert read_reply(polling).json()["state"] == "manual"
        assert service.process.wait(PATIENCE) == 0
        assert service.events("stopped")[0]["runs_cut_short"] == 0
        assert gate.json("show", queued)["state"] == "artifact_pending"
        service.start()
        assert [admin.wait(run)["state"] for run in (queued, uploaded)] == ["manual", "manual"]


def test_a_drain_answers_those_who_are_waiting(gate):
    with Service(gate) as service:
        run = service.caller().submit(policy="held")
        polling = service.caller().begin(f"GET /v1/runs/{run}?wait=60s&until=reviewed")
        wait_for(lambda: service.metrics()["requests_under_way"] == 2)
    with polling:
        assert read_reply(polling).json()["state"] == "succeeded_unverified"


def test_a_drain_has_a_limit(gate):
    gate.env |= BRIEF_LEASE
    with Service(gate, "--drain", "1ms") as service:
        job = service.caller().send_job(LINGER)
        await_sleepers(service)
    assert service.events("stopped")[0]["runs_cut_short"] == 1
    wait_for(lambda: not processes_of(gate), "the job to go")
    assert gate.report("wait", job)["state"] == "unknown"


@pytest.mark.both_backends
def test_expired_bytes_are_collected_on_schedule(gate):
    with Service(gate, "--gc-every", "200ms") as service:
        admin = service.caller()
        service.install("brief", retention="1ms", **QUICK, **EXEMPT)
        kept, brief = admin.submit(file(b"kept")), admin.submit(file(b"brief"), policy="brief")
        wait_for(lambda: not has_blob(gate, "brief"), "the collection")
        assert "expired" in admin.act(brief, "release").error(409)
        assert admin.act(kept, "release").status == 200 and has_blob(gate, "kept")
    assert_sound(gate)


def test_metrics_count_and_logs_name_the_caller_but_never_a_token(gate):
    with Service(gate) as service:
        submitter = service.caller("submitter", "other")
        service.await_engine()
        assert service.metrics()["oldest_unreviewed_seconds"] == 0
        run = submitter.submit(policy="held")
        link = service.link.rpartition("/")[2]
        signed_in = service.nobody.request("POST", "/v1/session", {"token": link})
        submitter.get("/v1/runs/%0A%22%FF").error(404)
        submitter.get("/v1/runs", token=submitter.token).error(400)
        service.nobody.request("POST", "/v1/session", f'{{"token": {submitter.token}}}').error(400)
        wait_for(lambda: service.metrics()['http_replies_total{status="4xx"}'] == 3)
        metrics = service.metrics()
        assert metrics["oldest_unreviewed_seconds"] > 0 == metrics["oldest_unapproved_seconds"]
        assert metrics['runs{state="succeeded_unverified"}'] == metrics["signatures_loaded"] == 1
        assert math.isnan(metrics["signature_age_seconds"])
        assert not [name for name in metrics if run in name or "other" in name]
    upload, = (line for line in service.events("request") if line["status"] == 202)
    assert (upload["actor"], upload["project"], upload["token_id"]) == (
        "submitter", "other", submitter.token_id)
    assert service.events("run_ended")[0]["attempt_id"] == f"{run}.1"
    written = b"".join(map(Path.read_bytes, [service.log_path, *gate.store.glob("ledger*")]))
    for secret in (submitter.token, link, signed_in.headers["Set-Cookie"].split(";")[0]):
        assert secret[-24:].encode() not in written


class Receiver(Handler):
    def do_POST(self):
        status = self.server.status
        self.server.requests.append((status, self.headers, self.read_body()))
        self.send_response(status)
        self.end_headers()


@pytest.mark.parametrize("spell", [bytes, lambda key: b"whsec_" + base64.b64encode(key)])
def test_the_webhook_gets_every_change_signed_and_in_order(gate, spell):
    def delivered():
        return list({json.loads(body)["id"]: json.loads(body)
                     for status, _, body in mock.requests if status == 204}.values())

    gate.env |= BRIEF_LEASE
    key = b"sixteen bytes or more"
    gate.write("secret", spell(key) + b"\n")
    with Mock() as mock, \
            Service(gate, "--webhook", mock.url, "--webhook-secret", "secret") as service:
        mock.RequestHandlerClass, mock.status = Receiver, 500
        run = service.caller().submit(policy="held")
        wait_for(lambda: service.metrics()["webhook_failures_total"] > 0, "a failure")
        mock.status = 204
        wait_for(lambda: len(delivered()) == 2, "the second try")
        mock.status = 500
        gate.json("review", run, "accept", "--reason", "missed by the first service")
        wait_for(lambda: mock.requests[-1][0] == 500, "a failure")
        service.kill()
        gate.json("rollback", run, "--reason", "with no service at all")
        mock.status = 204
        service.start()
        wait_for(lambda: len(delivered()) == 4, "the rest")
    assert [event["state"] for event in delivered()] == states(gate.json("show", run))
    assert {(event["run_id"], event["project"]) for event in delivered()} == {(run, "default")}
    assert len({headers["webhook-id"] for _, headers, _ in mock.requests}) == 4
    for _, headers, body in mock.requests:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
        assert headers["webhook-signature"] == f"v1,{signature}"


def test_tls(gate):
    needs("curl", "openssl")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=gate",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out",
                    "chain.pem"], cwd=gate.folder, check=True, capture_output=True)
    content = gate.write("a.txt", "line\n" * 100_000).read_bytes()
    with Service(gate, "--tls-cert", "chain.pem", "--tls-key", "key.pem") as service:
        admin = service.caller()
        assert "SSL_CERT_FILE" in admin.cli.refusal("list", code=70)
        with pytest.raises(ConnectionError):
            admin.get("/healthz")
        gate.env["SSL_CERT_FILE"] = "chain.pem"
        admin.cli.submit("a.txt", "--release-to", "out")
        assert (gate.folder / "out/a.txt").read_bytes() == content
        assert b"; Secure\r\n" in subprocess.check_output(
            ["curl", "-si", "--cacert", "chain.pem", "-d", json.dumps({"token": admin.token}),
             f"{service.url}/v1/session"], cwd=gate.folder, env=gate.env)
    assert "PEM" in gate.refusal(*SERVE, "--tls-cert", "key.pem", "--tls-key", "chain.pem")


def test_a_service_that_cannot_start_says_why_and_harms_no_other(gate):
    gate.write("short", "short")
    with Service(gate) as service:
        assert "another service" in gate.refusal(*SERVE)
        elsewhere = ["serve", "--store", "elsewhere", "--policies", "policies", "--listen"]
        for options, words in [
            (["{}:{}".format(*service.address)], "in use"), (["127.0.0.1"], "ADDRESS:PORT"),
            (["127.0.0.1:0", "--tls-cert", "short"], "go together"),
            (["127.0.0.1:0", "--url", "gate.example/a"], "--url takes"),
            (["127.0.0.1:0", "--webhook", service.url, "--webhook-secret", "short"], "shorter"),
        ]:
            assert words in gate.refusal(*elsewhere, *options, code=70 if words == "in use" else 64)
        admin = service.caller()
        assert admin.show(admin.submit(policy="scanned"))["state"] == "verified"
        assert "no key" in admin.act("last", "attest").error(409)
