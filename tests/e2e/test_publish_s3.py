"""Releasing to a bucket, on the tests' own MinIO."""

import json
import secrets

import pytest
from harness import sha256, wait_for
from servers import BUCKET
from service import EXEMPT, QUICK, Service
from stores import assert_sound, policy, submit_text

MANIFEST, CLAIM = "holdgate-manifest.json", ".holdgate-claim.json"
REMOVE = ["--reason", "wrong", "--remove"]


class Prefix:
    def __init__(self, s3):
        self.s3, self.name = s3, f"site{secrets.token_hex(4)}"
        self.url = f"s3://{BUCKET}/{self.name}"

    def put(self, key, content):
        self.s3.request("PUT", f"{self.name}/{key}", content)

    def objects(self):
        return {key.removeprefix(f"{self.name}/"): self.s3.request("GET", key)
                for key in self.s3.keys(f"{self.name}/")}

    def files(self):
        """All but the manifest and the claim. With a manifest, they are as it says."""
        objects = self.objects()
        manifest = json.loads(objects.pop(MANIFEST, '{"files": []}'))
        assert all(sha256(objects[file["path"]]) == file["sha256"]
                   for file in manifest["files"] if file["kind"] == "file")
        return {key: content for key, content in objects.items() if key != CLAIM}


@pytest.fixture
def prefix(gate, s3, s3_proxy):
    gate.env |= s3.environment(s3_proxy.port)
    return Prefix(s3)


def submit(gate, name, files):
    for path, content in files.items():
        gate.write(f"{name}/{path}", content)
    return gate.submit(*policy(gate), name)["run_id"]


def state(gate, run):
    return "".join(each["state"] for each in gate.json("show", run)["publications"])


def test_a_folder_is_published_replaced_and_withdrawn(gate, prefix, s3_proxy):
    def writes():
        made = [path.rpartition("/")[2] for verb, path in s3_proxy.requests if verb != "GET"]
        s3_proxy.requests.clear()
        return made

    first = {"a.txt": b"one", "deep/ü +%?.txt": b"odd", "empty.txt": b"",
             "large.txt": b"a line of it\n" * 700_000}
    gate.write("first/a.txt").with_name("link.txt").symlink_to("a.txt")
    old = submit(gate, "first", first)
    first["link.txt"] = b"one"
    prefix.put("theirs.txt", b"theirs"), prefix.put("a.txt", b"older")
    assert "other bytes as a.txt" in gate.refusal("release", old, "--to", prefix.url, code=70)
    assert state(gate, old) == "absent" and writes() == []

    report = gate.json("release", old, "--to", f"{prefix.url}/", "--replace")
    assert report["outcomes"][-1]["destination"] == prefix.url
    made = writes()
    assert (made[0], made[-1]) == (CLAIM, MANIFEST)
    assert prefix.files() == first | {"theirs.txt": b"theirs"}
    assert gate.json("release", old, "--to", prefix.url)["version"] == report["version"]
    assert writes() == []
    prefix.s3.request("DELETE", f"{prefix.name}/empty.txt")
    gate.json("release", old, "--to", prefix.url)
    assert prefix.files() == first | {"theirs.txt": b"theirs"}

    second = {"a.txt": b"two", "empty.txt": b"", "b.txt": b"b"}
    new = submit(gate, "second", second)
    assert f"another release, of run {old}" in gate.refusal("release", new, "--to", prefix.url,
                                                            code=70)
    gate.json("release", new, "--to", prefix.url, "--replace")
    assert "has kept 1 of its files" in gate.json("rollback", old, *REMOVE, code=4)["kept"][0]
    assert prefix.files() == second | {"theirs.txt": b"theirs"}

    prefix.put("b.txt", b"edited"), writes()
    assert "had changed and stayed" in gate.json("rollback", new, *REMOVE, code=4)["kept"][0]
    assert writes()[0] == MANIFEST
    assert prefix.files() == {"theirs.txt": b"theirs", "b.txt": b"edited"}
    prefix.s3.request("DELETE", f"{prefix.name}/b.txt")
    for run in (new, old):
        assert gate.json("rollback", run, *REMOVE)["removed"] == [prefix.url]
    assert prefix.objects() == {"theirs.txt": b"theirs"}
    assert_sound(gate)


