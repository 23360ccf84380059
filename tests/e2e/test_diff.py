"""`diff`: how two runs differ, inside archives too."""

import gzip
import io
import json
import random
import re
import shutil
import string
import subprocess
import tarfile

import pytest
from harness import sha256
from service import file, shared_service

from corpus.forge import zips

RANDOM_PART = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=20))
TOKEN = "glpat-" + RANDOM_PART


def tarball(files, modes=()):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in files.items():
            content = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(name)
            info.size, info.mode = len(content), dict(modes).get(name, 0o644)
            archive.addfile(info, io.BytesIO(content))
    return out.getvalue()


def hold(gate, files, *options, folder="out"):
    for name, content in files.items():
        gate.write(f"{folder}/{name}", content)
    return gate.submit(*options, folder)["run_id"]


def artifacts(gate, *arguments):
    return {change["path"]: change for change in gate.json("diff", *arguments)["changes"]}


def compare(gate, old, new, *policy):
    """The document, with its artifacts and members together under `at`, by path."""
    runs = hold(gate, old, *policy, folder="old"), hold(gate, new, *policy, folder="new")
    found = gate.json("diff", *runs)
    every = [each for change in found["changes"] for each in (change, *change["members"])]
    return {**found, "runs": runs, "at": {change["path"]: change for change in every}}


def highlights(found, kind):
    return [(each["path"], each["text"]) for each in found["highlights"] if each["kind"] == kind]


def test_diff_by_file_and_by_line(gate):
    old = {"same": "1\n", "text": "a\nb\n", "gone": "x\n", "mode": "m\n", "kind": "k\n",
           "binary": b"\0\1\2", "token": TOKEN, "coding": "some text\n",
           "a.zip": zips.of({"kept": "1", "edited": "2"})}
    new = {"same": "1\n", "text": "a\n\x1bc\n", "new": "y\n", "binary": b"\0\1\3",
           "token": "glpat-" + RANDOM_PART[::-1], "coding": "some text\n".encode("utf-16"),
           "a.zip": zips.of({"kept": "1", "edited": "3"})}
    gate.write("old/same")
    gate.write("new/mode", "m\n", 0o755)
    (gate.folder / "old/link").symlink_to("same")
    for name in ("link", "kind"):
        (gate.folder / "new" / name).symlink_to("text")
    runs = hold(gate, old, folder="old"), hold(gate, new, folder="new")

    found = artifacts(gate, *runs)
    assert {path: change["aspects"] for path, change in found.items()} == {
        "gone": ["removed"], "new": ["added"], "mode": ["mode"], "kind": ["kind"],
        "link": ["target"],
        **dict.fromkeys(["text", "binary", "token", "coding", "a.zip"], ["content"])}
    assert found["text"]["patch"] == "@@ -1,2 +1,2 @@\n a\n-b\n+\\x1bc\n"
    assert [member["path"] for member in found["a.zip"]["members"]] == ["a.zip!/edited"]
    assert [row.split() for row in found["a.zip"]["patch"].splitlines()[1:]] == [
        ["-file", "1", sha256(b"2")[:16], "edited"], ["+file", "1", sha256(b"3")[:16], "edited"]]
    for path in ("binary", "token", "coding"):
        assert found[path]["patch"] is None and found[path]["notes"]
    done = gate.call("diff", *runs)
    assert done.returncode == 0 and "\n-b\n+\\x1bc\n" in done.stdout
    assert RANDOM_PART not in done.stdout and sha256(b"\0\1\3") in done.stdout
    assert artifacts(gate, runs[0], runs[0]) == {}


def test_diff_is_bounded(gate):
    runs = (hold(gate, {"long": "a\n" * 100000, "vast": "a\n" * 9000000}, folder="old"),
            hold(gate, {"long": "b\n" * 100000, "vast": "b\n" * 9000000}, folder="new"))
    assert gate.json("diff", *runs)["cut"]
    found = artifacts(gate, *runs, "--all")
    assert found["long"]["patch"].count("\n") == 200001
    assert "too large" in found["vast"]["notes"][0]


