#include "runner/limits.h"

#include "base/text/units.h"

#include <inttypes.h>
#include <unistd.h>

const char *limit_name(enum limit limit)
{
    static const char *const names[] = {
        "", "wall", "cpu", "memory", "processes", "disk", "files", "log", "open_files",
    };
    return names[limit];
}

static struct short_text count_format(int64_t count)
{
    struct short_text out;
    snprintf(out.text, sizeof(out.text), "%" PRId64, count);
    return out;
}

int64_t limit_value(enum limit limit, const struct limits *limits)
{
    const int64_t values[] = {
        [LIMIT_WALL] = limits->wall_ms,        [LIMIT_CPU] = limits->cpu_ms,
        [LIMIT_MEMORY] = limits->memory_bytes, [LIMIT_PROCESSES] = limits->processes,
        [LIMIT_DISK] = limits->disk_bytes,     [LIMIT_FILES] = limits->files,
        [LIMIT_LOG] = limits->log_bytes,       [LIMIT_OPEN_FILES] = limits->open_files,
    };
    return values[limit];
}

const char *limit_describe(struct pool *pool, enum limit limit, const struct limits *limits)
{
    static struct short_text (*const formats[])(int64_t) = {
        [LIMIT_WALL] = duration_format, [LIMIT_CPU] = duration_format,
        [LIMIT_MEMORY] = size_format,   [LIMIT_PROCESSES] = count_format,
        [LIMIT_DISK] = size_format,     [LIMIT_FILES] = count_format,
        [LIMIT_LOG] = size_format,      [LIMIT_OPEN_FILES] = count_format,
    };
    return pool_format(pool, "%s limit of %s", limit_name(limit),
                       formats[limit](limit_value(limit, limits)).text);
}

static void default_to(int64_t *limit, int64_t value)
{
    *limit = *limit > 0 ? *limit : value;
}

struct limits limits_with_defaults(struct limits limits, int64_t default_wall_ms)
{
    default_to(&limits.wall_ms, default_wall_ms);
    /* Left unset, CPU time is bounded by the wall clock alone. */
    default_to(&limits.cpu_ms,
               MIN(limits.wall_ms, 3650 * DAY_MS) * sysconf(_SC_NPROCESSORS_CONF) + SECOND_MS);
    default_to(&limits.disk_bytes, 2 * GIB);
    /* Scratch files live in memory and are charged to it. */
    default_to(&limits.memory_bytes, 2 * GIB + limits.disk_bytes);
    default_to(&limits.processes, 1024);
    default_to(&limits.files, 200000);
    default_to(&limits.log_bytes, 8 * MIB);
    default_to(&limits.open_files, 4096);
    return limits;
}

enum limit limit_exceeded_by(const struct process_usage *usage, const struct limits *limits)
{
    if (usage->tasks > limits->processes) {
        return LIMIT_PROCESSES;
    }
    if (usage->memory_bytes > limits->memory_bytes) {
        return LIMIT_MEMORY;
    }
    return usage->cpu_ms > limits->cpu_ms ? LIMIT_CPU : LIMIT_NONE;
}
