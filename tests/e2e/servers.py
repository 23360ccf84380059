"""PostgreSQL and S3 servers on loopback, for the tests, scripts/cluster and bench/cluster."""

import contextlib
import hashlib
import hmac
import http.client
import json
import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).resolve().parents[2] / "build/tools/bin"
MEMORY = Path("/dev/shm")
PATIENCE = 120
BUCKET = "quarantine"
REGION = "us-east-1"


class NotInstalled(Exception):
    pass


def free_ports(count: int) -> list[int]:
    """Below the kernel's own range, or a client could take one while its server restarts."""
    found: set[int] = set()
    for _ in range(100 * count):
        port = 10000 + secrets.randbelow(20000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            found.add(port)
        if len(found) == count:
            return list(found)
    raise RuntimeError("there are no free ports")


class Server:
    """A process with a folder of its own. Closing it ends the one and removes the other."""

    stop_signal = signal.SIGKILL

    def __init__(self, on_disk: bool) -> None:
        # On a disk, making and removing the tables of each test takes as long as the test.
        in_memory = not on_disk and MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 4 << 30
        self.folder = Path(tempfile.mkdtemp(prefix=f"holdgate-{type(self).__name__.lower()}-",
                                            dir=MEMORY if in_memory else None))
        self.process: subprocess.Popen[bytes] | None = None

    def launch(self, command: Sequence[object], is_ready: Callable[[], bool],
               env: Mapping[str, str] | None = None, **options: Any) -> None:
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output,
                stderr=output, env={"HOME": str(self.folder), **(env or {})},
                start_new_session=True, **options)
        deadline = time.monotonic() + PATIENCE
        try:
            while not is_ready():
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-4000:]}")
                time.sleep(0.05)
        except BaseException:
            self.close()
            raise

    def stop(self) -> None:
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(PATIENCE)

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # with no checkpoint, so the next start recovers as from a crash

    def __init__(self, on_disk: bool = False) -> None:
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not found:
            raise NotInstalled("PostgreSQL is not installed; Debian's package is postgresql")
        super().__init__(on_disk)
        self.programs, self.flushes = found[-1].parent, on_disk
        self.port, = free_ports(1)
        self.password = secrets.token_hex(12)
        self.identity: dict[str, Any] = {}
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            user = pwd.getpwnam("nobody")
            self.identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        # Like most real ones, and unlike SQLite, this locale knows the cases of all letters.
        subprocess.run([self.programs / "initdb", "--no-sync", "--username=holdgate", "--auth=md5",
                        "--locale=C.UTF-8", "--pwfile=password", "data"], check=True,
                       cwd=self.folder, stdout=subprocess.DEVNULL, **self.identity)
        self.start()

    def start(self) -> None:
        def is_ready() -> bool:
            return subprocess.run([self.programs / "pg_isready", "-q", "-d", self.url()],
                                  check=False).returncode == 0

        self.launch([self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port,
                     "-k", "", "-N", 200, f"--fsync={self.flushes}"], is_ready, **self.identity)

    def url(self, schema: str | None = None, port: int | None = None) -> str:
        options = f"?options=-csearch_path%3D{schema}" if schema else ""
        return (f"postgresql://holdgate:{self.password}@127.0.0.1:{port or self.port}/postgres"
                + options)

    def sql(self, script: str, schema: str | None = None) -> list[str]:
        """Returns the rows, with | between their columns."""
        return subprocess.check_output(
            [self.programs / "psql", "-XqAt", "-vON_ERROR_STOP=1", "-h127.0.0.1", f"-p{self.port}",
             "postgres", "holdgate"], input=script, text=True, timeout=PATIENCE,
            env={"PGPASSWORD": self.password, "PGOPTIONS": f"-csearch_path={schema or 'public'}"}
        ).splitlines()

    def new_schema(self) -> str:
        name = f"s{secrets.token_hex(6)}"
        self.sql(f"CREATE SCHEMA {name}")
        return name


