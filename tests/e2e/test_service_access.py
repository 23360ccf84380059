"""The service's routes as openapi.yaml describes them, and who may call which."""

import http.client
import json
import re
from http.cookies import SimpleCookie

import jsonschema
import pytest
import yaml
from harness import MARKER, SOURCE, rules, sha256
from service import (EXEMPT, FORM, QUICK, ROLES, Caller, Service, file, form, order, read_reply,
                     shared_service)
from stores import blob

pytestmark = pytest.mark.any_backend
SPEC_TEXT = (SOURCE / "service/openapi.yaml").read_bytes()
SPEC = yaml.safe_load(SPEC_TEXT)
REPORT = json.loads((SOURCE / "schemas/report.schema.json").read_text())
OPERATIONS = {(method.upper(), path): operation for path, item in SPEC["paths"].items()
              for method, operation in item.items() if method != "parameters"}
OF_A_RUN = [(method, path) for method, path in OPERATIONS if "{run}" in path]
# These need an issuer, which test_identities.py has.
OF_ISSUERS = [("POST", "/v1/sign-in"), ("POST", "/v1/sign-in/finish")]
SECRET = {"name": "TOKEN", "issue": ["echo", "a-secret-value"]}
ACCEPTANCE = {"decision": "accept", "reason": "I read it"}
BODIES = {"approve": {"decision": "approve"}, "review": ACCEPTANCE, "rollback": {"reason": "wrong"},
          "expire": {"reason": "private"}, "publish": {"destination": "site"},
          "settle": {"destination": "unsure", "decision": "absent", "reason": "I looked"}}
DESTINATIONS = {"site": {"publish": ["true"]}, "unsure": {"publish": ["sh", "-c", "exit 75"]}}


@pytest.fixture(scope="module")
def service(installed, backend):
    with shared_service(installed, backend) as shared:
        yield shared


