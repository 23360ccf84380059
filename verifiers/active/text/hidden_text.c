#include "verifiers/active/plain_text.h"

#include "base/text/encode.h"
#include "base/text/text.h"
#include "verifiers/active/text/bidi.h"
#include "verifiers/active/text/invisible.h"
#include "verifiers/content/byte_count.h"

#include <string.h>

enum {
    LONGEST_ESCAPE = 256, /* a character reference may be padded with zeros */
    LAST_CODE_POINT = 0x10ffff,
    REPLACEMENT_CHARACTER = 0xfffd,
};

struct survey {
    char escape; /* what starts one in this format; a newline if it has none */
    int64_t line;
    int64_t size;
    int64_t invalid_bytes;
    bool has_raw_control; /* a bidi control that is not escaped, so far */
    struct invisible_watch invisible;
    struct bidi_watch bidi;
};

/* Reads up to `most` digits, and returns how many. A value that is too large stays so. */
static size_t read_digits(const char *text, size_t most, int base, uint32_t *out)
{
    size_t count = 0;
    *out = 0;
    for (int digit; count < most && (digit = hex_digit_value(text[count])) >= 0 && digit < base;) {
        *out = MIN(*out * (uint32_t)base + (uint32_t)digit, LAST_CODE_POINT + 1);
        count++;
    }
    return count;
}

static bool read_json_unit(const char *text, uint32_t *out)
{
    return text[0] == '\\' && text[1] == 'u' && read_digits(text + 2, 4, 16, out) == 4;
}

/* These two read text that ends in a NUL, and return how much they used. */
static size_t read_json_escape(const char *text, uint32_t *out)
{
    uint32_t low = 0;
    if (!read_json_unit(text, out)) {
        *out = text[1] == 'n' ? '\n' : text[1] == '"' ? '"' : '\\';
        return text[1] >= ' ' && text[1] <= '~' ? 2 : 1;
    }
    if (*out >> 10 == 0xd800 >> 10 && read_json_unit(text + 6, &low) && low >> 10 == 0xdc00 >> 10) {
        *out = 0x10000 + ((*out & 0x3ff) << 10 | (low & 0x3ff));
        return 12;
    }
    return 6;
}

static size_t read_character_reference(const char *text, uint32_t *out)
{
    if (text[1] == '#') {
        bool is_hex = text[2] == 'x' || text[2] == 'X';
        size_t start = is_hex ? 3 : 2;
        size_t end = start + read_digits(text + start, SIZE_MAX, is_hex ? 16 : 10, out);
        if (end > start && *out <= LAST_CODE_POINT) {
            return end + (text[end] == ';');
        }
    }
    *out = '&';
    return 1;
}

static void add_character(struct survey *survey, uint32_t code_point)
{
    invisible_watch_add(&survey->invisible, code_point, survey->line);
    bidi_watch_add(&survey->bidi, code_point, survey->line);
}

static size_t read_character(struct survey *survey, const char *text, size_t size)
{
    uint32_t code_point = REPLACEMENT_CHARACTER;
    size_t length = 0;
    if (*text != survey->escape || *text == '\n') {
        length = utf8_decode(text, size, &code_point);
    } else if (*text == '&') {
        length = read_character_reference(text, &code_point);
    } else {
        length = read_json_escape(text, &code_point);
    }
    survey->invalid_bytes += length == 0;
    survey->has_raw_control |= *text != survey->escape && code_point_is_bidi_control(code_point);
    /* An escaped control does nothing until its string is shown, and so ends with that. */
    bool ends_string = survey->escape == '\\' && *text == '"' && !survey->has_raw_control;
    add_character(survey, ends_string ? '\n' : code_point);
    survey->line += *text == '\n';
    return MAX(length, 1);
}

/* Passes over ASCII that starts no escape, and returns how much there was. */
static size_t skip_ascii(struct survey *survey, const char *text, size_t size)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    const uint64_t escapes = survey->escape == '\n' ? ones * 0x80 : ones * (uint8_t)survey->escape;
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, text + at, sizeof(word));
        /* A byte that equals the escape becomes zero, and subtracting one sets its top bit. */
        if ((word | (((word ^ escapes) - ones) & ~(word ^ escapes))) & ones * 0x80) {
            break;
        }
    }
    size_t line_count = bytes_count(text, at, '\n');
    if (line_count > 0) {
        bidi_watch_add(&survey->bidi, '\n', survey->line);
        survey->line += (int64_t)line_count;
    }
    return at;
}

