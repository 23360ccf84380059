"""What a job runs on: ordinary programs, images, mounts and inputs."""

import io
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import sha256
from jobs import (PYTHON, assert_blocked, assert_verified, needs, paths, run, run_python, stdout)

PYTHON_AT_WORK = """
import asyncio, concurrent.futures, getpass, multiprocessing, pty, shutil, sqlite3, subprocess
from multiprocessing import shared_memory

async def echo():
    server = await asyncio.start_server(lambda _, out: (out.write(b"7"), out.close()), "localhost")
    reader, _ = await asyncio.open_connection(*server.sockets[0].getsockname()[:2])
    await (await asyncio.create_subprocess_exec("true")).wait()
    return await reader.read()

if __name__ == "__main__":
    assert sum(concurrent.futures.ThreadPoolExecutor(4).map(abs, range(4))) == 6
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
    shared_memory.SharedMemory(create=True, size=4096).unlink()
    assert asyncio.run(echo()) == b"7" and getpass.getuser() == "job" and pty.openpty()
    database = sqlite3.connect("/tmp/data.db")
    database.executescript("pragma journal_mode=wal; create table t(a); insert into t values (1)")
    database.close()
    shutil.copy2("/tmp/data.db", "data.db")
    subprocess.run("echo through /dev/stdout > /dev/stdout", shell=True, check=True)
"""
NODE_AT_WORK = """
const {Worker} = require("worker_threads");
require("child_process").execSync("true");
require("os").networkInterfaces();
new Worker("require('fs').promises.writeFile('a.txt', 'done')", {eval: true});
"""
JAVA_AT_WORK = """
public class Work {
    public static void main(String[] arguments) throws Exception {
        new ProcessBuilder("true").start().waitFor();
        java.nio.file.Files.writeString(java.nio.file.Path.of("a.txt"), "" + java.util.UUID
            .randomUUID() + java.net.InetAddress.getLocalHost());
    }
}
"""
WORK = {
    "python3": ("python3 /in/work.py", {"work.py": PYTHON_AT_WORK}),
    "node": ("node /in/work.js", {"work.js": NODE_AT_WORK}),
    "java": ("java -XX:TieredStopAtLevel=1 /in/Work.java", {"Work.java": JAVA_AT_WORK}),
    "gcc make": ("make -j2 VPATH=/in CC=gcc hello && ./hello", {"hello.c": "int main(void) {}"}),
    "git": ("""cd /tmp; git init -q a; cd a; echo text > a.txt; git add .
               git -c user.name=A -c user.email=a@example.org commit -qm first; git gc -q
               git clone -q . ../b; git -C ../b archive -o /out/b.zip HEAD""", {}),
    "tar": ("""cp -a /in /tmp/a; tar -czf a.tar.gz -C /tmp a; tar -xpf a.tar.gz; sync -f .
               chmod -R u+w a; install -m 644 /in/a.txt b.txt""", {"a.txt": "text"}),
}


@pytest.mark.parametrize("programs", WORK)
def test_ordinary_work_runs_unchanged(gate, programs):
    needs(*programs.split())
    script, files = WORK[programs]
    for name, content in files.items():
        gate.write(name, content)
    report = assert_verified(run(gate, f"set -e; {script}", inputs=list(files)))
    assert not any(denial["forbidden"] for denial in report["receipt"]["denials"])


def test_chromium_takes_a_screenshot(gate):
    needs("chromium")
    gate.write("page.html", "<h1>Calm</h1>")
    report = run(gate, "chromium --headless --screenshot=page.png /in/page.html",
                 inputs=["page.html"])
    assert paths(assert_verified(report)) == ["page.png"]


def test_libreoffice_makes_a_pdf(gate):
    needs("lowriter")
    gate.write("letter.txt", "The harbour was calm.\n")
    report = run(gate, "soffice --headless --convert-to pdf /in/letter.txt", inputs=["letter.txt"])
    assert paths(assert_verified(report)) == ["letter.pdf"]


def test_cargo_runs_through_rustup(gate):
    for name, usual in (("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")):
        gate.env[name] = os.environ.get(name, str(Path.home() / usual))
    if not Path(gate.env["CARGO_HOME"], "bin/rustup").exists():
        pytest.skip("rustup is not installed")
    assert_verified(run(gate, "cd /tmp; cargo new -q a && cd a && cargo run -q > /out/a.txt"))


