/*
 * What passes between Holdgate and holdgate-inspect. The loader is spoken to on a control channel:
 *
 *     setup  ─►              with a socket and a pipe, for a new worker and its standard error
 *            ◄─  worker_end  only if that worker ends badly
 *
 * It loads the engine for the first setup. If that one `is_resident`, it comes with a listening
 * socket instead, and is answered with signature_info. Each connection is then a control channel.
 * When one closes, its worker is killed. The rest goes over the worker's own socket:
 *
 *            ◄─  greeting    once it has confined itself
 *     plan   ─►              it checks the names and links of the tree
 *            ◄─  survey
 *     batch  ─►              descriptors of some of the plan's files; again while `has_more`
 *            ◄─  progress    again while `has_more`
 *     recalled  ─►           only after a progress that `asks`
 *            ◄─  results     one for each file; and so on, until the channel closes
 */
#pragma once

#include "store/ledger/members.h"
#include "store/records/artifact.h"
#include "verifiers/account.h"

struct inspection_setup {
    const char *scratch; /* an empty, private folder */
    bool scans_malware;
    const char *signatures;
    bool is_resident;
    bool defers_windows; /* leave out the signatures that only a Windows program can match */
};

/* A worker whose engine lacks those exits with this when it meets such a program. */
enum {
    EXIT_MET_WINDOWS = 87
};

struct worker_end {
    int64_t status; /* as wait gives it */
};

struct signature_info {
    const char *folder;
    const char *problem; /* why there is no engine, if there is none */
    const char *missing; /* those of the official databases that are not there, if some are */
    bool is_official;    /* all of them are there */
    int64_t count;
    int64_t built_at; /* 0 if they carry no date */
    int64_t daily_version;
    struct digest identity;
    struct digest local_identity; /* of all but the official databases */
    const char *engine_version;
};

struct greeting {
    const char *unconfined; /* why it could not confine itself; it then exits */
    const char *confinement;
    struct signature_info signatures;
    const char *libraries;
    struct digest build; /* of its program, its libraries and their data */
    int64_t most_files;  /* that it can take before it gives results */
};

struct archive_limits {
    int64_t max_depth;
    int64_t max_entries;
    int64_t max_expanded;
    int64_t max_ratio;
    int64_t ratio_floor;
};

struct inspection_plan {
    struct artifacts artifacts;
    struct texts declared_types; /* one for each artifact, "" for none; or empty */
    struct archive_limits limits;
    struct texts checks_off; /* the names of verifiers */
    struct pairs secrets;    /* if there are any, nothing else is looked for */
    struct pairs yara;       /* the name and the text of each file of rules */
    int64_t yara_timeout_ms;
    bool lists_members;
    bool is_scouting; /* check nothing, and exit with EXIT_MET_WINDOWS at such a program */
};

struct survey {
    struct findings findings; /* on the artifacts' own names and links */
    /* A digit for each one's place, which is all that a file's result owes to the others. */
    const char *places;
    bool is_system;           /* together they are a system's root */
    const char *yara_problem; /* why the rules do not compile */
    const char *accounts;     /* of those that have no bytes */
};

struct batch_file {
    int64_t index; /* among the plan's artifacts */
};

struct batch {
    struct {
        LIST_OF(struct batch_file);
    } files;
    bool has_more;
    bool recalls_scans; /* the worker may ask which members the engine has found clean before */
};

struct progress_update {
    const char *name; /* of the piece that is being scanned */
    int64_t bytes;    /* of those that were begun since the previous update */
    bool has_more;
    struct texts asks;  /* the keys of scans that it is about to make; see engine_scan_key */
    struct texts clean; /* the keys of scans that have found nothing */
};

struct recalled_scans {
    const char *are_clean; /* '1' or '0' for each key that was asked */
};

struct file_result {
    const char *accounts;
    const char *media_type;
    struct findings findings;
    int64_t members;
    struct indexed_members index;
    bool is_index_cut;
    bool scanned_in_parts;  /* it, or an archive in it, is too large for the engine to take whole */
    bool is_abridged;       /* it had more findings than are listed */
    int64_t recalled_scans; /* of its members, which the engine had found clean before */
    const char *reused_from; /* the attempt that worked it out, if that is not this one */
};

struct results {
    struct {
        LIST_OF(struct file_result);
    } files;
};

extern const struct codec inspection_setup_codec;
extern const struct codec worker_end_codec;
extern const struct codec signature_codec;
extern const struct codec greeting_codec;
extern const struct codec archive_limits_codec;
extern const struct codec inspection_plan_codec;
extern const struct codec survey_codec;
extern const struct codec batch_codec;
extern const struct codec progress_update_codec;
extern const struct codec recalled_scans_codec;
extern const struct codec file_result_codec;
extern const struct codec results_codec;
