#!/usr/bin/env bash
# try_package.sh VERSION DEB: an oracle that unpacks Holdgate's package and tries what is in it.
# Exit 3 is FAIL. Any other failure is the script's own, and so UNKNOWN.
set -euo pipefail
version=$1 package=$2

fail() {
    echo "$*" >&2
    exit 3
}

dpkg-deb --fsys-tarfile "$package" | tar --extract --no-same-owner --no-same-permissions
cd usr

for file in bin/holdgate libexec/holdgate/holdgate-{inspect,oracle-host} \
    lib/holdgate/oracles/{package,command}.so include/holdgate/oracle.h \
    lib/systemd/system/holdgate.service share/holdgate/apparmor/holdgate \
    share/bash-completion/completions/holdgate share/doc/holdgate/copyright; do
    [[ -s $file ]] || fail "/usr/$file is missing"
done

[[ $(dpkg-deb --field "$package" Depends) == *libclamav* ]] || fail "it does not depend on libclamav"
[[ $(dpkg-deb --field "$package" Recommends) == *clamav-freshclam* ]] ||
    fail "it does not recommend clamav-freshclam"

answer=$(bin/holdgate --version) || fail "holdgate does not start"
[[ $answer == "holdgate $version" ]] || fail "the program says that it is $answer, not $version"

commands=$(bin/holdgate --help | sed -nE '/^Commands:/,/^$/ s/^  ([a-z]+( [a-z]+)?)  .*/\1/p')
[[ $commands ]] || fail "holdgate --help lists no commands"
while read -r command; do
    [[ -s share/man/man1/holdgate-${command// /-}.1.gz ]] || fail "$command has no man page"
done <<<"$commands"
