"""`holdgate mcp`, through the official SDK's client, and line by line for what that never sends."""

import base64
import contextlib
import json
import os
import shutil
import signal
import subprocess
import threading

import pytest
from conftest import open_folder
from harness import PATIENCE, SOURCE, Gate, descendants, sha256, wait_for
from service import EXEMPT, POLICIES, QUICK, Service

STATELESS = "2026-07-28"
VERSION = "io.modelcontextprotocol/protocolVersion"
META = {VERSION: STATELESS, "io.modelcontextprotocol/clientCapabilities": {}}
TOTAL = {"use": "json-schema", "with": {"schema": "total.schema.json"}}
OWN_POLICIES = {
    "total": QUICK | {"outputs": [{"path": "total.json", "oracles": [TOTAL]}]},
    "granting": QUICK | EXEMPT | {"job": {
        "command": ["sh", "/in/scripts/job.sh"], "inputs": ["scripts/job.sh=job.sh"],
        "secrets": ["KEY"]}},
}


def install(gate):
    gate.env["KEY"] = "not-a-real-key-5d41402a"
    gate.write("policies/default/total.schema.json", json.dumps(
        {"required": ["total"], "properties": {"total": {"type": "integer"}}}))
    gate.write("policies/default/job.sh", "echo done > a.txt")
    for name, keys in (POLICIES | OWN_POLICIES).items():
        gate.policy(f"policies/default/{name}.json", **keys)


