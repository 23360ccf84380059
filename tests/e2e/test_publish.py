"""Publishing through a policy's destinations, here and through the service, and recalling."""

import json
import os

import pytest
from harness import sha256, wait_for
from service import EXEMPT, QUICK, Service
from shared import add_node
from stores import assert_sound, blob, policy, submit_text
from test_durability import STRIDE, each_fault, sweep

# The far side is the folder $SITE. A file there that is named for a verb is run before it.
SCRIPT = """
echo "$1" >> "$SITE/calls"
here=$SITE/$HOLDGATE_RUN_ID
[ ! -e "$SITE/$1" ] || . "$SITE/$1"
case $1 in
publish) mkdir "$here" && cp "$HOLDGATE_OUT/a.txt" "$here" ;;
check) [ -e "$here/a.txt" ] ;;
withdraw) rm -rf "$here" ;;
esac && echo "copied" && echo "site:$HOLDGATE_RUN_ID"
"""
PUBLISH = ["release", "last", "--publish", "site"]
REMOVE = ["--reason", "wrong", "--remove"]
SECRET = "a-value-for-the-site"


class Site:
    def __init__(self, gate):
        self.gate, self.folder = gate, gate.write("site/calls").parent
        gate.write("site.sh", SCRIPT), gate.write("policies/default/site.sh", SCRIPT)
        gate.env["SITE_KEY"] = SECRET

    def keys(self, verbs=("publish", "check", "withdraw"), **more):
        return {"destinations": {"site": {
            **{verb: ["sh", "site.sh", verb] for verb in verbs},
            "secrets": ["SITE_KEY"], "env": {"SITE": str(self.folder)}, **more}}}

    def before(self, verb, script=""):
        (self.folder / verb).write_text(script)

    def calls(self):
        """Those since it was last asked."""
        calls = (self.folder / "calls").read_text().split()
        self.before("calls")
        return calls

    def has(self, run):
        return (self.folder / run / "a.txt").exists()


@pytest.fixture
def site(gate):
    return Site(gate)


def state(report):
    return "".join(each["state"] for each in report["publications"])


def actions(report):
    return [each["action"] for each in report["outcomes"] if each["target"]]


def test_a_command_gets_the_released_bytes_and_its_own_secrets(gate, site):
    gate.env["UNRELATED"] = "x"
    run = submit_text(gate, "words", *policy(gate, **site.keys()))
    gate.write("site.sh", "exit 9")  # the run has its own copy
    site.before("publish", """env > "$SITE/env"; cp "$HOLDGATE_MANIFEST" "$SITE/manifest"
        find "$HOLDGATE_OUT" -perm /222 > "$SITE/writable"
        echo "$SITE_KEY is refused in $HOME" >&2; exit 3""")
    assert "status 3: " in gate.refusal(*PUBLISH, code=70)
    failed = gate.json("show", "last")
    assert actions(failed) == ["publish", "publish_failed"] and gate.runs("--released") == []
    assert SECRET not in json.dumps(failed) and str(gate.store) not in failed["warnings"][0]
    assert gate.report("wait", "last")["state"] == "manual"
    seen = (site.folder / "env").read_text()
    assert f"SITE_KEY={SECRET}" in seen and "UNRELATED" not in seen and "STORE" not in seen
    assert (site.folder / "writable").read_text() == ""
    manifest = json.loads((site.folder / "manifest").read_text())
    assert [file["sha256"] for file in manifest["files"]] == [sha256(b"words")]

    site.before("publish")
    for _ in range(2):
        assert gate.json(*PUBLISH)["publications"] == [{
            "target": "site", "state": "published", "address": f"site:{run}", "reason": "published"
        }]
    assert site.calls() == ["publish"] * 2 and (site.folder / run / "a.txt").read_text() == "words"
    assert gate.runs("--released")[0]["released"] == [f"site:{run}"]

    # Neither a policy that gives the name to another place, nor an expiry, misleads the recall.
    gate.json("reverify", "last", *policy(gate, destinations={"site": {
        "publish": ["true"], "withdraw": ["true"]}}))
    gate.json("expire", "last", "--reason", "old")
    site.before("withdraw", "echo busy >&2; exit 1")
    assert gate.json("rollback", "last", *REMOVE, code=4)["kept"] == [
        f"site:{run}: its command exited with status 1: busy"]
    site.before("withdraw")
    assert gate.json("rollback", "last", *REMOVE)["removed"] == [f"site:{run}"]
    assert not site.has(run)
    assert_sound(gate)


