"""Fixtures that drive the real binary. HOLDGATE_BUILD names the build folder."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, ORDINARY_USER, Gate
from proxies import DatabaseProxy, S3Proxy
from servers import Minio, NotInstalled, Postgres, Seaweed
from shared import SharedStore, do_without


def pytest_generate_tests(metafunc):
    """See the marks in setup.cfg."""
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    wants_all = os.environ.get("HOLDGATE_BACKENDS") == "all"
    is_wanted = "both_backends" in marks or (wants_all and "any_backend" in marks)
    if is_wanted and "backend" in metafunc.fixturenames:
        metafunc.parametrize("backend", ["embedded", "shared"], indirect=True)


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


@contextlib.contextmanager
def running(kind):
    try:
        server = kind()
    except NotInstalled as reason:
        do_without(str(reason))
    with contextlib.closing(server):
        yield server


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def minio():
    with running(Minio) as server:
        yield server


@pytest.fixture(scope="session")
def seaweed():
    with running(Seaweed) as server:
        yield server


@pytest.fixture
def s3(request):
    """MinIO, unless the test names a server."""
    return request.getfixturevalue(getattr(request, "param", "minio"))


@pytest.fixture
def store(s3, postgres):
    """A shared store that no gate has joined."""
    return SharedStore(postgres, s3)


@pytest.fixture
def s3_proxy(s3):
    with S3Proxy(s3.port) as proxy:
        yield proxy


@pytest.fixture
def database_proxy(postgres):
    with DatabaseProxy(postgres.port) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def backend(request):
    """A function that gives a gate a new store, and returns the gate."""
    if getattr(request, "param", "embedded") == "embedded":
        return lambda gate: gate
    s3, postgres = map(request.getfixturevalue, ["minio", "postgres"])
    return lambda gate: SharedStore(postgres, s3).join(gate)


def make_gate(prefix, user):
    gate = Gate(prefix, open_folder(), user)
    yield gate
    gate.close()


@pytest.fixture
def gate(installed, backend):
    """Holdgate with a folder, a store and signatures of its own."""
    yield from map(backend, make_gate(installed, None))


@pytest.fixture
def node(gate, store):
    """The same, on a shared store."""
    return store.join(gate)


@pytest.fixture(params=["root", "user"])
def anyone(request, installed):
    """The same, once as root and once as an ordinary user."""
    is_root = os.geteuid() == 0
    if request.param == "root" and not is_root:
        pytest.skip("the tests are not running as root")
    yield from make_gate(installed, ORDINARY_USER if is_root and request.param == "user" else None)
