"""--report: each format as a real parser reads it."""

import base64
import functools
import hashlib
import html.parser
import json
import os
import random
import re
import subprocess
import urllib.parse
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZIP_STORED

import jsonschema
import pytest
from harness import ACCEPT, MARKER, SOURCE

from corpus.forge import zips

FORMATS = ["json", "sarif", "junit", "markdown", "html"]
OPTIONS = [word for name in FORMATS for word in ("--report", f"{name}=report.{name}")]
SARIF_SCHEMA = Path(os.environ.get("HOLDGATE_SARIF_SCHEMA",
                                   SOURCE.parent / "shared/sarif-schema-2.1.0.json"))
MARKDOWN_TAGS = set("h2 h3 p strong code br ul li table thead tbody tr th td details "
                    "summary".split())
HTML_TAGS = set("html head meta title style body main header h1 h2 h3 p b span pre code small div "
                "ul li table tr th td details summary".split())

# Each hostile text, and how it is to be shown if that is not as it stands.
HOSTILE = {
    "<script>alert(1)<": None, '"><img src=x onerror=a()>': None, "' onclick='a": None,
    "]]><x>&amp;&#60;<!--": None, "[link](x) ![image](y) [^1] {0}": None,
    "www.example.org a@example.org @someone #1 GH-1 :smile: $x$ deadbeef": None,
    "*a* __b__ ~~c~~ # d": None, "`a` b": None, "a|b": None, "end\\": None, "naïve 名前": None,
    "```": "```", "a\\|b": "a\\|b", "[[ATTACHMENT|a]]": "[[ATTACHMENT|a]]",
    "line\n\n# two\r\n": r"line\x0a\x0a# two\x0d\x0a", "\x1b[31m\x01\x85": r"\x1b[31m\x01\u{0085}",
    "\u202egnp.exe\u2028": r"\u{202e}gnp.exe\u{2028}", "\ufffe\uffff": r"\u{fffe}\u{ffff}",
    "bad\udcff\udcc0": r"bad\xff\xc0",
}


class Page(html.parser.HTMLParser):
    """HTML as a tree, which must be well nested."""

    def __init__(self, text):
        super().__init__()
        self.builder = ElementTree.TreeBuilder()
        self.builder.start("document", {})
        self.feed(text)
        self.close()
        self.root = self.builder.end("document")
        assert self.root.tag == "document"
        self.tags = {element.tag for element in self.root.iter()} - {"document"}
        self.text = text_of(self.root)

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in ("meta", "br"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)

    def handle_comment(self, data):
        raise AssertionError(f"a comment: {data}")


def text_of(element):
    return "".join(element.itertext())


def text_outside_code(element):
    if element.tag == "code":
        return " "
    return (element.text or "") + "".join(text_outside_code(child) + (child.tail or "")
                                          for child in element)


def read_markdown(data):
    assert len(data) < 2**20
    extensions = ["table", "autolink", "strikethrough", "tasklist", "footnotes"]
    done = subprocess.run(["cmark-gfm", "--unsafe",
                           *(word for name in extensions for word in ("-e", name))],
                          input=data, capture_output=True, check=True)
    page = Page(done.stdout.decode())
    assert page.tags <= MARKDOWN_TAGS
    # What GitHub adds on top: mentions, issues, commits, emoji and mathematics.
    assert not re.search(r"[@#$]|GH-|:\w+:|\b[0-9a-f]{7}", text_outside_code(page.root))
    return page


def read_html(data):
    page = Page(data.decode())
    assert page.tags <= HTML_TAGS
    assert {name for element in page.root.iter() for name in element.attrib} <= {
        "lang", "charset", "http-equiv", "name", "content", "class", "open", "scope"}
    [style] = page.root.iter("style")
    assert "prefers-color-scheme: dark" in style.text and "url(" not in style.text
    digest = base64.b64encode(hashlib.sha256(style.text.encode()).digest()).decode()
    policy = page.root.find(".//meta[@http-equiv='Content-Security-Policy']").get("content")
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    return page


def read_junit(data):
    root = ElementTree.fromstring(data)
    [suite] = root
    for count, tag in [("tests", "testcase"), ("failures", "failure"), ("errors", "error"),
                       ("skipped", "skipped")]:
        assert int(suite.get(count)) == len(list(suite.iter(tag)))
    names = [(case.get("classname"), case.get("name")) for case in suite.iter("testcase")]
    assert len(set(names)) == len(names) and b"[[" not in data
    return suite


