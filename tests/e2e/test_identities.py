"""OpenID Connect: pipelines with their CI's token, and people through a real provider."""

import base64
import contextlib
import hmac
import json
import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import open_folder
from harness import SOURCE, Gate, wait_for
from provider import SECRET, Provider
from service import FORM, Caller, Service, file, form, order, read_reply
from test_service_access import ACCEPTANCE, OPERATIONS, assert_as_described

COMMIT = "c0ffee" + "0" * 34
JOB = {"repository": "acme/web", "ref": "refs/heads/main", "sha": COMMIT, "run_id": "7"}
PIPELINES = [
    {"claims": {"repository": "acme/*", "ref": ["refs/heads/main", "refs/tags/**"]},
     "role": "admin"},
    {"claims": {"repository_id": 42}, "audience": "second", "project": "other",
     "role": "submitter"},
]
PEOPLE = [
    {"claims": {"groups": "leads"}, "role": "admin"},
    {"claims": {"email": "*@example.com"}, "role": "reviewer"},
    {"claims": {"groups": "others"}, "project": "other", "role": "reviewer"},
]
ANN = {"sub": "1", "email": "ann@example.com", "email_verified": True}


def identities(gate, provider, **keys):
    issuer = {"name": "acme", "url": provider.url, "kind": "github", "actor": "email",
              "pipelines": PIPELINES, "people": PEOPLE,
              "client": {"id": "desk", "secret_file": "secret"}} | keys
    gate.write("etc/secret", SECRET + "\n")
    gate.write("etc/identities.json", json.dumps({"version": 1, "issuers": [issuer]}))
    return "--identities", "etc/identities.json"


@pytest.fixture(scope="module")
def provider():
    with Provider() as shared:
        yield shared


@pytest.fixture(scope="module")
def service(installed, provider):
    with contextlib.closing(Gate(installed, open_folder(), None)) as gate:
        with Service(gate, *identities(gate, provider)) as shared:
            yield shared


def job(service, provider, **claims):
    return Caller(service, provider.token(**JOB | {"aud": service.url} | claims))


def who(caller):
    return caller.get("/v1/session")


def provenance(report):
    fields = report["artifacts"][0]["provenance"]
    return [fields[key] for key in ("repository", "commit", "pipeline", "verified_by")]


def encode(part):
    raw = part if isinstance(part, bytes) else json.dumps(part).encode()
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def test_a_pipeline_submits_with_its_token_and_its_origin_is_the_tokens(service, provider):
    cli = job(service, provider).cli
    cli.env |= {"GITHUB_REPOSITORY": "somebody/else", "GITHUB_SHA": "f" * 40}
    cli.write("out/a.txt", "a")
    report = cli.json("submit", "out")
    repository = f"{provider.url}/acme/web"
    assert provenance(report) == [repository, COMMIT, f"{repository}/actions/runs/7", provider.url]
    assert report["artifacts"][0]["provenance"]["actor"] == "acme:acme/web"


def test_an_origin_that_is_only_claimed_is_not_verified(service):
    caller = service.caller()
    run = caller.send(order(origin={"commit": COMMIT}), file())
    assert provenance(caller.wait(run)) == [None, COMMIT, None, None]
    assert "verified_by" in caller.upload(order(origin={"verified_by": "me"}), file()).error(400)


@pytest.mark.parametrize("keys, claims, actor, origin", [
    ({"kind": "gitlab"}, {"project_path": "acme/api", "pipeline_id": 9}, "acme/api",
     ["URL/acme/api", COMMIT, "URL/acme/api/-/pipelines/9", "URL"]),
    ({"kind": "other", "provenance": {"commit": "sha"}}, {}, "ci", [None, COMMIT, None, "URL"]),
    ({"kind": "other"}, {}, "ci", ["claimed", None, None, None]),
])
def test_other_kinds_of_issuer(gate, provider, keys, claims, actor, origin):
    rules = [{"claims": {"namespace_id": 5}, "role": "submitter"}]
    options = identities(gate, provider, pipelines=rules, people=PEOPLE[0], actor="sub", **keys)
    with Service(gate, *options) as own:
        caller = job(own, provider, namespace_id="5", **claims)
        assert who(caller).json()["name"] == f"acme:{actor}"
        report = caller.wait(caller.send(order(origin={"repository": "claimed"}), file()))
    assert provenance(report) == [text and text.replace("URL", provider.url) for text in origin]


