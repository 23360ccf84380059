"""The table oracle."""

import pytest
from shipped import expect, findings, refusal, submit, verifications

CLEAN = "id,name,amount,day\n1,Zoë,1200.10,2024-02-29\n2,Bo,0.20,2024-03-01\n"
SALES = {
    "columns": {
        "id": {"type": "integer", "unique": True, "required": True},
        "name": {"values": ["Zoë", "Bo"], "pattern": r"\w+"},
        "amount": {"type": "number", "min": 0, "max": 5000, "sum": 1200.3},
        "day": {"type": "date", "min": "2024-01-01"},
    },
    "rows": {"equals": 2},
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def test_every_spelling_gives_the_clean_answer(gate):
    spellings = [
        CLEAN, CLEAN.rstrip(), CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1")),
        EUROPEAN, EUROPEAN.replace("1200", "1.200"), "sep=;\n" + EUROPEAN,
        CLEAN.replace("1200.10", '"1,200.10"'), CLEAN.replace("1200.10", "1.2001e3"),
        CLEAN.replace("\n", "\n\n,,,\n"), CLEAN.replace("\n", ",\n"),
        "Sales, by day\n\n" + CLEAN, "Sales,,,\n" + CLEAN,
        '"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"',
    ]
    expect(gate, "table", SALES, {f"{i}.csv": (text, "PASS") for i, text in enumerate(spellings)})


def test_each_fault_is_named(gate):
    changes = [
        ("2,Bo", "1.0,Bo", "FAIL duplicate"), ("2,Bo", ",Bo", "FAIL required"),
        ("2,Bo", "2.5,Bo", "FAIL type"), ("Bo", "Al", "FAIL value"),
        ("Bo", "Bo!", "FAIL pattern value"), ("0.20", "0.21", "FAIL sum"),
        ("0.20", "-1", "FAIL range sum"), ("0.20", "NaN", "FAIL type"),
        ("2024-02-29", "2025-02-29", "FAIL type"), ("2024-03", "2023-03", "FAIL range"),
        ("day", "date", "FAIL extra_column missing_column"),
        (",2024-03-01", "", "FAIL uneven_row"), ("0.20", "0,20", "FAIL uneven_row"),
        ("Bo", '"Bo', "FAIL syntax"), ("01\n", "01\n3,Bo,0,\n", "FAIL rows"),
        (CLEAN, "\n", "FAIL empty"),
        ("2024-03-01", "01/03/2024", "UNKNOWN ambiguous"),
        ("0.20", '"0,20"', "UNKNOWN ambiguous"), ("Bo", "B\0", "UNKNOWN ambiguous"),
        ("id,", "3,Al,9,2024-01-01\nid,", "UNKNOWN ambiguous"),
        ("0.20", "1e-60", "UNKNOWN precision"),
    ]
    expect(gate, "table", SALES, {f"{i}.csv": (CLEAN.replace(old, new), wanted)
                                  for i, (old, new, wanted) in enumerate(changes)})


@pytest.mark.parametrize("content, options, option, setting", [
    ("a;b\nx;1.234\n", {"columns": {"a": "string", "b": {"sum": 1234}}}, "decimal", ","),
    ('a\n"1,234"\n', {"columns": {"a": {"sum": 1234}}}, "decimal", "."),
    ("a\n01/02/2024\n", {"columns": {"a": {"type": "date", "min": "2024-02-01"}}},
     "date_format", "%d/%m/%Y"),
    ("a;b,c\nx;y,z\n", {"rows": {"equals": 1}}, "separator", ";"),
    ("For,March\na,b\nx,y\n", {"columns": ["a", "b"]}, "header_line", 2),
    (b"a\n\x81\n", {"columns": {"a": {"values": ["ü"]}}}, "encoding", "cp850"),
])
def test_an_ambiguity_names_the_option_that_settles_it(gate, content, options, option, setting):
    report = expect(gate, "table", options, {"t.csv": (content, "UNKNOWN ambiguous")})
    assert f"`{option}`" in findings(report)[0]["message"]
    expect(gate, "table", {**options, option: setting}, {"t.csv": (content, "PASS")})


def test_a_file_is_read_to_its_end_whatever_the_encoding(gate):
    # iconv holds back a letter of this code page until it knows that no accent follows.
    expect(gate, "table", {"columns": {"a": "integer"}, "encoding": "windows-1258"},
           {"bad.csv": ("a\n12A", "FAIL type"), "good.csv": ("a\n12", "PASS")})
    # Here escape sequences fill whole reads, which then yield no character.
    shifts = "\x1b(B" * 300_000
    expect(gate, "table", {"columns": {"a": "integer"}, "encoding": "iso-2022-jp"},
           {"bad.csv": (f"a\n1\n{shifts}x\n", "FAIL type"), "good.csv": (f"a\n{shifts}1", "PASS")})


def test_totals_are_compared_with_an_input(gate):
    options = {
        "columns": {"total": {"sum": {"input": "in.csv", "column": "net", "tolerance": 0.01}}},
        "rows": {"input": "in.csv"},
    }
    expect(gate, "table", options, {
        "same.csv": ("total\n0.1\n0.2\n", "PASS"),
        "close.csv": ("total\n0.1\n0.21\n", "PASS"),
        "far.csv": ("total\n0.1\n0.2101\n", "FAIL sum"),
        "short.csv": ("total\n0.3\n", "FAIL rows"),
    }, inputs={"in.csv": "x;net\na;0,15\nb;0,15\n"})


@pytest.mark.parametrize("inputs", [{}, {"in.csv": "gross\n1\n"}, {"in.csv": "a\n1\nmany\n"}])
def test_a_bad_input_is_not_the_outputs_fault(gate, inputs):
    expect(gate, "table", {"columns": {"a": {"sum": {"input": "in.csv"}}}},
           {"t.csv": ("a\n1\n", "UNKNOWN input")}, inputs=inputs)


def test_times_and_booleans_are_compared_by_value(gate):
    options = {"columns": {"at": {"type": "datetime", "unique": True}, "on": "boolean"}}
    expect(gate, "table", options, {
        "good.csv": ("at,on\n2024-01-01T12:00:00Z,TRUE\n2024-01-01 12:00:00.5,no\n", "PASS"),
        "zone.csv": ("at,on\n2024-01-01T12:00Z,1\n2024-01-01T13:00+01:00,0\n", "FAIL duplicate"),
        "hour.csv": ("at,on\n2024-01-01T25:00,true\n", "FAIL type"),
        "word.csv": ("at,on\n2024-01-01T12:00,maybe\n", "FAIL type"),
    })


def test_a_long_file_keeps_its_line_numbers(gate):
    rows = "".join(f'{i},"é ""{i}""\r\nmore"\r\n' for i in range(30000))
    options = {"columns": {"id": {"unique": True}, "note": {"pattern": r'é "\d+"\nmore'}}}
    files = {"a.csv": f"id,note\n{rows}", "b.csv": f"id,note\n{rows}7,\n".encode("utf-16")}
    report = submit(gate, "table", options, files, scope="all")
    [finding] = findings(report)
    assert (finding["path"], finding["line"]) == (["b.csv"], 60002)
    assert "also on line 16" in finding["message"]
    assert verifications(report)[0]["evidence"]["a.csv: rows"] == "30000"


@pytest.mark.parametrize("options, words", [
    ({}, "checks nothing"),
    ({"rows": {"min": 0}}, "checks nothing"),
    ({"columns": []}, "list of names"),
    ({"columns": {"a": "float"}}, "not float"),
    ({"columns": {"a": {"uniq": True}}}, "unknown key uniq"),
    ({"columns": {"a": {"sum": {"inputs": "x"}}}}, "unknown key inputs"),
    ({"columns": {"a": {"min": 2, "max": 1}}}, "min is above max"),
    ({"columns": {"a": {"pattern": "("}}}, "pattern ("),
    ({"rows": {"min": -1}}, "whole number"),
    ({"columns": ["a"], "encoding": "klingon"}, "klingon"),
])
def test_a_bad_configuration_is_refused(gate, options, words):
    assert words in refusal(gate, "table", options)
