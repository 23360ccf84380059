"""Rules that look inside requests, and credentials that the job never holds, against mocks."""

import base64
import contextlib
import gzip
import hashlib
import io
import json
import subprocess
import tarfile

import pytest
from harness import sha256
from jobs import PYTHON, Handler, Mock, assert_blocked, assert_verified, needs, run, stdout
from test_job_images import Layout

TOKEN = "v4lue-that-the-job-never-sees"
BASIC = base64.b64encode(f"git:{TOKEN}".encode()).decode()
STATUS = "curl -s -o /dev/null -w '%{http_code} '"


class Guarded(Handler):
    """Demands the token, serves `files`, and has several ways to give the token away."""

    protocol_version = "HTTP/1.1"

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def drip(self, body):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        for byte in body:
            self.wfile.write(b"1\r\n%c\r\n" % byte)
        self.wfile.write(b"0\r\nLast: %s\r\n\r\n" % body)

    def answer(self):
        given = self.headers["Authorization"] or self.headers["X-Key"]
        self.server.requests.append((self.command, self.path, self.read_body(), self.headers))
        path, echo = self.path.partition("?")[0], f"<{given}>".encode()
        if path.startswith("/to/"):
            self.reply(302, b"moved", Location=path[4:])
        elif given not in self.server.accepted:
            self.reply(401, b"who?")
        elif path == "/echo":
            self.reply(200, echo, Seen=given)
        elif path == "/echo/gzip":
            self.reply(200, gzip.compress(echo), Content_Encoding="gzip")
        elif path == "/echo/unknown":
            self.reply(200, echo[::-1], Content_Encoding="backwards")
        elif path == "/echo/drip":
            self.drip(echo)
        elif path == "/bomb":
            self.reply(200, gzip.compress(bytes(1000000)), Content_Encoding="gzip")
        else:
            self.reply(200, self.server.files.get(path, b"hello\n"))

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer


def certify(gate, name, names="IP:127.0.0.1,DNS:localhost"):
    pair = gate.folder / f"{name}.pem", gate.folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                    f"/CN={name}", "-addext", f"subjectAltName={names}", "-out", pair[0],
                    "-keyout", pair[1]], check=True, capture_output=True)
    return pair


def guarded(certificate=None):
    server = Mock(certificate)
    server.RequestHandlerClass = Guarded
    server.files, server.accepted = {}, [f"Bearer {TOKEN}", f"Basic {BASIC}", TOKEN]
    return server


@pytest.fixture
def api(gate):
    needs("curl", "openssl")
    gate.env["TOKEN"] = TOKEN
    with guarded(certify(gate, "api")) as server:
        yield server


def call(gate, api, script, secrets=("TOKEN",), **keys):
    return run(gate, script, secrets=list(secrets),
               network=[api.rule(**{"ca": "api.pem", "credential": "TOKEN", **keys})])


def refusals(report):
    return [(each["verdict"], each["message"]) for each in report["findings"]
            if each["rule"] == "network.refused"]


def assert_never_held(gate, report):
    """Had the job printed or written the token, it would have been redacted or purged."""
    assert_verified(report)
    assert report["receipt"]["redactions"] == 0 and TOKEN not in json.dumps(report)
    assert not [path for path in gate.store.rglob("*")
                if path.is_file() and TOKEN.encode() in path.read_bytes()]
    return report


def test_four_clients_call_with_a_token_that_the_job_never_holds(gate, api):
    needs("git", "node", "python3")
    api.files = {"/repo/info/refs": b"a" * 40 + b"\trefs/heads/main\n",
                 "/repo/HEAD": b"ref: refs/heads/main\n"}
    fetch = f"fetch('{api.url}/node').then(r => r.text()).then(t => process.stdout.write(t))"
    report = assert_never_held(gate, run(gate, f"""set -e
        curl -fsS -H "Authorization: Bearer $TOKEN" '{api.url}/curl?key=1'
        {PYTHON} -c "import urllib.request as r; print(r.urlopen('{api.url}/python').status)"
        node -e "{fetch}"
        git ls-remote --heads {api.url}/repo | cut -f2
        echo $TOKEN; env | tee env.txt; cat /proc/[0-9]*/environ /.holdgate* || true
        """, secrets=["TOKEN"], network=[
        api.rule(id="git", ca="api.pem", paths="/repo/**",
                 credential={"secret": "TOKEN", "user": "git"}),
        api.rule(id="api", ca="api.pem", methods="GET", credential="TOKEN")]))
    assert stdout(report).startswith(
        "hello\n200\nhello\nrefs/heads/main\nholdgate-placeholder-TOKEN\n")
    assert "BEGIN CERTIFICATE" in stdout(report) and "PRIVATE" not in stdout(report)
    assert [(each["rule"], each["path"], each["credential"])
            for each in report["receipt"]["network"]][:4] == [
        ("api", "/curl", "TOKEN"), ("api", "/python", "TOKEN"), ("api", "/node", "TOKEN"),
        ("git", "/repo/info/refs", "TOKEN")]
    assert [headers.get_all("Authorization") for *_, headers in api.requests][2:4] == [
        [f"Bearer {TOKEN}"], [f"Basic {BASIC}"]]
    assert report["recovery"]["retry_is_safe"] and "tunnel" not in str(report["not_covered"])


