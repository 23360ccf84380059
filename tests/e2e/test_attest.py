"""Keys, attestations, and verifying files against them, with our program and with others."""

import base64
import json
import os
import shutil
import subprocess

import pytest
from harness import EXIT_CODES, PATIENCE, SOURCE, sha256

KEY_TYPES = ["ed25519", "p256"]
PREDICATES = {
    "holdgate": "urn:holdgate:run:v1",
    "slsa-provenance": "https://slsa.dev/provenance/v1",
    "slsa-vsa": "https://slsa.dev/verification_summary/v1",
}
PAYLOAD_TYPE = "application/vnd.in-toto+json"
OFFLINE = ["unshare", "--map-root-user", "--net"]
NOTES = b"some notes\n"


def tool(gate, name, *arguments):
    """Runs another program with no network, or skips the test if that cannot be done."""
    program = shutil.which(name) or shutil.which(name, path=SOURCE / "build/tools/bin")
    if not program:
        pytest.skip(f"{name} is not installed")
    if subprocess.run([*OFFLINE, "true"], capture_output=True).returncode != 0:
        pytest.skip("a network namespace cannot be made here")
    return subprocess.run([*OFFLINE, program, *arguments], cwd=gate.folder, env=gate.env,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)


def openssl(gate, words):
    done = tool(gate, "openssl", *words.split())
    assert done.returncode == 0, done
    return done.stdout


def release(gate):
    """Releases a tree with something of every kind into out/."""
    gate.write("dist/notes.txt", NOTES)
    gate.write("dist/bin/tool.sh", "#!/bin/sh\necho hello\n", 0o755)
    gate.write("dist/bin/notes.txt", "other notes\n")
    (gate.folder / "dist/empty").mkdir()
    (gate.folder / "dist/latest").symlink_to("notes.txt")
    report = gate.submit(*gate.accepting(), "--release-to", "out", "dist")
    assert report["state"] == "verified", report["findings"]
    return report


def attest(gate, predicate="holdgate", key="holdgate"):
    """Attests the last run into attestation.json, and returns the statement."""
    envelope = gate.json("attest", "last", "--key", f"{key}.key", "--predicate", predicate)
    gate.write("attestation.json", json.dumps(envelope))
    return json.loads(base64.b64decode(envelope["payload"]))


def faults(gate, *paths, key="holdgate"):
    done = gate.call("verify", "--json", "--key", f"{key}.pub", "--attestation", "attestation.json",
                     *paths)
    report = json.loads(done.stdout)
    assert report["verdict"] == ("FAIL" if report["faults"] else "PASS")
    assert done.returncode == EXIT_CODES[report["verdict"]]
    return [(fault["kind"], fault["path"]) for fault in report["faults"]]


@pytest.fixture
def keyed(gate):
    gate.json("keygen")
    return gate


def test_keygen_keeps_the_key_private_and_never_overwrites(gate):
    assert gate.json("keygen")["private_key"] == "holdgate.key"
    key = gate.folder / "holdgate.key"
    before = key.read_bytes()
    assert key.stat().st_mode & 0o777 == 0o600
    assert "never overwritten" in gate.refusal("keygen")
    assert key.read_bytes() == before

    (gate.folder / "half.pub").symlink_to("elsewhere")
    assert "half.pub exists" in gate.refusal("keygen", "half")
    assert not (gate.folder / "half.key").exists() and not (gate.folder / "elsewhere").exists()
    assert "ed25519, p256" in gate.refusal("keygen", "other", "--type", "rsa")


@pytest.mark.parametrize("key_type", KEY_TYPES)
def test_a_release_verifies_under_each_predicate_without_a_store(gate, key_type):
    gate.json("keygen", "--type", key_type)
    release(gate)
    for predicate, uri in PREDICATES.items():
        statement = attest(gate, predicate)
        assert statement["_type"] == "https://in-toto.io/Statement/v1"
        assert statement["predicateType"] == uri
        digests = {subject["name"]: subject["digest"] for subject in statement["subject"]}
        assert digests["notes.txt"] == {"sha256": sha256(NOTES)}
        assert "sha256" not in {**digests["latest"], **digests["empty"]}
        assert faults(gate, "out") == []

    gate.write("attestation.json", gate.call("attest", "last", "--key", "holdgate.key").stdout)
    shutil.rmtree(gate.store)
    done = gate.call("verify", "--key", "holdgate.pub", "--attestation", "attestation.json", "out")
    assert done.returncode == 0 and "attested as verified" in done.stdout
    assert not gate.store.exists()


