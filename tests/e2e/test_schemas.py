"""The JSON Schemas, held against what Holdgate really reads and writes."""

import copy
import json
import re

import jsonschema
import pytest
import yaml
from harness import ACCEPT, MARKER, SOURCE
from jobs import Mock

Validator = jsonschema.Draft202012Validator
POLICY = json.loads((SOURCE / "schemas/policy.schema.json").read_text())
REPORT = json.loads((SOURCE / "schemas/report.schema.json").read_text())
NONSENSE = "z" * 20  # near no real word, so the error lists them all


def objects_in(node):
    """Each part of a schema that describes an object's fields."""
    if isinstance(node, dict):
        if "properties" in node and "type" in node:
            yield node
        node = list(node.values())
    for child in node if isinstance(node, list) else []:
        yield from objects_in(child)


@pytest.mark.parametrize("schema", [POLICY, REPORT], ids=["policy", "report"])
def test_a_schema_is_valid_and_explains_every_key(schema):
    Validator.check_schema(schema)
    for described in objects_in(schema):
        assert [key for key, part in described["properties"].items()
                if not part.get("description")] == []


def closed(schema):
    """The same schema, with no room for a field that it does not describe."""
    schema = copy.deepcopy(schema)
    for described in list(objects_in(schema)):
        described["patternProperties"] = {
            f"^({'|'.join(described['properties'])})_base64$": {"type": "string"}}
        described["additionalProperties"] = False
    return schema


def documents(gate):
    """Pairs of a kind and a real document of that kind. Together they hold every field."""
    gate.write("in.txt", "a")
    with Mock() as mock:
        secret = {"name": "TOKEN", "issue": ["echo", "a-secret-value"], "revoke": ["true"]}
        policy = gate.policy(job={"inputs": ["in.txt"], "secrets": [secret],
                                  "network": [mock.rule()]})
        script = (f"curl -s {mock.url}; echo $TOKEN > leak; unshare -U true; mkdir e; ln -s e l; "
                  "touch \"$(printf '\\377')\"")
        yield "run", gate.run(script, *policy, "--label", "a=b")
    yield "logs", gate.json("logs", "last")
    yield "run", gate.run("true", *gate.policy(approval="required"))
    yield "run", gate.json("approve", "last")
    yield "run", gate.run("true", *gate.policy(job={"image": {"path": "none", "sha256": "f" * 64}}))
    yield "run", gate.run("echo a; kill -9 $$", *gate.policy(retention="1ms"))
    gate.json("gc")
    yield "run", gate.json("show", "last")
    gate.write("receipt.json", '{"exit_code": 0}')
    yield "run", gate.submit(*gate.accepting(), "--receipt", "receipt.json", "--release-to", "out",
                             "in.txt")
    yield "bulk", gate.json("reverify", "--released")
    released = gate.runs()[0]["run_id"]
    yield "run", gate.run("echo a > a; printf '\\377'", "--from", "last=last")
    yield "run", gate.json("expire", "last", "--reason", "x")
    yield "run", gate.json("rollback", released, "--reason", "x", "--remove")
    site = {"publish": ["echo", "there"], "withdraw": ["true"]}
    yield "run", gate.submit(*gate.accepting(destinations={"a": site, "b": {"publish": ["true"]}}),
                             "--publish", "a", "--publish", "b", "in.txt")
    yield "run", gate.json("rollback", "last", "--reason", "x", "--remove", code=4)
    yield "scan", gate.scan(gate.write("b\udcff.txt", MARKER))
    yield "list", gate.json("list", "--limit", "2")
    yield "error", gate.json("show", "absent", code=64)


def test_real_reports_have_the_fields_of_the_schema_and_no_others(gate):
    seen = set()

    def note_fields(validator, properties, instance, schema):
        if isinstance(instance, dict):
            seen.update((id(schema), key) for key in instance)
        yield from Validator.VALIDATORS["properties"](validator, properties, instance, schema)

    strict = closed(REPORT)
    noting = jsonschema.validators.extend(Validator, {"properties": note_fields})
    for kind, document in documents(gate):
        noting({"$defs": strict["$defs"], "$ref": f"#/$defs/{kind}"}).validate(document)
        grown = {**document, "added_later": 1}
        Validator(REPORT).validate(grown)
        assert not Validator(strict).is_valid(grown)
    assert [key for described in objects_in(strict) for key in described["properties"]
            if (id(described), key) not in seen] == []


