"""Files over the engine's ceiling of 2 GiB. Each takes half a minute and 2 GiB of disk."""

import json
import os
import struct

import pytest
from harness import rules

from corpus.families.secret import token

pytestmark = pytest.mark.skipif("HOLDGATE_LARGE" not in os.environ, reason="set HOLDGATE_LARGE=1")

WINDOW, OVERLAP = 1 << 30, 16 << 20
SIZE = 2 * WINDOW + 2 * OVERLAP
EDGES = [WINDOW, WINDOW + OVERLAP, 2 * WINDOW, 2 * WINDOW + OVERLAP]
HEADER_SIZE = 4096


def shard(gate, plants):
    """A sparse safetensors file, with each plant's middle at its place, or else at the end."""
    size = SIZE - HEADER_SIZE
    header = json.dumps({"weights": {"dtype": "U8", "shape": [size], "data_offsets": [0, size]}})
    path = gate.write("model.safetensors",
                      struct.pack("<Q", HEADER_SIZE - 8) + header.ljust(HEADER_SIZE - 8).encode())
    with path.open("r+b") as file:
        file.truncate(SIZE)
        for place, plant in plants.items():
            file.seek(min(place - len(plant) // 2, SIZE - len(plant)))
            file.write(plant)
    return path.name


def test_data_passes_and_says_that_it_was_scanned_in_parts(gate):
    report = gate.scan(shard(gate, {}))
    assert report["verdict"] == "PASS"
    assert any("model.safetensors" in gap and "in parts" in gap for gap in report["not_covered"])


def test_a_marker_across_each_edge_and_at_the_end_is_found(gate):
    markers = {place: b"inert marker at %d" % place for place in [*EDGES, SIZE]}
    gate.write("signatures/test.ndb", "".join(
        f"At{place}:0:*:{marker.hex()}\n" for place, marker in markers.items()))
    report = gate.scan(shard(gate, markers))
    assert rules(report) == {"malware.match"}
    assert sum(found["rule"] == "malware.match" for found in report["findings"]) == len(markers)


def test_a_token_across_each_edge_and_at_the_end_is_found(gate):
    tokens = {place: token(f"gh{kind}_", 36) for place, kind in zip([*EDGES, SIZE], "pousr")}
    report = gate.scan("--skip", "malware", shard(gate, tokens))
    assert sum(found["rule"] == "secret.token" for found in report["findings"]) == len(tokens)