def test_what_a_bucket_cannot_take_is_refused(gate, prefix):
    for url in ["s3://", "s3://a b", f"{prefix.url}/../up", f"{prefix.url}//a"]:
        assert "not s3://BUCKET/PREFIX" in gate.refusal("submit", "--release-to", url, "signatures")
    run = submit(gate, "named", {MANIFEST: "{}"})
    assert "can be named" in gate.refusal("release", run, "--to", prefix.url, code=70)

    # A claim that somebody has planted leads nowhere.
    inner = f"{prefix.url}/inner"
    prefix.put("outside.txt", b"a")
    prefix.put(f"inner/{CLAIM}", json.dumps({"run_id": "x", "files": [
        {"path": "../outside.txt", "kind": "file", "sha256": sha256(b"a")}]}).encode())
    run = submit(gate, "plain", {"a.txt": "a"})
    assert "another release" in gate.refusal("release", run, "--to", inner, code=70)
    gate.json("release", run, "--to", inner, "--replace")
    assert prefix.objects()["outside.txt"] == b"a"


def test_of_two_that_find_a_prefix_free_one_gets_it(gate, prefix, s3_proxy):
    def claim_first(request):
        if request.command == "PUT":
            prefix.put(CLAIM, b'{"run_id": "another", "files": []}')

    run = submit(gate, "plain", {"a.txt": "a"})
    s3_proxy.choose_fault = claim_first
    assert "has just taken it" in gate.refusal("release", run, "--to", prefix.url, code=70)
    assert (state(gate, run), prefix.files()) == ("absent", {})
    prefix.s3.request("DELETE", f"{prefix.name}/{CLAIM}")
    s3_proxy.spoil("lose_reply", "PUT", times=1)
    gate.json("release", run, "--to", prefix.url)
    assert prefix.files() == {"a.txt": b"a"}


def test_the_helper_alone_keeps_to_the_terms_of_a_command(gate, prefix):
    gate.program = gate.prefix / "libexec/holdgate/holdgate-s3"
    gate.write("out/a.txt", "a"), gate.write("signed", "words")
    gate.write("manifest", json.dumps({"run_id": "r", "files": [
        {"path": "a.txt", "kind": "file", "size": 1, "sha256": sha256(b"a")}]}))
    assert "usage" in gate.call("check", prefix.url).stderr
    gate.env |= {"HOLDGATE_OUT": "out", "HOLDGATE_MANIFEST": "manifest",
                 "HOLDGATE_ATTESTATION": "signed"}
    assert [gate.call(verb, prefix.url).returncode for verb in ("check", "publish")] == [1, 0]
    assert prefix.files() == {"a.txt": b"a", "holdgate-attestation.intoto.jsonl": b"words"}
    assert gate.call("check", prefix.url).stdout == f"{prefix.url}\n"
    assert gate.call("withdraw", prefix.url).returncode == 0 and prefix.objects() == {}


def test_an_attestation_can_follow_the_files_and_is_withdrawn_with_them(gate, prefix):
    gate.json("keygen")
    run = submit(gate, "plain", {"a.txt": "a"})
    gate.json("release", run, "--to", prefix.url)
    gate.json("release", run, "--to", prefix.url, "--attest", "slsa-vsa", "--key", "holdgate.key")
    gate.write("signed", prefix.files()["holdgate-attestation.intoto.jsonl"])
    gate.json("verify", "--key", "holdgate.pub", "--attestation", "signed", "plain")
    gate.json("rollback", run, *REMOVE)
    assert prefix.objects() == {}