def test_what_may_not_be_released_is_not_published(gate, site):
    submit_text(gate, "held", *gate.policy(**QUICK, **site.keys()))
    assert "succeeded_unverified" in gate.refusal(*PUBLISH, code=2)
    submit_text(gate, "stale", *policy(gate, release_within="1ms", **site.keys()))
    assert "reverify" in gate.refusal(*PUBLISH, code=4)
    options = policy(gate, **site.keys())
    submit_text(gate, "withdrawn", *options)
    gate.json("rollback", "last", "--reason", "wrong")
    assert "rolled_back" in gate.refusal(*PUBLISH, code=1)
    submit_text(gate, "expired", *options)
    gate.json("expire", "last", "--reason", "old")
    assert "were deleted" in gate.refusal(*PUBLISH, code=4)
    submit_text(gate, "damaged", *options)
    blob(gate, "damaged").chmod(0o600), blob(gate, "damaged").write_text("DAMAGED")
    assert "damaged" in gate.refusal(*PUBLISH, code=70)
    assert "--replace needs --to" in gate.refusal(*PUBLISH, "--replace")
    assert "has these: site" in gate.refusal("submit", *options, "--publish", "sight", "held")
    del gate.env["SITE_KEY"]
    assert "needs the secret SITE_KEY" in gate.refusal(*PUBLISH, code=70)
    assert site.calls() == [] and gate.runs("--released") == []
    assert "no job or oracle" in gate.refusal(
        "run", *policy(gate, job={"secrets": ["SITE_KEY"]}, **site.keys()), "--", "true")


@pytest.mark.parametrize("end, keys", [
    ("sleep 100", {"timeout": "200ms"}), ("kill -9 $$", {}), ("exit 75", {}), ("exit 137", {}),
    ("kill -INT $PPID; sleep 1000", {})])
def test_an_unknown_end_is_listed_and_not_repeated_until_it_is_settled(gate, site, end, keys):
    run = submit_text(gate, "words", *policy(gate, **site.keys(["publish"], **keys)))
    site.before("publish", end)
    for _ in range(2):
        assert "it is not known whether" in gate.refusal(*PUBLISH, code=70)
    assert site.calls() == ["publish"] and state(gate.json("show", "last")) == "unknown"
    assert gate.runs("--released")[0]["released"] == ["site (perhaps)"]
    settle = ["settle", "last", "site", "published", "--reason", "I looked"]
    assert state(gate.json(*settle)) == "published" and "no publication" in gate.refusal(*settle)
    assert gate.json(*PUBLISH)["run_id"] == run and site.calls() == []


@pytest.mark.parametrize("expires", [False, True])
def test_a_recall_removes_what_arrived_unseen(gate, site, expires):
    run = submit_text(gate, "words", *policy(gate, **site.keys()))
    site.before("publish", 'mkdir "$here"; cp "$HOLDGATE_OUT/a.txt" "$here"; exit 75')
    site.before("check", 'cmp -s "$HOLDGATE_OUT/a.txt" "$here/a.txt" || exit 1')
    site.before("withdraw", 'printf %s "$HOLDGATE_ADDRESS" > "$SITE/address"')
    gate.refusal(*PUBLISH, code=70)
    if expires:
        gate.json("expire", "last", "--reason", "old")
    assert gate.json("rollback", "last", *REMOVE)["removed"] and not site.has(run)
    assert (site.folder / "address").read_text() == ("" if expires else f"site:{run}")


