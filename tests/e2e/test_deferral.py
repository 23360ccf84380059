"""Signatures for Windows programs are loaded only when one turns up, and no match is lost by it.

One such program has them loaded for a whole scan, so here each file is scanned alone.
"""

import hashlib
import os
import shutil
import signal
import struct

import matrix
import pytest
from corpus.forge import media
from corpus.forge.content import MARKER
from databases import write_bundle
from harness import descendants, rules, wait_for
from test_clamscan import TEST_FILES, compare

pytestmark = pytest.mark.skipif(not shutil.which("clamscan"), reason="clamscan is not installed")

# What the engine takes for each of its targets. It has no 8, and 13 needs metadata that we omit.
BY_TARGET = {
    0: bytes, 1: media.exe_of, 2: matrix.FORMATS["doc"], 3: media.page_of,
    4: matrix.FORMATS["plain.eml"], 5: media.png_of, 6: matrix.FORMATS["elf"], 7: bytes,
    9: lambda data: b"\xcf\xfa\xed\xfe" + bytes(60) + data, 10: media.pdf_of,
    11: lambda data: b"FWS\x06" + struct.pack("<I", 64 + len(data)) + bytes(56) + data,
    12: lambda data: b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(56) + data,
    14: lambda data: b"\1\0\0\2" * 512 + data}
PATTERNS = {
    "ndb": "".join(f"Body.{n}:{n}:*:{MARKER.hex()}\n" for n in BY_TARGET),
    "ldb": "".join(matrix.logical(f"Logical.{n}", f"Target:{n}") for n in BY_TARGET)}
FLAWED = "Flawed:1:*:not-hex\n"


def install(gate, form, signatures):
    """As plain files, or in one bundle like ClamAV's own. Returns them for a Comparison."""
    if form == "plain":
        return {f"a.{extension}": text for extension, text in signatures.items()}
    others = {extension: text.encode() for extension, text in signatures.items()}
    write_bundle(gate, "made/daily.cud", body=others.pop("ndb"), **others)
    return {"daily.cud": (gate.folder / "made/daily.cud").read_bytes()}


@pytest.mark.parametrize("form", ["plain", "bundle"])
def test_every_target_matches_as_in_clamscan(gate, form):
    signatures = install(gate, form, PATTERNS)
    for target, make in BY_TARGET.items():
        result = compare(gate, signatures, {"file": make(media.payload(1024, "middle"))})
        assert result.missed == []
        assert {("file", f"Body.{target}"), ("file", f"Logical.{target}")} <= result.ours
        [check] = [each for each in result.report["checks"] if each["check"] == "malware"]
        assert check["evidence"]["signature_count"] == str(2 * len(BY_TARGET))


@pytest.mark.skipif(not TEST_FILES.exists(), reason="clamav-testfiles is not installed")
def test_a_program_is_found_wherever_clamav_unpacks_one(gate):
    program = (TEST_FILES / "clam.exe").read_bytes()
    section = program[:512]
    signatures = {"a.ndb": f"Body:1:*:{b'CLAMAV'.hex()}\nName:1:*:{b'KERNEL32.DLL'.hex()}\n",
                  "a.mdb": f"512:{hashlib.md5(section).hexdigest()}:Section\n"}
    contents = {path.name: path.read_bytes() for path in TEST_FILES.iterdir()}
    theirs = compare(gate, signatures, contents).theirs
    assert len({name for name, _ in theirs}) > len(contents) * 2 / 3
    for name in {name for name, _ in theirs if not contents[name].startswith(b"MZ")}:
        messages = " ".join(found["message"] for found in gate.scan(name)["findings"])
        assert [its for file, its in theirs if file == name and its not in messages] == [], name


@pytest.mark.parametrize("form", ["plain", "bundle"])
def test_they_wait_for_a_program_and_a_flaw_in_them_then_holds_it(gate, form):
    gate.write("a.txt", "text")
    for name, data in install(gate, form, {"ndb": PATTERNS["ndb"] + FLAWED}).items():
        gate.write(f"signatures/{name}", data)
    assert gate.scan("a.txt")["verdict"] == "PASS"
    gate.write("a.zip", matrix.zip_of({"a.exe": media.exe_of(bytes(1024))}))
    assert "malware.no_signatures" in rules(gate.scan("a.txt", "a.zip"))
    assert "Malformed" in gate.call("doctor").stdout


def test_a_nul_in_one_line_does_not_cost_the_next(gate):
    result = compare(gate, {"a.ndb": "# A comment\0\n" + PATTERNS["ndb"]}, {"file": MARKER})
    assert result.missed == [] and ("file", "Body.0") in result.ours


def test_files_that_were_done_before_a_program_turned_up_keep_their_findings(gate):
    gate.write("signatures/test.ndb", PATTERNS["ndb"])
    gate.wrapper = ["prlimit", "--nofile=128"]  # so that they go in several groups
    for number in range(100):
        gate.write(f"d/{number:03}.txt", MARKER if number == 3 else str(number))
    gate.write("d/z.exe", media.exe_of(media.payload(1024, "middle")))
    found = {(each["path"][0], each["message"].split()[2]) for each in gate.submit("d")["findings"]
             if each["rule"] == "malware.match"}
    assert {("003.txt", "Body.0.UNOFFICIAL"), ("z.exe", "Body.1.UNOFFICIAL")} <= found


@pytest.mark.skipif(len(os.sched_getaffinity(0)) == 1, reason="the scout needs a second core")
def test_a_slow_load_is_given_up_when_a_program_turns_up_meanwhile(gate):
    gate.write("a.zip", matrix.zip_of({"a.exe": media.exe_of(media.payload(1024, "middle"))}))
    slow = gate.folder / "signatures/slow.ndb"
    os.mkfifo(slow)
    process = gate.start("scan", "a.zip")
    with open(slow, "w"):  # the first load reads this, which never ends
        slow.unlink()
        slow.write_text(PATTERNS["ndb"])
        assert "Body.1" in gate.finish(process).stdout


def test_a_worker_that_is_slow_to_be_reaped_has_not_crashed(gate):
    """It takes seconds to end with gigabytes unpacked. A stopped loader is as late to say why."""
    def find(name, beneath):
        return wait_for(lambda: min(
            (pid for pid, its in descendants(beneath).items() if its.startswith(name)), default=0))

    gate.write("signatures/test.ndb", PATTERNS["ndb"])
    gate.write("a.exe", media.exe_of(media.payload(1024, "middle")))
    run = gate.start("run", "--json", "--input", "a.exe", "--",
                     "sh", "-c", "sleep 100; cp /in/a.exe .")
    sleeper, loader = find("sleep", run.pid), find("holdgate-insp", run.pid)
    find("holdgate-insp", loader)
    os.kill(loader, signal.SIGSTOP)
    os.kill(sleeper, signal.SIGKILL)
    assert "Body.1.UNOFFICIAL" in str(gate.report_of(run)["findings"])
