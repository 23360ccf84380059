"""What a job can see, change and ask of the kernel, and what becomes of hostile output."""

import os

import pytest
from harness import rules
from jobs import (LINGER, assert_verified, await_line, needs, paths, run, run_python,
                  start, stderr, stdout)


def test_only_declared_paths_can_be_read(anyone):
    private = anyone.write("private/note.txt", "for the host\n")
    script = f"cat {private} && echo done > done.txt"
    denied = run(anyone, script)
    assert (denied["state"], denied["receipt"]["exit_code"]) == ("failed", 1)
    assert "No such file" in stderr(denied) and stdout(denied) == ""
    assert stdout(assert_verified(run(anyone, script, mounts=["private"]))) == "for the host\n"


def test_the_job_has_a_clean_environment_and_no_privileges(anyone):
    anyone.env["UNDECLARED"] = "from the caller"
    report = assert_verified(run(anyone, """
        env; grep -E '^(Cap|NoNewPrivs|Seccomp:)' /proc/self/status; id
        echo descriptors $(ls /proc/self/fd); ls -d /home /root /sys /var /etc/shadow /proc/1
        echo done > done.txt""", env={"DECLARED": "yes"}))
    lines = stdout(report).splitlines()
    assert {"DECLARED=yes", "HOME=/tmp/home", "NoNewPrivs:\t1", "Seccomp:\t2",
            "uid=1000(job) gid=1000(job) groups=1000(job)", "descriptors 0 1 2 3"} <= set(lines)
    assert {line.split()[1] for line in lines if line.startswith("Cap")} == {"0" * 16}
    assert "UNDECLARED" not in stdout(report) and not any(line[0] == "/" for line in lines)


def test_only_scratch_can_be_written(anyone):
    shared = anyone.write("shared/data.txt", "as it was\n", 0o666)
    shared.parent.chmod(0o777)
    job = {"inputs": ["shared/data.txt"], "mounts": ["shared"]}
    targets = f"/new /etc/passwd /dev/new /in/data.txt /in/new {shared} {shared.parent}/new"
    denied = run(anyone, f"echo changed | tee {targets}", **job)
    assert (denied["state"], denied["receipt"]["exit_code"]) == ("failed", 1)
    assert stderr(denied).count("Read-only file system") == len(targets.split())
    assert shared.read_text() == "as it was\n" and os.listdir(shared.parent) == ["data.txt"]
    allowed = run(anyone, "echo fine | tee /out/a.txt /tmp/a ~/a /dev/shm/a", **job)
    assert paths(assert_verified(allowed)) == ["a.txt"]


def test_a_link_leads_neither_the_job_nor_the_collector_to_the_host(anyone):
    private = anyone.write("private.txt", "for the host\n")
    (anyone.write("data/own.txt", "given\n").parent / "planted").symlink_to(private)
    denied = run(anyone, f"cat /in/data/planted; ln -s {private} out.txt; cat out.txt; true",
                 inputs=["data"])
    assert stdout(denied) == "" and denied["receipt"]["exit_code"] == 0
    assert denied["state"] == "artifact_rejected"
    assert rules(denied) == {"link.escape", "contract.missing"}
    assert [(one["kind"], one["sha256"]) for one in denied["artifacts"]] == [("link", None)]
    assert_verified(run(anyone, "cp /in/data/own.txt .; ln -s own.txt out.txt", inputs=["data"]))


@pytest.mark.parametrize("command, call", [("unshare --user true", "unshare"),
                                           ("chroot /tmp true", "chroot")])
def test_a_forbidden_call_is_denied_named_and_fails_the_policy(anyone, command, call):
    report = run(anyone, f"{command}; echo $? > status.txt")
    assert "Operation not permitted" in stderr(report)
    assert {"syscall": call, "count": 1, "forbidden": True} in report["receipt"]["denials"]
    assert call in report["receipt"]["denied_syscalls"]
    assert report["state"] == "artifact_rejected"
    assert (report["verdicts"]["execution"], report["verdicts"]["policy"]) == ("PASS", "FAIL")


