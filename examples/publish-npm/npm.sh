#!/bin/sh
# Publishes the run's one tarball to $REGISTRY, which ends in a slash. Its address is NAME@VERSION.
set -u
verb=$1
set -- "$HOLDGATE_OUT"/*.tgz
tarball=$1
cd "$HOME" || exit 2

# npm reads no settings but these, and fills in the token itself.
cat >.npmrc <<END
registry=$REGISTRY
${REGISTRY#*:}:_authToken=\${NPM_TOKEN}
ignore-scripts=true
update-notifier=false
prefer-online=true
logs-max=0
END
npm() { command npm --prefix "$HOME" "$@"; }

# A package's publishConfig could name another registry, or a proxy that would get the token.
describe() {
    tar -xzOf "$tarball" package/package.json | node -e '
        const fs = require("fs");
        const { name, version, publishConfig = {} } = JSON.parse(fs.readFileSync(0));
        if (Object.keys(publishConfig).some((key) => key !== "access" && key !== "tag")) {
            console.error("its publishConfig may have only access and tag");
            process.exit(1);
        }
        const hash = require("crypto").createHash("sha512").update(fs.readFileSync(process.argv[1]));
        console.log("%s@%s sha512-%s", name, version, hash.digest("base64"));' "$tarball"
}

# Gives 0 if the registry has these very bytes, 1 if it has none or others, or 2.
look() {
    found=$(npm view -- "$address" dist.integrity 2>said) || grep -q 'code E404' said || {
        grep -m1 -v '^npm warn' said >&2
        return 2
    }
    [ "$found" = "$integrity" ] && echo "$address"
}

if [ $# = 1 ] && [ -f "$tarball" ]; then
    described=$(describe) || exit 2
    address=${described% *} integrity=${described##* }
elif [ "$verb" = withdraw ] && expr "${HOLDGATE_ADDRESS-}" : '..*@[0-9]' >/dev/null; then
    # The bytes have expired, but a version is never given to others.
    npm unpublish --force -- "$HOLDGATE_ADDRESS"
    exit
else
    echo "there is not exactly one tarball" >&2
    exit 2
fi

case $verb in
check)
    look
    ;;
publish)
    look && exit
    [ $? = 1 ] || exit 1
    npm publish --loglevel error "$tarball" 2>refusal && echo "$address" && exit
    grep -m1 -v '^npm error code ' refusal >&2
    look && exit
    [ $? = 1 ] && exit 1
    exit 75
    ;;
withdraw)
    look || exit $(($? != 1))
    npm unpublish --force -- "$address"
    ;;
esac
