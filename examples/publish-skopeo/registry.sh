#!/bin/sh
# Pushes image.tar to $REPOSITORY with its digests unchanged, and tags it with the run's id.
set -u
image=oci-archive:$HOLDGATE_OUT/image.tar
tagged=docker://$REPOSITORY:$HOLDGATE_RUN_ID

# In a file, since anybody on this machine can read a command line.
export REGISTRY_AUTH_FILE="$HOME/auth.json"
printf '{"auths": {"%s": {"auth": "%s"}}}' "${REPOSITORY%%/*}" \
    "$(printf %s "$REGISTRY_USER:$REGISTRY_PASSWORD" | base64 -w0)" >"$REGISTRY_AUTH_FILE"

# Only this run has the tag. Gives 0 and its address, 1 if it is not there, or 2.
look() {
    if skopeo inspect --raw --tls-verify="$TLS_VERIFY" "$tagged" >"$HOME/found" 2>"$HOME/said"; then
        echo "$REPOSITORY@$(skopeo manifest-digest "$HOME/found")"
        return 0
    fi
    grep -Eq '(manifest|name) unknown' "$HOME/said" && return 1
    cat "$HOME/said" >&2
    return 2
}

case $1 in
check)
    look
    ;;
publish)
    look || [ $? = 1 ] || exit 1
    skopeo --insecure-policy --tmpdir "$TMPDIR" copy --quiet --all --preserve-digests \
        --dest-tls-verify="$TLS_VERIFY" "$image" "$tagged"
    look && exit
    [ $? = 1 ] && exit 1
    exit 75
    ;;
withdraw)
    # The image goes with all of its tags.
    look || exit $(($? != 1))
    skopeo delete --tls-verify="$TLS_VERIFY" "$tagged"
    ;;
esac
