#include "runner/filters/profiles.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

// clang-format off
#define ALLOW SCMP_ACT_ALLOW
#define REFUSE SCMP_ACT_ERRNO(EPERM)
#define PRETEND SCMP_ACT_ERRNO(0)
#define REPORT SCMP_ACT_NOTIFY
/* The kernel reads only the low half of an int argument, so that is all we may compare. */
#define IS(arg, value) {arg, SCMP_CMP_MASKED_EQ, 0xffffffff, (uint32_t)(value)}
#define BITS(arg, mask, value) {arg, SCMP_CMP_MASKED_EQ, mask, value}

#define NEW_NAMESPACES (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | \
                        CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET)

/* Computing, and using the files that the process can see. */
static const struct syscall_rule basics[] = {
    {"brk mmap munmap mremap mprotect madvise futex set_robust_list rseq membarrier exit exit_group "
     "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall sched_yield "
     "sched_getaffinity getcpu getpid gettid getppid getuid geteuid getgid getegid getrandom uname "
     "sysinfo getrusage times getrlimit clock_gettime clock_getres clock_nanosleep nanosleep time "
     "gettimeofday", ALLOW},
    {"read readv pread64 preadv write writev pwrite64 pwritev lseek close dup dup2 dup3 fcntl pipe "
     "pipe2 poll ppoll open openat stat lstat fstat newfstatat statx access faccessat faccessat2 "
     "readlink readlinkat getdents getdents64 getcwd mkdir mkdirat rmdir unlink unlinkat rename "
     "renameat ftruncate umask sendmsg recvmsg", ALLOW},
    {0},
};

/* What ordinary programs need besides, and which reaches no process but their own children. */
static const struct syscall_rule programs[] = {
    {"execve execveat fork vfork wait4 waitid arch_prctl set_tid_address prctl capget getgroups "
     "getresuid getresgid getpgid getpgrp getsid getpriority setrlimit sched_getparam "
     "sched_getscheduler sched_getattr sched_get_priority_max sched_get_priority_min "
     "sched_rr_get_interval ioprio_get setuid setgid setreuid setregid setresuid setresgid setfsuid "
     "setfsgid", ALLOW},
    {"clone", ALLOW, {BITS(0, NEW_NAMESPACES, 0)}},
    {"mlock mlock2 munlock mlockall munlockall msync mincore memfd_create get_mempolicy "
     "set_mempolicy mbind pkey_alloc pkey_free pkey_mprotect futex_waitv", ALLOW},
    {"alarm pause getitimer setitimer timer_create timer_delete timer_gettime timer_settime "
     "timer_getoverrun timerfd_create timerfd_gettime timerfd_settime rt_sigpending rt_sigsuspend "
     "rt_sigtimedwait signalfd signalfd4 eventfd eventfd2 select pselect6 epoll_create "
     "epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2", ALLOW},
    {"chdir fchdir creat close_range link linkat symlink symlinkat renameat2 mknod mknodat flock "
     "fsync fdatasync sync_file_range fadvise64 readahead fallocate statfs fstatfs preadv2 pwritev2 "
     "sendfile splice tee copy_file_range getxattr lgetxattr fgetxattr listxattr llistxattr "
     "flistxattr", ALLOW},
    {"sendto recvfrom sendmmsg recvmmsg shutdown getsockname getpeername getsockopt setsockopt",
     ALLOW},
    {0},
};

#define SIGNAL_CALLS "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_open pidfd_send_signal"
#define MODE_CALLS "chmod fchmod fchmodat"
#define OWNER_AND_TIME_CALLS "chown fchown lchown fchownat utime utimes utimensat futimesat"
#define METADATA_CALLS MODE_CALLS " " OWNER_AND_TIME_CALLS
#define XATTR_CALLS "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"

/* Safe only inside namespaces of one's own. */
static const struct syscall_rule job_rules[] = {
    {SIGNAL_CALLS " " METADATA_CALLS " " XATTR_CALLS, ALLOW},
    {"ioctl truncate openat2 setsid setpgid setpriority prlimit64 sched_setaffinity sched_setparam "
     "sched_setscheduler ioprio_set get_robust_list inotify_init inotify_init1 inotify_add_watch "
     "inotify_rm_watch landlock_create_ruleset landlock_add_rule landlock_restrict_self", ALLOW},
    {"shmget shmat shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open "
     "mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr", ALLOW},
    {"bind listen accept accept4 connect", ALLOW},
    {"socket socketpair", ALLOW, {IS(0, AF_UNIX)}},
    {"socket", ALLOW, {IS(0, AF_INET)}},
    {"socket", ALLOW, {IS(0, AF_INET6)}},
    {"socket", ALLOW, {IS(0, AF_NETLINK), IS(2, NETLINK_ROUTE)}}, /* getifaddrs */
    {"personality", ALLOW, {IS(0, 0xffffffff)}}, /* only asks */
    {"personality", ALLOW, {BITS(0, 0xfffbffff, 0)}}, /* sanitizers turn off ASLR */
    {"sync syncfs", PRETEND}, /* nothing that it can write is on a disk */
    /* Its flags are behind a pointer. glibc falls back to clone, for every thread it starts. */
    {"clone3", SCMP_ACT_ERRNO(ENOSYS)},
    {0},
};

static const struct syscall_rule job_exceptions[] = {
    {"ioctl", REPORT, {IS(1, TIOCSTI)}},
    {"ioctl", REPORT, {IS(1, TIOCLINUX)}},
    /* A filter of the job's own could hide denials from us. */
    {"prctl", REPORT, {IS(0, PR_SET_SECCOMP)}},
    /* Process 1 is ours, and must stay able to stop the job and report on it. */
    {"prlimit64", REPORT, {IS(0, 1)}},
    {"setpriority ioprio_set", REPORT, {IS(1, 1)}},
    {"sched_setaffinity sched_setparam sched_setscheduler", REPORT, {IS(0, 1)}},
    {0},
};

