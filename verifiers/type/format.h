/* Media types and extensions, for the `type` check. Signatures are in formats/catalog.c. */
#pragma once

#include "verifiers/content/sample.h"

#define UNKNOWN_TYPE "application/octet-stream"

enum kind {
    KIND_OTHER,
    /* Shown or played, so that nobody expects to find even markup in them. */
    KIND_PICTURE,
    KIND_PDF,
    KIND_FONT,
    KIND_MEDIA,
    /* Read as tables, data or prose. */
    KIND_TEXT,
    KIND_DATA,
    KIND_DOCUMENT, /* an archive by design, or often one under the wrong extension */
    KIND_BUNDLE,   /* data that its tools save in many ways, archives among them */
    /* What can hide under the names of the above. */
    KIND_ARCHIVE,
    KIND_PROGRAM,
    KIND_SCRIPT,
    KIND_PAGE,
};

enum syntax {
    SYNTAX_BINARY,
    SYNTAX_FREE_TEXT,
    SYNTAX_JSON,
    SYNTAX_JSON_LINES,
    SYNTAX_XML,
    SYNTAX_SVG,
    SYNTAX_CSV,
    SYNTAX_TSV,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the table. */
struct format {
    enum kind kind;
    const char *media_type;
    const char *extensions; /* space-separated, like the aliases */
    const char *aliases;    /* other media types that this content satisfies, or NULL */
    enum syntax syntax;
};

/* Never NULL: what the table lacks is UNKNOWN_TYPE, of KIND_OTHER. */
const struct format *format_of_name(const struct sample *sample);
const struct format *format_of_media_type(const char *media_type);

bool format_is(const struct format *format, const char *media_type);
bool format_is_shown(const struct format *format);
bool format_is_table(const struct format *format);
/* "a picture", "an archive" and so on. */
const char *kind_phrase(enum kind kind);
