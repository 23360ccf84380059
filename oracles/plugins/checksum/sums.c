#include "sums.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    LARGEST_LIST = 256 * 1024 * 1024
};

bool starts_with_sha256(const char *text)
{
    return strspn(text, "0123456789abcdefABCDEF") == SHA256_HEX_LENGTH;
}

static char *read_whole(const holdgate_call *call, const holdgate_file *file)
{
    int fd = file->size <= LARGEST_LIST ? call->open_file(call, file) : -1;
    char *text = fd >= 0 ? calloc(file->size + 1, 1) : NULL;
    if (text && read(fd, text, file->size) != (ssize_t)file->size) {
        free(text);
        text = NULL;
    }
    if (fd >= 0) {
        close(fd);
    }
    return text;
}

/* PowerShell redirects to UTF-16. Each unit becomes at most three bytes of UTF-8. */
static char *from_utf16(const unsigned char *bytes, size_t size)
{
    bool is_big = bytes[0] == 0xfe;
    char *text = calloc(size / 2 + 1, 3);
    char *out = text;
    for (size_t at = 2; text && at + 1 < size; at += 2) {
        unsigned unit = (unsigned)bytes[at + !is_big] << 8 | bytes[at + is_big];
        if (unit >= 0x800) {
            *out++ = (char)(0xe0 | unit >> 12);
        }
        if (unit >= 0x80) {
            *out++ = (char)(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3f) : 0xc0 | unit >> 6);
        }
        *out++ = (char)(unit >= 0x80 ? 0x80 | (unit & 0x3f) : unit);
    }
    return text;
}

static char *read_text(const holdgate_call *call, const holdgate_file *file)
{
    char *text = read_whole(call, file);
    if (text && (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)) {
        char *converted = from_utf16((const unsigned char *)text, file->size);
        free(text);
        return converted;
    }
    if (text && strlen(text) != file->size) {
        free(text);
        return NULL;
    }
    return text;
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

static bool parse_line(char *line, struct sum *out)
{
    static const char tag[] = "SHA256 (";
    static const char middle[] = ") = ";
    bool is_escaped = line[0] == '\\';
    line += is_escaped;
    size_t length = strlen(line);
    char *name = NULL;
    if (strncmp(line, tag, strlen(tag)) == 0 &&
        length > strlen(tag) + strlen(middle) + SHA256_HEX_LENGTH) {
        out->sha256 = line + length - SHA256_HEX_LENGTH;
        name = line + strlen(tag);
        line[length - SHA256_HEX_LENGTH - strlen(middle)] = '\0';
    } else if (starts_with_sha256(line) && strchr(" \t", line[SHA256_HEX_LENGTH])) {
        out->sha256 = line;
        name = line + SHA256_HEX_LENGTH + strspn(line + SHA256_HEX_LENGTH, " \t");
        name += name[0] == '*';
    } else {
        return false;
    }
    if (is_escaped) {
        unescape(name);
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
    *out = (struct sums){.file = file, .text = read_text(call, file)};
    out->items =
        out->text ? calloc(strlen(out->text) / SHA256_HEX_LENGTH + 1, sizeof(*out->items)) : NULL;
    if (!out->items) {
        holdgate_report(call, verdict, "bad_list", file, 0, "this cannot be read as text");
        return false;
    }
    char *rest = out->text + (strncmp(out->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (uint64_t number = 1; *rest; number++) {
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
    free(sums->text);
    free(sums->items);
}
