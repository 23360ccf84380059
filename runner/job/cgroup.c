#include "runner/job/cgroup.h"

#include "base/os/fd.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "runner/job/delegation.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define LARGEST_PIDS_MAX (4 * 1024 * 1024)

/* The same ideas go by different names in the two versions. Indexed by is_v2. */
static const struct dialect {
    const char *join; /* v1's `tasks` spares the global lock that cgroup.procs takes */
    const char *memory_limit;
    const char *swap_limit;
    const char *memory_peak;
    const char *memory_events;
} dialects[] = {
    {"tasks", "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", "memory.max_usage_in_bytes",
     "memory.oom_control"},
    {"cgroup.procs", "memory.max", "memory.swap.max", "memory.peak", "memory.events"},
};

static bool put_number(const char *group, const char *file, int64_t number)
{
    AUTO_POOL pool = {0};
    return file_put(AT_FDCWD, path_join(&pool, group, file),
                    pool_format(&pool, "%" PRId64, number));
}

/* The number after `key` at the start of a line; "" reads a file that is one number. */
static int64_t read_number(const struct control_group *group, const char *file, const char *key)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER text = {0};
    buffer_add_char(&text, '\n');
    if (!group->path || !file_read(AT_FDCWD, path_join(&pool, group->path, file), 8192, &text)) {
        return NOT_OBSERVED;
    }
    const char *line = strstr(text.bytes, pool_format(&pool, "\n%s", key));
    return line ? strtoll(line + 1 + strlen(key), NULL, 10) : NOT_OBSERVED;
}

/* Our own group in the v1 hierarchy of `controller`, or with "" in the v2 one. */
static const char *own_group(struct pool *pool, const char *membership, const char *controller)
{
    char *lines = pool_text(pool, membership);
    for (char *line = NULL; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line &&
            strstr(pool_format(pool, ",%s,", controllers), pool_format(pool, ",%s,", controller))) {
            return path_normalize(pool, pool_format(pool, CGROUP_ROOT "/%s/%s", controllers, line));
        }
    }
    return NULL;
}

static bool apply_limit(const struct control_group *group, enum controller controller,
                        const struct limits *limits)
{
    const struct dialect *dialect = &dialects[group->is_v2];
    if (controller == CONTROLLER_PIDS) {
        return put_number(group->path, "pids.max", MIN(limits->processes, LARGEST_PIDS_MAX));
    }
    if (controller == CONTROLLER_MEMORY) {
        if (!put_number(group->path, dialect->memory_limit, limits->memory_bytes)) {
            return false;
        }
        /* The file is missing where swap is not accounted. v1 limits memory and swap together. */
        put_number(group->path, dialect->swap_limit, group->is_v2 ? 0 : limits->memory_bytes);
    }
    return true;
}

static struct control_group make_group(struct pool *pool, struct control_group group,
                                       enum controller controller, const struct limits *limits)
{
    bool is_new = mkdir(group.path, 0755) == 0;
    if (apply_limit(&group, controller, limits)) {
        const char *join = path_join(pool, group.path, dialects[group.is_v2].join);
        group.join_fd = open(join, O_WRONLY | O_CLOEXEC);
    }
    if (group.join_fd < 0 && is_new) {
        rmdir(group.path);
    }
    return group.join_fd >= 0 ? group : (struct control_group){.join_fd = -1};
}

/* Moving a process between v2 groups also takes the right to write to their common parent. */
static const char *own_v2_group(struct pool *pool, const char *membership)
{
    const char *own = own_group(pool, membership, "");
    if (own && text_ends_with(own, "/" SIDE_GROUP)) {
        own = path_parent(pool, own); /* cgroup_share has made room there */
    }
    bool is_ours = own && access(CGROUP_ROOT "/cgroup.controllers", F_OK) == 0 &&
                   access(path_join(pool, own, "cgroup.procs"), W_OK) == 0;
    return is_ours ? own : NULL;
}

void cgroup_share(void)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER membership = {0};
    file_read(AT_FDCWD, "/proc/self/cgroup", 64 * 1024, &membership);
    const char *own = own_v2_group(&pool, buffer_text(&membership));
    if (own) {
        delegation_begin(own);
    }
}

