"""A team's own rules, under checks.yara."""

import gzip

import pytest
from harness import rules

from corpus.forge import tar
from corpus.forge.encodings import b64

RULE = 'rule codename { strings: $a = "project heron" nocase condition: $a }\n'
SLOW = """rule slow { condition:
    for all i in (0..filesize) : (for all j in (0..filesize) : (i >= 0)) }"""


def with_rules(gate, text=RULE, **checks):
    gate.write("rules/a.yar", text)
    return gate.accepting(checks={"yara": ["rules/a.yar"], **checks})


def verification(report):
    return next((each for each in report["verifications"] if each["check"] == "yara"), None)


def test_rules_see_files_members_and_parts(gate):
    words = b"notes on Project Heron, and much else"
    gate.write("d/a.txt", words)
    gate.write("d/b.tgz", gzip.compress(tar.of({"c": words, "d": b64(words).encode(), "e": b"e"})))
    gate.write("d/empty")
    report = gate.scan(*with_rules(gate), "d")
    assert [found["path"] for found in report["findings"] if found["rule"] == "yara.match"] == [
        ["a.txt"], ["b.tgz", "c"], ["b.tgz", "d", "(base64 at offset 0)"]]


def test_without_rules_there_is_no_such_check_and_no_gap(gate):
    report = gate.submit(*gate.accepting(), gate.write("a.txt", "project heron"))
    assert (verification(report), rules(report)) == (None, set())
    assert "yara" not in str(report["not_covered"])


def test_a_result_is_reused_only_under_the_same_rules(gate):
    gate.write("a.txt", "project egret")
    first, second = (verification(gate.submit(*with_rules(gate), "a.txt")) for _ in range(2))
    assert (first["verdict"], "reused" in second["evidence"]) == ("PASS", True)
    third = verification(gate.submit(*with_rules(gate, RULE.replace("heron", "egret")), "a.txt"))
    assert third["verdict"] == "FAIL"
    assert third["evidence"]["rules_sha256"] != first["evidence"]["rules_sha256"]


def test_another_round_uses_the_stored_rules(gate):
    gate.submit(*with_rules(gate), gate.write("a.txt", "project heron"))
    gate.write("rules/a.yar", "not even a rule")
    assert rules(gate.report("reverify", "last")) == {"yara.match"}


def test_a_time_out_is_unknown(gate):
    report = gate.scan(*with_rules(gate, SLOW, deadline="4s"), gate.write("a.txt", "a " * 99999))
    assert (report["verdict"], rules(report)) == ("UNKNOWN", {"yara.incomplete"})


@pytest.mark.parametrize("condition, found", [("$a", "yara.match"),
                                              ("#a > 1500000", "yara.incomplete")])
def test_a_string_with_more_matches_than_the_library_keeps(gate, condition, found):
    policy = with_rules(gate, f'rule many {{ strings: $a = "ab " condition: {condition} }}')
    assert rules(gate.scan(*policy, gate.write("a.txt", "ab " * 2000000))) == {found}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_rules_as_editors_save_them(gate, encoding):
    policy = with_rules(gate, f"// café\n{RULE}".replace("\n", "\r\n").encode(encoding))
    assert rules(gate.scan(*policy, gate.write("a.txt", "project heron"))) == {"yara.match"}


def test_a_folder_of_rules_with_includes_modules_and_names(gate):
    gate.write("rules/README.md", "not a rule")
    gate.write("rules/lib/base.yara", "private rule small { condition: filesize < 99 }")
    gate.write("rules/a.yar", 'import "math"\ninclude "lib/base.yara"\nrule named { condition: '
               'small and extension == ".bak" and math.entropy(0, filesize) < 8 }')
    policy = gate.policy(checks={"yara": ["rules"]})
    assert rules(gate.scan(*policy, gate.write("a.txt", "a"))) == set()
    assert rules(gate.scan(*policy, gate.write("a.bak", "a"))) == {"yara.match"}


@pytest.mark.parametrize("text, message", [
    ("\nrule a { condition: $b }", "rules/a.yar:2: undefined string"),
    ('include "b.yar"', "includes rules/b.yar, which checks.yara does not list"),
    ("// nothing yet", "hold no rules"),
    (b"YARA\0\0\0\0", "is not the text of rules"),
])
def test_a_mistake_in_the_rules_stops_the_run_before_it_starts(gate, text, message):
    gate.write("rules/b.yar", RULE)
    assert message in gate.refusal("submit", *with_rules(gate, text), gate.write("a.txt", "a"))
