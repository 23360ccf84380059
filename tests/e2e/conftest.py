"""Fixtures that drive the real binary. HOLDGATE_BUILD names the build folder."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, ORDINARY_USER, Gate


def open_folder():
    """pytest's own temporary folders are closed to the ordinary user."""
    folder = Path(tempfile.mkdtemp(prefix="gate-test-"))
    folder.chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def installed():
    """A copy of the programs that any user can run, wherever the checkout is."""
    prefix = open_folder()
    for part in ("bin", "include", "lib", "libexec", "share"):
        shutil.copytree(BUILD / part, prefix / part)
    yield prefix
    shutil.rmtree(prefix)


def make_gate(prefix, user):
    gate = Gate(prefix, open_folder(), user)
    yield gate
    gate.close()


@pytest.fixture
def gate(installed):
    """Holdgate with a folder, a store and signatures of its own."""
    yield from make_gate(installed, None)


@pytest.fixture(params=["root", "user"])
def anyone(request, installed):
    """The same, once as root and once as an ordinary user."""
    is_root = os.geteuid() == 0
    if request.param == "root" and not is_root:
        pytest.skip("the tests are not running as root")
    yield from make_gate(installed, ORDINARY_USER if is_root and request.param == "user" else None)
