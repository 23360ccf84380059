"""A file's findings are reused only where nothing that they depend on has changed."""

import ctypes
import io
import os
import select
import shutil
import zipfile

import pytest
from corpus.forge import tar
from databases import write_bundle
from harness import MARKER, PATIENCE, rules, sha256
from matrix import zip_of
from stores import tamper
from test_worker import malware_check

IN_OPEN = 0x20


def reused(report):
    """What every verifier but the contract says was reused."""
    [said] = {check["evidence"].get("reused") for check in report["verifications"]
              if check["kind"] == "verifier" and check["check"] != "contract"
              and check["covered"] != "nothing"}
    return said


def opens(path, action):
    """Whether any process opens the file during the action, and the action's result."""
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init(), "rb") as watch:
        assert libc.inotify_add_watch(watch.fileno(), bytes(path), IN_OPEN) >= 0
        result = action()
        return bool(select.select([watch], [], [], 0)[0]), result


def test_with_nothing_changed_the_result_is_the_same_and_the_engine_is_not_loaded(gate):
    gate.write("d/good.txt", "a")
    gate.write("d/bad.txt", MARKER)
    signatures = gate.folder / "signatures/test.ndb"
    loaded, first = opens(signatures, lambda: gate.submit("d"))
    loaded_again, second = opens(signatures, lambda: gate.submit("d"))

    assert (loaded, reused(first)) == (True, None)
    assert (loaded_again, reused(second)) == (False, "2 of 2 files")
    assert second["findings"] == first["findings"] and rules(second) == {"malware.match"}
    assert [file["media_type"] for file in second["artifacts"]] == ["text/plain"] * 2
    for before, after in zip(first["verifications"], second["verifications"]):
        origin = {} if after["check"] == "contract" else {
            "reused": "2 of 2 files", "reused_from": first["attempt_id"]}
        assert after["evidence"] == before["evidence"] | origin


def test_a_changed_file_is_scanned_with_the_engine(gate):
    gate.write("d/a.txt", "a")
    gate.write("d/b.txt", "b")
    assert gate.submit(*gate.accepting(), "d")["state"] == "verified"
    gate.write("d/b.txt", MARKER)
    report = gate.submit(*gate.accepting(), "d")
    assert (rules(report), reused(report)) == ({"malware.match"}, "1 of 2 files")


def another_name(gate):
    (gate.folder / "d/a.txt").rename(gate.folder / "d/a.png")


def another_policy(gate):
    gate.write("policy.json", (gate.folder / "policy.json").read_text() + "\n")


def another_file_of_the_policy(gate):
    gate.write("check.sh", "exit  0\n")


def other_signatures(gate):
    gate.write("signatures/more.ndb", f"Test.More:0:*:{b'some ordinary words'.hex()}\n")


def another_worker(gate):
    shutil.copytree(gate.prefix, gate.folder / "prefix")
    gate.program = gate.folder / "prefix/bin/holdgate"


def a_skipped_check(gate):
    return ["--skip", "active"]


@pytest.mark.parametrize("change", [another_name, another_policy, another_file_of_the_policy,
                                    other_signatures, another_worker, a_skipped_check])
def test_each_part_of_the_key_counts(gate, change):
    gate.write("d/a.txt", "some ordinary words")
    gate.write("check.sh", "exit 0\n")
    policy = gate.policy(outputs=[{"path": "**", "oracles": [
        {"use": "command", "with": {"run": ["sh", "check.sh"]}, "files": ["check.sh"]}]}])
    gate.submit(*policy, "d")
    assert reused(gate.submit(*policy, "d")) == "1 of 1 file"
    report = gate.submit(*policy, *change(gate) or [], "d")
    assert reused(report) is None
    assert ("malware.match" in rules(report)) == (change is other_signatures)


def version(gate, number, **members):
    """An archive whose folder is named for its version, as are most."""
    members = {"a.txt": b"some ordinary words", "b.txt": b"more words", **members}
    packed = zip_of({f"p-{number}/{name}": data for name, data in members.items()})
    return gate.write(f"p-{number}.zip", packed).name


