"""The service's loaded signatures: who may borrow them, and what happens when they change."""

import os
import shutil
import signal

import pytest
from harness import MARKER, descendants, rules, wait_for
from jobs import LINGER
from service import Service, file

pytestmark = pytest.mark.any_backend
LOADER = "holdgate-inspec"  # as the kernel shortens it
NEW_MARKER = MARKER[::-1]


@pytest.fixture
def service(gate):
    with Service(gate, "--workers", "2") as started:
        started.await_engine()
        yield started


def beneath(pid, name):
    return [child for child, its in descendants(pid).items() if its == name]


def workers(service):
    """Each is the child of a loader."""
    return [worker for loader in beneath(service.process.pid, LOADER)
            for worker in beneath(loader, LOADER)]


def start_paused(gate, *options):
    """A local job whose output has the marker. Its worker is asked for as the job starts."""
    gate.write("bad.txt", MARKER)
    process = gate.start("run", "--json", *gate.accepting(), *options, "--input", "bad.txt", "--",
                         "sh", "-c", f"{LINGER}; cp /in/bad.txt .")
    return process, wait_for(lambda: beneath(process.pid, "sleep"), "the job")[0]


def finish(gate, process, sleeper):
    os.kill(sleeper, signal.SIGKILL)
    return rules(gate.report_of(process))


def test_a_local_command_borrows_a_worker(gate, service):
    process, sleeper = start_paused(gate)
    wait_for(lambda: workers(service), "the borrowed worker")
    assert not beneath(process.pid, LOADER)
    assert finish(gate, process, sleeper) == {"malware.match"}
    wait_for(lambda: not workers(service), "the worker to go")


@pytest.mark.parametrize("other", ["signatures", "build"])
def test_nothing_is_borrowed_for_other_signatures_or_another_build(gate, service, other):
    gate.write("others/test.ndb", f"Other:0:*:{NEW_MARKER.hex()}\n")
    if other == "build":
        shutil.copytree(gate.prefix, gate.folder / "prefix")
        gate.program = gate.folder / "prefix/bin/holdgate"
        with (gate.folder / "prefix/libexec/holdgate/holdgate-inspect").open("ab") as program:
            program.write(b"\0")
    process, sleeper = start_paused(gate, *["--signatures", "others"] * (other == "signatures"))
    wait_for(lambda: beneath(process.pid, LOADER), "a loader of its own")
    assert not workers(service)
    assert finish(gate, process, sleeper) == ({"malware.match"} if other == "build" else set())


def test_new_signatures_judge_all_later_work_and_drop_none(gate, service):
    admin = service.caller()

    def send():
        return admin.send(file(NEW_MARKER), policy="scanned")

    earlier = admin.wait(send())
    loaders = set(beneath(service.process.pid, LOADER))
    paused = start_paused(gate)
    meanwhile = [send() for _ in range(3)]
    update = gate.write("new.ndb", f"New:0:*:{NEW_MARKER.hex()}\n")
    update.rename(gate.folder / "signatures/new.ndb")
    later = [send() for _ in range(3)]

    assert earlier["state"] == "verified"
    assert all(rules(admin.wait(run)) <= {"malware.match"} for run in meanwhile)
    assert all(rules(admin.wait(run)) == {"malware.match"} for run in later)
    assert rules(admin.act(earlier["run_id"], "reverify").json()) == {"malware.match"}
    assert finish(gate, *paused) == {"malware.match"}
    wait_for(lambda: len(beneath(service.process.pid, LOADER)) == 2, "the old loader to go")
    assert set(beneath(service.process.pid, LOADER)) != loaders


def test_signatures_that_go_missing_hold_work_until_they_are_back(gate, service):
    admin = service.caller()
    (gate.folder / "signatures").rename(gate.folder / "away")
    run = admin.submit(policy="scanned")
    assert rules(admin.show(run)) == {"malware.no_signatures"}
    assert admin.get("/healthz").json()["engine"] == "no_signatures"
    (gate.folder / "away").rename(gate.folder / "signatures")
    assert admin.act(run, "reverify").json()["state"] == "verified"


def test_a_loader_that_dies_is_replaced(service):
    admin = service.caller()
    for loader in beneath(service.process.pid, LOADER):
        os.kill(loader, signal.SIGKILL)
    assert rules(admin.wait(admin.send(file(MARKER), policy="scanned"))) == {"malware.match"}
    service.process.send_signal(signal.SIGHUP)
    wait_for(lambda: len(service.events("signatures_loaded")) == 2, "a new loader")


@pytest.mark.parametrize("moment", ["during the job", "while the worker owes an answer"])
@pytest.mark.parametrize("ending", [Service.kill, Service.stop])
def test_a_local_command_outlives_the_service_that_it_borrowed_from(gate, service, ending, moment):
    process, sleeper = start_paused(gate)
    worker, = wait_for(lambda: workers(service), "the borrowed worker")
    if moment == "while the worker owes an answer":
        os.kill(worker, signal.SIGSTOP)
        os.kill(sleeper, signal.SIGKILL)
        wait_for(lambda: not beneath(process.pid, "sh"), "the job to end")
    ending(service)
    if moment == "during the job":
        os.kill(sleeper, signal.SIGKILL)
    assert rules(gate.report_of(process)) == {"malware.match"}
