#!/bin/sh
# An oracle for a build: a second one, from the same input in another folder, gives the same bytes.
set -eu

ln -s "$HOLDGATE_OUT" first
mkdir second
(cd second && sh "$HOLDGATE_IN/source/build.sh" "$HOLDGATE_IN/source")
# A file that only one of the two has is a difference too. diff exits 2 if it cannot tell.
diff --recursive --brief --no-dereference first/ second/ >&2 || exit $(($? == 1 ? 3 : 2))
