"""The broker and pinned downloads, against servers of the tests' own on loopback."""

import os
import signal
import subprocess

import pytest
from harness import descendants, sha256
from jobs import (LINGER, Mock, assert_blocked, assert_tidy, assert_verified, await_line, crash,
                  needs, replace_helper, run, run_python, start, stdout)

CURL = "curl -fsS"


@pytest.fixture
def mock():
    needs("curl")
    with Mock() as server:
        yield server


@pytest.fixture
def stranger():
    """A server that no rule names, and that nothing must reach."""
    with Mock() as server:
        yield server
        assert server.requests == []


@pytest.fixture
def secure(gate):
    needs("curl", "openssl")
    certificate, key = gate.folder / "certificate.pem", gate.folder / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=mock",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                   check=True, capture_output=True)
    with Mock((certificate, key)) as server:
        yield server


def decisions(report):
    return [(event["method"], event["allowed"]) for event in report["receipt"]["network"]]


def assert_refused(report, reason):
    event = report["receipt"]["network"][-1]
    assert not event["allowed"] and reason in event["reason"]
    assert report["verdicts"]["policy"] == "FAIL" and report["state"] != "verified"


def test_without_rules_there_is_no_way_out(anyone, mock):
    for job in ({}, {"network": []}):
        report = run(anyone, f"{CURL} {mock.url}", **job)
        assert (report["state"], report["receipt"]["exit_code"]) == ("failed", 7)
    assert mock.requests == []


def test_only_a_declared_destination_is_reached(anyone, mock, stranger):
    network = [mock.rule()]
    denied = run(anyone, f"""{CURL} {stranger.url}; {CURL} --proxytunnel {stranger.url}
        {CURL} --noproxy '*' {mock.url}; echo $? > direct.txt; cat direct.txt""", network=network)
    assert decisions(denied) == [("GET", False), ("CONNECT", False)] and stdout(denied) == "7\n"
    assert_refused(denied, "no rule names")
    assert denied["state"] == "artifact_rejected" and mock.requests == []

    allowed = assert_verified(run(anyone, f"{CURL} {mock.url} -o a.txt", network=network))
    (event,) = allowed["receipt"]["network"]
    assert (event["address"], event["port"], event["allowed"]) == (
        "127.0.0.1", mock.server_port, True)
    assert event["bytes_sent"] > 0 and event["bytes_received"] > 0
    assert allowed["artifacts"][0]["sha256"] == sha256(b"hello\n")


def test_a_name_may_not_resolve_into_private_space(anyone, mock):
    script = f"{CURL} http://localhost:{mock.server_port}/ -o a.txt"
    assert_refused(run(anyone, script, network=[mock.rule(host="localhost")]), "private")
    assert mock.requests == []
    assert_verified(run(anyone, script,
                        network=[mock.rule(host="localhost", addresses=["127.0.0.1"])]))


def test_each_redirect_is_checked(anyone, mock, stranger):
    script, network = f"{CURL} -L -o a.txt {mock.url}/to/", [mock.rule()]
    denied = run(anyone, script + stranger.url, network=network)
    assert decisions(denied) == [("GET", True), ("GET", False)]
    assert_refused(denied, "no rule names")
    allowed = assert_verified(run(anyone, script + mock.url, network=network))
    assert decisions(allowed) == [("GET", True)] * 2


def test_methods_are_enforced_and_rule_out_tunnels(gate, mock):
    report = run(gate, f"{CURL} {mock.url}; {CURL} -d x {mock.url}; {CURL} -p {mock.url}",
                 network=[mock.rule(methods=["GET"])])
    assert decisions(report) == [("GET", True), ("POST", False), ("CONNECT", False)]
    assert_refused(report, "cannot be enforced in a tunnel")
    assert len(mock.requests) == 1


def test_a_second_request_on_a_connection_is_not_passed_on(gate, mock):
    report = run_python(gate, f"""
import socket
with socket.create_connection(("127.0.0.1", 3128)) as proxy:
    proxy.sendall(b"GET {mock.url}/ HTTP/1.1\\r\\n\\r\\nDELETE {mock.url}/ HTTP/1.1\\r\\n\\r\\n")
    print(proxy.makefile().read())
""", network=[mock.rule(methods=["GET"])])
    assert "hello" in stdout(report) and mock.requests == [("GET", "/", b"")]


def test_bodies_pass_whole_in_both_directions(gate, mock):
    report = assert_verified(run(gate, f"""
        head -c 300000 /dev/zero | {CURL} --data-binary @- {mock.url}/sized
        head -c 300000 /dev/zero | {CURL} -H Expect: -T - {mock.url}/chunked
        {CURL} {mock.url}/bytes/2000000 -o big.txt""", network=[mock.rule()]))
    assert [body for _, _, body in mock.requests] == [bytes(300000), bytes(300000), b""]
    assert report["artifacts"][0]["sha256"] == sha256(b"x" * 2000000)


def test_requests_are_counted_even_when_they_race(gate, mock):
    report = run(gate, f"{CURL} --parallel --parallel-immediate '{mock.url}/[1-12]'",
                 network=[mock.rule(max_requests=5)])
    assert sorted(allowed for _, allowed in decisions(report)) == [False] * 7 + [True] * 5
    assert len(mock.requests) == 5