def test_a_program_that_reads_only_the_systems_roots_trusts_the_broker(gate, api):
    needs("wget")
    roots = "/etc/ssl/certs/ca-certificates.crt"
    script = f"env -u SSL_CERT_FILE wget -qO a.txt {api.url}/a && ! [ -w {roots} ]"
    assert_verified(call(gate, api, script))
    assert len(api.requests) == 1


def test_an_image_trusts_the_broker_and_keeps_its_node_options(gate, api):
    image = Layout(gate).image(Env=["SSL_CERT_FILE=/none", "NODE_OPTIONS=--no-warnings"])
    script = """for roots in $SSL_CERT_FILE /etc/ssl/certs/ca-certificates.crt; do
        read line < $roots; echo $line; done; echo $NODE_OPTIONS"""
    report = run(gate, script, image=image, network=[api.rule(tls="inspect")])
    assert stdout(report).splitlines() == ["-----BEGIN CERTIFICATE-----"] * 2 + [
        "--require /.holdgate-fetch.cjs --no-warnings"]


def test_a_token_in_a_path_is_masked_though_nobody_declared_it(gate, api):
    token = "npm_" + "rdZya8Kf4ZggqVzpPFUTrz2GlNyhRx7WZAci"
    report = call(gate, api, f"t=$(echo {token[::-1]} | rev); curl {api.url}/a/$t {api.url}/b/$t",
                  paths="/a/**")
    assert [each["path"] for each in report["receipt"]["network"]] == [
        f"/{folder}/{'*' * len(token)}" for folder in "ab"]
    assert len(refusals(report)) == 1 and token not in json.dumps(report)


def test_an_issued_token_is_redacted_however_the_server_repeats_it(gate, api):
    gate.env["SOURCE"] = gate.env.pop("TOKEN")
    script = f"""exec > a.txt
        curl -si -r 0-9 {api.url}/echo | grep -e Seen -e '<'
        curl -s --compressed {api.url}/echo/gzip; curl -si {api.url}/echo/drip | tail -1; echo
        {STATUS} {api.url}/echo/unknown; cat a.txt >&2"""
    report = assert_never_held(gate, call(
        gate, api, script, secrets=[{"name": "TOKEN", "issue": ["printenv", "SOURCE"]}],
        credential={"secret": "TOKEN", "header": "X-Key"}))
    assert report["logs"]["stderr"]["text"].split() == [
        "Seen:", "[redacted:TOKEN]", "<[redacted:TOKEN]>", "<[redacted:TOKEN]>" * 2, "502"]
    assert "Range" not in api.requests[0][3]


def test_a_wrong_host_path_or_method_gets_nothing(gate, api):
    wrong = ["/v2/a", "/v1/../v2", "/v1/%2e%2e/v2", "/v1/..%2fv2", "/v1/%252e%252e/v2", "/v1%2fa"]
    with guarded(certify(gate, "other")) as other:
        script = "".join(f"{STATUS} --path-as-is {api.url}{path};" for path in wrong) + f"""
            {STATUS} -X DELETE {api.url}/v1/a; {STATUS} http://127.0.0.1:{api.server_port}/v1/a
            {STATUS} -L {api.url}/to/v1; curl -sk {other.url}/v1/a
            {STATUS} -H 'Host: other' -H 'X-Original-URL: /v2' {api.url}/v%31/a"""
        report = call(gate, api, script, id="api", paths="/v1/**", methods="GET")
        assert other.requests == []
    assert stdout(report) == "403 " * 9 + "200 " and report["verdicts"]["policy"] == "FAIL"
    [(_, path, _, headers)] = api.requests
    assert path == "/v%31/a" and headers["Host"] in api.url and "X-Original-URL" not in headers
    assert len(refusals(report)) == 10 and refusals(report)[0] == (
        "FAIL", f"GET {api.url[8:]}/v2/a was refused: its rule does not allow this path (api)")


