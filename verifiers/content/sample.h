/*
 * One file as a content check sees it: an artifact, or a member at any depth. Checks run on several
 * threads, each with its own sample. They stream, so that memory does not grow with the file.
 *
 * A check reports what it sees, with the rule's own verdict. What depends on the surroundings (a
 * package, the policy's `allow`, a waiver) is applied afterwards, in one place. It returns its
 * account of the file; a finding that tells of a gap lowers that by itself.
 */
#pragma once

#include "base/data/map.h"
#include "base/finding.h"
#include "verifiers/account.h"
#include "verifiers/content/container.h"
#include "verifiers/content/text_reader.h"

enum sample_role {
    SAMPLE_FILE,     /* a file with a name of its own */
    SAMPLE_LEFTOVER, /* bytes before or between an archive's members */
    SAMPLE_TAIL,     /* bytes after the end of an archive or picture */
    SAMPLE_PART,     /* bytes that a file decodes to, with no name */
};

enum {
    SAMPLE_HEAD_SIZE = 64 * 1024
};

struct sample {
    struct source bytes;
    enum sample_role role;
    bool is_mixture; /* a part made of many values, which has no format and no one encoding */
    /* Its path in its archive or folder: x.csv inside x.csv.gz. Empty but for a file. */
    const char *name;
    const char *declared_type; /* the media type that the policy wants, or NULL */

    /* What the walk made of it. A container's members are samples of their own. */
    enum container container;
    enum package package; /* seen through compression: x.tgz has the package of its tar */
    bool was_decrypted;   /* so its parts are scanned, even if the engine cannot decrypt it */

    /* The archive that holds it directly; PACKAGE_NONE and "" at the top. */
    enum package parent_package;
    const char *parent_name;

    /* Filled in by sample_begin. */
    const uint8_t *head; /* the first SAMPLE_HEAD_SIZE bytes, with a NUL after them */
    size_t head_size;
    enum text_encoding encoding;
    char extension[16]; /* in lower case; empty if it is longer than any that means something */
    const struct known_format *format; /* apart from being a container; NULL if none is known */

    struct pool *pool; /* outlives the check; use one of your own for scratch */
    struct findings findings;
    /* The secrets for which one finding of their rule, the one with no subject, stands. */
    struct findings unlisted;
    struct map unlisted_subjects;
    bool has_unread_code; /* which no package around it excuses */
};

/* Reads the head into `storage`, and finds the encoding, the extension and the format. */
void sample_begin(struct sample *sample, struct buffer *storage);

/* `line` may be NOT_OBSERVED. NULL if it is dropped, as a repeat of a message or one too many. */
struct finding *sample_report(struct sample *sample, enum rule_id rule, int64_t line,
                              const char *format, ...) PRINTF_LIKE(4, 5);

/* Whether the name's extension is one of the space-separated `extensions`, in any case. */
bool sample_is_named(const struct sample *sample, const char *extensions);
/* In lower case and without parameters, or "". */
const char *sample_declared_type(struct pool *pool, const struct sample *sample);
/* The same as sample->bytes, but read from the head where that holds them all. */
struct source sample_source(const struct sample *sample);
struct text_reader sample_text(const struct sample *sample);
