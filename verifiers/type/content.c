#include "verifiers/type/content.h"

#include "base/text/text.h"
#include "verifiers/formats/catalog.h"
#include "verifiers/type/clues/markup.h"
#include "verifiers/type/clues/pdf_shape.h"
#include "verifiers/type/parse/parse.h"
#include "verifiers/type/picture.h"

#include <string.h>

static struct content content_of_type(const char *media_type)
{
    const struct format *format = format_of_media_type(media_type);
    return (struct content){media_type, format, format->kind, format->syntax != SYNTAX_BINARY};
}

/* The walk knows the family of a document. Its name, or else libmagic, knows which member. */
static const char *document_type(struct identifier *identifier, const struct sample *sample)
{
    const char *family = sample->package == PACKAGE_OFFICE ? "openxmlformats" : "opendocument";
    const char *named = format_of_name(sample)->media_type;
    const char *type = strstr(named, family) ? named : identifier_guess(identifier, sample);
    return strstr(type, family) ? type : "application/zip";
}

static const char *archive_type(struct identifier *identifier, const struct sample *sample)
{
    const struct container_info *container = container_info(sample->container);
    if (sample->container == CONTAINER_UNSUPPORTED) {
        return identifier_guess(identifier, sample);
    }
    switch (container->is_stream ? PACKAGE_NONE : sample->package) {
    case PACKAGE_WHEEL:
        return "application/x-wheel+zip";
    case PACKAGE_JAR:
        return "application/java-archive";
    case PACKAGE_DEB:
        return "application/vnd.debian.binary-package";
    case PACKAGE_OFFICE:
    case PACKAGE_OPEN_DOCUMENT:
        return document_type(identifier, sample);
    default:
        return container->media_type;
    }
}

/* libmagic takes all sorts of data for DOS programs and the like, so it may not accuse. */
static struct content guess(struct identifier *identifier, const struct sample *sample)
{
    struct content content = content_of_type(identifier_guess(identifier, sample));
    return content.kind >= KIND_ARCHIVE || content.is_text ? content_of_type(UNKNOWN_TYPE)
                                                           : content;
}

static struct content identify_unsigned(struct identifier *identifier, const struct sample *sample)
{
    bool is_text = sample->encoding != ENCODING_BINARY;
    const char *opening = markup_opening(sample);
    if (opening) {
        struct content content = content_of_type(opening);
        content.is_text = is_text; /* a shell archive is a script with a binary payload */
        return content;
    }
    /* Readers allow bytes before the header. In text, that is more likely a quotation. */
    if ((!is_text || sample_is_named(sample, "pdf")) && pdf_shape(sample) == PDF_WHOLE) {
        struct content carrier = guess(identifier, sample);
        return format_is_shown(carrier.format) ? carrier : content_of_type("application/pdf");
    }
    return is_text ? content_of_type("text/plain") : guess(identifier, sample);
}

struct content content_identify(struct identifier *identifier, const struct sample *sample)
{
    const char *signed_type = sample->format ? sample->format->media_type : NULL;
    struct content content = content_of_type(signed_type ? signed_type : UNKNOWN_TYPE);
    /* A self-extracting archive is a program first. */
    if (sample->container != CONTAINER_NONE && content.kind != KIND_PROGRAM) {
        content = content_of_type(archive_type(identifier, sample));
        content.kind = KIND_ARCHIVE;
        return content;
    }
    return signed_type ? content : identify_unsigned(identifier, sample);
}

bool content_is_side_file(const struct content *content)
{
    return format_is(content->format, "application/applefile");
}

static bool is_walkable_picture(const struct content *content)
{
    return text_is_one_of(content->format->media_type,
                          "image/png image/jpeg image/gif image/webp image/bmp");
}

bool content_is_sound(const struct content *content, const struct sample *sample)
{
    if (content->kind == KIND_PDF) {
        return pdf_shape(sample) != PDF_NONE;
    }
    return !is_walkable_picture(content) || picture_end(sample->bytes) >= 0;
}

/* Real pictures and documents may quote markup, in their metadata or on their pages. */
static bool is_what_it_seems(const struct content *content, const struct sample *sample)
{
    if (content->kind == KIND_PDF || is_walkable_picture(content)) {
        return content_is_sound(content, sample);
    }
    if (content->is_text || text_equal(content->media_type, UNKNOWN_TYPE)) {
        return false;
    }
    /* Raw pixels and sound can read as text too, but they are seldom so small. */
    return sample->encoding == ENCODING_BINARY || sample->bytes.size > SAMPLE_HEAD_SIZE ||
           content_is_side_file(content);
}

/* GIF89a is also a JavaScript variable, and the width behind it can assign or open a comment. */
static bool is_script_posing_as_gif(const struct sample *sample)
{
    const char *head = (const char *)sample->head;
    if (!text_starts_with(head, "GIF87a") && !text_starts_with(head, "GIF89a")) {
        return false;
    }
    const char *rest = head + strlen("GIF89a");
    if (text_starts_with(rest, "/*")) {
        return memmem(head, sample->head_size, "*/=", 3);
    }
    return rest[strspn(rest, " ")] == '=' && picture_end(sample->bytes) < 0;
}

static const char *hidden_markup_type(const struct content *content, const struct sample *sample)
{
    if (content->kind == KIND_SCRIPT || content->kind == KIND_PAGE) {
        return content->media_type;
    }
    if (is_script_posing_as_gif(sample)) {
        return "text/javascript";
    }
    if (content->format->syntax == SYNTAX_SVG || content->format->syntax == SYNTAX_XML) {
        struct parse xml = parse_text(sample, SYNTAX_XML);
        if (xml.has_script || xml.status == PARSE_VALID) {
            return xml.has_script ? "text/javascript" : NULL;
        }
    }
    return is_what_it_seems(content, sample) ? NULL : markup_search(sample);
}

struct content content_hidden_markup(const struct content *content, const struct sample *sample)
{
    const char *type = hidden_markup_type(content, sample);
    return content_of_type(type ? type : UNKNOWN_TYPE);
}
