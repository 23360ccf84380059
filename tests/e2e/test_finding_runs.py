"""Finding runs by what they hold, and what a row of the list says about each."""

import gzip

import pytest
from harness import sha256
from service import EXEMPT

from corpus.forge import packages, tar, zips
from stores import change_ledger, place

pytestmark = pytest.mark.both_backends
LOGGER = b"a class of the logger"
SEALED = b"Salted__" + bytes(range(99))


def bundle(more=b""):
    jar = packages.jar({"org/Logger.class": LOGGER})
    return gzip.compress(tar.of({"lib/Log-2.14.jar": jar, "notes.txt": b"notes" + more}), mtime=0)


def found(gate, *options):
    return [(row["labels"]["n"], row["matched"]) for row in gate.json("list", *options)["runs"]]


def submit(gate, label, name, content, *options):
    return gate.submit("--label", f"n={label}", *options, gate.write(name, content))["run_id"]


@pytest.mark.parametrize("option", ["--contains", "--search"])
@pytest.mark.parametrize("typed", [
    sha256(LOGGER), sha256(LOGGER).upper(), f"sha256:{sha256(LOGGER)}", sha256(LOGGER)[:12],
    f" {sha256(LOGGER)}  ./out/Logger.class\n", f"\\{sha256(LOGGER)} *a\\nb",
    f"SHA256 (Logger.class) = {sha256(LOGGER)}", "Logger.class", "LOGGER.CLASS", "org/logger.class",
])
def test_a_member_is_found_as_people_name_it(gate, option, typed):
    submit(gate, "other", "other.zip", zips.of({"a.txt": b"a"}))
    submit(gate, "deep", "app.tgz", bundle())
    assert found(gate, option, typed) == [("deep", ["app.tgz!/lib/Log-2.14.jar!/org/Logger.class"])]


def test_contains_takes_whole_names_and_finds_artifacts_too(gate):
    submit(gate, "deep", "app.tgz", bundle())
    submit(gate, "bare", "Logger.class", b"another")
    assert [label for label, _ in found(gate, "--contains", "logger.class")] == ["bare", "deep"]
    for part_of_a_name in ("ogger.class", "rg/Logger.class"):
        assert found(gate, "--contains", part_of_a_name) == []


def test_a_reused_result_and_expired_bytes_are_still_found(gate):
    policy = gate.policy(retention="1ms")
    for label in "ab":
        submit(gate, label, "app.tgz", bundle(), *policy)
    gate.json("gc")
    assert [label for label, _ in found(gate, "--contains", sha256(LOGGER))] == ["b", "a"]


def test_a_label_is_taken_exactly(gate):
    for label in ("1", "10"):
        submit(gate, label, "a.txt", label)
    assert found(gate, "--search", "N=1") == [("1", ["label n=1"])]


def test_names_and_labels_beyond_ascii_are_found_as_they_are_spelt(gate):
    submit(gate, "a", "ÉTÉ.tgz", gzip.compress(tar.of({"Übung.txt": b"a"})))
    gate.submit("--label", "place=ÖL", gate.write("b.txt", "b"))
    for option, word in [("--contains", "ÉtÉ.TGZ"), ("--contains", "Übung.txt"),
                         ("--search", "ÉTÉ.tgz"), ("--search", "Übung.txt"), ("--search", "ÖL"),
                         ("--label", "place=ÖL")]:
        assert len(gate.runs(option, word)) == 1, word


def test_a_result_says_who_accepted_it_and_where_it_went(gate):
    run = submit(gate, "a", "app.tgz", bundle())
    gate.env["HOLDGATE_ACTOR"] = "ida"
    gate.report("review", run, "accept", "--reason", "read it")
    gate.report("release", run, "--to", "out")
    [row] = gate.json("list", "--contains", "notes.txt")["runs"]
    assert (row["accepted_by"], row["released"]) == ("ida", [place(gate, "out")])
    text = gate.call("list", "--contains", "notes.txt").stdout
    assert "app.tgz!/notes.txt" in text and "ida" in text and str(gate.folder / "out") in text


def test_runs_without_an_index_are_counted_until_they_are_verified_again(gate):
    run = submit(gate, "a", "app.tgz", bundle())
    change_ledger(gate, "DELETE FROM members; DELETE FROM containers;"
                        "INSERT INTO unindexed SELECT attempt_id FROM runs")
    assert "1 run were not searched" in gate.call("list", "--contains", "notes.txt").stdout
    gate.report("reverify", run)
    page = gate.json("list", "--contains", "notes.txt")
    assert (len(page["runs"]), page["unindexed"]) == (1, 0)


def test_a_row_has_every_cause(gate):
    gate.write("d/a.enc", SEALED)
    gate.write("d/b.enc", SEALED)
    report = gate.submit("d")
    [row] = gate.json("list")["runs"]
    assert row["causes"] == [{"rule": "archive.encrypted", "place": "a.enc", "count": 2},
                             {"rule": None, "place": "a.enc", "count": 2}]
    assert row["version"] == report["version"]
    assert "no oracle" in gate.call("list").stdout


def test_deferred_runs_are_found_again_and_can_be_decided_together(gate):
    runs = [submit(gate, label, "a.txt", label) for label in "abc"]
    gate.env["HOLDGATE_ACTOR"] = "ida"
    gate.json("review", *runs[:2], "defer", "--reason", "ask legal")
    rows = gate.json("list", "--deferred")["runs"]
    assert [(row["labels"]["n"], row["deferral"]["actor"], row["deferral"]["reason"])
            for row in rows] == [("b", "ida", "ask legal"), ("a", "ida", "ask legal")]
    gate.json("review", "--deferred", "reject", "--reason", "legal said no")
    assert gate.json("list", "--deferred")["runs"] == []
    assert [row["state"] for row in gate.json("list")["runs"]] == [
        "succeeded_unverified", "artifact_rejected", "artifact_rejected"]


def test_a_run_that_holds_withdrawn_bytes_says_so(gate):
    withdrawn = submit(gate, "a", "notes.txt", b"notes", *gate.policy(**EXEMPT))
    gate.json("rollback", "--contains", "notes.txt", "--reason", "wrong")
    holder, other = submit(gate, "b", "b.tgz", bundle()), submit(gate, "c", "c.tgz", bundle(b"!"))
    warning = f"it holds bytes that were withdrawn with run {withdrawn}: b.tgz!/notes.txt"
    assert [gate.json("show", run)["warnings"] for run in (holder, other)] == [[warning], []]
    assert gate.json("list")["runs"][1]["warnings"] == [warning]
    assert warning in gate.call("show", holder).stdout


@pytest.mark.parametrize("keys, words", [({"release_within": "1ms"}, "too old"),
                                         ({"retention": "1ms"}, "have expired")])
def test_a_held_run_warns_of_its_age(gate, keys, words):
    run = submit(gate, "a", "a.txt", "a", *gate.policy(**keys))
    gate.json("gc")
    [warning] = gate.json("show", run)["warnings"]
    assert words in warning and gate.json("list")["runs"][0]["warnings"] == [warning]