def resolve(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return SPEC["components"][kind][name]


def query_names(operation):
    parameters = map(resolve, operation.get("parameters", []))
    return {parameter["name"] for parameter in parameters if parameter["in"] == "query"}


def assert_as_described(operation, reply):
    responses = operation["responses"]
    assert str(reply.status) in responses or reply.status in (400, 401, 403), reply
    response = resolve(responses.get(str(reply.status), responses["default"]))
    (media_type, content), = response["content"].items()
    assert media_type in ("*/*", reply.headers.get_content_type())
    assert all(header in reply.headers for header in response.get("headers", []))
    schemas = [content["schema"]] if "schema" in content else []
    if "x-report" in response:
        schemas.append({"$defs": REPORT["$defs"], "$ref": f"#/$defs/{response['x-report']}"})
    for schema in schemas:
        jsonschema.Draft202012Validator(schema).validate(json.loads(reply.body))


def call(caller, method, path, run):
    """A request that succeeds, given the right to it and a run in the right state."""
    name = OPERATIONS[method, path]["operationId"]
    if name in ("submit", "runJob"):
        return caller.upload(file() if name == "submit" else order(command=["true"]), route=path,
                             policy="held" if name == "submit" else "approved")
    body = {"token": caller.service.caller().token} if name == "signIn" else BODIES.get(name)
    query = {"path": "a.txt"} if name in ("preview", "download") else {}
    return caller.request(method, path.format(run=run, file="main.js"), body, **query)


def run_fit_for(service, name, caller):
    """A run that `caller` can do that operation on."""
    maker = service.caller("runner", name="maker")
    makers = {"cancel": ["submitter", "runner"], "retry": ["runner", "admin"]}.get(name, [])
    if caller in map(service.caller, makers):
        maker = service.caller("runner", name=caller.get("/v1/session").json()["name"])
    if name == "retry":
        return maker.wait(maker.send_job("false"))["run_id"]
    if name in ("boundary", "approve", "cancel"):
        return maker.send_job("echo a > a.txt", policy="approved")
    if name == "logs":
        return maker.wait(maker.send_job("echo a | tee a.txt"))["run_id"]
    if name in ("publish", "settle"):
        service.install("publishing", **QUICK, **EXEMPT, destinations=DESTINATIONS)
        run = maker.submit(policy="publishing")
        assert "not known" in maker.act(run, "publish", destination="unsure").error(500)
        return run
    if name == "diff":
        run_fit_for(service, "download", caller)
    run = maker.submit(policy="held" if name == "review" else "default")
    if name == "download":
        maker.act(run, "release").json()
    return run


def test_openapi_has_exactly_the_routes_of_the_table():
    source = (SOURCE / "service/routes.c").read_text()
    groups = {"PUBLIC": set(), "RUNNERS": {"runner", "admin"}, "REVIEWERS": {"reviewer", "admin"}}
    groups["ADMINS"] = {"admin"}
    groups["SUBMITTERS"] = {"submitter"} | groups["RUNNERS"]
    groups["MEMBERS"] = groups["SUBMITTERS"] | groups["REVIEWERS"]
    rows = re.findall(r'\{"(\w+)", +"(\S+)", +(\w+), +\w+(?:, "([^"]*)")?', source)
    assert len(rows) == source.count('{"')
    assert {(method, path): (groups[roles], set(query.split()))
            for method, path, roles, query in rows} == {
        route: (set(operation["x-roles"]), query_names(operation))
        for route, operation in OPERATIONS.items()}
    assert all((operation.get("security") == []) == (not operation["x-roles"])
               for operation in OPERATIONS.values())


def test_the_desk_is_served_without_its_tools(service):
    assert service.nobody.get("/desk/main.js").status == 200
    for name in ("package.json", "package-lock.json", "tsconfig.json", "eslint.config.js"):
        service.nobody.get(f"/desk/{name}").error(404)


def test_the_service_names_the_same_fields_and_methods_as_openapi(service):
    admin = service.caller()
    assert service.nobody.get("/v1/openapi.yaml").body == SPEC_TEXT
    for (method, path), operation in OPERATIONS.items():
        route = path.format(run="last", file="a")
        allowed = admin.request("PUT", route).headers["Allow"]
        assert set(allowed.split(", ")) == {its for its, other in OPERATIONS if other == path}
        if operation["x-roles"]:
            assert '"z"' in admin.request(method, route, z="1").error(400)
        if method == "POST":
            content = resolve(operation.get("requestBody", {})).get("content")
            fields = resolve(content["application/json"]["schema"])["properties"] if content else []
            assert admin.request(method, route, {"z": 1}).error(400).endswith(
                f"the fields are {', '.join(fields) or 'none'}")
    parts = SPEC["components"]["requestBodies"]["Upload"]["content"]["multipart/form-data"]
    refusal = admin.upload(("z" * 20, "a", b"a")).error(400)
    assert ", ".join(parts["schema"]["properties"]) in refusal
    assert "openapi.yaml" in admin.get("/v1/nothing").error(404)


@pytest.fixture(scope="module")
def strangers(service):
    revoked = service.caller("admin", name="revoked")
    assert revoked.get("/v1/session").status == 200
    service.gate.json("token", "revoke", revoked.token_id)
    expired = service.caller("admin", "default", "expired", "--expires", "1ms")
    return [service.nobody, revoked, expired, Caller(service, "holdgate_" + "0" * 48)]


@pytest.mark.parametrize("method, path", [route for route in OPERATIONS if route not in OF_ISSUERS])
def test_every_route_with_every_role_and_with_no_valid_token(service, strangers, method, path):
    operation = OPERATIONS[method, path]
    name, roles = operation["operationId"], operation["x-roles"]
    callers = [(stranger, 401 if roles else None) for stranger in strangers] + [
        (service.caller(role), 403 if roles and role not in roles else None) for role in ROLES]
    if "{run}" in path:
        callers.insert(0, (service.caller("admin", "other"), 404))
    run = None
    for caller, refusal in callers:
        if "{run}" in path and not run:
            run = run_fit_for(service, name, caller)
        reply = call(caller, method, path, run)
        assert reply.status in ([refusal] if refusal else [200, 202]), reply
        assert_as_described(operation, reply)
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert reply.headers["Cache-Control"] == "no-store"
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
        assert "Access-Control-Allow-Origin" not in reply.headers
        assert (reply.headers["WWW-Authenticate"] == "Bearer") == (refusal == 401)
        is_spent = name in ("approve", "review", "rollback", "settle") and not refusal
        run = None if is_spent or name in ("cancel", "retry") else run


def test_another_projects_run_cannot_be_named_in_any_way(service):
    service.install("default", "empty")
    run = run_fit_for(service, "download", None)
    outsider = service.caller("admin", "empty")
    for name in (run, run[:6], f"{run}.1", "last"):
        service.caller().show(name)
        for method, path in OF_A_RUN:
            assert call(outsider, method, path, name).status == 404, (path, name)
    assert outsider.get(f"/v1/runs/{run}").error(404).replace(run, "f" * 16) == \
        outsider.get(f"/v1/runs/{'f' * 16}").error(404)


@pytest.mark.both_backends
def test_another_projects_run_is_in_no_list_and_no_comparison(service):
    insider, outsider = service.caller(), service.caller("admin", "other")
    older = outsider.submit(file(b"older"))
    run = insider.submit(order(labels={"hidden": "yes"}), file(b"hidden", "hidden.txt"))
    insider.act(run, "release").json()
    own = outsider.submit(file(b"own"))
    digest = sha256(b"hidden")
    for query in [{}, {"q": run}, {"q": f"{run}.1"}, {"q": "hidden"}, {"q": digest[:8]},
                  {"digest": digest}, {"label": "hidden=yes"}, {"released": "true"},
                  {"run_id": run}]:
        assert run in insider.runs(**query) and run not in outsider.runs(**query)
    assert outsider.runs(run_id=older) == [older]
    assert outsider.runs(before=own, limit=1) == [older]
    assert outsider.get("/v1/runs", before=run).status == 404
    assert outsider.get(f"/v1/runs/{own}/diff", against=older).json()["changes"]
    assert outsider.get(f"/v1/runs/{own}/diff", against=run).status == 404
    assert "released" in outsider.get(f"/v1/runs/{own}/diff").error(404)


@pytest.mark.both_backends
def test_another_project_shares_no_key_no_bytes_and_no_policy(service):
    insider, outsider = service.caller(), service.caller("admin", "other")
    run = insider.submit(file(b"ours"), key="shared")
    assert insider.upload(file(b"ours"), key="shared").json(200)["run_id"] == run
    assert run in insider.upload(file(b"changed"), key="shared").error(409)
    assert outsider.send(file(b"theirs"), key="shared") != run

    listed = [{"path": "a.txt", "sha256": sha256(b"ours")}]
    for caller in (insider, outsider):
        for fields in ({"artifacts": listed}, {"inputs": listed}, {"receipt": sha256(b"ours")}):
            assert "no bytes with the digest" in caller.upload(order(**fields)).error(400)
    insider.send(order(artifacts=listed), ("blob", "any", b"ours"))

    service.install("private")
    assert "private" in insider.get("/v1/policies").json()["policies"]
    assert "private" not in outsider.get("/v1/policies").json()["policies"]
    for name in ("private", "../default/private", "private.json", ""):
        assert "no policy named" in outsider.upload(file(), policy=name).error(400)
        assert "no policy named" in outsider.act("last", "reverify", policy=name).error(400)


def test_a_receipt_learns_nothing_of_another_projects_run(service):
    insider, outsider = service.caller(), service.caller("admin", "other")
    cancelled = insider.send_job("true", policy="approved")
    insider.act(cancelled, "cancel").json()
    receipt = "receipt", None, json.dumps({"exit_code": 0, "run_id": cancelled}).encode()
    assert insider.wait(insider.send(file(), receipt))["state"] == "cancelled"
    assert outsider.wait(outsider.send(file(), receipt))["state"] == "manual"


def test_nobody_decides_on_their_own_run(service):
    maker, other = service.caller("admin"), service.caller("reviewer")
    held, job = maker.submit(policy="held"), maker.send_job("true", policy="approved")
    for same in (maker, service.caller("reviewer", name="admin")):
        assert "somebody else" in same.act(held, "review", **ACCEPTANCE).error(403)
        assert "somebody else" in same.act(held, "reverify", policy="default").error(403)
        assert "somebody else" in same.act(job, "approve", decision="approve").error(403)
    assert "only they" in service.caller("submitter").act(job, "cancel").error(403)
    assert other.act(held, "reverify").status == 200
    assert "verified again" in other.act(held, "review", round=1, **ACCEPTANCE).error(409)
    assert other.act(held, "review", round=2, **ACCEPTANCE).json()["state"] == "manual"
    assert other.act(job, "approve", decision="approve").status == 200


def test_a_retry_is_its_makers_and_needs_the_policy_as_installed(service):
    maker = service.caller("runner")
    service.install("fleeting")
    run = maker.wait(maker.send_job("exit 1", policy="fleeting"))["run_id"]
    assert "only whoever sent" in service.caller("admin").act(run, "retry").error(403)
    assert maker.act(run, "retry").json(202)["attempt_id"] == f"{run}.2"
    assert maker.wait(run)["state"] == "failed"

    (service.gate.folder / "policies/default/fleeting.json").unlink()
    maker.act(run, "retry").json(202)
    report = maker.wait(run)
    assert report["state"] == "blocked"
    change = "differs" if service.gate.shared else "has changed"
    assert f"fleeting.json {change}" in report["recovery"]["evidence"]

    local = service.gate.run("exit 1")
    namesake = service.caller("runner", name=local["authority"]["actor"])
    assert "only whoever sent" in namesake.act(local["run_id"], "retry").error(403)


@pytest.mark.both_backends
def test_bytes_go_out_only_between_a_release_and_a_rollback(service):
    submitter, reviewer = service.caller("submitter"), service.caller("reviewer")
    content, name = b"<p>words that are held</p>", "<é>;.txt"
    run = submitter.submit(file(content, name), policy="held")

    def download():
        return submitter.get(f"/v1/runs/{run}/download", path=name)

    for method, path in OF_A_RUN:
        for query in ({}, {"path": name}, {"records": "true"}):
            reply = submitter.request(method, path.format(run=run), **query)
            assert b"words that are held" not in reply.body
    assert content.decode() in reviewer.get(f"/v1/runs/{run}/preview", path=name).json()["text"]
    assert "succeeded_unverified" in download().error(409)
    assert "succeeded_unverified" in submitter.act(run, "release").error(409)
    reviewer.act(run, "review", **ACCEPTANCE).json()
    assert "not been released" in download().error(409)
    submitter.act(run, "release").json()
    _, headers, body = download()
    assert (body, headers["ETag"]) == (content, f'"{sha256(content)}"')
    assert headers["Content-Disposition"] == "attachment; filename*=UTF-8''%3C%C3%A9%3E%3B.txt"
    assert submitter.get(f"/v1/runs/{run}/download", path="../ledger.db").status == 404
    reviewer.act(run, "rollback", reason="wrong").json()
    assert "rolled_back" in download().error(409)


@pytest.mark.both_backends
def test_a_whole_run_comes_in_one_download(service):
    submitter = service.caller("submitter")
    run = submitter.submit(*(file(content, name) for name, content in (
        ("d", b"one"), ("a", b"one"), ("b", b""), ("c", b"two" * 100_000), ("e", b"three"))))
    route = f"/v1/runs/{run}/download"
    assert "not been released" in submitter.get(route, all="true").error(409)
    submitter.cli.json("release", run, "--to", "whole")
    service.await_requests(f"/v1/runs/{run}.1/download", 1)
    assert submitter.get(route, all="true").body == b"one" + b"two" * 100_000 + b"three"
    assert (service.gate.folder / "whole/d").read_bytes() == b"one"
    assert "either" in submitter.get(route).error(400)
    assert "either" in submitter.get(route, all="true", path="a").error(400)
    submitter.cli.json("release", submitter.submit(file(b"")), "--to", "hollow")
    assert (service.gate.folder / "hollow/a.txt").read_bytes() == b""


@pytest.mark.both_backends
@pytest.mark.parametrize("ending", ["?", ""], ids=["changed", "cut short"])
@pytest.mark.parametrize("size", [10, 1_000_000])
def test_a_damaged_blob_never_arrives_whole(service, size, ending):
    admin = service.caller()
    content = ending.ljust(size, "x")
    run = admin.submit(file(content.encode()))
    admin.act(run, "release").json()
    blob(service.gate, content).chmod(0o600)
    blob(service.gate, content).write_text(content[:-1] + ending)
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        admin.get(f"/v1/runs/{run}/download", path="a.txt")
    if service.gate.shared:  # where that was only the node's copy, which it has now dropped
        assert admin.get(f"/v1/runs/{run}/download", path="a.txt").body == content.encode()
    else:
        assert admin.cli.call("release", run, "--to", "damaged").returncode == 70
        assert not (service.gate.folder / "damaged").exists()
    assert service.events("blob_damaged")[-1]["sha256"] == sha256(content.encode())


def test_files_cannot_be_sent_in_place_of_a_job_that_needs_approval(service):
    for parts in ([file()], [file(), ("receipt", "r", b'{"exit_code": 0}')]):
        assert "takes no submitted" in service.caller().upload(*parts, policy="approved").error(400)


def test_a_token_that_is_revoked_in_the_middle_of_an_upload_makes_no_run(service):
    leaver, body = service.caller("submitter", name="leaver"), form(file())
    asking = FORM | {"Content-Length": str(len(body)), "Expect": "100-continue"}
    with leaver.begin("POST /v1/runs", asking) as connection:
        assert b" 100 " in connection.recv(99)
        service.gate.json("token", "revoke", leaver.token_id)
        connection.sendall(body)
        assert "revoked" in read_reply(connection).error(401)


def test_nothing_that_a_client_says_is_passed_over(service):
    admin = service.caller()
    assert "twice" in admin.upload(file(), policy=["default", "held"]).error(400)
    assert "twice" in admin.get("/v1/runs", state=["manual", "manual"]).error(400)
    folder = {"path": "a", "kind": "folder"}
    for fields in ({"origin": {"z": "a"}}, {"artifacts": [folder, folder | {"z": True}]}):
        assert '"z"' in admin.upload(order(**fields)).error(400)


@pytest.mark.both_backends
def test_a_list_takes_a_policy_and_a_run_by_the_names_that_other_routes_take(service):
    admin = service.caller()
    service.install("listed", **QUICK)
    first, second = admin.send(policy="listed"), admin.send(policy="listed")
    assert admin.runs(policy="listed") == admin.runs(policy="listed.json") == [second, first]
    for cursor in (second, second[:12], f"{second}.1", "last"):
        assert admin.runs(policy="listed", before=cursor) == [first]
    assert admin.runs(policy="unlisted") == []


def test_a_client_cannot_choose_its_checks(service):
    admin = service.caller()
    for name in ("policy", "skip", "skipped", "signatures"):
        assert name in admin.upload(order(**{name: "malware"}), file()).error(400)
        assert name in admin.upload((name, "a", b"malware"), file()).error(400)
        assert name in admin.upload(file(), **{name: "malware"}).error(400)
    service.gate.write("a.txt", "a")
    for option in ("--skip", "--signatures"):
        assert "does not go with" in admin.cli.refusal("submit", option, "malware", "a.txt")
    assert "no policy named" in admin.cli.refusal("submit", *service.gate.policy(), "a.txt")

    waived = {"rule": "entry.setuid", "verdict": "NOTE", "waiver": "mine", "path": ["a.txt"]}
    assert rules(admin.wait(admin.send(order(findings=[waived]), file()))) == {"entry.setuid"}
    assert "only" in admin.upload(order(findings=[{"rule": "oracle.failed"}]), file()).error(400)
    hidden = {"path": "a.txt", "sha256": sha256(MARKER), "size": 0, "purged": True}
    run = admin.send(order(artifacts=[hidden]), ("blob", "a", MARKER), policy="scanned")
    assert rules(admin.wait(run)) == {"malware.match"}


@pytest.mark.parametrize("grant", [
    {"secrets": [SECRET]},
    {"network": [{"host": "127.0.0.1", "port": 1}]},
])
def test_a_policy_may_not_grant_anything_to_any_command(gate, grant):
    with Service(gate) as service:
        runner = service.caller("runner")
        service.install("fixed", job=grant | {"command": ["true"]})
        service.install("asks", job=grant, approval="required")
        service.install("unsafe", job=grant)
        job = order(command=["env"])
        assert "any command" in runner.upload(job, route="/v1/jobs", policy="unsafe").error(400)
        service.install("reads", approval="side_effects",
                        job={"network": [{"host": "a.example", "methods": ["GET"]}]})
        assert "any command" in runner.upload(job, route="/v1/jobs", policy="reads").error(400)
        (gate.folder / "policies/default/reads.json").unlink()
        assert "fixes" in runner.upload(job, route="/v1/jobs", policy="fixed").error(400)
        assert runner.wait(runner.send_job("env", policy="asks"))["state"] == "awaiting_approval"
    refusal = gate.refusal("serve", "--policies", "policies", "--listen", "127.0.0.1:0")
    assert "unsafe.json would give" in refusal


def test_a_client_cannot_put_code_beside_a_script_that_gets_secrets(service):
    runner = service.caller("runner")
    service.gate.write("policies/default/tools/job.sh", "ls /in > a")
    for name, inputs, script in (("loose", "tools/job.sh", "job.sh"),
                                 ("apart", "tools", "tools/job.sh")):
        service.install(name, **QUICK, **EXEMPT, job={
            "command": ["sh", f"/in/{script}"], "inputs": [inputs], "secrets": [SECRET]})

    def send(policy, *names):
        return runner.upload(*(("input", name, b"a") for name in names), route="/v1/jobs",
                             policy=policy)

    for policy, name in (("loose", "json.py"), ("loose", "json/a.py"), ("apart", "tools/json.py")):
        assert "folder to themselves" in send(policy, name).error(400)
    for reply in (send("loose"), send("apart", "json.py", "tools2/a")):
        assert runner.wait(reply.json(202)["run_id"])["state"] == "manual"


def test_a_parameter_cannot_name_a_file_elsewhere(service):
    submitter = service.caller("submitter")
    elsewhere = service.gate.write("policies/other/private.txt", "private")
    service.gate.write("policies/default/1..2.txt", "beside the policy")
    oracle = {"use": "command", "with": {"run": ["cat", "${FILE}"]}}
    service.install("reads", parameters=["FILE"], **QUICK,
                    outputs=[{"path": "*", "oracles": [oracle]}])

    def send(name):
        return submitter.upload(order(parameters={"FILE": name}), file(), policy="reads")

    for name in (str(elsewhere), "../other/private.txt", "./../other", ".."):
        assert "outside the policy's folder" in send(name).error(400)
    assert "beside the policy" in str(submitter.wait(send("1..2.txt").json(202)["run_id"]))


def test_foreign_hosts_and_origins_are_refused(service):
    def status(**headers):
        return service.caller().request("GET", "/v1/session", headers=headers).status

    assert status(Host="localhost:1") == status(Host="[::1]") == status(Origin=service.url) == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", ""):
        assert status(Host=host) == status(Host=host, Origin=f"http://{host}") == 403
    for origin in ("null", "http://other.example", "http://127.0.0.1:1", f"{service.url}0"):
        assert status(Origin=origin) == 403


def sign_in(service, token):
    """Returns a caller who has only the cookie, and the cookie."""
    reply = service.nobody.request("POST", "/v1/session", {"token": token})
    (cookie,) = SimpleCookie(reply.headers["Set-Cookie"]).values()
    browser = Caller(service)
    browser.headers = {"Cookie": f"{cookie.key}={cookie.value}"}
    return browser, cookie


def test_the_link_signs_in_once_and_the_cookie_is_guarded(service):
    secret = service.link.rpartition("/")[2]
    assert Caller(service, secret).get("/v1/session").status == 401
    browser, cookie = sign_in(service, secret)
    assert (cookie["httponly"], cookie["samesite"], cookie["secure"]) == (True, "Strict", "")
    assert browser.get("/v1/session").json()["role"] == "admin"
    for spent in (secret, cookie.value):
        assert service.nobody.request("POST", "/v1/session", {"token": spent}).status == 401
    assert Caller(service, cookie.value).get("/v1/session").status == 401
    assert "Origin" in browser.request("DELETE", "/v1/session").error(403)
    assert browser.request("DELETE", "/v1/session", headers={"Origin": "null"}).status == 403
    assert browser.request("DELETE", "/v1/session", headers={"Origin": service.url}).status == 200
    assert browser.get("/v1/session").status == 401


@pytest.mark.both_backends
def test_a_session_has_its_tokens_rights_and_ends_with_it(service):
    owner = service.caller("submitter", name="leaving")
    browser, _ = sign_in(service, owner.token)
    assert browser.get("/v1/runs/last/diff").status == 403
    service.gate.json("token", "revoke", owner.token_id)
    assert browser.get("/v1/session").status == 401
