"""The tools that Holdgate is measured against. Each call returns the seconds that it took."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from processes import Command, Meter, daemon, measure, seconds, wait_until
from scanning import CACHE

# Left alone, ClamAV calls clean whatever is over these. Holdgate raises them too.
LIMITS = {
    "MaxFileSize": "2000M",
    "MaxScanSize": "4000M",
    "MaxScanTime": "3600000",
    "MaxFiles": "1000000",
    "MaxRecursion": "40",
    "MaxEmbeddedPE": "2000M",
    "MaxHTMLNormalize": "2000M",
    "MaxHTMLNoTags": "2000M",
    "MaxScriptNormalize": "2000M",
}

BY_HAND = """
    set -e
    files=$1 unpacked=$2
    shift 2
    for archive in "$files"/*.tgz; do
        if [ -f "$archive" ]; then
            bsdtar -xf "$archive" -C "$unpacked"
            files=$unpacked
        fi
    done
    find "$files" -type f -exec sha256sum {} +
    find "$files" -type f -exec file {} +
    "$@" "$files"
"""


def succeed(command: Command, meter: Meter = seconds) -> float:
    ending = measure(command, meter)
    if ending.status != 0:
        raise SystemExit(f"{command[0]} ended with {ending.status}: {ending.output[-2000:]}")
    return ending.cost


def clamscan_command(signatures: Path) -> Command:
    limits = [f"--max-{name.removeprefix('Max').lower()}={most}" for name, most in LIMITS.items()]
    return ["clamscan", "--recursive", "--infected", "--alert-exceeds-max", *limits,
            "--database", signatures]


def clamscan(signatures: Path, folder: Path, meter: Meter = seconds) -> float:
    return succeed([*clamscan_command(signatures), folder], meter)


def by_hand(signatures: Path, folder: Path) -> float:
    with tempfile.TemporaryDirectory(dir=CACHE) as unpacked:
        return succeed(["sh", "-c", BY_HAND, "by-hand", folder, unpacked,
                        *clamscan_command(signatures)])


def bwrap() -> float:
    return succeed(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"])


def clamdscan(config: Path, folder: Path) -> float:
    return succeed(["clamdscan", "--config-file", config, "--multiscan", "--infected", folder])


@contextmanager
def clamd(signatures: Path) -> Iterator[Path]:
    """A clamd of our own, which has loaded the signatures. Yields its configuration file."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "clamd.conf")
        settings = {
            "LocalSocket": f"{folder}/socket",
            "DatabaseDirectory": signatures,
            "TemporaryDirectory": folder,
            "Foreground": "yes",
            "AlertExceedsMax": "yes",
            "DisableCache": "yes",  # Or every repeat but the first would scan nothing.
            **LIMITS,
        }
        config.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        ping: Command = ["clamdscan", "--config-file", config, "--ping", "1"]
        with daemon(["sh", "-c", 'PATH=$PATH:/usr/sbin exec clamd -c "$0" >/dev/null',
                     config]) as process:
            wait_until(lambda: subprocess.run(ping, capture_output=True).returncode == 0, process)
            yield config
