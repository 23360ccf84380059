"""What real tools write."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from corpus.recipe import Tree, write_tree

# An ordinary user's PATH lacks the folder of mke2fs.
PATH = os.environ["PATH"] + ":/usr/sbin"


class MissingTool(Exception):
    pass


def run(script: str, tree: Tree | None = None, given: bytes = b"") -> bytes:
    """Runs a script, whose first word names its tool, in a folder that holds `tree`.

    The result is what it leaves at $OUT, or else its standard output.
    """
    tool = script.split()[0]
    if not shutil.which(tool, path=PATH):
        raise MissingTool(f"{tool} is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        root, out = Path(scratch, "root"), Path(scratch, "out.file")
        root.mkdir()
        write_tree(root, tree or {})
        env = {"PATH": PATH, "HOME": scratch, "LC_ALL": "C.UTF-8", "OUT": str(out)}
        done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], cwd=root, env=env,
                              input=given, capture_output=True, umask=0o022)
        if done.returncode != 0:
            raise RuntimeError(f"{script}: {done.stderr!r}")
        return out.read_bytes() if out.exists() else done.stdout


def pipe(script: str, data: bytes) -> bytes:
    return run(script, given=data)


def rpm(tree: Tree, files: str = "/opt", payload: str = "w1.gzdio") -> bytes:
    spec = ("Name: p\nVersion: 1\nRelease: 1\nSummary: p\nLicense: MIT\nBuildArch: noarch\n"
            "AutoReqProv: no\n%description\np\n%install\nmkdir -p %buildroot\n"
            f"cp -a %source_tree %buildroot/opt\n%files\n{files}\n")
    return run(f'rpmbuild -bb -D "source_tree $PWD/opt" -D "_binary_payload {payload}" '
               '-D "__os_install_post %nil" p.spec; mv ~/rpmbuild/RPMS/*/*.rpm $OUT',
               {"p.spec": spec.encode(), **{f"opt/{name}": node for name, node in tree.items()}})


def msi(data: bytes) -> bytes:
    guid = "12345678-1234-1234-1234-12345678901"
    source = (
        '<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi"><Product Id="*" Name="p" '
        f'Language="1033" Version="1.0.0" Manufacturer="m" UpgradeCode="{guid}2">'
        '<Package InstallerVersion="200" Compressed="yes"/>'
        '<Media Id="1" Cabinet="p.cab" EmbedCab="yes"/><Directory Id="TARGETDIR" Name="SourceDir">'
        f'<Component Id="c" Guid="{guid}3"><File Id="a" Source="a"/></Component></Directory>'
        '<Feature Id="f" Level="1"><ComponentRef Id="c"/></Feature></Product></Wix>')
    return run("wixl -o $OUT p.wxs", {"p.wxs": source.encode(), "a": data})
