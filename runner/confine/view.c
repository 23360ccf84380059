#include "runner/confine/view.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char host_runtime[] =
    "/{usr,bin,sbin,lib,lib32,lib64,libx32,"
    "etc/{alternatives,ld.so.cache,ld.so.conf,ld.so.conf.d,localtime,timezone,locale.alias,"
    "os-release,debian_version,protocols,services,mime.types,magic,fonts,terminfo,papersize,"
    "ssl/certs,ssl/openssl.cnf,pki/ca-trust,pki/tls/certs,crypto-policies,dpkg/origins,"
    "python3*,java-*,maven/m2.conf,maven/logging,perl,R,matplotlibrc,ImageMagick-*,texmf,groff,"
    "libreoffice}}";

void view_add(struct pool *pool, struct view *view, const char *path, enum access access)
{
    LIST_ADD(pool, view,
             (struct grant){.path = path, .seen_at = path, .access = access, .tree_fd = -1});
}

void view_add_at(struct pool *pool, struct view *view, const char *path, const char *seen_at)
{
    view_add(pool, view, path, ACCESS_READ);
    LIST_LAST(view)->seen_at = seen_at;
}

static const char *read_link(struct pool *pool, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof(target));
    return length > 0 ? pool_bytes(pool, target, (size_t)length) : NULL;
}

/* A link stays a link, so that one in an image is followed inside the sandbox and not out here. */
static void add_keeping_links(struct pool *pool, struct view *view, const char *path,
                              const char *seen_at)
{
    view_add_at(pool, view, path, seen_at);
    LIST_LAST(view)->link_target = read_link(pool, path);
}

void view_add_host_runtime(struct pool *pool, struct view *view)
{
    glob_t found = {0};
    glob(host_runtime, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = pool_text(pool, found.gl_pathv[i]);
        if (access(path, F_OK) == 0) {
            add_keeping_links(pool, view, path, path);
        }
    }
    globfree(&found);
}

static bool leads_to_a_mount(const char *folder, const struct texts *mounts)
{
    LIST_EACH(mount, mounts) {
        if (path_is_within(*mount, folder)) {
            return true;
        }
    }
    return false;
}

static bool is_in_a_home(const char *path)
{
    return path_is_within(path, "/home") || path_is_within(path, "/root");
}

/* The image is read-only, so a folder that must take something more is put together by entries. */
static void add_entries(struct pool *pool, struct view *view, const char *root, const char *folder,
                        const struct texts *mounts)
{
    static const char not_from_image[] =
        "/dev /proc /sys /tmp /in /out /etc/passwd /etc/group /etc/hosts "
        "/etc/hostname /etc/nsswitch.conf /etc/resolv.conf";
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, pool_format(pool, "%s%s", root, folder));
    struct texts names = {0};
    folder_list(pool, fd, &names);
    LIST_EACH(name, &names) {
        const char *seen_at = pool_format(pool, "%s/%s", folder, *name);
        const char *path = pool_format(pool, "%s%s", root, seen_at);
        if (text_is_one_of(seen_at, not_from_image) || texts_have(mounts, seen_at)) {
            continue;
        }
        if (text_equal(seen_at, "/etc") || (leads_to_a_mount(seen_at, mounts) &&
                                            (is_in_a_home(seen_at) || !read_link(pool, path)))) {
            add_entries(pool, view, root, seen_at, mounts);
        } else {
            add_keeping_links(pool, view, path, seen_at);
        }
    }
}

void view_add_image(struct pool *pool, struct view *view, const char *root,
                    const struct texts *mounts)
{
    /* The image's homes must also make way for an interpreter that a mount brings from ours. */
    struct texts covered = {0};
    struct view brought = {0};
    LIST_EACH(mount, mounts) {
        LIST_ADD(pool, &covered, *mount);
        view_add_mount(pool, &brought, *mount);
    }
    LIST_EACH(grant, &brought) {
        if (is_in_a_home(grant->seen_at)) {
            texts_add_once(pool, &covered, grant->seen_at);
        }
    }
    add_entries(pool, view, root, "", &covered);
}

void view_add_devices(struct pool *pool, struct view *view)
{
    static const char *const devices[] = {
        "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
    };
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        view_add(pool, view, devices[i], ACCESS_DEVICE);
    }
}

static void add_unless_seen(struct pool *pool, struct view *view, const char *path)
{
    LIST_EACH(grant, view) {
        if (path_is_within(path, grant->seen_at)) {
            return;
        }
    }
    view_add(pool, view, path, ACCESS_READ);
}

/*
 * Only the interpreter's own bin and lib come along, and only if they look like a Python: the
 * link is in a file of the virtualenv's, and could as well point into a home folder.
 */
static void add_interpreter(struct pool *pool, struct view *view, const char *program)
{
    const char *prefix = path_parent(pool, path_parent(pool, program));
    glob_t found = {0};
    bool is_python = glob(path_join(pool, prefix, "lib/python3*/os.py"), 0, NULL, &found) == 0;
    globfree(&found);
    if (is_python) {
        add_unless_seen(pool, view, path_parent(pool, program));
        add_unless_seen(pool, view, path_join(pool, prefix, "lib"));
    }
}

void view_add_mount(struct pool *pool, struct view *view, const char *path)
{
    add_unless_seen(pool, view, path);
    if (access(path_join(pool, path, "pyvenv.cfg"), F_OK) != 0) {
        return;
    }
    const char *program = path_join(pool, path, "bin/python");
    const char *target = NULL;
    for (int hops = 0; hops < 8 && (target = read_link(pool, program)); hops++) {
        program = path_normalize(pool, path_join(pool, path_parent(pool, program), target));
        add_interpreter(pool, view, program);
    }
}

const char *search_path_before(struct pool *pool, const struct texts *mounts, const char *rest)
{
    struct texts folders = {0};
    LIST_EACH(mount, mounts) {
        const char *bin = text_ends_with(*mount, "/bin") ? *mount : path_join(pool, *mount, "bin");
        if (access(bin, F_OK) == 0) {
            LIST_ADD(pool, &folders, bin);
        }
    }
    LIST_ADD(pool, &folders, rest);
    return texts_join(pool, &folders, ":");
}

const char *search_path_for(struct pool *pool, const struct texts *mounts)
{
    return search_path_before(pool, mounts, USUAL_PATH);
}
