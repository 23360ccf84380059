#include "verifiers/active/pickle/opcodes.h"

#include "base/text/text.h"

#include <ctype.h>

enum argument {
    NO_ARGUMENT,
    NUMBER,  /* of `width` bytes */
    PAYLOAD, /* after a length of `width` bytes */
    LINE,
    QUOTED_LINE,
    TWO_LINES,
};

static const struct opcode {
    enum pickle_effect effect;
    int operands;
    enum argument argument;
    int width;
} opcodes[256] = {
    ['('] = {PICKLE_MARK},
    ['.'] = {PICKLE_STOP, 1},
    ['0'] = {PICKLE_POP},
    ['1'] = {PICKLE_NOTHING, PICKLE_TO_MARK}, /* POP_MARK */
    ['2'] = {PICKLE_DUP},
    [0x80] = {PICKLE_NOTHING, 0, NUMBER, 1}, /* PROTO */
    [0x95] = {PICKLE_FRAME, 0, NUMBER, 8},

    ['N'] = {PICKLE_PUSH_NONE},                  /* NONE */
    [0x88] = {PICKLE_PUSH},                      /* NEWTRUE */
    [0x89] = {PICKLE_PUSH_NUMBER},               /* NEWFALSE */
    ['I'] = {PICKLE_PUSH_NUMBER, 0, LINE},       /* INT */
    ['L'] = {PICKLE_PUSH, 0, LINE},              /* LONG */
    ['F'] = {PICKLE_PUSH, 0, LINE},              /* FLOAT */
    ['K'] = {PICKLE_PUSH_NUMBER, 0, NUMBER, 1},  /* BININT1 */
    ['M'] = {PICKLE_PUSH_NUMBER, 0, NUMBER, 2},  /* BININT2 */
    ['J'] = {PICKLE_PUSH_NUMBER, 0, NUMBER, 4},  /* BININT */
    ['G'] = {PICKLE_PUSH, 0, NUMBER, 8},         /* BINFLOAT */
    [0x8a] = {PICKLE_PUSH, 0, PAYLOAD, 1},       /* LONG1 */
    [0x8b] = {PICKLE_PUSH, 0, PAYLOAD, 4},       /* LONG4 */
    ['C'] = {PICKLE_PUSH_BYTES, 0, PAYLOAD, 1},  /* SHORT_BINBYTES */
    ['B'] = {PICKLE_PUSH_BYTES, 0, PAYLOAD, 4},  /* BINBYTES */
    [0x8e] = {PICKLE_PUSH_BYTES, 0, PAYLOAD, 8}, /* BINBYTES8 */
    [0x96] = {PICKLE_PUSH, 0, PAYLOAD, 8},       /* BYTEARRAY8 */
    [0x97] = {PICKLE_PUSH},                      /* NEXT_BUFFER */
    [0x98] = {PICKLE_PUSH, 1},                   /* READONLY_BUFFER */
    ['P'] = {PICKLE_PUSH, 0, LINE},              /* PERSID */
    ['Q'] = {PICKLE_PUSH, 1},                    /* BINPERSID */

    ['S'] = {PICKLE_PUSH_TEXT, 0, QUOTED_LINE}, /* STRING */
    ['V'] = {PICKLE_PUSH_TEXT, 0, LINE},        /* UNICODE */
    ['U'] = {PICKLE_PUSH_TEXT, 0, PAYLOAD, 1},  /* SHORT_BINSTRING */
    ['T'] = {PICKLE_PUSH_TEXT, 0, PAYLOAD, 4},  /* BINSTRING */
    [0x8c] = {PICKLE_PUSH_TEXT, 0, PAYLOAD, 1}, /* SHORT_BINUNICODE */
    ['X'] = {PICKLE_PUSH_TEXT, 0, PAYLOAD, 4},  /* BINUNICODE */
    [0x8d] = {PICKLE_PUSH_TEXT, 0, PAYLOAD, 8}, /* BINUNICODE8 */

    [')'] = {PICKLE_TUPLE},                     /* EMPTY_TUPLE */
    [']'] = {PICKLE_LIST},                      /* EMPTY_LIST */
    ['}'] = {PICKLE_DICT},                      /* EMPTY_DICT */
    [0x8f] = {PICKLE_PUSH},                     /* EMPTY_SET */
    [0x85] = {PICKLE_TUPLE, 1},                 /* TUPLE1 */
    [0x86] = {PICKLE_TUPLE, 2},                 /* TUPLE2 */
    [0x87] = {PICKLE_TUPLE, 3},                 /* TUPLE3 */
    ['t'] = {PICKLE_TUPLE, PICKLE_TO_MARK},     /* TUPLE */
    ['l'] = {PICKLE_LIST, PICKLE_TO_MARK},      /* LIST */
    ['d'] = {PICKLE_DICT, PICKLE_TO_MARK},      /* DICT */
    [0x91] = {PICKLE_PUSH, PICKLE_TO_MARK},     /* FROZENSET */
    ['a'] = {PICKLE_NOTHING, 1},                /* APPEND */
    ['b'] = {PICKLE_BUILD, 1},                  /* BUILD */
    ['s'] = {PICKLE_SET_ITEMS, 2},              /* SETITEM */
    ['e'] = {PICKLE_NOTHING, PICKLE_TO_MARK},   /* APPENDS */
    ['u'] = {PICKLE_SET_ITEMS, PICKLE_TO_MARK}, /* SETITEMS */
    [0x90] = {PICKLE_NOTHING, PICKLE_TO_MARK},  /* ADDITEMS */

    ['g'] = {PICKLE_GET, 0, LINE},
    ['h'] = {PICKLE_GET, 0, NUMBER, 1},
    ['j'] = {PICKLE_GET, 0, NUMBER, 4},
    ['p'] = {PICKLE_PUT, 0, LINE},
    ['q'] = {PICKLE_PUT, 0, NUMBER, 1},
    ['r'] = {PICKLE_PUT, 0, NUMBER, 4},
    [0x94] = {PICKLE_MEMOIZE},

    ['c'] = {PICKLE_GLOBAL, 0, TWO_LINES},
    ['i'] = {PICKLE_INSTANCE, PICKLE_TO_MARK, TWO_LINES},
    [0x93] = {PICKLE_STACK_GLOBAL, 2},
    [0x82] = {PICKLE_EXTENSION, 0, NUMBER, 1},
    [0x83] = {PICKLE_EXTENSION, 0, NUMBER, 2},
    [0x84] = {PICKLE_EXTENSION, 0, NUMBER, 4},
    ['R'] = {PICKLE_REDUCE, 2},                 /* REDUCE */
    [0x81] = {PICKLE_CONSTRUCT, 2},             /* NEWOBJ */
    [0x92] = {PICKLE_CONSTRUCT, 3},             /* NEWOBJ_EX */
    ['o'] = {PICKLE_CONSTRUCT, PICKLE_TO_MARK}, /* OBJ */
};

