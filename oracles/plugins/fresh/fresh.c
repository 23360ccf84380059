/* The fresh oracle: a file is new work, neither a copy of an input nor left from an earlier run. */
#include "base/text/units.h"
#include "support/call.h"
#include "support/memory.h"

#include <inttypes.h>

enum {
    CLOCK_SKEW_S = 300
};

static const holdgate_option options[] = {
    {"max_age", 0, "how long ago the file may have been written, such as 90s, 1h30m or 7 days"},
    {0},
};

static void close_stream(FILE **stream)
{
    if (*stream) {
        fclose(*stream);
    }
}

static FILE *open_past_mark(const holdgate_file *file)
{
    static const char mark[] = "\xef\xbb\xbf";
    char head[sizeof(mark)] = "";
    FILE *stream = fopen(file->path, "re");
    if (stream && (fread(head, 1, strlen(mark), stream) == 0 || strcmp(head, mark) != 0)) {
        rewind(stream);
    }
    return stream;
}

/* Every kind of line end reads as \n, and the file's last one not at all. */
static int next_byte(FILE *stream)
{
    int byte = getc_unlocked(stream);
    if (byte != '\r' && byte != '\n') {
        return byte;
    }
    int next = getc_unlocked(stream);
    next = byte == '\r' && next == '\n' ? getc_unlocked(stream) : next;
    return ungetc(next, stream) == EOF ? EOF : '\n';
}

static holdgate_verdict compare(const holdgate_call *call, const holdgate_file *file,
                                const holdgate_file *input)
{
    if (strcmp(file->sha256, input->sha256) == 0) {
        return holdgate_report(call, HOLDGATE_FAIL, "copy", file, 0, "it is a copy of the input %s",
                               input->name);
    }
    CLEANUP(close_stream) FILE *ours = open_past_mark(file);
    CLEANUP(close_stream) FILE *theirs = open_past_mark(input);
    if (!ours || !theirs) {
        return holdgate_unknown(call, file, 0, "it cannot be compared with %s", input->name);
    }
    for (int byte = 0; byte != EOF;) {
        byte = next_byte(ours);
        if (byte != next_byte(theirs)) {
            return HOLDGATE_PASS;
        }
    }
    return holdgate_report(call, HOLDGATE_FAIL, "copy", file, 0,
                           "it is a copy of the input %s, but for line ends or a byte order mark",
                           input->name);
}

/* 0 if it is no duration. A bare number is none, since it may as well mean days as seconds. */
static int64_t duration_in_ms(const char *text)
{
    int64_t ms = 0;
    bool has_unit = strpbrk(text, "smhdwySMHDWY");
    return has_unit && duration_parse(text, &ms) ? ms : 0;
}

static void check_age(const holdgate_call *call, const holdgate_file *file, const char *max_age)
{
    if (file->modified_ms == 0) {
        holdgate_unknown(call, file, 0, "it is not known when it was written");
        return;
    }
    int64_t age_s = (call->taken_ms - file->modified_ms) / 1000;
    call_note(call, file, "age_seconds", "%" PRId64, age_s);
    if (age_s < -CLOCK_SKEW_S) {
        holdgate_unknown(call, file, 0, "it is dated in the future, so its age is not known");
    } else if (age_s * 1000 > duration_in_ms(max_age)) {
        holdgate_report(call, HOLDGATE_FAIL, "stale", file, 0,
                        "it was %" PRId64 "d %dh %dm %ds old, and max_age is %s", age_s / 86400,
                        (int)(age_s / 3600 % 24), (int)(age_s / 60 % 60), (int)(age_s % 60),
                        max_age);
    }
}

/* Each fault is a finding, and a finding outranks the PASS returned here. */
static holdgate_verdict check(const holdgate_call *call)
{
    const char *max_age = holdgate_text(call->config, "max_age", NULL);
    if (!max_age && call->inputs->count == 0) {
        return holdgate_unknown(call, NULL, 0,
                                "there is nothing to judge by: give an input, or set max_age");
    }
    for (size_t i = 0; i < call->subjects->count; i++) {
        const holdgate_file *file = call->subjects->items[i];
        size_t compared = 0;
        while (compared < call->inputs->count &&
               compare(call, file, call->inputs->items[compared++]) == HOLDGATE_PASS) {
        }
        call_note(call, file, "inputs_compared", "%zu", compared);
        if (max_age) {
            check_age(call, file, max_age);
        }
    }
    return HOLDGATE_PASS;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    const holdgate_value *age = holdgate_get(call->config, "max_age");
    if (age && (!age->text || duration_in_ms(age->text) == 0)) {
        return holdgate_fail(call, NULL, 0,
                             "max_age must be a time such as 90s, 1h30m or 7 days, not %s",
                             age->json);
    }
    return HOLDGATE_PASS;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "fresh",
    HOLDGATE_VERSION,
    "The file is no copy of an input, and is recent",
    check,
    options,
    validate,
};