def test_keys_from_openssl(gate):
    release(gate)
    for making in ["genpkey -algorithm ed25519", "ecparam -genkey -name prime256v1",
                   "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256"]:
        openssl(gate, f"{making} -out theirs.key")
        openssl(gate, "pkey -in theirs.key -pubout -out theirs.pub")
        attest(gate, key="theirs")
        assert faults(gate, "out", key="theirs") == []
    assert "no private key" in gate.refusal("attest", "last", "--key", "theirs.pub")

    for making, complaint in [
        ("genpkey -algorithm ed25519 -aes256 -pass pass:word", "is encrypted"),
        ("genpkey -algorithm ed448", "neither Ed25519 nor P-256"),
        ("ecparam -genkey -name secp256k1", "neither Ed25519 nor P-256"),
    ]:
        openssl(gate, f"{making} -out odd.key")
        assert complaint in gate.refusal("attest", "last", "--key", "odd.key")
        gate.refusal("verify", "--key", "odd.key", "--attestation", "attestation.json", "out")


def test_a_folder_must_match_as_a_whole(keyed):
    release(keyed)
    attest(keyed)
    for change, path in [
        ("echo more >> notes.txt", "notes.txt"),
        ("rm bin/tool.sh", "bin/tool.sh"),
        ("touch bin/extra", "bin/extra"),
        ("mkdir extra", "extra"),
        ("mkfifo pipe", "pipe"),
        ("rmdir empty", "empty"),
        ("ln -sf bin/notes.txt latest", "latest"),
        ("rm latest && printf notes.txt > latest", "latest"),
        ("chmod +x notes.txt", "notes.txt"),
        ("chmod u+s bin/tool.sh", "bin/tool.sh"),
        ("touch -d 2001-01-01 notes.txt", None),
    ]:
        subprocess.run(f"rm -rf copy && cp -a out copy && cd copy && {change}", shell=True,
                       cwd=keyed.folder, check=True)
        assert faults(keyed, "copy") == ([("file", path)] if path else []), change


def test_a_file_on_its_own_must_match_a_subject(keyed):
    release(keyed)
    attest(keyed)
    (keyed.folder / "out/bin/tool.sh").chmod(0o644)
    assert faults(keyed, "out/notes.txt", "out/latest", "out/bin/tool.sh") == []
    assert faults(keyed, "out/bin/notes.txt") == []
    assert faults(keyed, keyed.write("tool.sh", NOTES)) == [("file", "tool.sh")]
    assert faults(keyed, keyed.write("renamed.txt", NOTES)) == [("file", "renamed.txt")]


def test_merged_folders_and_names_that_are_not_utf8(keyed):
    name = os.fsdecode(b"caf\xe9.txt")
    keyed.write(f"one/shared/{name}", NOTES)
    (keyed.folder / "two/shared").mkdir(parents=True)
    keyed.submit("one", "two")
    keyed.json("review", "last", "accept", "--reason", "read it")
    keyed.json("release", "last", "--to", "out")
    attest(keyed)
    assert faults(keyed, "out") == []
    (keyed.folder / "out/shared" / name).rename(keyed.folder / "out/shared/caf\\xe9.txt")
    assert faults(keyed, "out")