def members_reused(report):
    checks = report.get("verifications") or report["checks"]
    evidence = [check["evidence"] for check in checks if check["check"] == "malware"][-1]
    return int(evidence.get("reused_members", 0))


@pytest.mark.both_backends
def test_the_next_version_has_only_its_new_members_scanned(gate):
    assert members_reused(gate.submit(version(gate, 1, bad=MARKER))) == 0
    report = gate.submit(version(gate, 2, bad=MARKER, new=b"new " + MARKER))
    assert members_reused(report) == 2
    assert [each["path"][-1] for each in report["findings"] if each["rule"] == "malware.match"] == [
        "p-2/bad", "p-2/new"]
    assert members_reused(gate.report("reverify", "last")) == 0
    assert len(gate.runs("--contains", sha256(b"more words"))) == 2


def test_a_known_member_is_still_judged_by_its_name_and_charged_for(gate):
    policy = gate.policy(checks={"archives": {"max_entries": 3}})
    assert rules(gate.submit(*policy, version(gate, 1))) == set()
    report = gate.submit(*policy, version(gate, 2, **{"c.png": b"more words"}))
    assert members_reused(report) == 3 and "type.mismatch" in rules(report, "NOTE")
    assert rules(gate.submit(*policy, version(gate, 3, c=b"c", d=b"d"))) == {"archive.entries"}


@pytest.mark.parametrize("change", [another_policy, other_signatures, another_worker])
def test_each_part_of_a_members_key_counts(gate, change):
    policy = gate.policy()
    gate.submit(*policy, version(gate, 1))
    change(gate)
    report = gate.submit(*policy, version(gate, 2))
    assert members_reused(report) == 0
    assert ("malware.match" in rules(report)) == (change is other_signatures)


def test_scan_reuses_results_only_in_a_store_that_it_is_given(gate):
    first, second = version(gate, 1), version(gate, 2)
    gate.scan(first)
    assert not gate.store.exists()
    gate.scan("--store", "store", first)
    assert [members_reused(gate.scan(*store, second)) for store in ([], ["--store", "store"])] == [
        0, 2]
    loaded, report = opens(gate.folder / "signatures/test.ndb",
                           lambda: gate.scan("--store", "store", first))
    assert (loaded, report["verdict"], gate.runs()) == (False, "PASS", [])
    gate.submit(first)  # which must index its members, as a scan does not
    assert len(gate.runs("--contains", sha256(b"more words"))) == 1


def test_the_same_signatures_in_new_files_are_known_by_their_content(gate):
    gate.write("a.txt", "a")
    gate.submit("a.txt")
    shutil.copytree(gate.folder / "signatures", gate.folder / "restored")
    assert reused(gate.submit("--signatures", "restored", "a.txt")) == "1 of 1 file"


def test_a_layer_is_not_judged_as_it_was_inside_an_image(gate):
    layer = tar.symlink("bin/sh", "/bin/busybox") + tar.END
    name = f"blobs/sha256/{sha256(layer)}"
    for folder in ("image", "plain"):
        gate.write(f"{folder}/{name}", layer)
    gate.write("image/oci-layout", '{"imageLayoutVersion": "1.0.0"}')
    gate.write("image/index.json", '{"schemaVersion": 2, "manifests": []}')
    assert rules(gate.submit("image")) == set()
    assert rules(gate.submit("plain")) == {"link.escape"}


def test_a_large_archive_is_reused_with_its_many_notes(gate):
    names = [f"{'Perl::' * (number % 8 == 0)}{number}" for number in range(1000)]
    gate.write("layer.tar", tar.of(dict.fromkeys(names, b"text")))
    first, second = gate.submit("layer.tar"), gate.submit("layer.tar")
    assert len(first["findings"]) > 100 and second["findings"] == first["findings"]
    assert reused(second) == "1 of 1 file"


def test_unknown_is_never_kept(gate):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.txt", "a")
    unknown_method = bytearray(packed.getvalue())
    unknown_method[8] = unknown_method[unknown_method.index(b"PK\1\2") + 10] = 77
    gate.write("d/a.zip", bytes(unknown_method))
    gate.write("d/b.txt", "b")
    gate.submit("d")
    report = gate.submit("d")
    assert (rules(report), reused(report)) == ({"archive.unsupported"}, "1 of 2 files")


