#include "fields.h"

#include "support/memory.h"

#include <strings.h>

const char *without_dot_slash(const char *path)
{
    while (text_starts_with(path, "./")) {
        path += 2;
    }
    return path;
}

char *take_line(char **rest)
{
    char *line = strsep(rest, "\n");
    if (line) {
        line[strcspn(line, "\r")] = '\0';
    }
    return line;
}

char *field_value(const char *text, const char *name)
{
    while (!strchr("\r\n", *text)) {
        if (strncasecmp(text, name, strlen(name)) == 0 && text[strlen(name)] == ':') {
            const char *value = text + strlen(name) + 1;
            value += strspn(value, " \t");
            size_t length = strcspn(value, "\r\n");
            while (length > 0 && strchr(" \t", value[length - 1])) {
                length--;
            }
            return length > 0 ? must_have(strndup(value, length)) : NULL;
        }
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    return NULL;
}