def test_only_an_untouched_envelope_under_the_right_key_is_believed(keyed):
    release(keyed)
    statement = attest(keyed)
    for key_type in KEY_TYPES:
        keyed.json("keygen", key_type, "--type", key_type)
        assert faults(keyed, "out", key=key_type) == [("signature", None)]

    good = json.loads((keyed.folder / "attestation.json").read_text())
    statement["predicate"]["not_covered"] = ["edited"]
    for change, is_believed in [
        ({"payload": base64.b64encode(json.dumps(statement).encode()).decode()}, False),
        ({"payload": base64.b64encode(b"not JSON").decode()}, False),
        ({"payload": 7}, False),
        ({"payloadType": "text/plain"}, False),
        ({"signatures": []}, False),
        ({"signatures": [{"sig": ""}, {}, None]}, False),
        ({"signatures": good["signatures"] * 17}, False),
        ({"more": [0] * 2000}, False),
        ({"more": [0], "signatures": [{"sig": "AAAA"}, *good["signatures"]]}, True),
        ({"signatures": [{"sig": base64.urlsafe_b64encode(
            base64.b64decode(good["signatures"][0]["sig"])).decode()}]}, True),
    ]:
        keyed.write("attestation.json", json.dumps({**good, **change}))
        assert faults(keyed, "out") == ([] if is_believed else [("signature", None)]), change
    os.truncate(keyed.folder / "attestation.json", 1 << 30)
    assert faults(keyed, "out") == [("signature", None)]


def test_a_signed_statement_must_be_one_of_ours(keyed):
    release(keyed)
    good = attest(keyed, "slsa-provenance")
    for change in [{}, {"_type": "other"}, {"predicateType": "urn:other"}, {"predicate": {}},
                   {"subject": []}, {"subject": [{"name": "notes.txt"}]}]:
        payload = json.dumps({**good, **change})
        keyed.write("signed", f"DSSEv1 {len(PAYLOAD_TYPE)} {PAYLOAD_TYPE} {len(payload)} {payload}")
        signature = openssl(keyed, "pkeyutl -sign -rawin -inkey holdgate.key -in signed")
        keyed.write("attestation.json", json.dumps({
            "payloadType": PAYLOAD_TYPE, "payload": base64.b64encode(payload.encode()).decode(),
            "signatures": [{"sig": base64.b64encode(signature).decode()}]}))
        assert faults(keyed, "out") == ([("statement", None)] if change else []), change


def test_unknown_and_a_manual_acceptance_stay_visible(keyed):
    keyed.write("notes.txt", NOTES)
    assert keyed.submit("notes.txt")["state"] == "succeeded_unverified"
    assert attest(keyed)["predicate"]["verdicts"]["correctness"] == "UNKNOWN"
    assert faults(keyed, "notes.txt") == [("verdict", None)]
    assert attest(keyed, "slsa-vsa")["predicate"]["verificationResult"] == "FAILED"
    assert faults(keyed, "notes.txt") == [("verdict", None)]
    keyed.refusal("attest", "last", "--key", "holdgate.key", "--predicate", "slsa-provenance",
                  code=2)

    keyed.json("review", "last", "accept", "--reason", "read it")
    records = attest(keyed)["predicate"]
    assert (records["state"], records["verdicts"]["correctness"]) == ("manual", "UNKNOWN")
    assert records["outcomes"][0]["reason"] == "read it"
    assert records["not_covered"] == keyed.json("show", "last")["not_covered"]
    summary = attest(keyed, "slsa-vsa")["predicate"]
    assert summary["verificationResult"] == "PASSED"
    assert summary["verifiedLevels"] == ["HOLDGATE_MANUAL"]
    assert faults(keyed, "notes.txt") == []


def test_a_failed_run_is_attested_as_such_and_an_unfinished_one_not_at_all(keyed):
    assert keyed.run("exit 1")["state"] == "failed"
    assert [subject["name"] for subject in attest(keyed)["subject"]] == ["."]
    (keyed.folder / "nothing").mkdir()
    assert faults(keyed, "nothing") == [("verdict", None)]
    keyed.run("true", "--draft")
    assert "is draft" in keyed.refusal("attest", "last", "--key", "holdgate.key", code=4)


def test_log_text_is_left_out(keyed):
    chatty = {"use": "command", "with": {"run": ["sh", "-c", "echo $((111 * 2))oracle"]}}
    policy = keyed.policy(outputs=[{"path": "*", "oracles": [chatty]}])
    report = json.dumps(keyed.run("echo $((111 * 2))job; echo text > a.txt", *policy))
    statement = json.dumps(attest(keyed))
    for words in ["222job", "222oracle"]:
        assert words in report and words not in statement


