#include "runner/job/denials.h"

#include "base/text/text.h"
#include "runner/confine/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>

/* Programs fall back to an older call on ENOSYS, where they would give up on EPERM. */
static const char answered_as_missing[] =
    "unknown io_uring_setup io_uring_enter io_uring_register io_setup userfaultfd memfd_secret "
    "process_madvise seccomp name_to_handle_at keyctl fchmodat2 cachestat map_shadow_stack";

static void count(struct pool *pool, struct receipt *receipt, const char *name)
{
    LIST_EACH(denial, &receipt->denials) {
        if (text_equal(denial->syscall, name)) {
            denial->count++;
            return;
        }
    }
    struct denial first = {name, 1, text_is_one_of(name, syscalls_forbidden_to_jobs)};
    LIST_ADD(pool, &receipt->denials, first);
    LIST_ADD(pool, &receipt->denied_syscalls, name);
}

static int errno_for(const char *name)
{
    if (text_is_one_of(name, answered_as_missing)) {
        return ENOSYS;
    }
    return text_is_one_of(name, "socket socketpair") ? EAFNOSUPPORT : EPERM;
}

void denial_answer(int listener_fd, struct pool *pool, struct receipt *receipt)
{
    struct seccomp_notif call = {0};
    if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
        return; /* the caller has died since */
    }
    size_t number = (size_t)call.data.nr;
    bool is_known = number < syscall_name_count && syscall_names[number];
    const char *name = is_known ? syscall_names[number] : "unknown";
    count(pool, receipt, name);

    struct seccomp_notif_resp answer = {.id = call.id, .error = -errno_for(name)};
    ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
