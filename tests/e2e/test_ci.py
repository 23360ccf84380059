"""In a CI job: held text gives the runner no commands, and the job's identity reaches a service."""

import json
import re
import shutil
import subprocess
import urllib.parse
from xml.etree import ElementTree

import pytest
import yaml
from harness import PATIENCE, SOURCE
from jobs import Handler, Mock
from provider import Provider
from service import EXEMPT, QUICK, Service
from test_identities import JOB, identities

COMMAND = re.compile(r"^\s*::|##\w*\[|section_(start|end):", re.M)
NAME = "::error::a ##[error]b ##vso[task.c] ##teamcity[d].svg"
TEXT = ("::warning::a\n \t\u00a0::notice::b\nc ###[group]d\r\n##vso[e]\nsection_start:1:f\r\n"
        "std::vector a[1] # [g] ##h i[\n")
ORDINARY = TEXT.splitlines()[-1]


def step(gate, script):
    """As a runner runs one. Returns the log."""
    env = gate.env | {"PATH": f"{gate.program.parent}:/usr/bin:/bin"}
    done = subprocess.run(["bash", "-c", f"{script}\nexit"], cwd=gate.folder, env=env,
                          capture_output=True, timeout=PATIENCE)
    return (done.stdout + done.stderr).decode()


def test_held_text_gives_no_commands_and_data_stays_whole(gate):
    gate.write(f"dist/{NAME}", "<svg xmlns='http://www.w3.org/2000/svg'><script>a()</script></svg>")
    gate.write("text", TEXT)
    gate.policy(**QUICK)
    gate.run("echo plain > text", "--policy", "policy.json")
    first = gate.runs()[0]["run_id"]
    scan = "holdgate scan --policy policy.json dist"
    assert COMMAND.search(step(gate, scan))

    gate.env["GITHUB_ACTIONS"] = "true"
    for script in ["holdgate run --policy policy.json --input text -- sh -c 'tee text < /in/text'",
                   "holdgate logs last", "holdgate cat last text", "(holdgate cat last text >&2)",
                   f"holdgate diff {first} last"]:
        log = step(gate, script)
        assert ORDINARY in log and r"##vso\x5be]" in log and not COMMAND.search(log), script
    for script in [scan, f"{scan} | tee copy", "holdgate show '##vso[a]'", f"{scan} --json",
                   *(f"{scan} --report {form}=-" for form in "sarif junit markdown html".split())]:
        log = step(gate, script)
        assert "vso" in log and not COMMAND.search(log), script
    assert json.loads(step(gate, f"{scan} --json"))["findings"][0]["path"] == [NAME]
    assert NAME in str(json.loads(step(gate, f"{scan} --report json=-")))
    junit = ElementTree.fromstring(step(gate, f"{scan} --report junit=-"))
    assert NAME in ElementTree.tostring(junit, "unicode")

    step(gate, 'holdgate cat last text > file; holdgate cat last text | cat > piped;'
         'echo "$(holdgate cat last text)" > taken; holdgate logs last | cat > logged')
    for name in ("file", "piped", "taken", "logged"):
        assert (gate.folder / name).read_bytes().decode() == TEXT, name
    assert step(gate, "HOLDGATE_CI=0 holdgate cat last text") == TEXT
    for sign in ("GITLAB_CI", "TF_BUILD", "TEAMCITY_VERSION", "CI"):
        assert step(gate, f"GITHUB_ACTIONS= {sign}=1 holdgate cat last text") != TEXT


class TokenRequests(Handler):
    """GitHub's endpoint for a job's identity tokens."""

    def do_GET(self):
        query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
        is_ours = self.headers["Authorization"] == "Bearer runner" and query["api-version"] == "2"
        token = self.server.provider.token(**JOB, aud=query["audience"])
        self.send_response(200 if is_ours else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"count": 1, "value": token}).encode())


@pytest.fixture
def client(gate):
    """The two programs that packaging/github/client installs, and no others."""
    for program in ("bin/holdgate", "libexec/holdgate/holdgate-remote"):
        shutil.copy(gate.prefix / program, gate.write(f"client/{program}"))
    return {"PATH": f"{gate.folder}/client/bin:/usr/bin:/bin"}


def test_the_action_and_the_gitlab_example_need_only_the_client_and_an_identity(gate, client):
    def job(*command, **variables):
        return subprocess.run(command, cwd=gate.folder, env=client | variables, text=True,
                              capture_output=True, timeout=PATIENCE)

    gate.write("dist/a.txt", "text")
    with Provider() as provider, Mock() as github, \
            Service(gate, *identities(gate, provider)) as service:
        service.install("default", **QUICK | EXEMPT)
        github.RequestHandlerClass, github.provider = TokenRequests, provider
        action = SOURCE / "packaging/github/gate"
        runner = {"INPUT_SERVER": service.url, "INPUT_PATHS": "dist", "INPUT_RELEASE_TO": "out",
                  "RUNNER_TEMP": str(gate.folder), "GITHUB_OUTPUT": "outputs",
                  "GITHUB_STEP_SUMMARY": "summary"}
        assert "id-token: write" in job(action, **runner).stdout
        runner |= {"ACTIONS_ID_TOKEN_REQUEST_URL": f"{github.url}/token?api-version=2",
                   "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "runner"}
        assert job(action, **runner, INPUT_AUDIENCE="another service").returncode == 64
        done = job(action, **runner)
        assert done.returncode == 0, done
        assert "result=manual" in (gate.folder / "outputs").read_text()

        example = yaml.safe_load((SOURCE / "examples/pipelines/gitlab-ci-service.yml").read_text())
        variable, = example["gate"]["id_tokens"]
        done = job("sh", "-c", *example["gate"]["script"], HOLDGATE_SERVER=service.url,
                   **{variable: provider.token(**JOB, aud=service.url)})
        assert done.returncode == 0, done
        assert [run["actor"] for run in gate.runs()] == ["acme:acme/web"] * 2
    assert [path.parent.name for path in sorted(gate.folder.glob("*/a.txt"))] == [
        "dist", "out", "publish"]
