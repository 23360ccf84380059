#include "runner/confine/rustup.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <stdlib.h>
#include <unistd.h>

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

static void add_link(struct pool *pool, struct view *view, const char *name, const char *target)
{
    view_add(pool, view, path_join(pool, RUSTUP_SEEN_AT, name), ACCESS_READ);
    LIST_LAST(view)->link_target = target;
}

bool view_add_rustup(struct pool *pool, struct view *view)
{
    const char *toolchains = find(pool, "RUSTUP_HOME", ".rustup", "toolchains");
    const char *settings = find(pool, "RUSTUP_HOME", ".rustup", "settings.toml");
    const char *program = find(pool, "CARGO_HOME", ".cargo", "bin/rustup");
    if (!toolchains || !settings) {
        return false;
    }
    view_add_at(pool, view, toolchains, RUSTUP_SEEN_AT "/toolchains");
    view_add_at(pool, view, settings, RUSTUP_SEEN_AT "/settings.toml");
    add_link(pool, view, "update-hashes",
             "/tmp"); /* it insists on the folder, and leaves it alone */
    if (program) {    /* a distribution's rustup is in /usr, with its proxies */
        view_add_at(pool, view, program, RUSTUP_SEEN_AT "/bin/rustup");
        for (size_t i = 0; i < COUNT_OF(proxies); i++) {
            add_link(pool, view, path_join(pool, "bin", proxies[i]), "rustup");
        }
    }
    return true;
}
