"""What files decode to, beyond the verdicts that the corpus holds."""

import gzip
import os
import pickle
import subprocess

import pytest
from harness import MARKER, SOURCE, rules, sha256

from corpus.families.decoded import TAGS, TOKEN
from corpus.forge import encodings, media, tar, tools, zips
from corpus.forge.content import PROSE
from corpus.forge.encodings import b64

PYTHON = SOURCE / "build/tools/bin/python"


def tables(gate, *cell):
    if not PYTHON.exists():
        pytest.skip("scripts/peer-tools installs the libraries that write tables")
    subprocess.run([PYTHON, "-B", SOURCE / "tests/e2e/write_tables.py", gate.folder / "d", *cell],
                   check=True, umask=0o022)
    return {path.name for path in (gate.folder / "d").iterdir()}


def files_with(report, rule):
    return {found["path"][0] for found in report["findings"] if found["rule"] == rule}


def paths_of(report, rule):
    return [found["path"] for found in report["findings"] if found["rule"] == rule]


@pytest.mark.parametrize("cell, rule", [(TOKEN, "secret.token"), (MARKER, "malware.match")])
def test_a_cell_is_found_however_the_table_was_written(gate, cell, rule):
    names = tables(gate, cell)
    assert files_with(gate.scan("d"), rule) == names


def table_of_files(gate, *cells):
    if not PYTHON.exists():
        pytest.skip("scripts/peer-tools installs the libraries that write tables")
    script = ("import pickle, sys, pyarrow, pyarrow.parquet as parquet; "
              "cells = pickle.load(sys.stdin.buffer); "
              "parquet.write_table(pyarrow.table({'a': cells}), 'a.parquet')")
    subprocess.run([PYTHON, "-c", script], input=pickle.dumps(cells), cwd=gate.folder, check=True,
                   umask=0o022)
    return gate.scan("a.parquet")


def test_a_table_is_not_taken_for_the_file_in_its_first_cell(gate):
    ordinary = [zips.of({"a": PROSE}), zips.of({"b": PROSE}), media.deflated_pdf_of(PROSE)]
    assert table_of_files(gate, *ordinary)["verdict"] == "PASS"
    assert rules(table_of_files(gate, *ordinary, media.deflated_pdf_of(TOKEN))) == {"secret.token"}
    assert rules(table_of_files(gate, *ordinary, b"a" + TAGS.encode())) == {"active.hidden_text"}


def test_ordinary_tables_are_read_in_full(gate):
    tables(gate, "the harbour was calm")
    assert gate.scan(*gate.policy(checks={"undecoded": "hold"}), "d")["verdict"] == "PASS"


