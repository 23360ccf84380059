"""`cat --as text` and `--line`, and the views that the desk draws."""

import base64
import contextlib
import gzip
import io
import json
import sqlite3
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import SOURCE
from service import file, shared_service
from test_parts import PYTHON, tables
from test_reading import ENCODINGS, HIDDEN, TOKEN, cat, hold, tarball

SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="200" height="40">%s</svg>'


@pytest.fixture(scope="module")
def service(installed):
    with shared_service(installed) as shared:
        yield shared


def text_of(gate, path, *options):
    return cat(gate, path, "--as", "text", *options)["text"]


def view_of(service, name, content, **query):
    run = service.caller().submit(file(content, name), policy="held")
    query = {"path": name, "as": "view", **query}
    answer = service.caller("reviewer").get(f"/v1/runs/{run}/preview", **query).json()
    return answer, [json.loads(line) for line in answer["text"].splitlines()]


def pictures_of(service, name, content):
    return [line["picture"] for line in view_of(service, name, content)[1] if "picture" in line]


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def pdf(*pages):
    """A line of Courier on each page, so that equally long texts take equal room."""
    kids = " ".join(f"{3 + 2 * i} 0 R" for i in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        content = f"BT /F 12 Tf 10 20 Td <{text.encode().hex()}> Tj ET"
        objects += ["<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 50]"
                    f"/Contents {len(objects) + 2} 0 R"
                    "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>",
                    f"<</Length {len(content)}>>stream\n{content}\nendstream"]
    body = "".join(f"{i + 1} 0 obj\n{each}\nendobj\n" for i, each in enumerate(objects))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF\n".encode()


def test_any_line_is_reached_in_any_encoding(gate):
    lines = [f"line \u0a0a {number}\n" for number in range(1, 30001)]
    lines[25000] = f"T={TOKEN}\n"
    hold(gate, {name: "".join(lines).encode(name) for name in ENCODINGS})
    for name in ENCODINGS:
        shown = cat(gate, name, "--line", "25001")
        assert shown["text"].startswith(f"T={HIDDEN}\n{lines[25001]}")
        assert (shown["line"], shown["masked"]) == (25001, 1)
        assert shown["next_line"] == 25001 + shown["text"].count("\n")
        last = cat(gate, name, "--line", "30000")
        assert (last["text"], last["cut"], last["masked"]) == (lines[-1], False, 0)
        assert "no line 30001" in gate.refusal("cat", "last", name, "--line", "30001")


def test_a_key_stays_masked_from_its_middle(gate):
    key = subprocess.check_output(["openssl", "genrsa", "2048"], text=True)
    hold(gate, {"key.txt": key, "key.csv": f"pem\n{key}", "key.md": key})
    for words in (["key.txt", "--line", "9"], ["key.csv", "--line", "9", "--as", "text"],
                  ["key.md", "--as", "text"]):
        shown = cat(gate, *words)["text"]
        assert "*" * 60 in shown and key.splitlines()[12] not in shown


def test_a_table_is_read_as_the_oracle_does_and_cut_at_a_row(gate):
    rows = "".join(f'{number}|"caf\xe9\n{number}"\n' for number in range(100000))
    hold(gate, {"a.tgz": tarball({"t.csv.gz": gzip.compress(f"id|name\n{rows}".encode("cp1252"))})})
    path = "a.tgz!/t.csv.gz"
    first = cat(gate, path, "--as", "text")
    count = first["text"].count("\n") - 1
    assert first["cut"] and first["text"].endswith(f"\n{count - 1}\tcaf\xe9\\x0a{count - 1}\n")
    assert first["next_line"] == 2 + 2 * count
    assert text_of(gate, path, "--line", str(first["next_line"])).startswith(f"id\tname\n{count}\t")
    whole = text_of(gate, path, "--all").splitlines()
    assert whole[1:] == [f"{number}\tcaf\xe9\\x0a{number}" for number in range(100000)]


def test_a_broken_table_says_where(gate):
    hold(gate, {"t.csv": 'a,b\n1,2\n3,"open\n4,5\n'})
    assert "breaks off at line 3" in cat(gate, "t.csv", "--as", "text")["notes"][0]


def test_json_is_indented_as_written(gate):
    hold(gate, {"a.jsonl": '{"n":12345678901234567890,"n":[ ],"s":"a, \\"{b}"}\n[1 2]\n'})
    assert text_of(gate, "a.jsonl") == (
        '{\n  "n": 12345678901234567890,\n  "n": [],\n  "s": "a, \\"{b}"\n}\n[\n  1 2\n]\n')


def test_markdown_keeps_html_and_addresses_as_text(gate):
    hold(gate, {"a.md": f"# T\n\n<b>x</b> *y* [z](http://h/) \x1b\n\n1. {TOKEN}\n"
                        f"2. {TOKEN[:12]}**{TOKEN[12:]}**\n\n|a|b|\n|---|---|\n|1|`2`|\n"})
    assert text_of(gate, "a.md") == (
        f"# T\n<b>x</b> y z <http://h/> \\x1b\n  1. {HIDDEN}\n  2. {HIDDEN}\na\tb\n1\t2\n\n")


def test_a_document_has_its_runs_joined_and_masked(gate):
    runs = f"<w:r><w:t>{TOKEN[:9]}</w:t></w:r><w:r><w:t>{TOKEN[9:]}</w:t></w:r>"
    cell = "<w:tc><w:p><w:t>c</w:t></w:p></w:tc>"
    hold(gate, {
        "a.docx": zipped({"word/document.xml":
                          f"<w:body><w:p>{runs}</w:p><w:tr>{cell * 2}</w:tr></w:body>"}),
        "a.pptx": zipped({f"ppt/slides/slide{n}.xml": f"<a:p><a:t>{n}</a:t></a:p>"
                          for n in (10, 2)}),
        "a.ods": zipped({"content.xml": """<office:spreadsheet><table:table table:name="S">
            <table:table-row table:number-rows-repeated="999"/><table:table-row>
            <table:table-cell table:number-columns-repeated="2"/>
            <table:table-cell table:number-columns-repeated="2"><text:p>x</text:p>
            </table:table-cell></table:table-row></table:table></office:spreadsheet>"""}),
        "a.rtf": "{\\rtf1 one {\\b two}\\par " + TOKEN[:9] + "{\\i " + TOKEN[9:] + "}}"})
    assert text_of(gate, "a.docx") == f"== document ==\n{HIDDEN}\nc\tc\n"
    assert text_of(gate, "a.pptx") == "== slide2 ==\n2\n== slide10 ==\n10\n"
    assert text_of(gate, "a.ods", "--line", "1000") == "== S ==\n\t\tx\tx\n"
    assert text_of(gate, "a.rtf") == f"one two\n{HIDDEN}\n"


def test_a_workbook_shows_hidden_sheets_dates_formulas_and_comments(gate):
    hold(gate, {"a.xlsx": zipped({
        "xl/workbook.xml": f'<b><sheet name="{TOKEN}" r:id="a"/>'
                           '<sheet name="Two" state="veryHidden" r:id="b"/></b>',
        "xl/_rels/workbook.xml.rels": '<r><Relationship Id="a" Target="/xl/1.xml"/>'
                                      '<Relationship Id="b" Target="2.xml"/></r>',
        "xl/styles.xml": '<s><numFmt numFmtId="164" formatCode="[Red]0&quot;d&quot;"/>'
                         '<cellXfs><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></s>',
        "xl/sharedStrings.xml": "<s><si><r><t>na</t></r><r><t>me</t></r></si></s>",
        "xl/1.xml": '<row r="1"><c r="B1" t="s"><v>0</v></c></row>',
        "xl/_rels/2.xml.rels": '<r><Relationship Type="a/comments" Target="../xl/c.xml"/></r>',
        "xl/c.xml": '<c><comment ref="A7"><r><t>too </t></r><r><t>low</t></r></comment></c>',
        "xl/2.xml": '<row r="7"><c><v>0.30000000000000004</v></c><c s="1"><v>46081</v></c>'
                    '<c t="b"><v>1</v></c><c><f>SUM(A1)</f></c></row>'})})
    second = ("== Two (hidden) ==\n0.3\t2026-02-28\tTRUE\t=SUM(A1)\n"
              "== Comments on Two (hidden) ==\nA7\ttoo low\n")
    shown = cat(gate, "a.xlsx", "--as", "text")
    assert shown["text"] == f"== {HIDDEN} ==\n\tname\n{second}"
    assert shown["sections"] == [HIDDEN, "Two (hidden)", "Comments on Two (hidden)"]
    assert text_of(gate, "a.xlsx", "--section", "2") == second


@pytest.mark.parametrize("padding", [0, 2 << 20])
def test_a_database_shows_its_tables_and_runs_no_view(gate, padding):
    path = gate.folder / "a.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(f"""PRAGMA journal_mode = WAL; CREATE TABLE "a""b" (x, y);
            INSERT INTO "a""b" VALUES ('{TOKEN}', NULL), (1.5, zeroblob({padding + 99}));
            CREATE VIEW v AS SELECT 1;""")
    hold(gate, {"a.db": path.read_bytes()})
    assert text_of(gate, "a.db") == (
        f'== a"b ==\nx\ty\n{HIDDEN}\t\n1.5\t[{padding + 99} bytes]\n'
        '== (schema) ==\nCREATE TABLE "a""b" (x, y)\nCREATE VIEW v AS SELECT 1\n')


def test_parquet_reads_alike_however_it_was_written(gate):
    names = [name for name in tables(gate, TOKEN) if name.endswith(".parquet")]
    gate.submit("d")
    texts = {text_of(gate, name, "--line", "15000") for name in names if name != "lists.parquet"}
    assert len(texts) == 1
    assert texts.pop().startswith(f"row\ttext\n14999\t{TOKEN[:9]}14999abcdefgh\n15000\t{HIDDEN}\n")


def test_parquet_types_and_a_column_that_is_not_decoded(gate):
    if not PYTHON.exists():
        pytest.skip("scripts/peer-tools installs the libraries that write tables")
    subprocess.run([PYTHON, "-B", SOURCE / "tests/e2e/write_typed_tables.py", gate.folder / "d"],
                   check=True, umask=0o022)
    gate.submit("d")
    for path in (gate.folder / "d").iterdir():
        shown = cat(gate, path.name, "--as", "text")
        assert [line.split("\t") for line in shown["text"].splitlines()] == [
            "flag small unsigned single double price day moment text blob tags point.x point.y "
            "nested".split(),
            ["true", "-7", str(2**64 - 1), "0.1", "0.30000000000000004", "-12.34", "2026-02-28",
             "1969-12-31 23:59:58.250000", "caf\xe9\\x09one", "0x00ff", "[1, null, 3]", "1", "a",
             "[not decoded]"],
            [""] * 13 + ["[not decoded]"],
            ["false", str(2**31 - 1), "0", "-2.5", "1e+300", "100000000000000000000.01",
             "1900-01-01", "2026-01-01 00:00:00", "caf\xe9 two", "[40 bytes]", "[]", "", "b",
             "[not decoded]"]], path.name
        assert shown["notes"] == ["the column nested is not decoded: it holds lists within lists"]


def test_a_file_without_a_view_is_shown_as_it_is(gate):
    hold(gate, {"a.txt": "plain\n", "a.bin": bytes(4), "a.pdf": "%PDF-1.4\nnothing more"})
    assert text_of(gate, "a.txt") == "plain\n"
    assert "no text" in cat(gate, "a.bin", "--as", "text")["notes"][0]
    assert "damaged" in cat(gate, "a.pdf", "--as", "text")["notes"][0]
    assert "html" in gate.refusal("cat", "last", "a.txt", "--as", "html")
    assert "--as text" in gate.refusal("cat", "last", "a.txt", "--section", "2")


def test_a_missing_library_names_its_package(gate):
    hold(gate, {"a.pdf": pdf("one")})
    assert text_of(gate, "a.pdf") == "== Page 1 ==\none\n"
    library = next(Path("/usr/lib").glob("*/libpoppler-glib.so.8")).resolve()
    gate.wrapper = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", gate.write("empty"), library]
    assert cat(gate, "a.pdf", "--as", "text")["notes"] == [
        "to see a PDF's pages, install the package libpoppler-glib8"]


def test_a_member_whose_name_is_not_utf8_goes_by_its_spelling(gate):
    hold(gate, {"a.tgz": tarball({"caf\udce9.txt": b"found\n"})})
    assert "caf\\xe9.txt" in cat(gate, "a.tgz")["text"]
    assert cat(gate, "a.tgz!/caf\\xe9.txt")["text"] == "found\n"


def test_a_server_prints_the_same(service):
    run = service.caller().submit(file(pdf("one", f"T={TOKEN}"), "a.pdf"), file(b"1\n2\n"),
                                  policy="held")
    for words, text in ((["a.pdf", "--as", "text", "--section", "2"],
                         f"== Page 2 ==\nT={HIDDEN}\n"),
                        (["a.txt", "--line", "2"], "2\n")):
        local = service.gate.call("cat", run, *words)
        remote = service.caller("reviewer").cli.call("cat", run, *words)
        assert (remote.stdout, remote.stderr) == (local.stdout, local.stderr)
        assert local.stdout == text


def test_a_picture_does_not_depend_on_the_secret_in_it(service):
    other = TOKEN[:6] + TOKEN[:5:-1]
    for name, make in (("a.pdf", pdf),
                       ("a.svg", lambda text: SVG % f'<text y="20">{text}</text>'.encode())):
        first, second, control = (pictures_of(service, name, make(text))
                                  for text in (f"a {TOKEN}", f"a {other}", f"b {TOKEN}"))
        assert first == second != control


def test_pages_come_a_few_at_a_time(service):
    answer, lines = view_of(service, "a.pdf", pdf(*map(str, range(1, 13))), section=2)
    assert [line["cells"] for line in lines if line["kind"] == "output"] == [
        [str(page)] for page in range(2, 10)]
    assert (answer["next_section"], answer["next_line"], len(answer["sections"])) == (10, 1, 12)


def test_a_notebook_shows_its_plots_and_names_what_it_leaves_out(service):
    [plot] = pictures_of(service, "a.svg", SVG % b'<circle r="9"/>')
    assert base64.b64decode(plot.split(",")[1]).startswith(b"\x89PNG")
    outputs = [{"traceback": [f"\x1b[31m{TOKEN}\x1b[0m"]},
               {"data": {"image/png": plot.split(",")[1], "text/html": "<b>", "text/plain": "p"}}]
    notebook = {"cells": [{"cell_type": "code", "source": ["x\n", "y"], "outputs": outputs}]}
    _, lines = view_of(service, "a.ipynb", json.dumps(notebook).encode())
    assert [(line["kind"], *line["cells"]) for line in lines] == [
        ("section", "Cell 1, code"), ("code", "x"), ("code", "y"), ("remark", "output"),
        ("output", HIDDEN), ("picture", "image/png, 300 \xd7 60"),
        ("remark", "not shown: this output as text/html")]
    assert lines[5]["picture"] == plot