def test_rustups_toolchains_alone_are_seen_and_give_way_to_the_jobs_own(gate):
    for name in (".rustup/toolchains/stable/a", ".rustup/settings.toml", ".cargo/bin/own",
                 ".cargo/credentials.toml"):
        gate.write(name, "text")
    gate.write(".cargo/bin/rustup", "#!/bin/sh\necho ${0##*/} ${RUSTUP_HOME-unset}\n", 0o755)
    report = run(gate, """find /run/rustup -type f -printf '%P\\n' | sort; clippy-driver
        echo ${RUSTUP_HOME-unset}; mkdir -p ~/.rustup/toolchains/own; clippy-driver""",
                 env={"PATH": "/run/rustup/bin:/usr/bin"})
    assert stdout(report).splitlines() == [
        "launcher", "proxies/rustup", "settings.toml", "toolchains/stable/a",
        "clippy-driver /run/rustup", "unset", "clippy-driver unset"]


def test_a_tolerated_call_is_still_denied_and_counted(gate):
    script = "unshare --user true || echo denied > a.txt"
    assert "job.tolerate" in run(gate, script, tolerate=["ptrace"])["recovery"]["action"]
    report = assert_verified(run(gate, script, tolerate=["unshare"]))
    assert paths(report) == ["a.txt"]
    assert report["receipt"]["denials"] == [{"syscall": "unshare", "count": 1, "forbidden": False}]


def test_advice_names_the_cause(gate):
    assert "no limit" in run(gate, "kill -ABRT $$")["recovery"]["action"]
    assert "mistyped" in run(gate, "pyhton3")["recovery"]["action"]
    gate.report("run", "--draft", "--", "pyhton3")
    recovery = gate.report("start", "last")["recovery"]
    assert "spelling" in recovery["action"] and "retry" not in recovery["next_command"]


def test_numpy_runs_unchanged(anyone):
    pytest.importorskip("numpy")
    assert_verified(run_python(anyone, """
import numpy
numpy.savetxt("a.txt", numpy.linalg.inv(numpy.eye(200) @ numpy.eye(200))[:2, :2])
"""))


def test_without_an_image_the_program_is_recorded_and_the_runtime_is_not_covered(gate):
    report = run(gate, "true")
    assert report["environment"]["program_sha256"] == sha256(Path("/bin/sh").read_bytes())
    assert any(gap.startswith("runtime:") for gap in report["not_covered"])


def member(name, content=b"", **fields):
    info = tarfile.TarInfo(name)
    for field, value in {"size": len(content), "mode": 0o755, **fields}.items():
        setattr(info, field, value)
    return info, io.BytesIO(content)


def write_image(gate, *extra):
    """A root file system of the host's shell and its libraries."""
    linked = subprocess.run(["ldd", "/bin/sh"], check=True, capture_output=True, text=True).stdout
    members = [member(path[1:], Path(path).read_bytes()) for path in re.findall(r"/\S+", linked)]
    members += [member("usr/bin/shell", Path("/bin/sh").read_bytes()),
                member("usr/bin/sh", type=tarfile.LNKTYPE, linkname="usr/bin/shell"),
                member("bin", type=tarfile.SYMTYPE, linkname="/usr/bin"),
                member("dev/console", type=tarfile.CHRTYPE),
                member("etc/edition", b"first\n"), *extra]
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for info, content in members:
            archive.addfile(info, content)
    gate.write("image.tar", out.getvalue())
    return {"path": "image.tar", "sha256": sha256(out.getvalue())}


IN_IMAGE = "read edition < /etc/edition; echo $edition /bin/*; echo done > done.txt"


def test_a_job_runs_in_its_image_until_the_bytes_change(anyone):
    image = write_image(anyone)
    for _ in ("unpacked", "cached"):
        report = assert_verified(run(anyone, IN_IMAGE, image=image))
        assert stdout(report) == "first /bin/sh /bin/shell\n"
    assert report["environment"]["runtime_sha256"] == image["sha256"]
    assert not any(gap.startswith("runtime:") for gap in report["not_covered"])

    write_image(anyone, member("etc/edition", b"second\n"))
    assert_blocked(run(anyone, IN_IMAGE, image=image), "the policy pins")
    write_image(anyone)
    assert_verified(anyone.report("retry", "last"))


def test_an_image_with_other_bytes_is_never_unpacked(gate):
    assert_blocked(run(gate, "true", image={**write_image(gate), "sha256": "0" * 64}), "pins")
    assert not list(gate.store.glob("images/*"))


