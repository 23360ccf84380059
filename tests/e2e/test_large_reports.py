"""Runs whose JSON is too large to be held whole: streamed, compact and paged."""

import base64
import json

import pytest
from service import order, shared_service

COUNT = 400  # enough for the order, the records and the subjects each to be read in parts
SCRIPT = f": {'x' * 20_000}; for n in $(seq {COUNT}); do echo $n > é$n.txt; done; ln -s é1.txt l"
MINIMAL = {"Prefer": "return=minimal"}


def spoiling_freed_memory(gate):
    """A reply is written after its handler has returned, so this shows what has not lasted."""
    gate.env["MALLOC_PERTURB_"] = "165"
    return gate


@pytest.fixture(scope="module")
def large(installed):
    with shared_service(installed, spoiling_freed_memory) as service:
        caller = service.caller()
        job = order(command=["sh", "-c", SCRIPT])
        run = caller.upload(job, route="/v1/jobs", wait="60s").json()
        assert run["state"] == "manual"
        yield service, caller, run


def expanded(compact):
    shared = {key: compact[key] for key in ("provenance", "retention")}
    digests = [artifact["sha256"] for artifact in compact["artifacts"] if artifact["sha256"]]
    return compact | {
        "artifacts": [artifact | shared for artifact in compact["artifacts"]],
        "verifications": [each | {"digests": digests} if each["kind"] == "verifier" else each
                          for each in compact["verifications"]]}


def test_every_way_gives_the_same_report_and_the_compact_one_loses_nothing(large):
    service, caller, run = large
    route = f"/v1/runs/{run['run_id']}"
    whole = caller.get(route).json()
    compact = caller.request("GET", route, headers=MINIMAL).json()
    assert whole["artifact_count"] == len(whole["artifacts"]) == COUNT + 1
    assert expanded(compact) == whole
    assert 20 * len(json.dumps(compact)) < len(json.dumps(whole))
    for gate in service.gate, caller.cli:
        assert gate.json("show", run["run_id"]) == whole
        assert gate.json("show", run["run_id"], "--compact") == compact
    # As clients ask that know of no compact form.
    assert caller.get(route, records="true").json()["artifacts"] == whole["artifacts"]


def test_pages_add_up_to_the_artifacts(large):
    _, caller, run = large
    pages = [caller.show(run["run_id"], offset=offset, limit=150) for offset in range(0, 600, 150)]
    assert [len(page["artifacts"]) for page in pages] == [150, 150, COUNT - 299, 0]
    assert [each for page in pages for each in page["artifacts"]] == run["artifacts"]
    for page in pages:
        assert page == expanded(page)  # so no page repeats the digests of the others
    for query in {"offset": -1}, {"limit": 0}:
        caller.get(f"/v1/runs/{run['run_id']}", **query).error(400)


def test_a_client_that_leaves_in_mid_reply_harms_nobody(large):
    _, caller, run = large
    with caller.begin(f"GET /v1/runs/{run['run_id']}") as connection:
        assert b"chunked" in connection.recv(4096)
    assert caller.show(run["run_id"], limit=1)["artifact_count"] == COUNT + 1


@pytest.mark.parametrize("predicate", ["holdgate", "holdgate-compact"])
def test_a_large_attestation_is_verified_to_its_last_byte(large, predicate):
    service, caller, run = large
    gate = service.gate
    gate.json("release", run["run_id"], "--to", predicate)
    attest = ["attest", run["run_id"], "--predicate", predicate]
    envelope = caller.cli.json(*attest)
    assert envelope == gate.json(*attest, "--key", "holdgate.key")
    payload = base64.b64decode(envelope["payload"])
    assert (len(payload) < 500_000) == (predicate == "holdgate-compact")

    def faults(encoded, code):
        gate.write("attestation.json", json.dumps(envelope | {"payload": encoded.decode()}))
        found = gate.json("verify", "--key", "holdgate.pub", "--attestation",
                          "attestation.json", predicate, code=code)
        return found["matched"], [fault["kind"] for fault in found["faults"]]

    for encode in base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes:
        assert faults(encode(payload), 0) == (COUNT + 1, [])
    assert faults(base64.b64encode(payload + b" "), 1) == (0, ["signature"])


def test_a_long_order_is_checked_to_its_last_item(large):
    _, caller, _ = large
    folders = json.dumps([{"path": f"{number:0200}", "kind": "folder"} for number in range(COUNT)])
    for last, complaint in (', {"pth": "a"}]', "pth"), (", {]", "artifacts"), (",]", "artifacts"):
        order = f'{{"artifacts": {folders[:-1]}{last}}}'.encode()
        reply = caller.request("POST", "/v1/runs", order, {"Content-Type": "application/json"})
        assert reply.status == 400 and complaint.encode() in reply.body
