"""The package oracle."""

import base64
import hashlib
import io
import json
import tarfile
from pathlib import Path

import pytest
from shipped import expect, findings, refusal, submit

from corpus.forge import zips

METADATA = "Metadata-Version: 2.1\nName: My.Tool\nVersion: 1.0rc1\n\nName: prose\n"
WHEEL_NAME = "my_tool-1.0rc1-py3-none-any.whl"
INFO = "my_tool-1.0rc1.dist-info"


def tarball(files, root=""):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(root + name)
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
    return out.getvalue()


def wheel(after=None, edit=lambda record: record, algorithm="sha256", metadata=METADATA,
          pack=zips.of):
    """`after` changes files once RECORD is written; None removes one."""
    files = {"tool.py": "x = 1\n", "é, too.txt": "", f"{INFO}/METADATA": metadata,
             f"{INFO}/WHEEL": "Wheel-Version: 1.0\n"}
    record = f"{INFO}/RECORD,,\r\n"
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.new(algorithm, content.encode()).digest())
        record += f'"{name}",{algorithm}={digest.decode().rstrip("=")},{len(content)}\r\n'
    files |= {f"{INFO}/RECORD": edit(record), **(after or {})}
    return pack({name: content for name, content in files.items() if content is not None})


def npm(*names, **fields):
    manifest = json.dumps({"name": "@my/tool", "version": "1.2.3", **fields})
    return tarball({"package.json": manifest, **dict.fromkeys(names, "")}, "package/")


def deb(files, version="1:2.0-1"):
    control = {"control": f"Package: tool\nVersion: {version}\nArchitecture: all\n",
               "md5sums": f"{hashlib.md5(b'text').hexdigest()}  usr/a b\n",
               "conffiles": "/etc/tool\n"}
    parts = {"debian-binary": b"2.0\n", "control.tar.gz": tarball(control, "./"),
             "data.tar.gz": tarball(files, "./")}
    return b"!<arch>\n" + b"".join(
        f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data
        + b"\n" * (len(data) % 2) for name, data in parts.items())


def test_wheels(gate):
    cases = [
        (wheel(), "PASS"),
        (wheel(algorithm="sha512"), "PASS"),
        (wheel({f"{INFO}/RECORD.jws": "{}"}), "PASS"),
        (wheel({"tool.py": "x = 2\n"}), "FAIL mismatch"),
        (wheel(edit=lambda record: record.replace(",6\r", ",7\r")), "FAIL mismatch"),
        (wheel({"tool.py": None}), "FAIL missing"),
        (wheel({"more.py": ""}), "FAIL unlisted"),
        (wheel({f"{INFO}/RECORD": None}), "FAIL missing"),
        (wheel({"other-1.dist-info/METADATA": ""}), "FAIL manifest"),
        (wheel(algorithm="md5"), "FAIL manifest"),
        (wheel(metadata=METADATA.replace("rc1", "")), "FAIL file_name manifest"),
        (wheel(pack=tarball), "FAIL format"),
        (wheel(edit=lambda record: record + "\0\ngone.py,sha256=x,1\n"), "FAIL manifest missing"),
        (wheel(metadata=METADATA + "\0"), "PASS"),
        (b"not an archive", "UNKNOWN unreadable"),
    ]
    named = {f"{i}/{WHEEL_NAME}": case for i, case in enumerate(cases)}
    expect(gate, "package", {}, {
        **named,
        "my_tool-1.0rc1-7-py3-none-any.whl": (wheel(), "PASS"),
        "my_tool-1.1-py3-none-any.whl": (wheel(), "FAIL file_name"),
        "my_tool-1.0rc1.whl": (wheel(), "FAIL file_name"),
    })


def test_a_real_wheel(gate):
    wheels = list(Path("/usr/share/python-wheels").glob("setuptools-*.whl"))
    if not wheels:
        pytest.skip("python3-setuptools-whl is not installed")
    expect(gate, "package", {}, {path.name: (path.read_bytes(), "PASS") for path in wheels})


