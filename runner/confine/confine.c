#include "runner/confine/confine.h"

#include "runner/confine/landlock.h"
#include "runner/confine/nobody.h"
#include "runner/confine/rootfs.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool enter_mount_namespace(struct error *err)
{
    struct id_map self = {geteuid(), getegid(), geteuid(), getegid()};
    if (unshare(CLONE_NEWNS) == 0) {
        return true;
    }
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) {
        return error_errno(err, "cannot make a user namespace");
    }
    return user_namespace_map(getpid(), &self, false, err);
}

static bool enter_new_root(struct view *view, struct error *err)
{
    mode_t mask = umask(022); /* anyone may pass through the folders that lead to the view */
    bool ok = rootfs_detach(view, err) && rootfs_enter(err) && rootfs_attach(view, err) &&
              rootfs_seal(err);
    umask(mask);
    rootfs_release(view);
    return ok;
}

static bool enforce_landlock(const struct view *view, struct error *err)
{
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return landlock_enforce(view, err);
}

static bool hide_files(struct view *view, struct error *err)
{
    rlimit_lower(RLIMIT_CORE, 0);
    if (landlock_version() > 0) {
        return enforce_landlock(view, err);
    }
    return (enter_mount_namespace(err) && enter_new_root(view, err)) ||
           error_wrap(err, "the kernel has no Landlock, and namespaces do not work");
}

static bool give_up_rights(bool becomes_nobody, struct error *err)
{
    return (!becomes_nobody || nobody_become(err)) && privileges_drop(err);
}

bool confine_in_folder(struct pool *pool, const char *folder, struct view *view, enum filter filter,
                       struct error *err)
{
    bool becomes_nobody = nobody_is_within_reach() && nobody_give(folder);
    view_add(pool, view, folder, ACCESS_WRITE);
    return hide_files(view, err) &&
           (chdir(folder) == 0 || error_errno(err, "cannot enter %s", folder)) &&
           give_up_rights(becomes_nobody, err) && filter_load(filter, NULL, err);
}

/* An oracle is told absolute paths, and the store on the way to them is closed to other users. */
static bool hide_files_from_nobody(struct view *view, struct error *err)
{
    rlimit_lower(RLIMIT_CORE, 0);
    return enter_new_root(view, err) && (landlock_version() == 0 || enforce_landlock(view, err));
}

bool confine_oracle(const char *folder, struct view *view, int *out_listener, struct error *err)
{
    enum filter filter = landlock_scopes_signals() ? FILTER_ORACLE_WITH_SIGNALS : FILTER_ORACLE;
    bool becomes_nobody =
        nobody_is_within_reach() && unshare(CLONE_NEWNS) == 0 && nobody_give(folder);
    *out_listener = -1;
    if (!(becomes_nobody ? hide_files_from_nobody(view, err) : hide_files(view, err)) ||
        !give_up_rights(becomes_nobody, err)) {
        return false;
    }
    prctl(PR_SET_DUMPABLE, 1); /* or, after a change of user, /proc/self is closed to it */
    /* Only one filter over a process can have a listener. Without ours, chmod merely fails. */
    return filter_load(filter, out_listener, err) || filter_load(filter, NULL, err);
}

bool confine_for_network(struct error *err)
{
    const char *const needs[] = {
        "/etc/resolv.conf", "/etc/hosts",    "/etc/nsswitch.conf",
        "/etc/host.conf",   "/etc/gai.conf", getenv("SSL_CERT_FILE"),
    };
    AUTO_POOL pool = {0};
    struct view view = {0};
    view_add_host_runtime(&pool, &view);
    view_add_devices(&pool, &view);
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (needs[i] && access(needs[i], F_OK) == 0) {
            view_add_mount(&pool, &view, needs[i]);
        }
    }
    return hide_files(&view, err) && privileges_drop(err) && filter_load(FILTER_NETWORK, NULL, err);
}

const char *confinement_name(void)
{
    return landlock_version() > 0 ? "Landlock" : "a mount namespace";
}

void rlimit_lower(int resource, int64_t limit)
{
    struct rlimit current = {0};
    getrlimit((__rlimit_resource_t)resource, &current);
    rlim_t lowered = MIN((rlim_t)limit, current.rlim_max);
    setrlimit((__rlimit_resource_t)resource, &(struct rlimit){lowered, lowered});
}