def test_one_run_is_held_against_the_release_before_it(gate):
    policy = gate.accepting(name="ours")
    released = hold(gate, {"a.txt": "1\n"}, *policy, "--release-to", "first")
    assert "has been released" in gate.refusal("diff", released)
    between = hold(gate, {"a.txt": "2\n"}, *policy)
    hold(gate, {"a.txt": "3\n"}, *gate.accepting(name="theirs"), "--release-to", "second")
    hold(gate, {"a.txt": "4\n"}, *gate.accepting(name="ours"), "--release-to", "third")
    assert artifacts(gate, "last")["a.txt"]["patch"] == "@@ -1,1 +1,1 @@\n-1\n+4\n"
    assert gate.json("diff", between)["before"] == f"{released}.1"
    assert "no earlier run" in gate.refusal("diff", released)


def test_a_withdrawn_release_is_passed_over(gate):
    policy = gate.accepting(name="ours")
    kept, withdrawn = (hold(gate, {"a.txt": to}, *policy, "--release-to", to) for to in "xy")
    gate.json("rollback", withdrawn, "--reason", "broken")
    assert gate.json("diff", hold(gate, {"a.txt": "z"}, *policy))["before"] == f"{kept}.1"


def test_exit_code_tells_whether_runs_differ(gate):
    old, new = compare(gate, {"a-1.0.txt": "a"}, {"a-1.1.txt": "a"})["runs"]
    assert [gate.call("diff", *words).returncode for words in (
        [old, new], ["--exit-code", old, new], ["--exit-code", "--json", old, new],
        ["--exit-code", new, new])] == [0, 1, 1, 0]


def test_one_line_is_found_under_versions_and_three_archives(gate):
    def release(version, line):
        inner = zips.of({f"lib-{version}/log.gz": gzip.compress(f"1\n{line}".encode()),
                         f"lib-{version}/same": "same"})
        return {f"app-{version}.tgz": tarball({f"./app-{version}/lib-{version}.jar": inner})}

    found = compare(gate, release("4.18.2", ""), release("4.19.0-rc.1", "2\n"))
    jar = "app-4.19.0-rc.1.tgz!/./app-4.19.0-rc.1/lib-4.19.0-rc.1.jar"
    assert {path: change["aspects"] for path, change in found["at"].items()} == {
        "app-4.19.0-rc.1.tgz": ["content", "name"],
        "app-4.19.0-rc.1.tgz!/app-4.19.0-rc.1": ["name"],
        jar: ["content", "name"],
        f"{jar}!/lib-4.19.0-rc.1": ["name"],
        f"{jar}!/lib-4.19.0-rc.1/log.gz": ["content"]}
    assert found["at"][f"{jar}!/lib-4.19.0-rc.1/log.gz"]["patch"] == "@@ -1,1 +1,2 @@\n 1\n+2\n"
    assert found["changes"][0]["members_unchanged"] == 1
    assert gate.call("cat", "last", f"{jar}!/lib-4.19.0-rc.1/log.gz").stdout == "1\n2\n"


def test_which_names_pair(gate):
    pairs = {"a-1.0-cp311-any.whl": "a-1.1-cp311-any.whl",
             "a-1.0-cp312-any.whl": "a-1.1-cp312-any.whl",
             "c_7.88.1-10+deb12u5_amd64.deb": "c_7.88.1-10+deb12u15_amd64.deb",
             "d-1.0-SNAPSHOT.txt": "d-1.0.txt", "main.3fa9c1d2.js": "main.b01dface.js",
             "v1/x": "v2/x", "report-2024-01-31.csv": "report-2024-02-29.csv",
             "blobs/" + "a" * 64: "blobs/" + "f" * 64, "blobs/" + "b" * 64: "blobs/" + "e" * 64}
    sizes = {old: "x" * 100 * (at + 1) for at, old in enumerate(pairs)}
    found = compare(gate, {**sizes, "sha1.c": "", "k-1.0": "k"},
                    {**{pairs[old]: text for old, text in sizes.items()}, "sha256.c": "",
                     "blobs/" + "c" * 64: "x", "k-1.0": "k", "k-1.1": "k"})
    assert {change["before"]["path"]: change["path"] for change in found["changes"]
            if change["before"] and change["after"]} == pairs


