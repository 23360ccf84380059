"""Files as people and other programs save them: the clean file's result, or the cause."""

import json
import os
import re
import time
import unicodedata

import pytest
from databases import write_bundle
from harness import rules, sha256
from shipped import findings, submit, verifications

NAME = "café 📈"
YAML = f"version: 1\nname: {NAME}\noutputs:\n  - path: a.txt\n    max_size: 2\n"
POLICY = {"version": 1, "name": NAME, "outputs": [{"path": "a.txt", "max_size": 2}]}
DECOMPOSED = unicodedata.normalize("NFD", "café")


def complaints(report):
    """The oracle's first word on each file that it held."""
    blocking = [found for found in findings(report) if found["verdict"] != "NOTE"]
    return {found["path"][0]: found["message"] for found in reversed(blocking)}


def assert_causes(gate, oracle, options, cases):
    report = submit(gate, oracle, options, {name: text for name, (text, _) in cases.items()})
    said = complaints(report)
    assert set(said) == {name for name, (_, cause) in cases.items() if cause}, said
    for name, message in said.items():
        assert cases[name][1] in message


@pytest.mark.parametrize("text", [
    YAML.replace("\n", "\r"),
    YAML.encode("utf-16-le"),
    YAML.encode("utf-16-be"),
    YAML.encode("utf-32"),
    YAML.replace("version: 1", "version: 1.0"),
    YAML.replace("    max_size: 2", "    <<: [{max_size: 2, path: b}, {max_size: 9}]"),
    json.dumps(POLICY),
    json.dumps(POLICY, indent=1).replace("\n", "\r\n").encode("utf-16"),
    "\ufeff\t" + json.dumps(POLICY, indent="\t", separators=(",", "\n:\t"), ensure_ascii=False),
], ids=["cr", "utf-16-le", "utf-16-be", "utf-32", "point", "merge", "escapes", "powershell",
        "spacing"])
def test_a_policy_reads_the_same(gate, text):
    report = gate.submit("--policy", gate.write("p", text), gate.write("a.txt", "abc"))
    assert (report["policy"]["name"], rules(report)) == (NAME, {"contract.too_large"})


def test_json_keeps_what_yaml_would_fold_or_refuse(gate):
    text = 'a\x7f \x85 \u2028 \\ud83d\t": \\'
    policy = gate.write("p", json.dumps({"version": 1, "name": text}, ensure_ascii=False))
    assert gate.submit("--policy", policy, gate.write("a"))["policy"]["name"] == text
    receipt = gate.write("r", json.dumps({"exit_code": 0, "executor": text}, ensure_ascii=False))
    assert gate.submit("--receipt", receipt, gate.write("a"))["receipt"]["executor"] == text


@pytest.mark.parametrize("text, words", [
    (f"```yaml\n{YAML}```\n", "line 1 has a Markdown code fence"),
    (f"Here it is.\n~~~yaml\n{YAML}~~~\n", "line 2 has a Markdown code fence"),
    (YAML.replace("  - ", "\t- "), "line 4 has a tab"),
    (YAML.replace("name: ", "name:\xa0"), "no-break space"),
    (YAML.replace("a.txt", "a.txt\xa0"), "line 4: this has a no-break space"),
    (YAML + "ignore: [“*.log”]\n", "line 6: this has typographic quotes"),
    ("// ours\n" + json.dumps(POLICY, indent=1), "a comment in the style of C"),
    ('{"version": 1, "ignore": [\n// logs\n"*.log"]}', "line 2: this has a comment"),
    (YAML + "  - path:b.txt\n", 'line 6: a space must follow "path:"'),
    (YAML + "job: {limits: {wall:60s}}\n", 'a space must follow "wall:"'),
    (YAML + 'ignore: ["logs\\*.txt"]\n', "in a path, use /"),
    (YAML + "ignore: [logs\\old.txt]\n", "/ between folders"),
    (YAML + "ignore:\n  - !keep.txt\n", "line 7: put a text that begins with ! in quotes"),
    (YAML + "job: {<<: 3}\n", "line 6: << takes a map"),
    (YAML.replace("📈", "").encode("cp1252"), "line 2: invalid"),
    (YAML + "retention: 6M\n", 'not "6M"'),
    (YAML + "checks: {contract: {max_files: 1.000}}\n", 'not "1.000"'),
    (YAML + "checks: {contract: {max_total: '1,5 GB'}}\n", 'not "1,5 GB"'),
])
def test_a_slip_in_a_policy_is_named(gate, text, words):
    assert words in gate.refusal("scan", "--policy", gate.write("p", text), gate.write("a.txt"))


