"""An installed copy: its manual, its unit, and the Action's step that calls it."""

import re
import shutil
import subprocess

import pytest
from harness import BUILD, MARKER, SOURCE


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done
    return done.stdout + done.stderr


def need(tool):
    return shutil.which(tool) or pytest.skip(f"{tool} is not installed")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix") / "with space"
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def page(prefix, name):
    """A man page's text, without its fonts."""
    source = next(prefix.glob(f"share/man/*/{name}.?")).read_text()
    return re.sub(r"\\f[BIR]|\\(?=-)", "", source)


def test_the_pages_hold_every_command_option_and_exit_code_of_the_help(prefix):
    overview = output_of(prefix / "bin/holdgate", "--help")
    listed = overview.partition("Commands:")[2].partition("\n\n")[0]
    commands = re.findall(r"^  (\w+(?: \w+)?)  ", listed, re.M)
    assert {"run", "oracle replay"} < set(commands)
    for command in commands:
        name = "-".join(["holdgate", *command.split()])
        text = output_of(prefix / "bin/holdgate", *command.split(), "--help")
        assert f".BR {name} (1)" in page(prefix, "holdgate")
        assert re.findall(r"^\.TP\n(--[\w-]+)", page(prefix, name), re.M) == re.findall(
            r"^  (--[\w-]+)", text, re.M)
    codes = re.findall(r" (\d+)  ", overview.partition("Exit codes:")[2])
    assert codes and set(codes) == set(re.findall(r"^\.B (\d+)$", page(prefix, "holdgate"), re.M))


def test_the_policy_page_gives_nested_keys_with_their_values_and_defaults(prefix):
    text = page(prefix, "holdgate-policy")
    assert re.search(r"Under checks.malware\n.*?max_age: DURATION\n[^\n]*default 7d", text, re.S)
    assert "\nscope: file|all\n" in text.partition("Under outputs.oracles\n")[2]


def test_the_pages_are_well_formed(prefix):
    assert output_of(need("mandoc"), "-Tlint", "-Wwarning", *prefix.glob("share/man/man*/*")) == ""


def test_the_installed_manual_has_every_page_that_it_links_to(prefix):
    links = [path.parent / link for path in (prefix / "share/doc/holdgate").rglob("*.md")
             for link in re.findall(r"\]\(([\w./-]+\.md)[)#]", path.read_text())]
    assert links and [link for link in links if not link.exists()] == []


def test_the_unit_starts_the_program_where_it_was_installed(prefix):
    unit = (prefix / "lib/systemd/system/holdgate.service").read_text()
    assert f'\nExecStart="{prefix}/bin/holdgate" serve ' in unit


def action_step(gate, **inputs):
    """Runs the Action's last step as a runner would, and gives its exit code and outputs."""
    outputs, summary = gate.write("runner/outputs"), gate.write("runner/summary")
    gate.env |= {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
    gate.env |= {"PATH": f"{gate.prefix}/bin:/usr/bin:/bin", "RUNNER_TEMP": str(outputs.parent),
                 "GITHUB_OUTPUT": str(outputs), "GITHUB_STEP_SUMMARY": str(summary)}
    done = subprocess.run([SOURCE / "packaging/github/gate"], cwd=gate.folder, env=gate.env)
    return done.returncode, dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def test_the_action_releases_and_takes_its_inputs_as_text(gate):
    names = ["$(touch ran) *.txt", "--json"]
    for name in names:
        gate.write(name, "text")
    code, outputs = action_step(gate, paths="\n".join(names) + "\n\n", policy=gate.accepting()[1],
                                release_to="to publish", arguments="--label\n note=a b\n")
    run, = gate.runs("--label", "note=a b")
    assert (code, outputs["result"], outputs["run-id"]) == (0, "verified", run["run_id"])
    assert sorted(path.name for path in (gate.folder / "to publish").iterdir()) == names
    assert not (gate.folder / "ran").exists()


def test_the_action_fails_with_its_reports_written(gate):
    gate.write("dist/bad.bin", MARKER)
    code, outputs = action_step(gate, paths="dist")
    assert (code, outputs["result"], outputs["run-id"]) == (1, "FAIL", "")
    for report in (outputs["sarif"], "runner/summary"):
        assert "malware.match" in (gate.folder / report).read_text()


def test_the_action_does_not_pass_with_nothing_to_check_or_release(gate):
    gate.write("a.txt", "text")
    assert action_step(gate, paths=" \n") == (64, {})
    assert action_step(gate, paths="a.txt", release_to="publish") == (64, {})


def test_no_script_of_the_action_is_made_from_an_expression():
    scripts = re.findall(r"^ +run: (.*)", (SOURCE / "action.yml").read_text(), re.M)
    assert scripts and all(re.fullmatch(r"'[^{]+'", script) for script in scripts)
