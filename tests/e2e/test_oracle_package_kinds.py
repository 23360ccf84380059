"""The package oracle on images, conda packages, rpms, crates and jars."""

import base64
import hashlib
import io
import json
import shutil
import subprocess
import tarfile

import pytest
from harness import sha256
from jobs import needs
from shipped import answer, expect, policy, refusal, verifications
from test_oracle_package import tarball

from corpus.forge import tools, zips


def tar(files, mode="w"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def members(path):
    with tarfile.open(path) as archive:
        return {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}


def conda(version="1.0", after=None, is_old=False, name="tool"):
    """`after` changes files once paths.json is written; None removes one."""
    files = {"lib/tool.txt": version.encode()}
    paths = [{"_path": path, "path_type": "hardlink", "sha256": sha256(data)}
             for path, data in files.items()]
    index = {"name": name, "version": version, "build": "0"}
    info = {"info/index.json": json.dumps(index).encode(),
            "info/paths.json": json.dumps({"paths": paths}).encode()}
    files = {path: data for path, data in (files | (after or {})).items() if data is not None}
    return tar(info | files, "w:bz2") if is_old else zips.of({
        "metadata.json": b"{}", "info-tool.tar.zst": tools.pipe("zstd", tar(info)),
        "pkg-tool.tar.zst": tools.pipe("zstd", tar(files))})


def image(gate, folder, text, *settings):
    """An OCI layout of two layers, the same twice."""
    needs("umoci", "skopeo")
    layer = gate.write("layer.tar", tar({"notes.txt": text.encode()}))
    layout = gate.folder / folder
    layout.parent.mkdir(exist_ok=True)
    tagged = ["--image", f"{layout}:1.0"]
    for command in [["init", "--layout", layout], ["new", *tagged],
                    *[["raw", "add-layer", *tagged, layer]] * 2,
                    ["config", *tagged, "--architecture=arm64", *settings],
                    ["gc", "--layout", layout]]:
        subprocess.run(["umoci", *command], check=True)
    return layout


def save(layout, form):
    path = f"{layout}-{form}.tar"
    subprocess.run(["skopeo", "copy", "-q", f"oci:{layout}:1.0", f"{form}:{path}:acme/app:1.0"],
                   check=True)
    return members(path)


def test_images_in_tarballs(gate):
    layout = image(gate, "a", "one", "--config.user=app:app", "--config.label=team=sales")
    oci, docker = (save(layout, form) for form in ["oci-archive", "docker-archive"])
    other = save(image(gate, "b", "two", "--architecture=s390x"), "docker-archive")
    [saved] = json.loads(docker["manifest.json"])
    blob = next(name for name, data in oci.items() if data.startswith(b"\x1f\x8b"))
    options = {"name": "app", "version": "1.0", "platform": "linux/arm64", "user": "app",
               "labels": {"team": "sales"}}
    expect(gate, "package", options, {
        "oci.tar": (tar(oci), "PASS"),
        "docker.tar.gz": (tar(docker, "w:gz"), "PASS"),
        "other.tar": (tar(other), "FAIL labels platform user"),
        "blob.tar": (tar(oci | {blob: tar({"a": b""}, "w:gz")}), "FAIL mismatch"),
        "lost.tar": (tar({k: v for k, v in oci.items() if k != blob}), "FAIL missing"),
        "layer.tar": (tar(docker | {saved["Layers"][0]: tar({"a": b""})}), "FAIL mismatch"),
        "config.tar": (tar(docker | {saved["Config"]: docker[saved["Config"]] + b" "}),
                       "FAIL mismatch"),
        "tag.tar": (tar(docker | {"manifest.json": json.dumps(
            [saved | {"RepoTags": ["snapp:1.0"]}]).encode()}), "FAIL tag"),
        "empty.tar": (tar(oci | {"index.json": b'{"manifests": []}'}), "UNKNOWN unrecognised"),
    })
    assert "linux/amd64" in refusal(gate, "package", {"platform": "amd64"})
    assert "labels must map" in refusal(gate, "package", {"labels": ["team"]})


def test_a_layout_in_a_folder_is_judged_whole(gate):
    layout = image(gate, "out/image", "one")
    arguments = [*policy(gate, "package", {"user": 0}, scope="all"), "out"]
    assert gate.submit(*arguments)["state"] == "verified"
    next(path for path in layout.glob("blobs/*/*") if path.read_bytes()[0] == 0x1f).unlink()
    assert [answer(each) for each in verifications(gate.submit(*arguments))] == ["FAIL missing"]


def test_conda_packages(gate):
    expect(gate, "package", {"name": "tool", "version": "1.0"}, {
        "tool-1.0-0.conda": (conda(), "PASS"),
        "tool-1.0-0.tar.bz2": (conda(is_old=True), "PASS"),
        "tool-1.0-1.conda": (conda(), "FAIL file_name"),
        "tool-1.1-0.conda": (conda("1.1"), "FAIL version"),
        "a/tool-1.0-0.tar.bz2": (conda(after={"lib/tool.txt": b"2.0"}, is_old=True),
                                 "FAIL mismatch"),
        "b/tool-1.0-0.conda": (conda(after={"lib/tool.txt": None}), "FAIL missing"),
        "c/tool-1.0-0.conda": (conda(after={"lib/more.txt": b""}), "UNKNOWN unlisted"),
    })


def test_rpms(gate):
    needs("rpmbuild")
    rpm = tools.rpm({"a.txt": b"text"})
    expect(gate, "package", {"name": "p", "version": "0:1-1"}, {
        "p.rpm": (rpm, "PASS"),
        "header.rpm": (rpm.replace(b"MIT\0", b"GPL\0"), "FAIL mismatch"),
        "payload.rpm": (rpm + bytes(4), "FAIL mismatch"),
    })


def test_the_options_for_images_do_not_pass_other_packages(gate):
    expect(gate, "package", {"user": "app"}, {"tool-1.0-0.conda": (conda(), "UNKNOWN user")})


def test_crates(gate):
    if not shutil.which("cargo"):
        pytest.skip("cargo is not installed")
    gate.write("tool/src/lib.rs")
    gate.write("tool/Cargo.toml", '[package]\nname = "tool"\nversion = "1.0.0"\nedition = "2021"\n'
               'description = """\nname = "prose"\n[lib]\n"""\n[lib]\npath = "src/lib.rs"\n')
    subprocess.run(["cargo", "package", "-q", "--offline", "--no-verify", "--target-dir", "made"],
                   cwd=gate.folder / "tool", check=True)
    path = gate.folder / "tool/made/package/tool-1.0.0.crate"
    files = {name: data.decode() for name, data in members(path).items() if "lib.rs" not in name}
    expect(gate, "package", {"name": "tool", "version": "1.0.0"}, {
        "tool-1.0.0.crate": (path.read_bytes(), "PASS"),
        "tool-1.0.1.crate": (path.read_bytes(), "FAIL file_name"),
        "a/tool-1.0.0.crate": (tarball(files), "FAIL entry_point"),
    })


def test_jars(gate):
    digest = base64.b64encode(hashlib.sha256(b"class").digest()).decode()
    manifest = ("Manifest-Version: 1.0\r\nImplementation-Title: tool\r\n"
                "Main-Class: acme.Ma\r\n in\r\n"
                f"\r\nName: acme/Main.class\r\nSHA-256-Digest: {digest}\r\n\r\n").encode()
    files = {"META-INF/MANIFEST.MF": manifest, "acme/Main.class": b"class"}
    maven = {"META-INF/maven/acme/other/pom.properties": b"artifactId=other\nversion=2\n"}
    expect(gate, "package", {"name": "tool"}, {
        "tool.jar": (zips.of(files | maven), "PASS"),
        "other-2.jar": (zips.of(files | maven), "FAIL name"),
        "changed.jar": (zips.of(files | {"acme/Main.class": b"other"}), "FAIL mismatch"),
        "lost.jar": (zips.of({"META-INF/MANIFEST.MF": manifest}), "FAIL entry_point missing"),
        "nameless.jar": (zips.of({"META-INF/MANIFEST.MF": b"Manifest-Version: 1.0\n"}),
                         "UNKNOWN name"),
        "plain.jar": (zips.of({"a.txt": b"text"}), "UNKNOWN unrecognised"),
    })
