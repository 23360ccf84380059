"""A shared store for one test, its nodes, and ways to look inside it."""

import copy
import os
import shutil
import subprocess

import pytest
from harness import Gate, sha256
from servers import BUCKET


def do_without(reason):
    """Skips the test, but not in CI."""
    (pytest.fail if os.environ.get("HOLDGATE_NEEDS_SERVERS") else pytest.skip)(reason)


class SharedStore:
    """A schema and a prefix of its own, on servers that many tests use."""

    def __init__(self, postgres, s3):
        self.postgres, self.s3 = postgres, s3
        self.schema = postgres.new_schema()

    def environment(self, database_port=None, s3_port=None):
        return self.s3.environment(s3_port) | {
            "HOLDGATE_LEDGER": self.postgres.url(self.schema, database_port),
            "HOLDGATE_BLOBS": f"s3://{BUCKET}/{self.schema}"}

    def join(self, gate, **ports):
        gate.shared = self
        gate.env |= self.environment(**ports)
        return gate

    def sql(self, script):
        return self.postgres.sql(script, self.schema)

    def folder(self):
        return f"{self.schema}/{self.sql('SELECT id FROM store')[0]}/"

    def keys(self, content=None):
        """Those of all objects, or of those with this content."""
        keys = self.s3.keys(f"{self.schema}/")
        return [key for key in keys if content is None or f"/{sha256(content)}." in key]


def add_node(gate, name, host=None):
    """Another machine on the gate's store, with its own folder. It is closed with the gate."""
    node = copy.copy(gate)
    (gate.folder / name).mkdir()
    Gate.__init__(node, gate.prefix, gate.folder / name, gate.user)
    node.env, node.started, node.shared = gate.env | node.env, gate.started, gate.shared
    if host:
        wrap(node, "--unshare-uts", "--hostname", host)
    return node


def wrap(gate, *options):
    gate.wrapper = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", *map(str, options)]
    if not shutil.which("bwrap") or subprocess.run([*gate.wrapper, "true"]).returncode != 0:
        do_without(f"bwrap cannot do {options[0]} here")


def empty_cache(gate):
    for shard in (gate.store / "cache/blobs").glob("*"):
        shutil.rmtree(shard)
