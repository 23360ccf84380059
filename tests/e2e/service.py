"""Running `holdgate serve`, and calling it over HTTP and with --server."""

import contextlib
import copy
import http.client
import json
import os
import signal
import socket
import subprocess
import urllib.parse
from typing import NamedTuple

from conftest import open_folder
from harness import ACCEPT, PATIENCE, Gate, descendants, wait_for
from servers import free_ports

ROLES = ["submitter", "runner", "reviewer", "admin"]
BOUNDARY = "boundary-7d1c"
FORM = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
QUICK = {"checks": {"malware": "off"}}
EXEMPT = {"outputs": [{"path": "**", "allow": ["code"], "oracles": "none"}]}
# Every project has these. Runs under `default` end as manual, and under `held` wait for a reviewer.
POLICIES = {
    "default": QUICK | EXEMPT,
    "held": QUICK,
    "approved": QUICK | EXEMPT | {"approval": "required"},
    "scanned": {"outputs": [{"path": "**", "allow": ["code"], "oracles": [ACCEPT]}]},
}


def form(*parts):
    """A multipart body. Each part is its name, its filename or None, and its bytes."""
    body = b""
    for name, filename, content in parts:
        named = f'name="{name}"' + ("" if filename is None else f'; filename="{filename}"')
        body += f"--{BOUNDARY}\r\nContent-Disposition: form-data; {named}\r\n\r\n".encode()
        body += content + b"\r\n"
    return body + f"--{BOUNDARY}--\r\n".encode()


def order(**fields):
    return "order", None, json.dumps(fields).encode()


def file(content=b"a", name="a.txt"):
    return "file", name, content


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self, status=200):
        assert self.status == status, self.body
        return json.loads(self.body)

    def error(self, status):
        """Its message and remedy."""
        return "{message}; {remedy}".format(**self.json(status)["error"])


def read_reply(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply(response.status, response.headers, response.read())


class Caller:
    """Somebody with a token, or with none."""

    def __init__(self, service, token=None, token_id=None):
        self.service, self.token, self.token_id = service, token, token_id
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def at(self, service):
        """The same caller, at another node."""
        caller = copy.copy(self)
        caller.service = service
        return caller

    def request(self, method, route, body=None, headers=(), **query):
        """A dict goes as JSON, and a list of bytes as that many chunks."""
        target = f"{route}?{urllib.parse.urlencode(query, doseq=True)}" if query else route
        connection = http.client.HTTPConnection(*self.service.address, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, target, json.dumps(body) if isinstance(body, dict) else body,
                               self.headers | dict(headers))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, route, **query):
        return self.request("GET", route, **query)

    def act(self, run, action, **fields):
        return self.request("POST", f"/v1/runs/{run}/{action}", fields)

    def upload(self, *parts, key=None, route="/v1/runs", **query):
        headers = FORM | ({"Idempotency-Key": key} if key else {})
        return self.request("POST", route, form(*parts), headers, **query)

    def send(self, *parts, **options):
        """Returns the id of the run, which may not have been checked yet."""
        return self.upload(*parts or [file()], **options).json(202)["run_id"]

    def send_job(self, script, **options):
        return self.send(order(command=["sh", "-c", script]), route="/v1/jobs", **options)

    def show(self, run, **query):
        return self.get(f"/v1/runs/{run}", **query).json()

    def wait(self, run):
        return self.show(run, wait="60s")

    def submit(self, *parts, **options):
        """Returns the id of the run, once it has been checked."""
        return self.wait(self.send(*parts, **options))["run_id"]

    def runs(self, **query):
        return [run["run_id"] for run in self.get("/v1/runs", **query).json()["runs"]]

    def begin(self, request_line, headers=()):
        """A socket on which the head of a request has been sent."""
        fields = {"Host": "localhost"} | self.headers | dict(headers)
        lines = [f"{request_line} HTTP/1.1", *map(": ".join, fields.items()), "", ""]
        connection = self.service.connect()
        connection.sendall("\r\n".join(lines).encode())
        return connection

    @property
    def cli(self):
        """A gate with no store, whose commands go to the service."""
        gate = copy.copy(self.service.gate)
        gate.env = gate.env | {"HOLDGATE_TOKEN": self.token, "HOLDGATE_STORE": "/dev/null/none"}
        gate.start = lambda *words: Gate.start(gate, "--server", self.service.url, *words)
        return gate