/* Reads the characters that start before `stop`, and drops them from the text. */
static void read_text(struct survey *survey, struct buffer *text, size_t stop)
{
    size_t at = 0;
    while (at < stop) {
        at += read_character(survey, text->bytes + at, text->size - at);
        if (at < stop && survey->invisible.previous < 0x80 && survey->bidi.depth == 0 &&
            !survey->bidi.sees_all) {
            at += skip_ascii(survey, text->bytes + at, stop - at);
        }
    }
    survey->size += (int64_t)at;
    buffer_drop_front(text, at);
}

static bool is_named_as_text(const struct sample *sample, const struct survey *survey)
{
    return survey->escape != '\n' || sample_is_named(sample, "txt csv tsv log");
}

/*
 * Whether any one character may be there by chance. A PDF starts like text and goes on with
 * compressed streams, and a table of small numbers looks like UTF-16 without its byte order mark.
 */
static bool is_partly_binary(const struct sample *sample, const struct survey *survey)
{
    bool is_guessed_wide = sample->encoding >= ENCODING_UTF16LE && sample->head[0] < 0xfe;
    return survey->invalid_bytes > MAX(256, survey->size / 50) ||
           (is_guessed_wide && !is_named_as_text(sample, survey));
}

/* Zero if there is none that counts. */
static int64_t first_bidi_line(const struct sample *sample, const struct survey *survey)
{
    const struct bidi_watch *bidi = &survey->bidi;
    bool is_right_to_left = bidi->right_to_left_letters > MIN(512, MAX(1, survey->size / 50));
    int64_t line =
        bidi->reversing_line || is_right_to_left ? bidi->reversing_line : bidi->doubtful_line;
    return is_partly_binary(sample, survey) ? 0 : line;
}

static void report(struct sample *sample, const struct survey *survey)
{
    bool is_noisy = is_partly_binary(sample, survey);
    int64_t tag_line = is_noisy ? survey->invisible.tag_run_line : survey->invisible.tag_line;
    if (tag_line) {
        sample_report(sample, RULE_ACTIVE_HIDDEN_TEXT, tag_line,
                      "invisible tag characters spell text that a person cannot see");
    }
    if (survey->invisible.data_line) {
        sample_report(sample, RULE_ACTIVE_HIDDEN_TEXT, survey->invisible.data_line,
                      "variation selectors or zero-width characters carry hidden data");
    }
    int64_t bidi_line = first_bidi_line(sample, survey);
    if (bidi_line) {
        sample_report(sample, RULE_ACTIVE_BIDI, bidi_line,
                      "bidi controls make a line display in another order than it is read in");
    } else if (survey->bidi.table_line && !is_noisy) {
        struct finding *note = sample_report(
            sample, RULE_ACTIVE_BIDI, survey->bidi.table_line,
            "a table of characters holds bidi controls, which move the text after it");
        if (note) {
            note->verdict = VERDICT_NOTE;
        }
    }
}

static char escape_of(const struct sample *sample)
{
    AUTO_POOL pool = {0};
    const char *type = sample_declared_type(&pool, sample);
    if (sample_is_named(sample, "json jsonl ndjson geojson ipynb") || strstr(type, "json")) {
        return '\\';
    }
    bool is_markup = sample_is_named(sample, "html htm xhtml xml svg rels md markdown mdx") ||
                     text_ends_with(type, "xml") ||
                     text_is_one_of(type, "text/html text/markdown text/x-markdown image/svg");
    return is_markup ? '&' : '\n';
}

static void survey_as(struct sample *sample, struct survey blank, enum text_encoding encoding)
{
    struct survey survey = blank;
    AUTO_BUFFER text = {0};
    AUTO_TEXT_READER reader = {sample_source(sample), encoding};
    while (text_reader_next(&reader)) {
        buffer_add(&text, reader.chunk.bytes, reader.chunk.size);
        read_text(&survey, &text, MAX(text.size, LONGEST_ESCAPE) - LONGEST_ESCAPE);
    }
    read_text(&survey, &text, text.size);
    add_character(&survey, '\n');
    if (first_bidi_line(sample, &survey) && !blank.bidi.sees_all) {
        blank.bidi.sees_all = true; /* which is too slow for every file */
        survey_as(sample, blank, encoding);
    } else {
        report(sample, &survey);
    }
}

enum account hidden_text_check(struct sample *sample)
{
    struct survey survey = {.escape = escape_of(sample), .line = 1};
    /* A few control bytes in front must not excuse a file that will be read as text. */
    if (sample->encoding == ENCODING_BINARY && !sample->is_mixture &&
        !is_named_as_text(sample, &survey)) {
        return ACCOUNT_DOES_NOT_APPLY;
    }
    survey_as(sample, survey, sample->encoding);
    /* Most programs read UTF-8 whatever the byte order mark says. */
    if (sample->encoding >= ENCODING_UTF16LE) {
        survey_as(sample, survey, ENCODING_BYTES);
    }
    return ACCOUNT_READ;
}
