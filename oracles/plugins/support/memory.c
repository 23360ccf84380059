#include "support/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void free_pointer(void *address_of_pointer)
{
    free(*(void **)address_of_pointer);
}

char *copy_text(const char *text)
{
    return must_have(strdup(text));
}

char *format_text(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return must_have(length < 0 ? NULL : text);
}

void *make_room(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (items && count <= *capacity) {
        return items;
    }
    *capacity = count + count / 2 + 16;
    return must_have(reallocarray(items, *capacity, item_size));
}
