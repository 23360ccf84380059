#include "runner/confine/confine.h"

#include "runner/confine/landlock.h"
#include "runner/confine/rootfs.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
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
    bool ok = enter_mount_namespace(err) && rootfs_detach(view, err) && rootfs_enter(err) &&
              rootfs_attach(view, err) && rootfs_seal(err);
    rootfs_release(view);
    return ok || error_wrap(err, "the kernel has no Landlock, and namespaces do not work");
}

static bool hide_files(struct view *view, struct error *err)
{
    rlimit_lower(RLIMIT_CORE, 0);
    return landlock_version() > 0 ? privileges_drop(err) && landlock_enforce(view, err)
                                  : enter_new_root(view, err) && privileges_drop(err);
}

bool confine_self(struct view *view, enum filter filter, struct error *err)
{
    return hide_files(view, err) && filter_load(filter, NULL, err);
}

bool confine_oracle(struct view *view, int *out_listener, struct error *err)
{
    enum filter filter = landlock_scopes_signals() ? FILTER_ORACLE_WITH_SIGNALS : FILTER_ORACLE;
    *out_listener = -1;
    /* Only one filter over a process can have a listener. Without ours, chmod merely fails. */
    return hide_files(view, err) &&
           (filter_load(filter, out_listener, err) || filter_load(filter, NULL, err));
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
    return confine_self(&view, FILTER_NETWORK, err);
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
