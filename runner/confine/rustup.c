#include "runner/confine/rustup.h"

#include "base/os/fd.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEEN_AT "/run/rustup"

/* Were RUSTUP_HOME set for the whole job, it could not install a toolchain of its own. */
static const char launcher[] =
    "#!/bin/sh\n"
    "for own in \"$HOME\"/.rustup/toolchains/*; do :; done\n"
    "[ -e \"$own\" ] || export RUSTUP_HOME=\"${RUSTUP_HOME:-" SEEN_AT "}\"\n"
    "exec " SEEN_AT "/proxies/\"${0##*/}\" \"$@\"\n";

static const char *const proxies[] = {"cargo", "cargo-clippy", "cargo-fmt", "clippy-driver",
                                      "rustc", "rustdoc",      "rustfmt"};

/* A readable file in the folder that `variable` names, by default `usual` at home. Or NULL. */
static const char *find(struct pool *pool, const char *variable, const char *usual,
                        const char *name)
{
    const char *home = getenv("HOME");
    const char *folder = getenv(variable);
    if (text_is_blank(folder)) {
        folder = path_join(pool, home ? home : "", usual);
    }
    const char *path = path_join(pool, folder, name);
    return path[0] == '/' && access(path, R_OK) == 0 ? path : NULL;
}

static void add_link(struct pool *pool, struct view *view, const char *folder, const char *name,
                     const char *target)
{
    view_add(pool, view, path_join(pool, folder, name), ACCESS_READ);
    LIST_LAST(view)->link_target = target;
}

const char *view_add_rustup(struct pool *pool, struct view *view)
{
    char packaged[PATH_MAX];
    bool is_packaged = realpath("/usr/bin/cargo", packaged) && text_ends_with(packaged, "/rustup");
    const char *program =
        is_packaged ? pool_text(pool, packaged) : find(pool, "CARGO_HOME", ".cargo", "bin/rustup");
    const char *toolchains = find(pool, "RUSTUP_HOME", ".rustup", "toolchains");
    const char *settings = find(pool, "RUSTUP_HOME", ".rustup", "settings.toml");
    if (!program || !toolchains || !settings) {
        return USUAL_PATH;
    }
    view_add_at(pool, view, toolchains, SEEN_AT "/toolchains");
    view_add_at(pool, view, settings, SEEN_AT "/settings.toml");
    view_add_at(pool, view, program, SEEN_AT "/proxies/rustup");
    /* It insists on this folder, and leaves it alone. */
    add_link(pool, view, SEEN_AT, "update-hashes", "/tmp");
    for (size_t i = 0; i < COUNT_OF(proxies); i++) {
        add_link(pool, view, SEEN_AT "/proxies", proxies[i], "rustup");
        add_link(pool, view, SEEN_AT "/bin", proxies[i], "../launcher");
    }
    /*
     * A real cargo in /usr keeps its place, but a distribution's proxies would find no toolchain.
     */
    return is_packaged ? SEEN_AT "/bin:" USUAL_PATH : USUAL_PATH ":" SEEN_AT "/bin";
}

bool rustup_write_launcher(struct error *err)
{
    return access(SEEN_AT "/proxies", F_OK) != 0 ||
           file_create(AT_FDCWD, SEEN_AT "/launcher", 0755, launcher, strlen(launcher)) ||
           error_errno(err, "cannot set up " SEEN_AT);
}