void cgroup_create(struct pool *pool, const char *name, const struct limits *limits,
                   struct cgroup *out)
{
    static const char *const v1_names[CONTROLLER_COUNT] = {"memory", "pids", "cpuacct"};
    AUTO_BUFFER membership = {0};
    file_read(AT_FDCWD, "/proc/self/cgroup", 64 * 1024, &membership);

    *out = (struct cgroup){0};
    const char *own_v2 = own_v2_group(pool, buffer_text(&membership));
    if (own_v2 && delegation_begin(own_v2)) {
        out->vacated = own_v2;
    }
    for (enum controller i = 0; i < CONTROLLER_COUNT; i++) {
        const char *own = own_v2 ? own_v2 : own_group(pool, buffer_text(&membership), v1_names[i]);
        struct control_group group = {.is_v2 = own_v2 != NULL, .join_fd = -1};
        if (own) {
            /* With our pid, since another node on this machine may take the same job over. */
            group.path = pool_format(pool, "%s/holdgate-%s-%d", own, name, getpid());
            group = make_group(pool, group, i, limits);
        }
        out->groups[i] = group;
    }
}

bool cgroup_has(const struct cgroup *cgroup, enum controller controller)
{
    return cgroup->groups[controller].path != NULL;
}

bool cgroup_join(const struct cgroup *cgroup)
{
    for (enum controller i = 0; i < CONTROLLER_COUNT; i++) {
        if (cgroup_has(cgroup, i) && !fd_write_all(cgroup->groups[i].join_fd, "0", 1)) {
            return false;
        }
    }
    return true;
}

/* oom_kill also counts kills for want of the host's memory, which are not the job's limit. */
static bool was_killed_at_memory_limit(const struct cgroup *cgroup, int64_t limit)
{
    const struct control_group *memory = &cgroup->groups[CONTROLLER_MEMORY];
    const char *events = dialects[memory->is_v2].memory_events;
    if (read_number(memory, events, "oom_kill ") <= 0) {
        return false;
    }
    if (memory->is_v2) {
        return read_number(memory, events, "oom ") > 0;
    }
    /* v1 has no such event. The charge that failed is not in its peak, and was a few pages. */
    int64_t peak_with_swap = read_number(memory, "memory.memsw.max_usage_in_bytes", "");
    return MAX(cgroup_peak_memory(cgroup), peak_with_swap) > limit - MIB;
}

enum limit cgroup_limit_hit(const struct cgroup *cgroup, const struct limits *limits)
{
    if (was_killed_at_memory_limit(cgroup, limits->memory_bytes)) {
        return LIMIT_MEMORY;
    }
    if (read_number(&cgroup->groups[CONTROLLER_PIDS], "pids.events", "max ") > 0) {
        return LIMIT_PROCESSES;
    }
    return cgroup_cpu_ms(cgroup) > limits->cpu_ms ? LIMIT_CPU : LIMIT_NONE;
}

int64_t cgroup_cpu_ms(const struct cgroup *cgroup)
{
    const struct control_group *cpu = &cgroup->groups[CONTROLLER_CPU];
    int64_t used = cpu->is_v2 ? read_number(cpu, "cpu.stat", "usage_usec ")
                              : read_number(cpu, "cpuacct.usage", "");
    return used == NOT_OBSERVED ? used : used / (cpu->is_v2 ? 1000 : 1000000);
}

int64_t cgroup_peak_memory(const struct cgroup *cgroup)
{
    const struct control_group *memory = &cgroup->groups[CONTROLLER_MEMORY];
    return read_number(memory, dialects[memory->is_v2].memory_peak, "");
}

/* A group stays busy until the last of its processes has quite gone. */
static bool remove_group(const char *path)
{
    for (int tries = 0; rmdir(path) != 0 && errno != ENOENT; tries++) {
        if (errno != EBUSY || tries == 1000) {
            return false;
        }
        poll(NULL, 0, 10);
    }
    return true;
}

bool cgroup_remove(struct cgroup *cgroup, struct error *err)
{
    bool ok = true;
    for (enum controller i = 0; i < CONTROLLER_COUNT; i++) {
        struct control_group *group = &cgroup->groups[i];
        if (group->path) {
            fd_close(&group->join_fd);
            ok = remove_group(group->path) ? ok : error_errno(err, "cannot remove %s", group->path);
        }
    }
    if (cgroup->vacated) {
        delegation_end(cgroup->vacated);
    }
    *cgroup = (struct cgroup){0};
    return ok;
}