def test_a_server_that_is_not_the_one_named_gets_nothing(gate, api):
    certify(gate, "other")
    with guarded(certify(gate, "misnamed", "DNS:elsewhere.test")) as misnamed:
        by_name = {"host": "localhost", "port": api.server_port, "ca": "api.pem"}
        report = run(gate, f"""{STATUS} {api.url}/unpinned {api.url}/other -o /dev/null
            {STATUS} {misnamed.url}; {STATUS} https://localhost:{api.server_port}/private
            {STATUS} https://localhost:{api.server_port}/named""", secrets=["TOKEN"], network=[
            {**rule, "credential": "TOKEN"} for rule in [
                api.rule(paths="/unpinned"), api.rule(ca="other.pem"),
                misnamed.rule(ca="misnamed.pem"), {**by_name, "paths": "/private"},
                {**by_name, "addresses": "127.0.0.1"}]])
    assert stdout(report) == "502 502 502 403 200 " and misnamed.requests == []
    assert [path for _, path, *_ in api.requests] == ["/named"]
    for event in report["receipt"]["network"][:3]:
        assert "certificate" in event["reason"] and not event["was_sent"]


def test_bodies_pass_whole_and_counts_and_sizes_hold_inside_https(gate, api):
    api.files = {"/big": b"x" * 300000, "/bigger": b"x" * 300001}
    report = call(gate, api, f"""
        head -c 2000000 /dev/zero | curl -s --data-binary @- {api.url}/sized
        head -c 300000 /dev/zero | curl -s -T - {api.url}/chunked
        curl -s {api.url}/big | wc -c; curl -sI {api.url}/big | grep -c 'Length: 300000'
        {STATUS} {api.url}/bigger; curl -s {api.url}/bomb > /tmp/a || echo cut; {STATUS} {api.url}
        """, max_response=300000, max_requests=6)
    assert stdout(report) == "hello\nhello\n300000\n1\n403 cut\n403 "
    assert [body for _, _, body, _ in api.requests[:2]] == [bytes(2000000), bytes(300000)]
    assert [message.split()[-1] for _, message in refusals(report)] == ["max_response"] * 2 + ["up"]


def test_bytes_and_time_run_out_inside_https(gate, api):
    api.files = {"/big": b"x" * 300000}
    report = call(gate, api, f"curl -s {api.url}/big > /tmp/a || echo cut", max_bytes="100KiB")
    [event] = report["receipt"]["network"]
    assert stdout(report) == "cut\n" and event["bytes_sent"] + event["bytes_received"] == 102400
    stalled = call(gate, api, f"sleep 1.5 | curl -s -T - {api.url}", expires="500ms")
    assert "expired" in stalled["receipt"]["network"][0]["reason"]


@pytest.mark.parametrize("in_a_file", [False, True])
def test_a_body_must_match_the_schema(gate, api, in_a_file):
    schema = {"type": "object", "properties": {"n": {"maximum": 5}}, "required": ["n"]}
    gate.write("order.json", json.dumps(schema))
    post = f"{STATUS} {api.url} -H 'Content-Type: application/json'"
    report = call(gate, api, f"""
        {post} -d '{{"n": 6}}'; {post} -d '{{"n": 6, "n": 1}}'; {post} -d '{{'; {post} -X POST
        {STATUS} {api.url} -d '{{"n": 1}}'; {post} -d '{{"n": 1}}'
        echo '{{"n": 2}}' | {post} -T -""", body_schema="order.json" if in_a_file else schema)
    assert stdout(report) == "403 " * 5 + "200 " * 2 and "/n: " in refusals(report)[0][1]
    assert [body for _, _, body, _ in api.requests] == [b'{"n": 1}', b'{"n": 2}\n']


def test_a_rule_that_cannot_be_enforced_stops_the_job(gate, api):
    assert_blocked(call(gate, api, "true", body_schema={"type": 7}), "body_schema")
    gate.env["TOKEN"] = "two\r\nlines: here"
    assert_blocked(call(gate, api, "true"), "one line")


def package(name):
    packed, manifest = io.BytesIO(), json.dumps({"name": name, "version": "1.0.0"}).encode()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        member = tarfile.TarInfo("package/package.json")
        member.size = len(manifest)
        tar.addfile(member, io.BytesIO(manifest))
    return packed.getvalue()


