/* Showing what is in a held file. */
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

static const char *describe_cut(struct pool *pool, const struct preview *preview)
{
    const char *section = preview->next_section > 1
                              ? pool_format(pool, "--section %" PRId64 " ", preview->next_section)
                              : "";
    bool can_go_on = preview->next_line > preview->line || preview->kind == PREVIEW_VIEW;
    const char *onward = can_go_on
                             ? pool_format(pool, ", and %s--line %" PRId64 " goes on from here",
                                           section, preview->next_line)
                             : "";
    if (preview->kind == PREVIEW_VIEW) {
        return pool_format(pool, "cut after a whole line; --all shows the rest%s", onward);
    }
    return pool_format(pool, "cut after %s of %s; --all shows the rest%s",
                       size_format(preview->offset + preview->shown).text,
                       size_format(preview->size).text, onward);
}

static bool check_form(const struct arguments *arguments, struct error *err)
{
    static const char *const forms[] = {"text", NULL};
    return choose_word("form", arguments->form, forms, &(int){0}, err) &&
           (arguments->form || arguments->section == 0 ||
            error_set(err, ERROR_USAGE, "--section needs --as text"));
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
    if (preview_is_cut(preview)) {
        LIST_ADD(pool, notes, describe_cut(pool, preview));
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
    if (!check_form(arguments, err) ||
        !call->operations->cat(call, arguments->operands.items[0], arguments->operands.items[1],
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
