#include "runner/confine/nobody.h"

#include <errno.h>
#include <ftw.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool nobody_is_within_reach(void)
{
    const uint32_t needed = 1U << CAP_SETUID | 1U << CAP_SETGID | 1U << CAP_CHOWN | 1U << CAP_KILL |
                            1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    return geteuid() == 0 && syscall(SYS_capget, &header, held) == 0 &&
           (held[0].effective & needed) == needed;
}

static int give_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                      UNUSED struct FTW *place)
{
    return lchown(path, NOBODY, NOBODY);
}

bool nobody_give(const char *folder)
{
    enum {
        MOST_OPEN_FOLDERS = 16
    };
    return nftw(folder, give_entry, MOST_OPEN_FOLDERS, FTW_PHYS) == 0;
}

bool nobody_become(struct error *err)
{
    /* A change of user cancels the signal that ends a helper with its parent. */
    int death_signal = 0;
    prctl(PR_GET_PDEATHSIG, &death_signal);
    /* A user namespace may forbid setgroups to everyone in it. */
    bool ok = (setgroups(0, NULL) == 0 || errno == EPERM) &&
              setresgid(NOBODY, NOBODY, NOBODY) == 0 && setresuid(NOBODY, NOBODY, NOBODY) == 0 &&
              prctl(PR_SET_PDEATHSIG, death_signal) == 0;
    return ok || error_errno(err, "cannot stop being root");
}
