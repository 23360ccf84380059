#!/bin/sh
# An oracle for a job that writes a patch: it applies to the input, and then the tests pass.
set -eu

cp -R "$HOLDGATE_IN/project" project
patch --directory project --strip 1 --batch --input "$1" || exit 3
# The tests come from the policy, so the patch cannot change them.
cc -o tests test_mean.c project/mean.c || exit 3
./tests