def assert_fit_for_github(result, rules):
    assert rules[result["ruleIndex"]]["id"] == result["ruleId"] and result["message"]["text"]
    assert not re.search(r"[][{}]", re.sub(r"\\.|\{\{|\}\}", "", result["message"]["text"]))
    [location] = result["locations"]
    uri = location["physicalLocation"]["artifactLocation"]["uri"]
    assert re.fullmatch(r"([\w.~/-]|%[0-9A-F]{2})+", uri, re.ASCII)
    assert not {"", ".", ".."} & set(urllib.parse.unquote(uri, errors="strict").split("/"))
    region = location["physicalLocation"]["region"]
    assert all(region[key] >= 1 for key in ("startLine", "startColumn", "endLine", "endColumn"))


def read_sarif(data):
    log = json.loads(data)
    [run] = log["runs"]
    assert log["version"] == "2.1.0" and log["$schema"] and len(data) < 10**7
    rules = run["tool"]["driver"]["rules"]
    for rule in rules:
        assert rule["help"]["text"] and len(rule["name"]) <= 255
        assert all(0 < len(rule[key]["text"]) <= 1024
                   for key in ("shortDescription", "fullDescription"))
    for result in run["results"]:
        assert_fit_for_github(result, rules)
    assert len({fingerprint(result) for result in run["results"]}) == len(run["results"]) <= 5000
    return run


def fingerprint(result):
    return result["partialFingerprints"]["primaryLocationLineHash"]


def sarif_text(message):
    return re.sub(r"\\(.)|([{}])\2", lambda match: match[1] or match[2], message["text"])


class Reports:
    """Every format from one call."""

    def __init__(self, gate, command, *arguments):
        done = gate.call(command, *OPTIONS, *arguments)
        assert done.returncode < 64, done
        self.data = {name: (gate.folder / f"report.{name}").read_bytes() for name in FORMATS}
        self.json = json.loads(self.data["json"])
        self.sarif = read_sarif(self.data["sarif"])
        self.junit = read_junit(self.data["junit"])
        self.markdown = read_markdown(self.data["markdown"])
        self.html = read_html(self.data["html"])

    def levels(self):
        return {(result["ruleId"], result["level"]) for result in self.sarif["results"]}

    def result(self, rule):
        [found] = [result for result in self.sarif["results"] if result["ruleId"] == rule]
        return found

    def cases(self, tag):
        return {case.get("name") for case in self.junit.iter("testcase")
                if case.find(tag) is not None}

    def notices(self):
        [invocation] = self.sarif["invocations"]
        return [sarif_text(one["message"]) for one in invocation["toolExecutionNotifications"]]

    def passing(self):
        """Whether a reader of each format sees a pass."""
        return {
            "sarif": "error" not in {level for _, level in self.levels()},
            "junit": not self.cases("failure") | self.cases("error"),
            "markdown": "✅" in text_of(self.markdown.root.find("h2")),
            "html": self.html.root.find(".//header").get("class") == "PASS",
        }


def answering(gate, verdict, findings, **keys):
    """An oracle that gives this answer."""
    gate.write("answer.json", json.dumps({"verdict": verdict, "findings": findings}))
    return {"use": "command", "with": {"run": ["sh", "-c", "cat answer.json"]},
            "files": ["answer.json"], "scope": "all", **keys}


def job(script, *then, options=(), **keys):
    def make(gate):
        gate.run(script, *options, *gate.policy(**keys))
        for command in then:
            gate.json(*command)
        return Reports(gate, "show", "last")
    return make


def scan(content, *options):
    return lambda gate: Reports(gate, "scan", *options, gate.write("a.txt", content))


