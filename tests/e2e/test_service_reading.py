"""Reading a service's held files, and waiting for its reviewers, from a terminal."""

import base64
import json

import pytest
from harness import wait_for
from service import file, shared_service

pytestmark = pytest.mark.both_backends
GIF = b"GIF89a\1\0\1\0\0\0\0;" + bytes(range(256)) * 400


@pytest.fixture(scope="module")
def service(installed, backend):
    with shared_service(installed, backend) as shared:
        yield shared


@pytest.mark.parametrize("form", [[], ["--json"], ["--all"]])
def test_cat_and_diff_print_what_they_print_locally(service, form):
    maker, reviewer = service.caller("submitter"), service.caller("reviewer")
    old = maker.submit(file(b"one\n"), file(b"gone", "b.txt"), policy="held")
    new = maker.submit(file(b"\x1b[31mtwo\n" * 9000), file(GIF, "c.gif"), policy="held")
    for words in (["cat", new, "a.txt"], ["cat", new, "c.gif"], ["cat", new, "a.tx"],
                  ["diff", old, new]):
        local, remote = service.gate.call(*words, *form), reviewer.cli.call(*words, *form)
        read = json.loads if "--json" in form else str
        assert (read(remote.stdout), remote.stderr) == (read(local.stdout), local.stderr)
        assert remote.returncode == local.returncode == (64 if "a.tx" in words else 0)
    assert "may not" in maker.cli.refusal("cat", new, "a.txt")


def test_only_a_raster_picture_is_given_as_one(service):
    run = service.caller().submit(file(GIF, "a.gif"), file(b"<svg/>", "b.png"), policy="held")
    route, reviewer = f"/v1/runs/{run}/preview", service.caller("reviewer")
    picture = reviewer.get(route, path="a.gif", **{"as": "picture"}).json()
    assert picture["text"] == f"data:image/gif;base64,{base64.b64encode(GIF).decode()}"
    assert reviewer.get(route, path="b.png", **{"as": "picture"}).status == 400


@pytest.mark.parametrize("is_remote", [True, False])
def test_one_command_submits_waits_for_a_reviewer_and_releases(service, is_remote):
    gate = service.caller("submitter").cli if is_remote else service.gate
    policy = ["--policy", "held"] if is_remote else []
    label, folder = f"remote={is_remote}", service.gate.folder / f"out-{is_remote}"
    service.gate.write("a.txt", "a")
    assert gate.call("submit", *policy, "--reviewed", "--timeout", "0", "a.txt").returncode == 4
    assert "--reviewed" in gate.refusal("submit", *policy, "--timeout", "1m", "a.txt")

    waiting = gate.start("submit", "--json", *policy, "--reviewed", "--label", label,
                         "--release-to", folder, "a.txt")
    reviewer = service.caller("reviewer")
    [held] = wait_for(lambda: reviewer.runs(state="succeeded_unverified", label=label))
    reviewer.act(held, "review", decision="accept", reason="read it").json()
    assert gate.report_of(waiting)["state"] == "manual"
    assert (folder / "a.txt").read_text() == "a"
