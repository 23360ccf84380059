"""`cat`: held files as inert text."""

import base64
import gzip
import io
import json
import random
import shutil
import string
import subprocess
import tarfile

import pytest
from harness import sha256

from corpus.families.secret import jwk
from corpus.forge import zips

RANDOM_PART = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=20))
TOKEN = "glpat-" + RANDOM_PART
HIDDEN = "*" * len(TOKEN)
ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]


def tarball(files):
    """Bytes make a file, and a string a link."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return out.getvalue()


def hold(gate, files, *options, folder="out"):
    for name, content in files.items():
        gate.write(f"{folder}/{name}", content)
    return gate.submit(*options, folder)["run_id"]


def cat(gate, path, *options):
    return gate.json("cat", "last", path, *options)


def test_text_in_any_encoding_is_inert_and_masked(anyone):
    text = f"plain text, caf\xe9 \U0001f600\t\x1b[2J\u202e\rx\nT={TOKEN} end\r\n"
    hold(anyone, {name: text.encode(name) for name in ENCODINGS})
    for name in ENCODINGS:
        shown = cat(anyone, name)
        assert shown["text"] == (
            f"plain text, caf\xe9 \U0001f600\t\\x1b[2J\\u{{202e}}\\x0dx\nT={HIDDEN} end\r\n")
        assert (shown["kind"], shown["masked"], shown["cut"]) == ("text", 1, False)
    done = anyone.call("cat", "last", "./utf-8")
    assert HIDDEN in done.stdout and "masked 1 secret" in done.stderr


def test_a_placeholder_is_not_masked(gate):
    text = "T=glpat-" + "x" * 20 + "\n"
    hold(gate, {"a.txt": text})
    assert cat(gate, "a.txt")["text"] == text


def test_escapes_and_edges_do_not_shift_the_mask(gate):
    spelled = "".join(f"\\u{ord(letter):04x}" for letter in TOKEN)
    line = f"\\\\n\xe9 {TOKEN} \\t {spelled} ok\r\n"
    expected = line.replace(TOKEN, HIDDEN).replace(spelled, "*" * len(spelled))
    hold(gate, {name: (line * 4000).encode(name) for name in ("utf-8", "utf-16")})
    for name in ("utf-8", "utf-16"):
        assert cat(gate, name, "--all")["text"].split("\n") == (expected * 4000).split("\n")


def test_output_is_cut_without_showing_half_a_secret(gate):
    hold(gate, {"a.txt": " " * (65536 - 15) + TOKEN + "\nend\n"})
    shown = cat(gate, "a.txt")
    assert shown["cut"] and shown["text"].lstrip() == "*" * 15
    assert "--all" in gate.call("cat", "last", "a.txt").stderr
    assert cat(gate, "a.txt", "--all")["text"].lstrip() == HIDDEN + "\nend\n"


def test_a_hex_dump_is_masked(gate):
    spellings = {"narrow": TOKEN.encode(), "little": TOKEN.encode("utf-16-le"),
                 "big": TOKEN.encode("utf-16-be")}
    head = b"\1\2\xff" * 101 + bytes(200)
    hold(gate, {name: head + token + b"\1" * 50 for name, token in spellings.items()})
    for name in spellings:
        shown = cat(gate, name)
        cells = {cell for row in shown["text"].splitlines() for cell in row[9:58].split()}
        assert shown["kind"] == "binary" and shown["text"].startswith("00000000  01 02 ff 01")
        assert cells - {"00"} == {"01", "02", "ff", "**"}


def test_a_hex_dump_masks_the_mask_character_too(gate):
    header = bytes.fromhex("302e020100300506032b657004220420")  # of an Ed25519 key, in PKCS#8
    hold(gate, {"key.der": header + b"*" * 32})
    assert "2a" not in cat(gate, "key.der")["text"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_private_keys_are_masked(gate):
    pem = subprocess.check_output("openssl ecparam -name prime256v1 -genkey -noout".split())
    lines = pem.decode().splitlines()
    hold(gate, {"pem": pem, "json": json.dumps({"key": pem.decode(), "next": 1}),
                "yaml": b"key: " + base64.b64encode(pem) + b"\n",
                "der": base64.b64decode("".join(lines[1:-1]))})
    assert cat(gate, "pem")["text"].splitlines() == [
        lines[0], *("*" * len(line) for line in lines[1:-1]), lines[-1]]
    assert json.loads(cat(gate, "json")["text"])["key"].replace("*", "").split() == (
        f"{lines[0]} {lines[-1]}".split())
    assert cat(gate, "yaml")["text"].rstrip("*=\n") == "key: "
    assert {cell for row in cat(gate, "der")["text"].splitlines()
            for cell in row[9:58].split()} == {"**"}


def test_code_among_the_lines_of_a_key_is_shown(gate):
    first, *digits, last = subprocess.check_output("openssl genrsa".split(), text=True).splitlines()
    lines = [first, "Comment: ; echo one", *digits[:3], "echo two | sh", *digits[3:], "three", last]
    hold(gate, {"job.sh": "\n".join(lines)})
    shown = cat(gate, "job.sh")
    assert shown["text"].splitlines() == [
        "*" * len(line) if line in digits else line for line in lines]
    assert shown["masked"] == 1


def test_every_private_number_of_a_jwk_is_masked(gate):
    key = jwk("RSA", d=342, dp=171, dq=171, p=171, q=171, qi=171)
    hold(gate, {"jwk": json.dumps({"kid": "shown", **key})})
    text = cat(gate, "jwk")["text"]
    assert "shown" in text and not [name for name in key.keys() - {"kty"} if key[name][-9:] in text]


def test_paths_go_into_archives(gate):
    inner = zips.of({"a.txt": "deep\n", "odd!/b.txt": "odd\n", "\x1b[2J": "", TOKEN: ""})
    hold(gate, {"b.tar.gz": tarball({"./inner.zip": inner, "./link": "inner.zip"}),
                "log.gz": gzip.compress(b"line\n")})
    assert cat(gate, "b.tar.gz!/inner.zip!/a.txt")["text"] == "deep\n"
    assert cat(gate, "b.tar.gz!/./inner.zip!/odd!/b.txt")["text"] == "odd\n"
    assert cat(gate, "log.gz")["text"] == "line\n"
    link = cat(gate, "b.tar.gz!/link")
    assert (link["kind"], link["text"]) == ("link", "inner.zip\n")
    listed = cat(gate, "b.tar.gz!/inner.zip")
    assert listed["kind"] == "archive"
    assert [row.split()[-1] for row in listed["text"].splitlines()] == [
        "a.txt", "odd!/b.txt", "\\x1b[2J", HIDDEN]


def test_what_cannot_be_shown_is_explained(gate):
    locked = bytearray(zips.of({"a.txt": "text"}))
    locked[6] |= 1
    locked[locked.index(b"PK\1\2") + 8] |= 1
    hold(gate, {"good.zip": zips.of({"notes.txt": "text"}), "locked.zip": bytes(locked),
                "plain.txt": "text"})
    assert 'did you mean "good.zip"' in gate.refusal("cat", "last", "god.zip!/notes.txt")
    assert 'did you mean "notes.txt"' in gate.refusal("cat", "last", "good.zip!/note.txt")
    assert "archive.encrypted" in gate.refusal("cat", "last", "locked.zip!/a.txt")
    assert "no members" in gate.refusal("cat", "last", "plain.txt!/a")


def test_a_purged_artifact_is_explained(gate):
    gate.env["TOKEN"] = RANDOM_PART
    run = gate.run('echo "$TOKEN" > a.txt', *gate.policy(job={"secrets": ["TOKEN"]}))["run_id"]
    assert "purged" in gate.refusal("cat", run, "a.txt")
    assert "purged" in gate.json("diff", run, run)["changes"][0]["notes"][0]


def test_the_policy_limits_unpacking(gate):
    policy = gate.policy(checks={"archives": {"max_expanded": "1MiB"}})
    hold(gate, {"a.zip": zips.of({"large": bytes(4 << 20), "small": "text"})}, *policy)
    large = cat(gate, "a.zip!/large")
    assert large["size"] <= 1 << 20 and "archive limits" in large["notes"][0]
    assert cat(gate, "a.zip!/small")["text"] == "text"


def test_a_damaged_blob_is_not_shown(gate):
    hold(gate, {"a.txt": "first"})
    blob, = gate.store.rglob("*" + sha256(b"first")[2:])
    blob.chmod(0o600)
    blob.write_text("other")
    assert "damaged" in gate.refusal("cat", "last", "a.txt", code=70)


def test_an_approver_can_read_a_jobs_frozen_input(gate):
    gate.write("job.sh", "echo one\n")
    gate.run("sh /in/job.sh", *gate.policy(approval="required"), "--input", "job.sh")
    gate.write("job.sh", "echo two\n")
    assert gate.call("cat", "last", "/in/job.sh").stdout == "echo one\n"
    assert 'did you mean "job.sh"' in gate.refusal("cat", "last", "/in/jobs.sh")