class S3(Server):
    """It has one bucket. Its own client shares no code with Holdgate's."""

    program_name = ""

    def __init__(self, on_disk: bool) -> None:
        self.program = TOOLS / self.program_name
        if not self.program.exists():
            raise NotInstalled(f"{self.program_name} is not installed; scripts/peer-tools does "
                               "that, with micromamba")
        super().__init__(on_disk)
        self.port, *self.other_ports = free_ports(8)
        self.key_id, self.secret = f"AK{secrets.token_hex(8).upper()}", secrets.token_hex(20)

    def environment(self, port: int | None = None) -> dict[str, str]:
        return {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port or self.port}",
                "AWS_ACCESS_KEY_ID": self.key_id, "AWS_SECRET_ACCESS_KEY": self.secret}

    def sign(self, method: str, path: str, query: str, body: bytes) -> dict[str, str]:
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        digest = hashlib.sha256(body).hexdigest()
        headers = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": digest,
                   "x-amz-date": now}
        names, scope = ";".join(headers), f"{now[:8]}/{REGION}/s3/aws4_request"
        request = "\n".join([method, path, query, *map(":".join, headers.items()), "", names,
                             digest])
        signed = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
        key = f"AWS4{self.secret}".encode()
        for part in [*scope.split("/"), signed]:
            key = hmac.digest(key, part.encode(), "sha256")
        return headers | {"authorization": f"AWS4-HMAC-SHA256 Credential={self.key_id}/{scope}, "
                                           f"SignedHeaders={names}, Signature={key.hex()}"}

    def request(self, method: str, key: str = "", body: bytes = b"",
                query: Mapping[str, str] | None = None) -> bytes:
        path = urllib.parse.quote(f"/{BUCKET}/{key}".rstrip("/"))
        words = urllib.parse.urlencode(sorted((query or {}).items()), quote_via=urllib.parse.quote)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, f"{path}?{words}".rstrip("?"), body,
                               self.sign(method, path, words, body))
            reply = connection.getresponse()
            if reply.status >= 300:
                raise ConnectionError(f"{method} {path}: {reply.status} {reply.read()!r}")
            return reply.read()

    def keys(self, prefix: str) -> list[str]:
        found: list[str] = []
        query = {"list-type": "2", "prefix": prefix}
        for _ in range(1000):
            page = self.request("GET", query=query).decode()
            found += re.findall("<Key>(.*?)</Key>", page)
            if "<IsTruncated>true" not in page:
                break
            query["continuation-token"], = re.findall("<NextContinuationToken>(.*?)<", page)
        return found

    def can_store(self) -> bool:
        with contextlib.suppress(OSError):
            self.request("PUT")
        with contextlib.suppress(OSError):
            self.request("PUT", "ready", b"ready")
            return True
        return False


class Minio(S3):
    program_name = "minio"

    def __init__(self, on_disk: bool = False) -> None:
        super().__init__(on_disk)
        self.launch(
            [self.program, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", "data"],
            self.can_store,
            {"MINIO_ROOT_USER": self.key_id, "MINIO_ROOT_PASSWORD": self.secret,
             "MINIO_UPDATE": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_BROWSER": "off",
             "MINIO_SCANNER_SPEED": "slowest"})


class Seaweed(S3):
    program_name = "weed"

    def __init__(self, on_disk: bool = False) -> None:
        super().__init__(on_disk)
        (self.folder / "s3.json").write_text(json.dumps({"identities": [{
            "name": "holdgate", "actions": ["Admin", "Read", "Write", "List"],
            "credentials": [{"accessKey": self.key_id, "secretKey": self.secret}]}]}))
        names = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer")
                 for kind in ("", ".grpc")]
        self.launch(
            [self.program, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3",
             "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false",
             "-master.peers=none", "-master.volumeSizeLimitMB=256", "-volume.max=32",
             "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
             *(f"{name}={port}" for name, port in zip(names, [self.port, *self.other_ports]))],
            self.can_store, {"TMPDIR": str(self.folder)})


class Node(Server):
    """`holdgate serve` or `holdgate worker`, on the store that `env` names."""

    stop_signal = signal.SIGTERM

    def __init__(self, command: Sequence[object], env: Mapping[str, str]) -> None:
        def greeting() -> list[str]:
            return re.findall(r'^\{.*"sign_in".*\}$', (self.folder / "log").read_text(), re.M)

        super().__init__(on_disk=True)
        self.launch([*command, "--json", "--store", "store", "--drain", "5s"],
                    lambda: bool(greeting()), env)
        self.url, self.link = map(json.loads(greeting()[0]).get, ["url", "sign_in"])


def own_environment() -> dict[str, str]:
    """Without whatever could point a node at a store or a bucket that is somebody's real one."""
    return {name: value for name, value in os.environ.items() if not is_of_a_store(name)}


def is_of_a_store(variable: str) -> bool:
    return bool(re.fullmatch("AWS_.*|PG.*|HOLDGATE_(LEDGER|BLOBS|STORE|SERVER|TOKEN)", variable))