def test_the_report_schema_knows_every_state_and_error_code():
    def names(path, pattern):
        return set(re.findall(pattern, (SOURCE / path).read_text()))

    described = REPORT["$defs"]
    codes = names("base/error.c", r'\[ERROR_\w+\] = "(\w+)"')
    assert codes and codes <= set(
        described["error"]["properties"]["error"]["properties"]["code"]["enum"])
    assert set(described["state"]["enum"]) == names("store/records/run.c",
                                                    r'\[STATE_\w+\] = "(\w+)"')


def alternatives(part):
    """The plain forms that a part of the policy's schema allows, with lists seen through."""
    if "$ref" in part:
        yield from alternatives(POLICY["$defs"][part["$ref"].rpartition("/")[2]])
    elif "anyOf" in part and "type" not in part:
        for one in part["anyOf"]:
            yield from alternatives(one)
    elif "items" not in part:
        yield part


def policy_keys(section=POLICY, path=()):
    """Each key's path, and its part of the schema."""
    for key, part in section["properties"].items():
        yield (*path, key), part
        for form in alternatives(part):
            if "properties" in form:
                yield from policy_keys(form, (*path, key))
        if key == "destinations":
            yield from policy_keys(POLICY["$defs"]["destination"], (key, "a-name"))


def complaint(gate, path, value):
    """Holdgate's words for a policy that holds only this. One value will do for a list."""
    for key in reversed(path):
        value = {key: value}
    return gate.refusal("scan", "--policy", gate.write("p.json", json.dumps(value)), "p.json")


def test_the_policy_schema_has_the_keys_and_choices_that_holdgate_has(gate):
    sections = {}
    for path, part in policy_keys():
        sections.setdefault(path[:-1], set()).add(path[-1])
    for path, keys in sections.items():
        known = re.search(r"\(known: (.*)\)", complaint(gate, (*path, NONSENSE), 1))
        assert set(known[1].split(", ")) == keys, path

    for path, part in policy_keys():
        words = complaint(gate, path, [[]]) if path[-1] != "with" else ""
        forms = list(alternatives(part))
        assert not re.search("keys are expected", words) or path in sections, path
        if choices := re.search("must be one of ([^;]*)", words):
            assert [form.get("enum") for form in forms] == [choices[1].split(", ")], path


def test_the_policy_schema_has_the_rules_and_oracles_that_holdgate_has(gate):
    parts = dict(policy_keys())
    rules = gate.json("explain")["rules"]
    assert parts["waivers", "rule"]["enum"] == [rule["rule"] for rule in rules if rule["waivable"]]
    [strict] = alternatives(parts["checks", "strict"])
    assert strict["enum"] == [rule["rule"] for rule in rules]
    [allowances] = alternatives(parts["outputs", "allow"])
    assert allowances["enum"] == ["code", *(rule["rule"] for rule in rules
                                            if rule["rule"].startswith("active."))]
    oracles = json.loads(gate.call("oracle", "list", "--json").stdout)["oracles"]
    assert {form["const"] for form in alternatives(parts["outputs", "oracles", "use"])
            if "const" in form} == {oracle["use"] for oracle in oracles}
    for oracle in oracles:
        options = POLICY["$defs"][f"with_{oracle['use']}"]
        assert set(options["properties"]) == {option["name"] for option in oracle["options"]}
        assert options.get("required", []) == [option["name"] for option in oracle["options"]
                                               if option["required"]]


def test_the_defaults_in_the_schema_are_the_real_ones(gate):
    defaults = {path: part["default"] for path, part in policy_keys() if "default" in part}
    limits = {path[-1]: value for path, value in defaults.items() if path[:2] == ("job", "limits")}
    spelled_out = gate.run("true", "--draft", *gate.policy(job={"limits": limits}))
    assert limits and spelled_out["policy"]["limits"] == \
        gate.run("true", "--draft")["policy"]["limits"]

    manual = (SOURCE / "docs/policy.md").read_text()
    checks = load_yaml(re.search(r"```yaml\n(checks:.*?)```", manual, re.DOTALL)[1])["checks"]
    for key, value in checks.items():
        for inner, default in value.items() if isinstance(value, dict) else [(None, value)]:
            assert defaults["checks", key, inner] == default if inner else \
                defaults["checks", key] == default


