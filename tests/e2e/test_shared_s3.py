"""The S3 client, against two servers, and through a proxy that spoils what it says and hears."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import descendants, sha256
from jobs import LINGER
from service import Service, file
from shared import add_node, empty_cache
from stores import assert_sound, policy, submit_text
from test_service_life import await_sleepers

each_server = pytest.mark.parametrize("s3", ["minio", "seaweed"], indirect=True)
DAY_MS = 86_400_000


@pytest.fixture
def node(gate, store, s3_proxy):
    return store.join(gate, s3_port=s3_proxy.port)


def released(gate, run):
    """The files of a run, as a node with nothing cached gets them."""
    empty_cache(gate)
    gate.json("release", run, "--to", f"out-{run}")
    return {path.name: path.read_bytes() for path in (gate.folder / f"out-{run}").iterdir()}


def submit_large(gate):
    """It is over two parts long, and no two parts are alike."""
    words = random.Random(1).choices([f"word{n}\n" * 500 for n in range(10)], k=6000)
    content = gate.write("large.txt", "".join(words)).read_bytes()
    return gate.start("submit", "--json", *policy(gate), "large.txt"), content


@each_server
def test_a_large_blob_goes_in_parts_and_a_garbled_part_goes_again(node, s3, s3_proxy):
    spoilt = s3_proxy.spoil("garble_request", "partNumber=2", 1)
    process, content = submit_large(node)
    run = node.report_of(process)["run_id"]
    assert spoilt and sum("partNumber" in path for _, path in s3_proxy.requests) == 4
    assert s3.request("GET", *node.shared.keys(content)) == content
    assert released(node, run) == {"large.txt": content}


@each_server
def test_a_lost_answer_to_the_last_step_of_a_large_blob_is_no_failure(node, s3_proxy):
    spoilt = s3_proxy.spoil("lose_reply", "POST .*uploadId", 1)
    process, _ = submit_large(node)
    assert node.report_of(process)["state"] == "manual" and spoilt
    assert_sound(node)


def test_a_large_blob_that_fails_leaves_no_parts(node, s3, s3_proxy):
    s3_proxy.spoil("fail", "partNumber=2")
    done = node.finish(submit_large(node)[0])
    assert done.returncode == 70 and "503 SlowDown" in done.stderr
    assert node.shared.schema not in s3.request("GET", query={"uploads": ""}).decode()
    assert node.runs() == []


@each_server
def test_a_tree_and_a_prefix_that_needs_escaping(node):
    node.env["HOLDGATE_BLOBS"] += "/a b+c=é/"
    files = {f"{n}.txt": b"x" * n for n in range(40)}
    for name, content in files.items():
        node.write(f"tree/{name}", content)
    assert released(node, node.submit(*policy(node), "tree")["run_id"]) == files
    assert all("/a b+c=é/" in key for key in node.shared.keys())
    node.json("gc")
    assert_sound(node)


@each_server
def test_the_server_refuses_bytes_that_were_garbled_on_the_way(node, s3_proxy):
    node.write("a.txt", "precious")
    s3_proxy.spoil("garble_request", f"PUT .*{sha256(b'precious')}")
    assert "answered 400" in node.refusal("submit", *policy(node), "a.txt", code=70)
    assert (node.runs(), node.shared.keys(b"precious")) == ([], [])


@each_server
def test_bytes_that_come_back_garbled_are_not_released_or_cached(node, s3_proxy):
    run = submit_text(node, "precious", *policy(node))
    empty_cache(node)
    s3_proxy.spoil("garble_reply", f"GET .*{sha256(b'precious')}")
    assert "damaged" in node.refusal("release", run, "--to", "out", code=70)
    assert not (node.folder / "out").exists()
    assert not [path for path in (node.store / "cache").rglob("*")
                if path.is_file() and path.read_bytes().startswith(b"precio")]
    s3_proxy.heal()
    assert released(node, run) == {"a.txt": b"precious"}


@pytest.mark.parametrize("fault", ["fail", "hang", "lose_reply", "garble_reply"])
def test_a_passing_fault_is_ridden_out(node, s3_proxy, fault):
    node.env["HOLDGATE_LEASE"] = "1s"
    spoilt = s3_proxy.spoil(fault, "PUT", 1)
    run = submit_text(node, "precious", *policy(node))
    spoilt_too = s3_proxy.spoil(fault, "GET", 1)
    assert released(node, run) == {"a.txt": b"precious"} and spoilt and spoilt_too


def test_an_audit_does_not_take_an_outage_for_damage(node, s3_proxy):
    submit_text(node, "precious", *policy(node))
    spoilt = s3_proxy.spoil("fail")
    assert "503 SlowDown" in node.refusal("audit", code=70)
    assert len(spoilt) == 4


@each_server
def test_orphans_go_after_their_grace_however_many_pages_they_are_listed_on(node, s3, s3_proxy):
    run = submit_text(node, "kept", *policy(node))
    named, folder, now = node.shared.keys(), node.shared.folder(), int(1000 * time.time())
    young = [f"{folder}{n:064x}.{now - DAY_MS // 2}.00000000" for n in range(1000)]
    old = [f"{folder}{digest}.{now - 2 * DAY_MS}.00000000"
           for digest in ("0" * 64, "f" * 64, sha256(b"kept"))]
    foreign = [f"{folder}notes.1.txt", old[0].replace(folder, f"{node.shared.schema}/other/")]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: s3.request("PUT", key), young + old + foreign))
    node.json("gc", "--dry-run")
    assert not [path for method, path in s3_proxy.requests if method == "DELETE"]
    node.json("gc")
    assert [path for _, path in s3_proxy.requests if "continuation-token" in path]
    assert set(node.shared.keys()) == {*named, *young, *foreign}
    assert released(node, run) == {"a.txt": b"kept"}


@pytest.mark.parametrize("s3, harm", [("minio", "DELETE"), ("seaweed", "DELETE"), ("minio", "PUT")],
                         indirect=["s3"])
def test_an_audit_finds_a_bad_object_and_a_node_with_no_copy_repairs_it(node, s3, harm):
    run = submit_text(node, "precious", *policy(node))
    s3.request(harm, *node.shared.keys(b"precious"))
    fault, = node.json("audit", code=1)["faults"]
    assert run in json.dumps(fault)
    empty_cache(node)
    submit_text(node, "precious", *policy(node))
    assert_sound(node)


@each_server
def test_a_running_node_follows_its_credentials_file(node, s3):
    def rotate(secret):
        node.write("new", f"[default]\naws_access_key_id = other\n[gate]\naws_access_key_id="
                          f"{s3.key_id}\r\naws_secret_access_key = {secret}\n").rename(path)

    path = node.folder / "credentials"
    del node.env["AWS_ACCESS_KEY_ID"], node.env["AWS_SECRET_ACCESS_KEY"]
    node.env |= {"AWS_SHARED_CREDENTIALS_FILE": str(path), "AWS_PROFILE": "gate"}
    rotate("one-that-has-expired")
    with Service(node) as service:
        admin = service.caller()
        assert "cannot use its bucket" in admin.upload(file()).error(503)
        rotate(s3.secret)
        assert admin.wait(admin.send())["state"] == "manual"
    assert "403 SignatureDoesNotMatch" in service.log_path.read_text()


def test_no_secret_is_in_a_log_a_reply_a_job_or_an_argument(node, s3, s3_proxy, database_proxy):
    node.shared.join(node, database_port=database_proxy.port, s3_port=s3_proxy.port)
    given = add_node(node, "given")
    options = [word for name in ("ledger", "blobs")
               for word in (f"--{name}", given.env.pop(f"HOLDGATE_{name.upper()}"))]
    with Service(given, *options) as service:
        made = node.json("token", "create", "admin", "--role", "admin")
        admin = service.nobody
        admin.headers = {"Authorization": f"Bearer {made['token']}"}
        job = admin.send_job(f"env; cat /proc/*/environ /proc/*/cmdline; {LINGER}")
        await_sleepers(service)
        seen = [Path(f"/proc/{pid}/cmdline").read_bytes()
                for pid in [service.process.pid, *descendants(service.process.pid)]]
        seen += [admin.act(job, "cancel").body, admin.get(f"/v1/runs/{job}/logs").body,
                 admin.get(f"/v1/runs/{job}", records="true").body]
        assert b"PATH=" in seen[-2]
        s3_proxy.spoil("fail")
        seen += [admin.upload(file()).body, node.call("audit").stderr.encode()]
        database_proxy.is_down = True
        seen += [admin.get("/v1/runs").body, node.call("list").stderr.encode()]
        database_proxy.is_down = False
    seen += [service.log_path.read_bytes(), node.call("doctor").stdout.encode()]
    for secret in (s3.key_id, s3.secret, node.shared.postgres.password):
        assert not [text for text in seen if secret.encode() in text]


@pytest.mark.parametrize("password", ["hunter2@x", "hunter2/x", "hunter2%zz", "hunter2"])
def test_a_wrong_or_badly_escaped_password_is_not_quoted(node, password):
    url = node.env["HOLDGATE_LEDGER"]
    node.env["HOLDGATE_LEDGER"] = url.replace(node.shared.postgres.password, password)
    done = node.call("list")
    assert done.returncode == (70 if password == "hunter2" else 64)
    assert "hunter2" not in done.stdout + done.stderr
