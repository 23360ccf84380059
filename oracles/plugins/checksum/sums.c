#include "sums.h"

#include "support/call.h"
#include "support/text_file.h"

#include <stdlib.h>

enum {
    LARGEST_LIST = 256 * 1024 * 1024
};

bool starts_with_sha256(const char *text)
{
    return strspn(text, "0123456789abcdefABCDEF") == SHA256_HEX_LENGTH;
}

/* PowerShell redirects to UTF-16, so a list may be in any encoding. */
static bool read_text(const holdgate_call *call, const holdgate_file *file,
                      holdgate_verdict verdict, struct buffer *out)
{
    if (file->size > LARGEST_LIST) {
        holdgate_report(call, verdict, "bad_list", file, 0,
                        "it is over 256 MiB, the limit for a list of sums");
        return false;
    }
    CLEANUP(close_descriptor) int fd = call_open(call, file);
    if (!text_file_read_all(fd, out)) {
        holdgate_report(call, verdict, "bad_list", file, 0, "this cannot be read as text%s",
                        encoding_hint(fd, encoding_resolve(fd, NULL)));
        return false;
    }
    return true;
}

/* sha256sum marks a line with a backslash when it has escaped the name. */
static void unescape(char *name)
{
    char *out = name;
    for (; *name; name++) {
        bool is_escape = name[0] == '\\' && name[1];
        name += is_escape;
        *out++ = (char)(!is_escape ? *name : *name == 'n' ? '\n' : *name == 'r' ? '\r' : *name);
    }
    *out = '\0';
}

/* BSD's "SHA256 (name) = digest" and OpenSSL's "SHA2-256(name)= digest". Gives the name. */
static char *parse_tagged(char *line, const char **out_digest)
{
    char *open = strchr(line, '(');
    char *close = strrchr(line, ')');
    if (!open || !close || close < open ||
        (strncmp(line, "SHA256", 6) != 0 && strncmp(line, "SHA2-256", 8) != 0)) {
        return NULL;
    }
    *out_digest = close + 1 + strspn(close + 1, " =");
    *close = '\0';
    return open + 1;
}

static bool parse_line(char *line, struct sum *out)
{
    bool is_escaped = line[0] == '\\';
    line += is_escaped;
    char *name = parse_tagged(line, &out->sha256);
    if (!name && starts_with_sha256(line) && strchr(" \t", line[SHA256_HEX_LENGTH])) {
        out->sha256 = line;
        name = line + SHA256_HEX_LENGTH + strspn(line + SHA256_HEX_LENGTH, " \t");
        name += name[0] == '*';
    }
    if (!name) {
        return false;
    }
    if (is_escaped) {
        unescape(name);
    }
    /* A backslash that was not escaped is a folder separator from Windows. */
    for (char *slash = name; !is_escaped && (slash = strchr(slash, '\\'));) {
        *slash = '/';
    }
    name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    out->name = name[0] && strcmp(name, "-") != 0 ? name : NULL;
    return starts_with_sha256(out->sha256);
}

static char *next_line(char **rest)
{
    char *line = *rest + strspn(*rest, " \t");
    char *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : end;
    while (end > line && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    *end = '\0';
    return line;
}

bool sums_read(const holdgate_call *call, const holdgate_file *file, holdgate_verdict verdict,
               struct sums *out)
{
    *out = (struct sums){.file = file};
    if (!read_text(call, file, verdict, &out->text)) {
        return false;
    }
    out->items = must_have(calloc(out->text.size / SHA256_HEX_LENGTH + 1, sizeof(*out->items)));
    char *rest = out->text.bytes;
    for (uint64_t number = 1; rest && *rest; number++) {
        char *line = next_line(&rest);
        struct sum sum = {.line = number};
        if (line[0] == '\0' || line[0] == '#') {
            continue;
        }
        if (!parse_line(line, &sum)) {
            holdgate_report(call, verdict, "bad_list", file, number,
                            "this line is not a SHA-256 digest and a name");
            return false;
        }
        out->items[out->count++] = sum;
    }
    if (out->count == 0) {
        holdgate_report(call, verdict, "bad_list", file, 0, "this lists no digests");
    }
    return out->count > 0;
}

void sums_free(struct sums *sums)
{
    buffer_free(&sums->text);
    free(sums->items);
}
