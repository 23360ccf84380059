#include "verifiers/archive/undecoded.h"

#include "verifiers/formats/catalog.h"

#include <string.h>

#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

enum {
    CONTEXT_SIZE = 64,
    SHORTEST_PAYLOAD = 24, /* anything shorter is code that mentions the encoding */
};

static bool is_media(const char *type)
{
    bool is_picture = strstr(type, "image/") && !strstr(type, "image/svg");
    return is_picture || strstr(type, "font") || strstr(type, "audio/") || strstr(type, "video/");
}

/* What the word "base64" at this offset announces, or NULL. */
static const char *announced_at(struct source text, int64_t offset)
{
    char before[CONTEXT_SIZE + 1] = "";
    char after[CONTEXT_SIZE + 1] = "";
    int64_t start = MAX(0, offset - CONTEXT_SIZE);
    source_read(text, start, before, (size_t)(offset - start));
    source_read(text, offset + (int64_t)strlen("base64"), after, CONTEXT_SIZE);
    if (after[0] == ',' && strspn(after + 1, BASE64_DIGITS) >= SHORTEST_PAYLOAD) {
        return is_media(before) ? NULL : "a data: URI in base64";
    }
    bool is_header = strcasestr(before, "\nContent-Transfer-Encoding:") && strspn(after, "\r\n");
    return is_header ? "a MIME part in base64" : NULL;
}

static const char *find_base64(struct source text)
{
    const char *found = NULL;
    for (int64_t at = 0; !found && (at = source_find(text, at, "base64")) < text.size; at++) {
        found = announced_at(text, at);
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
    const char *part =
        sample->encoding == ENCODING_BYTES ? find_base64(sample_source(sample)) : NULL;
    if (part) {
        sample_report(sample, RULE_ARCHIVE_UNDECODED, NOT_OBSERVED,
                      "this holds %s, and only its bytes were checked, not what they decode to",
                      part);
        return ACCOUNT_BYTES_ONLY;
    }
    return ACCOUNT_DOES_NOT_APPLY;
}
