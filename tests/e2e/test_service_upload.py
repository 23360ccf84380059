"""Uploads over plain HTTP: what arrives is what was sent, and what is broken leaves nothing."""

import json
import random
import socket
import subprocess

import pytest
from harness import sha256, wait_for
from jobs import needs
from service import BOUNDARY, FORM, file, form, order, read_reply, shared_service

pytestmark = pytest.mark.any_backend
NEAR_BOUNDARY = f"\r\n--{BOUNDARY[:-1]}".encode()
AWKWARD = [
    b"", b"\r", b"\n", b"\r\n", b"-", b"--", b"\r\n--", b"\n\na\r\r", b"\r\n\r\n--\r\n-", b"\0\r\0",
    NEAR_BOUNDARY, NEAR_BOUNDARY * 2 + b"\r", f"a--{BOUNDARY}--".encode(), b"",
    f"\n--{BOUNDARY}\r\n".encode(), b'Content-Disposition: form-data; name="file"\r\n\r\n', b"",
]


@pytest.fixture(scope="module")
def service(installed, backend):
    with shared_service(installed, backend) as shared:
        yield shared


def digests(report):
    return {artifact["path"]: artifact["sha256"] for artifact in report["artifacts"]}


def assert_arrives(service, contents, cut):
    """Each chunk reaches the parser on its own."""
    body = form(*(file(content, str(number)) for number, content in enumerate(contents)))
    report = service.caller().request("POST", "/v1/runs", cut(body), FORM).json(202)
    assert digests(report) == {str(number): sha256(it) for number, it in enumerate(contents)}


def pieces_of(size):
    return lambda body: [body[at:at + size] for at in range(0, len(body), size)]


@pytest.mark.parametrize("size", [1, 2, 3, 5, 7, len(BOUNDARY) + 3, len(BOUNDARY) + 4, 10_000])
def test_awkward_contents_arrive_however_the_body_is_cut(service, size):
    assert_arrives(service, AWKWARD, pieces_of(size))


def test_near_boundaries_arrive_across_the_ends_of_buffers(service):
    chance = random.Random(1)
    contents = [b"".join(chance.choices([NEAR_BOUNDARY, b"\r", b"\r\n", b"-", b"x" * 99], k=9000))]
    contents += [b"x" * (65536 - short) + NEAR_BOUNDARY for short in range(0, 24, 3)]
    assert_arrives(service, contents, lambda body: body)


@pytest.mark.parametrize("content_type, disposition", [
    (f'multipart/form-data; boundary="{BOUNDARY}"', 'form-data; name="file"; filename="a.txt"'),
    (f"Multipart/Form-Data;Boundary={BOUNDARY}; charset=utf-8",
     'form-data; filename="a.txt";name="file"'),
    (f'multipart/form-data; charset=utf-8; boundary="{BOUNDARY}"',
     "form-data; name=file; filename=a.txt; filename*=utf-8''a.txt"),
])
def test_the_spellings_of_other_clients_are_read(service, content_type, disposition):
    body = (f"a preamble\r\n--{BOUNDARY} \r\ncontent-disposition:{disposition}\r\n"
            f"Content-Type: multipart/mixed; boundary=inner\r\n\r\n--inner--\r\n"
            f"--{BOUNDARY}--\r\nan epilogue")
    reply = service.caller().request("POST", "/v1/runs", body, {"Content-Type": content_type})
    assert digests(reply.json(202)) == {"a.txt": sha256(b"--inner--")}


def test_quoted_names_and_parts_with_no_blank_line_are_read(service):
    body = form(file(b"", r'a\"b\\c\d; name=e'), file(b"b", "b"))
    body = body.replace(b"\r\n" * 3, b"\r\n" * 2)
    reply = service.caller().request("POST", "/v1/runs", body, FORM)
    assert digests(reply.json(202)) == {r'a"b\c\d; name=e': sha256(b""), "b": sha256(b"b")}


def test_plain_curl_is_enough(service):
    needs("curl")
    gate, submitter = service.gate, service.caller("submitter")
    contents = {"empty": b"", "two wörds.txt": b"a\r\n", "large.txt": b"line\n" * 300_000}
    parts = ['order={"labels": {"by": "curl"}}', "file=@empty;filename=sub/name", "input=@empty",
             f"receipt=@{gate.write('receipt.json', json.dumps({'exit_code': 0}))}",
             *(f"file=@{gate.write(name, content)}" for name, content in contents.items())]
    report = json.loads(subprocess.check_output(
        ["curl", "-sS", "--oauth2-bearer", submitter.token, f"{service.url}/v1/runs",
         *(word for part in parts for word in ("-F", part))], cwd=gate.folder, env=gate.env))
    report = submitter.wait(report["run_id"])
    assert (report["state"], report["receipt"]["exit_code"]) == ("manual", 0)
    assert digests(report) == {name: sha256(content)
                               for name, content in (contents | {"sub/name": b""}).items()}
    assert submitter.runs(label="by=curl") == [report["run_id"]]


