/*
 * The Holdgate oracle interface. C99 or C++; there is nothing to link.
 *
 * An oracle is a shared object that says whether an artifact is right:
 *
 *     #include <holdgate/oracle.h>
 *
 *     static holdgate_verdict check(const holdgate_call *call)
 *     {
 *         const holdgate_file *file = call->subjects->items[0];
 *         return file->size > 0 ? HOLDGATE_PASS : holdgate_fail(call, file, 0, "it is empty");
 *     }
 *
 *     HOLDGATE_ORACLE = {HOLDGATE_ORACLE_HEAD, "not-empty", "1.0", "Has bytes", check, NULL, NULL};
 *
 * Each call is a confined process of its own, with no network. It starts in a writable scratch
 * folder that holds the oracle's `files`, and it can read the system's libraries and the files
 * listed in the call. A crash, a hang or a stray return value is UNKNOWN, never PASS.
 *
 * Compatibility: structs only grow at the end, and a plugin built against any released version of
 * this header keeps loading. No memory changes owner: what the host hands over lasts until the
 * callback returns, and the host copies what it is given.
 */
#ifndef HOLDGATE_ORACLE_H
#define HOLDGATE_ORACLE_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HOLDGATE_ORACLE_ABI 1u

/* PASS, FAIL and NOTE are values that neither `return 1` nor `return -1` can hit. */
typedef uint32_t holdgate_verdict;
#define HOLDGATE_UNKNOWN 0u
#define HOLDGATE_PASS 0x50415353u
#define HOLDGATE_FAIL 0x4641494cu
#define HOLDGATE_NOTE 0x4e4f5445u /* for findings only; blocks nothing */

#define HOLDGATE_NULL 0u
#define HOLDGATE_BOOLEAN 1u
#define HOLDGATE_NUMBER 2u
#define HOLDGATE_STRING 3u
#define HOLDGATE_LIST 4u
#define HOLDGATE_MAP 5u

/* A piece of the configuration or of the receipt. */
typedef struct holdgate_value {
    uint32_t kind;    /* HOLDGATE_NULL ... HOLDGATE_MAP */
    const char *key;  /* its key, if it is in a map; otherwise NULL */
    const char *text; /* as written (1.10 stays "1.10"), "true" or "false"; NULL for other kinds */
    const char *json; /* all of this value, as JSON */
    size_t count;     /* of a list or map */
    const struct holdgate_value *const *items;
} holdgate_value;

/*
 * A file, read-only. A link to a file is listed as those bytes under the link's name. Folders, and
 * links that lead to no file, are in no list.
 */
typedef struct holdgate_file {
    const char *name;       /* relative, as the report shows it; not always UTF-8 */
    const char *path;       /* absolute, for libraries that want to open it themselves */
    const char *sha256;     /* lower-case hex */
    const char *media_type; /* as Holdgate identified it, or NULL */
    uint64_t size;
    int64_t modified_ms;     /* when the original was last written, since 1970; 0 if not known */
    const char *link_target; /* NULL unless it is a link */

    /* These two need HOLDGATE_CALL_HAS(call, last_release). */
    uint32_t is_executable;
    /* For an artifact: its like in the last release, under a name that may differ by a version. */
    const struct holdgate_file *before;
} holdgate_file;

/* In strcmp order of their names. */
typedef struct holdgate_files {
    size_t count;
    const holdgate_file *const *items;
} holdgate_files;

/* How a program ended, and what it left. The plugin makes room for it, so it never grows. */
typedef struct holdgate_process {
    int wait_status; /* as waitpid gives it */
    int stdout_fd;   /* these two are the caller's to close */
    int stderr_fd;
    const char *kept;    /* the folder that has the files which were to be kept */
    const char *problem; /* with an errno, the reason in words; or NULL */
} holdgate_process;

/* Everything that a callback is given. No pointer in it is NULL. */
typedef struct holdgate_call holdgate_call;
struct holdgate_call {
    uint32_t struct_size; /* see HOLDGATE_CALL_HAS */
    uint32_t abi;

    const holdgate_value *config;    /* the policy's `with`: a map, perhaps empty */
    const holdgate_value *receipt;   /* as in the JSON report */
    const holdgate_files *subjects;  /* what to judge: one file, or one or more with `scope: all` */
    const holdgate_files *artifacts; /* all of the run's files that no verifier failed */
    const holdgate_files *inputs;
    const holdgate_files *files; /* the policy's `files`, and those that options name */

    /* A new seekable descriptor for the caller to close, or -1 with errno set. */
    int (*open_file)(const holdgate_call *call, const holdgate_file *file);
    /*
     * Reports what is wrong, and where. `file` may be NULL and `line` 0. `rule` is a short word
     * such as "mismatch", or NULL. A FAIL or UNKNOWN finding holds the run whatever the callback
     * returns.
     */
    void (*add_finding)(const holdgate_call *call, holdgate_verdict verdict, const char *rule,
                        const holdgate_file *file, uint64_t line, const char *message);
    /*
     * Records a fact that the verdict rests on, such as "rows" = "1200". Under the key
     * "not_covered" it says what a PASS does not show, and the report lists that.
     */
    void (*add_evidence)(const holdgate_call *call, const char *key, const char *value);
    /* Adds a line to the verification's log. Standard output and error go there too. */
    void (*add_log)(const holdgate_call *call, const char *line);
    /*
     * Says that the verdict also holds for an artifact that is not a subject, such as a list of
     * checksums. It counts where the policy names no oracle for that artifact.
     */
    void (*also_covers)(const holdgate_call *call, const holdgate_file *artifact);

