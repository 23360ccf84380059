#include "runner/confine/filter.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool privileges_drop(struct error *err)
{
    /* This fails at once without CAP_SETPCAP; no_new_privs then keeps the set out of reach. */
    for (int capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;) {
        capability++;
    }
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return (syscall(SYS_capset, &header, none) == 0 &&
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) ||
           error_errno(err, "cannot drop privileges");
}

bool filter_load(enum filter filter, int *out_listener, struct error *err)
{
    unsigned long flags = out_listener ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0;
    long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &compiled_filters[filter]);
    if (result < 0) {
        return error_errno(err, "cannot load the seccomp filter");
    }
    if (out_listener) {
        *out_listener = (int)result;
    }
    return true;
}
