"""The json-schema oracle, through the real binary."""

import json
from pathlib import Path

import pytest

DRAFT_07 = "http://json-schema.org/draft-07/schema#"
DOUBT = {"$ref": "https://example.com/unlisted.json"}
PRICES = {"properties": {"items": {"items": {"properties": {"price": {"minimum": 0}}}}}}


def entry(options, path="**", **more):
    return {"path": path, "oracles": [{"use": "json-schema", "with": options, **more}]}


def submit(gate, outputs, files):
    """The oracle's verification of each file."""
    for name, content in files.items():
        gate.write(f"out/{name}", content)
    report = gate.submit(*gate.policy(outputs=outputs), "out")
    return {Path(each["covered"]).name: each
            for each in report["verifications"] if each["check"] == "json-schema"}


def judge(gate, schema, files, **options):
    return submit(gate, [entry({"schema": schema, **options})], files)


def verdicts(results):
    return {name: result["verdict"] for name, result in results.items()}


def findings(result):
    return [(finding.get("line"), finding["message"]) for finding in result["findings"]]


def check_rows(gate, rows, **options):
    """Each row is a schema and a document, as text or as a value, and the right verdict."""
    def text(value):
        return value if isinstance(value, (str, bytes)) else json.dumps(value)

    outputs = []
    for number, (schema, _, _) in enumerate(rows):
        gate.write(f"schemas/{number}.json", text(schema))
        outputs.append(entry({"schema": f"schemas/{number}.json", **options}, f"**/{number}.json"))
    results = submit(gate, outputs, {f"{n}.json": text(row[1]) for n, row in enumerate(rows)})
    answers = [results[f"{number}.json"] for number in range(len(rows))]
    assert [(row, findings(answer)) for row, answer in zip(rows, answers)
            if answer["verdict"] != row[2]] == []
    assert not [each for answer in answers for each in answer["findings"]
                if each["rule"].startswith("check.") or not each["message"]]


def test_a_job_is_verified_or_rejected(gate):
    policy = gate.policy(outputs=[entry({"schema": {"required": ["total"]}})])
    assert gate.run("echo '{\"total\": 1}' > r.json", *policy)["state"] == "verified"
    assert gate.run("echo '{\"sum\": 1}' > r.json", *policy)["state"] == "artifact_rejected"


def test_findings_say_where_and_why(gate):
    schema = {"required": ["id"], "additionalProperties": False, "properties": {
        **PRICES["properties"], "a/b": {"anyOf": [{"type": "null"}, {"maxLength": 1}]}}}
    document = '{"items": [{"price": 1},\n{"price": -1}],\n"a/b": "xy",\n"z": 0}'
    assert findings(judge(gate, schema, {"r.json": document})["r.json"]) == [
        (1, 'the required property "id" is missing'),
        (3, '/a~1b: it matches none of the 2 alternatives of anyOf: (1) /a~1b: "xy" is not of type '
            '"null"; (2) /a~1b: the length is 2, above the maximum 1'),
        (2, "/items/1/price: -1 is below the minimum 0"),
        (4, "/z: the schema allows no such property here"),
    ]


def test_findings_are_capped(gate):
    result = judge(gate, {"items": {"type": "string"}}, {"r.json": json.dumps([0] * 5000)})
    assert result["r.json"]["verdict"] == "FAIL"
    assert len(result["r.json"]["findings"]) == 51


def test_json_lines(gate):
    results = judge(gate, {"type": "integer"}, {
        "good.jsonl": "1\r\n\r\n2", "bad.ndjson": '1\n\n"x"\n{\n4\n', "whole.json": "1\n2\n",
        "wide.jsonl": "1\n2\n".encode("utf-16"), "empty.jsonl": ""})
    assert verdicts(results) == {"good.jsonl": "PASS", "bad.ndjson": "FAIL", "whole.json": "FAIL",
                                 "wide.jsonl": "PASS", "empty.jsonl": "PASS"}
    assert [line for line, _ in findings(results["bad.ndjson"])] == [3, 4]
    assert results["bad.ndjson"]["evidence"]["documents"] == "4"
    assert judge(gate, {"type": "integer"}, {}, lines=True)["whole.json"]["verdict"] == "PASS"