    /* When the artifacts were taken in, since 1970. Judge age by it: runs are checked again. */
    int64_t taken_ms;

    /* A list of texts: the copied inputs that the job removed. */
    const holdgate_value *deleted;
    /*
     * The artifacts of the policy's last release, and that run's id. They are empty if there is
     * none, and unless `validate` has called want_last_release.
     */
    const holdgate_files *last_release;
    const char *last_release_id;
    void (*want_last_release)(const holdgate_call *call);
    /*
     * Runs a program in a sandbox like a job's, with the oracle's image, limits and network rules.
     * It starts in a new folder that holds the oracle's `files`. `keep` has globs for the files in
     * there to hand back; both lists end with NULL. Returns 0 or an errno, which is ENOSYS where no
     * sandbox can be made: the oracle may then start the program itself, in its own confinement.
     */
    int (*run_program)(const holdgate_call *call, const char *const *argv, const char *const *keep,
                       holdgate_process *out);
    /*
     * Keeps a regular file as evidence, under a relative name, if it passes the verifiers. A call
     * can attach 100 files, of 256 MiB in all. Returns 0 or an errno.
     */
    int (*attach)(const holdgate_call *call, const char *name, int fd);
};

/*
 * Whether the host is new enough to have a member that a later header added. The call grows
 * whenever a file or a value does, so this answers for their new members too.
 */
#define HOLDGATE_CALL_HAS(call, member) ((call)->struct_size > offsetof(holdgate_call, member))

#define HOLDGATE_OPTION_REQUIRED 1u
/* Its text, or each text of its list, names a file beside the policy, which joins call->files. */
#define HOLDGATE_OPTION_FILE 2u
/* The same for each text that is the relative name of such a file; other texts are left alone. */
#define HOLDGATE_OPTION_MAYBE_FILE 4u

/* A key under `with`. Options come in an array, so this is the one struct that never grows. */
typedef struct holdgate_option {
    const char *name;
    uint32_t flags;
    const char *help;
} holdgate_option;

/* What a plugin exports. Everything after `abi` may be NULL, except `check`. */
typedef struct holdgate_oracle {
    uint32_t struct_size;
    uint32_t abi;
    const char *name;
    const char *version;
    const char *summary;

    holdgate_verdict (*check)(const holdgate_call *call);

    /* Ends with a NULL name. Any other key under `with` is an error in the policy. */
    const holdgate_option *options;
    /*
     * Called before the job starts, with only `config` and `files` filled. FAIL makes the policy
     * invalid, with the first finding as the reason.
     */
    holdgate_verdict (*validate)(const holdgate_call *call);
} holdgate_oracle;

__attribute__((visibility("default"))) extern const holdgate_oracle holdgate_oracle_descriptor;

/* HOLDGATE_ORACLE = {HOLDGATE_ORACLE_HEAD, name, version, summary, check, options, validate}; */
#define HOLDGATE_ORACLE const holdgate_oracle holdgate_oracle_descriptor
#define HOLDGATE_ORACLE_HEAD (uint32_t)sizeof(holdgate_oracle), HOLDGATE_ORACLE_ABI

/* The rest is convenience. It is compiled into the plugin, and is no part of the ABI. */

/* A map's value for `key`, or NULL. `map` may be NULL, so that calls can be chained. */
static inline const holdgate_value *holdgate_get(const holdgate_value *map, const char *key)
{
    for (size_t i = 0; map && map->kind == HOLDGATE_MAP && i < map->count; i++) {
        if (strcmp(map->items[i]->key, key) == 0) {
            return map->items[i];
        }
    }
    return NULL;
}

/* The text of a map's value for `key`, or `fallback`. */
static inline const char *holdgate_text(const holdgate_value *map, const char *key,
                                        const char *fallback)
{
    const holdgate_value *value = holdgate_get(map, key);
    return value && value->text ? value->text : fallback;
}

/* These two read a single value as a list of one, and NULL or null as an empty list. */
static inline size_t holdgate_count(const holdgate_value *value)
{
    if (!value || value->kind == HOLDGATE_NULL) {
        return 0;
    }
    return value->kind == HOLDGATE_LIST ? value->count : 1;
}

static inline const holdgate_value *holdgate_item(const holdgate_value *value, size_t index)
{
    return value->kind == HOLDGATE_LIST ? value->items[index] : value;
}

/* The file of that name, or NULL. One of call->files goes by its name as the policy wrote it. */
static inline const holdgate_file *holdgate_find(const holdgate_files *files, const char *name)
{
    for (size_t i = 0; name && i < files->count; i++) {
        if (strcmp(files->items[i]->name, name) == 0) {
            return files->items[i];
        }
    }
    return NULL;
}

/* Adds a finding with a printf message, and returns its verdict. */
__attribute__((format(printf, 6, 7))) static inline holdgate_verdict
holdgate_report(const holdgate_call *call, holdgate_verdict verdict, const char *rule,
                const holdgate_file *file, uint64_t line, const char *format, ...)
{
    char message[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    call->add_finding(call, verdict, rule, file, line, message);
    return verdict;
}

/* return holdgate_fail(call, file, line, format, ...); */
#define holdgate_fail(call, ...) holdgate_report(call, HOLDGATE_FAIL, NULL, __VA_ARGS__)
#define holdgate_unknown(call, ...) holdgate_report(call, HOLDGATE_UNKNOWN, NULL, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
