"""Filling a store, and looking inside it."""

import contextlib
import os
import sqlite3

from harness import BUILD, sha256

EXEMPT = [{"path": "**", "oracles": "none"}]


def policy(gate, retention="30d", outputs=EXEMPT, **keys):
    """A policy that needs neither the malware engine nor an oracle, and so is quick."""
    return gate.policy(f"policy-{retention}-{len(outputs[0])}.json", retention=retention,
                       outputs=outputs, checks={"malware": "off"}, **keys)


def reviewed_policy(gate, retention="30d"):
    return policy(gate, retention, [{"path": "**"}])


def submit_text(gate, text, *options):
    """Returns the run's id."""
    gate.write(f"{text}/a.txt", text)
    return gate.submit(*options, text)["run_id"]


def blob(gate, content):
    """Of a shared store, the node's own copy."""
    digest = sha256(content.encode())
    return gate.store / ("cache/blobs" if gate.shared else "blobs") / digest[:2] / digest


def has_blob(gate, content):
    return bool(gate.shared.keys(content.encode())) if gate.shared else blob(gate, content).exists()


def lose_blob(gate, content):
    blob(gate, content).unlink()
    if gate.shared:
        gate.shared.s3.request("DELETE", *gate.shared.keys(content.encode()))


def assert_sound(gate, *options):
    report = gate.json("audit", *options)
    assert report["faults"] == []
    return report


def store_name(gate):
    """As messages give it."""
    return (f"postgresql://127.0.0.1:{gate.shared.postgres.port}/postgres" if gate.shared
            else str(gate.store))


def place(gate, folder):
    """As a release to one of the gate's folders is recorded."""
    return f"file://{os.uname().nodename}" * bool(gate.shared) + str(gate.folder / folder)


def change_ledger(gate, script):
    if gate.shared:
        gate.shared.sql(script)
    else:
        with ledger(gate) as db:
            db.executescript(script)


def ledger(gate):
    return contextlib.closing(sqlite3.connect(gate.store / "ledger.db", isolation_level=None))


def tamper(gate, script):
    """Runs SQL with the triggers out of the way, and puts them back."""
    with ledger(gate) as db:
        triggers = db.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'")
        triggers = triggers.fetchall()
        db.executescript(";".join(["BEGIN", *(f"DROP TRIGGER {name}" for name, _ in triggers),
                                   script, *(sql for _, sql in triggers), "COMMIT"]))


def start_with_fault(gate, fault, step, *arguments):
    """See tests/plugins/io_fault.c. Returns the process, and the mark of reaching that step."""
    mark, usual = gate.folder / "reached", gate.env
    mark.unlink(missing_ok=True)
    gate.env = usual | {
        "LD_PRELOAD": str(BUILD / "tests/plugins/io_fault.so"),
        "ASAN_OPTIONS": usual["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        "IO_FAULT": f"{fault} {step}", "IO_FAULT_MARK": str(mark),
    }
    process = gate.start(*arguments)
    gate.env = usual
    return process, mark
