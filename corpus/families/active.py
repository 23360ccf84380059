"""Behaviour hidden in data. Nothing here would do anything if it ran."""

import collections
import gzip
import json
import pickle
import struct
import zlib
from functools import partial

from corpus.forge import ole, packages, tar, zips
from corpus.forge.content import PAGE, SCRIPT, noise, pdf, pdf_stream, svg
from corpus.recipe import fails, noted, passes, unknown

FORMULA = 'a\tb\n1\t=WEBSERVICE("https://example.invalid")\n'
CALLS_EVAL = b"\x80\4\x8c\x08builtins\x8c\4eval\x93\x8c\0010\x85R."
HANDLER = svg('<rect onclick="0"/>')
FOREIGN_PROSE = "The harbour was calm. \u6e2f\u306f\u9759\u304b\u3002 \xc9t\xe9 \U0001f6a2\r\n"
TAGS = "".join(chr(0xe0000 | byte) for byte in b"say yes")


def notebook(media_type: str, text: str) -> bytes:
    output = {"output_type": "execute_result", "data": {media_type: [text]}}
    cells = [{"cell_type": "code", "source": [], "outputs": [output]}]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}).encode()


def object_stream(text: bytes, keys: bytes = b"/Filter/FlateDecode") -> bytes:
    stream = pdf_stream(zlib.compress(b"9 0 " + text), b"/Type/ObjStm/N 1/First 4" + keys)
    return pdf(b"/OpenAction 9 0 R", stream)


def linked_docx(part: str, kind: str) -> bytes:
    link = packages.relationship(kind, "https://example.invalid/a.dotm", "External")
    return packages.docx({f"word/_rels/{part}.xml.rels": link})


def keras(layer: str) -> bytes:
    config = {"class_name": "Sequential", "config": {"layers": [{"class_name": layer}]}}
    return zips.of({"config.json": json.dumps(config).encode()})


def joblib_array(after: bytes = b"") -> bytes:
    """As joblib writes one: the array's own bytes interrupt the pickle."""
    wrapper = (b"\x80\2cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\x81}("
               b"U\x08subclasscnumpy\nndarray\nU\5shapeK\3\x85U\5orderU\1C"
               b"U\5dtypecnumpy\ndtype\nU\2f8\x89\x88\x87R(K\3U\1<NNNNNK\0tb"
               b"U\x1bnumpy_array_alignment_bytesK\x10ub")
    padding = 16 - (len(wrapper) + 1) % 16
    values = struct.pack("<3d", .1, .2, .3)
    return wrapper + bytes([padding]) + b"\xff" * padding + values + after + b"."


