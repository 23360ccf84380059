"""The inspection worker: not checked is never clean, and it is confined wherever it runs."""

import base64
import binascii
import bz2
import hashlib
import io
import mmap
import os
import shutil
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest
from databases import write_bundle
from harness import BUILD, MARKER, descendants, rules, wait_for
from hosts import NO_USER_NAMESPACES, without_landlock
from service import Service

CLAMAV_SAMPLES = Path("/usr/share/clamav-testfiles")
HOSTS = ["usual", "no user namespaces", "no Landlock"]


def imitate(gate, host):
    gate.wrapper = {
        "usual": [],
        "no user namespaces": NO_USER_NAMESPACES,
        "no Landlock": without_landlock(gate),
        "neither": NO_USER_NAMESPACES + without_landlock(gate),
    }[host]


def replace_worker(gate, script):
    """Gives the gate an installation of its own, whose worker is a shell script."""
    prefix = gate.folder / "prefix"
    shutil.copytree(gate.prefix, prefix)
    worker = prefix / "libexec/holdgate/holdgate-inspect"
    worker.rename(worker.with_name("real"))
    gate.write(worker, f"#!/bin/bash\nreal={worker.with_name('real')}\n{script}\n", mode=0o755)
    gate.program = prefix / "bin/holdgate"


def replying(reply):
    """A script that takes the worker's socket, and says only this on it."""
    return (f'exec /usr/bin/python3 -c "import os, socket, time; os.write(socket.recv_fds('
            f'socket.socket(fileno=3), 4, 1)[1][0], bytes({list(reply)})); time.sleep(100)"')


def malware_check(report):
    return next(check for check in report["verifications"] if check["check"] == "malware")


def test_one_hash_signature_finds_all_of_clamavs_samples(gate):
    if not CLAMAV_SAMPLES.is_dir():
        pytest.skip("clamav-testfiles is not installed")
    program = (CLAMAV_SAMPLES / "clam.exe").read_bytes()
    gate.write("one/a.hsb", f"{hashlib.sha256(program).hexdigest()}:{len(program)}:Clam\n")
    report = gate.submit("--signatures", "one", CLAMAV_SAMPLES)
    matched = {found["path"][0] for found in report["findings"] if found["rule"] == "malware.match"}
    assert report["state"] == "artifact_rejected"
    assert matched == set(os.listdir(CLAMAV_SAMPLES))


@pytest.mark.parametrize("files", [None, {}, {"a.ndb": ""}, {"a.ndb": "not a signature\n"}])
def test_without_signatures_nothing_passes(gate, files):
    gate.write("a.txt", "a")
    if files is not None:
        (gate.folder / "none").mkdir()
    for name, content in (files or {}).items():
        gate.write(f"none/{name}", content)
    report = gate.submit(*gate.accepting(), "--signatures", "none", "a.txt")
    assert (report["state"], rules(report)) == ("succeeded_unverified", {"malware.no_signatures"})
    assert "freshclam" in malware_check(report)["findings"][0]["remedy"]


@pytest.mark.parametrize("age, max_age, found", [
    (1, None, set()), (30, None, {"malware.stale"}), (30, "60d", set()),
])
def test_the_signatures_identity_and_age_are_recorded(gate, age, max_age, found):
    gate.write("a.txt", "a")
    policy = gate.accepting(checks={"malware": {"max_age": max_age} if max_age else {}})
    report = gate.submit(*policy, *write_bundle(gate, "dated/daily.cud", 7, age), "a.txt")
    evidence = malware_check(report)["evidence"]
    assert rules(report) == found and "malware.undated" not in rules(report, "NOTE")
    assert evidence["daily_version"] == "7" and evidence["signatures_age"].startswith(str(age))
    assert len(evidence["signatures_sha256"]) == 64


def test_only_the_policy_can_turn_a_check_off(gate):
    gate.write("a.txt", MARKER)
    scanned = gate.scan("--skip", "malware", "a.txt")
    skipped = gate.submit(*gate.accepting(), "--skip", "malware", "a.txt")
    turned_off = gate.submit(*gate.accepting(checks={"malware": "off"}), "a.txt")
    assert scanned["verdict"] == "PASS" and turned_off["state"] == "verified"
    assert (skipped["state"], rules(skipped)) == ("succeeded_unverified", {"check.skipped"})
    for report in (scanned, skipped, turned_off):
        assert any(gap.startswith("malware:") for gap in report["not_covered"])