def test_one_call_for_all_files(gate):
    outputs = [entry({"schema": {"type": "integer"}}, scope="all")]
    (result,) = submit(gate, outputs, {"a.json": "1", "b.json": "[]"}).values()
    assert (result["verdict"], result["evidence"]["invalid"]) == ("FAIL", "1")


def test_encodings_give_the_same_answer(gate):
    word = "caf\u00e9 \U0001f600"
    rows = []
    for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        schema = f'{{"const": "{word}"}}'.encode(encoding)
        rows += [(schema, json.dumps(word), "PASS"),
                 ({"const": word}, f'"{word}"'.encode(encoding), "PASS"),
                 (schema, '"cafe"'.encode(encoding), "FAIL")]
    check_rows(gate, rows)


def test_what_is_not_json_fails(gate):
    broken = ["", "[1,]", "{'a': 1}", "NaN", "01", "1.", '{} "a', '"\\x"', '"a\nb"', "\f1", "[1",
              '"\\u12"', "1\0\n", b'"\xe9"', b'"\xc0\x80"', b'"\xed\xa0\x80"', '{"a": 1, "a": 2',
              '"a"'.encode("utf-16") + b" "]
    results = judge(gate, {}, {f"{n}.json": text for n, text in enumerate(broken)}
                    | {"comma.json": '{\n"a": 1\n"b": 2}'})
    assert list(verdicts(results).values()) == ["FAIL"] * (len(broken) + 1)
    assert findings(results["comma.json"]) == [(3, "not JSON: expected ',' or '}', found '\"'")]


def test_values_are_exact(gate):
    check_rows(gate, [
        ({"maximum": 2**64}, 2**64, "PASS"),
        ({"maximum": 2**64}, 2**64 + 1, "FAIL"),
        ({"type": "integer"}, "1.0", "PASS"),
        ({"type": "integer"}, "1.0000000000000000000001", "FAIL"),
        ({"multipleOf": 0.01}, "19.99", "PASS"),
        ({"multipleOf": 0.01}, "19.991", "FAIL"),
        ({"multipleOf": 8}, "1e999999999", "PASS"),
        ({"multipleOf": 3}, "1e999999999", "FAIL"),
        ({"exclusiveMinimum": 0}, "1e-999", "PASS"),
        ({"exclusiveMinimum": 0}, "-0.0", "FAIL"),
        ({"uniqueItems": True}, '[{"a": 100, "b": 0}, {"b": 0, "a": 0.1e3}]', "FAIL"),
        ({"uniqueItems": True}, '["\\ud800", "\\ud801", "?", "a\\u0000b", "a\\u0000c"]', "PASS"),
        ({"required": ["a"]}, {"a\0b": 1}, "FAIL"),
    ])


def test_patterns_follow_ecma_262(gate):
    check_rows(gate, [({"pattern": pattern}, json.dumps(text), verdict)
                      for pattern, text, verdict in [
        ("^a$", "a\n", "FAIL"), ("^.$", "\r", "FAIL"), ("^.$", "\U0001f600", "PASS"),
        (r"^\d$", "\u0663", "FAIL"), (r"^\s$", "\u00a0", "PASS"), (r"^[\S]$", "\u2003", "FAIL"),
        (r"^[\w-.]+$", "a-b.c", "PASS"), (r"^\p{Letter}$", "\u00e9", "PASS"),
        (r"^\ud83d\ude00$", "\U0001f600", "PASS"), (r"^[^]\v$", "\n\n", "FAIL"),
        ("(", "a", "UNKNOWN"), (r"a\Z", "a", "UNKNOWN"), ("^(a+)+$", "a" * 50 + "b", "UNKNOWN"),
    ]])