def edited(chance, lines):
    lines = list(lines)
    for _ in range(chance.randrange(4)):
        at = chance.randrange(len(lines) + 1)
        lines[at:at + chance.randrange(3)] = [f"{chance.random()}\n"] * chance.randrange(3)
    return lines


@pytest.mark.skipif(not shutil.which("patch"), reason="patch is not installed")
@pytest.mark.parametrize("form", ["gztar", "xztar", "zip"])
def test_it_agrees_with_diff_of_the_unpacked_trees(gate, form):
    chance = random.Random(form)
    for number in range(120):
        name = "/".join(chance.choices("abc", k=chance.randrange(3)) + [f"file{number}.txt"])
        lines = [f"{chance.randrange(30)}\n" for _ in range(chance.randrange(1, 80))]
        for tree, text in ("p-1.0", lines), ("p-1.1", edited(chance, lines)):
            if chance.random() > 0.1:
                gate.write(f"{tree}/{name}", "".join(text) or "empty\n")
    runs = [gate.submit(shutil.make_archive(gate.folder / tree, form, gate.folder, tree))["run_id"]
            for tree in ("p-1.0", "p-1.1")]

    def run(*command, **options):
        return subprocess.run(command, cwd=gate.folder, text=True, capture_output=True, **options)

    expected = re.findall(r"^Files p-1.0/(\S+)", run("diff", "-rqN", "p-1.0", "p-1.1").stdout, re.M)
    [archive] = gate.json("diff", *runs)["changes"]
    members = [member for member in archive["members"] if member["aspects"] != ["name"]]
    assert sorted(member["path"].split("/", 2)[2] for member in members) == sorted(expected)
    assert run("patch", "-p3", "-d", "p-1.0", input=gate.call("diff", *runs).stdout,
               check=True).stderr == ""
    assert run("diff", "-rN", "p-1.0", "p-1.1").stdout == ""


def test_what_runs_on_installation_comes_first(gate):
    def manifest(**scripts):
        return json.dumps({"scripts": {"test": str(scripts), **scripts}})

    old = {"package.json": manifest(prepare="make"), "setup.py": "1", "tool": "1", "su": "1",
           "build.rs": "same", "was-one": b"\x7fELF\0\0\1"}
    new = {**old, "package.json": manifest(prepare="make", postinstall="node x").replace(
        "postinstall", r"post\u0069nstall"), "setup.py": "2", "x/a.pth": "", "mysetup.py": "",
        "control.tar.gz": tarball({"./postinst": "#!/bin/sh\n"}), "native": b"\x7fELF\0\0\1",
        "was-one": b"\x7fELF\0\0\2", "leak": TOKEN}
    found = compare(gate, {"p.tgz": tarball(old)},
                    {"p.tgz": tarball(new, {"tool": 0o755, "su": 0o4644})})
    assert sorted(highlights(found, "install_script")) == [
        ("p.tgz!/control.tar.gz!/./postinst", "added: dpkg runs it as root"),
        ("p.tgz!/package.json", "added postinstall: node x"),
        ("p.tgz!/setup.py", "changed: pip runs it to install the package"),
        ("p.tgz!/x/a.pth", "added: Python runs it at every start")]
    assert sorted(highlights(found, "executable")) == [
        ("p.tgz!/native", "new machine code (ELF)"), ("p.tgz!/su", "newly setuid"),
        ("p.tgz!/tool", "it has become executable")]
    assert "p.tgz!/leak" in dict(highlights(found, "finding"))
    assert re.findall(r"^[A-Z][a-z ]+$", gate.call("diff", *found["runs"]).stdout, re.M) == [
        "New findings", "Install scripts", "New executables"]


def test_commands_that_a_package_installs_are_executables(gate):
    points = "[console_scripts]\nkept = a:b\n%s\n[plugins]\n%s = a:d\n"
    found = compare(
        gate, {"package.json": "{}", "entry_points.txt": points % ("", "old")},
        {"package.json": '{"bin": {"npm": "x.js"}}', "one/package.json": '{"bin": "y.js"}',
         "entry_points.txt": points % ("pip = a:c", "new")})
    assert [text for _, text in highlights(found, "executable")] == [
        "added pip: a:c", "added bin: y.js", "added npm: x.js"]