@pytest.mark.parametrize("claims, project, role", [
    ({"alg": "PS256"}, "default", "admin"),
    ({"alg": "ES256", "ref": "refs/tags/v1/rc"}, "default", "admin"),
    ({"aud": ["another", "second"], "repository_id": "42"}, "other", "submitter"),
])
def test_the_rules_give_a_project_and_a_role(service, provider, claims, project, role):
    session = who(job(service, provider, **claims)).json()
    assert (session["project"], session["role"]) == (project, role)


@pytest.mark.parametrize("claims, status, reason", [
    ({"exp": 1700000000}, 401, "expired at 2023-11-14"),
    ({"exp": None}, 401, "never expires"),
    ({"exp": 1e300}, 401, "never expires"),
    ({"nbf": 1e11}, 401, "not valid yet"),
    ({"aud": "elsewhere"}, 401, 'addressed to "elsewhere"'),
    ({"aud": "desk"}, 401, 'addressed to "desk"'),
    ({"iss": "nobody"}, 401, 'no identity tokens from "nobody"'),
    ({"aud": "second"}, 403, "no rule admits acme:acme/web"),
    ({"repository": "acme-too/web"}, 403, "no rule admits"),
    ({"ref": "refs/heads/main2"}, 403, "no rule admits"),
    ({"ref": None}, 403, "no rule admits"),
    ({"repository": "acme/\u202eweb"}, 403, "no usable"),
])
def test_a_token_with_the_wrong_claims_is_refused(service, provider, claims, status, reason):
    assert reason in who(job(service, provider, **claims)).error(status)


def test_a_token_that_the_issuer_did_not_sign_is_refused(service, provider):
    with Provider(posing_as=provider.url) as impostor:
        assert "no key of" in who(job(service, impostor)).error(401)
    head, body, signature = job(service, provider).token.split(".")
    other_body = job(service, provider, repository="acme/api").token.split(".")[1]
    symmetric = f"{encode({'alg': 'HS256', 'kid': 'first-rsa'})}.{body}"
    public_key = provider.request("GET", "/jwks").json()["keys"][0]["n"].encode()
    for forged in [
            f"{head}.{other_body}.{signature}", f"{head}.{body}.", f"{head}.{body}",
            f"{encode({'alg': 'none'})}.{body}.",
            f"{symmetric}.{encode(hmac.digest(public_key, symmetric.encode(), 'sha256'))}",
            *(f"{encode({'alg': alg})}.{body}.{rest}" for alg in ("ES256", "PS256", 1)
              for rest in ("", signature)),
            f"{head}.{encode([])}.{signature}", f"{encode([])}.{body}.{signature}",
            "A===.A===.A===", ".", "..", "a.b.c.d.e", f"{head}.{'A' * 70000}.{signature}"]:
        who(Caller(service, forged)).error(401)
    who(Caller(service, f"{head}.{body}.{signature}")).json()


def test_an_upload_may_outlast_its_token(service, provider):
    caller = job(service, provider, exp=int(time.time()) - 55)  # clocks may differ by a minute
    body = form(file())
    headers = FORM | {"Content-Length": str(len(body))}
    with caller.begin("POST /v1/runs", headers) as connection:
        wait_for(lambda: time.sleep(0.5) or who(caller).status == 401)
        connection.sendall(body)
        read_reply(connection).json(202)


def test_a_pipeline_cannot_review_its_own_run_from_another_branch(service, provider):
    run = job(service, provider).submit(policy="held")
    twin = job(service, provider, ref="refs/tags/v1", sub="another")
    assert "somebody else" in twin.act(run, "review", **ACCEPTANCE).error(403)
    job(service, provider, repository="acme/api").act(run, "review", **ACCEPTANCE).json()


def settled(caller):
    """The first answer that is not "try again"."""
    return wait_for(lambda: (reply := who(caller)).status != 503 and reply or time.sleep(0.1))


def test_keys_are_cached_and_follow_a_rotation_at_a_bounded_rate(gate):
    with Provider() as provider, Service(gate, *identities(gate, provider)) as service:
        old = job(service, provider)
        with ThreadPoolExecutor(8) as pool:
            assert {reply.status for reply in pool.map(who, [old] * 24)} == {200}
        assert len(provider.printed("/jwks")) == 1

        provider.stop()
        provider.start("second")
        new = job(service, provider)
        began = time.monotonic()
        settled(new).json()
        assert {who(old).status for _ in range(50)} <= {401, 503}
        assert "no key of" in settled(old).error(401)
        assert len(provider.printed("/jwks")) <= 1 + (time.monotonic() - began) / 5
        who(new).json()


