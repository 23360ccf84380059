"""What the benchmarks share: their cache, and the call of the scanner."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import TypedDict

SOURCE = Path(__file__).resolve().parents[1]
HOLDGATE = Path(os.environ.get("HOLDGATE_BUILD", SOURCE / "build")) / "bin/holdgate"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "holdgate/bench"
MARKER = "-".join(["inert", "marker", "for", "benchmarks"])
VERDICTS = ["PASS", "FAIL", "UNKNOWN"]


class Finding(TypedDict):
    rule: str
    verdict: str
    path: list[str]
    message: str


class Report(TypedDict):
    verdict: str
    findings: list[Finding]
    not_covered: list[str]


def signatures() -> Path:
    """A database of one signature, which the engine seeks in every byte."""
    database = CACHE / "signatures/bench.ndb"
    signature = f"Bench.Marker:0:*:{MARKER.encode().hex()}\n"
    # Another scan may be loading it, so it is written only if need be, and in one step.
    if not database.exists() or database.read_text() != signature:
        database.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=CACHE, delete=False) as staged:
            staged.write(signature)
        os.replace(staged.name, database)
    return database.parent


def scan_command(path: Path) -> list[str]:
    return [str(HOLDGATE), "scan", "--json", "--signatures", str(signatures()), str(path)]


def scan(path: Path) -> Report:
    """The report. If the scan gave none, its verdict is ERROR, and one finding says why."""
    done = subprocess.run(scan_command(path), capture_output=True, check=False)
    if done.returncode in range(len(VERDICTS)) and done.stdout:
        report: Report = json.loads(done.stdout)
        return report
    message = f"holdgate ended with {done.returncode}: {(done.stdout + done.stderr)[-400:]!r}"
    return {"verdict": "ERROR", "not_covered": [],
            "findings": [{"rule": "error", "verdict": "ERROR", "path": [], "message": message}]}


def blocking(report: Report) -> list[Finding]:
    return [finding for finding in report["findings"] if finding["verdict"] != "NOTE"]
