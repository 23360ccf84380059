#include "verifiers/content/byte_cursor.h"

int byte_cursor_peek(struct byte_cursor *cursor)
{
    if (cursor->offset < 0 || cursor->offset >= cursor->source.size) {
        return CURSOR_END;
    }
    if (cursor->source.memory) {
        return cursor->source.memory[cursor->source.start + cursor->offset];
    }
    if (cursor->offset < cursor->window_offset ||
        cursor->offset >= cursor->window_offset + cursor->window_size) {
        cursor->window_offset = cursor->offset;
        cursor->window_size = (int64_t)source_read(cursor->source, cursor->offset, cursor->window,
                                                   sizeof(cursor->window));
    }
    return cursor->window[cursor->offset - cursor->window_offset];
}

int byte_cursor_next(struct byte_cursor *cursor)
{
    int byte = byte_cursor_peek(cursor);
    cursor->offset += byte != CURSOR_END;
    return byte;
}

bool byte_cursor_take(struct byte_cursor *cursor, const char *text)
{
    int64_t start = cursor->offset;
    for (; *text; text++) {
        if (byte_cursor_next(cursor) != (uint8_t)*text) {
            cursor->offset = start;
            return false;
        }
    }
    return true;
}