def test_an_image_cannot_write_outside_its_folder(anyone):
    outside = anyone.write("outside/kept.txt", "as it was").parent
    for members in ([member("../new.txt")],
                    [member("way", type=tarfile.SYMTYPE, linkname=str(outside)),
                     member("way/kept.txt", b"changed")]):
        assert_blocked(run(anyone, "true", image=write_image(anyone, *members)), "cannot unpack")
    assert (outside / "kept.txt").read_text() == "as it was"
    assert not list(anyone.store.glob("images/*"))


def test_a_mount_shows_through_a_folder_that_the_image_has_too(gate):
    mount = Path("/usr/share/common-licenses")
    if not mount.is_dir():
        pytest.skip(f"there is no {mount}")
    image = write_image(gate, member("usr/share/own.txt"))
    report = run(gate, f"echo /usr/share/*; test -f {mount}/BSD", image=image, mounts=[str(mount)])
    assert (stdout(report), report["receipt"]["exit_code"]) == (f"{mount} /usr/share/own.txt\n", 0)


def test_a_command_that_the_image_lacks(gate):
    policy = gate.policy(job={"image": write_image(gate)})
    assert "not found in the image" in gate.refusal("run", *policy, "--", "cat")


def test_a_virtualenv_is_mounted_and_leads_the_path(anyone):
    home = anyone.folder / ".venv"
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", home], check=True)
    (next(home.glob("lib/*/site-packages")) / "greeting.py").write_text("print('from the venv')")
    command = ["--", ".venv/bin/python", "-c", "import greeting"]
    assert f"mounts: [{home}]" in anyone.refusal("run", *command)
    assert f"run it as {home}/bin/python" in anyone.refusal(
        "run", *anyone.policy(job={"mounts": [".venv"]}), *command)
    report = run(anyone, "python -c 'import greeting'", mounts=[".venv"], stdout="answer.txt")
    assert assert_verified(report)["artifacts"][0]["sha256"] == sha256(b"from the venv\n")


@pytest.mark.parametrize("files, mount", [
    (["kit/bin/tool", "kit/lib/part"], "kit"),
    (["bin/tool", "lib/part"], "bin"),
    ([".local/bin/tool", ".local/lib/part"], ".local/bin"),
])
def test_a_command_outside_the_sandbox_names_the_mount_to_add(gate, files, mount):
    tool, _ = [gate.write(name, "#!/bin/sh\necho done > done.txt\n", 0o755) for name in files]
    gate.env["PATH"] += f":{tool.parent}"
    assert f"mounts: [{gate.folder / mount}]" in gate.refusal("run", "--", "tool")
    assert_verified(gate.report("run", *gate.accepting(job={"mounts": [mount]}), "--", "tool"))


def test_other_commands_that_cannot_start(gate):
    gate.write("plain.sh", "true")
    gate.write("orphan.sh", "#!/no/such/shell\n", 0o755)
    assert "--input ./orphan.sh" in gate.refusal("run", "--", "./orphan.sh")
    assert "not executable" in gate.refusal("run", "--input", "plain.sh", "--", "/in/plain.sh")
    assert gate.runs() == []
    assert_blocked(gate.report("run", "--input", "orphan.sh", "--", "/in/orphan.sh"), "interpreter")


def test_copied_inputs_are_artifacts_only_if_they_change(anyone):
    for name in ("same", "changed", "removed"):
        anyone.write(f"tree/{name}.txt", "text\n")
    report = run(anyone, "cd tree; echo more >> changed.txt; rm removed.txt; cp same.txt new.txt",
                 inputs=["tree"], copy_inputs=True)
    assert paths(assert_verified(report)) == ["tree/changed.txt", "tree/new.txt"]
    assert (anyone.folder / "tree/changed.txt").read_text() == "text\n"


def test_copied_inputs_must_fit_the_disk_limit(gate):
    gate.write("big.bin", bytes(2 << 20))
    report = run(gate, "true", inputs=["big.bin"], copy_inputs=True, limits={"disk": "1MiB"})
    assert_blocked(report, "cannot copy big.bin")
    assert "copy_inputs" in report["recovery"]["action"]


def test_private_inputs_and_a_strict_umask(anyone):
    anyone.write("tree/private.txt", "text\n", 0o600)
    policy = anyone.accepting(job={"inputs": ["tree"], "image": write_image(anyone)})
    process = anyone.start("run", "--json", *policy, "--", "sh", "-c",
                           "read line < /in/tree/private.txt && echo $line > a.txt", umask=0o077)
    assert_verified(anyone.report_of(process))
