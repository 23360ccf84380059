/* Memory that a shipped oracle frees itself. Running out ends the call, which makes it UNKNOWN. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/pool.h"

#include <string.h>

#define OWNED CLEANUP(free_pointer)

void free_pointer(void *address_of_pointer);
char *copy_text(const char *text);
PRINTF_LIKE(1, 2) char *format_text(const char *format, ...);

/* Gives an array with room for `count` items, which may have moved. */
void *make_room(void *items, size_t *capacity, size_t count, size_t item_size);