static bool read_number(struct byte_cursor *cursor, int width, int64_t *out_number)
{
    uint8_t bytes[sizeof(uint64_t)] = {0};
    bool is_there = cursor->source.size - cursor->offset >= width;
    for (int i = 0; i < width; i++) {
        bytes[i] = (uint8_t)byte_cursor_next(cursor);
    }
    *out_number = (int64_t)MIN(little_endian(bytes, sizeof(bytes)), INT64_MAX);
    return is_there;
}

static bool read_line(struct byte_cursor *cursor, struct source *out_line, int64_t *out_number)
{
    int64_t start = cursor->offset;
    int64_t number = 0;
    int byte = 0;
    while ((byte = byte_cursor_next(cursor)) != '\n' && byte != CURSOR_END) {
        bool is_digit = number >= 0 && number < INT32_MAX && isdigit(byte);
        number = is_digit ? number * 10 + (byte - '0') : -1;
    }
    *out_line = source_part(cursor->source, start, cursor->offset - start - 1);
    *out_number = number;
    return byte == '\n';
}

static bool read_argument(struct byte_cursor *cursor, const struct opcode *opcode,
                          struct pickle_instruction *out)
{
    if (opcode->argument < LINE) {
        if (!read_number(cursor, opcode->width, &out->number)) {
            return false;
        }
        int64_t size = opcode->argument == PAYLOAD ? out->number : 0;
        out->text[0] = source_part(cursor->source, cursor->offset, size);
        cursor->offset += out->text[0].size;
        return out->text[0].size == size;
    }
    if (!read_line(cursor, &out->text[0], &out->number)) {
        return false;
    }
    if (opcode->argument == QUOTED_LINE) {
        out->text[0] = source_part(out->text[0], 1, out->text[0].size - 2);
    }
    return opcode->argument != TWO_LINES || read_line(cursor, &out->text[1], &out->number);
}

struct pickle_instruction pickle_decode(struct byte_cursor *cursor)
{
    int byte = byte_cursor_next(cursor);
    if (byte == CURSOR_END) {
        return (struct pickle_instruction){PICKLE_INVALID};
    }
    struct pickle_instruction instruction = {opcodes[byte].effect, opcodes[byte].operands,
                                             cursor->offset - 1};
    if (!read_argument(cursor, &opcodes[byte], &instruction)) {
        instruction.effect = PICKLE_INVALID;
    }
    return instruction;
}

void pickle_decode_bytes(struct byte_cursor *cursor, size_t most, struct buffer *out)
{
    int opcode = byte_cursor_peek(cursor);
    struct pickle_instruction instruction = pickle_decode(cursor);
    if (instruction.effect == PICKLE_PUSH_BYTES) {
        source_append(instruction.text[0], 0, most, out);
        return;
    }
    AUTO_BUFFER text = {0};
    source_append(instruction.text[0], 0, opcode == 'V' || opcode == 'X' ? most : 0, &text);
    for (const char *at = buffer_text(&text), *end = at + text.size; at < end;) {
        uint32_t code_point = (uint8_t)*at;
        size_t length = opcode == 'X' ? utf8_decode(at, (size_t)(end - at), &code_point) : 1;
        if (opcode == 'V' && *at == '\\') {
            code_point = (uint32_t)unicode_escape_take(&at);
        } else {
            at += length;
        }
        if (length == 0 || code_point > UINT8_MAX) {
            return;
        }
        buffer_add_char(out, (char)code_point);
    }
}
