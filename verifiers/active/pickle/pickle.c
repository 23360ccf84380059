/* Finds the pickles in a file, and tells them from bytes that only happen to decode. */
#include "base/text/text.h"
#include "verifiers/active/documents.h"
#include "verifiers/active/pickle/machine.h"

#include <string.h>

#define NPY_MAGIC "\x93NUMPY"

enum {
    NPY_VERSION_AT = 6,
    NPY_HEADER_SIZE_AT = 8,
    OPCODE_PROTO = 0x80,
    HIGHEST_PROTOCOL = 5,
};

/* Of all the pickles in a file. */
struct unknown_imports {
    struct texts names;
    bool has_unresolved;
};

/* Where the data of a NumPy file begins, which is a pickle if it holds objects; else 0. */
static int64_t npy_data_offset(const struct sample *sample)
{
    if (sample->head_size < NPY_HEADER_SIZE_AT + sizeof(uint32_t) ||
        memcmp(sample->head, NPY_MAGIC, strlen(NPY_MAGIC)) != 0) {
        return 0;
    }
    size_t width = sample->head[NPY_VERSION_AT] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    return (int64_t)(NPY_HEADER_SIZE_AT + width +
                     little_endian(sample->head + NPY_HEADER_SIZE_AT, width));
}

static bool npy_declares_objects(const struct sample *sample, int64_t data_offset)
{
    return memmem(sample->head, MIN(sample->head_size, (size_t)data_offset), "O'", 2) != NULL;
}

static bool is_at_protocol_header(struct byte_cursor *cursor)
{
    int64_t start = cursor->offset;
    bool is_header =
        byte_cursor_next(cursor) == OPCODE_PROTO && byte_cursor_peek(cursor) <= HIGHEST_PROTOCOL;
    cursor->offset = start;
    return is_header;
}

static void report_unread(struct sample *sample, const char *why)
{
    sample_report(sample, RULE_ACTIVE_UNREADABLE, NOT_OBSERVED, "%s", why);
    sample->has_unread_code = true;
}

static void add_imports(struct pool *pool, struct texts *all, const struct texts *more)
{
    LIST_EACH(import, more) {
        if (all->count < PICKLE_MAX_IMPORTS && !texts_have(all, *import)) {
            LIST_ADD(pool, all, pool_text(pool, *import));
        }
    }
}

static void report_dangerous(struct sample *sample, const struct pickle_run *run)
{
    LIST_EACH(import, &run->dangerous) {
        sample_report(sample, RULE_ACTIVE_PICKLE, NOT_OBSERVED, "loading this pickle imports %s",
                      *import);
    }
}

/*
 * A policy can allow imports by their subject, so one without must stand for any that do not fit.
 */
static void report_unknown(struct sample *sample, const struct unknown_imports *unknown)
{
    if (unknown->has_unresolved) {
        sample_report(
            sample, RULE_ACTIVE_PICKLE_IMPORT, NOT_OBSERVED,
            "this pickle imports or alters something that cannot be named without loading it");
    }
    if (unknown->names.count == PICKLE_MAX_IMPORTS) {
        sample_report(
            sample, RULE_ACTIVE_PICKLE_IMPORT, NOT_OBSERVED,
            "loading this pickle imports more that is not known to be safe than is listed");
    }
    LIST_EACH(import, &unknown->names) {
        struct finding *finding =
            sample_report(sample, RULE_ACTIVE_PICKLE_IMPORT, NOT_OBSERVED,
                          "loading this pickle imports %s, which is not known to be safe", *import);
        if (finding) {
            finding->subject = *import;
        }
    }
}

/* pickle.load takes the bytes of joblib's arrays for instructions. Mostly it breaks at once. */
static void check_without_joblib(struct sample *sample, int64_t start,
                                 struct unknown_imports *unknown)
{
    AUTO_POOL pool = {0};
    struct byte_cursor cursor = {.source = sample_source(sample), .offset = start};
    struct pickle_run run = pickle_machine_run(&pool, &cursor, PICKLE_LOADER_PLAIN);
    report_dangerous(sample, &run);
    add_imports(sample->pool, &unknown->names, &run.unknown);
    unknown->has_unresolved |=
        run.end == PICKLE_END_TOO_DEEP || (run.has_unresolved && run.has_call);
}

/*
 * A pickle runs up to the point where it breaks, so one that is declared counts however it ends.
 * Other bytes must prove themselves, and the more so the less they are accused of: "cat\ndog\n."
 * is a whole pickle, and one stray byte after a header is an import that cannot be resolved.
 */
static bool check_next_pickle(struct sample *sample, struct byte_cursor *cursor, bool is_declared,
                              struct unknown_imports *unknown)
{
    AUTO_POOL pool = {0};
    int64_t start = cursor->offset;
    bool has_header = is_at_protocol_header(cursor);
    struct pickle_run run = pickle_machine_run(&pool, cursor, PICKLE_LOADER_JOBLIB);
    bool is_whole = run.end == PICKLE_END_STOP;
    bool fills_file = is_whole && cursor->source.size - cursor->offset <= 1;
    bool is_credible =
        run.has_arrays || (has_header && (run.has_call || run.end != PICKLE_END_BROKEN));

    if (is_declared || is_credible || has_header || fills_file || (is_whole && run.has_call)) {
        report_dangerous(sample, &run);
    }
    if (is_declared || is_credible || (fills_file && run.has_call)) {
        add_imports(sample->pool, &unknown->names, &run.unknown);
        unknown->has_unresolved |= run.has_unresolved;
        if (run.end == PICKLE_END_TOO_DEEP) {
            report_unread(sample, "this pickle's stack grows too large to follow");
        } else if (run.has_unread_array) {
            report_unread(sample, "an array of unknown size interrupts this pickle, so not all "
                                  "imports could be read");
        }
    }
    if (run.has_arrays) {
        check_without_joblib(sample, start, unknown);
    }
    return is_whole;
}

/* joblib once put a header of its own before zlib. That part has no name to declare it a pickle. */
static bool is_old_joblib_file(const struct sample *sample, bool is_declared)
{
    return text_starts_with((const char *)sample->head, "ZF0x") &&
           (is_declared || sample->encoding == ENCODING_BINARY);
}

enum account pickle_check(struct sample *sample)
{
    struct byte_cursor cursor = {.source = sample_source(sample),
                                 .offset = npy_data_offset(sample)};
    bool is_declared = cursor.offset > 0 ? npy_declares_objects(sample, cursor.offset)
                                         : sample_is_named(sample, "pkl pickle joblib dill");
    if (is_old_joblib_file(sample, is_declared)) {
        report_unread(sample,
                      "this is compressed in joblib's old way, so its imports were not read");
        return ACCOUNT_NOT_READ;
    }
    /* What follows the last pickle may be raw data, as in legacy PyTorch files. */
    struct unknown_imports unknown = {0};
    while (check_next_pickle(sample, &cursor, is_declared, &unknown)) {
        is_declared = false;
    }
    report_unknown(sample, &unknown);
    return ACCOUNT_READ;
}
