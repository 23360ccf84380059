"""Registries of images and packages on loopback, each with an account of its own."""

import email
import hashlib
import http.client
import http.server
import json
import secrets
import shutil
import socket
import threading
from base64 import b64encode
from contextlib import closing

from servers import PATIENCE, TOOLS, NotInstalled, Server, free_ports


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class DockerRegistry(Server):
    user, password = "holdgate", "only-for-this-test"
    hashed = "$2b$04$5O2jmwkC2whuMpoI3ZlHPu2lHSnkE7o9VJ2l03Xcvfvqm.iv9mpFG"

    def __init__(self):
        if not shutil.which("docker-registry"):
            raise NotInstalled("Debian's package docker-registry is not installed")
        super().__init__(on_disk=False)
        port, = free_ports(1)
        self.host = f"127.0.0.1:{port}"
        (self.folder / "users").write_text(f"{self.user}:{self.hashed}\n")
        (self.folder / "config.yml").write_text(json.dumps({
            "version": "0.1", "http": {"addr": self.host},
            "auth": {"htpasswd": {"realm": "test", "path": "users"}},
            "storage": {"filesystem": {"rootdirectory": str(self.folder / "data")},
                        "delete": {"enabled": True}}}))
        self.launch([shutil.which("docker-registry"), "serve", "config.yml"],
                    lambda: is_listening(port))


class Verdaccio(Server):
    """It has no uplinks, so it knows only what is published to it."""

    def __init__(self):
        program = TOOLS.parent / "registry/node_modules/verdaccio/bin/verdaccio"
        if not program.exists():
            raise NotInstalled("verdaccio is not installed; scripts/peer-tools does that, with npm")
        super().__init__(on_disk=False)
        port, = free_ports(1)
        self.url = f"http://127.0.0.1:{port}/"
        (self.folder / "config.yaml").write_text(json.dumps({
            "storage": "data", "listen": f"127.0.0.1:{port}", "web": {"enable": False},
            "auth": {"htpasswd": {"file": "users", "algorithm": "sha1"}}, "uplinks": {},
            "packages": {"**": {"access": "$all", "publish": "$authenticated",
                                "unpublish": "$authenticated"}}}))
        self.launch([shutil.which("node"), program, "--config", self.folder / "config.yaml"],
                    lambda: is_listening(port))
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
            connection.request("PUT", "/-/user/org.couchdb.user:holdgate",
                               json.dumps({"name": "holdgate", "password": secrets.token_hex(8)}),
                               {"Content-Type": "application/json"})
            self.token = json.load(connection.getresponse())["token"]


class IndexHandler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        files = self.server.files
        page = "".join(f'<a href="/{name}#sha256={hashlib.sha256(data).hexdigest()}">{name}</a>'
                       for name, data in files.items()).encode()
        body = page if self.path.startswith("/simple/") else files.get(self.path[1:])
        self.answer(200 if body else 404, body or b"")

    def do_POST(self):
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = email.message_from_bytes(head + self.rfile.read(int(self.headers["Content-Length"])))
        part, = [part for part in form.get_payload() if part.get_filename()]
        account = b64encode(f"__token__:{self.server.token}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {account}":
            return self.answer(403)
        if part.get_filename() in [*self.server.files, *self.server.refused]:
            return self.answer(400)
        self.server.files[part.get_filename()] = part.get_payload(decode=True)
        self.answer(200)


class PythonIndex(http.server.ThreadingHTTPServer):
    """A stand-in with one project, since neither Debian nor conda-forge has an index server."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), IndexHandler)
        self.url, self.token = f"http://127.0.0.1:{self.server_port}", secrets.token_hex(12)
        self.files, self.refused = {}, []
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