class Service:
    def __init__(self, gate, *options, command="serve"):
        self.gate, self.command, self.options = gate, command, options
        # Nodes come back on their ports, and with --url a greeting does not name the port.
        self.address = ("127.0.0.1", free_ports(1)[0] if gate.shared else 0)
        self.log_path = gate.write("service.log")
        self.nobody = Caller(self)
        self.callers = {}
        for name, keys in POLICIES.items():
            self.install(name, **keys)
            self.install(name, "other", **keys)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure or self.process.poll() is not None:
            self.kill()
        else:
            self.stop()
        self.log()

    def install(self, name, project="default", **keys):
        """Returns the policy's path."""
        return self.gate.policy(f"policies/{project}/{name}.json", **keys)[1]

    def start(self):
        """After the first time, on the same port."""
        listen = ["--listen", "{}:{}".format(*self.address)] if self.command == "serve" else []
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                [*self.gate.wrapper, self.gate.program, self.command, "--json", "--policies",
                 "policies", *listen, *self.options], cwd=self.gate.folder,
                env=self.gate.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log)
        self.gate.started.append(self.process)
        greeting = json.loads(self.process.stdout.readline())
        assert "error" not in greeting, greeting
        self.url, self.link = greeting["url"], greeting["sign_in"]
        if not self.address[1]:
            self.address = ("127.0.0.1", urllib.parse.urlsplit(self.url).port)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def frozen(self):
        """As a paused virtual machine is: the service, its workers and their jobs."""
        def signal_all(number):
            for pid in [self.process.pid, *descendants(self.process.pid)]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)

        signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            signal_all(signal.SIGCONT)

    def connect(self):
        return socket.create_connection(self.address, PATIENCE)

    def caller(self, role="admin", project="default", name=None, *options):
        """The same one each time that it is asked for."""
        words = (name or role, "--role", role, "--project", project, *options)
        if words not in self.callers:
            made = self.gate.json("token", "create", *words)
            self.callers[words] = Caller(self, made["token"], made["id"])
        return self.callers[words]

    def log(self):
        """Every whole line is JSON. A sanitizer's report would not be."""
        # libpq prints this itself if the database stops before a connection can be told not to.
        lines = [line for line in self.log_path.read_text().split("\n")[:-1]
                 if not line.startswith("WARNING:  terminating connection")]
        assert all(line.startswith("{") for line in lines), "\n".join(
            line for line in lines if not line.startswith("{"))
        return [json.loads(line) for line in lines]

    def events(self, name):
        return [line for line in self.log() if line["event"] == name]

    def await_requests(self, path, count):
        wait_for(lambda: [line["path"] for line in self.events("request")].count(path) == count)

    def metrics(self):
        lines = self.nobody.get("/metrics").body.decode().splitlines()
        samples = (line.removeprefix("holdgate_").split() for line in lines if line[0] != "#")
        return {name: float(value) for name, value in samples}

    def await_engine(self):
        wait_for(lambda: self.nobody.get("/healthz").json()["engine"] == "ready", "the engine")

    def workspaces(self):
        """Those of runs and uploads."""
        return [path for path in (self.gate.store / "work").iterdir() if path.name != "service"]


@contextlib.contextmanager
def shared_service(installed, backend=lambda gate: gate):
    """One for several tests, with a key to sign with."""
    with contextlib.closing(Gate(installed, open_folder(), None)) as gate:
        backend(gate).json("keygen")
        with Service(gate, "--key", "holdgate.key") as service:
            yield service