def test_an_issuer_that_hangs_or_is_gone_holds_up_only_its_own(gate):
    with Provider() as provider, Service(gate, *identities(gate, provider)) as service:
        caller, with_token = job(service, provider), service.caller()
        provider.process.send_signal(signal.SIGSTOP)
        with ThreadPoolExecutor(40) as pool:
            replies = [pool.submit(who, caller) for _ in range(40)]
            who(with_token).json()
        assert {reply.result().status for reply in replies} == {503}
        assert f"cannot get the keys of the issuer {provider.url}" in who(caller).error(503)
        assert "Timeout" in begin(service).error(503)
        assert service.events("issuer_unavailable")

        provider.process.send_signal(signal.SIGCONT)
        settled(caller).json()
        provider.stop()
        who(caller).json()


def test_an_issuer_must_have_the_name_that_it_was_given(gate, provider):
    url = provider.url.replace("localhost", "127.0.0.1")
    with Service(gate, *identities(gate, provider, url=url)) as service:
        assert f'calls itself "{provider.url}"' in who(job(service, provider, iss=url)).error(503)


def cookie_of(reply):
    return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


def begin(service):
    reply = service.nobody.request("POST", "/v1/sign-in", {"issuer": "acme"})
    assert_as_described(OPERATIONS["POST", "/v1/sign-in"], reply)
    return reply


def finish(service, begun, answer):
    reply = service.nobody.request("POST", "/v1/sign-in/finish", answer, cookie_of(begun))
    assert_as_described(OPERATIONS["POST", "/v1/sign-in/finish"], reply)
    return reply


def offer(service, provider, **claims):
    begun = begin(service)
    return finish(service, begun, provider.log_in(begun.json()["url"], **claims))


def enter(service, choice):
    reply = service.nobody.request("POST", "/v1/session", {"token": choice["token"]})
    person = Caller(service)
    person.headers = cookie_of(reply) | {"Origin": service.url}
    assert who(person).json() == reply.json()
    return person


def test_a_person_chooses_among_their_projects(service, provider):
    assert service.nobody.get("/v1/sign-in").json()["issuers"] == ["acme"]
    choices = offer(service, provider, **ANN, groups=["others", "leads"]).json()["choices"]
    assert [(choice["project"], choice["role"]) for choice in choices] == [
        ("default", "admin"), ("other", "reviewer")]
    who(Caller(service, choices[1]["token"])).error(401)
    session = who(enter(service, choices[1])).json()
    assert (session["name"], session["project"]) == ("acme:ann@example.com", "other")
    service.nobody.request("POST", "/v1/session", {"token": choices[1]["token"]}).error(401)


def test_a_person_is_one_actor_in_every_session_and_no_token_is_that_actor(service, provider):
    first, second = (enter(service, offer(service, provider, **ANN, groups=["leads"])
                           .json()["choices"][0]) for _ in range(2))
    run = first.submit(policy="held")
    assert "somebody else" in second.act(run, "review", **ACCEPTANCE).error(403)
    assert service.gate.call("token", "create", "acme:ann@example.com").returncode == 64
    for name in ("ann@example.com", "acme"):
        run = service.caller("submitter", name=name).submit(policy="held")
        report = second.act(run, "review", **ACCEPTANCE).json()
        assert report["outcomes"][-1]["actor"] == "acme:ann@example.com"

    sessions = service.gate.json("token", "list", "--sessions")["tokens"]
    assert "acme:ann@example.com" in [session["name"] for session in sessions]
    service.gate.json("token", "revoke", "acme:ann@example.com")
    assert [who(first).status, who(second).status] == [401, 401]


def test_a_person_whom_no_rule_admits_gets_nothing(service, provider):
    assert "no rule admits acme:ann@example.org" in offer(
        service, provider, **ANN | {"email": "ann@example.org"}).error(403)
    assert "verified" in offer(service, provider, **ANN | {"email_verified": False}).error(403)


def test_a_sign_in_is_bound_to_the_browser_that_began_it(service, provider):
    begun, another = begin(service), begin(service)
    assert "HttpOnly; SameSite=Strict" in begun.headers["Set-Cookie"]
    answer = provider.log_in(begun.json()["url"], **ANN)
    assert "began no" in service.nobody.request("POST", "/v1/sign-in/finish", answer).error(401)
    assert "not the sign-in" in finish(service, another, answer).error(401)
    for change in ({"state": "x"}, {"iss": "another"}, {"iss": None}, {"code": None}):
        assert "not the sign-in" in finish(service, begun, answer | change).error(401)
    stolen = answer | {"state": re.search(r"state=(\w+)", another.json()["url"])[1]}
    assert "invalid_grant" in finish(service, another, stolen).error(401)
    assert "Max-Age=0" in finish(service, begun, answer).headers["Set-Cookie"]
    assert "invalid_grant" in finish(service, begun, answer).error(401)

    answer = provider.log_in(another.json()["url"].replace("nonce=", "nonce=x"), **ANN)
    assert "wrong nonce" in finish(service, another, answer).error(401)