def test_npm_installs_under_a_get_only_rule(gate, api):
    needs("npm")
    path, packed = "/tiny/-/tiny-1.0.0.tgz", package("tiny")
    version = {"name": "tiny", "version": "1.0.0",
               "dist": {"tarball": api.url + path, "shasum": hashlib.sha1(packed).hexdigest()}}
    listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    api.files = {path: packed, "/tiny": json.dumps(listing).encode()}
    options = "--audit --no-update-notifier --fetch-retries 0"
    report = assert_never_held(gate, call(
        gate, api, f"npm install {options} --registry {api.url} tiny",
        methods="GET", on_refusal="note"))
    assert "node_modules/tiny/package.json" in [each["path"] for each in report["artifacts"]]
    assert ("GET", path) in [(each["method"], each["path"])
                             for each in report["receipt"]["network"]]
    assert {verdict for verdict, _ in refusals(report)} == {"NOTE"}
    assert {method for method, *_ in api.requests} == {"GET"}


def test_nodes_fetch_reaches_a_plain_server_a_tunnel_and_its_own(gate, api):
    needs("node")
    api.accepted = [None]
    with Mock() as plain:
        gate.write("job.js", f"""
            const own = require("http").createServer((_, reply) => reply.end("own"));
            own.listen(8080, "127.0.0.1", async () => {{
              for (const url of ["{plain.url}", "{api.url}", "http://127.0.0.1:8080"])
                console.log((await (await fetch(url)).text()).trim());
              process.exit();
            }});""")
        report = run(gate, "node /in/job.js | tee a.txt", inputs=["job.js", "api.pem"],
                     env={"NODE_EXTRA_CA_CERTS": "/in/api.pem"}, mounts=["/etc"],
                     network=[plain.rule(methods="GET"), api.rule()])
    assert stdout(assert_verified(report)) == "hello\nhello\nown\n"


def test_a_credential_goes_in_the_clear_only_if_its_rule_says_so(gate):
    needs("curl")
    gate.env.update(TOKEN=TOKEN, OWN="the-jobs-own")
    with guarded() as plain:
        report = run(gate, f"curl -fsS {plain.url}/$OWN -o a.txt", secrets=["TOKEN", "OWN"],
                     network=[plain.rule(tls="none", credential="TOKEN")])
    assert assert_never_held(gate, report)["receipt"]["network"][0]["path"] == "/[redacted:OWN]"


def test_a_download_keeps_its_credential_from_the_job_and_from_other_hosts(gate, api):
    def fetch(url, content):
        return run(gate, "echo $TOKEN | tee a.txt", secrets=["TOKEN"], fetch=[{
            "url": url, "sha256": sha256(content), "name": "a",
            "credential": {"secret": "TOKEN", "header": "X-Key"}}])

    gate.env["SSL_CERT_FILE"] = str(gate.folder / "api.pem")
    elsewhere = f"https://localhost:{api.server_port}/file"
    assert_blocked(fetch(f"{api.url}/to/{elsewhere}", b"hello\n"), "401")
    report = assert_never_held(gate, fetch(f"{api.url}/to//file", b"hello\n"))
    assert stdout(report) == "holdgate-placeholder-TOKEN\n"
    assert [headers["X-Key"] for *_, headers in api.requests] == [TOKEN, None, TOKEN, TOKEN]


def test_an_approver_sees_every_limit_and_the_ca_is_pinned(gate, api):
    rule = api.rule(id="orders", purpose="place one", methods="POST", paths="/v1/*", ca="api.pem",
                    max_requests=2, max_bytes="3MiB", max_response="4KiB", expires="5m",
                    body_schema={"type": "object"}, credential="TOKEN", on_refusal="note")
    gate.run("true", *gate.policy(approval="required", job={"secrets": "TOKEN", "network": rule}))
    shown = " ".join(gate.call("approve", "last").stderr.split())
    for words in ["orders: ", "place one", "POST", "/v1/*", "api.pem", "2 requests", "3 MiB",
                  "4 KiB", "for 5m", '"object"', "TOKEN in Authorization", "only noted"]:
        assert words in shown
    certify(gate, "api")
    assert "api.pem has changed" in gate.report("start", "last")["receipt"]["cause"]


@pytest.mark.parametrize("keys, words", [
    ({"credential": "UNDECLARED"}, "one of job.secrets"), ({"paths": []}, "paths is empty"),
    ({"paths": "v1"}, "begins with /"), ({"paths": "/a", "tls": "tunnel"}, "cannot be had"),
    ({"credential": {"secret": "A", "header": "Host"}}, "cannot go in"),
    ({"tls": "inspect", "methods": "CONNECT"}, "without CONNECT"), ({"id": "a"}, "no other rule"),
    ({"ca": "absent.pem"}, "absent.pem")])
def test_a_faulty_rule_is_explained(gate, keys, words):
    network = [{"host": "a.test", "id": "a"}, {"host": "b.test", **keys}]
    assert words in gate.refusal("run", *gate.policy(job={"network": network}), "--", "true")