class Lines:
    """A process that takes and gives lines of JSON."""

    def __init__(self, gate, *command, **env):
        self.gate = gate
        self.process = subprocess.Popen(command, cwd=gate.folder, env=gate.env | env, text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def close(self):
        assert self.process.communicate(timeout=PATIENCE)[0] == ""
        assert self.process.returncode == 0

    def write(self, line):
        print(line, file=self.process.stdin, flush=True)

    def read(self):
        hang = threading.Timer(PATIENCE, self.process.kill)
        hang.start()
        line = self.process.stdout.readline()
        hang.cancel()
        return json.loads(line)


class Model(Lines):
    def start(self, name, **arguments):
        self.write(json.dumps({"name": name, "arguments": arguments}))

    def result(self):
        while "progress" in (line := self.read()):
            assert line["progress"] < PATIENCE
        return line

    def call(self, name, **arguments):
        self.start(name, **arguments)
        result = self.result()
        assert result.get("isError") is False, result
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        return result["structuredContent"]

    def refusal(self, name, **arguments):
        self.start(name, **arguments)
        result = self.result()
        assert result.get("isError") and "structuredContent" not in result, result
        return result["content"][0]["text"]

    def run(self, script, **arguments):
        return self.call("run_job", command=["sh", "-c", script], **arguments)

    def text(self, run, path):
        return self.call("read_file", run_id=run["run_id"], path=path)["untrusted"]["text"]


@pytest.fixture(scope="module", params=[
    ("store", STATELESS), ("store", "legacy"), ("service", STATELESS), ("service", "legacy")],
    ids="-".join)
def model(request, installed):
    place, revision = request.param
    node = shutil.which("node")
    if not (node and (SOURCE / "build/tools/mcp/node_modules").exists()):
        pytest.skip("the MCP SDK's client is not installed; scripts/peer-tools does that")
    with contextlib.ExitStack() as stack:
        gate = stack.enter_context(contextlib.closing(Gate(installed, open_folder(), None)))
        install(gate)
        options, env = ["--policies", "policies"], {}
        if place == "service":
            service = stack.enter_context(Service(gate))
            options, env = ["--server", service.url], {"HOLDGATE_TOKEN": service.caller().token}
        model = stack.enter_context(contextlib.closing(Model(
            gate, node, SOURCE / "tests/mcp/client.js", revision, gate.program, "mcp", *options,
            **env)))
        greeting = model.read()
        assert greeting["revision"] == {"legacy": "2025-11-25"}.get(revision, revision)
        assert [tool["name"] for tool in greeting["tools"]] == [
            "run_job", "submit_files", "get_result", "get_logs", "read_file", "list_policies"]
        yield model


# The revision changes only the envelope, so most tests need each place just once.
in_each_place = pytest.mark.parametrize(
    "model", [("store", STATELESS), ("service", STATELESS)], indirect=True, ids="-".join)


def releases(gate, run):
    return [each for each in gate.json("show", run["run_id"])["outcomes"]
            if each["action"] == "release"]


def await_running(gate):
    return wait_for(lambda: gate.runs("--state", "running"))[0]["run_id"]


def await_state(gate, run_id, state):
    wait_for(lambda: gate.json("show", run_id)["state"] == state, state)


def test_a_model_corrects_its_job_and_reads_the_released_file(model):
    def attempt(script):
        return model.call("run_job", policy="total", command=["sh", "/in/src/job.sh"],
                          files={"src/job.sh": script, "n.txt": "42"})

    assert "total" in model.call("list_policies")["policies"]
    broken = attempt("cat n.txt")
    assert (broken["state"], broken["exit_code"], broken["releasable"]) == ("failed", 1, False)
    assert "n.txt: No such file" in broken["untrusted"]["stderr_end"]
    logs = model.call("get_logs", run_id=broken["run_id"], stream="stderr")
    assert logs["untrusted"]["text"] == broken["untrusted"]["stderr_end"]

    wrong = attempt("""echo '{"total": "many"}' > total.json""")
    finding, = wrong["untrusted"]["findings"]
    assert wrong["state"] == "artifact_rejected" and "integer" in finding["message"]
    assert "stay in quarantine" in model.refusal("read_file", run_id=wrong["run_id"],
                                                 path="total.json")

    right = attempt("""echo "{\\"total\\": $(cat /in/n.txt)}" > total.json""")
    assert right["state"] == "verified"
    assert right == model.call("get_result", run_id=right["run_id"])
    assert not releases(model.gate, right)
    for _ in range(2):
        assert json.loads(model.text(right, "total.json")) == {"total": 42}
    assert len(releases(model.gate, right)) == 1


def test_a_call_tells_its_progress_and_cancelling_it_stops_the_job(model):
    model.start("run_job", command=["sleep", "600"])
    assert model.read()["progress"] == 0
    run_id = await_running(model.gate)
    model.write('"cancel"')
    assert "thrown" in model.result()
    await_state(model.gate, run_id, "cancelled")
    assert model.call("get_result", run_id=run_id)["state"] == "cancelled"


@in_each_place
def test_a_held_run_gives_bytes_only_between_its_acceptance_and_its_withdrawal(model):
    held = model.call("submit_files", policy="held", files={"a.txt": "kept back"})
    assert held["state"] == "succeeded_unverified" and "reviewer" in held["next"]
    read = {"run_id": held["run_id"], "path": "a.txt"}
    assert "kept back" not in json.dumps([held, model.refusal("read_file", **read),
                                          model.call("get_logs", run_id=held["run_id"])])
    assert "stay in quarantine" in model.refusal(
        "run_job", command=["cat", "/in/held/a.txt"], **{"from": {"held": held["run_id"]}})
    model.start("get_result", run_id=held["run_id"], wait_seconds=PATIENCE)
    model.gate.json("review", held["run_id"], "accept", "--reason", "it is fine")
    assert model.result()["structuredContent"]["releasable"]
    assert model.text(held, "a.txt") == "kept back"
    model.gate.json("rollback", held["run_id"], "--reason", "it was not")
    assert "rolled_back" in model.refusal("read_file", **read)


@in_each_place
def test_a_job_takes_standard_input_and_an_earlier_runs_files(model):
    first = model.run("cat > a.txt", stdin="piped")
    second = model.run("tr a-z A-Z < /in/first/a.txt > b.txt",
                       **{"from": {"first": first["run_id"]}})
    assert model.text(second, "b.txt") == "PIPED"
    model.gate.json("rollback", first["run_id"], "--reason", "wrong")
    orphan = model.call("get_result", run_id=second["run_id"])
    assert not orphan["releasable"] and "withdrawn" in orphan["next"]


@in_each_place
def test_replies_are_short_and_long_files_come_in_pages(model):
    binary, text = bytes(range(256)), "a" + "€" * 6000
    run = model.run("cp /in/* .; ln -s a.txt link; seq 30000; seq 50 | split -l 1 - z",
                    files={"a.txt": text}, binary_files={"b": base64.b64encode(binary).decode()})
    assert len(json.dumps(run)) < 4000 and run["file_count"] == 52
    assert run["untrusted"]["stdout_end"].endswith("\n30000\n")
    assert model.call("get_logs", run_id=run["run_id"], offset=2)["untrusted"]["text"][0] == "2"
    first = model.call("read_file", run_id=run["run_id"], path="a.txt")
    last = model.call("read_file", run_id=run["run_id"], path="a.txt", offset=first["next_offset"])
    assert first["untrusted"]["text"] + last["untrusted"]["text"] == text
    assert "next_offset" not in last
    page = model.call("read_file", run_id=run["run_id"], path="b")
    assert base64.b64decode(page["untrusted"]["base64"]) == binary
    assert page["sha256"] == sha256(binary)
    for path in ("link", "../b", "/in/b"):
        assert "no regular file" in model.refusal("read_file", run_id=run["run_id"], path=path)


@in_each_place
def test_a_wrong_call_is_told_what_to_fix_and_records_nothing(model):
    before = model.gate.runs()
    for arguments, told in [
        ({"command": "ls -l"}, "must be a list of strings"),
        ({"command": []}, "command"),
        ({"skip": ["secret"]}, "this tool takes command, policy"),
        ({"policy": "policies/default/held.json"}, "name one of these: approved"),
        ({"files": {"../a": ""}}, "relative path"),
        ({"files": {"/a": ""}}, "relative path"),
        ({"files": {"a": "", "a/b": ""}}, "cannot write"),
        ({"files": {"a": "\0"}}, "binary_files"),
        ({"files": {f"f{n}": "" for n in range(201)}}, "up to 200 files"),
        ({"binary_files": {"a": "?"}}, "base64"),
        ({"parameters": {"schema": "../a"}}, "outside the policy's folder"),
        ({"policy": "granting", "command": [], "files": {"scripts/json.py": ""}}, "lie among"),
    ]:
        assert told in model.refusal("run_job", **{"command": ["true"]} | arguments)
    assert "nothing in files" in model.refusal("submit_files")
    assert "no submitted files" in model.refusal("submit_files", policy="approved", files={"a": ""})
    assert "is missing" in model.refusal("get_result")
    assert "give a run_id" in model.refusal("get_result", run_id="f" * 16)
    assert "from 0" in model.refusal("get_logs", run_id="last", offset=-1)
    model.start("review")
    assert "no such tool" in model.result()["thrown"]
    assert model.gate.runs() == before
    assert model.call("run_job", policy="granting", files={"data/a": ""})["releasable"]


class Wire(Lines):
    def send(self, method, number=1, meta=META, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method,
                               "params": params | {"_meta": meta}}))

    def ask(self, method, **params):
        self.send(method, **params)
        return self.read()

    def tool(self, name, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)["result"]

    def start_sleeping(self, **meta):
        self.send("tools/call", "sleeper", META | meta, name="run_job",
                  arguments={"command": ["sleep", "600"]})
        return await_running(self.gate)


