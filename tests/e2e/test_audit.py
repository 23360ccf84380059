"""`audit` finds each kind of damage, and a backup restores to a store that passes it."""

import re
import shutil
import subprocess

import pytest
from harness import SOURCE, sha256
from jobs import Mock
from stores import assert_sound, blob, ledger, policy, submit_text, tamper


@pytest.fixture
def filled(gate):
    for text in ("first", "second"):
        submit_text(gate, text, *policy(gate))
    return gate


def faults(gate, *options):
    return "\n".join(gate.json("audit", *options, code=1)["faults"])


FIRST = "(SELECT min(seq) FROM artifacts)"
TAMPERING = {
    "edited": ("UPDATE outcomes SET body = replace(body, 'ship', 'hold')", "does not match"),
    "extended": ("UPDATE outcomes SET body = body || char(0) || 'x'", "does not match"),
    "retyped": ("UPDATE outcomes SET attempt_id = CAST(attempt_id AS BLOB)", "does not match"),
    "not JSON": ("UPDATE requests SET body = 'x'", "does not match"),
    "deleted": (f"DELETE FROM artifacts WHERE seq = {FIRST}", "missing from the artifacts"),
    "unlinked": (f"DELETE FROM chain WHERE seq = {FIRST};"
                 f"DELETE FROM artifacts WHERE seq = {FIRST}", "gap"),
    "inserted": ("INSERT INTO outcomes SELECT seq + 999, attempt_id, body FROM outcomes",
                 "not in the chain"),
    "reordered": ("CREATE TEMP TABLE old AS SELECT * FROM transitions;"
                  "UPDATE transitions SET body = (SELECT body FROM old WHERE seq != transitions.seq"
                  " AND attempt_id = transitions.attempt_id)", "does not match"),
    "another table": ("INSERT INTO expiries SELECT * FROM outcomes; DELETE FROM outcomes;"
                      "UPDATE chain SET kind = 'expiries' WHERE kind = 'outcomes'",
                      "does not match"),
    "another attempt": ("UPDATE outcomes SET attempt_id = (SELECT min(attempt_id) FROM runs)",
                        "does not match"),
    "stray link": ("INSERT INTO chain (kind, hash) VALUES ('notes', 'x')", "no known kind"),
    "state": ("UPDATE runs SET state = 'verified'", "list of runs"),
    "hidden": ("DELETE FROM runs WHERE seq = 1", "list of runs"),
}


def test_every_change_to_a_record_is_caught(filled):
    tamper(filled, "SELECT 1")
    assert_sound(filled)
    intact = (filled.store / "ledger.db").read_bytes()
    for name, (script, fault) in TAMPERING.items():
        tamper(filled, script)
        assert fault in faults(filled), name
        (filled.store / "ledger.db").write_bytes(intact)
    assert_sound(filled)


@pytest.mark.parametrize("script, fault", [
    ("DROP TRIGGER outcomes_no_update", "trigger outcomes_no_update is missing"),
    ("CREATE TRIGGER extra AFTER INSERT ON outcomes BEGIN SELECT 1; END", "trigger extra"),
    ("DROP TABLE rounds", "table rounds is missing"),
])
def test_a_changed_schema_is_caught(filled, script, fault):
    with ledger(filled) as db:
        db.executescript(script)
    assert fault in faults(filled)


def test_a_damaged_ledger_is_a_fault_and_is_left_alone(filled):
    path = filled.store / "ledger.db"
    intact = path.read_bytes()
    for damaged in (b"", b"x" * 9000, intact[:len(intact) // 2], intact[:-4096] + b"\xff" * 4096):
        path.write_bytes(damaged)
        assert faults(filled)
        assert path.read_bytes() == damaged
    path.unlink()
    assert "no ledger" in faults(filled)
    assert "no ledger" in filled.refusal("gc", code=70)
    assert blob(filled, "first").exists()


def test_only_a_kept_head_shows_that_the_newest_records_were_dropped(filled):
    older = assert_sound(filled)
    submit_text(filled, "third", *policy(filled))
    newer = assert_sound(filled, "--head", older["head"])
    assert newer["head"] != older["head"] and newer["head"] in filled.call("audit").stdout
    with ledger(filled) as db:
        tables = db.execute("SELECT DISTINCT kind FROM chain").fetchall() + [("chain",), ("runs",)]
    tamper(filled, ";".join(f"DELETE FROM {table} WHERE seq > {older['records']}"
                            for table, in tables))
    assert_sound(filled)
    assert "not in the chain" in faults(filled, "--head", newer["head"])
    assert "64 hex digits" in filled.refusal("audit", "--head", "abc")


def test_every_blob_of_a_job_is_missed_and_hashed(gate):
    gate.write("in.txt", "input")
    gate.write("check.sh", "true")
    oracle = {"use": "command", "with": {"run": ["sh", "check.sh"]}}
    with Mock() as server:
        job = {"fetch": [{"url": server.url, "sha256": sha256(b"hello\n"), "name": "d.txt"}]}
        options = policy(gate, outputs=[{"path": "**", "oracles": [oracle]}], job=job)
        gate.run("echo out; echo err >&2; echo made > a.txt", "--input", "in.txt", *options)
    roles = set()
    for path in list(gate.store.glob("blobs/*/*")):
        intact = path.read_bytes()
        path.write_bytes(bytes([intact[0] ^ 1]) + intact[1:])
        assert f"{path.name} are damaged" in faults(gate)
        path.unlink()
        roles.add(re.fullmatch(r"the (.+) \S+ of \S+: .* missing", faults(gate).split("\n")[0])[1])
        path.write_bytes(intact)
    assert roles == {"policy", "policy file", "plugin", "input", "download", "log", "artifact"}
    assert_sound(gate)


def test_a_blob_that_no_record_names_is_hashed_too(filled):
    filled.write(blob(filled, "spare"), "spare")
    assert_sound(filled)
    filled.write(blob(filled, "spare"), "spore")
    assert sha256(b"spare") in faults(filled)


def test_audit_makes_no_store_and_settles_nothing(filled):
    left = filled.write("store/work/dead/file")
    assert_sound(filled)
    assert left.exists()
    filled.refusal("audit", "--store", "nowhere")
    assert not (filled.folder / "nowhere").exists()


def test_the_documented_backup_of_a_live_store_restores(filled):
    backup, restore = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/store.md").read_text(), re.S)
    names = {"STORE": "store", "SNAPSHOT": "snapshot", "BACKUP": "backup.tar"}

    def follow(script):
        subprocess.run(["sh", "-ec", script], cwd=filled.folder, env=filled.env | names, check=True)

    # While a connection is open, new records stay in the write-ahead log.
    with ledger(filled) as db:
        db.execute("SELECT * FROM runs").fetchall()
        run_id = submit_text(filled, "third", *policy(filled))
        head = assert_sound(filled)["head"]
        busy = [filled.start(*words) for words in [("submit", *policy(filled), "first"), ("gc",)]]
        follow(backup)
        assert [filled.finish(process).returncode for process in busy] == [0, 0]
    shutil.rmtree(filled.store)
    follow(restore)
    assert_sound(filled, "--head", head)
    filled.json("release", run_id, "--to", "out")
    assert (filled.folder / "out/a.txt").read_text() == "third"
