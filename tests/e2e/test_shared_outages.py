"""A database, a bucket or a disk that fails for a while."""

import contextlib
import json
import os
import signal
from pathlib import Path

import pytest
from harness import descendants, wait_for
from jobs import LINGER
from service import QUICK, Service, file
from shared import add_node, wrap
from stores import assert_sound, policy, submit_text
from test_service_access import sign_in
from test_service_life import await_sleepers, states


@pytest.fixture
def node(gate, store, database_proxy, s3_proxy):
    return store.join(gate, database_port=database_proxy.port, s3_port=s3_proxy.port)


def await_readiness(service, status):
    return wait_for(lambda: (reply := service.nobody.get("/readyz")).status == status and reply)


def test_doctor_tries_the_database_and_each_call_of_the_bucket(node, database_proxy, s3_proxy):
    def examine():
        found = json.loads(node.call("doctor", "--json").stdout)
        store, = (each for each in found["controls"] if each["control"] == "store")
        return store["status"], store["detail"]

    status, detail = examine()
    assert status == "ok" and "postgresql://" in detail and node.env["HOLDGATE_BLOBS"] in detail
    assert [method for method, _ in s3_proxy.requests] == ["PUT", "GET", "GET", "DELETE"]
    assert node.shared.keys() == []
    database_proxy.is_down = True
    status, detail = examine()
    assert status == "missing" and "cannot use the ledger" in detail
    database_proxy.is_down = False
    node.env["HOLDGATE_BLOBS"] = "s3://mistyped"
    status, detail = examine()
    assert status == "missing" and "NoSuchBucket" in detail


def test_a_node_is_not_ready_without_its_database_or_bucket(node, database_proxy, s3_proxy):
    with Service(node) as service:
        admin = service.caller()
        assert service.nobody.get("/readyz").json()["status"] == "ok"
        database_proxy.is_down = True
        for reply in (await_readiness(service, 503), admin.upload(file())):
            assert "cannot use its database" in reply.error(503) and reply.headers["Retry-After"]
            assert b"127.0.0.1" not in reply.body
        database_proxy.is_down = False
        await_readiness(service, 200)
        s3_proxy.spoil("fail")
        reply = await_readiness(service, 503)
        assert "its bucket" in reply.error(503) and node.shared.schema.encode() not in reply.body
        s3_proxy.heal()
        assert admin.wait(admin.send())["state"] == "manual"


def test_a_store_over_its_cap_keeps_its_nodes_ready_for_reviewers(node):
    run = submit_text(node, "a", *policy(node))
    node.json("gc", "--max-size", "16B")
    with Service(node) as service:
        assert service.nobody.get("/readyz").status == 200
        assert service.caller().show(run)["state"] == "manual"
        assert service.caller().upload(file()).status >= 500


def test_a_job_that_ends_during_an_outage_is_recorded_after_it(node, database_proxy, s3_proxy):
    with Service(node) as service:
        admin = service.caller()
        job = admin.send_job(f"{LINGER}; echo made > a")
        sleeper, = await_sleepers(service)
        database_proxy.is_down, spoilt = True, s3_proxy.spoil("fail", "PUT", 12)
        os.kill(sleeper, signal.SIGKILL)
        assert admin.get("/v1/runs").status == 503
        database_proxy.is_down = False
        report = admin.wait(job)
        assert (report["state"], states(report).count("running")) == ("manual", 1)
        assert len(spoilt) == 12
    assert_sound(node)


def test_a_job_outlives_an_outage_in_which_its_lease_lapses(node, database_proxy):
    with Service(node) as busy:
        admin = busy.caller()
        job = admin.send_job(f"{LINGER}; echo made > a")
        sleeper, = await_sleepers(busy)
        with Service(add_node(node, "idle")) as idle:
            admin = admin.at(idle)
            admin.submit()
            with busy.frozen():  # so that it is the last to be back
                database_proxy.is_down = True
                await_readiness(idle, 503)
                node.shared.sql("UPDATE leases SET expires_at = now_ms();"
                                "UPDATE queue SET not_before = 0")
                database_proxy.is_down = False
                await_readiness(idle, 200)
                assert admin.wait(admin.send())["state"] == "manual"
                assert admin.show(job)["state"] == "running"
            os.kill(sleeper, signal.SIGKILL)
            assert admin.wait(job)["state"] == "manual"