def test_a_rollback_waits_for_a_publish_under_way_and_then_removes_it(gate, site):
    run = submit_text(gate, "words", *policy(gate, **site.keys()))
    site.before("publish", 'until [ -e "$SITE/go" ]; do sleep 0.02; done')
    publishing = gate.start(*PUBLISH)
    wait_for(lambda: (site.folder / "calls").read_text())
    assert state(gate.json("wait", "last", "--timeout", "50ms")) == "unknown"
    removing = gate.start("rollback", "last", *REMOVE)
    wait_for(lambda: gate.runs()[0]["state"] == "rolled_back")
    site.before("go")
    assert "was withdrawn while" in gate.finish(publishing).stderr
    assert gate.finish(removing).returncode == 0 and not site.has(run)


def test_an_automatic_destination_that_is_missed_shows_in_the_exit_code(gate, site):
    keys = site.keys(automatic=True)
    assert site.has(submit_text(gate, "first", *policy(gate, **keys)))
    site.before("publish", "exit 1")
    missed = gate.json("submit", *policy(gate, **keys), "first", code=70)
    assert (missed["state"], state(missed)) == ("manual", "absent")
    assert missed["recovery"]["next_command"].endswith(" --publish site")
    gate.json("wait", "last", code=70)
    held = [submit_text(gate, "held", *gate.policy(**QUICK, **keys)) for _ in range(4)]
    accept = ["accept", "--reason", "read it"]
    warning, = gate.json("show", "last")["warnings"]
    assert "will be published to site" in warning
    assert [row["warnings"] for row in gate.runs()] == [[warning]] * 4 + [[]] * 2
    assert state(gate.json("review", held[0], *accept, "--pilot")) == ""
    assert state(gate.json("review", held[1], *accept, code=70)) == "absent"
    assert all("reach site" in line["error"]
               for line in gate.json("review", *held[2:], *accept, code=4)["runs"])
    assert site.calls() == ["publish"] * 5
    keys["destinations"]["mirror"] = {"publish": "true", "automatic": True}
    partly = gate.json("submit", *policy(gate, **keys), "first", code=70)
    assert partly["recovery"]["next_command"].endswith(" --publish site")


def test_a_run_built_on_a_withdrawn_one_is_not_published(gate, site):
    parent = submit_text(gate, "words", *policy(gate))
    gate.json("run", *gate.policy(**QUICK, **site.keys(automatic=True)), "--from", f"p={parent}",
              "--", "sh", "-c", "cat /in/p/a.txt /proc/*/environ > a.txt; true", code=2)
    assert SECRET not in gate.call("cat", "last", "a.txt").stdout
    gate.json("rollback", parent, "--reason", "wrong")
    accepted = gate.json("review", "last", "accept", "--reason", "read it", code=70)
    assert "was withdrawn" in accepted["publications"][0]["reason"] and site.calls() == []