def test_limits_and_ambiguity_are_unknown(gate):
    nested = {"items": {"$ref": "#"}}
    check_rows(gate, [
        (nested, "[" * 900 + "]" * 900, "PASS"),
        (nested, "[" * 1100 + "]" * 1100, "UNKNOWN"),
        ({"items": {"allOf": [{"allOf": [{"allOf": [{"anyOf": [{"$ref": "#"}]}]}]}]}},
         "[" * 900 + "]" * 900, "UNKNOWN"),
        ({}, '{"a": 1, "\\u0061": 2}', "UNKNOWN"),
        ({}, "1e" + "9" * 30, "UNKNOWN"),
        ({"$ref": "#"}, 1, "UNKNOWN"),
        ({"$ref": "#/$defs/absent"}, 1, "UNKNOWN"),
        ({"$ref": DRAFT_07}, {}, "UNKNOWN"),
    ])


def test_doubt_spreads_only_as_far_as_it_matters(gate):
    closed = {"unevaluatedProperties": False}
    check_rows(gate, [
        ({"not": DOUBT}, 1, "UNKNOWN"),
        ({"allOf": [DOUBT, False]}, 1, "FAIL"),
        ({"anyOf": [DOUBT, True]}, 1, "PASS"),
        ({"anyOf": [DOUBT, False]}, 1, "UNKNOWN"),
        ({"oneOf": [DOUBT, True]}, 1, "UNKNOWN"),
        ({"oneOf": [DOUBT, True, True]}, 1, "FAIL"),
        ({"if": DOUBT, "then": False}, 1, "UNKNOWN"),
        ({"if": DOUBT, "then": True}, 1, "PASS"),
        ({"if": DOUBT, "then": False, "else": False}, 1, "FAIL"),
        ({"contains": DOUBT}, [1], "UNKNOWN"),
        ({"contains": DOUBT, "minContains": 2}, [1], "FAIL"),
        ({"properties": {"a": DOUBT}}, {"b": 1}, "PASS"),
        ({"patternProperties": {"(": True}, "additionalProperties": False}, {"a": 1}, "UNKNOWN"),
        ({"not": {**DOUBT, **closed}}, {"a": 1}, "UNKNOWN"),
        ({"allOf": [{"anyOf": [True, DOUBT]}], **closed}, {"a": 1}, "UNKNOWN"),
        ({"anyOf": [{"properties": {"a": True}}, DOUBT], **closed}, {"a": 1}, "PASS"),
    ])


def test_drafts_differ(gate):
    beside = {"$ref": "#/definitions/any", "definitions": {"any": {}}, "type": "string"}
    check_rows(gate, [
        (beside, 1, "FAIL"),
        ({"$schema": DRAFT_07, **beside}, 1, "PASS"),
        ({"$schema": DRAFT_07, "items": [True], "additionalItems": False}, [1, 2], "FAIL"),
        ({"prefixItems": [True], "unevaluatedItems": False}, [1], "PASS"),
        ({"dependencies": {"a": ["b"]}}, {"a": 1}, "FAIL"),
    ])
    assert judge(gate, beside, {}, draft="07")["0.json"]["verdict"] == "PASS"