/* Landlock does not cover these: without namespaces they would reach other files and processes. */
static const struct syscall_rule helper_exceptions[] = {
    {"open", REFUSE, {BITS(1, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC)}},
    {"open", REFUSE, {BITS(1, O_ACCMODE, O_ACCMODE)}},
    {"openat", REFUSE, {BITS(2, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC)}},
    {"openat", REFUSE, {BITS(2, O_ACCMODE, O_ACCMODE)}},
    {"fcntl", REFUSE, {IS(1, F_SETOWN)}},
    {"fcntl", REFUSE, {IS(1, F_SETOWN_EX)}},
    {"fcntl", REFUSE, {IS(1, F_SETLEASE)}},
    {0},
};

static const struct syscall_rule helper_rules[] = {
    {"prlimit64", ALLOW, {IS(0, 0)}},
    {"ioctl", ALLOW, {IS(1, TCGETS)}},
    {"ioctl", ALLOW, {IS(1, TIOCGWINSZ)}},
    {"ioctl", ALLOW, {IS(1, FIONREAD)}},
    {"ioctl", ALLOW, {IS(1, FIONBIO)}},
    {"ioctl", ALLOW, {IS(1, FIOCLEX)}},
    {"ioctl", ALLOW, {IS(1, FIONCLEX)}},
    {"ptrace truncate setsid setpgid", REFUSE},
    {XATTR_CALLS, SCMP_ACT_ERRNO(ENOTSUP)},
    {0},
};

static const struct syscall_rule no_network[] = {{"socket connect bind", REFUSE}, {0}};

static const struct syscall_rule network_rules[] = {
    {"socket", ALLOW, {IS(0, AF_INET)}},
    {"socket", ALLOW, {IS(0, AF_INET6)}},
    {"socketpair", ALLOW, {IS(0, AF_UNIX), BITS(1, 0xf, SOCK_STREAM)}},
    {"connect accept accept4 sendto recvfrom sendmmsg shutdown getsockname getpeername getsockopt "
     "setsockopt eventfd2 select pselect6", ALLOW},
    {0},
};

static const struct syscall_rule unpacker_rules[] = {
    {"link linkat symlink symlinkat chdir", ALLOW},
    {"fchmodat", PRETEND}, /* tree_remove unlocks folders, and none here is locked */
    {"utimensat", ALLOW, {{1, SCMP_CMP_EQ, 0}}}, /* by descriptor only */
    {0},
};

static const struct syscall_rule worker_rules[] = {
    {"clone", ALLOW, {BITS(0, CLONE_THREAD | NEW_NAMESPACES, CLONE_THREAD)}},
    {METADATA_CALLS, PRETEND}, /* libclamav calls chmod as it tidies up */
    {0},
};

static const struct syscall_rule oracle_rules[] = {
    /* Copying tools give up if these fail, so they succeed and do nothing. */
    {OWNER_AND_TIME_CALLS, PRETEND},
    {MODE_CALLS, REPORT}, /* the host does these for it, inside its scratch folder */
    /* Not datagrams, which could be sent to any socket on the host by its name. */
    {"socketpair", ALLOW, {IS(0, AF_UNIX), BITS(1, 0xf, SOCK_STREAM)}},
    {"socketpair", ALLOW, {IS(0, AF_UNIX), BITS(1, 0xf, SOCK_SEQPACKET)}},
    {"sched_setaffinity", ALLOW, {IS(0, 0)}},
    {0},
};

static const struct syscall_rule signals_allowed[] = {{SIGNAL_CALLS, ALLOW}, {0}};
static const struct syscall_rule signals_refused[] = {{SIGNAL_CALLS, REFUSE}, {0}};

const struct profile profiles[FILTER_COUNT] = {
    [FILTER_JOB] = {REPORT, {job_exceptions}, {basics, programs, job_rules}},
    [FILTER_WORKER] = {SCMP_ACT_ERRNO(ENOSYS), {helper_exceptions},
                       {basics, helper_rules, worker_rules, no_network, signals_refused}},
    [FILTER_NETWORK] = {SCMP_ACT_ERRNO(ENOSYS), {helper_exceptions},
                        {basics, helper_rules, worker_rules, network_rules, signals_refused}},
    [FILTER_UNPACKER] = {SCMP_ACT_ERRNO(ENOSYS), {helper_exceptions},
                         {basics, helper_rules, unpacker_rules, no_network, signals_refused}},
    [FILTER_ORACLE] = {SCMP_ACT_ERRNO(ENOSYS), {helper_exceptions},
                       {basics, programs, helper_rules, oracle_rules, no_network, signals_refused}},
    [FILTER_ORACLE_WITH_SIGNALS] = {SCMP_ACT_ERRNO(ENOSYS), {helper_exceptions},
                                    {basics, programs, helper_rules, oracle_rules, no_network,
                                     signals_allowed}},
};

const char forbidden_syscalls[] =
    "ptrace process_vm_writev pidfd_getfd mount umount2 pivot_root chroot fsopen fsmount fsconfig "
    "fspick move_mount open_tree mount_setattr unshare setns clone bpf init_module finit_module "
    "delete_module kexec_load kexec_file_load reboot swapon swapoff acct quotactl iopl ioperm "
    "settimeofday clock_settime sethostname setdomainname open_by_handle_at add_key request_key "
    "ioctl vhangup";
// clang-format on
