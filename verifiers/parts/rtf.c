/* RTF: its text without the control words that cut it up, and the objects that it holds in hex. */
#include "base/text/encode.h"
#include "base/text/text.h"
#include "verifiers/parts/decoders.h"

#include <ctype.h>
#include <string.h>

#define BREAKS "par line tab cell row sect page"
#define NOT_SHOWN "pict fonttbl colortbl stylesheet objdata"

enum token_kind {
    TOKEN_END,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_BYTE,
    TOKEN_WORD,
};

struct token {
    enum token_kind kind;
    char word[33];
    int64_t number; /* the byte, or the word's parameter */
};

struct lexer {
    const uint8_t *at;
    const uint8_t *end;
};

static int peek(const struct lexer *lexer, size_t ahead)
{
    return (size_t)(lexer->end - lexer->at) > ahead ? lexer->at[ahead] : 0;
}

static struct token take_word(struct lexer *lexer)
{
    struct token token = {TOKEN_WORD};
    for (size_t size = 0; isalpha(peek(lexer, 0)) && size < sizeof(token.word) - 1; size++) {
        token.word[size] = (char)*lexer->at++;
    }
    bool is_negative = peek(lexer, 0) == '-';
    for (lexer->at += is_negative; isdigit(peek(lexer, 0)); lexer->at++) {
        token.number = MIN(token.number * 10 + *lexer->at - '0', INT32_MAX);
    }
    token.number = is_negative ? -token.number : token.number;
    lexer->at += peek(lexer, 0) == ' ';
    if (text_equal(token.word, "bin") && !is_negative) {
        lexer->at += MIN(token.number, lexer->end - lexer->at);
    }
    return token;
}

static struct token take_control(struct lexer *lexer)
{
    int symbol = peek(lexer, 0);
    if (isalpha(symbol) || symbol == 0) {
        return take_word(lexer);
    }
    int high = hex_digit_value(peek(lexer, 1));
    int low = hex_digit_value(peek(lexer, 2));
    if (symbol == '\'' && high >= 0 && low >= 0) {
        lexer->at += 3;
        return (struct token){TOKEN_BYTE, .number = high << 4 | low};
    }
    lexer->at++;
    bool is_word = symbol == '*' || symbol == '-';
    return (struct token){is_word ? TOKEN_WORD : TOKEN_BYTE, {(char)symbol}, symbol};
}

static struct token next_token(struct lexer *lexer)
{
    while (peek(lexer, 0) == '\r' || peek(lexer, 0) == '\n') {
        lexer->at++;
    }
    if (lexer->at == lexer->end) {
        return (struct token){TOKEN_END};
    }
    uint8_t byte = *lexer->at++;
    return byte == '\\' ? take_control(lexer)
                        : (struct token){byte == '{'   ? TOKEN_OPEN
                                         : byte == '}' ? TOKEN_CLOSE
                                                       : TOKEN_BYTE,
                                         .number = byte};
}

/* The next byte of the group that the lexer is in, leaving out inner groups; or -1 at its end. */
static int next_in_group(struct lexer *lexer)
{
    for (int64_t depth = 0; depth >= 0;) {
        struct token token = next_token(lexer);
        if (token.kind == TOKEN_END || (token.kind == TOKEN_BYTE && depth == 0)) {
            return token.kind == TOKEN_END ? -1 : (int)token.number;
        }
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
    }
    return -1;
}

struct text_state {
    int64_t stand_in_size; /* how many bytes follow each \u, for readers that do not know it */
    int64_t bytes_to_skip;
    uint32_t high_surrogate;
};

static void write_unicode(struct parts *parts, struct text_state *state, uint32_t unit)
{
    AUTO_BUFFER text = {0};
    if (unit >> 10 == 0xdc00 >> 10 && state->high_surrogate) {
        utf8_append(&text, 0x10000 + ((state->high_surrogate & 0x3ff) << 10 | (unit & 0x3ff)));
    } else if (unit >> 11 != 0xd800 >> 11) {
        utf8_append(&text, unit);
    }
    state->high_surrogate = unit >> 10 == 0xd800 >> 10 ? unit : 0;
    state->bytes_to_skip = state->stand_in_size;
    part_write(parts, text.bytes, text.size);
}

static void obey(struct parts *parts, struct lexer *lexer, struct text_state *state,
                 const struct token *token)
{
    if (text_equal(token->word, "u")) {
        write_unicode(parts, state, (uint16_t)token->number);
    } else if (text_equal(token->word, "uc")) {
        state->stand_in_size = token->number;
    } else if (text_is_one_of(token->word, BREAKS)) {
        part_write(parts, "\n", 1);
    } else if (text_is_one_of(token->word, "* " NOT_SHOWN)) {
        while (next_in_group(lexer) >= 0) {
        }
    }
}

static void write_text(struct parts *parts, struct lexer lexer)
{
    struct text_state state = {.stand_in_size = 1};
    for (struct token token; (token = next_token(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_WORD) {
            obey(parts, &lexer, &state, &token);
        } else if (token.kind != TOKEN_BYTE) {
            state.bytes_to_skip = 0;
        } else if (state.bytes_to_skip-- <= 0) {
            part_write(parts, &(uint8_t){(uint8_t)token.number}, 1);
        }
    }
    part_end(parts, MEMBER_PART, "text");
}

/* The next byte that is written in hex, or -1. */
static int next_hex_byte(struct lexer *lexer)
{
    int value = 1;
    for (int byte = 0; value < 0x100 && (byte = next_in_group(lexer)) >= 0;) {
        value = hex_digit_value(byte) >= 0 ? value << 4 | hex_digit_value(byte) : value;
    }
    return value < 0x100 ? -1 : value & 0xff;
}

/* A short header names the object's class. What follows is most often a compound file. */
static void write_object(struct parts *parts, struct lexer *lexer)
{
    size_t offset = (size_t)(lexer->at - parts->bytes);
    uint8_t head[256];
    size_t size = 0;
    int byte = 0;
    while (size < sizeof(head) && (byte = next_hex_byte(lexer)) >= 0) {
        head[size++] = (uint8_t)byte;
    }
    const uint8_t *compound = memmem(head, size, "\xd0\xcf\x11\xe0", 4);
    size_t skip = compound ? (size_t)(compound - head) : 0;
    part_write(parts, head + skip, size - skip);
    while (byte >= 0 && (byte = next_hex_byte(lexer)) >= 0) {
        part_write(parts, &(uint8_t){(uint8_t)byte}, 1);
    }
    part_end(parts, MEMBER_PART, "object at offset %zu", offset);
}

void rtf_decode(struct parts *parts)
{
    struct lexer lexer = {parts->bytes, parts->bytes + parts->size};
    write_text(parts, lexer);
    for (struct token token; (token = next_token(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_WORD && text_equal(token.word, "objdata")) {
            write_object(parts, &lexer);
        }
    }
    embedded_search(parts, 0, parts->size);
}