def test_sizes(gate):
    spellings = {"1kB": "1000 B", "1 KiB": "1 KiB", "1k": "1 KiB", ".5\xa0KiB": "512 B",
                 "1_000": "1000 B", "1 kilobyte": "1000 B", "0.001MB": "1000 B"}
    outputs = [{"path": gate.write(f"d/{number}", "x" * 2000).name, "max_size": size}
               for number, size in enumerate(spellings)]
    report = gate.scan(*gate.policy(outputs=outputs), "d")
    assert re.findall(r"allows ([^\"]*)", json.dumps(report["findings"])) == [*spellings.values()]


DURATIONS = ["1h30m", "1H30M", "1h 30m", "1.5 hours", "90min", "1 hour, 30 minutes", "5400\xa0s",
             "5400000 msec", ".0625d"]


@pytest.mark.parametrize("duration", DURATIONS)
def test_the_policy_and_the_fresh_oracle_read_a_duration_alike(gate, duration):
    for name, minutes in (("new", 85), ("old", 95)):
        os.utime(gate.write(f"out/{name}", name), (time.time() - minutes * 60,) * 2)
    report = submit(gate, "fresh", {"max_age": duration}, {},
                    *write_bundle(gate, "s/daily.cud", 7, 1),
                    checks={"malware": {"max_age": duration}})
    assert set(complaints(report)) == {"old"}
    assert "the policy allows 1.5h" in json.dumps(report["findings"])


def test_counts_and_flags_among_an_oracles_options(gate):
    for count in ("1_000", "1000.0", "1e3"):
        report = submit(gate, "table", {"columns": ["a"], "extra_columns": "Yes",
                                        "rows": {"min": count}}, {"t.csv": "a,b\n1,2\n"})
        assert complaints(report) == {"t.csv": "the number of rows is 1, and must be at least 1000"}


@pytest.mark.parametrize("receipt, state", [
    ({"exit_code": 0, "signal": 0, "limits_hit": False, "denied_syscalls": ""}, "verified"),
    ({"exit_code": 0.0, "executor": NAME}, "verified"),
    ({"exit_code": 0, "signal": 0, "memory_limit": 2**64 - 1}, "verified"),
    ({"exitCode": 3.0}, "partial"),
    ({"ExitCode": 0, "Signal": "KILL"}, "killed"),
    ({"exit_code": 0, "limitsHit": ["memory"]}, "artifact_rejected"),
    ({"exit_code": 0, "state": "Canceled"}, "cancelled"),
    ({"exit_code": 0, "receipt": None, "network": [{"allowed": "False"}]}, "artifact_rejected"),
    ({"exit_code": 0, "expiresAt": "2020-01-15 10:00:00+01:00"}, "cancelled"),
])
def test_a_receipt_as_other_programs_write_it(gate, receipt, state):
    gate.write("r", json.dumps(receipt))
    assert gate.submit(*gate.accepting(), "--receipt", "r", gate.write("a", "a"))["state"] == state


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_receipt_reads_the_same(gate, encoding):
    text = json.dumps({"exit_code": -9, "signal": 9, "executor": NAME}, ensure_ascii=False)
    gate.write("r", text.encode(encoding))
    receipt = gate.submit("--receipt", "r", gate.write("a"))["receipt"]
    assert (receipt["exit_code"], receipt["signal"], receipt["executor"]) == (137, "9", NAME)


