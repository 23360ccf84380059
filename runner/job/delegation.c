#include "runner/job/delegation.h"

#include "base/data/list.h"
#include "base/os/fd.h"
#include "base/text/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_PASSES = 16
};

static struct texts members_of(struct pool *pool, const char *group)
{
    AUTO_BUFFER text = {0};
    struct texts members = {0};
    file_read(AT_FDCWD, path_join(pool, group, "cgroup.procs"), (size_t)MIB, &text);
    char *lines = pool_text(pool, buffer_text(&text));
    for (const char *pid = NULL; (pid = strsep(&lines, "\n")) && *pid;) {
        LIST_ADD(pool, &members, pid);
    }
    return members;
}

/* 0 for a process that has gone, or has no parent in sight. */
static long parent_of(struct pool *pool, long pid)
{
    static const char key[] = "\nPPid:";
    AUTO_BUFFER text = {0};
    file_read(AT_FDCWD, pool_format(pool, "/proc/%ld/status", pid), (size_t)MIB, &text);
    const char *line = strstr(buffer_text(&text), key);
    return line ? strtol(line + strlen(key), NULL, 10) : 0;
}

/* The supervisor may have started helpers by now. */
static bool holds_only_our_family(struct pool *pool, const char *group)
{
    struct texts members = members_of(pool, group);
    LIST_EACH(member, &members) {
        long pid = strtol(*member, NULL, 10);
        while (pid > 0 && pid != getpid()) {
            pid = parent_of(pool, pid);
        }
        if (pid <= 0) {
            return false;
        }
    }
    return members.count > 0;
}

/* One of them may fork before its turn comes, and leave a child for the next pass. */
static void move_everyone(struct pool *pool, const char *from, const char *to)
{
    struct texts members = members_of(pool, from);
    for (int pass = 0; members.count > 0 && pass < MOST_PASSES; pass++) {
        LIST_EACH(member, &members) {
            file_put(AT_FDCWD, path_join(pool, to, "cgroup.procs"), *member);
        }
        members = members_of(pool, from);
    }
}

/* One at a time, since a write that names a controller the group lacks fails as a whole. */
static void switch_controllers(struct pool *pool, const char *group, char sign)
{
    const char *control = path_join(pool, group, "cgroup.subtree_control");
    file_put(AT_FDCWD, control, pool_format(pool, "%cmemory", sign));
    file_put(AT_FDCWD, control, pool_format(pool, "%cpids", sign));
}

bool delegation_begin(const char *group)
{
    AUTO_POOL pool = {0};
    const char *side = path_join(&pool, group, SIDE_GROUP);
    if (!holds_only_our_family(&pool, group) || mkdir(side, 0755) != 0) {
        return false;
    }
    move_everyone(&pool, group, side);
    /* With a process left, +pids would make the group threaded, and its children unusable. */
    if (members_of(&pool, group).count == 0) {
        switch_controllers(&pool, group, '+');
    }
    return true;
}

void delegation_end(const char *group)
{
    AUTO_POOL pool = {0};
    const char *side = path_join(&pool, group, SIDE_GROUP);
    switch_controllers(&pool, group, '-');
    move_everyone(&pool, side, group);
    rmdir(side);
}