def test_references_reach_listed_files_only(gate):
    gate.write("lib/by name.json", '{"type": "integer"}')
    gate.write("lib/other.json", '{"$id": "urn:example:count", "$ref": "by%20name.json"}')
    gate.write("lib/README", "Not a schema.")
    gate.write("unlisted.json", "true")
    gate.write("lib/meta.json", json.dumps({
        "$schema": "https://json-schema.org/draft/2020-12/schema", "$id": "urn:example:meta",
        "$vocabulary": {"urn:example:vocabulary": True}}))
    gate.write("lib/list.json", json.dumps({
        "items": {"$dynamicRef": "#item"}, "$defs": {"item": {"$dynamicAnchor": "item"}}}))
    strings = {"$ref": "../lib/list.json",
               "$defs": {"item": {"$dynamicAnchor": "item", "type": "string"}}}
    reachable = ["../lib/by%20name.json", "urn:example:count", "https://example.com/s/other.json"]
    check_rows(gate, [
        *[({"$ref": target}, value, verdict)
          for target in reachable for value, verdict in [(1, "PASS"), ([], "FAIL")]],
        ({"$ref": "../unlisted.json"}, 1, "UNKNOWN"),
        ({"$schema": "urn:example:meta"}, 1, "UNKNOWN"),
        (strings, ["a"], "PASS"),
        (strings, [1], "FAIL"),
    ], refs=["lib"], base_uri={"https://example.com/s/": "lib"})


FORMATS = {
    "date": ("2024-02-29", "2023-02-29"),
    "time": ("15:59:60-08:00", "12:00:60Z"),
    "date-time": ("2024-01-31T10:00:00.5+01:00", "2024-01-31T10:00:00"),
    "duration": ("P1DT12H", "P1DT"),
    "email": ("a.b+c@example.com", "a..b@example.com"),
    "hostname": ("a-1.example.com", "-a.example.com"),
    "ipv4": ("192.0.2.1", "192.0.2.256"),
    "ipv6": ("2001:db8::1", "2001::db8::1"),
    "uri": ("https://u@[2001:db8::1]:80/a%20b?c=d#e", "/no/scheme"),
    "uri-reference": ("../a?b", "a b"),
    "iri": ("https://example.com/\u00e9", "\u00e9"),
    "iri-reference": ("\u00e9", "\\"),
    "uuid": ("123e4567-e89b-12d3-a456-426614174000", "123e4567"),
    "json-pointer": ("/a~1b", "/a~"),
    "relative-json-pointer": ("1/a", "01/a"),
    "regex": ("^a+$", "("),
}


def test_formats_are_asserted_on_request(gate):
    schema = {"properties": {name: {"format": name} for name in [*FORMATS, "colour"]}}
    good, bad = ({name: pair[side] for name, pair in FORMATS.items()} for side in (0, 1))
    files = {"good.json": json.dumps(good), "bad.json": json.dumps(bad),
             "odd.json": '{"colour": "red"}'}
    assert set(verdicts(judge(gate, schema, files)).values()) == {"PASS"}
    results = judge(gate, schema, files, formats=True)
    assert verdicts(results) == {"good.json": "PASS", "bad.json": "FAIL", "odd.json": "UNKNOWN"}
    assert len(results["bad.json"]["findings"]) == len(FORMATS)


@pytest.mark.parametrize("options, complaint", [
    ({"schema": {"required": "a"}}, '"required" must be a list of strings, not "a"'),
    ({"schema": {"properties": {"a": {"type": "strng"}}}}, 'not "strng"'),
    ({"schema": {"items": [{}]}}, "prefixItems"),
    ({"schema": {"multipleOf": 0}}, "above 0"),
    ({"schema": {"$schema": "http://json-schema.org/draft-04/schema#"}}, "not supported"),
    ({"schema": None}, "a schema must be an object"),
    ({"schema": "lib/broken.json"}, "not JSON"),
    ({"schema": "lib"}, "not a file"),
    ({"schema": {}, "refs": "lib/broken.json"}, "not JSON"),
    ({"schema": {"$ref": "lib/broken.json"}, "refs": "lib"}, "not JSON"),
    ({"schema": {}, "draft": "04"}, "07 or 2020-12"),
    ({"schema": {}, "lines": "maybe"}, "true or false"),
    ({"schema": {}, "base_uri": "https://example.com/"}, "a map"),
])
def test_a_faulty_policy_is_refused_before_the_job(gate, options, complaint):
    gate.write("lib/broken.json", "{")
    assert complaint in gate.refusal("run", *gate.policy(outputs=[entry(options)]), "--", "true")
