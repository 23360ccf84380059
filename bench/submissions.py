"""Holdgate's side of bench/run. Each call has a new store, so none gains from an earlier one."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from processes import Command, Meter, daemon, measure, on_cores, seconds, wait_until
from scanning import CACHE, HOLDGATE

POLICY = """\
version: 1
name: bench
outputs:
  - path: report.json
    optional: true
    oracles:
      - use: json-schema
        with: {schema: {type: object, required: [total], properties: {total: {type: number}}}}
  - {path: "**", allow: [code], oracles: none}
"""


def engine_is_ready(url: str) -> bool:
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request("GET", "/healthz")
        return bool(json.load(connection.getresponse()).get("engine") == "ready")


@dataclass(frozen=True)
class Gate:
    folder: Path
    signatures: Path
    cores: int | None
    program: Path

    @property
    def policy(self) -> Path:
        return self.folder / "policies/bench.yaml"

    def command(self, name: str, *arguments: str | Path) -> Command:
        return [*on_cores(self.cores), self.program, name, "--json",
                "--store", self.folder / "store", "--signatures", self.signatures, *arguments]

    def submit(self, files: Path, meter: Meter = seconds) -> float:
        ending = measure(self.command("submit", "--policy", self.policy, files), meter)
        report = json.loads(ending.output)
        expected = ("manual", sum(path.is_file() for path in files.rglob("*")))
        if ending.status != 0 or (report["state"], len(report["artifacts"])) != expected:
            raise SystemExit(f"{files} did not pass whole: {ending.output[:2000]}")
        checks = {check["check"] for check in report["verifications"] if check["verdict"] == "PASS"}
        required = {"malware", "secret", "type", "active"}
        if (files / "report.json").exists():
            required.add("json-schema")
        if not required <= checks:
            raise SystemExit(f"these did not pass {files}: {', '.join(required - checks)}")
        return ending.cost

    def run_true(self) -> float:
        ending = measure(self.command("run", "--", "true"))
        if json.loads(ending.output).get("verdicts", {}).get("execution") != "PASS":
            raise SystemExit(f"the job did not succeed: {ending.output[:2000]}")
        return ending.cost

    @contextmanager
    def service(self) -> Iterator[None]:
        command = self.command("serve", "--policies", self.policy.parent, "--listen", "127.0.0.1:0")
        log = self.folder / "service.log"
        with log.open("wb") as errors, daemon(command, errors) as process:
            assert process.stdout
            greeting = process.stdout.readline()
            if b'"url"' not in greeting:
                raise SystemExit(f"the service did not start: {greeting!r}\n{log.read_text()}")
            wait_until(lambda: engine_is_ready(json.loads(greeting)["url"]), process)
            yield


@contextmanager
def new_gate(signatures: Path, cores: int | None = None,
             program: Path = HOLDGATE) -> Iterator[Gate]:
    # Not under /tmp, which may be memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        gate = Gate(Path(folder), signatures, cores, program)
        gate.policy.parent.mkdir()
        gate.policy.write_text(POLICY)
        yield gate


def cold(signatures: Path, files: Path, cores: int | None = None, meter: Meter = seconds,
         program: Path = HOLDGATE) -> float:
    with new_gate(signatures, cores, program) as gate:
        return gate.submit(files, meter)


def warm(signatures: Path, files: Path, cores: int | None = None) -> float:
    with new_gate(signatures, cores) as gate, gate.service():
        return gate.submit(files)


def warm_with_changes(signatures: Path, files: Path) -> float:
    """The second submission, after a line was added to every hundredth file."""
    with new_gate(signatures) as gate, gate.service():
        copy = shutil.copytree(files, gate.folder / "files")
        gate.submit(copy)
        for path in sorted(path for path in copy.rglob("*") if path.is_file())[::100]:
            path.write_bytes(path.read_bytes() + b"// changed\n")
        return gate.submit(copy)


def warm_after(signatures: Path, earlier: Path, files: Path, program: Path = HOLDGATE) -> float:
    with new_gate(signatures, program=program) as gate, gate.service():
        gate.submit(earlier)
        return gate.submit(files)


def unchanged(signatures: Path, files: Path, meter: Meter = seconds) -> float:
    """The second submission, with no service."""
    with new_gate(signatures) as gate:
        gate.submit(files)
        return gate.submit(files, meter)


def run_true(signatures: Path) -> float:
    """The second run: the first one makes the store."""
    with new_gate(signatures) as gate:
        gate.run_true()
        return gate.run_true()
