"""Running the OpenID Connect provider of tests/provider, and being its users."""

import contextlib
import http.client
import json
import re
import shutil
import subprocess
import tempfile
import urllib.parse
from http.cookies import SimpleCookie
from pathlib import Path

import pytest
from harness import PATIENCE, SOURCE, wait_for
from service import Reply

SECRET = "a secret: 100%"


class Provider:
    def __init__(self, key_id="first", posing_as=None):
        if not (shutil.which("node") and (SOURCE / "build/tools/provider/node_modules").exists()):
            pytest.skip("oidc-provider is not installed; scripts/peer-tools does that")
        self.port, self.posing_as = 0, posing_as
        self.start(key_id)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self, key_id):
        """With new keys, and after the first time on the same port."""
        self.log = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen(
            ["node", SOURCE / "tests/provider/provider.js", str(self.port), key_id,
             *filter(None, [self.posing_as])], stdout=self.log)
        wait_for(lambda: self.process.poll() is not None or self.printed("http://.*"))
        self.url, = self.printed("http://.*")
        self.port = urllib.parse.urlsplit(self.url).port

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.log.close()

    def printed(self, pattern):
        return re.findall(f"^{pattern}$", Path(self.log.name).read_text(), re.M)

    def request(self, method, url, body=None, headers=()):
        connection = http.client.HTTPConnection("localhost", self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, url.removeprefix(self.url), body, dict(headers))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def token(self, alg="RS256", **claims):
        """As a CI gives one to a job."""
        form = {"grant_type": "client_credentials", "client_id": "ci", "client_secret": "ci",
                "resource": "urn:any", "alg": alg, "claims": json.dumps(claims)}
        return self.request("POST", "/token", urllib.parse.urlencode(form), {
            "Content-Type": "application/x-www-form-urlencoded"}).json()["access_token"]

    def log_in(self, url, **claims):
        """Does what a browser would, and returns the query that it is sent back with."""
        jar = SimpleCookie()
        while url.startswith(("/", self.url)):
            if "/interaction/" in url:
                url += "?" + urllib.parse.urlencode({"claims": json.dumps(claims)})
            cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in jar.items())
            reply = self.request("GET", url, headers={"Cookie": cookies})
            assert reply.status == 303, reply
            for line in reply.headers.get_all("Set-Cookie", []):
                jar.load(line)
            url = reply.headers["Location"]
        return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(url).query))