def test_a_failure_part_way_is_unknown_and_a_recall_clears_it_up(gate, prefix, s3_proxy):
    run = submit(gate, "plain", {"a.txt": "a"})
    s3_proxy.spoil("garble_reply", "GET .*a.txt")
    assert "did not read back" in gate.refusal("release", run, "--to", prefix.url, code=70)
    assert state(gate, run) == "unknown" and set(prefix.objects()) == {CLAIM, "a.txt"}
    assert "other bytes" in gate.refusal("release", run, "--to", prefix.url, code=70)
    assert state(gate, run) == "unknown"
    s3_proxy.heal()
    assert gate.json("rollback", run, *REMOVE)["removed"] == [prefix.url]
    assert prefix.objects() == {}


def test_holdgate_is_killed_after_each_write_to_the_bucket(gate, prefix, s3_proxy):
    def kill_after(count, *arguments):
        """Returns whether it made so many."""
        def choose(request):
            if len(writes) >= count:
                return "hang"
            writes.extend([request.path] * (request.command != "GET"))
            if len(writes) == count:
                process.kill(), process.wait()

        writes, s3_proxy.choose_fault = [], choose
        process = gate.start(*arguments)
        was_killed = gate.finish(process).returncode != 0
        # The last request is still on its way.
        wait_for(lambda: not was_killed or (arguments[0] == "release") == bool(
            prefix.s3.keys(writes[-1].removeprefix(f"/{BUCKET}/"))))
        s3_proxy.heal()
        return was_killed

    for step in (1, 2, 3):
        run = submit(gate, "plain", {"a.txt": "a"})
        assert kill_after(step, "release", run, "--to", prefix.url)
        assert state(gate, run) == "unknown" and (MANIFEST in prefix.objects()) == (step == 3)
        gate.json("release", run, "--to", prefix.url)
        assert state(gate, run) == "published" and prefix.files() == {"a.txt": b"a"}
        assert kill_after(step + (step > 1), "rollback", run, *REMOVE)
        assert state(gate, run) == "published" and MANIFEST not in prefix.objects()
        gate.json("rollback", run, *REMOVE)
        assert state(gate, run) == "recalled" and prefix.objects() == {}


@pytest.mark.any_backend
def test_a_client_brings_its_own_credentials_or_names_a_destination(gate, s3):
    prefix, endpoint = Prefix(s3), {"AWS_ENDPOINT_URL": s3.environment()["AWS_ENDPOINT_URL"]}
    gate.env |= s3.environment()
    access = {"secrets": ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "env": endpoint}
    with Service(gate) as service:
        service.install("default", **QUICK, **EXEMPT, destinations={
            "each": {"to": f"{prefix.url}/${{run}}", **access},
            "latest": {"to": f"{prefix.url}/latest", "replace": True, **access}})
        client = service.caller("admin").cli
        del client.env["AWS_ACCESS_KEY_ID"], client.env["AWS_SECRET_ACCESS_KEY"]
        run = submit_text(client, "one")
        own = f"{prefix.url}/own"
        assert "only the destinations" in client.refusal("release", run, "--publish", own)
        assert "no credentials" in client.refusal("release", run, "--to", own, code=70)
        assert client.runs("--released") == [] and prefix.objects() == {}

        client.json("release", run, "--publish", "each", "--publish", "latest")
        submit_text(client, "two", "--publish", "latest")
        client.env |= s3.environment()
        place = client.json("release", run, "--to", own)["outcomes"][-1]["destination"]
        assert place.endswith(f":{own}")
        assert {key: content for key, content in prefix.objects().items() if "a.txt" in key} == {
            f"{run}/a.txt": b"one", "latest/a.txt": b"two", "own/a.txt": b"one"}
        recall = client.json("rollback", run, *REMOVE, code=4)
        assert (recall["kept"], len(recall["removed"])) == ([place], 2)
        assert [key for key in prefix.objects() if "a.txt" in key] == ["latest/a.txt", "own/a.txt"]
        assert "rolled_back" in client.refusal("release", run, "--to", f"{own}2", code=1)