def test_nothing_is_kept_from_a_scan_without_signatures(gate):
    gate.write("a.txt", MARKER)
    for _ in range(2):
        report = gate.submit("--signatures", "none", "a.txt")
        assert (rules(report), reused(report)) == ({"malware.no_signatures"}, None)


def test_all_else_is_judged_every_time(gate):
    gate.write("d/a.txt", MARKER + b" and a word: swordfish")
    gate.write("d/b.txt", "b")
    waiver = {"rule": "malware.match", "path": "a.txt", "reason": "inert", "expires": "2999-01-01"}
    same_as_input = {"use": "command", "with": {"run": ["sh", "-c", 'cmp "$HOLDGATE_IN/b" "$0"'],
                                                "fail_exit": [1]}}
    options = [*write_bundle(gate, "s/daily.cud", 7, 30), "--input", "b", *gate.policy(
        job={"secrets": ["WORD"]}, waivers=[waiver],
        outputs=[{"path": "a.txt"}, {"path": "b.txt", "oracles": [same_as_input]}])]
    gate.write("b", "b")
    assert rules(gate.submit(*options, "d")) == {"malware.stale"}

    gate.write("b", "another")
    os.symlink("../../outside", gate.folder / "d/link")
    report = gate.submit(*options, "d")
    assert reused(report) == "2 of 2 files"
    assert rules(report) == {"malware.stale", "link.escape", "contract.undeclared", "oracle.failed"}
    assert [found["rule"] for found in report["findings"] if found["waiver"]] == ["malware.match"]

    gate.env["WORD"] = "swordfish"
    assert "secret.declared" in rules(gate.submit(*options, "d"))


def test_an_oracles_word_on_its_options_lasts_until_they_or_its_files_change(gate):
    def draft(**options):
        use = {"use": "json-schema", "with": {"schema": "schema.json", **options}}
        policy = gate.policy("policy.json", outputs=[{"path": "a.json", "oracles": [use]}])
        return gate.call("run", "--draft", *policy, "--", "true").stderr

    gate.write("schema.json", "{}")
    assert "json-schema" not in draft()
    tamper(gate, """UPDATE cache SET value = json_set(value, '$.findings',
                    json('[{"verdict": "FAIL", "message": "as remembered"}]'))""")
    assert "as remembered" in draft()
    assert "`draft` must be" in draft(draft="03")
    gate.write("schema.json", "{")
    assert "json-schema: schema.json" in draft()
    gate.write("schema.json", "{ }")
    assert "json-schema" not in draft()

    gate.write("schema.json", "{}")
    tamper(gate, "UPDATE cache SET time = 1")
    gate.json("gc")
    assert "json-schema" not in draft()


def test_reverify_takes_a_fresh_look(gate):
    gate.write("a.txt", "a")
    gate.submit("a.txt")
    assert reused(gate.report("reverify", "last")) is None


def test_bytes_that_the_store_has_are_not_trusted_to_be_sound(gate):
    gate.write("a.txt", MARKER)
    digest = gate.submit("a.txt")["artifacts"][0]["sha256"]
    (gate.store / "blobs" / digest[:2] / digest).write_bytes(b"x" * len(MARKER))
    assert rules(gate.submit(*gate.accepting(), "a.txt")) == {"malware.match"}
    assert gate.json("audit")["faults"] == []


def test_signatures_that_change_as_they_load_are_named_as_they_were_used(gate):
    gate.write("a.txt", "some ordinary words")
    bulk = gate.write("signatures/bulk.hdb", "".join(
        f"{sha256(b'%d' % number)[:32]}:9:Bulk\n" for number in range(50_000)))
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init(), "rb") as watch:
        libc.inotify_add_watch(watch.fileno(), bytes(bulk), IN_OPEN)
        process = gate.start("submit", "--json", "a.txt")
        select.select([watch], [], [], PATIENCE)
        other_signatures(gate)
    during, after = gate.report_of(process), gate.submit("a.txt")
    identities = {malware_check(one)["evidence"]["signatures_sha256"] for one in (during, after)}
    assert rules(after) == {"malware.match"}
    assert len(identities) == 2 or rules(during) == {"malware.match"}
