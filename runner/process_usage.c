#include "runner/process_usage.h"

#include "base/data/map.h"
#include "base/os/fd.h"
#include "base/os/folder.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Columns of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STAT_PARENT = 4,
    STAT_GROUP = 5,
    STAT_USER_TIME = 14,
    STAT_CHILD_SYSTEM_TIME = 17,
    STAT_THREADS = 20,
    STAT_RESIDENT_PAGES = 24,
};

static bool read_stat(struct pool *pool, int proc_fd, const char *pid, int64_t *columns)
{
    AUTO_BUFFER text = {0};
    if (!isdigit((unsigned char)pid[0]) ||
        !file_read(proc_fd, pool_format(pool, "%s/stat", pid), 4096, &text)) {
        return false;
    }
    /* The name may hold anything, so count from its last bracket, and step over the state. */
    char *at = strrchr(buffer_text(&text), ')');
    if (!at || strlen(at) < 4) {
        return false;
    }
    at += 3;
    for (int column = STAT_PARENT; column <= STAT_RESIDENT_PAGES; column++) {
        columns[column] = strtoll(at, &at, 10);
    }
    return true;
}

struct memory {
    int64_t resident_bytes;
    int64_t mapped_shared_bytes; /* among those; known only when they are apportioned */
    int64_t memfd_bytes;
    struct map memfds; /* by inode */
};

static int64_t bytes_after(const char *text, const char *key, int64_t otherwise)
{
    const char *line = strstr(text, key);
    return line ? strtoll(line + strlen(key), NULL, 10) * KIB : otherwise;
}

static void add_fair_share(struct pool *pool, int proc_fd, const char *pid, int64_t resident,
                           struct memory *memory)
{
    AUTO_BUFFER text = {0};
    file_read(proc_fd, pool_format(pool, "%s/smaps_rollup", pid), 8192, &text);
    memory->resident_bytes += bytes_after(buffer_text(&text), "\nPss:", resident);
    memory->mapped_shared_bytes += bytes_after(buffer_text(&text), "\nPss_Shmem:", 0);
}

/* What is written to a memfd takes memory without being resident in any process. */
static void add_memfds(struct pool *pool, int proc_fd, const char *pid, struct memory *memory)
{
    static const char prefix[] = "/memfd:";
    AUTO_CLOSE int fd = folder_open(proc_fd, pool_format(pool, "%s/fd", pid));
    struct texts names = {0};
    folder_list(pool, fd, &names);
    LIST_EACH(name, &names) {
        char target[sizeof(prefix)] = "";
        struct stat status;
        if (readlinkat(fd, *name, target, strlen(prefix)) < 0 || strcmp(target, prefix) != 0 ||
            fstatat(fd, *name, &status, 0) != 0) {
            continue;
        }
        const char *inode = pool_format(pool, "%ju", (uintmax_t)status.st_ino);
        if (!map_get(&memory->memfds, inode)) {
            map_put(pool, &memory->memfds, inode, inode);
            memory->memfd_bytes += status.st_blocks * S_BLKSIZE;
        }
    }
}

static struct process_usage count(int proc_fd, pid_t group, bool apportion)
{
    AUTO_POOL pool = {0};
    struct process_usage usage = {0};
    struct memory memory = {0};
    struct texts names = {0};
    int64_t ticks = 0;
    folder_list(&pool, proc_fd, &names);
    LIST_EACH(pid, &names) {
        int64_t columns[STAT_RESIDENT_PAGES + 1];
        if (!read_stat(&pool, proc_fd, *pid, columns) || (group && columns[STAT_GROUP] != group)) {
            continue;
        }
        for (int column = STAT_USER_TIME; column <= STAT_CHILD_SYSTEM_TIME; column++) {
            ticks += columns[column];
        }
        if (strcmp(*pid, "1") != 0) {
            int64_t resident = columns[STAT_RESIDENT_PAGES] * sysconf(_SC_PAGESIZE);
            if (apportion) {
                add_fair_share(&pool, proc_fd, *pid, resident, &memory);
            } else {
                memory.resident_bytes += resident;
            }
            add_memfds(&pool, proc_fd, *pid, &memory);
            usage.tasks += columns[STAT_THREADS];
        }
    }
    /* A memfd may be mapped too, and must not count twice. */
    usage.memory_bytes =
        memory.resident_bytes + MAX(0, memory.memfd_bytes - memory.mapped_shared_bytes);
    usage.cpu_ms = ticks * SECOND_MS / sysconf(_SC_CLK_TCK);
    return usage;
}

struct process_usage process_usage_read(int proc_fd, pid_t group, int64_t memory_limit)
{
    struct process_usage usage = count(proc_fd, group, false);
    return usage.memory_bytes > memory_limit ? count(proc_fd, group, true) : usage;
}