def test_what_was_not_read_passes_no_check(gate):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.txt", "a")
    unknown_method = bytearray(packed.getvalue())
    unknown_method[8] = unknown_method[unknown_method.index(b"PK\1\2") + 10] = 77
    gate.write("a.zip", bytes(unknown_method))

    verdicts = {check["check"]: check["verdict"] for check in gate.scan("a.zip")["checks"]}
    assert verdicts["malware"] == verdicts["secret"] == verdicts["archive"] == "UNKNOWN"
    assert rules(gate.scan("--skip", "archive", "a.zip")) == {"check.incomplete"}


@pytest.mark.parametrize("host", HOSTS)
def test_files_are_checked_on_any_host_that_can_confine(anyone, host):
    anyone.write("good.txt", "a")
    anyone.write("bad.bz2", bz2.compress(MARKER))
    imitate(anyone, host)
    report = anyone.submit(*anyone.accepting(), "good.txt")
    assert report["state"] == "verified"
    assert ("Landlock" in malware_check(report)["evidence"]["confinement"]) == (host != HOSTS[2])
    assert rules(anyone.scan("bad.bz2")) == {"malware.match"}


def test_with_no_way_to_confine_nothing_is_parsed(gate):
    gate.write("a.txt", MARKER)
    imitate(gate, "neither")
    report = gate.submit(*gate.accepting(), "a.txt")
    assert (report["state"], rules(report)) == ("succeeded_unverified", {"check.unconfined"})


@pytest.mark.parametrize("host", HOSTS)
def test_a_worker_can_neither_read_the_store_nor_open_a_socket(gate, host):
    replace_worker(gate, f"ASAN_OPTIONS=verify_asan_link_order=0 PROBE_WRITE={gate.folder}/made "
                         f"PROBE_READ={gate.store}/ledger.db "
                         f"LD_PRELOAD={BUILD}/tests/plugins/worker_probe.so exec $real")
    gate.write("a.bz2", bz2.compress(b"a"))
    imitate(gate, host)
    report = gate.submit(*gate.accepting(), "a.bz2")
    assert (report["state"], rules(report)) == ("succeeded_unverified", {"check.crashed"})
    assert "store denied, writing denied, socket denied, stderr allowed" in str(report["findings"])


def test_killing_the_worker_gives_unknown(gate):
    def find(name, beneath=None):
        found = descendants(beneath or run.pid).items()
        return next((pid for pid, its in sorted(found) if its.startswith(name)), 0)

    # The worker starts before the job, and the job lasts until the test ends its sleep.
    run = gate.start("run", "--json", *gate.accepting(), "--", "sh", "-c", "sleep 100; echo > a")
    sleeper = wait_for(lambda: find("sleep"))
    loader = wait_for(lambda: find("holdgate-insp"))
    os.kill(wait_for(lambda: find("holdgate-insp", loader)), signal.SIGKILL)
    os.kill(sleeper, signal.SIGKILL)
    report = gate.report_of(run)
    assert (report["state"], rules(report)) == ("succeeded_unverified", {"check.crashed"})
    assert "SIGKILL" in report["findings"][0]["message"]


@pytest.mark.parametrize("script, deadline, rule", [
    ("exec sleep 100", "200ms", "check.timeout"),
    (replying(b"\2\0\0\0no"), "60s", "check.bad_reply"),
    (replying(b"\2\0\0\0{}" * 4), "60s", "check.bad_reply"),
    ("exit 0", "60s", "check.crashed"),
])
def test_a_worker_that_does_not_answer_properly_gives_unknown(gate, script, deadline, rule):
    replace_worker(gate, script)
    gate.write("a.txt", "a")
    report = gate.scan(*gate.policy(checks={"deadline": deadline}), "a.txt")
    assert (report["verdict"], rules(report)) == ("UNKNOWN", {rule})


def test_findings_come_in_the_same_order_on_one_core_as_on_all(gate):
    for number in range(300):
        gate.write(f"d/{number}.txt", b"x" * (number * 37 % 5000) + MARKER)
    on_all = gate.scan("d")["findings"]
    gate.wrapper = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    assert on_all == gate.scan("d")["findings"] and len(on_all) > 300


def test_a_deflate_stream_that_wraps_the_decoders_counts_is_damaged(gate):
    gate.write("a.gz", bytes.fromhex("1f8b080000000000001f" "8b0800323232320000b200b2000b0bb2cd00"))
    assert "archive.damaged" in rules(gate.scan("a.gz"))


def test_files_are_checked_in_groups_that_fit_a_low_limit_on_descriptors(gate):
    for number in range(700):
        gate.write(f"d/{number:03}.txt", MARKER if number % 233 == 0 else str(number))
    gate.wrapper = ["prlimit", "--nofile=256"]
    report = gate.scan("d")
    found = [finding["path"] for finding in report["findings"] if finding["verdict"] != "NOTE"]
    assert found == [["000.txt"], ["233.txt"], ["466.txt"], ["699.txt"]]