GOOD = "echo a > a"
VERIFYING = {"outputs": [{"path": "*", "oracles": [ACCEPT]}]}
REASON = ["--reason", "x"]
SILENT = {"use": "command", "with": {"run": ["false"]}}
# How to get there, the state, and the JUnit cases that fail or err. With none, it passes.
SITUATIONS = {
    "verified": (job(GOOD, **VERIFYING), "verified", ""),
    "exempt": (job(GOOD, outputs=[{"path": "*", "oracles": "none"}]), "manual", ""),
    "accepted": (job(GOOD, ["review", "last", "accept", *REASON]), "manual", ""),
    "no oracle": (job(GOOD), "succeeded_unverified", "release correctness"),
    "no artifacts": (job("true"), "succeeded_unverified", "release correctness"),
    "skipped": (job(GOOD, options=["--skip", "malware"], **VERIFYING), "succeeded_unverified",
                "release validity malware"),
    "failed job": (job(f"{GOOD}; exit 1", **VERIFYING), "partial", "release execution correctness"),
    "draft": (job(GOOD, options=["--draft"]), "draft",
              "release execution policy validity correctness"),
    "malware": (job(f"echo {MARKER.decode()} > a", **VERIFYING), "artifact_rejected",
                "release validity correctness malware"),
    "rolled back": (job(GOOD, ["rollback", "last", *REASON], **VERIFYING), "rolled_back",
                    "release"),
    "expired": (job(GOOD, ["gc"], retention="1ms", **VERIFYING), "verified", "release"),
    "clean scan": (scan("a", "--skip", "secret"), "PASS", ""),
    "failed scan": (scan(MARKER), "FAIL", "scan malware"),
    "doubtful scan": (scan("a", "--signatures", "absent"), "UNKNOWN", "scan malware"),
}


@pytest.mark.parametrize("name", SITUATIONS)
def test_every_format_passes_exactly_what_may_be_released(gate, name):
    make, state, unpassed = SITUATIONS[name]
    reports = make(gate)
    assert reports.json.get("state", reports.json.get("verdict")) == state
    assert reports.cases("failure") | reports.cases("error") == set(unpassed.split())
    assert reports.passing() == dict.fromkeys(FORMATS[1:], not unpassed)
    assert state in reports.markdown.text and state in reports.html.text
    for gap in reports.json["not_covered"]:
        assert f"Not covered: {gap}" in reports.notices() and gap in reports.cases("skipped")
        assert gap in reports.markdown.text and gap in reports.html.text


def test_an_unknown_is_an_error_until_it_is_accepted_and_never_a_pass(gate):
    gate.write("out/a"), gate.write("out/b")
    policy = gate.policy(outputs=[{"path": "a", "oracles": [SILENT]}, {"path": "b"}])
    case = "command on a, by outputs[0].oracles[0]"
    held = Reports(gate, "submit", *policy, "out")
    assert {("oracle.unknown", "error"), ("run.no_oracle", "error")} <= held.levels()
    assert held.cases("error") == {"release", "correctness", case}
    assert {"execution", "policy"} <= held.cases("skipped")

    gate.json("review", "last", "accept", *REASON)
    accepted = Reports(gate, "show", "last")
    assert {("oracle.unknown", "warning"), ("run.no_oracle", "warning")} <= accepted.levels()
    assert {"correctness", case} <= accepted.cases("skipped") and all(accepted.passing().values())
    assert "UNKNOWN" in accepted.markdown.text and "UNKNOWN" in accepted.html.text


def test_a_pilot_is_not_shown_as_a_full_release(gate):
    reports = job(GOOD, ["review", "last", "accept", "--pilot", *REASON])(gate)
    assert "as a pilot" in text_of(reports.markdown.root.find("h2"))
    assert "as a pilot" in text_of(reports.html.root.find(".//h1"))


def test_a_failure_of_an_earlier_round_still_shows(gate):
    gate.submit(gate.write("a.txt", MARKER))
    gate.report("reverify", "last", *gate.accepting(checks={"malware": False}))
    reports = Reports(gate, "show", "last")
    assert reports.json["findings"] == [] and not any(reports.passing().values())
    assert "malware.match in a.txt" in reports.result("run.not_releasable")["message"]["text"]


def test_waivers_and_advice_are_shown_and_block_nothing(gate):
    advisor = answering(gate, "FAIL", [{"rule": "style", "message": "too long"}], advisory=True)
    waiver = {"rule": "malware.match", "path": "*", "reason": "a sample", "expires": "2999-01-01"}
    policy = gate.policy(outputs=[{"path": "*", "oracles": [ACCEPT, advisor]}], waivers=[waiver])
    reports = Reports(gate, "submit", *policy, gate.write("a.txt", MARKER))
    assert all(reports.passing().values()) and ("oracle.style", "note") in reports.levels()
    assert reports.result("malware.match")["suppressions"] == [
        {"kind": "external", "status": "accepted", "justification": "a sample"}]
    assert reports.result("oracle.style")["suppressions"] == []
    assert "command on a.txt (advisory), by outputs[0].oracles[1]" in reports.cases("skipped")
    for text in (reports.markdown.text, reports.html.text, text_of(reports.junit)):
        assert "aived: a sample" in text and "too long" in text