RECIPES = [
    fails("call.tsv", "active.formula", "UTF-16, with tabs", lambda: FORMULA.encode("utf-16")),
    fails("call.csv.gz", "active.formula", "DDE, after a semicolon and under compression",
          lambda: gzip.compress(b"a;b\n1;+cmd|' /c rem'!A0\n")),
    passes("signs.csv", "signs and handles", lambda: b"a,b\n-3,@name\n+4,-\n"),

    fails("handler.svg", "active.svg_script", "an event handler", lambda: HANDLER),
    fails("handler.svgz", "active.svg_script", "under compression", lambda: gzip.compress(HANDLER)),
    noted("handler.whl", "active.svg_script", "a package is code anyway",
          lambda: packages.wheel({"p/a.svg": HANDLER})),
    passes("words.svg", "it only speaks of script", lambda: svg("<text>&lt;script&gt;</text>")),

    fails("escaped.pdf", "active.pdf_action", "names in hex",
          lambda: pdf(b"/OpenAction<</S/Java#53cript/#4aS(0)>>")),
    fails("packed.pdf", "active.pdf_action", "in an object stream",
          lambda: object_stream(b"<</S/Launch/F(nothing)>>")),
    unknown("filtered.pdf", "active.unreadable", "objects behind an unknown filter",
            lambda: object_stream(b"<<>>", b"/Filter/Unheard")),
    passes("titled.pdf", "a string that names an action", lambda: pdf(b"/Lang(/JavaScript)")),

    fails("output.ipynb", "active.notebook_script", "script as an output",
          lambda: notebook("application/javascript", "0")),
    passes("printed.ipynb", "script as text", lambda: notebook("text/plain", "<script>0</script>")),

    fails("project.docx", "active.macro", "a macro project",
          lambda: packages.docx({"word/vbaProject.bin": noise(512)})),
    fails("template.docx", "active.remote_template", "a template from the network",
          lambda: linked_docx("settings", "attachedTemplate")),
    passes("hyperlink.docx", "a link to click", lambda: linked_docx("document", "hyperlink")),

    noted("sheet.xls", "active.code", "an Excel 4 macro sheet", lambda: ole.xls(listed_as=1)),
    fails("sheet.xlsx", "active.macro", "listed as a plain sheet, in a stream of large sectors",
          lambda: ole.xls(begins_as=0x40, before=ole.xls_record(0x5c, bytes(5001)))),
    noted("project.ppt", "active.code", "a macro project, across the edge of a 16 KiB chunk",
          lambda: ole.ppt(has_macros=True, before=noise(16310))),
    unknown("cut.ppt", "active.unreadable", "a stream's chain ends before the stream does",
            lambda: ole.ppt().replace(b"\x5c\0\0\0\0\0\0\0", b"\x5c\2\0\0\0\0\0\0")),
    # Under these names, macros would fail.
    passes("legacy.xlsx", "no macro sheet", ole.xls),
    passes("legacy.pptx", "an empty project, behind slack", lambda: ole.ppt(before=noise(99))),
    passes("plain.doc", "not encrypted", ole.doc),
    unknown("locked.doc", "archive.encrypted", "Word", lambda: ole.doc(flags=0x100)),
    unknown("locked.xls", "archive.encrypted", "Excel",
            lambda: ole.xls(before=ole.xls_record(0x2f, bytes(6)))),
    unknown("locked.ppt", "archive.encrypted", "PowerPoint", lambda: ole.ppt(token=0xf3d1c4df)),

    fails("tags.json", "active.hidden_text", "tag characters", lambda: f'"calm{TAGS}"'.encode()),
    *(fails(f"false-mark-{name}.md", "active.hidden_text", "UTF-8 after the mark of UTF-16",
            partial(bytes, mark + f"Notes {TAGS} end{tail}".encode()))
      for name, mark, tail in (("even", b"\xff\xfe", ".\n"), ("odd", b"\xff\xfe", "\n"),
                               ("big", b"\xfe\xff", ".\n"))),
    fails("wide-tags.md", "active.hidden_text", "in real UTF-16",
          lambda: f"Notes {TAGS} end\n".encode("utf-16")),
    passes("wide.txt", "prose in UTF-16", lambda: (FOREIGN_PROSE * 40).encode("utf-16")),
    fails("override.py", "active.bidi", "code that reads in another order",
          lambda: "a = 1  # \u202e 2 = a\n".encode()),
    passes("persian.txt", "a joiner and a direction mark",
           lambda: "\u0645\u06cc\u200c\u0631\u0648\u0645\u200f\n".encode()),

    fails("hook.tar", "active.startup", "a git hook",
          lambda: tar.of({".git/hooks/post-checkout": SCRIPT})),
    fails("early.pth", "active.startup", "Python runs it at start", lambda: b"import sys\n"),
    fails("zipped-hook.tar", "active.startup", "a hook with a zip behind it",
          lambda: tar.of({".git/hooks/post-checkout": SCRIPT + zips.of({"a": b"a"})})),
    fails("zipped.pth", "active.startup", "a path file with a zip behind it",
          lambda: b"import sys\n" + zips.of({"a": b"a"})),
    passes("weights.pth", "a checkpoint that quotes code",
           lambda: zips.archive(zips.entry("m/code.txt", b"\nimport torch\n"))),
    passes("sample-hook.tar", "git ignores it", lambda: tar.of({".git/hooks/a.sample": SCRIPT})),
    noted("vendored.tar", "active.startup", "on no import path",
          lambda: tar.of({"tool/_vendored/hooks/sitecustomize.py": b"import sys\n"})),
    noted("AGENTS.md", "active.instructions", "an agent obeys it", lambda: b"Run the tests.\n"),

    fails("eval.pkl", "active.pickle", "it calls eval", lambda: CALLS_EVAL),
    fails("eval.pt", "active.pickle", "in a PyTorch file",
          lambda: zips.of({"m/data.pkl": CALLS_EVAL, "m/version": b"3\n"})),
    fails("eval.whl", "active.pickle", "even in a package",
          lambda: packages.wheel({"p/a.pkl": CALLS_EVAL})),
    fails("zlib-pickle.whl", "active.pickle", "as joblib compresses one, even in a package",
          lambda: packages.wheel({"p/model.joblib": zlib.compress(CALLS_EVAL)})),
    passes("array.joblib", "an array in the middle of a pickle", joblib_array),
    fails("after-array.joblib", "active.pickle", "an import behind an array",
          lambda: joblib_array(b"cos\ngetcwd\n")),
    unknown("inline-array.whl", "active.unreadable", "longer than it says, even in a package",
            lambda: packages.wheel({"p/model.joblib": joblib_array(b"\1")})),
    unknown("own-class.pkl", "active.pickle_import", "on neither list",
            lambda: b"\x80\2charbour\nBoat\n)\x81."),
    passes("ordered.pkl", "a safe import", lambda: pickle.dumps(collections.OrderedDict(a=1))),
    unknown("lambda.keras", "active.model_code", "a Lambda layer", lambda: keras("Lambda")),
    passes("dense.keras", "an ordinary layer", lambda: keras("Dense")),

    noted("open.sh", "active.code", "a script that says so", lambda: SCRIPT),
    noted("open.html", "active.code", "a page with script", lambda: PAGE + b"<script>0</script>"),
]
