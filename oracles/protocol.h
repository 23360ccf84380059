/*
 * What passes between Holdgate and the oracle host: one setting, then any number of questions, each
 * with its answer. The host never loads the plugin itself. It forks a process for each question.
 *
 * For debugging, `holdgate-oracle-host FOLDER` instead reads the files "setting" and "question"
 * there, calls the plugin in its own process with no confinement at all, and writes "answer".
 */
#pragma once

#include "base/data/value.h"
#include "runner/network/rule.h"
#include "store/records/receipt.h"
#include "store/records/request.h"

/* A read-only folder, and what is in it. */
struct read_only_view {
    const char *path;
    struct artifacts contents;
    struct texts names;       /* what the plugin knows each by; if empty, by its path */
    struct texts media_types; /* one for each, "" for none; or empty */
};

struct oracle_setting {
    const char *plugin_path;
    const char *scratch; /* an empty, private folder */
    struct value config;
    struct value receipt;
    int64_t taken_at;
    struct read_only_view artifacts;
    struct read_only_view inputs;
    struct read_only_view files;
    struct read_only_view last_release;
    const char *last_release_id;
    struct texts predecessors; /* for each artifact, its path in the last release or ""; or empty */
    struct texts deleted;
    const char *deleted_path; /* of a file that lists them, each ended by a NUL */
    struct limits limits;
    struct texts mounts;
    struct pairs environment;

    /* For the programs that it runs. */
    const char *image_root;
    struct pairs image_environment;
    struct network_rules network;
    struct pairs credentials; /* which only the broker is told */
};

enum question_kind {
    QUESTION_DESCRIBE,
    QUESTION_VALIDATE,
    QUESTION_CHECK,
};

struct question {
    enum question_kind kind;
    struct texts subjects; /* paths of artifacts, in order */
};

struct oracle_option {
    const char *name;
    int64_t flags;
    const char *help;
};

struct answer {
    const char *load_problem; /* it is no plugin, or one that cannot be loaded here */
    const char *name;
    const char *version;
    const char *summary;
    struct {
        LIST_OF(struct oracle_option);
    } options;
    bool validates;

    enum verdict verdict;
    struct findings findings; /* the oracle's own rules come without a family */
    struct pairs evidence;
    struct texts also_covers;
    bool wants_last_release;

    /* The host's word, and not the plugin's. */
    const char *log;
    struct texts attachments; /* names in attachments_folder, until the next question */
    struct network_events network;
};

extern const struct codec oracle_setting_codec;
extern const struct codec question_codec;
extern const struct codec answer_codec;

const char *attachments_folder(struct pool *pool, const struct oracle_setting *setting);
/* What an oracle and its programs may read of the run, besides the inputs. */
struct texts oracle_folders(struct pool *pool, const struct oracle_setting *setting);
/* The variables that tell them where, and then the policy's own. */
struct pairs oracle_environment(struct pool *pool, const struct oracle_setting *setting,
                                const char *inputs_path);

/* Adds a NOTE that counts the findings that were left out. */
void answer_note_unlisted(struct pool *pool, struct answer *answer, size_t count);
