"""The lines that the design draws through the source and the binary."""

import re
import subprocess

from harness import BUILD, SOURCE

# A folder uses only those before it.
LAYERS = ["base", "store", "runner", "verifiers", "oracles", "quarantine", "report", "service",
          "cli"]


def includes(folder):
    for path in (SOURCE / folder).rglob("*.[ch]"):
        if "node_modules" in path.parts:
            continue
        for name in re.findall(r'^#include ["<](.+)[">]', path.read_text(), re.MULTILINE):
            yield path, name


def test_no_include_points_the_wrong_way():
    for position, layer in enumerate(LAYERS):
        for path, name in includes(layer):
            assert name.partition("/")[0] not in LAYERS[position + 1:], path
            assert not name.startswith("../") or "plugins" in path.parts, path


def test_only_the_store_speaks_sql():
    viewer = SOURCE / "verifiers/view/sqlite.c"  # of held databases
    users = {layer for layer in LAYERS for path, name in includes(layer)
             if name in ("sqlite3.h", "store/ledger/sqlite/sql.h") and path != viewer}
    assert users == {"store"}


def test_only_the_store_knows_how_it_is_kept():
    """Its back ends differ in their locks, pipes and paths, so the code above may use none."""
    private = re.compile(r"store/(ledger/sqlite/|blobs/place|node/folder)")
    local = re.compile(r'\b(flock|lockf|mkfifo(at)?)\(|F_(OFD_)?SETLK|ledger\.db'
                       r'|"%s/(blobs|work|images)\b|path_join\([^;]*(->|\.|_)location')
    # Releases into one folder take turns. That folder is the user's, and no part of any store.
    exempt = SOURCE / "quarantine/release/destination.c"
    for layer in LAYERS[LAYERS.index("store") + 1:]:
        assert not [path for path, name in includes(layer) if private.match(name)]
        assert not [path for path in (SOURCE / layer).rglob("*.[ch]")
                    if path != exempt and local.search(path.read_text())]


def test_shipped_oracles_use_only_the_public_header_and_the_core_of_base():
    """But for `change` and `structure`, which read with the verifiers' decoders."""
    used = {name for path, name in includes("oracles/plugins")
            if name.partition("/")[0] in LAYERS and path.parent.name not in ("change", "structure")}
    assert used == {"base/data/buffer.h", "base/data/pool.h", "base/text/encoding.h",
                    "base/text/text.h", "base/text/units.h", "base/data/list.h",
                    "base/text/glob.h", "base/text/path.h", "verifiers/formats/rpm_header.h"}


def test_a_shipped_oracle_exports_one_symbol():
    plugins = list((BUILD / "lib/holdgate/oracles").glob("*.so"))
    assert plugins
    for plugin in plugins:
        symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", plugin], text=True)
        exported = re.findall(r" (?!_|lprof)(\w+)$", symbols, re.MULTILINE)
        assert exported == ["holdgate_oracle_descriptor"], plugin


def test_only_the_service_links_the_jose_library():
    programs = [*BUILD.glob("bin/*"), *BUILD.glob("libexec/holdgate/*")]
    assert [program.name for program in programs if b"libcjose" in subprocess.run(
        ["ldd", program], capture_output=True).stdout] == ["holdgate-serve"]


def test_holdgate_itself_links_no_reader_of_held_bytes_and_loads_no_plugin():
    def output_of(*command):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    linked = output_of("ldd", BUILD / "bin/holdgate")
    assert "libsqlite3" in linked
    assert not re.search("libarchive|libmagic|libclamav|libcurl|libmicrohttpd", linked)
    assert "dlopen" not in output_of("nm", "--dynamic", "--undefined-only", BUILD / "bin/holdgate")
