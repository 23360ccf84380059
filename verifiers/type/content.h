/* What a sample's bytes are, whatever it is called. */
#pragma once

#include "verifiers/type/clues/identifier.h"
#include "verifiers/type/format.h"

struct content {
    const char *media_type; /* may be more exact than the format's */
    const struct format *format;
    enum kind kind;
    bool is_text;
};

/* Text is text/plain unless it announces something else. Nothing is parsed in full. */
struct content content_identify(struct identifier *identifier, const struct sample *sample);

/* An AppleDouble file, which bears the name of the file that it describes. */
bool content_is_side_file(const struct content *content);

/* False for a PNG, JPEG, GIF, WebP, BMP or PDF that lacks the structure behind its signature. */
bool content_is_sound(const struct content *content, const struct sample *sample);

/* The HTML or script that the sample is, or holds behind a pretence; KIND_OTHER if none. */
struct content content_hidden_markup(const struct content *content, const struct sample *sample);