DISK_FULL_IN_THIRD_ROUND = """
CREATE FUNCTION be_full() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
    IF (SELECT count(*) FROM rounds) = 3 THEN RAISE disk_full; END IF; RETURN NULL; END$$;
CREATE TRIGGER be_full AFTER INSERT ON verifications EXECUTE FUNCTION be_full();
"""


def test_an_outage_does_not_use_up_the_last_try_of_a_run(node):
    node.env["HOLDGATE_LEASE"] = "1s"
    with Service(node, "--workers", "1") as service:
        pausing = {"use": "command", "with": {"run": ["sh", "-c", f"{LINGER}; true"]}}
        service.install("slow", **QUICK, outputs=[{"path": "*", "oracles": [pausing]}])
        node.shared.sql(DISK_FULL_IN_THIRD_ROUND)
        admin = service.caller()
        run = admin.send(policy="slow")
        for _ in range(2):
            sleeper, = await_sleepers(service)
            for pid, name in descendants(service.process.pid).items():
                if name == "holdgate-worker":
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            wait_for(lambda: sleeper not in descendants(service.process.pid), "the oracle to go")
            node.shared.sql("UPDATE queue SET not_before = 0")
        os.kill(*await_sleepers(service), signal.SIGKILL)
        assert admin.wait(run)["state"] == "verified"
        assert node.shared.sql("SELECT count(*) FROM rounds") == ["4"]


@pytest.mark.parametrize("fault", ["lose_answer", "lose_commit"])
def test_each_commit_of_a_job_may_be_cut_off(node, database_proxy, fault):
    options = policy(node)
    usual = states(node.run("echo a > a", *options))
    for step in range(20):
        database_proxy.commit_faults = [None] * step + [fault]
        done = node.call("run", "--json", *options, "--", "sh", "-c", f"echo {step} > a")
        if (fault, step) == ("lose_commit", 0):  # nothing is on record, so the caller is told
            assert done.returncode == 70 and len(node.runs()) == 1
        else:
            assert states(json.loads(done.stdout)) == usual
        if database_proxy.commit_faults:
            break
    assert 2 < step < 19
    assert_sound(node)


def test_an_upload_whose_commit_is_in_doubt_is_found_by_its_key(node, database_proxy):
    node.env["HOLDGATE_LEASE"] = "2s"  # the upload's own has to lapse
    with Service(node) as service:
        admin = service.caller()
        database_proxy.commit_faults = ["lose_answer_and_database"]
        assert "may have been recorded" in admin.upload(file(), key="once").error(503)
        database_proxy.is_down = False
        run = admin.upload(file(), key="once").json(200)["run_id"]
        assert admin.runs() == [run] and admin.wait(run)["state"] == "manual"
    assert_sound(node)


def test_a_release_whose_commit_is_in_doubt_keeps_its_files(node, database_proxy):
    run = submit_text(node, "a", *policy(node))
    hasty = add_node(node, "hasty")
    hasty.env["HOLDGATE_LEASE"] = "1s"
    database_proxy.commit_faults = ["lose_answer_and_database"]
    assert "may have been recorded" in hasty.refusal("release", run, "--to", "out", code=70)
    database_proxy.is_down = False
    assert [each["action"] for each in node.json("show", run)["outcomes"]].count("release") == 1
    assert (hasty.folder / "out/a.txt").read_text() == "a"


@pytest.mark.both_backends
def test_a_full_disk_is_not_ready_and_is_named_without_its_path(gate):
    gate.store.mkdir()
    wrap(gate, "--size", 24 << 20, "--tmpfs", gate.store)
    service = Service(gate)
    pid, = (pid for pid, name in descendants(service.process.pid).items()
            if name == "holdgate-serve")
    admin, _ = sign_in(service, service.link.rpartition("/")[2])  # no command can see that disk
    admin.headers["Origin"] = service.url
    assert service.nobody.get("/readyz").status == 200
    filler = Path(f"/proc/{pid}/root{gate.store}/filler")
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(24 << 20))
    for reply in (await_readiness(service, 503), admin.upload(file(b"x" * 100_000))):
        assert "No space left" in reply.error(503)
        assert gate.folder.name.encode() not in reply.body
    assert service.nobody.get("/healthz").status == 200
    filler.unlink()
    await_readiness(service, 200)
    assert admin.wait(admin.send())["state"] == "manual"
