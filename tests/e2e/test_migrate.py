"""Copying an embedded store to a shared one."""

import json
import subprocess

import pytest
from harness import sha256, wait_for
from jobs import LINGER
from service import Service, file
from shared import add_node
from stores import assert_sound, policy, submit_text
from test_old_stores import ARCHIVES, narrowed
from test_service_life import await_sleepers


def joined(gate, store, **ports):
    """The gate's own folder, with the address of the target."""
    node = add_node(gate, f"node-{len(list(gate.folder.glob('node-*')))}")
    node.env["HOLDGATE_STORE"] = str(gate.store)
    return store.join(node, **ports)


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_store_of_each_format_arrives_whole(gate, store, archive):
    subprocess.run(["tar", "--no-same-owner", "-xf", archive], cwd=gate.folder, check=True)
    said = json.loads((gate.folder / "said.json").read_text())
    assert joined(gate, store).json("migrate")["head"] == said["audit"]["head"]
    node = store.join(add_node(gate, "elsewhere"))
    assert narrowed(assert_sound(node), said["audit"]) == said["audit"]
    for command in (["list"], ["list", "--contains", "a.txt"], ["project", "list"]):
        assert node.json(*command) == gate.json(*command)
    for old in said["reports"]:
        del old["recovery"]
        assert narrowed(node.json("show", old["run_id"], "--all"), old) == old

    held, = (run["run_id"] for run in node.runs("--label", "case=held"))
    assert node.json("gc")["blobs"] == 0
    node.json("review", held, "accept", "--reason", "at last")
    node.json("release", held, "--to", "out")
    assert (node.folder / "out/a.txt").read_text() == "waiting"
    assert_sound(node, "--head", said["audit"]["head"])


def test_a_copy_that_is_killed_goes_on_from_where_it_was(gate, store, s3_proxy):
    for number in range(300):  # more than one step's worth
        gate.write(f"tree/{number}.txt", str(number))
    run = gate.submit(*policy(gate), "tree")["run_id"]
    source = joined(gate, store, s3_port=s3_proxy.port)
    s3_proxy.choose_fault = lambda _: "hang" if len(s3_proxy.requests) > 280 else None
    process = source.start("migrate")
    wait_for(lambda: len(s3_proxy.requests) > 280, "the second step")
    process.kill()
    source.finish(process)
    s3_proxy.heal()

    node = store.join(add_node(gate, "elsewhere"))
    node.write("a.txt", "early")
    assert "not finished" in node.refusal("submit", *policy(node), "a.txt", code=70)
    submit_text(gate, "meanwhile", *policy(gate))
    copied = source.json("migrate")
    assert 0 < copied["blobs"] < 100
    assert copied["head"] == assert_sound(gate)["head"] == assert_sound(node)["head"]
    assert [source.json("migrate")[count] for count in ("records", "blobs")] == [0, 0]
    node.json("release", run, "--to", "out")
    assert len(list((node.folder / "out").iterdir())) == 300


def test_tokens_limits_and_the_queue_come_along_once_the_service_has_stopped(gate, store):
    source = joined(gate, store)
    gate.json("project", "set", "default", "--max-queued", "7")
    with Service(gate, "--workers", "1", "--drain", "1ms") as service:
        admin = service.caller()
        job = admin.send_job(LINGER)
        await_sleepers(service)
        queued = admin.send(file(b"queued"), key="once")
        assert "still at work" in source.call("migrate").stderr
    wait_for(lambda: gate.json("show", job)["state"] == "unknown")
    source.json("migrate")
    node = store.join(add_node(gate, "elsewhere"))
    with Service(node) as service:
        admin = admin.at(service)
        assert admin.wait(queued)["state"] == "manual"
        assert admin.upload(file(b"queued"), key="once").json(200)["run_id"] == queued
        assert admin.wait(admin.send())["state"] == "manual"
    assert node.json("project", "list")["projects"][0]["max_queued"] == 7
    assert_sound(node)


def test_it_harms_no_store_in_use_and_copies_no_damage(gate, store):
    source = joined(gate, store)
    assert "no embedded store" in source.refusal("migrate")
    assert "needs --ledger" in gate.refusal("migrate")
    submit_text(gate, "ours", *policy(gate))
    path = next(gate.store.glob(f"blobs/*/{sha256(b'ours')}"))
    path.chmod(0o600)
    path.write_text("hers")
    assert "damaged" in source.refusal("migrate", code=70)
    path.write_text("ours")
    source.json("migrate")

    node = store.join(add_node(gate, "elsewhere"))
    submit_text(node, "theirs", *policy(node))
    assert "has records that" in source.call("migrate").stderr
    submit_text(node, "more", *policy(node))
    assert len(node.runs()) == 3
    assert_sound(node)