def test_sarif_places_each_result_and_knows_it_again(gate):
    def scan_with(padding):
        formulas = padding + "name,total\n" + "=HYPERLINK(A1),1\n"
        gate.write("out/my sums/a#b.csv", formulas)
        gate.write("out/bundle.zip", zips.of({"in.csv": formulas, "pad": padding}, ZIP_STORED))
        return Reports(gate, "scan", *gate.policy("ci/policy.json"), "out")

    def places(reports):
        return {(result["ruleId"], place["artifactLocation"]["uri"], place["region"]["startLine"],
                 *(name["fullyQualifiedName"] for name in location.get("logicalLocations", [])))
                for result in reports.sarif["results"] for location in result["locations"]
                for place in [location["physicalLocation"]]}

    before, after = scan_with("a,b\n"), scan_with("a,b\nc,d\n")
    assert places(before) == {("active.formula", "out/my%20sums/a%23b.csv", 3),
                              ("active.formula", "out/bundle.zip", 1, "bundle.zip!/in.csv"),
                              ("malware.undated", "ci/policy.json", 1)}
    assert ("active.formula", "out/my%20sums/a%23b.csv", 4) in places(after)
    assert list(map(fingerprint, before.sarif["results"])) == \
        list(map(fingerprint, after.sarif["results"]))
    [explained] = gate.json("explain", "active.formula")["rules"]
    assert explained["remedy"] in before.sarif["tool"]["driver"]["rules"][0]["help"]["text"]


def test_sarif_paths_lead_from_the_current_folder(gate):
    for name in ("repo/one/a", "repo/two/sub/b", "repo/three/c", "elsewhere/d", "e"):
        gate.write(name, MARKER)
    gate.wrapper = ["env", "--chdir=repo"]
    done = gate.call("scan", "--report", "sarif=-", "./one/", gate.folder / "repo/two", "three/c",
                     "../elsewhere", "../e")
    assert {result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
            for result in read_sarif(done.stdout)["results"] if result["level"] == "error"} == {
        "one/a", "two/sub/b", "three/c", "d", "e"}


def test_a_scan_says_what_it_did_not_read(gate):
    gate.write("d/a.log", MARKER)
    reports = Reports(gate, "scan", *gate.policy(ignore=["*.log"]), "d")
    assert reports.json["not_covered"] == ["ignore: 1 file that nothing read"]
    assert "no files to check" in reports.markdown.text and "no files to check" in reports.html.text


def test_a_doubt_does_not_hide_a_failure_in_the_same_words(gate):
    finding = {"rule": "r", "message": "same"}
    answers = [json.dumps({"verdict": verdict, "findings": [finding]})
               for verdict in ("UNKNOWN", "FAIL")]
    oracles = [{"use": "command", "with": {"run": ["sh", "-c", 'echo "$0"', answer]}}
               for answer in answers]
    report = gate.submit(*gate.policy(outputs=[{"path": "*", "oracles": oracles}]),
                         gate.write("a", "a"))
    assert [found["verdict"] for found in report["findings"]] == ["FAIL", "UNKNOWN", "NOTE"]


def hostile_reports(gate):
    """The hostile texts as names, members, messages, and all that a caller or a policy can say."""
    valid = [text for text in HOSTILE if "\udcff" not in text]
    everything = "".join(valid)
    for name in HOSTILE:
        gate.write(f"out/{name}", MARKER)
    gate.write("out/a.zip", zips.of({f"../{name}": "a" for name in valid}, ZIP_STORED))
    gate.write("out/b.txt", "b")
    oracle = answering(gate, "FAIL", [{"rule": text, "message": f"said {text}"} for text in valid])
    gate.write("p.json", json.dumps({
        "version": 1, "name": everything,
        "outputs": [{"path": "b.txt", "oracles": [oracle]}, {"path": "*"}],
        "waivers": [{"rule": "type.disguised", "path": "*", "reason": everything,
                     "expires": "2999-01-01"}]}))
    gate.write("out/c.png", zips.of({"a": "a"}, ZIP_STORED))
    gate.env["HOLDGATE_ACTOR"] = gate.env["GITHUB_SHA"] = "".join(HOSTILE)
    return Reports(gate, "submit", "--policy", "p.json", "--purpose", "".join(HOSTILE), "out")