@pytest.fixture
def unchanged(service):
    """A caller, whose requests must leave no run, blob or workspace."""
    def contents():
        gate = service.gate
        return service.caller().runs(), (
            gate.shared.keys() if gate.shared else sorted((gate.store / "blobs").rglob("*")))

    wait_for(lambda: service.metrics()["queue_depth"] == 0 and not service.workspaces())
    before = contents()
    yield service.caller()
    wait_for(lambda: not service.workspaces(), "the upload to be dropped")
    assert contents() == before


def test_a_body_that_ends_early_is_refused_wherever_it_ends(unchanged):
    body = form(file(b"one", "a"), file(b"two", "b"))
    for size in range(len(body) - len("\r\n")):
        assert "not whole" in unchanged.request("POST", "/v1/runs", body[:size], FORM).error(400)


@pytest.mark.parametrize("framing, start", [
    ({"Content-Length": "1000000"}, b""), ({"Transfer-Encoding": "chunked"}, b"fffff\r\n"),
])
def test_a_client_that_hangs_up_leaves_nothing(service, unchanged, framing, start):
    with unchanged.begin("POST /v1/runs", FORM | framing) as connection:
        connection.sendall(start + form(file(b"whole"), file(b"x" * 200_000, "b")))
        wait_for(service.workspaces, "the upload to begin")
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(1) == b""


@pytest.mark.parametrize("parts, words", [
    *(([file(name=name)], "cannot be the name")
      for name in ("../a", "/a", "a//b", "a/.", "", "n" * 256)),
    ([file(b"1"), file(b"2")], "both be named"),
    ([file(b""), file(b"2")], "both be named"),
    ([file(), file(name="a.txt/b")], "both be named"),
    ([order(artifacts=[{"path": "l", "kind": "link", "target": "/"}]), file(name="l/b")], "both"),
    ([order(artifacts=[{"path": "l", "kind": "link"}])], "a target"),
    ([("file", None, b"a")], "needs a filename"),
    ([file(name="a\0b")], "NUL"),
    ([file(name='a"b')], "Content-Disposition"),
    ([file(name="a\\")], "needs a filename"),
    ([file(name="n" * 20_000)], "headers"),
    ([file(f"a\r\n--{BOUNDARY}x\r\n\r\nb".encode())], "boundary"),
    ([("order", None, b"{"), file()], "not JSON"),
    ([("order", None, b"[]"), file()], "object"),
    ([order(), order(), file()], "not JSON"),
    ([order(command=["true"]), file()], "no command"),
    ([order(labels={"a": 1}), file()], "labels"),
    ([("receipt", None, b"{}"), file()], "how the job ended"),
    ([("receipt", "a", b"1"), ("receipt", "b", b"2")], "two receipts"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_upload_is_refused_with_its_cause(unchanged, parts, words):
    assert words in unchanged.upload(*parts).error(400)


@pytest.mark.parametrize("fields", [
    {"labels": {str(number): "x" * 100 for number in range(1000)}},
    {"origin": {"commit": "x" * 3000}}, {"purpose": "x" * 70_000},
], ids=lambda fields: [*fields][0])
def test_what_describes_a_run_has_a_limit(unchanged, fields):
    assert " KiB" in unchanged.upload(order(**fields), file()).error(413)


def test_an_order_that_would_swell_as_it_is_parsed_is_refused(unchanged):
    swelling = b'{"artifacts": [' + b"{}," * 1_500_000 + b"{}]}"
    assert "values" in unchanged.upload(("order", None, swelling)).error(413)


def test_bodies_of_other_kinds_are_refused(unchanged):
    for kind in ("text/plain", "multipart/form-data", 'multipart/form-data; boundary=""'):
        reply = unchanged.request("POST", "/v1/runs", b"a", {"Content-Type": kind})
        assert "with a boundary" in reply.error(400)
    other = {"Content-Type": "multipart/form-data; boundary=other"}
    assert "not whole" in unchanged.request("POST", "/v1/runs", form(file()), other).error(400)
    encoded = form(file(b"YQ==")).replace(b'"\r\n', b'"\r\nContent-Transfer-Encoding: base64\r\n')
    assert "base64" in unchanged.request("POST", "/v1/runs", encoded, FORM).error(400)
    assert "makes its own" in unchanged.upload(file(), route="/v1/jobs").error(400)


def test_a_refusal_comes_before_the_body_of_a_client_that_asks_first(unchanged):
    asking = FORM | {"Expect": "100-continue", "Content-Length": "10"}
    with unchanged.begin("POST /v1/runs?policy=none", asking) as connection:
        assert "no policy named" in read_reply(connection).error(400)
