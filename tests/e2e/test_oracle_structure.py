"""The structure oracle."""

import gzip
import io
import json
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest
from PIL import Image
from shipped import expect, findings, refusal, submit
from test_parts import PYTHON

from corpus.forge import zips

FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf")


def picture(kind, size=(64, 48), **options):
    out = io.BytesIO()
    Image.effect_mandelbrot(size, (-2, -1, 1, 1), 50).convert("RGB").save(out, kind, **options)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def notebook(*cells):
    ran = {"cell_type": "code", "source": ["1"], "metadata": {}, "execution_count": 1,
           "outputs": []}
    return json.dumps({"nbformat": 4, "cells": [ran, *(ran | cell for cell in cells)]})


def safetensors(size, **tensors):
    header = json.dumps({"__metadata__": {"format": "pt"}} | {
        name: {"dtype": "BF16", "shape": shape, "data_offsets": offsets}
        for name, (shape, offsets) in tensors.items()}).encode()
    return len(header).to_bytes(8, "little") + header + bytes(size)


def cut(data):
    return data[:len(data) * 2 // 3]


def with_hole(data, at):
    return data[:at] + bytes(16) + data[at + 16:]


def judge(gate, options, cases):
    """The type check would keep some of these files from the oracle."""
    return expect(gate, "structure", options, cases, checks={"type": "off"})


def test_pictures_decode_and_have_their_size(gate):
    whole = {f"a.{kind}": picture(kind) for kind in ["png", "jpeg", "gif", "bmp", "webp"]}
    judge(gate, {"width": 64, "height": {"min": 10, "max": 48}}, {
        **{name: (data, "PASS") for name, data in whole.items()},
        **{f"cut-{name}": (cut(data), "FAIL damaged") for name, data in whole.items()},
        "a.tiff": (picture("tiff"), "PASS"),
        "cut.tiff": (cut(picture("tiff")), "UNKNOWN unreadable"),
        "hole.png": (with_hole(whole["a.png"], 100), "FAIL damaged"),
        "large.png": (picture("png", (65, 49)), "FAIL height width"),
        "empty.png": ("", "FAIL damaged"),
        "a.txt": ("It has no size.", "UNKNOWN height width"),
    })


def test_each_format_is_read_to_its_end(gate):
    pdf, icon, weights = picture("pdf"), picture("ico"), {"w": ([2, 3], [0, 12])}
    error = {"outputs": [{"output_type": "error", "ename": "KeyError"}]}
    report = judge(gate, {}, {
        "a.pdf": (pdf, "PASS"),
        "cut.pdf": (pdf[:-20], "FAIL damaged"),
        "a.ico": (icon, "PASS"),
        "bitmaps.ico": (picture("ico", bitmap_format="bmp"), "PASS"),
        "cut.ico": (icon[:-9], "FAIL damaged"),
        "a.ttf": (FONT.read_bytes(), "PASS"),
        "cut.ttf": (cut(FONT.read_bytes()), "UNKNOWN unreadable"),
        "a.safetensors": (safetensors(14, **weights, scalar=([], [12, 14])), "PASS"),
        "cut.safetensors": (safetensors(11, **weights), "FAIL damaged"),
        "overlap.safetensors": (safetensors(12, **weights, b=([1], [10, 12])), "FAIL damaged"),
        "shape.safetensors": (safetensors(12, w=([2, 4], [0, 12])), "FAIL damaged"),
        "a.ipynb": (notebook({"source": " \n", "execution_count": None},
                             error | {"metadata": {"tags": ["raises-exception"]}}), "PASS"),
        "raised.ipynb": (notebook(error, {"execution_count": None}), "FAIL errors"),
        "cut.ipynb": (cut(notebook()), "FAIL damaged"),
        "other.ipynb": ("{}", "UNKNOWN unreadable"),
        "a.json.gz": (gzip.compress(b"[1]"), "PASS"),
        "cut.json.gz": (gzip.compress(b"[1"), "FAIL damaged"),
        "cut.svg": ("<svg><g>", "FAIL damaged"),
        "cut.js": ("'é".encode()[:-1], "UNKNOWN unreadable"),
        "a.bin": (bytes(range(256)), "UNKNOWN unrecognised"),
        **{name: ("", "UNKNOWN unrecognised") for name in ["empty.zip", "empty.onnx", "empty.bin"]},
        **{f"a.{extension}": ("Not Found", "UNKNOWN unrecognised")
           for extension in ["mp4", "conda", "crate", "AppImage"]},
        "a.dat": ("version https://git-lfs.github.com/spec/v1\n", "UNKNOWN unrecognised"),
        **{name: ("", "PASS") for name in [".nojekyll", "empty.js", "empty.css"]},
    })
    assert "cell 2 raised KeyError, cell 3 did not run" in [
        each["message"] for each in findings(report)]


def test_workbooks(gate):
    rows = [[], ["day", "net"], ["Monday", 3], [], ["Tuesday", "=B3*2"]]
    good = workbook(Cover=[["Title"]], Sales=rows)
    with zipfile.ZipFile(io.BytesIO(good)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    broken = workbook(Sales=rows, Notes=[[1, "#REF!"]])
    report = judge(gate, {"sheets": ["Sales"], "columns": ["net", "day"], "rows": 2}, {
        "a.xlsx": (good, "PASS"),
        "error.xlsx": (broken, "FAIL errors"),
        "short.xlsx": (workbook(Sales=[["day", "gross"], [1, 2]]), "FAIL columns rows"),
        "renamed.xlsx": (workbook(Other=rows), "FAIL sheets"),
        "cut-sheet.xlsx": (zips.of(parts | {sheet: cut(parts[sheet])}), "FAIL damaged"),
        "lost.xlsx": (zips.of({k: v for k, v in parts.items() if k != sheet}), "FAIL damaged"),
    })
    assert "Notes!B1 is #REF!" in [each["message"] for each in findings(report)]
    gate.write("lenient/error.xlsx", broken)
    use = {"use": "structure", "with": {"allow_errors": True}}
    report = gate.submit(*gate.policy(outputs=[{"path": "*", "oracles": [use]}]), "lenient")
    assert report["state"] == "verified"
    assert "formulas with no stored result were not calculated" in report["not_covered"]


def test_parquet(gate):
    if not PYTHON.exists():
        pytest.skip("scripts/peer-tools installs the libraries that write tables")
    table = subprocess.check_output([PYTHON, "-c", (
        "import sys, pyarrow, pyarrow.parquet as p; p.write_table(pyarrow.table({'id': range(900),"
        "'deep': [[[1], [2, None]], None, []] * 300}), sys.stdout.buffer, row_group_size=500)")])
    judge(gate, {"columns": ["id", "deep"], "rows": 900}, {
        "a.parquet": (table, "PASS"),
        "hole.parquet": (with_hole(table, 4), "UNKNOWN unreadable"),
        "cut.parquet": (cut(table), "UNKNOWN unreadable"),
    })


def test_pages_and_tensors_are_expected(gate):
    report = submit(gate, "structure", {"pages": {"min": 2}, "tensors": ["w", "b"]}, {
        "a.pdf": picture("pdf"), "a.safetensors": safetensors(2, w=([1], [0, 2]))})
    assert {each["message"] for each in findings(report)} == {
        "`pages` is 1, and must be at least 2", "`tensors` cannot be told of this PDF",
        '"b" is not among its tensors: w', "`pages` cannot be told of this safetensors model"}


def test_a_page_has_its_assets(gate):
    judge(gate, {"assets": True}, {
        "site/a b.css": ("p {}", "PASS"),
        "site/docs/good.html": ('<link rel=stylesheet href="../a%20b.css?v=1"><a href=gone.html>'
                                '<link rel=stylesheet href="/prefix/a b.css"><img src="data:,">'
                                '<img src="//example.invalid/a.png">', "PASS"),
        "site/docs/beside.html": ('<link rel=stylesheet href="a b.css">', "FAIL assets"),
        "site/gone.html": ('<script src="/app.js"></script>', "FAIL assets"),
    })


def test_wrong_options_are_refused(gate):
    assert "whole number" in refusal(gate, "structure", {"width": "wide"})
    assert "min is above max" in refusal(gate, "structure", {"rows": {"min": 2, "max": 1}})
    assert "list of names" in refusal(gate, "structure", {"columns": {"a": "integer"}})
