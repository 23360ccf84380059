"""The manual's lists of secrets, and the keys that projects publish."""

import re
from pathlib import Path

import pytest
from harness import SOURCE, rules

from corpus.families.secret import MAKE_KEY
from corpus.forge import tools

PAGE = (SOURCE / "docs/secrets.md").read_text()


def test_the_manual_lists_every_shape_of_token():
    table = (SOURCE / "verifiers/secret/shapes/token_shapes.c").read_text()
    kinds = {}
    for kind, marks in re.findall(r'^    \{"an? (.*?)",\s+"(.*?)"', table, re.M):
        kinds.setdefault(kind, {}).update({f"`{mark}`": None for mark in marks.split()})
    rows = "".join(f"| {kind} | {' '.join(kinds[kind])} |\n"
                   for kind in sorted(kinds, key=str.lower))
    assert f"---|\n{rows}\n" in PAGE, f"docs/secrets.md should have:\n{rows}"


def test_the_manual_lists_every_publisher():
    table = (SOURCE / "verifiers/secret/published.c").read_text()
    section = PAGE.partition("## Published keys")[2]
    assert set(re.findall(r'BY\("(.*)"\)', table)) == set(
        re.findall(r"^\| (?!Publisher)(.*?) \|", section, re.M))


def test_published_keys_are_noted_and_excuse_no_other(gate):
    library = next(Path("/usr/lib").glob("*/libgnutls.so.30"), None)
    if not library:
        pytest.skip("GnuTLS is not installed")
    report = gate.scan(gate.write("own.so", library.read_bytes()))
    assert "that GnuTLS publishes" in str(report) and not rules(report, "FAIL")
    report = gate.scan(gate.write("more.so", library.read_bytes() + tools.run(MAKE_KEY)))
    assert "secret.private_key" in rules(report, "FAIL")


def test_a_key_keeps_its_fingerprint_under_another_label(gate):
    """Go labels its published keys in this way, and its programs contain them."""
    key = tools.run(MAKE_KEY)
    gate.write("d/plain.txt", key)
    gate.write("d/relabelled.txt", key.replace(b"PRIVATE KEY", b"TESTING KEY"))
    first, second = (found["subject"] for found in gate.scan("d")["findings"]
                     if found["rule"] == "secret.private_key")
    assert first == second
