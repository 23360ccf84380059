"""Writes the first inputs of fuzz targets into DIR/TARGET: python3 -m tests.fuzz.seeds DIR"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from corpus import RECIPES
from corpus.forge.tools import MissingTool

SOURCE = Path(__file__).resolve().parents[2]
# libFuzzer makes inputs as long as the longest seed, and long ones are slow.
LARGEST = 32 * 1024
# The targets that take a file as it is, and the names that suit each.
PATTERNS = {
    "container": ["*"],
    "member": ["*"],
    "compare": ["*"],
    "parts": ["*"],
    "view": ["*.csv", "*.md", "*.json", "*.ipynb", "*.parquet", "*.docx", "*.xlsx", "*.od?"],
    "csv": ["*.csv", "*.tsv"],
    "table": ["*.csv", "*.tsv"],
    "json": ["*.json", "*.ipynb"],
    "policy": ["*policy.yaml", "*policy.json"],
}
MESSAGES = {
    "deferred": [b'{"a":[1,~{"b":"\\\\"}],"c":[[],{}]}', b'{"a":"","b":{~"c":1.5}}'],
    "http": [b"POST /a%2fb/c?d HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\n"
             b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n",
             b"GET http://a:8/b HTTP/1.0\r\n\r\n", b"/a/%2e./b%2Fc"],
    "http_reply": [b"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 200 OK\r\nSeen: s3cr3t\r\n"
                   b"Transfer-Encoding: chunked\r\n\r\n<s3cr3t>"],
    "results": [b'<testsuite errors="1"><testcase name="a" line="1"><skipped type="todo"/>'
                b'<failure message="b">c</failure></testcase></testsuite>',
                b'{"version":"2.1.0","runs":[{"tool":{"driver":{"rules":[{"id":"a"}]}},'
                b'"originalUriBaseIds":{"B":{"uri":"file:///b/"}},"results":[{"ruleId":"a",'
                b'"message":{"text":"{0}","arguments":["c"]},"locations":[{"physicalLocation":'
                b'{"artifactLocation":{"uri":"d%20e","uriBaseId":"B"}}}]}]}]}'],
}


def files() -> Iterator[Path]:
    for folder in ("examples", "schemas", "oracles/templates"):
        yield from sorted((SOURCE / folder).rglob("*"))
    for recipe in RECIPES:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                yield recipe.write(Path(scratch))
            except (MissingTool, RuntimeError):  # a program or module that it needs is missing
                continue
            if recipe.checks:
                policy = Path(scratch, "policy.json")
                policy.write_text(json.dumps({"version": 1, "checks": recipe.checks}))
                yield policy


def write_tables(folder: Path) -> None:
    """Only where scripts/peer-tools has installed their writers."""
    python = SOURCE / "build/tools/bin/python"
    if python.exists():
        for target in ("parts", "view"):
            subprocess.run([python, "-B", SOURCE / "tests/e2e/write_tables.py",
                            folder / target / "tables", "the harbour was calm", "20"], check=True)


def write_image(folder: Path) -> None:
    """In the form that image.c describes."""
    platform = {"os": "linux", "architecture": "amd64"}
    documents = [
        {"manifests": [{"digest": "sha256:@2"}]},
        [{"Config": "@4", "RepoTags": ["a:1"], "Layers": ["@5"]}],
        {"manifests": [{"digest": "sha256:@3", "platform": platform}]},
        {"config": {"digest": "sha256:@4"}, "layers": [{"digest": "sha256:@5"}]},
        {**platform, "rootfs": {"diff_ids": ["sha256:@5"]},
         "config": {"Env": ["A=b"], "Entrypoint": ["a"], "Cmd": ["b"], "WorkingDir": "/a"}},
    ]
    (folder / "image").mkdir(parents=True, exist_ok=True)
    (folder / "image/layout").write_text("\0".join(map(json.dumps, documents)))


def main(folder: Path) -> None:
    for number, path in enumerate(files()):
        if not path.is_file() or path.stat().st_size > LARGEST:
            continue
        for target, patterns in PATTERNS.items():
            if any(map(path.match, patterns)):
                (folder / target).mkdir(parents=True, exist_ok=True)
                (folder / target / str(number)).write_bytes(path.read_bytes())
    for target, messages in MESSAGES.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, message in enumerate(messages):
            (folder / target / str(number)).write_bytes(message)
    write_tables(folder)
    write_image(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