def test_a_borrowed_worker_gets_groups_that_fit_the_borrowers_limit(gate):
    for number in range(200):
        gate.write(f"d/{number:03}.txt", MARKER if number == 199 else str(number))
    with Service(gate) as service:
        service.await_engine()
        gate.wrapper = ["prlimit", "--nofile=100"]
        assert rules(gate.scan("d")) == {"malware.match"}


def test_what_the_engine_had_no_room_to_unpack_is_not_clean_then_or_later(gate):
    full = gate.write("full")
    replace_worker(gate, f"[ -e {full} ] && trap '' XFSZ && ulimit -f 1; exec $real")
    # Only the engine decodes uuencode.
    lines = map(binascii.b2a_uu, [b"\xee" * 45] * 50 + [MARKER[:45], MARKER[45:], b""])
    gate.write("a.eml", b"begin 644 a\n" + b"".join(lines) + b"end\n")
    first = gate.submit(*gate.accepting(), "a.eml")
    full.unlink()
    second = gate.submit(*gate.accepting(), "a.eml")
    assert (rules(first), rules(second)) == ({"malware.incomplete"}, {"malware.match"})


# The first folder is for the canary, without which nothing is scanned at all.
FULL_MKDIR = """
int mkdirat(int at_fd, const char *path, mode_t mode)
{
    int depth = 0;
    for (const char *at = path; *at; at++) {
        depth += *at == '/';
    }
    errno = ENOSPC;
    return depth == DEPTH ? -1 : syscall(SYS_mkdirat, at_fd, path, mode);
}
"""


@pytest.mark.parametrize("depth, rule", [
    (2, "malware.incomplete"), (3, "malware.incomplete"), (99, "malware.match"),
])
def test_what_the_engine_could_make_no_folder_for_is_not_clean(gate, depth, rule):
    if not CLAMAV_SAMPLES.is_dir():
        pytest.skip("clamav-testfiles is not installed")
    program = (CLAMAV_SAMPLES / "clam.exe").read_bytes()
    gate.write("signatures/a.hsb", f"{hashlib.sha256(program).hexdigest()}:{len(program)}:Clam\n")
    headers = [f"-include{name}" for name in ("errno.h", "sys/stat.h", "sys/syscall.h", "unistd.h")]
    subprocess.run(["gcc", "-shared", "-fPIC", f"-DDEPTH={depth}", *headers,
                    gate.write("full.c", FULL_MKDIR), "-o", gate.folder / "full.so"], check=True)
    replace_worker(gate, "ASAN_OPTIONS+=:verify_asan_link_order=0 "
                         f"LD_PRELOAD={gate.folder}/full.so exec $real")
    found = rules(gate.scan(CLAMAV_SAMPLES / "clam.ole.doc"))
    assert {name for name in found if name.startswith("malware.")} == {rule}


def test_a_large_file_that_states_no_size_is_taken_in_whole(gate):
    mappings = [mmap.mmap(-1, 1) for _ in range(14_000)]
    report = gate.scan("--skip", "malware", f"/proc/{os.getpid()}/smaps")
    assert report["artifacts"][0]["size"] > 600 * len(mappings)


@pytest.mark.skipif(os.geteuid() != 0, reason="the tests are not running as root")
@pytest.mark.parametrize("host", ["usual", "no Landlock"])
def test_under_root_held_bytes_are_read_as_nobody(gate, host):
    def users_of(name):
        pids = [pid for pid, its in descendants(run.pid).items() if its.startswith(name)]
        return {Path(f"/proc/{pid}/status").read_text().split("Uid:")[1].split()[1] for pid in pids}

    secret = gate.write("mounted/secret", "only root's", mode=0o600)
    script = f"id -u; id -G; cat {secret}; cat $HOLDGATE_OUT/a > copy && chmod 600 copy && cat copy"
    oracle = {"use": "command", "with": {"run": ["sh", "-c", script]}, "mounts": ["mounted"]}
    imitate(gate, host)
    run = gate.start("run", "--json", *gate.policy(outputs=[{"path": "a", "oracles": [oracle]}]),
                     "--", "sh", "-c", "sleep 100; echo made > a", umask=0o077)
    sleeper = wait_for(lambda: [pid for pid, its in descendants(run.pid).items() if its == "sleep"])
    wait_for(lambda: "65534" in users_of("holdgate-insp"), "the worker")
    os.kill(sleeper[0], signal.SIGKILL)
    evidence = gate.report_of(run)["verifications"][-1]["evidence"]
    user = "1000" if evidence["confinement"] == "the job's sandbox" else "65534"
    assert evidence["stdout"].split() == [user, user, "made"]
    assert "Permission denied" in evidence["stderr"]
