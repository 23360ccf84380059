"""Every rule that `holdgate explain` lists is produced by a recipe of the corpus, or here."""

import shutil
import subprocess

import pytest
from databases import write_bundle
from harness import BUILD, SOURCE
from jobs import Mock, run
from test_oracle_sandbox import attacher, judged
from test_worker import imitate, replace_worker, replying
from test_yara import SLOW, with_rules

from corpus import RECIPES


def scanned(*options, **keys):
    return lambda gate: gate.scan(*gate.policy(**keys), *options, "d")


def misbehaving(options, **keys):
    def reach(gate):
        shutil.copy(BUILD / "tests/plugins/misbehave.so", gate.folder)
        oracle = {"use": "./misbehave.so", "with": options, **keys}
        return gate.submit(*gate.policy(outputs=[{"path": "**", "oracles": [oracle]}]), "d")
    return reach


def with_a_secret(gate):
    gate.env["TOKEN"] = gate.write("d/b.txt", "v4lue-of-the-t0ken").read_text()
    return scanned(job={"secrets": ["TOKEN"]})(gate)


def with_a_link(gate):
    (gate.folder / "d/b.txt").symlink_to("a.txt")
    return scanned(outputs=[{"path": "*", "type": "text/plain"}])(gate)


def with_two_files(gate):
    gate.write("d/b.txt", "b")
    return scanned(checks={"contract": {"max_files": 1}})(gate)


def timed_out(gate):
    replace_worker(gate, "exec sleep 100")
    return scanned(checks={"deadline": "200ms"})(gate)


def silent(gate):
    replace_worker(gate, replying(b"\2\0\0\0{}" * 3 + b'\16\0\0\0{"files":[{}]}'))
    return gate.scan("d")


def vanished(gate):
    gate.write("signatures/more.ndb", f"Test.Text:0:*:{b'text'.hex()}0a\n")
    gate.write("d/a.txt", "some text\n")
    gate.submit("d")
    (gate.folder / "signatures/more.ndb").unlink()
    return gate.report("reverify", "last")


def unconfined(gate):
    imitate(gate, "neither")
    return gate.scan("d")


def refused(gate):
    with Mock() as mock:
        return run(gate, f"curl -s {mock.url}", network=[mock.rule(methods="POST")])


# These follow from the policy, the signatures or the machine, rather than from a file.
WAYS = {
    "type.declared": scanned(outputs=[{"path": "a.txt", "type": "image/png"}]),
    "malware.no_signatures": scanned("--signatures", "d"),
    "malware.stale": lambda gate: gate.scan(*write_bundle(gate, "s/daily.cud", 7, 30), "d"),
    "malware.partial_signatures": lambda gate: gate.scan(*write_bundle(gate, "s/main.cud"), "d"),
    "malware.vanished": vanished,
    "malware.undated": scanned(),
    "secret.declared": with_a_secret,
    "yara.match": lambda gate: gate.scan(*with_rules(gate, "rule a { condition: true }"), "d"),
    "yara.incomplete": lambda gate: gate.scan(*with_rules(gate, SLOW, deadline="3s"),
                                              gate.write("b.txt", "a " * 99999)),
    "contract.undeclared": scanned(outputs=[]),
    "contract.missing": scanned(outputs=["a.txt", "b.txt"]),
    "contract.too_large": scanned(outputs=[{"path": "a.txt", "max_size": 1}]),
    "contract.too_many": with_two_files,
    "contract.link": with_a_link,
    "contract.deleted": lambda gate: gate.run("rm d/a.txt", *gate.policy(
        job={"inputs": ["d"], "copy_inputs": True})),
    "check.crashed": misbehaving({"how": "exit", "target": "0"}),
    "check.timeout": timed_out,
    "check.bad_reply": misbehaving({"how": "return", "target": "1"}),
    "check.attachment": lambda gate: judged(gate, attacher(gate, "cp /bin/sh a.txt", "a.txt"))[0],
    "check.unconfined": unconfined,
    "check.no_account": silent,
    "check.skipped": lambda gate: gate.submit("--skip", "malware", "d"),
    "check.incomplete": scanned(outputs=[{"path": "a.txt", "type": "application/x-unheard-of"}]),
    "network.refused": refused,
}


@pytest.mark.parametrize("rule", WAYS)
def test_a_rule_that_no_file_earns_alone(gate, rule):
    gate.write("d/a.txt", "text\n")
    [explained] = gate.json("explain", rule)["rules"]
    found = {(each["rule"], each["verdict"]) for each in WAYS[rule](gate)["findings"]}
    assert (rule, explained["verdict"]) in found


def test_every_rule_is_reached(gate):
    """test_corpus.py holds each recipe to its rule."""
    listed = {each["rule"] for each in gate.json("explain")["rules"]}
    assert {recipe.rule for recipe in RECIPES if recipe.rule} | set(WAYS) == listed


def test_the_manual_lists_every_rule_as_the_program_explains_it(gate):
    page = (SOURCE / "docs/rules.md").read_text()
    written = subprocess.check_output([SOURCE / "scripts/rules-page", gate.program], text=True)
    assert page == written, "run: scripts/rules-page build/bin/holdgate > docs/rules.md"
    for each in gate.json("explain")["rules"]:
        assert f"| `{each['rule']}`" in page