def in_markdown(text):
    """Of backticks side by side, every other one is spelled out."""
    return text.replace("``", r"`\x60")


def test_hostile_text_stays_text(gate):
    reports = hostile_reports(gate)
    messages = "\n".join(sarif_text(result["message"]) for result in reports.sarif["results"])
    cells = [[text_of(cell) for cell in row] for row in reports.markdown.root.iter("tr")]
    for raw, spelled in HOSTILE.items():
        shown = spelled or raw
        in_markup = shown.replace("[[", r"\x5b[")
        for text, wanted in [(messages, shown), (reports.markdown.text, in_markdown(shown)),
                             (reports.html.text, in_markup), (text_of(reports.junit), in_markup)]:
            assert wanted in text
            assert "\udcff" in raw or (f"said {wanted}" in text and f"a.zip!/../{wanted}" in text)
        assert [in_markdown(shown).replace("\\|", r"\\x7c"), f"{len(MARKER)} B"] in \
            [row[:2] for row in cells]
    for name in ("junit", "markdown", "html"):
        text = reports.data[name].decode()
        assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u2028\u202e\ufffe]", text)


def test_no_mixture_of_markup_escapes_from_markdown(gate):
    pieces = [*"`` `\\\\||*_~[]()<>!#&@:.,;-+=   \n", "a", "1", "1.", "www.", "b.c", "http://"]
    choose = random.Random(1).choices
    messages = sorted({"".join(choose(pieces, k=1 + n % 12)).strip(" ") for n in range(260)} - {""})
    # Of no one file, so that each message begins its line.
    findings = [{"rule": f"r{n // 20}", "message": text} for n, text in enumerate(messages[:220])]
    gate.write("out/a", "a"), gate.write("out/b", "b")
    policy = gate.policy(outputs=[{"path": "*", "oracles": [answering(gate, "FAIL", findings)]}])
    items = Reports(gate, "submit", *policy, "out").markdown.root.iter("li")
    assert [text_of(item) for item in items][:220] == [
        in_markdown(text.replace("\n", r"\x0a")) for text in messages[:220]]


@functools.cache
def sarif_validator():
    schema = json.loads(SARIF_SCHEMA.read_text())
    return jsonschema.validators.validator_for(schema)(schema)


@pytest.mark.skipif(not SARIF_SCHEMA.exists(), reason="HOLDGATE_SARIF_SCHEMA names no schema")
@pytest.mark.parametrize("make", [hostile_reports, scan("a", "--skip", "malware")])
def test_sarif_fits_the_official_schema(gate, make):
    sarif_validator().validate(json.loads(make(gate).data["sarif"]))


@pytest.mark.parametrize("count, padding", [(750, ""), (210, "é" * 1000)], ids=["many", "long"])
def test_a_flood_of_findings_is_cut_and_says_so(gate, count, padding):
    findings = [{"rule": f"r{n % 30}", "message": f"{n} {padding}"} for n in range(count)]
    gate.write("answer.json", "".join(json.dumps({"verdict": "FAIL", "findings": [finding]},
                                                 ensure_ascii=False) + "\n"
                                      for finding in findings))
    oracle = {"use": "command", "with": {"run": ["sh", "-c", "cat answer.json"]},
              "files": ["answer.json"]}
    for name in "abcdefg":
        gate.write(f"out/{name}", name)
    reports = Reports(gate, "submit", *gate.policy(outputs=[{"path": "*", "oracles": [oracle]}]),
                      "out")
    left_out = len(reports.json["findings"]) + 1 - len(reports.sarif["results"])
    assert len(reports.json["findings"]) == 7 * count + 1 and not any(reports.passing().values())
    assert f"Left out: {left_out} more findings, which the JSON report lists" in reports.notices()
    assert "and 18 more rules" in reports.markdown.text and "Not covered" in reports.markdown.text
    assert f"and {count - 200} more" in text_of(reports.junit)