def test_asking_for_a_capability_is_denied_and_counted(anyone):
    report = run_python(anyone, """
import ctypes, errno, os
libc = ctypes.CDLL(None, use_errno=True)
header, wanted = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)(1, 1, 0, 0, 0, 0)
assert libc.capset(header, wanted) == -1 and ctypes.get_errno() == errno.EPERM
assert libc.capset(header, (ctypes.c_uint32 * 6)()) == 0
assert libc.setuid(0) == -1 and os.getuid() == 1000
open("done.txt", "w").write("done")
""")
    assert assert_verified(report)["receipt"]["denials"] == [
        {"syscall": "capset", "count": 1, "forbidden": False}]


def test_the_only_interface_is_loopback_and_there_is_no_route(anyone):
    source = """
import socket
assert [name for _, name in socket.if_nameindex()] == ["lo"]
assert open("/proc/net/route").readlines()[1:] == []
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname()).close()
open("done.txt", "w").write("done")
"""
    for network in ([], [{"host": "127.0.0.1", "port": 9}]):
        receipt = assert_verified(run_python(anyone, source, network=network))["receipt"]
        assert receipt["controls"]["network"] == "enforced" and receipt["network"] == []


def test_another_job_is_out_of_sight(anyone):
    other = await_line(start(
        anyone, f"echo x | tee /out/theirs /tmp/theirs /dev/shm/theirs; echo ready; {LINGER}"))
    look = f"""find /out /in /tmp /dev/shm /proc/[0-9]*/cwd/ -name theirs; ls {anyone.store}
               grep -lx sleep /proc/[0-9]*/comm; echo done > done.txt"""
    assert stdout(assert_verified(anyone.run(look, *anyone.accepting()))) == ""
    other.terminate()
    assert paths(anyone.report_of(other)) == ["theirs"]
    assert stdout(run(anyone, f"touch /tmp/theirs; {look}")) == "/tmp/theirs\n"


def test_the_store_cannot_be_mounted(gate):
    assert "would expose the store" in gate.refusal(
        "run", *gate.policy(job={"mounts": ["."]}), "--", "true")


EMIT = """
import gzip, os, zipfile
with zipfile.ZipFile("bundle.zip", "w") as bundle:
    bundle.writestr({name!r}, "text")
os.symlink({target!r}, "link")
with gzip.open("zeros.gz", "wb") as zeros:
    zeros.write(bytes({zeros}))
open("chart.svg", "w").write('<svg xmlns="http://www.w3.org/2000/svg">{element}</svg>')
"""


def test_hostile_output_is_held(anyone):
    def emit(**parts):
        return run_python(anyone, EMIT.format(**parts),
                          checks={"archives": {"ratio_floor": "1MiB"}})

    held = emit(name="../x.txt", target="../../x", zeros=8 << 20, element="<script>1</script>")
    assert (held["state"], held["receipt"]["exit_code"]) == ("artifact_rejected", 0)
    assert {rule.split(".")[0] for rule in rules(held)} == {"path", "link", "archive", "active"}
    assert anyone.call("release", "last", "--to", "released").returncode == 1
    assert not (anyone.folder / "released").exists()
    assert_verified(emit(name="x.txt", target="chart.svg", zeros=100, element="<g/>"))


def test_odd_files_do_not_stop_the_collector(anyone):
    locked = run(anyone, "mkdir d; echo text > d/a.txt; chmod 0 d/a.txt d .")
    assert paths(assert_verified(locked)) == ["d/a.txt"]
    odd = run(anyone, "touch a.txt; mkfifo pipe; truncate -s 1T sparse")
    assert rules(odd) == {"entry.special", "contract.too_large"}


def test_a_host_without_user_namespaces_blocks_the_job(anyone):
    needs("bwrap")
    anyone.wrapper = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
    report = run(anyone, "echo ran")
    assert (report["state"], report["receipt"]["end"]) == ("blocked", "setup_failed")
    assert "holdgate doctor" in report["recovery"]["action"] and stdout(report) is None
    controls = {one["control"]: one for one in anyone.json("doctor", code=1)["controls"]}
    assert controls["sandbox"]["status"] == "missing"
    assert "user namespaces" in controls["sandbox"]["fix"]
    anyone.wrapper = []
    assert stdout(anyone.report("retry", "last")) == "ran\n"