@pytest.fixture
def wire(gate):
    install(gate)
    temporary = gate.folder / "tmp"
    temporary.mkdir()
    with contextlib.closing(Wire(gate, gate.program, "mcp", "--policies", "policies",
                                 "--release-to", "kept", TMPDIR=str(temporary))) as wire:
        yield wire
    assert not os.listdir(temporary)


def test_a_wrong_message_gets_the_protocols_error(wire):
    for line, code in [("{", -32700), ("[]", -32600), ('{"id": 1, "method": "ping"}', -32600),
                       (" " * (17 << 20), -32600)]:
        wire.write(line)
        assert wire.read()["error"]["code"] == code
    assert wire.ask("tools/list", meta={})["error"]["code"] == -32602
    assert wire.ask("tools/list", meta={VERSION: STATELESS})["error"]["code"] == -32602
    assert wire.ask("resources/list")["error"]["code"] == -32601
    error = wire.ask("tools/list", meta=META | {VERSION: "1900-01-01"})["error"]
    assert (error["code"], error["data"]["supported"]) == (-32022, [STATELESS])
    for asked, agreed in [("2025-06-18", "2025-06-18"), ("1900-01-01", "2025-11-25")]:
        result = wire.ask("initialize", meta={}, protocolVersion=asked)["result"]
        assert result["protocolVersion"] == agreed
    assert wire.ask("ping", meta={})["result"] == {}


