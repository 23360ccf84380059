"""The contract in tests/unit/store, which ctest runs on the embedded store."""

import subprocess

from harness import BUILD, PATIENCE


def test_the_shared_store_keeps_the_contract(node):
    env = node.env | {"HOLDGATE_LEDGER": node.shared.postgres.url()}  # it makes its own schemas
    done = subprocess.run([BUILD / "tests/test-store"], env=env, capture_output=True, text=True,
                          timeout=5 * PATIENCE, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert node.shared.keys()