class Node(Service):
    """One whose --url is not where it listens."""

    def start(self):
        with socket.socket() as holder:
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(self.address)
            self.address = holder.getsockname()
            super().start()
            self.address = holder.getsockname()


def test_one_node_finishes_what_another_began(gate, service, provider):
    with Node(gate, "--url", service.url, *identities(gate, provider)) as other:
        begun = begin(other)
    finish(service, begun, provider.log_in(begun.json()["url"], **ANN)).json()


def test_over_https_no_other_host_can_set_the_cookie(gate, provider):
    with Node(gate, "--url", "https://localhost", *identities(gate, provider)) as node:
        assert re.match("__Host-.*; Path=/;.*; Secure$", begin(node).headers["Set-Cookie"])


def test_a_client_needs_no_secret(gate, provider):
    with Service(gate, *identities(gate, provider, client={"id": "public-desk"})) as service:
        offer(service, provider, **ANN).json()


GITHUB = "https://token.actions.githubusercontent.com"
COMPANY = "https://login.example.com"


def with_rule(claims, url=GITHUB, role="runner", more=""):
    return (f"version: 1\nissuers:\n  - name: a\n    url: {url}\n    pipelines:\n"
            f"      - role: {role}\n        claims: {claims}\n{more}")


@pytest.mark.parametrize("text, fault", [
    *((with_rule(claims), "line 7: this rule would admit anybody") for claims in (
        "{}", "{ref: refs/heads/main}", "{repository: '*/web'}", "{repository: 'acme*/web'}",
        "{repository: '{acme,*}/web'}", "{repository_owner: [acme, '*']}", "{sub: 'repo:acme/*'}")),
    (with_rule("{ref: main}", "https://gitlab.com"), "line 7: this rule would admit"),
    (with_rule("{email: '*@gmail.com'}", "https://accounts.google.com"), "line 7: this rule"),
    *((with_rule(claims, COMPANY), "line 7: this rule would admit") for claims in (
        "{sub: '**'}", "{email: '*@*.com'}", "{email_verified: true}")),
    (with_rule("{sub: []}"), "line 7: the claim sub takes a pattern"),
    (with_rule("{sub: a}", role="runer"), "line 6: role must be one of"),
    *((with_rule("{sub: a}", url), "line 4: an issuer's url is https") for url in (
        "http://login.example.com", "http://127.0.0.1.example.com",
        "http://localhost@example.com")),
    (with_rule("{sub: a}", more="    kind: other\n"), "line 3: https://token"),
    (with_rule("{sub: a}", COMPANY, more="    peeple: []\n"), 'line 8: unknown key "peeple"'),
    (with_rule("{sub: a}", COMPANY, more="    client: {id: a}\n"), "go together"),
    (with_rule("{sub: a}", COMPANY, more="        audience: a\n    client: {id: a}\n"),
     "would pass for a pipeline's"),
    (with_rule("{sub: a}", COMPANY, more="    client: {id: a, secret_file: none}\n"),
     "line 8: cannot read none"),
    (with_rule("{sub: a}", COMPANY, more=f"  - {{name: b, url: '{COMPANY}'}}\n"),
     "line 8: the issuer a has this name or url"),
    ("issuers: []", '"version" is missing'),
])
def test_a_faulty_file_keeps_the_service_from_starting(gate, text, fault):
    gate.write("identities.yaml", text)
    gate.policy("policies/default.json")
    result = gate.call("serve", "--policies", "policies", "--listen", "127.0.0.1:0",
                       "--identities", "identities.yaml")
    assert result.returncode == 64 and fault in result.stderr, result.stderr


def test_the_manuals_examples_are_valid(gate):
    """The service asks an issuer nothing until somebody comes from there."""
    examples = re.findall(r"```yaml\n(version: 1\n.*?)```",
                          (SOURCE / "docs/sign-in.md").read_text(), re.S)
    assert examples
    gate.write("client-secret", "a")
    for example in examples:
        gate.write("identities.yaml", example)
        with Service(gate, "--identities", "identities.yaml"):
            pass