def test_a_rename_cannot_bring_in_an_install_script_unseen(gate):
    old = {"package.json.gz": '{"scripts": {"install": "x"}}', "setup.py.xz": "1"}
    new = {name[:-3]: text for name, text in old.items()}
    found = compare(gate, {**old, "p.tgz": tarball(old)}, {**new, "p.tgz": tarball(new)})
    assert sorted(dict(highlights(found, "install_script"))) == [
        "p.tgz!/package.json", "p.tgz!/setup.py", "package.json", "setup.py"]


def test_dependencies_are_read_from_each_kind_of_manifest(gate):
    forms = {
        "package.json": '{"devDependencies": {"%s-dev": "1"}, "dependencies": {"%s": "1"}}',
        "a.dist-info/METADATA": "Name: %s\nRequires-Dist: %s >=1\n",
        "requirements-dev.txt": "# %s\n%s==1 # why\n",
        "pyproject.toml": '[project]\nname = "%s"\ndependencies = [\n  "a[b]",\n  "%s>1",\n]\n',
        "Cargo.toml": '[package]\n%s = 1\n[dependencies]\nkept = "1"\n%s = "1"\n[features]\n',
        "b/Cargo.toml": '[package]\n%s = 1\n[dependencies.%s]\nversion = "1"\n',
        "go.mod": "module %s\nrequire (\n\t%s v1.0.0\n)\n",
        "pom.xml": "<name>%s</name><dependency>\n<artifactId>%s</artifactId></dependency>",
        "DEBIAN/control": "Package: %s\nDepends: libc6 (>= 2),\n kept | %s\n",
        "var/lib/dpkg/status": "Source: %s\n\nPackage: %s\nStatus: ok\nVersion: 1\n\n",
        "lib/apk/db/installed": "o:%s\nP:%s\nV:1\n"}
    found = compare(gate, {name: form % ("old", "old") for name, form in forms.items()},
                    {name: form % ("new", "new") for name, form in forms.items()})
    assert [(path, text.split(":")[0]) for path, text in highlights(found, "dependency")] == [
        (name, text) for name in sorted(forms) for text in ("added new", "removed old")]


def test_a_finding_that_only_moved_is_not_new(gate):
    found = compare(gate, {"p-1.0.tgz": tarball({"p-1.0/a": TOKEN})},
                    {"p-1.1.tgz": tarball({"p-1.1/a": f"\n{TOKEN}", "p-1.1/b": f"\n\n{TOKEN}"})})
    assert [(each["path"], each["line"]) for each in found["highlights"]] == [
        ("p-1.1.tgz!/p-1.1/b", 3)]


def test_all_that_comes_from_an_archive_is_masked_and_inert(gate):
    manifest = json.dumps({"scripts": {"install": f"x {TOKEN} \x1b[2J"}})
    spelled = manifest.replace("glpat", r"\u0067lpat")
    found = compare(gate, {"a.zip": zips.of({"a": ""})}, {"a.zip": zips.of(
        {"a": f"{TOKEN}\u202e", "package.json": spelled, TOKEN: "b",
         "\x1b[2J": "\x1b[2J"})})
    text = gate.call("diff", *found["runs"]).stdout
    assert len(found["at"]) == 5 and "added install: x ***" in text
    assert RANDOM_PART not in text + json.dumps(found) and not {"\x1b", "\u202e"} & set(text)


def test_large_changes_leave_room_for_later_ones(gate):
    def release(word):
        large = "".join(f"{word} {number}\n" for number in range(40000))
        return {"a.txt": large, "z.txt": f"{word}\n",
                "b.zip": zips.of({**{f"a{n}": large for n in range(4)}, "z": f"{word}\n"})}

    found = compare(gate, release("old"), release("new"))
    patches = {path: change["patch"] for path, change in found["at"].items() if path != "b.zip"}
    assert patches.pop("z.txt") == patches.pop("b.zip!/z") == "@@ -1,1 +1,1 @@\n-old\n+new\n"
    assert len(patches) == 5 and all(50000 < len(text) < 53000 for text in patches.values())
    assert found["cut"] and found["at"]["a.txt"]["lines_added"] == 40000