@pytest.mark.both_backends
def test_the_service_publishes_for_its_clients(gate, site):
    made_here = submit_text(gate, "here", *gate.policy(**QUICK, **site.keys(automatic=True)))
    with Service(gate) as service:
        service.install("default", **QUICK, **EXEMPT, **site.keys())
        service.install("automatic", **QUICK, **EXEMPT, **site.keys(automatic=True))
        service.install("held", **QUICK, **site.keys(automatic=True))
        client, reviewer = service.caller("submitter").cli, service.caller("reviewer").cli
        del client.env["SITE_KEY"], reviewer.env["SITE_KEY"]
        accept = ["accept", "--reason", "read it"]

        named = submit_text(client, "named", "--publish", "site")
        automatic = submit_text(client, "automatic", "--policy", "automatic")
        held = submit_text(client, "held", "--policy", "held")
        assert not site.has(held)
        assert "published to site" in reviewer.runs()[0]["warnings"][0]
        site.before("publish", "sleep 0.2")
        for run in (held, made_here):
            report = reviewer.json("review", run, *accept)
            assert (state(report), report["outcomes"][-1]["actor"]) == ("published", "policy")
        assert all(map(site.has, [named, automatic, held, made_here]))
        assert site.calls() == ["publish"] * 4

        site.before("publish", 'echo "$SITE_KEY in $HOME" >&2; exit 1')
        told = client.refusal("submit", "--publish", "site", "named", code=70)
        assert "cannot publish to site" in told and SECRET not in told
        assert state(client.json("submit", "--policy", "automatic", "named", code=70)) == "absent"
        site.before("publish", "exit 75")
        assert "not known whether" in client.refusal(*PUBLISH, code=70)
        assert reviewer.runs("--released")[0]["released"] == ["site (perhaps)"]
        settle = ["settle", "last", "site", "absent", "--reason", "I looked"]
        assert "reviewer" in client.refusal(*settle)
        assert state(reviewer.json(*settle)) == "absent"
        assert reviewer.runs()[0]["released"] == []

        assert reviewer.json("rollback", named, *REMOVE)["removed"] == [f"site:{named}"]
        assert not site.has(named)
        assert "rolled_back" in client.refusal("release", named, "--publish", "site", code=1)
    assert_sound(gate)


def test_two_nodes_publish_once_and_one_takes_over_from_the_other(node):
    site, other = Site(node), add_node(node, "other")
    other.write("policies/default/site.sh", SCRIPT)
    node.env["HOLDGATE_LEASE"] = other.env["HOLDGATE_LEASE"] = "2s"
    with Service(node) as first, Service(other) as second:
        for service in (first, second):
            service.install("default", **QUICK, **EXEMPT, **site.keys(automatic=True))
        caller = first.caller("submitter")
        runs = [caller.at(service).send() for service in (first, second) * 3]
        assert [state(caller.wait(run)) for run in runs] == ["published"] * 6
        assert site.calls() == ["publish"] * 6

        # Its worker dies once the files have arrived, and before it can say so.
        site.before("publish", 'mkdir "$here"; cp "$HOLDGATE_OUT/a.txt" "$here"; kill -9 $PPID')
        assert actions(caller.wait(caller.send())) == ["publish", "release"]
        assert site.calls() == ["publish", "check"]


def stride(usual):
    return 1 if os.environ.get("HOLDGATE_MATRIX") == "all" else usual * STRIDE


@each_fault
def test_publishing_that_is_cut_short_at_any_step(gate, site, fault):
    run = submit_text(gate, "words", *policy(gate, **site.keys()))
    seen = set()
    for is_done in sweep(gate, fault, *PUBLISH, stride=stride(4 if fault == "kill" else 9)):
        said = state(gate.json("show", "last"))
        seen.add((said, site.has(run)))
        assert said == "published" or not is_done
        assert bool(gate.runs("--released")) == bool(said)
        assert state(gate.json(*PUBLISH)) == "published" and site.has(run)
        assert site.calls().count("publish") == 1 and os.listdir(gate.store / "work") == []
    truths = {("", False), ("unknown", False), ("unknown", True), ("published", True)}
    assert seen == truths if fault == "kill" and stride(4) == 1 else seen <= truths


def test_a_recall_that_is_killed_at_any_step(gate, site):
    run = submit_text(gate, "words", *policy(gate, **site.keys()), "--publish", "site")
    for _ in sweep(gate, "kill", "rollback", "last", *REMOVE, stride=stride(7)):
        assert state(gate.json("show", "last")) == "published" or not site.has(run)
        assert gate.json("rollback", "last", *REMOVE)["removed"] == [f"site:{run}"]
        assert not site.has(run)
