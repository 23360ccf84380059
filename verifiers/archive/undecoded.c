#include "verifiers/archive/undecoded.h"

#include "base/text/text.h"
#include "verifiers/formats/catalog.h"

#include <string.h>

#define BASE64_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789+/"

enum {
    CONTEXT_SIZE = 128,
    SHORTEST_PAYLOAD = 24, /* anything shorter is code that mentions the encoding */
};

static bool is_media(const char *type)
{
    return (text_starts_with(type, "image/") && !text_starts_with(type, "image/svg")) ||
           text_starts_with(type, "audio/") || text_starts_with(type, "video/") ||
           strstr(type, "font");
}

static const char *after_last(const char *text, const char *word)
{
    const char *rest = NULL;
    for (const char *at = text; (at = strstr(at, word)); at++) {
        rest = at + strlen(word);
    }
    return rest;
}

/* What the word "base64" announces, going by the lower-case text around it; or NULL. */
static const char *announced(const char *before, const char *after)
{
    const char *header = after_last(before, "\ncontent-transfer-encoding:");
    if (header && text_is_blank(header)) {
        return "a MIME part in base64";
    }
    const char *type = after_last(before, "data:");
    const char *payload = after + strspn(after, ", \t\r\n");
    bool is_uri = memchr(after, ',', (size_t)(payload - after));
    return is_uri && strspn(payload, BASE64_DIGITS) >= SHORTEST_PAYLOAD && !(type && is_media(type))
               ? "a data: URI in base64"
               : NULL;
}

static const char *find_in_window(const struct buffer *window)
{
    const char *found = NULL;
    const char *at = window->bytes + CONTEXT_SIZE;
    for (; !found && (at = strstr(at, "base64")); at++) {
        char before[CONTEXT_SIZE + 1] = "";
        memcpy(before, at - CONTEXT_SIZE, CONTEXT_SIZE);
        found = announced(before, at + strlen("base64"));
    }
    return found;
}

static const char *find_base64(const struct sample *sample)
{
    AUTO_TEXT_READER reader = sample_text(sample);
    AUTO_BUFFER window = {0};
    const char *found = NULL;
    /* So that the first word has as much before it as any other. */
    memset(buffer_extend(&window, CONTEXT_SIZE), '\n', CONTEXT_SIZE);
    while (!found && text_reader_next(&reader)) {
        char *lowered = buffer_extend(&window, reader.chunk.size);
        for (size_t i = 0; i < reader.chunk.size; i++) {
            char byte = reader.chunk.bytes[i];
            lowered[i] = (char)(byte == '\0' || (byte >= 'A' && byte <= 'Z') ? byte | ' ' : byte);
        }
        found = find_in_window(&window);
        buffer_drop_front(&window, window.size - MIN(window.size, 2 * (size_t)CONTEXT_SIZE));
    }
    return found;
}

enum account undecoded_check(struct sample *sample)
{
    const struct known_format *format = sample->format;
    if (format && format->reach == REACH_BYTES_ONLY) {
        sample_report(sample, RULE_ARCHIVE_UNDECODED, NOT_OBSERVED,
                      "this is %s, and only its bytes were checked, not what they decode to",
                      format->name);
        return ACCOUNT_BYTES_ONLY;
    }
    const char *part = sample->encoding != ENCODING_BINARY ? find_base64(sample) : NULL;
    if (part) {
        sample_report(sample, RULE_ARCHIVE_UNDECODED, NOT_OBSERVED,
                      "this holds %s, and only its bytes were checked, not what they decode to",
                      part);
        return ACCOUNT_BYTES_ONLY;
    }
    return ACCOUNT_DOES_NOT_APPLY;
}
