"""Signing through a command, and attestations that go with a release."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from service import EXEMPT, QUICK, Service
from test_attest import tool

SOFTHSM = Path("/usr/lib/softhsm/libsofthsm2.so")
TOKEN = f"pkcs11-tool --module {SOFTHSM} --login --pin env:PIN --id 01"
OPENSSL = 'openssl pkeyutl -sign -rawin -inkey holdgate.key -in "$HOLDGATE_MESSAGE"'


def submit(gate, *options, **keys):
    gate.write("dist/a.txt", "text")
    return gate.call("submit", *gate.policy(**QUICK | EXEMPT | keys), *options, "dist")


def verified(gate, attestation, folder):
    return gate.json("verify", "--key", "holdgate.pub", "--attestation", attestation,
                     folder)["attested"]["predicate"]


def test_cosign_accepts_what_softhsm_signed(gate):
    if not (SOFTHSM.exists() and shutil.which("pkcs11-tool")):
        pytest.skip("softhsm2 and opensc are not installed")
    settings = gate.write("hsm/conf", f"directories.tokendir = {gate.folder}/hsm")
    gate.env |= {"SOFTHSM2_CONF": str(settings), "PIN": "1234"}
    subprocess.run(f"""softhsm2-util --init-token --free --label test --pin 1234 --so-pin 5678
        {TOKEN} --keypairgen --key-type EC:prime256v1
        {TOKEN} --read-object --type pubkey -o public.der
        openssl pkey -pubin -inform DER -in public.der -out token.pub""",
                   shell=True, cwd=gate.folder, env=gate.env, check=True)
    signer = f'{TOKEN} --sign --mechanism ECDSA -i "$HOLDGATE_DIGEST"'
    assert submit(gate).returncode == 0
    gate.write("changed.txt", "other text")
    for form in ("", " --signature-format openssl"):
        gate.write("attestation", json.dumps(
            gate.json("attest", "last", "--key", "token.pub", "--signer", signer + form)))
        for path, code in [("dist/a.txt", 0), ("changed.txt", 1)]:
            done = tool(gate, "cosign", "verify-blob-attestation", "--key", "token.pub",
                        "--signature", "attestation", "--type", "urn:holdgate:run:v1",
                        "--insecure-ignore-tlog", path)
            assert done.returncode == code, done


def test_only_a_signature_that_verifies_is_used(gate):
    gate.json("keygen")
    gate.json("keygen", "other")
    options = ["--release-to", "out/", "--attest", "slsa-vsa", "--key", "holdgate.pub", "--signer"]
    for signer in ("true", "echo words", OPENSSL.replace("holdgate.key", "other.key")):
        done = submit(gate, *options, signer)
        assert done.returncode == 70 and "no signature by this ed25519 key" in done.stderr
    assert not list(gate.folder.glob("out*"))
    assert "status 3: no token" in gate.refusal(
        "attest", "last", "--key", "holdgate.pub", "--signer", "echo no token >&2; exit 3", code=70)
    assert "public key" in gate.refusal("attest", "last", "--signer", OPENSSL)
    assert "--key" in gate.refusal("release", "last", "--to", "out", "--attest", "slsa-vsa")
    assert submit(gate, *options, f"{OPENSSL} | base64").returncode == 0
    assert verified(gate, "out.intoto.jsonl", "out") == "slsa-vsa"


def test_the_service_signs_through_its_signer_for_clients_and_destinations(gate):
    copy = f'cp -r "$HOLDGATE_OUT" "$HOLDGATE_ATTESTATION" {gate.folder}/site'
    destinations = {"site": {"publish": ["sh", "-c", copy], "attestation": "slsa-provenance"}}
    (gate.folder / "site").mkdir()
    gate.json("keygen")
    assert "no --key" in submit(gate, "--publish", "site", destinations=destinations).stderr
    assert not list(gate.folder.glob("site/*"))
    with Service(gate, "--key", "holdgate.pub", "--signer", f"echo PIN >&2; {OPENSSL}") as service:
        service.install("default", **QUICK | EXEMPT, destinations=destinations)
        client = service.caller("submitter").cli
        client.submit("--publish", "site", "--release-to", "out", "--attest", "holdgate", "dist")
        assert verified(gate, "out.intoto.jsonl", "out") == "holdgate"
        published, = gate.folder.glob("site/out*")
        assert verified(gate, "site/attestation.intoto.jsonl", published) == "slsa-provenance"
        (gate.folder / "holdgate.key").unlink()
        refusal = client.refusal("attest", "last", code=70)
        assert "the signer exited" in refusal and "PIN" not in refusal
