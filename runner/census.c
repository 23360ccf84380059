#include "runner/census.h"

#include "base/os/fd.h"
#include "base/os/folder.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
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

static int64_t fair_share_bytes(struct pool *pool, int proc_fd, const char *pid, int64_t resident)
{
    AUTO_BUFFER text = {0};
    file_read(proc_fd, pool_format(pool, "%s/smaps_rollup", pid), 8192, &text);
    const char *line = strstr(buffer_text(&text), "\nPss:");
    return line ? strtoll(line + strlen("\nPss:"), NULL, 10) * KIB : resident;
}

static struct census count(int proc_fd, pid_t group, bool apportion)
{
    AUTO_POOL pool = {0};
    struct census census = {0};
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
            census.memory_bytes +=
                apportion ? fair_share_bytes(&pool, proc_fd, *pid, resident) : resident;
            census.tasks += columns[STAT_THREADS];
        }
    }
    census.cpu_ms = ticks * SECOND_MS / sysconf(_SC_CLK_TCK);
    return census;
}

struct census census_take(int proc_fd, pid_t group, int64_t memory_limit)
{
    struct census census = count(proc_fd, group, false);
    return census.memory_bytes > memory_limit ? count(proc_fd, group, true) : census;
}
