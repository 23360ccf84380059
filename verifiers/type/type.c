#include "verifiers/type/type.h"

#include "verifiers/type/clues/pdf_shape.h"
#include "verifiers/type/declared.h"
#include "verifiers/type/parse/parse.h"

#include <ctype.h>

static bool fits_name(const struct sample *sample, const struct content *content)
{
    return sample_is_named(sample, content->format->extensions);
}

/* A .ts file is TypeScript, unless it is a video stream or a translation in XML. */
static bool is_named_as_script(const struct sample *sample, const struct content *content,
                               const struct format *named)
{
    if (named->kind == KIND_SCRIPT) {
        return !content_is_side_file(content);
    }
    return format_is(content->format, "text/plain") && sample->head[0] != '<' &&
           sample_is_named(sample, "ts mts cts");
}

static void check_code(struct sample *sample, const struct content *content,
                       const struct format *named)
{
    if (package_is_code(sample->package)) {
        sample_report(sample, RULE_ACTIVE_CODE, NOT_OBSERVED, "this is a package of code (%s)",
                      package_name(sample->package));
    } else if (content->kind == KIND_PROGRAM || content->kind == KIND_SCRIPT) {
        sample_report(sample, RULE_ACTIVE_CODE, NOT_OBSERVED, "this is %s (%s)",
                      kind_phrase(content->kind), content->media_type);
    } else if (is_named_as_script(sample, content, named)) {
        sample_report(sample, RULE_ACTIVE_CODE, NOT_OBSERVED, "this is a script, by its extension");
    }
}

/* What the name hides, or KIND_OTHER. */
static struct content find_disguised(const struct sample *sample, const struct content *content,
                                     const struct format *named)
{
    const struct content nothing = {.kind = KIND_OTHER};
    if (named->kind == KIND_OTHER || named->kind >= KIND_ARCHIVE) {
        return nothing;
    }
    if (content->kind == KIND_PROGRAM || package_is_code(sample->package)) {
        return *content;
    }
    if (content->kind == KIND_ARCHIVE) {
        bool is_usual = named->kind >= KIND_DOCUMENT || fits_name(sample, content);
        return is_usual ? nothing : *content;
    }
    /* Script within an SVG that admits to being one is a matter for the active family. */
    bool is_open_svg = named->syntax == SYNTAX_SVG && content->is_text &&
                       content->kind != KIND_SCRIPT && content->kind != KIND_PAGE;
    return format_is_shown(named) && !is_open_svg ? content_hidden_markup(content, sample)
                                                  : nothing;
}

static bool could_be_text_of(const struct content *content, const struct format *named)
{
    if (format_is_table(named)) {
        return format_is(content->format, "text/plain");
    }
    return content->is_text && named->syntax != SYNTAX_BINARY;
}

/* Returns the media type: text is of its extension's format once it parses as that. */
static const char *check_text(struct sample *sample, const struct content *content,
                              const struct format *named)
{
    struct parse parse = parse_text(sample, named->syntax);
    if (parse.status == PARSE_INVALID) {
        sample_report(sample, RULE_TYPE_MALFORMED, parse.line > 0 ? parse.line : NOT_OBSERVED,
                      "this does not parse as %s%s%s", named->media_type, parse.cause ? ": " : "",
                      parse.cause ? parse.cause : "");
    }
    bool says_more = content->kind == KIND_SCRIPT && named->kind != KIND_SCRIPT;
    return parse.status == PARSE_INVALID || says_more ? content->media_type : named->media_type;
}

static const char *check_name(struct sample *sample, const struct content *content,
                              const struct format *named, const struct format *confirmed)
{
    struct content hidden = find_disguised(sample, content, named);
    if (hidden.kind != KIND_OTHER) {
        sample_report(sample, RULE_TYPE_DISGUISED, NOT_OBSERVED,
                      "this is %s (%s) under the name of %s", kind_phrase(hidden.kind),
                      hidden.media_type, kind_phrase(named->kind));
    } else if (could_be_text_of(content, named)) {
        return named == confirmed ? named->media_type : check_text(sample, content, named);
    } else if (!format_is(named, UNKNOWN_TYPE) && !fits_name(sample, content)) {
        sample_report(sample, RULE_TYPE_MISMATCH, NOT_OBSERVED,
                      "this is %s, though its extension suggests %s", content->media_type,
                      named->media_type);
    }
    return content->media_type;
}

/* The same bytes, without the zeros and blank space in front. */
static struct sample without_padding(const struct sample *sample, struct buffer *head)
{
    int64_t start = source_skip_zeros(sample->bytes, 0);
    while (start < (int64_t)sample->head_size && isspace(sample->head[start])) {
        start++;
    }
    struct sample rest = *sample;
    rest.bytes = source_part(sample->bytes, start, sample->bytes.size);
    sample_begin(&rest, head);
    return rest;
}

/* The second format that a tail is, or KIND_OTHER for video, pictures, signatures and padding. */
static enum kind tail_kind(struct identifier *identifier, const struct sample *sample,
                           const struct content *content)
{
    if (content->kind == KIND_ARCHIVE) {
        return sample->container == CONTAINER_UNSUPPORTED ? KIND_OTHER : KIND_ARCHIVE;
    }
    if (content->kind == KIND_PROGRAM) {
        return KIND_PROGRAM;
    }
    AUTO_BUFFER head = {0};
    struct sample rest = without_padding(sample, &head);
    bool is_padded = rest.bytes.size < sample->bytes.size;
    enum kind padded = is_padded ? content_identify(identifier, &rest).kind : KIND_OTHER;
    if (padded >= KIND_PROGRAM) {
        return padded;
    }
    return pdf_shape(&rest) == PDF_WHOLE ? KIND_PDF : content_hidden_markup(content, sample).kind;
}

static void check_polyglot(struct identifier *identifier, struct sample *sample,
                           const struct content *content)
{
    enum kind tail =
        sample->role == SAMPLE_TAIL ? tail_kind(identifier, sample, content) : KIND_OTHER;
    if (tail != KIND_OTHER) {
        sample_report(sample, RULE_TYPE_POLYGLOT, NOT_OBSERVED, "%s follows the end of this file",
                      kind_phrase(tail));
    } else if (format_is_shown(content->format) && content->kind != KIND_PDF &&
               pdf_shape(sample) == PDF_WHOLE) {
        sample_report(sample, RULE_TYPE_POLYGLOT, NOT_OBSERVED, "this is %s (%s) and also a PDF",
                      kind_phrase(content->kind), content->media_type);
    }
}

const char *type_check(struct identifier *identifier, struct sample *sample)
{
    struct content content = content_identify(identifier, sample);
    const struct format *confirmed =
        sample->declared_type ? declared_check(sample, &content) : NULL;
    if (sample->bytes.size == 0) {
        if (sample->role == SAMPLE_FILE) {
            sample_report(sample, RULE_TYPE_EMPTY, NOT_OBSERVED, "this file is empty");
        }
        return content.media_type;
    }
    const struct format *named = format_of_name(sample);
    const char *media_type = check_name(sample, &content, named, confirmed);
    check_polyglot(identifier, sample, &content);
    check_code(sample, &content, named);
    return confirmed ? confirmed->media_type : media_type;
}
