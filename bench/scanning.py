"""What the benchmarks share: their cache, and the call of the scanner."""

import os
from pathlib import Path
from typing import TypedDict

SOURCE = Path(__file__).resolve().parents[1]
HOLDGATE = Path(os.environ.get("HOLDGATE_BUILD", SOURCE / "build")) / "bin/holdgate"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "holdgate/bench"


class Finding(TypedDict):
    rule: str
    verdict: str
    path: list[str]
    message: str


class Report(TypedDict):
    verdict: str
    findings: list[Finding]


def scan_command(path: Path) -> list[str]:
    """Scans with a database of one signature, which the engine seeks in every byte."""
    signatures = CACHE / "signatures"
    signatures.mkdir(parents=True, exist_ok=True)
    marker = b"-".join([b"inert", b"marker", b"for", b"benchmarks"])
    (signatures / "bench.ndb").write_text(f"Bench.Marker:0:*:{marker.hex()}\n")
    return [str(HOLDGATE), "scan", "--json", "--signatures", str(signatures), str(path)]


def blocking(report: Report) -> list[Finding]:
    return [finding for finding in report["findings"] if finding["verdict"] != "NOTE"]