def test_a_transfer_is_cut_off_at_max_bytes(gate, mock):
    report = run(gate, f"{CURL} {mock.url}; {CURL} {mock.url}/bytes/100000 -o a; {CURL} {mock.url}",
                 network=[mock.rule(max_bytes="8KiB")])
    assert decisions(report) == [("GET", True), ("GET", False), ("GET", False)]
    assert sum(event["bytes_sent"] + event["bytes_received"]
               for event in report["receipt"]["network"]) == 8192


@pytest.mark.parametrize("past, future", [("1ms", "1h"), ("2020-01-01", "2999-01-01")])
def test_a_rule_expires(gate, mock, past, future):
    script = f"sleep 0.01; {CURL} {mock.url} -o a.txt"
    assert_refused(run(gate, script, network=[mock.rule(expires=past)]), "expired")
    assert mock.requests == []
    assert_verified(run(gate, script, network=[mock.rule(expires=future)]))


def test_https_goes_through_a_tunnel_and_the_report_says_what_that_hides(gate, secure):
    report = assert_verified(run(gate, f"{CURL} --cacert /in/certificate.pem {secure.url} -o a.txt",
                                 inputs=["certificate.pem"], network=[secure.rule()]))
    assert decisions(report) == [("CONNECT", True)]
    assert any("tunnels" in gap for gap in report["not_covered"])


def test_a_remote_change_before_a_timeout_must_be_reconciled(anyone, mock):
    job = {"network": [mock.rule()], "limits": {"wall": "1s"}}
    report = run(anyone, f"{CURL} -d order {mock.url}; {LINGER}", **job)
    assert (report["state"], decisions(report)) == ("timed_out", [("POST", True)])
    assert not report["recovery"]["retry_is_safe"] and "reconcile" in report["recovery"]["action"]
    refused = anyone.call("retry", "last")
    assert refused.returncode == 3 and "--reconciled" in refused.stderr
    assert len(mock.requests) == 1
    again = assert_tidy(anyone, anyone.report("retry", "last", "--reconciled"))
    assert again["attempt_id"] == report["run_id"] + ".2" and len(mock.requests) == 2
    assert run(anyone, f"{CURL} {mock.url}; exit 1", **job)["recovery"]["retry_is_safe"]
    assert anyone.report("retry", "last")["state"] == "failed"


def test_a_retry_is_not_safe_when_the_log_died_with_the_supervisor(gate, mock):
    crash(gate, await_line(start(gate, f"echo ready; {LINGER}", network=[mock.rule()])))
    assert "--reconciled" in gate.call("retry", "last").stderr


@pytest.mark.parametrize("script", [None, "exit 1"])
def test_without_a_broker_the_job_does_not_start(anyone, mock, script):
    replace_helper(anyone, "holdgate-broker", script)
    assert_blocked(run(anyone, f"{CURL} {mock.url}", network=[mock.rule()]), "network broker")
    assert mock.requests == []
    assert_verified(run(anyone, "echo done > done.txt"))


@pytest.mark.parametrize("status, state", [(1, "partial"), (0, "succeeded_unverified")])
def test_a_broker_that_dies_cuts_the_job_off_and_is_recorded(gate, mock, status, state):
    script = (f"echo done > done.txt; {CURL} {mock.url};"
              f"for i in $(seq 999); do {CURL} {mock.url} || exit {status}; done")
    process = await_line(start(gate, script, network=[mock.rule()]), "hello")
    (broker,) = [pid for pid, name in descendants(process.pid).items() if name == "holdgate-broker"]
    os.kill(broker, signal.SIGKILL)
    report = assert_tidy(gate, gate.report_of(process))
    assert report["state"] == state and not report["recovery"]["retry_is_safe"]
    assert report["verdicts"]["policy"] == "UNKNOWN"
    assert status or report["verdicts"]["correctness"] == "PASS"
    assert "network broker was killed" in report["receipt"]["cleanup_failures"][0]
    assert len(report["receipt"]["network"]) >= len(mock.requests)


def fetching(url, content=b"hello\n"):
    return {"fetch": [{"url": url, "sha256": sha256(content), "name": "data.txt"}]}


def test_a_pinned_download_is_fetched_once(anyone, mock):
    for _ in range(2):
        report = run(anyone, "cat /in/data.txt | tee a.txt", **fetching(f"{mock.url}/to//file"))
        assert stdout(assert_verified(report)) == "hello\n"
    assert [path for _, path, _ in mock.requests] == ["/to//file", "/file"]


def test_a_download_with_other_bytes_blocks_the_job(anyone, mock):
    assert_blocked(run(anyone, "true", **fetching(mock.url, b"other")), "the policy pins")


def test_a_download_is_not_redirected_into_private_space(gate, mock, stranger):
    assert_blocked(run(gate, "true", **fetching(f"{mock.url}/to/{stranger.url}")), "private")


def test_a_download_checks_the_certificate(gate, secure):
    assert_blocked(run(gate, "true", **fetching(secure.url)), "certificate")
    gate.env["SSL_CERT_FILE"] = str(gate.folder / "certificate.pem")
    assert_verified(run(gate, "cp /in/data.txt .", **fetching(secure.url)))