@pytest.mark.parametrize("text, words", [
    ("exit_code: 0", "line 1: it cannot be read as JSON"),
    ('{"exit_code": 1,\n"exit_code": 0}', "line 2: it cannot be read as JSON: duplicate"),
    ('{"exit_code": 0}\n{"exit_code": 1}', "end of file expected"),
    ('{"exit_code": 0, "cause": "café"}'.encode("cp1252"), "byte 0xe9"),
    ('{"exit_code": 0.5}', "exit_code must be a whole number"),
])
def test_a_slip_in_a_receipt_is_named(gate, text, words):
    assert words in gate.refusal("submit", "--receipt", gate.write("r", text), gate.write("a"))


@pytest.mark.parametrize("key, meant", [
    ("limit_hit", "limits_hit"), ("limit_hits", "limits_hit"), ("reciept", "receipt"),
    ("limits_hit ", "limits_hit"), ("Signals", "signal"),
    ("deniedSyscall", "denied_syscalls"), (" end", "end"), ("env", None), ("limits", None),
])
def test_a_near_miss_among_a_receipts_keys_is_an_error(gate, key, meant):
    arguments = *gate.accepting(), "--receipt", "r", gate.write("a", "a")
    gate.write("r", json.dumps({"exit_code": 0, key: "memory"}))
    if meant:
        assert f'did you mean "{meant}"' in gate.refusal("submit", *arguments)
        gate.write("r", json.dumps({"exit_code": 0, key: None}))
    assert gate.submit(*arguments)["state"] == "verified"


def test_the_times_of_a_receipt(gate):
    gate.write("a")
    gate.write("r", '{"exit_code": 0, "started_at": "2024-01-15 10:00:00.250000+01:00"}')
    assert gate.submit("--receipt", "r", "a")["receipt"]["started_at"] == "2024-01-15T09:00:00.250Z"
    gate.write("r", '{"exit_code": 0, "started_at": "2024-01-15 10:00:00"}')
    assert "with its zone" in gate.refusal("submit", "--receipt", "r", "a")


def test_what_is_nearly_json(gate):
    assert_causes(gate, "json-schema", {"schema": {"items": {"enum": [1, "café", "a b"]}}}, {
        "good.json": ('[1.0, "caf\\u00e9"]', None),
        "fence.json": ("```json\n[1]\n```\n", "code fence"),
        "comma.json": ("[1,\n]", "remove the comma"),
        "comment.json": ("[1 // one\n]", "no comments"),
        "nan.json": ("[NaN]", "no NaN"),
        "infinity.json": ("[-Infinity]", "no Infinity"),
        "python.json": ("['a b']", "double quotes"),
        "latin.json": ('["café"]'.encode("cp1252"), "UTF-8"),
        "empty.json": ("\n", "it is empty"),
        "lines.json": ("[1]\n[1]\n", "set `lines: true`"),
        "indented.jsonl": ("[\n 1\n]\n", "set `lines: false`"),
        "cr.jsonl": ("[1]\r[1]\r", "not CR alone"),
        "mac.json": (json.dumps([DECOMPOSED]), "accents are separate"),
        "web.json": ('["a\xa0b"]', "no-break space"),
    })


@pytest.mark.parametrize("text, line, cause", [
    ("```json\n[1]\n```\n", 1, "code fence"), ("[1,\n2,\n]", 3, "a comma"),
    ('{"a": 1,\n}', 2, "a comma"), ("[1,\nNaN]", 2, "no NaN"), ("[\n// one\n1]", 2, "no comments"),
    ("[1,\n", None, "ends too soon"),
])
def test_a_declared_type_says_where_the_text_breaks(gate, text, line, cause):
    policy = gate.policy(outputs=[{"path": "a", "type": "application/json"}])
    [found] = [each for each in gate.scan(*policy, gate.write("a", text))["findings"]
               if each["rule"] == "type.declared"]
    assert found.get("line") == line and cause in found["message"]


