#!/bin/sh
# An oracle for a lock file: osv-scanner, with a mounted database and no network.
set -eu

# Without a configuration of ours it would obey an osv-scanner.toml among the artifacts.
touch osv-scanner.toml
# It exits 1 for an advisory of any severity, and the policy says which of them fail. Other codes
# must get through: without a database it lists no results, and exits 127.
osv-scanner scan source --offline --config osv-scanner.toml --format sarif --lockfile "$1" ||
    test $? = 1
