#include "runner/job/denials.h"

#include "base/text/text.h"
#include "runner/confine/filter.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

/* Programs fall back to an older call on ENOSYS, where they would give up on EPERM. */
static const char answered_as_missing[] =
    "unknown io_uring_setup io_uring_enter io_uring_register io_setup userfaultfd memfd_secret "
    "process_madvise seccomp name_to_handle_at keyctl fchmodat2 cachestat map_shadow_stack";

static void count(struct pool *pool, const struct job *job, struct receipt *receipt,
                  const char *name)
{
    LIST_EACH(denial, &receipt->denials) {
        if (text_equal(denial->syscall, name)) {
            denial->count++;
            return;
        }
    }
    bool is_forbidden = text_is_one_of(name, syscalls_forbidden_to_jobs) &&
                        !texts_have(&job->tolerated_calls, name);
    struct denial first = {name, 1, is_forbidden};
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

/*
 * Chromium dies if it cannot give up the capabilities that it never had. The call is not made
 * either way, so a job gains nothing by changing its arguments after we have read them.
 */
static bool asks_for_no_capability(const struct seccomp_notif *call)
{
    static const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3];
    struct __user_cap_data_struct asked[_LINUX_CAPABILITY_U32S_3];
    struct iovec ours = {asked, sizeof(asked)};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the job's memory.
    struct iovec theirs = {(void *)(uintptr_t)call->data.args[1], sizeof(asked)};
    return process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0) == sizeof(asked) &&
           memcmp(asked, none, sizeof(asked)) == 0;
}

void denial_answer(int listener_fd, struct pool *pool, const struct job *job,
                   struct receipt *receipt)
{
    struct seccomp_notif call = {0};
    if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
        return; /* the caller has died since */
    }
    size_t number = (size_t)call.data.nr;
    bool is_known = number < syscall_name_count && syscall_names[number];
    const char *name = is_known ? syscall_names[number] : "unknown";
    struct seccomp_notif_resp answer = {.id = call.id};
    if (!text_equal(name, "capset") || !asks_for_no_capability(&call)) {
        count(pool, job, receipt, name);
        answer.error = -errno_for(name);
    }
    ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