class Loader(yaml.SafeLoader):
    """YAML 1.2, as editors read it: dates, `on` and `off` are texts."""


Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_yaml_str)
Loader.add_constructor("tag:yaml.org,2002:bool", lambda _, node: {
    "true": True, "false": False}.get(node.value.lower(), node.value))


def load_yaml(text):
    return yaml.load(text, Loader)


def test_the_policies_that_holdgate_shows_and_writes_fit_the_schema(gate):
    validator = Validator(POLICY)
    gate.write("good/a.json", '{"total": 1}'), gate.write("good/b.csv", "id,sum\n1,2.5\n2,3\n")
    gate.write("good/c.txt", "words")
    texts = [path.read_text() for path in (SOURCE / "examples").rglob("policy.yaml")]
    assert texts
    for text in [*texts, gate.call("init", "good").stdout]:
        validator.validate(load_yaml(text))

    pages = "".join((SOURCE / "docs" / f"{name}.md").read_text()
                    for name in ("policy", "running-jobs", "network", "shipped-oracles",
                                 "command-oracle", "publishing"))
    pages = re.sub(r"sha256: \w+\.\.\.", f"sha256: {'f' * 64}", pages)
    fragments = [load_yaml(text) for text in re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL)]
    assert len(fragments) > 10
    for fragment in fragments:
        keys = {"outputs": {"path": "*", "oracles": fragment}} if isinstance(fragment, list) \
            else fragment
        validator.validate({"version": 1, **keys})


def oracle(use, **options):
    return {"outputs": {"path": "*", "oracles": {"use": use, "with": options}}}


ACCEPTED = [
    {"retention": "1h30m"}, {"retention": "7 Days"}, {"retention": 90}, {"ignore": "a"},
    {"checks": {"malware": "off", "type": False, "contract": {"max_total": "1.5 GB"}}},
    {"checks": {"archives": {"max_entries": "1_000", "max_expanded": 512}}},
    {"job": None, "outputs": ["*"]}, {"outputs": {"path": "*", "oracles": ["text", ACCEPT]}},
    {"job": {"network": ["example.org", {"host": "a", "expires": "2999-01-01"}]}},
    {"destinations": {"a": {"publish": "true"}, "b": {"to": "s3://b/${run}", "replace": True}}},
    oracle("table", columns={"a": "date", "b": {"sum": {"equals": 1, "tolerance": 0.5}}}),
]
REFUSED = [
    {"version": 2}, {"outptus": []}, {"retention": "soon"}, {"retention": 0}, {"ignore": "/a"},
    {"checks": {"archives": {"max_depth": 1001}}}, {"checks": {"contract": {"max_total": "1 XB"}}},
    {"checks": {"type": "maybe"}}, {"outputs": {"type": "text/csv"}},
    {"outputs": {"path": "*", "type": "json"}}, {"job": {"secrets": "not a name"}},
    {"job": {"secrets": {"name": "A", "revoke": "true"}}}, {"job": {"image": {"path": "a"}}},
    {"waivers": {"rule": "secret.token", "path": "a", "reason": "x"}},
    {"destinations": {"a": {"check": "true"}}}, {"destinations": {"a": {"to": "folder"}}},
    {"destinations": {"a": {"publish": "true", "replace": True}}},
    {"destinations": {"a": {"to": "s3://b", "check": "true"}}},
    oracle("command"), oracle("text", max_wrods=1), oracle("table", columns={"a": "money"}),
]


def test_the_schema_and_holdgate_accept_the_same_policies(gate):
    validator = Validator(POLICY)
    gate.write("a.txt", "a")
    for keys in ACCEPTED + REFUSED:
        done = gate.call("submit", "--skip", "malware", *gate.policy(**keys), "a.txt")
        assert (done.returncode != 64, validator.is_valid({"version": 1, **keys})) == \
            (keys in ACCEPTED,) * 2, (keys, done.stderr)