def test_provenance_claims_only_what_was_observed(keyed):
    keyed.write("notes.txt", NOTES)
    keyed.run("cp /in/notes.txt .", "--input", "notes.txt", *keyed.accepting())
    built = attest(keyed, "slsa-provenance")["predicate"]
    assert built["runDetails"]["builder"]["id"] == "urn:holdgate:builder:sandbox"
    assert built["buildDefinition"]["externalParameters"]["command"][-1] == "cp /in/notes.txt ."
    assert built["buildDefinition"]["resolvedDependencies"][0]["digest"]["sha256"] == sha256(NOTES)

    report = keyed.submit(*keyed.accepting(), "notes.txt")
    submitted = attest(keyed, "slsa-provenance")["predicate"]
    assert submitted["runDetails"] == {"builder": {"id": "urn:holdgate:builder:not-observed"},
                                       "metadata": {"invocationId": report["attempt_id"]}}
    assert list(submitted["buildDefinition"]["externalParameters"]) == ["policy"]
    assert submitted["holdgate_run"]["state"] == "verified"


@pytest.mark.parametrize("key_type", KEY_TYPES)
def test_cosign_agrees(gate, key_type):
    gate.json("keygen", "--type", key_type)
    release(gate)
    gate.write("changed/notes.txt", NOTES + b"more\n")
    for predicate, uri in PREDICATES.items():
        attest(gate, predicate)
        for folder, code in [("out", 0), ("changed", 1)]:
            done = tool(gate, "cosign", "verify-blob-attestation", "--key", "holdgate.pub",
                        "--signature", "attestation.json", "--type", uri,
                        "--insecure-ignore-tlog", f"{folder}/notes.txt")
            assert done.returncode == code, done


@pytest.mark.parametrize("key_type", KEY_TYPES)
def test_slsa_verifier_agrees(gate, key_type):
    def accepts(report, content, level):
        attest(gate, "slsa-vsa")
        return tool(gate, "slsa-verifier", "verify-vsa", "--attestation-path", "attestation.json",
                    "--public-key-path", "holdgate.pub", "--verifier-id", "urn:holdgate:verifier",
                    "--resource-uri", f"urn:holdgate:artifacts:{report['run_id']}",
                    "--subject-digest", f"sha256:{sha256(content)}",
                    "--verified-level", level).returncode == 0

    gate.json("keygen", "--type", key_type)
    verified = release(gate)
    assert accepts(verified, NOTES, "HOLDGATE_VERIFIED")
    assert not accepts(verified, NOTES + b"more\n", "HOLDGATE_VERIFIED")
    held = gate.submit("dist/notes.txt")
    assert not accepts(held, NOTES, "FAILED")
    gate.json("review", "last", "accept", "--reason", "read it")
    assert accepts(held, NOTES, "HOLDGATE_MANUAL")
    assert not accepts(held, NOTES, "HOLDGATE_VERIFIED")


def test_a_summary_names_the_policy_and_time_of_the_newest_round(gate):
    gate.json("keygen")
    gate.submit(gate.write("a.txt", "a"))
    gate.report("reverify", "last", *gate.policy(name="second"))
    report = gate.json("review", "last", "accept", "--pilot", "--reason", "x")
    envelope = gate.json("attest", "last", "--key", "holdgate.key", "--predicate", "slsa-vsa")
    summary = json.loads(base64.b64decode(envelope["payload"]))["predicate"]
    first, *_, newest = report["verifications"]
    assert summary["policy"]["digest"]["sha256"] == newest["policy_sha256"]
    assert summary["holdgate_run"]["policy_sha256"] != first["policy_sha256"]
    assert summary["timeVerified"] == newest["time"]
    assert summary["holdgate_run"]["decision"] == "pilot"


def test_what_is_too_old_to_release_is_too_old_to_attest(gate):
    gate.json("keygen")
    gate.submit(*gate.accepting(release_within="1ms"), gate.write("a.txt", "a"))
    assert "reverify" in gate.refusal("attest", "last", "--key", "holdgate.key", code=4)
