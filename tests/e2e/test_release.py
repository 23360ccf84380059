"""Releasing: exactly the checked bytes, whole or not at all."""

import os
import stat

import pytest
from harness import ACCEPT, rules, sha256


def tree(folder):
    def describe(path):
        if path.is_symlink():
            return os.readlink(path)
        return stat.S_IMODE(path.stat().st_mode), path.read_bytes() if path.is_file() else None
    return {str(path.relative_to(folder)): describe(path) for path in folder.rglob("*")}


@pytest.fixture
def verified(gate):
    gate.write("d/lib/data.1", "data", mode=0o600)
    gate.write("d/tool", "#!/bin/sh\n", mode=0o700)
    os.symlink("data.1", gate.folder / "d/lib/data")
    (gate.folder / "d/empty").mkdir()
    assert gate.submit(*gate.accepting(), "d")["state"] == "verified"
    return gate


RELEASED = {
    "lib": (0o755, None), "lib/data.1": (0o644, b"data"), "lib/data": "data.1",
    "tool": (0o755, b"#!/bin/sh\n"), "empty": (0o755, None),
}


def test_a_release_holds_the_copy_that_was_checked(verified):
    verified.write("d/lib/data.1", "changed since")
    done = verified.finish(verified.start("release", "last", "--to", "a/b/out", umask=0o077))
    assert done.returncode == 0
    assert tree(verified.folder / "a/b/out") == RELEASED
    assert os.listdir(verified.folder / "a/b") == ["out"]


def test_releasing_twice_is_one_release(verified):
    (verified.folder / "out").mkdir()
    verified.json("release", "last", "--to", "out")
    report = verified.json("release", "last", "--to", "out/")
    [outcome] = report["outcomes"]
    assert (outcome["decision"], outcome["destination"]) == ("ship", str(verified.folder / "out"))
    assert outcome["verifications"] == [check["id"] for check in report["verifications"]]


def test_other_files_are_replaced_only_on_request(verified):
    verified.write("out/old.txt", "old")
    assert "--replace" in verified.refusal("release", "last", "--to", "out")
    assert list(tree(verified.folder / "out")) == ["old.txt"]
    verified.json("release", "last", "--to", "out", "--replace")
    assert tree(verified.folder / "out") == RELEASED


@pytest.mark.parametrize("destination", [".", "store/blobs", "d/tool"])
def test_a_release_never_replaces_what_it_stands_on(verified, destination):
    verified.refusal("release", "last", "--to", destination, "--replace")
    assert verified.json("show", "last")["outcomes"] == []


def test_a_damaged_blob_is_never_released(verified):
    [blob] = verified.store.glob(f"blobs/*/{sha256(b'data')}")
    blob.chmod(0o644)
    blob.write_text("dada")
    assert "damaged" in verified.refusal("release", "last", "--to", "r/out", code=70)
    assert os.listdir(verified.folder / "r") == []
    assert verified.json("show", "last")["outcomes"] == []


def test_a_link_cannot_lend_a_checked_name_to_unchecked_bytes(gate):
    policy = gate.policy(outputs=[{"path": "*.json", "oracles": [ACCEPT]},
                                  {"path": "*.txt", "oracles": "none"}])
    script = "echo 1 > a.json; echo x > notes.txt; ln -s {} b.json"
    assert gate.run(script.format("a.json"), *policy)["state"] == "manual"
    assert gate.run(script.format("notes.txt"), *policy)["state"] == "succeeded_unverified"


@pytest.mark.parametrize("glob, script, state", [
    ("*.txt", "echo a > a.txt; ln -s b.txt unlisted.txt", "verified"),
    ("*.txt", "ln -s b.txt a.txt", "artifact_rejected"),
    ("*.txt", "ln -s missing.txt a.txt", "succeeded_unverified"),
    ("*.txt", "mkdir a.txt", "succeeded_unverified"),
    ("**", "mkdir empty; ln -s empty folder; ln -s missing dangling", "verified"),
])
def test_a_link_or_folder_cannot_pose_as_a_checked_file(gate, glob, script, state):
    digests = {f"{name}.txt": sha256(f"{name}\n".encode()) for name in "ab"}
    oracle = {"use": "checksum", "with": {"sha256": digests}}
    policy = gate.policy(outputs=[{"path": glob, "oracles": [oracle]}])
    assert gate.run(f"echo b > b.txt; {script}", *policy)["state"] == state


@pytest.mark.parametrize("script", ["mkdir r.txt", "ln -s missing r.txt"])
def test_a_required_file_is_not_satisfied_by_nothing(gate, script):
    policy = gate.policy(outputs=[{"path": "r.txt", "oracles": "none"}])
    assert rules(gate.run(script, *policy)) == {"contract.missing"}


def test_a_mount_point_is_refused_before_anything_is_recorded(gate):
    gate.write("a.txt")
    (gate.folder / "volume").mkdir()
    gate.wrapper = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", gate.folder / "volume", "--"]
    assert "mount point" in gate.refusal("submit", "--release-to", "volume", "a.txt")
    assert gate.runs() == []


@pytest.mark.parametrize("url", ["gs://bucket/x", "https://example.org/up", "file:///tmp/x"])
def test_a_url_is_not_taken_for_a_folder(gate, verified, url):
    before = set(os.listdir(gate.folder))
    assert "is a URL" in gate.refusal("release", "last", "--to", url)
    assert "is a URL" in gate.refusal("submit", "--release-to", url, "d")
    assert set(os.listdir(gate.folder)) == before and gate.json("show", "last")["outcomes"] == []
