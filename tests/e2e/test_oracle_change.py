"""The change oracle, and the last release that it is shown."""

import io
import json
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from harness import rules
from service import QUICK, file, shared_service
from shipped import findings, refusal, verifications

OUTPUTS = [{"path": "**", "allow": ["code"], "oracles": [{"use": "change"}]}]
PROGRAM = Path("/usr/bin/true").read_bytes()


def parts(value):
    """A file is its content, with its mode if that is not 644; or the target of a link."""
    content, mode = value if isinstance(value, tuple) else (value, 0o644)
    return content.encode() if isinstance(content, str) else content, mode


def tar(files, root="", mode="w:gz"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, value in files.items():
            member = tarfile.TarInfo(root + name)
            content, member.mode = parts(value)
            if isinstance(content, Path):
                member.type, member.linkname, content = tarfile.SYMTYPE, str(content), b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def npm(files=(), **fields):
    return lambda version: (f"tool-{version}.tgz", tar({
        "package.json": json.dumps({"name": "tool", "version": version, **fields}),
        "index.js": f"// {version}", **dict(files)}, "package/"))


def wheel(requires="", files=()):
    return lambda version: (f"tool-{version}-py3-none-any.whl", zipped({
        f"tool-{version}.dist-info/METADATA": f"Name: tool\nVersion: {version}\n"
        + "".join(f"Requires-Dist: {each}\n" for each in requires.splitlines()),
        "tool/cli/setup.py": f"# a module, of {len(version)} bytes", **dict(files)}))


def source(extension, files):
    return lambda version: (f"tool-{version}.{extension}", tar({
        name: value.replace("@", version) if isinstance(value, str) else value
        for name, value in files.items()}, f"tool-{version}/"))


def conda(depends, files=()):
    def make(version):
        stem = f"tool-{version}-h{version[-1]}abc_0"
        inner = {"info": {"info/index.json": json.dumps({"depends": depends}, indent=1)},
                 "pkg": {"bin/tool": (PROGRAM, 0o755), **dict(files)}}
        return f"{stem}.conda", zipped({"metadata.json": "{}"} | {
            f"{part}-{stem}.tar.zst": subprocess.check_output("zstd", input=tar(each, mode="w"))
            for part, each in inner.items()})
    return make


def jar(*dependencies):
    pom = "".join(f"<dependency><artifactId>{name}</artifactId><version>@</version></dependency>"
                  for name in dependencies)
    return lambda version: (f"tool-{version}.jar", zipped(
        {"META-INF/maven/g/tool/pom.xml": f"<project>{pom}</project>".replace("@", version)}))


def plain(name, content):
    return lambda _: (name, content)


def write_tree(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    for name, value in files.items():
        content, mode = parts(value)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(mode)


def submit(gate, files, options=None, name="policy.json"):
    write_tree(gate.folder / "out", files)
    outputs = [OUTPUTS[0] | {"oracles": [{"use": "change", "with": options or {}}]}]
    return gate.submit(*gate.policy(name, outputs=outputs, **QUICK), "out")


def release(gate, report):
    if report["state"] != "verified":
        gate.json("review", report["run_id"], "accept", "--reason", "looked at")
    gate.json("release", report["run_id"], "--to", f"released-{report['run_id']}")
    return report["attempt_id"]


def expect(gate, cases, options=None):
    """Each case is the old package, the new one, and each finding's rule and some words."""
    sides = [{}, {}]
    for label, (*makers, _) in cases.items():
        for side, make, version in zip(sides, makers, ["1.0.9", "1.0.10"]):
            if make:
                name, content = make(version)
                side[f"{label}/{name}"] = content
    release(gate, submit(gate, sides[0], options))
    said = {label: [] for label in cases}
    report = submit(gate, sides[1], options)
    assert not rules(report, "FAIL"), "no oracle is shown what has failed"
    for finding in findings(report):
        assert finding["verdict"] == "UNKNOWN"
        said[finding["path"][0].partition("/")[0]].append(
            f"{finding['rule'].removeprefix('oracle.')} {finding['message']}")
    for label, (*_, wanted) in cases.items():
        assert len(said[label]) == len(wanted), (label, said[label])
        for rule, words in (each.split(" ", 1) for each in wanted):
            assert any(each.startswith(rule) and words in each for each in said[label]), said[label]


def test_what_a_package_gains_is_named(gate):
    hook = {"postinstall": "npm run setup", "setup": "node ./lib/fetch", "test": "a"}
    tool = {"bin/tool": ("#!/bin/sh\n", 0o755)}
    broken = {"tests/cut.gz": tar({"a": str(list(range(999)))})[:600]}
    setup = "setup(version='@', install_requires=['a>=1.0.9'])"
    expect(gate, {
        "ordinary": (npm(tool, dependencies={"a": "^1.2.0", "b": "1"}, scripts=hook, bin="a.js"),
                     npm(tool | {"lib/deep/install.js": ""}, scripts=hook | {"test": "b"},
                         dependencies={"a": ">=2.0.0-rc.1 <3.x"}, devDependencies={"c": "1"},
                         bin="b.js"), []),
        "hook": (npm(), npm(scripts={"postinstall": "node x.js"}),
                 ["install_script package.json: a new install script, postinstall: node x.js"]),
        "indirect": (npm(scripts=hook), npm(scripts=hook | {"setup": "true"}),
                     ["install_script a changed install script, setup: true"]),
        "called": (npm({"lib/fetch.js": "1"}, scripts=hook),
                   npm({"lib/fetch.js": "2"}, scripts=hook),
                   ["install_script lib/fetch.js: it has changed, and `setup` runs it"]),
        "needs": (npm(dependencies={"a": "1", "b-2": "1", "c": "1"}),
                  npm(dependencies={"a": "npm:z9@1", "b-3": "1", "c": "g1/h2"}, bin={"t": "t.js"}),
                  ["dependency new source or condition, a: npm:z9@1", "dependency c: g1/h2",
                   "dependency a new dependency, b-3", "executable a new command, t: t.js"]),
        "tagged": (npm(dependencies={"a": "^1.0.0", "b": "v1.0.0-rc1", "c": "1"}),
                   npm(dependencies={"a": "next2", "b": "1.0.0-next.1", "c": "next"},
                       directories={"bin": "tools"}),
                   ["dependency condition, a: next2", "dependency condition, c: next",
                    "executable a new command, bin: tools"]),
        "bundled": (npm(), npm({"node_modules/@a/b/package.json": "{}"}), ["dependency @a/b"]),
        "unparsed": (npm(), npm({"package.json": "{"}), ["unreadable package.json"]),
        "modes": (npm(tool | {"a": ""}),
                  npm({"bin/tool": (PROGRAM, 0o755), "a": ("", 0o755),
                       "c.dat": PROGRAM, "bin/other": Path("tool")}),
                  ["executable a: it has become executable",
                   "executable bin/other: it is new, and is a command",
                   "executable bin/tool: it has become machine code",
                   "executable c.dat: it is new, and is machine code"]),
        "windows": (source("tgz", {"a": ("", 0o777), "b": ("", 0o777)}),
                    source("tgz", {"a": ("", 0o777), "c.md": ("", 0o777), "d": ("#!", 0o777)}),
                    ["executable d: it is new"]),
        "grown": (npm(), npm({"words.txt": "a" * 200_000}), ["size by more than 50%"]),
        "wheel": (wheel("Typing_Extensions>=4\nb; extra == 'x'"),
                  wheel("typing-extensions (>=4.1)\nb>1; extra == \"x\"",
                        {"tool/model.pth": zipped({"a": ""})}), []),
        "extra": (wheel("b>=1.dev0\nc; extra == 'dev'\nd; extra == 's3'"),
                  wheel("b[dev]>=1\nc>1; extra == 'dev'\nd>1;extra == 's3'"),
                  ["dependency condition, b"]),
        "wheel_gains": (wheel("b; extra == 'x'"),
                        wheel("b", {"a.pth": "src", "sitecustomize.py": "",
                                    "t.dist-info/entry_points.txt": "[console_scripts]\nt = t:m"}),
                        ["dependency condition, b", "executable a new command, t",
                         "startup a.pth: it is new", "startup sitecustomize.py: it is new"]),
        "sdist": (*[source("tar.gz", {"setup.py": setup} | broken)] * 2, []),
        "sdist_gains": (source("tar.gz", {"setup.py": setup}),
                        source("tar.gz", {"setup.py": setup + "; run()"} | broken
                               | {"setup.cfg": "[options]\ninstall_requires =\n  b>=2\n"}),
                        ["install_script setup.py: it has changed", "dependency b: >=2",
                         "unreadable tests/cut.gz"]),
        "linked": (source("tgz", {"setup.py": Path("a/b.py"), "a/b.py": "1"}),
                   source("tgz", {"setup.py": Path("a/b.py"), "a/b.py": "2"}),
                   ["install_script a/b.py: it has changed"]),
        "crate": (source("crate", {"Cargo.toml": '[dependencies.a]\nversion = "@"\n'}),
                  source("crate", {"Cargo.toml": 'build = "x.rs"\n[dependencies.a]\nversion = "@"\n'
                                                 '[dependencies.b]\nversion = "1"\n'}),
                  ["dependency a new dependency, b", "install_script build"]),
        "conda": (conda(["python >=3.9", "python_abi 3.11.* *_cp311"]),
                  conda(["python >=3.10,<4.0a0", "python_abi 3.12.* *_cp312"]), []),
        "conda_gains": (conda([]), conda(["zlib"], {"bin/.tool-post-link.sh": "",
                                                    "etc/conda/activate.d/a.sh": ""}),
                        ["dependency zlib", "install_script post-link.sh", "startup activate.d"]),
        "jar": (jar("a"), jar("a", "b"), ["dependency a new dependency, b: 1.0.10"]),
        "nested": (source("tar.gz", {"in.tgz": npm()("1")[1]}),
                   source("tar.gz", {"in.tgz": npm(scripts={"install": "a"})("1")[1]}),
                   ["install_script in.tgz!/package/package.json"]),
        "nuget": (plain("a.nupkg", zipped({"a.nuspec": "<a/>"})),
                  plain("a.nupkg", zipped({"a.nuspec": "<b/>"})), ["unreadable a.nuspec"]),
        "newcomer": (None, jar(), ["unpaired "]),
        "no_archive": (plain("a.dat", zipped({"a": ""})), plain("a.dat", "a"), ["unreadable "]),
    })


@pytest.mark.skipif(not shutil.which("rpmbuild"), reason="needs rpmbuild")
def test_system_packages(gate, tmp_path):
    def deb(depends, files):
        def make(version):
            write_tree(tmp_path / "deb", files | {
                "DEBIAN/control": f"Package: tool\nVersion: {version}\nArchitecture: all\n"
                                  f"Maintainer: m\nDescription: d\nDepends: {depends}\n"})
            subprocess.run(["dpkg-deb", "-b", "deb", "a.deb"], cwd=tmp_path, check=True,
                           capture_output=True)
            return f"tool_{version}-1_all.deb", (tmp_path / "a.deb").read_bytes()
        return make

    def rpm(requires, rest):
        def make(version):
            (tmp_path / "a.spec").write_text(
                f"Name: tool\nVersion: {version}\nRelease: 1\nSummary: s\nLicense: MIT\n"
                f"BuildArch: noarch\nRequires: {requires}\n%description\nd\n"
                f"%install\necho {version} > %buildroot/a\n%pre\ntrue\n{rest}\n")
            subprocess.run(["rpmbuild", "-bb", "-D", f"_topdir {tmp_path}", "-D",
                            "__os_install_post %nil", "a.spec"], cwd=tmp_path, check=True,
                           capture_output=True)
            name = f"tool-{version}-1.noarch.rpm"
            return name, (tmp_path / "RPMS/noarch" / name).read_bytes()
        return make

    usual = {"DEBIAN/postinst": ("#!/bin/sh\n", 0o755), "usr/bin/tool": (PROGRAM, 0o755)}
    expect(gate, {
        "deb": (deb("libc6 (>= 2.34)", usual), deb("libc6 (>= 1:2.36~rc1)", usual), []),
        "deb_gains": (deb("libc6", usual), deb("libc6, curl", {
            "DEBIAN/postinst": ("#!/bin/sh\ntrue\n", 0o755), "usr/bin/tool": (PROGRAM, 0o4755),
            "lib/systemd/system/a.service": "", "etc/cron.d/a": "", "etc/profile.d/a.sh": ""}),
            ["dependency curl", "install_script postinst: it has changed", "setuid usr/bin/tool",
             "startup etc/cron.d/a", "startup etc/profile.d/a.sh", "startup lib/systemd"]),
        "rpm": (rpm("a >= 1", "%files\n/a"), rpm("a >= 2", "%files\n/a"), []),
        "rpm_gains": (rpm("a", "%files\n/a"),
                      rpm("a, b", "%post\necho\n%files\n%attr(4755,-,-) /a"),
                      ["dependency a new dependency, b", "executable a: it has become",
                       "install_script %post: /bin/sh echo", "setuid a"]),
    })


def test_tables(gate):
    def table(rows, header="id,amount", cell="2.50", separator=","):
        lines = [header, *(f"{number}{separator}{cell}" for number in range(rows))]
        return plain("t.csv", "\n".join(lines if header else lines[1:]) + "\n")

    expect(gate, {
        "ordinary": (table(100), table(110), []),
        "german": (table(100, "id;amount", "1,000", ";"), table(100, "id;amount", "1,05", ";"), []),
        "rows": (table(100), table(89, cell="2.8"), ["rows from 100 to 89, by more than 10"]),
        "total": (table(100), table(100, cell="2.76"), ["total from 250 to 276, by more than 10%"]),
        "renamed": (table(9), table(9, "key,amount"),
                    ["columns gone: id", "columns new columns: key"]),
        "order": (table(9, "a,b"), table(9, "b,a"), ["columns new order: b, a"]),
        "text": (table(9), table(9, cell="n/a"), ["columns amount held only numbers"]),
        "headless": (table(9, ""), table(20, ""), ["rows from 9 to 20"]),
        "cut": (table(9), plain("t.csv", 'id,amount\n1,"2'), ["unreadable line 2"]),
        "newcomer": (None, table(1), ["unpaired "]),
        "other_format": (plain("t.orc", "1"), plain("t.orc", "2"), ["unreadable only CSV and TSV"]),
    }, {"rows": 10, "totals": {"amount": "10%"}})
    report = submit(gate, {"ordinary/t.csv": table(100)("")[1]}, {"totals": {"amonut": 0}})
    assert "has the column amonut" in findings(report)[0]["message"]
    assert "rows must be a percentage" in refusal(gate, "change", {"rows": "-3%"})


def test_a_folder_is_one_package_and_a_case_can_have_a_last_release(gate):
    last = {"package.json": '{"scripts": {"install": "node a/b.js"}}', "a/b.js": "1",
            "app-Bx_9.js": "a" * 300_000}
    cases = {
        "pass-renamed": {**last, "app-Bx_9.js": None, "app-QyZ.js": "b" * 310_000, "new.txt": ""},
        "unknown-gains": {**last, "a/b.js": "2", "run": ("", 0o755), "app-Bx_9.js": None},
    }
    for name, files in cases.items():
        write_tree(gate.folder / f"kit/cases/{name}/last", last)
        write_tree(gate.folder / f"kit/cases/{name}/out",
                   {path: content for path, content in files.items() if content is not None})
    gate.write("kit/cases/unknown-first/out/a.txt")
    gate.policy("kit/policy.yaml", outputs=OUTPUTS)
    results = json.loads(gate.call("oracle", "test", "--json", "kit").stdout)["cases"]
    assert {case["name"]: (case["is_right"], sorted(each["rule"] for each in case["findings"]))
            for case in results} == {
        "pass-renamed": (True, []), "unknown-first": (True, ["oracle.first_release"]),
        "unknown-gains": (True, ["oracle.executable", "oracle.install_script", "oracle.size"])}


def baseline(report):
    [verification] = verifications(report)
    found = verification["evidence"].get("last_release")
    assert found or findings(report)[0]["rule"] == "oracle.first_release"
    return found


@pytest.mark.any_backend
def test_only_a_standing_earlier_release_of_the_policy_is_compared_with(gate):
    usual, hooked = dict([npm()("1.0.0")]), dict([npm(scripts={"install": "a"})("1.0.1")])
    first = submit(gate, usual)
    assert (baseline(first), first["state"]) == (None, "succeeded_unverified")
    first_id = release(gate, first)
    release(gate, submit(gate, hooked, name="policy-b.json"))
    held = submit(gate, hooked)
    assert (baseline(held), held["state"]) == (first_id, "succeeded_unverified")
    gate.json("review", held["run_id"], "accept", "--reason", "accepted, but not yet released")
    assert baseline(submit(gate, hooked)) == first_id

    # The verifiers' results for these bytes are reused from here on, and the oracle's never.
    gate.json("release", held["run_id"], "--to", "released")
    again = submit(gate, hooked)
    assert any("reused" in each["evidence"] for each in again["verifications"])
    assert (baseline(again), again["state"]) == (held["attempt_id"], "verified")
    gate.call("rollback", held["run_id"], "--reason", "the script was a mistake")
    again = gate.report("reverify", again["run_id"])
    assert (verifications(again)[-1]["evidence"]["last_release"], again["state"]) == (
        first_id, "succeeded_unverified")

    later = submit(gate, usual)
    later_id = release(gate, later)
    assert verifications(gate.report("reverify", again["run_id"]))[-1]["evidence"][
        "last_release"] == first_id
    assert baseline(submit(gate, usual)) == later_id
    gate.json("expire", later["run_id"], "--reason", "no room")
    assert baseline(submit(gate, usual)) is None

    last = submit(gate, usual)
    release(gate, last)
    stricter = gate.policy("strict.json", outputs=[{"path": "**", "max_size": 1}], **QUICK)
    assert gate.report("reverify", last["run_id"], *stricter)["state"] == "artifact_rejected"
    assert baseline(submit(gate, usual)) is None
    assert "has since been rejected" in gate.call("diff", "last").stderr


@pytest.fixture
def service(installed, backend):
    with shared_service(installed, backend) as shared:
        yield shared


@pytest.mark.any_backend
def test_another_projects_release_is_not_compared_with(service):
    for project in ("default", "other"):
        service.install("changing", project, **QUICK, outputs=OUTPUTS)
    insider, outsider = service.caller("submitter"), service.caller("submitter", "other")
    run = insider.submit(file(), policy="changing")
    service.caller("reviewer").act(run, "review", decision="accept", reason="the first").json()
    service.caller("admin").act(run, "release").json()
    assert baseline(insider.wait(insider.send(policy="changing"))) == f"{run}.1"
    assert baseline(outsider.wait(outsider.send(policy="changing"))) is None