def test_calls_go_on_side_by_side_and_one_that_dies_is_answered(wire):
    wire.start_sleeping(progressToken=7)
    first, second = wire.read()["params"], wire.read()["params"]
    assert first["progressToken"] == 7 and first["progress"] < second["progress"]
    call = int(subprocess.check_output(["pgrep", "--parent", str(wire.process.pid)]))
    wire.send("tools/call", name="list_policies")
    while "id" not in (answer := wire.read()):
        pass
    assert answer["id"] == 1 and not answer["result"]["isError"]
    os.kill(call, signal.SIGKILL)
    while "id" not in (answer := wire.read()):
        pass
    assert answer["id"] == "sleeper" and "died" in answer["result"]["content"][0]["text"]
    assert not descendants(wire.process.pid)


def test_the_end_of_the_input_cancels_what_is_at_work(wire):
    run_id = wire.start_sleeping()
    wire.process.stdin.close()
    wire.process.stdin = None
    assert wire.process.wait(PATIENCE) == 0
    assert wire.gate.json("show", run_id)["state"] == "cancelled"


def test_a_model_sees_only_its_own_runs_and_the_operator_can_keep_their_files(wire):
    gate = wire.gate
    other = gate.run("echo a > a.txt", "--policy", "policies/default/default.json")["run_id"]
    for name, more in [("get_result", {}), ("get_logs", {}), ("read_file", {"path": "a.txt"})]:
        assert "not made through" in wire.tool(name, run_id=other, **more)["content"][0]["text"]
    own = wire.tool("submit_files", files={"a.txt": "mine"})["structuredContent"]["run_id"]
    page = wire.tool("read_file", run_id=own, path="a.txt")["structuredContent"]
    assert (gate.folder / page["released_to"] / "a.txt").read_text() == "mine"
    assert gate.json("show", own)["authority"]["actor"].startswith("mcp:")


def test_a_run_that_passes_goes_to_its_automatic_destination(gate):
    site = {"publish": ["sh", "-c", 'cp "$HOLDGATE_OUT/a.txt" "$HOLDGATE_ATTESTATION" ../..'],
            "attestation": "slsa-vsa", "automatic": True}
    for name, keys in {"default": EXEMPT, "held": {}}.items():
        gate.policy(f"policies/default/{name}.json", **QUICK, **keys, destinations={"site": site})
    gate.json("keygen", "site")
    with contextlib.closing(Wire(gate, gate.program, "mcp", "--policies", "policies",
                                 "--key", "site.key", CI="true")) as wire:
        wire.tool("submit_files", policy="held", files={"a.txt": "held"})
        assert not (gate.folder / "a.txt").exists()
        reply = wire.tool("run_job", command=["sh", "-c", "echo '##[x]' | tee a.txt"])
    assert reply["structuredContent"]["untrusted"]["stdout_end"] == "##[x]\n"
    assert (gate.folder / "a.txt").read_text() == "##[x]\n"
    assert (gate.folder / "attestation.intoto.jsonl").exists()
    assert gate.json("show", "last")["outcomes"][-1]["actor"] == "policy"


def test_it_does_not_start_without_safe_policies(gate):
    assert "either --policies" in gate.refusal("mcp")
    assert "holds no policy" in gate.refusal("mcp", "--policies", "policies")
    gate.policy("policies/default.json", job={"secrets": ["KEY"]})
    assert "to any command" in gate.refusal("mcp", "--policies", "policies")
