/* Counts that are taken over every byte of a file, at the speed of vector instructions. */
#pragma once

#include "base/macros.h"

size_t bytes_count(const void *bytes, size_t size, char wanted);
size_t bytes_count_stray_controls(const void *bytes, size_t size);

/* A control character, other than white space and those that terminals are sent. */
static inline bool is_stray_control(uint8_t byte)
{
    return byte < 0x20 && byte != '\x1b' && (byte < '\a' || byte > '\r');
}
