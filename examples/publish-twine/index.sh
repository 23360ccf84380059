#!/bin/sh
# Uploads the run's wheels and sdists. $PROJECT_PAGE is the page from which pip learns their digests.
set -u

# Gives 0 if the index has them all, 1 if it has none, 3 if it has some, or 2.
look() {
    case $(curl --silent --show-error --location --header 'Cache-Control: no-cache' \
        --output "$HOME/page" --write-out '%{http_code}' "$PROJECT_PAGE") in
    200 | 404) ;;
    *) echo "cannot read $PROJECT_PAGE" >&2 && return 2 ;;
    esac
    there=0 missing=0
    for file in "$HOLDGATE_OUT"/*; do
        [ -f "$file" ] || return 2
        if is_listed "$file"; then there=$((there + 1)); else missing=$((missing + 1)); fi
    done
    [ $missing = 0 ] && echo "$PROJECT_PAGE" && return 0
    [ $there = 0 ] && return 1
    echo "the index has $there of the files, and lacks $missing" >&2
    return 3
}

is_listed() { grep -qs "#sha256=$(sha256sum <"$1" | cut -c1-64)" "$HOME/page"; }

upload_missing() {
    for file in "$HOLDGATE_OUT"/*; do
        is_listed "$file" || twine upload --non-interactive --disable-progress-bar "$file" >&2 || return
    done
}

case $1 in
check)
    look
    ;;
publish)
    look && exit
    [ $? = 2 ] && exit 1
    upload_missing && echo "$PROJECT_PAGE" && exit
    look && exit
    [ $? = 1 ] && exit 1
    exit 75
    ;;
esac
