/* A table is read once for each separator, because the spreadsheet's locale picks one, not we. */
#include "verifiers/active/plain_text.h"

#include "base/text/text.h"
#include "verifiers/active/text/formula_cell.h"
#include "verifiers/type/format.h"

#include <string.h>

enum {
    LONGEST_CELL = 1 * MIB, /* Excel's formulas end at 8,192 characters */
    MAX_READINGS = 5
};

enum quoting {
    QUOTING_UNDECIDED,
    QUOTING_OPEN,
    QUOTING_JUST_CLOSED, /* another quote now is a literal one */
    QUOTING_NONE,
};

struct reading {
    struct sample *sample;
    char separator;
    bool is_evident; /* the file itself uses this separator */

    bool is_data; /* the cell began with something other than a sign */
    enum quoting quoting;
    struct buffer cell; /* from its sign on */
    int64_t cell_line;
    int64_t line;
};

/*
 * The wrong separator joins a row's cells, and cuts quoted prose and code anywhere. So under one
 * that the file does not show, a mere call must follow an equals sign, with no separator between.
 */
static enum cell_behaviour behaviour_of(struct reading *reading)
{
    char *cell = reading->cell.bytes;
    enum cell_behaviour behaviour = formula_cell_judge(cell);
    if (behaviour != CELL_CALLS || reading->is_evident) {
        return behaviour;
    }
    cell[strcspn(cell, ",;\t|")] = '\0';
    return cell[0] == '=' ? formula_cell_judge(cell) : CELL_INERT;
}

static void judge_cell(struct reading *reading)
{
    enum cell_behaviour behaviour = behaviour_of(reading);
    if (behaviour != CELL_INERT) {
        sample_report(reading->sample, RULE_ACTIVE_FORMULA, reading->cell_line,
                      "a cell holds a formula that %s",
                      behaviour == CELL_CALLS ? "calls a function"
                                              : "links to a program, file or address");
    } else if (reading->cell.size == LONGEST_CELL && reading->cell.bytes[0] == '=') {
        sample_report(reading->sample, RULE_ACTIVE_UNREADABLE, reading->cell_line,
                      "a cell holds a formula that is too long to read");
    }
}

static void end_cell(struct reading *reading)
{
    if (reading->cell.size > 0) {
        judge_cell(reading);
        buffer_truncate(&reading->cell, 0);
    }
    reading->quoting = QUOTING_UNDECIDED;
    reading->is_data = false;
}

static void add_to_cell(struct reading *reading, char byte)
{
    if (reading->cell.size == 0) {
        if (reading->is_data || (uint8_t)byte <= ' ') {
            return;
        }
        reading->is_data = byte != '=' && byte != '+' && byte != '-' && byte != '@';
        reading->cell_line = reading->line;
    }
    if (!reading->is_data && reading->cell.size < LONGEST_CELL) {
        buffer_add_char(&reading->cell, byte);
    }
}

static void read_byte(struct reading *reading, char byte)
{
    if (reading->quoting == QUOTING_OPEN) {
        if (byte == '"') {
            reading->quoting = QUOTING_JUST_CLOSED;
        } else {
            add_to_cell(reading, byte);
        }
    } else if (byte == reading->separator || byte == '\n' || byte == '\r') {
        end_cell(reading);
    } else if (byte == '"' && reading->quoting != QUOTING_NONE) {
        if (reading->quoting == QUOTING_JUST_CLOSED) {
            add_to_cell(reading, byte);
        }
        reading->quoting = QUOTING_OPEN;
    } else {
        /* Spreadsheets differ on a quote after a space. Ending cells early hides nothing. */
        reading->quoting = QUOTING_NONE;
        if (byte != '"' || reading->cell.size > 0) {
            add_to_cell(reading, byte);
        }
    }
    reading->line += byte == '\n';
}

static void read_text(struct reading *reading, const char *text)
{
    const char unquoted_stops[] = {reading->separator, '\n', '\r', '\0'};
    while (*text) {
        read_byte(reading, *text++);
        if (reading->is_data && reading->quoting != QUOTING_JUST_CLOSED) {
            text += strcspn(text, reading->quoting == QUOTING_OPEN ? "\"\n" : unquoted_stops);
        }
    }
}

/* The ASCII that a spreadsheet takes a character for, or zero. */
static char ascii_twin(uint32_t code_point)
{
    if (code_point == 0xa0 || code_point == 0x3000 || code_point == 0xfeff ||
        (code_point >= 0x2000 && code_point <= 0x200b)) {
        return ' ';
    }
    char twin = (char)(code_point > 0xff00 && code_point < 0xff5f ? code_point - 0xfee0 : 0);
    return (char)(strchr(",;|\"", twin) ? 0 : twin);
}

/* Replaces full-width characters and odd spaces, and drops NULs as Excel does. */
static void fold_to_ascii(struct buffer *text)
{
    size_t kept = 0;
    for (size_t at = 0; at < text->size; at++) {
        char byte = text->bytes[at];
        if ((uint8_t)byte >= 0xc0) {
            uint32_t code_point = 0;
            size_t length = utf8_decode(text->bytes + at, text->size - at, &code_point);
            if (ascii_twin(code_point)) {
                byte = ascii_twin(code_point);
                at += length - 1;
            }
        }
        text->bytes[kept] = byte;
        kept += byte != '\0';
    }
    buffer_truncate(text, kept);
}

/* Fills `readings` by the first line, and returns how many there are. */
static size_t plan_readings(struct sample *sample, const char *text, struct reading *readings)
{
    const char *hint = text + (*text == '"');
    char candidates[MAX_READINGS + 1] = ",;\t|";
    if (strncasecmp(hint, "sep=", 4) == 0 && !strchr(candidates, hint[4])) {
        candidates[MAX_READINGS - 1] = hint[4];
    }
    size_t first_line = strcspn(text, "\r\n");
    bool is_one_column = strcspn(text, candidates) >= first_line;

    size_t count = 0;
    for (const char *separator = candidates; *separator; separator++) {
        bool is_used = memchr(text, *separator, first_line) != NULL;
        if (is_used || *separator != '|') {
            readings[count++] =
                (struct reading){sample, *separator, is_used || is_one_column, .line = 1};
        }
    }
    return count;
}

static bool is_table(const struct sample *sample)
{
    AUTO_POOL pool = {0};
    return sample_is_named(sample, "csv tsv tab psv") ||
           (sample->declared_type &&
            format_is_table(format_of_media_type(sample_declared_type(&pool, sample))));
}

enum account formula_check(struct sample *sample)
{
    if (!is_table(sample)) {
        return ACCOUNT_DOES_NOT_APPLY;
    }
    struct reading readings[MAX_READINGS];
    size_t count = 0;
    AUTO_TEXT_READER reader = sample_text(sample);
    while (text_reader_next(&reader)) {
        fold_to_ascii(&reader.chunk);
        if (count == 0) {
            count = plan_readings(sample, reader.chunk.bytes, readings);
        }
        for (size_t i = 0; i < count; i++) {
            read_text(&readings[i], reader.chunk.bytes);
        }
    }
    for (size_t i = 0; i < count; i++) {
        end_cell(&readings[i]);
        buffer_free(&readings[i].cell);
    }
    return ACCOUNT_READ;
}