def test_sdists(gate):
    files, root = {"PKG-INFO": METADATA, "setup.py": ""}, "my-tool-1.0rc1/"
    expect(gate, "package", {}, {
        "my-tool-1.0rc1.tar.gz": (tarball(files, root), "PASS"),
        "my-tool-2.tar.gz": (tarball(files, root), "FAIL file_name"),
        "bare/my_tool-1.0rc1.tar.gz": (tarball({"PKG-INFO": METADATA}, root), "FAIL missing"),
        "nameless.tar.gz": (tarball({**files, "PKG-INFO": "Version: 1\n"}, root), "FAIL manifest"),
        "source.tar.gz": (tarball({"setup.py": ""}, root), "UNKNOWN unrecognised"),
    })


def test_npm_entry_points(gate):
    cases = [
        (npm("lib/index.js", "a.d.ts", "cli", main="./lib/", types="a", bin="./cli"), "PASS"),
        (npm("a.js", exports={".": {"source": "./a.ts", "default": "./a.js"}, "./x": None}),
         "PASS"),
        (npm("lib/a.js", exports={"./*": ["bare", "./lib/*.js"]}), "PASS"),
        (npm("index.js", main="gone.js"), "PASS"),
        (npm("src/a.js", main="dist/a.js"), "FAIL entry_point"),
        (npm("cli.js", bin={"tool": "cli"}), "FAIL entry_point"),
        (npm("a.js", types="a.d.ts"), "FAIL entry_point"),
        (npm("a.js", exports={".": {"import": "./a.mjs"}}), "FAIL entry_point"),
        (npm("a.js", exports="a.js"), "FAIL entry_point"),
        (npm("binding.gyp", main="build/addon"), "UNKNOWN entry_point"),
        (zips.of({"package/package.json": '{"name": "a", "version": "1"}'}),
         "UNKNOWN unrecognised"),
        (tarball({"package.json": '{"name": "a", "version": "1"}\0\0'}, "package/"),
         "FAIL manifest"),
        (npm(version=None), "FAIL manifest"),
        (tarball({"package.json": "{,}"}, "package/"), "FAIL manifest"),
    ]
    expect(gate, "package", {}, {f"{i}.tgz": case for i, case in enumerate(cases)})


def test_debs(gate):
    expect(gate, "package", {}, {
        "good.deb": (deb({"usr/a b": "text", "etc/tool": "setting"}), "PASS"),
        "changed.deb": (deb({"usr/a b": "other"}), "FAIL mismatch"),
        "short.deb": (deb({"etc/tool": "setting"}), "FAIL missing"),
        "more.deb": (deb({"usr/a b": "text", "usr/c": ""}), "UNKNOWN unlisted"),
    })


@pytest.mark.parametrize("file, content, name, same, other", [
    (WHEEL_NAME, wheel(), "my-tool", "v1.0.0-RC.1", "1.0rc10"),
    ("tool.tgz", npm(), "@my/tool", "v1.2.3", "1.2.30"),
    ("tool.deb", deb({"usr/a b": "text"}, "0:2.01-1"), "tool", "2.1-1", "2.1"),
], ids=["wheel", "npm", "deb"])
def test_the_expected_name_and_version(gate, file, content, name, same, other):
    for expected, version, wanted in (name, same, "PASS"), ("x", other, "FAIL name version"):
        expect(gate, "package", {"name": expected, "version": "${version}"},
               {file: (content, wanted)}, "--set", f"version={version}", parameters=["version"])


def test_every_subject_is_checked(gate):
    report = submit(gate, "package", {}, {"a.tgz": npm(), "b.tgz": npm(main="x")}, scope="all")
    assert [each["path"] for each in findings(report)] == [["b.tgz"]]


def test_a_bad_configuration_is_refused(gate):
    assert "version must be a text" in refusal(gate, "package", {"version": [1]})
