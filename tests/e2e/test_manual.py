"""The README and the manual: their commands work, and their links lead somewhere.

docs/developing.md says how a page marks what is run.
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess

import pytest
from harness import PATIENCE, SOURCE

PAGES = {str(path.relative_to(SOURCE)): path.read_text() for pattern in (
    "README.md", "SECURITY.md", "docs/*.md", "examples/**/README.md")
    for path in sorted(SOURCE.glob(pattern))}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
ADDRESS = "127.0.0.1:7420"
STOP = "jobs -p | xargs -r kill; wait"
# test_oracle_kit.py and test_audit.py run these.
RUN_ELSEWHERE = {"docs/writing-an-oracle.md", "docs/store.md"}
# A page that goes on where another leaves off is run after it, in the same shell.
SEQUELS = {"docs/service.md": "docs/api.md"}


def blocks(text, language):
    return [body.replace("\\\n", "") for name, body in FENCED.findall(text) if name == language]


def prose(text):
    return FENCED.sub("", text)


GUIDES = [name for name, text in PAGES.items()
          if blocks(text, "sh") and name not in {*RUN_ELSEWHERE, *SEQUELS.values()}]


def script_of(text):
    """Each command must exit 0, or as its comment says."""
    expecting = r'code=0; \1 || code=$?; test "$code" = \2'
    return re.sub(r"^(.*?) +# exits (\d+).*", expecting, "".join(blocks(text, "sh")), flags=re.M)


@pytest.fixture
def address():
    """A free one. While it is bound and not listening, only a server that asks for it gets it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield "{}:{}".format(*holder.getsockname())


def follow(gate, script):
    """Runs it in a copy of the example, stops what it left running, and returns what it printed."""
    folder = shutil.copytree(SOURCE / "examples/sales-report", gate.folder / "try")
    log = gate.folder / "log"
    with log.open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-euxo", "pipefail", "-c", f"trap '{STOP}' EXIT\n{script}"],
            cwd=folder, env=gate.env | {"PATH": f"{gate.prefix}/bin:/usr/bin:/bin"},
            stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
    try:
        assert shell.wait(PATIENCE) == 0, log.read_text()
    finally:
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGKILL)
    return log.read_text()


def without_measures(text):
    """Less what differs from one run or machine to the next."""
    return re.sub(r"\b[0-9a-f]{16}\b| after \d.*|(?<=policy       PASS).*", "", text)


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_can_be_followed(gate, address, name):
    text = PAGES[name] + PAGES.get(SEQUELS.get(name), "")
    script = script_of(text)
    assert script.count("holdgate serve") == script.count(f"--listen {ADDRESS}")
    assert script.count("://") == script.count(f"://{ADDRESS}")
    printed = follow(gate, script.replace(ADDRESS, address))
    for shown in blocks(text, "text"):
        assert without_measures(shown) in without_measures(printed)


def test_no_command_is_in_a_block_that_is_neither_run_nor_marked():
    for name, text in PAGES.items():
        assert {language for language, _ in FENCED.findall(text)} <= {
            "sh", "shell", "text", "yaml", "json"}, name
        assert not re.search(r"^    .*holdgate ", prose(text), re.M), name


def calls(text):
    """The words of each call of holdgate, in blocks and in prose, up to a job's own command."""
    code = "\n".join([*blocks(text, "sh"), *blocks(text, "shell"),
                      *re.findall(r"`([^`]+)`", prose(text).replace("\n", " "))])
    for line in re.sub(r"#.*|'.*?'", "", code).splitlines():
        for call in re.findall(r"(?:^|[ (])holdgate (?!holdgate )([a-z][^|>)]*)", line):
            yield call.partition(" -- ")[0].split()


@pytest.fixture
def options(gate):
    """Those of each command, by its help."""
    def listed(pattern, command=""):
        return set(re.findall(pattern, gate.call(*command.split(), "--help").stdout, re.M))

    return {command: listed(r"^  (--[\w-]+)", command)
            for command in listed(r"^  ([a-z]+(?: [a-z]+)?)  ")}


def test_the_commands_and_options_are_those_of_the_help(options):
    known = set().union(*options.values())
    for name, text in PAGES.items():
        for words in calls(text):
            command = words[0] if words[0] in options else " ".join(words[:2])
            assert command in options, (name, words)
            given = {word.partition("=")[0] for word in words if word.startswith("--")}
            assert given <= options[command], (name, words)
        assert set(re.findall(r"[ (]`(--[\w-]+)", prose(text))) <= known, name


def test_every_command_and_state_is_listed(options):
    for command in options:
        assert re.search(f"`{command}[` ]", PAGES["docs/commands.md"]), command
    schema = json.loads((SOURCE / "schemas/report.schema.json").read_text())
    listed = "".join(re.findall(r"^\| \d \| (.*?) \|", PAGES["docs/commands.md"], re.M))
    assert set(re.findall(r"\w+", listed)) == set(schema["$defs"]["state"]["enum"])


def links(name):
    """Each one within the checkout, as a path and an anchor."""
    for link in re.findall(r"\]\((?!https?:)(.*?)\)", prose(PAGES[name])):
        path, _, anchor = link.partition("#")
        yield ((SOURCE / name).parent / path).resolve() if path else SOURCE / name, anchor


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for name in PAGES:
        for path, anchor in links(name):
            assert path.exists() and (not anchor or anchor in anchors(path)), (name, path, anchor)


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in links("README.md")}
    assert set(SOURCE.glob("docs/*.md")) <= linked
