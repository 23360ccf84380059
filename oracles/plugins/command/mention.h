/* Noticing an answer that cannot be read, so that a FAIL is not lost behind an exit code of 0. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Whether the key of an answer starts in the first `size` bytes of a text that ends with a NUL: as
 * JSON has it, or as Python, Node, Ruby or Go print a map.
 */
bool mentions_verdict(const char *text, size_t size);
