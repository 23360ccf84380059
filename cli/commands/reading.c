/* The commands that show what is in held files. */
#include "cli/command.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/operations.h"
#include "cli/print.h"
#include "report/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct output_state {
    bool has_begun;
    bool is_in_line;
};

static bool check_output(struct error *err)
{
    return !ferror(stdout) || error_errno(err, "cannot write the text");
}

static bool write_plain(void *context, const char *text, size_t size, struct error *err)
{
    struct output_state *state = context;
    state->is_in_line = size > 0 ? text[size - 1] != '\n' : state->is_in_line;
    fwrite(text, 1, size, stdout);
    return check_output(err);
}

/* The document is written as the text comes, so that its size does not matter. */
static bool write_json(void *context, const char *text, size_t size, struct error *err)
{
    struct output_state *state = context;
    if (!state->has_begun) {
        printf("{\"format\": %d, \"text\": \"", REPORT_FORMAT);
        state->has_begun = true;
    }
    AUTO_JSON *string = must_have(json_stringn(text, size));
    char *quoted = must_have(json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII));
    fwrite(quoted + 1, 1, strlen(quoted) - 2, stdout);
    free(quoted);
    return check_output(err);
}

/* Ends the text, and the document with the members of `rest`, whose reference it takes. */
static void finish_json(json_t *rest)
{
    json_object_del(rest, "format");
    fputs("\", ", stdout);
    json_dumpf(rest, stdout, JSON_ENSURE_ASCII | JSON_EMBED);
    puts("}");
    json_decref(rest);
}

/* On standard error, where the file's own text cannot pose as them. */
static void show_preview_notes(struct pool *pool, struct preview *preview, bool is_in_line)
{
    struct texts *notes = &preview->notes;
    if (preview->kind == PREVIEW_LINK) {
        LIST_ADD(pool, notes, "this is a link, and that is its target");
    }
    if (preview->masked > 0) {
        LIST_ADD(pool, notes,
                 pool_format(pool, "masked %" PRId64 " secret%s with *", preview->masked,
                             text_plural((size_t)preview->masked)));
    }
    if (preview->shown < preview->size) {
        LIST_ADD(pool, notes,
                 pool_format(pool, "cut after %s of %s; --all shows the rest",
                             size_format(preview->shown).text, size_format(preview->size).text));
    }
    fflush(stdout);
    LIST_EACH(note, notes) {
        fprintf(stderr, "%sholdgate: %s\n", is_in_line && note == notes->items ? "\n" : "",
                text_escape(pool, *note));
    }
}

bool command_cat(struct invocation *call, struct error *err)
{
    struct arguments *arguments = &call->arguments;
    struct output_state state = {0};
    struct text_sink sink = {arguments->wants_json ? write_json : write_plain, &state};
    AUTO_JSON *report = NULL;
    struct preview preview;
    if (!call->operations->cat(call, arguments->operands.items[0], arguments->operands.items[1],
                               &sink, &report, err) ||
        !codec_decode(call->pool, &preview_codec, report, &preview, err)) {
        if (state.has_begun) {
            finish_json(report_error(err));
            arguments->wants_json = false; /* there is to be one document */
        }
        bool has_reader_left = ferror(stdout) && err->errnum == EPIPE;
        errno = err->errnum; /* print_finish looks at it */
        return has_reader_left;
    }
    if (!arguments->wants_json) {
        show_preview_notes(call->pool, &preview, state.is_in_line);
    } else if (write_json(&state, "", 0, err)) {
        finish_json(json_incref(report));
    }
    return true;
}

static void print_side(const char *label, const struct artifact *artifact)
{
    if (!artifact) {
        return;
    }
    printf("  %s ", label);
    if (artifact->kind == ARTIFACT_LINK) {
        print_safe(STYLE_FAINT, "a link to %s", artifact->target);
    } else if (artifact->kind == ARTIFACT_FOLDER || artifact->purged) {
        print_safe(STYLE_FAINT, artifact->purged ? "purged" : "an empty folder");
    } else {
        print_safe(STYLE_FAINT, "%" PRId64 " bytes%s, sha256 %s", artifact->size,
                   artifact->executable ? ", executable" : "", artifact->sha256.hex);
    }
    putchar('\n');
}

/* Tabs pass. A carriage return is spelled out, or a change of line ends could not be seen. */
static void print_patch(const char *patch)
{
    AUTO_POOL pool = {0};
    for (char *rest = pool_text(&pool, patch); rest && *rest;) {
        char *line = strsep(&rest, "\n");
        enum style style = line[0] == '+' ? STYLE_GOOD : line[0] == '-' ? STYLE_BAD : STYLE_PLAIN;
        while (line) {
            print_safe(style, "%s", strsep(&line, "\t"));
            putchar(line ? '\t' : '\n');
        }
    }
}

static void print_change(struct pool *pool, const struct change *change)
{
    const char *aspects = texts_join(pool, &change->aspects, ", ");
    print_safe(STYLE_STRONG, change->before && change->after ? "changed (%s) %s" : "%s %s", aspects,
               change->path);
    putchar('\n');
    print_side("was", change->before);
    print_side("now", change->after);
    LIST_EACH(note, &change->notes) {
        print_safe(STYLE_DOUBTFUL, "  %s", *note);
        putchar('\n');
    }
    if (change->patch) {
        const char *path = text_escape(pool, change->path);
        printf("--- a/%s\n+++ b/%s\n", path, path);
        print_patch(change->patch);
    }
    putchar('\n');
}

static void print_comparison(struct pool *pool, const struct comparison *comparison)
{
    LIST_EACH(change, &comparison->changes) {
        print_change(pool, change);
    }
    print_safe(STYLE_PLAIN, "From %s to %s: %zu changed, %" PRId64 " unchanged.%s",
               comparison->before, comparison->after, comparison->changes.count,
               comparison->unchanged,
               comparison->is_cut ? " The lines were cut; --all shows the rest." : "");
    putchar('\n');
}

static void show_comparison(const struct invocation *call, const struct comparison *comparison)
{
    if (call->arguments.wants_json) {
        print_json(report_comparison(comparison));
    } else if (!call->arguments.is_quiet) {
        print_comparison(call->pool, comparison);
    }
}

bool command_diff(struct invocation *call, struct error *err)
{
    const struct texts *runs = &call->arguments.operands;
    struct comparison comparison;
    if (!call->operations->diff(call, runs->count > 1 ? runs->items[0] : NULL, *LIST_LAST(runs),
                                &comparison, err)) {
        return false;
    }
    show_comparison(call, &comparison);
    return true;
}