def test_many_highlights_of_one_file_leave_room_for_the_next(gate):
    many = "".join(f"name{number}\n" for number in range(30))
    runs = compare(gate, {"a": ""}, {"a": "", "requirements.txt": many,
                                     "z/requirements.txt": "last\n"})["runs"]
    assert "added last\n  and 20 more" in gate.call("diff", *runs).stdout
    assert gate.call("diff", "--all", *runs).stdout.count("    added ") == 31


def test_very_many_members_do_not_hide_what_matters(gate):
    many = {f"a/file{number}": "" for number in range(17000)}
    found = compare(gate, {"a.zip": zips.of({"x": ""}), "b.zip": zips.of({"x": "1"})},
                    {"a.zip": zips.of({"x": "", **many, "z/setup.py": "1"}),
                     "b.zip": zips.of({"x": "2"})})
    assert found["cut"] and found["at"]["a.zip!/z/setup.py"]["patch"] and found["at"]["b.zip!/x"]
    assert "more changes in it are not listed" in dict(highlights(found, "not_compared"))["a.zip"]
    assert len(artifacts(gate, *found["runs"], "--all")["a.zip"]["members"]) == 17001


def test_what_could_not_be_compared_is_said(gate):
    def release(word):
        deep = zips.of({"1.zip": zips.of({"2.zip": zips.of({"a": word})})})
        return {"a.zip": zips.archive(zips.entry("locked", b"x" * 20).both(flags=1),
                                      zips.deflated("large", bytes(4 << 20)),
                                      zips.entry("deep.zip", deep),
                                      zips.entry("script", b"run\n" + b"\0\1" * (word == "new")),
                                      zips.deflated("z", word.encode())),
                "cut.tgz": tarball({"a": random.Random(word).randbytes(9000)})[:5000]}

    policy = gate.policy(checks={"archives": {"max_expanded": "1MiB", "max_depth": 3}})
    found = compare(gate, release("old"), release("new"), *policy)
    reasons = dict(highlights(found, "not_compared"))
    for path, reason in {"a.zip!/locked": "archive.encrypted", "a.zip!/large": "expands to more",
                         "a.zip!/deep.zip!/1.zip!/2.zip": "levels deep", "cut.tgz": "damaged",
                         "a.zip!/script": "binary now"}.items():
        assert reason in reasons[path]
    assert found["at"]["a.zip!/locked"]["aspects"] == ["unknown"]
    assert found["at"]["a.zip"]["members_unchanged"] == 0 and found["at"]["a.zip!/z"]["patch"]


def test_an_archive_that_was_only_repacked_says_so(gate):
    found = compare(gate, {"a.zip": zips.of({"a": "1", "b": "2"})},
                    {"a.zip": zips.of({"b": "2", "a": "1"})})
    assert list(found["at"]) == ["a.zip"] and "are the same" in found["at"]["a.zip"]["notes"][0]


def test_a_folder_that_fills_or_empties_is_no_change_itself(gate):
    found = compare(gate, {"a.zip": zips.of({"filled/": "", "emptied/a": "1", "gone/": ""})},
                    {"a.zip": zips.of({"filled/b": "2", "emptied/": ""})})
    assert list(found["at"]) == ["a.zip", "a.zip!/emptied/a", "a.zip!/filled/b", "a.zip!/gone/"]


def test_a_server_gives_the_same_comparison(installed):
    with shared_service(installed) as service:
        maker, reviewer = service.caller("submitter"), service.caller("reviewer")
        runs = [maker.submit(file(tarball(files), name), policy="held") for name, files in (
            ("p-1.0.tgz", {"p-1.0/a": "1\n", "p-1.0/gone": "x"}),
            ("p-1.1.tgz", {"p-1.1/a": f"{TOKEN}\n", "p-1.1/setup.py": "\x1b\n"}))]
        for form in [], ["--json"], ["--all"]:
            local, remote = (gate.call("diff", "--exit-code", *form, *runs)
                             for gate in (service.gate, reviewer.cli))
            assert (remote.stdout, remote.returncode) == (local.stdout, 1)
            assert "pip runs it" in remote.stdout