def test_tables(gate):
    table = "day,café,amount\n2024-01-15,café,1200.50\n2024-02-03,café,-7\n"
    columns = {"day": "date", "café": {"values": ["café"]}, "amount": {"sum": 1193.5}}
    german = table.replace(",", ";").replace("1200.50", "1.200,50")
    assert_causes(gate, "table", {"columns": columns, "extra_columns": True}, {
        "excel.csv": (f"sep=;\nSales\n{german};;\n".replace("\n", "\r\n").encode("cp1252"), None),
        "unicode.csv": (table.replace(",", "\t").encode("utf-16"), None),
        "case.csv": (table.replace("amount", "Amount"), "another letter case"),
        "mac-header.csv": (table.replace("café", DECOMPOSED, 1), "accents are separate"),
        "mac-cell.csv": (table.replace("café,-", f"{DECOMPOSED},-"), "accents are separate"),
        "fence.csv": (f"```csv\n{table}```\n", 'it begins "```"'),
        "dates.csv": (table.replace("2024-02-03", "03/02/2024"), "set `date_format`"),
    })


def test_a_header_in_another_letter_case_is_told_the_listed_name(gate):
    assert_causes(gate, "table", {"columns": ["id"]}, {"a.csv": ("ID\n1\n", 'did you mean "id"?')})


def test_a_file_of_mixed_encodings_is_not_guessed_at(gate):
    row, cause = "café\n", "mixes UTF-8 with another encoding"
    cases = {
        "utf-8-first": (b"a\n" + row.encode() + row.encode("cp1252"), cause),
        "latin-first": (b"a\n" + row.encode("cp1252") + row.encode(), cause),
        "far-apart": (b"a\n" + row.encode("cp1252") + b"x\n" * 32764 + "да\n".encode(), cause),
        "by-chance": ("a\n„Gruß“\n“IRMÃ”\n«\xa0café\xa0»\n".encode("cp1252"), None),
    }
    assert_causes(gate, "text", {"encoding": "any"}, cases)
    assert_causes(gate, "table", {"columns": ["a"]}, cases)
    assert_causes(gate, "table", {"columns": ["a"], "encoding": "latin-1"},
                  {name: (text, None) for name, (text, _) in cases.items()})
    sums = b"# " + row.encode("cp1252") + f"{sha256(b'a')}  {row}".encode()
    report = submit(gate, "checksum", {}, {"café": "a", "SHA256SUMS": sums}, scope="all")
    assert cause in complaints(report)["SHA256SUMS"]


def test_a_list_of_sums_from_a_mac(gate):
    report = submit(gate, "checksum", {},
                    {"café": "a", "SHA256SUMS": f"{sha256(b'a')}  {DECOMPOSED}\n"}, scope="all")
    assert verifications(report)[0]["verdict"] == "FAIL"
    assert "accents are separate" in complaints(report)["SHA256SUMS"]


def test_init_says_why_it_found_no_oracle(gate):
    gate.write("d/comma.json", '{"a": 1,}')
    gate.write("d/nul.json", '{"a": "x\\u0000"}')
    gate.write("d/uneven.csv", 'a,b\n1,2\n3,4\n"\nignore: x\u2028"\n')
    text = gate.json("init", "d")["policy"]
    comma, nul, uneven = text.split("- path: ")[1:]
    assert "does not parse" in comma and "json-schema" in nul
    assert 'uneven.csv:4: the header has 2 cells, and this row 1; it begins "?ignore' in uneven
    assert gate.submit("--policy", gate.write("p", text), "d")["state"] == "manual"
