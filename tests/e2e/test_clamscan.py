"""With the same signatures, Holdgate finds whatever clamscan finds, signature by signature.

A seeded slice of the matrix runs by default. HOLDGATE_SEED=n picks another slice, and
HOLDGATE_MATRIX=all runs everything. With `-rP`, each comparison prints its counts.
"""

import gzip
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import matrix
import pytest
from harness import PATIENCE
from matrix import KIB, OVER_ONE, hash_line, zip_of

from corpus.forge import media, ole, tar
from corpus.forge.content import MARKER, PROSE, SIGNATURE
from corpus.forge.tools import MissingTool

pytestmark = pytest.mark.skipif(not shutil.which("clamscan"), reason="clamscan is not installed")

TEST_FILES = Path("/usr/share/clamav-testfiles")
SIZE_LIMITS = "filesize scansize embeddedpe htmlnormalize htmlnotags scriptnormalize ziptypercg"
CLAMSCAN = ["clamscan", "--allmatch", "--no-summary", "--disable-cache", "--max-scantime=0",
            "--max-recursion=40", "--pcre-max-filesize=1000M",
            *(f"--max-{limit}=1000M" for limit in SIZE_LIMITS.split())]
BATCHES = matrix.batches()


class Comparison:
    """Both scanners' answers on some files. `theirs` and `ours` are sets of (file, signature)."""

    def __init__(self, gate, signatures, names):
        shutil.rmtree(gate.folder / "signatures")
        for name, text in signatures.items():
            gate.write(f"signatures/{name}", text)
        process = gate.start("scan", "--json", *names)
        peer = subprocess.run([*CLAMSCAN, "-d", "signatures", *names], cwd=gate.folder, text=True,
                              capture_output=True, timeout=PATIENCE)
        assert peer.returncode in (0, 1), peer
        self.report, self.warnings = gate.report_of(process), peer.stderr
        self.theirs = set(re.findall(r"([^/\n]+): (\S+)\.UNOFFICIAL FOUND$", peer.stdout, re.M))
        self.ours = {
            (found["path"][0], re.search(r"(\S+)\.UNOFFICIAL", found["message"])[1])
            for found in self.report["findings"]
            if (found["rule"], found["verdict"]) == ("malware.match", "FAIL")}
        print(f"files {len(names)} clamscan {len(files(self.theirs))} ours {len(files(self.ours))}",
              f"missed {len(files(self.theirs) - files(self.ours))}",
              f"matches {len(self.theirs)} missed {len(self.missed)}")

    @property
    def missed(self):
        return sorted(self.theirs - self.ours)

    def blocking(self, names):
        """The findings that keep any of these files from passing."""
        return [found for found in self.report["findings"]
                if found["verdict"] != "NOTE" and (not found["path"] or found["path"][0] in names)]


def files(matches):
    return {name for name, _ in matches}


def compare(gate, signatures, contents):
    for name, data in contents.items():
        gate.write(name, data)
    return Comparison(gate, signatures, list(contents))


def with_nested(contents):
    return {name + nesting: pack({name: data}) if pack else data
            for name, data in contents.items() for nesting, pack in matrix.NESTINGS.items()}


def write_cases(gate, cases):
    """Returns the hash signatures of those that are marked."""
    signatures = {}
    for case in cases:
        try:
            layers = case.layers()
        except MissingTool as missing:
            pytest.skip(str(missing))
        gate.write(case.name, layers[-1])
        for name, lines in matrix.hashes(*layers).items() if case.position else []:
            signatures[name] = signatures.get(name, "") + lines
    return signatures


@pytest.mark.parametrize("batch", BATCHES)
def test_matrix(gate, batch):
    cases = BATCHES[batch]
    marked = {case.name for case in cases if case.position}
    clean = {case.name for case in cases} - marked
    hashes = write_cases(gate, cases)
    by_content = Comparison(gate, matrix.BY_CONTENT | hashes, sorted(marked | clean))
    results = [by_content]
    enclosed = [case.name for case in cases if case.nesting or case.format in matrix.CONTAINERS]
    if enclosed:
        results += [Comparison(gate, signatures, enclosed)
                    for signatures in (matrix.BY_CONTAINER, matrix.BY_LISTING)]

    assert [match for result in results for match in result.missed] == []
    assert [found for result in results for found in result.blocking(clean)] == []
    assert {name for name, signature in by_content.ours if signature == "Body.Any"} == marked
    if cases[0].format not in matrix.IGNORED_BY_CLAMSCAN:
        assert files(by_content.theirs) == marked


@pytest.mark.parametrize("signatures", ["BY_CONTENT", "BY_CONTAINER", "BY_LISTING"])
def test_each_signature_of_the_matrix_can_fire(gate, signatures):
    signatures = getattr(matrix, signatures)
    cases = [matrix.Case(format, KIB, "start", "") for format in matrix.FORMATS]
    cases.append(matrix.Case("txt", OVER_ONE, "end", ".tar.gz"))
    hashes = write_cases(gate, cases)
    signatures = signatures | hashes if signatures is matrix.BY_CONTENT else signatures
    result = Comparison(gate, signatures, [case.name for case in cases])
    named = set(re.findall(r"\b[A-Z][a-z]+\.\w+", "".join(signatures.values())))
    assert {signature for _, signature in result.theirs} == named
    assert result.missed == []


