"""The service looks at released runs again, unasked, when signatures or YARA rules change."""

import json

import pytest
from harness import rules, sha256, wait_for
from jobs import LINGER, Mock
from service import EXEMPT, Service, file
from shared import add_node
from test_service_life import BRIEF_LEASE, Receiver

OFTEN = ("--recheck-every", "100ms")
LATER = b"inert words that a later signature names"
SIGNATURE = f"Test.Later:0:*:{LATER.hex()}\n"


def released(service, content, policy="scanned"):
    run = service.caller().submit(file(content), policy=policy)
    if service.caller().show(run)["state"] == "succeeded_unverified":
        service.caller("reviewer").act(run, "review", decision="accept", reason="read").json()
    service.caller().act(run, "release", host="web", folder=f"/srv/{run}").json()
    return run


def looks(*nodes, result="finished"):
    return sum(node.metrics()[f'rechecks_total{{result="{result}"}}'] for node in nodes)


def alarms(service):
    found = service.caller().get("/v1/runs", state="artifact_rejected", released="true").json()
    return {run["run_id"]: run["released"] for run in found["runs"]}


def add_signature(gate, text, name="later.ndb"):
    gate.write("draft", text).rename(gate.folder / "signatures" / name)


@pytest.mark.both_backends
def test_a_later_signature_raises_the_alarm_and_nothing_else_changes(gate):
    def posted():
        return [event for *_, body in mock.requests if (event := json.loads(body))["alarm"]]

    gate.env |= BRIEF_LEASE
    gate.write("secret", "sixteen bytes or more")
    with Mock() as mock, \
            Service(gate, *OFTEN, "--webhook", mock.url, "--webhook-secret", "secret") as service:
        mock.RequestHandlerClass, mock.status = Receiver, 204
        service.install("reviewed")
        admin = service.caller()
        bad, accepted = released(service, LATER), released(service, b"fine", "reviewed")
        untouched = [accepted, admin.submit(file(LATER), policy="scanned")]
        before = [admin.show(run) for run in untouched]
        wait_for(lambda: looks(service) == 2, "the first looks")

        add_signature(gate, "half a signat")
        wait_for(lambda: looks(service, result="postponed") >= 2, "looks that cannot scan")
        assert (alarms(service), admin.show(bad)["state"]) == ({}, "verified")

        service.stop()
        add_signature(gate, SIGNATURE)
        service.start()
        event, = wait_for(posted, "the alarm")
        assert (event["run_id"], event["released"]) == (bad, [f"web:/srv/{bad}"])
        assert event["reason"] == "malware.match in a.txt"
        assert alarms(service) == {bad: event["released"]}
        assert service.metrics()["released_rejected"] == 1
        wait_for(lambda: looks(service) == 2, "the other look")
        assert [admin.show(run) for run in untouched] == before

        # It passed before the signature came, and gets out only now.
        admin.act(untouched[1], "release").json()
        wait_for(lambda: len(alarms(service)) == 2, "the late release")
        admin.act(bad, "rollback", reason="recalled").json()
        assert list(alarms(service)) == [untouched[1]]
    gate.json("audit")


def test_new_yara_rules_apply_with_their_waivers_and_it_can_be_turned_off(gate):
    def install(**keys):
        service.install("own", checks={"malware": "off", "yara": ["rules"]}, **EXEMPT, **keys)

    def rule(name):
        gate.write(f"policies/default/rules/{name}.yar",
                   f'rule {name} {{ strings: $a = "{name}" condition: $a }}')

    with Service(gate, "--recheck-every", "0") as service:
        rule("first")
        install()
        bad = released(service, b"heron", "own")
        waived = service.caller().submit(file(b"a heron", "waived.txt"), policy="own")
        service.caller().act(waived, "release").json()
        install(waivers=[{"rule": "yara.match", "sha256": sha256(b"a heron"), "reason": "a bird"}],
                destinations={"new": {"publish": ["true"], "automatic": True}})
        rule("heron")
        assert (looks(service), alarms(service)) == (0, {})
        service.stop()
        service.options = OFTEN
        service.start()
        wait_for(lambda: looks(service) == 2, "both looks")
        assert list(alarms(service)) == [bad]
        assert rules(service.caller().show(bad)) == {"yara.match"}

        gate.write("policies/default/rules/broken.yar", "rule {")
        wait_for(lambda: service.events("recheck_postponed"), "a look with broken rules")
        report = service.caller().show(waived)
        assert (report["state"], report["publications"]) == ("manual", [])


def test_a_waiver_that_has_run_out_raises_no_alarm(gate):
    def install(expires, rule):
        waiver = {"rule": "yara.match", "path": "*", "reason": "a bird", "expires": expires}
        service.install("own", checks={"malware": "off", "yara": ["rules"]}, waivers=[waiver],
                        **EXEMPT)
        gate.write("draft", f'rule {rule} {{ strings: $a = "{rule}" condition: $a }}').rename(
            gate.folder / f"policies/default/rules/{rule}.yar")

    gate.write("policies/default/rules/heron.yar", "rule none { condition: false }")
    with Service(gate, *OFTEN) as service:
        install("2999-01-01", "heron")
        run = released(service, b"a heron", "own")
        wait_for(lambda: looks(service) == 1, "the first look")
        install("2020-01-01", "stork")
        wait_for(lambda: looks(service) == 2, "the second look")
        assert alarms(service) == {}
        install("2020-01-01", "ron")
        assert list(wait_for(lambda: alarms(service), "the alarm")) == [run]


def test_no_look_begins_while_new_runs_have_every_worker(gate):
    with Service(gate, *OFTEN, "--workers", "1") as service:
        run = service.caller().submit()
        job = service.caller().send_job(LINGER)
        wait_for(lambda: service.metrics()["workers_busy"] == 1, "the job")
        service.caller().act(run, "release").json()
        service.caller().show(job, wait="1s")
        assert looks(service) == 0
        service.caller().act(job, "cancel").json()
        wait_for(lambda: looks(service) == 1, "the look")


def test_nodes_share_the_looks_and_a_restart_repeats_none(node):
    node.env |= BRIEF_LEASE
    second = add_node(node, "second")
    with Service(node, *OFTEN) as one, Service(second, *OFTEN) as two:
        one.install("plain", **EXEMPT)
        two.install("plain", **EXEMPT)
        runs = [released(one, content, "plain") for content in (b"a", b"b", LATER)]
        wait_for(lambda: looks(one, two) == 3, "the first looks")
        add_signature(second, SIGNATURE)  # the other node's update is late
        wait_for(lambda: looks(one, two) == 6, "the second looks")
        one.stop()
        add_signature(node, SIGNATURE)
        one.start()
        one.await_engine()
        before = looks(two)
        released(one, b"c", "plain")
        wait_for(lambda: looks(one, two) > before, "the look at the last release")
        assert (looks(one, two) - before, list(alarms(one))) == (1, runs[2:])