def test_a_table_that_is_cut_short_is_disclosed(gate):
    names = tables(gate, "the harbour was calm")
    for path in (gate.folder / "d").iterdir():
        os.truncate(path, path.stat().st_size * 2 // 3)
    report = gate.scan("d")
    assert (report["verdict"], files_with(report, "archive.undecoded")) == ("PASS", names)


def test_a_table_can_be_a_bomb(gate):
    names = tables(gate)
    policy = gate.policy(checks={"archives": {"ratio_floor": "8MiB", "max_ratio": 10}})
    assert files_with(gate.scan(*policy, "d"), "archive.ratio") == names


def test_what_a_file_shows_by_itself_is_reported_once_and_with_its_line(gate):
    report = gate.scan(gate.write("a.txt", b"\n%s\n%s\n" % (TOKEN, b64(TOKEN).encode())))
    assert [(found["path"], found["line"]) for found in report["findings"]
            if found["rule"] == "secret.token"] == [(["a.txt"], 2)]


def test_one_file_does_not_hide_what_another_encodes(gate):
    gate.write("a.tar", tar.of({"a": TOKEN, "b": b64(TOKEN).encode()}))
    assert paths_of(gate.scan("a.tar"), "secret.token") == [
        ["a.tar", "a"], ["a.tar", "b", "(base64 at offset 0)"]]


@pytest.mark.parametrize("key", ["path", "sha256"])
def test_a_waiver_for_a_member_covers_its_parts(gate, key):
    member = b64(TOKEN).encode()
    gate.write("a.tar", tar.of({"a": member}))
    waiver = {"rule": "secret.token", "reason": "made up", "expires": "2999-01-01",
              key: "a.tar!/a" if key == "path" else sha256(member)}
    assert gate.scan("a.tar")["verdict"] == "FAIL"
    assert gate.scan(*gate.policy(waivers=[waiver]), "a.tar")["verdict"] == "PASS"


def test_a_reviewer_can_read_the_part_that_a_finding_names(gate):
    mail = media.mail_of(zips.of({"a.env": PROSE + b64(PROSE + TOKEN).encode()}))
    [path] = paths_of(gate.submit(gate.write("a.eml", mail)), "secret.token")
    shown = gate.call("cat", "last", "!/".join(path)).stdout
    assert shown.startswith(PROSE.decode()) and TOKEN.decode() not in shown


def test_a_part_is_opened_as_the_walk_saw_it(gate):
    """Joined parts have no format, a layer has its file's name, and parts add no depth."""
    encoded = b64(PROSE + TOKEN).encode()
    pictures = [b"\xff\xd8\xff\xe0\0\x10JFIF\0" + PROSE + b"%d" % i for i in range(33)]
    last = PROSE + gzip.compress(PROSE + TOKEN)
    gate.write("d/joined.txt", ";".join(map(b64, [*pictures, last])))
    gate.write("d/a.tar.br.gz", gzip.compress(tools.pipe("brotli", tar.of({"a": TOKEN}))))
    gate.write("d/deep.txt", b64(b64(b64(b64(encoded).encode()).encode()).encode()))
    report = gate.submit(*gate.policy(checks={"archives": {"max_depth": 3}}), "d")
    paths = paths_of(report, "secret.token")
    assert len(paths) == 3
    for path in paths:
        assert gate.json("cat", "last", "!/".join(path))["masked"] == 1, path


def test_an_installer_is_unpacked_without_signatures(gate):
    gate.write("setup.exe", encodings.nsis(PROSE * 9 + TOKEN, "lzma"))
    policy = gate.policy(checks={"malware": "off"})
    assert rules(gate.scan(*policy, "setup.exe")) == {"secret.token"}


def test_a_result_is_not_reused_where_the_folder_gives_the_file_another_place(gate):
    gate.write("d/node_modules/p/a.csv", "a\n=SUM(A1:A2)\n")
    marker = gate.write("d/node_modules/p/package.json", "{}")
    assert rules(gate.submit("d")) == set()
    marker.unlink()
    assert rules(gate.submit("d")) == {"active.formula"}


def test_an_installed_layout_gets_nothing_active_into_an_output_for_data(gate):
    gate.write("d/node_modules/p/a.csv", "a\n=SUM(A1:A2)\n")
    gate.write("d/node_modules/p/package.json", "{}")
    assert rules(gate.scan(*gate.policy(outputs=[{"path": "**"}]), "d")) == {"active.code"}


def test_a_system_may_hold_setuid_files_and_pipes(gate):
    gate.write("d/usr/bin/su", "a", mode=0o4755)
    os.mkfifo(gate.folder / "d/initctl")
    assert rules(gate.scan("d")) == {"entry.setuid", "entry.special"}
    gate.write("d/var/lib/dpkg/status", "Package: p\n")
    assert gate.scan("d")["verdict"] == "PASS"


def test_base64_and_streams_are_found_across_the_edge_of_a_stride(gate):
    forms = {"txt": b64(b"%s and more" % MARKER).encode(), "bin": gzip.compress(PROSE + MARKER)}
    names = {gate.write(f"d/{before}.{kind}", b"a few words\n".ljust((4 << 20) - before) + form
                        + b"\n" * 99).name
             for before in (0, 1, 17, 40) for kind, form in forms.items()}
    assert {found["path"][0] for found in gate.scan("d")["findings"]
            if found["rule"] == "malware.match"} == names
