/* What a job finds around it. This runs in init, with every capability of the new namespaces. */
#include "runner/job/init.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "runner/confine/rootfs.h"
#include "runner/confine/rustup.h"
#include "runner/copy.h"
#include "runner/network/client.h"

#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static const char host_name[] = "sandbox";

static const struct pair made_up_files[] = {
    {"/etc/passwd", "job:x:1000:1000:job:/tmp/home:/bin/sh\n"
                    "nobody:x:65534:65534:nobody:/nonexistent:/bin/false\n"},
    {"/etc/group", "job:x:1000:\nnogroup:x:65534:\n"},
    {"/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n"},
    {"/etc/hostname", "sandbox\n"},
    {"/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n"},
};

static const struct pair device_links[] = {
    {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/ptmx", "pts/ptmx"},
};

/* The three writable folders are parts of one tmpfs, so that they share its limits. */
static const struct pair scratch_parts[] = {
    {"/.scratch/out", "/out"},
    {"/.scratch/tmp", "/tmp"},
    {"/.scratch/shm", "/dev/shm"},
};

/* Our namespace maps no root, so this keeps our capabilities there until we drop them. */
static bool become_job_user(const struct init_plan *plan, struct error *err)
{
    return ((!plan->drops_groups || setgroups(0, NULL) == 0) &&
            setresgid(JOB_USER_ID, JOB_USER_ID, JOB_USER_ID) == 0 &&
            setresuid(JOB_USER_ID, JOB_USER_ID, JOB_USER_ID) == 0) ||
           error_errno(err, "cannot become the job's user");
}

static int new_mount(const char *type, struct pair first, struct pair second)
{
    struct pair options[] = {first, second};
    return rootfs_new_mount(type, &(struct pairs){.items = options, .count = second.key ? 2 : 1});
}

/* It has a little more room than the limits, so that a full one has gone over them. */
static bool mount_scratch(const struct limits *limits, struct error *err)
{
    enum {
        SPARE_INODES = 64
    };
    AUTO_POOL pool = {0};
    const char *size = pool_format(&pool, "%" PRId64, limits->disk_bytes + sysconf(_SC_PAGESIZE));
    const char *inodes = pool_format(&pool, "%" PRId64, limits->files + SPARE_INODES);
    AUTO_CLOSE int fd =
        new_mount("tmpfs", (struct pair){"size", size}, (struct pair){"nr_inodes", inodes});

    bool ok = fd >= 0 && rootfs_place(fd, "/.scratch");
    for (const struct pair *part = scratch_parts; part < scratch_parts + COUNT_OF(scratch_parts);
         part++) {
        ok = ok && mkdir(part->key, 0755) == 0 && folder_make(AT_FDCWD, part->value, 0755) &&
             mount(part->key, part->value, NULL, MS_BIND, NULL) == 0;
    }
    return (ok && umount2("/.scratch", MNT_DETACH) == 0 && rmdir("/.scratch") == 0 &&
            mkdir("/tmp/home", 0755) == 0) ||
           error_errno(err, "cannot mount the job's scratch space");
}

static bool furnish(const struct job *job, int proc_fd, struct error *err)
{
    AUTO_CLOSE int terminals =
        new_mount("devpts", (struct pair){"ptmxmode", "666"}, (struct pair){"max", "64"});
    bool ok = rootfs_place(proc_fd, "/proc") && terminals >= 0 &&
              rootfs_place(terminals, "/dev/pts") && folder_make(AT_FDCWD, "/etc", 0755);
    for (size_t i = 0; i < COUNT_OF(made_up_files); i++) {
        const struct pair *file = &made_up_files[i];
        ok = ok && file_create(AT_FDCWD, file->key, 0644, file->value, strlen(file->value));
    }
    LIST_EACH(file, &job->files) {
        ok = ok && file_create(AT_FDCWD, file->key, 0644, file->value, strlen(file->value));
    }
    for (size_t i = 0; i < COUNT_OF(device_links); i++) {
        ok = ok && symlink(device_links[i].value, device_links[i].key) == 0;
    }
    return ok || error_errno(err, "cannot set up /proc, /dev and /etc");
}

/*
 * Debian's launcher gives up without this folder, and the host's has API keys. Chromium's own
 * sandbox needs namespaces, which a job may not make.
 */
static bool configure_chromium(const struct job *job, struct error *err)
{
    static const char flags[] = "CHROMIUM_FLAGS=\"$CHROMIUM_FLAGS --no-sandbox\"\n";
    return job->image_root ||
           (folder_make(AT_FDCWD, "/etc/chromium.d", 0755) &&
            file_create(AT_FDCWD, "/etc/chromium.d/holdgate", 0644, flags, strlen(flags))) ||
           error_errno(err, "cannot set up /etc/chromium.d");
}

/*
 * apt, wget and others on GnuTLS read no variable, but only the system's roots. An image may have
 * no place for those, and is then left with the variables.
 */
static void cover_system_roots(const struct job *job)
{
    const char *const places[] = SYSTEM_ROOTS;
    for (size_t i = 0; pairs_get(&job->files, BROKER_CA_PATH) && i < COUNT_OF(places); i++) {
        AUTO_POOL pool = {0};
        struct view view = {0};
        struct error ignored;
        view_add_at(&pool, &view, BROKER_CA_PATH, places[i]);
        if (rootfs_detach(&view, &ignored)) {
            rootfs_attach(&view, &ignored);
        }
        rootfs_release(&view);
    }
}

static bool build_root(struct init_plan *plan, int *ready_fds, struct error *err)
{
    /* The kernel allows a new /proc only while the old one is still in view. */
    int proc_fd = new_mount("proc", (struct pair){"hidepid", "invisible"}, (struct pair){0});
    if (proc_fd < 0) {
        return error_errno(err, "cannot mount /proc");
    }
    ready_fds[READY_PROC] = proc_fd;
    if (!rootfs_enter(err) || !mount_scratch(&plan->job->limits, err) ||
        !furnish(plan->job, proc_fd, err) || !configure_chromium(plan->job, err) ||
        !rootfs_attach(&plan->view, err) ||
        (!plan->job->image_root && !rustup_write_launcher(err))) {
        return false;
    }
    cover_system_roots(plan->job);
    if (!rootfs_seal(err)) {
        return false;
    }
    ready_fds[READY_OUTPUT] = folder_open(AT_FDCWD, "/out");
    return (ready_fds[READY_OUTPUT] >= 0 && chdir("/out") == 0) ||
           error_errno(err, "cannot enter /out");
}

static bool copy_inputs(const struct job *job, struct error *err)
{
    return copy_tree(job->copy_from ? job->copy_from : "/in", &job->inputs_to_copy, err) ||
           error_advise(err, "with copy_inputs, the inputs must fit the disk and files limits");
}

static bool start_loopback(struct error *err)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0 &&
            sethostname(host_name, strlen(host_name)) == 0) ||
           error_errno(err, "cannot set up the loopback interface");
}

/* The socket belongs to the job's network, and the broker accepts on it from outside. */
static bool listen_for_proxy(int *out_fd, struct error *err)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(JOB_PROXY_PORT),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    *out_fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return (*out_fd >= 0 && bind(*out_fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
            listen(*out_fd, SOMAXCONN) == 0) ||
           error_errno(err, "cannot listen for the proxy");
}

bool interior_build(struct init_plan *plan, int *ready_fds, struct error *err)
{
    umask(022);
    /* Paths are opened as the caller, since the job's user may not be able to reach them. */
    bool ok = rootfs_detach(&plan->view, err) && become_job_user(plan, err) &&
              build_root(plan, ready_fds, err) && copy_inputs(plan->job, err) &&
              start_loopback(err) &&
              (!plan->job->wants_proxy || listen_for_proxy(&ready_fds[READY_PROXY], err));
    rootfs_release(&plan->view);
    return ok;
}