@pytest.mark.parametrize("condition, formats", [
    *((f"Container:CL_TYPE_{kind}", formats) for kind, formats in matrix.CONTAINER_TYPES.items()),
    ("Intermediates:CL_TYPE_ZIP>CL_TYPE_PDF", "deflated.pdf"),
    ("Intermediates:CL_TYPE_ANY>CL_TYPE_PDF", "deflated.pdf"),
])
def test_a_signature_that_is_alone_in_naming_a_container(gate, condition, formats):
    cases = [matrix.Case(format, KIB, "middle", nesting)
             for format in formats.split() for nesting in matrix.NESTINGS]
    write_cases(gate, cases)
    signature = matrix.logical("Inside", f"Target:0,{condition}")
    result = Comparison(gate, {"a.ldb": signature}, [case.name for case in cases])
    assert result.theirs and result.missed == []


@pytest.mark.skipif(not TEST_FILES.exists(), reason="clamav-testfiles is not installed")
@pytest.mark.parametrize("padding, nesting", [(0, ""), (OVER_ONE, ""), (0, ".zip")])
def test_clamavs_own_test_files(gate, padding, nesting):
    contents = {path.name: path.read_bytes() + bytes(padding) for path in TEST_FILES.iterdir()}
    if nesting:
        contents = {name + nesting: zip_of({name: data}) for name, data in contents.items()}
    signature = hash_line("Clam", "sha256", (TEST_FILES / "clam.exe").read_bytes())
    result = compare(gate, {"a.hsb": signature}, contents)
    assert result.missed == []
    assert len(result.theirs) > len(contents) * 2 / 3


@pytest.mark.parametrize("extension, algorithm", [("fp", "md5"), ("sfp", "sha256")])
def test_allow_lists_agree(gate, extension, algorithm):
    text, other = media.payload(KIB, "end"), media.payload(KIB, "start")
    listed = {"a.txt": text, "a.png": media.png_of(media.payload(OVER_ONE, "end")),
              "a.zip": zip_of({"c.txt": other}), "a.tgz": gzip.compress(tar.of({"c.txt": other})),
              "a.html": media.page_of(other), "a.eml": media.mail_of(other)}
    unlisted = {"b.txt": other, "mixed.zip": zip_of({"a.txt": text, "b.txt": other}),
                "beside.zip": zip_of({"a.zip": listed["a.zip"], "b.txt": other})}
    allowed = "".join(hash_line("Harmless", algorithm, data) for data in listed.values())
    result = compare(gate, {"a.ndb": SIGNATURE, f"a.{extension}": allowed},
                     with_nested(listed | unlisted))
    assert result.ours == result.theirs
    assert files(result.theirs) >= set(with_nested(unlisted))
    # Not in a tar: its own bytes show the marker, and it is on no list.
    assert result.blocking([name + nesting for name in listed for nesting in ("", ".zip")]) == []


@pytest.mark.parametrize("format", sorted(matrix.IGNORED_BY_CLAMSCAN))
@pytest.mark.parametrize("size", [KIB, OVER_ONE])
def test_types_that_clamscan_ignores_are_scanned(gate, format, size):
    data = matrix.FORMATS[format](media.payload(size, "end"))
    contents = with_nested({f"a.{format}": data}) | {"a.eml": media.mail_of(data)}
    result = compare(gate, {"a.ndb": SIGNATURE, "a.hsb": hash_line("Hash", "sha256", data)},
                     contents)
    assert Counter(name for name, _ in result.ours) == dict.fromkeys(contents, 2)
    assert f"a.{format}" not in files(result.theirs)


@pytest.mark.parametrize("size", [KIB, OVER_ONE])
def test_the_raw_bytes_of_html_are_scanned(gate, size):
    # Normalising drops the comment, and would lower its case.
    comment = b"<!-- %s -->" % MARKER.upper()
    page = media.page_of(media.payload(size) + comment)
    signatures = {"a.ndb": f"Raw:0:*:{comment.hex()}\n", "a.hsb": hash_line("Hash", "sha256", page)}
    contents = with_nested({"a.html": page}) | {"a.eml": media.mail_of(page)}
    result = compare(gate, signatures, contents)
    assert Counter(name for name, _ in result.ours) == dict.fromkeys(contents, 2)


@pytest.mark.parametrize("code_page, word", [
    (1251, "\u0433\u0430\u0432\u0430\u043d\u044c"), (1252, "\u0153uvr\xe9"), (932, "\u6e2f\u753a")])
def test_macro_source_is_decoded_from_its_code_page(anyone, code_page, word):
    def document(text):
        source = f'Sub Notes()\r\nx = "{text}"\r\nEnd Sub\r\n'
        return ole.macro_doc(source.encode(f"cp{code_page}"), code_page)

    text = f"{word} {MARKER.decode()}"
    marked, clean = with_nested({"a.doc": document(text)}), with_nested({"b.doc": document(word)})
    result = compare(anyone, {"a.ndb": f"Macro:0:*:{text.encode().hex()}\n"}, marked | clean)
    assert files(result.ours) == files(result.theirs) == set(marked)
    assert result.blocking(clean) == []


@pytest.mark.parametrize("kind, warning", [
    (b'partial; id="a"; number=1; total=2', "cannot be scanned"),
    (b"unheard", "Unsupported message format"),
])
def test_a_warning_that_means_not_scanned_is_incomplete(gate, kind, warning):
    mail = matrix.MAIL_HEAD + b"Content-Type: message/%s\n\n%s" % (kind, PROSE)
    contents = with_nested({"a.eml": mail})
    result = compare(gate, {"a.ndb": SIGNATURE}, contents)
    assert warning in result.warnings and not result.theirs
    assert {(found["path"][0], found["rule"]) for found in result.blocking(contents)} == {
        (name, "malware.incomplete") for name in contents}
