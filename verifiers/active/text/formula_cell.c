#include "verifiers/active/text/formula_cell.h"

#include "base/text/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define SPACES " \t\r\n"

static const char reaching_functions[] =
    "HYPERLINK WEBSERVICE FILTERXML DDE DDEAUTO RTD IMPORTXML IMPORTHTML IMPORTDATA IMPORTFEED "
    "IMPORTRANGE REGISTER.ID SQL.REQUEST";

/* After a mere sign, a name that is not here is more likely a label, as in "-log10(p)". */
static const char common_functions[] =
    "ABS AND AVERAGE CALL CELL CHAR CHOOSE CODE CONCAT CONCATENATE COUNT COUNTA COUNTIF DATE "
    "EVALUATE EXEC FOPEN FORMULA IF IFERROR IMAGE INDEX INDIRECT INFO JOIN LAMBDA LEFT LEN LET "
    "LOOKUP LOWER MATCH MAX MID MIN NOT NOW OFFSET OR PI POWER PRODUCT QUERY RAND REGISTER REPT "
    "RIGHT ROUND RUN SHELL SQRT SUBSTITUTE SUM SUMIF SUMPRODUCT TEXT TEXTJOIN TODAY TRIM UPPER "
    "VALUE VLOOKUP HLOOKUP XLOOKUP";

struct lexer {
    const char *at;
    bool is_explicit; /* it starts with "=", which data seldom does */
    bool is_prose;    /* two words have stood side by side */
    bool follows_word;
    bool names_outside; /* the reference being read has named a program or a file */
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((uint8_t)text[length]) || (uint8_t)text[length] >= 0x80 || text[length] == '_' ||
           text[length] == '.' || text[length] == '$') {
        length++;
    }
    return length;
}

static bool is_cell_reference(const char *text)
{
    text += *text == '$';
    size_t letters = 0;
    while (isalpha((uint8_t)text[letters])) {
        letters++;
    }
    return letters > 0 && letters <= 2 && text[letters] && strchr("0123456789$:", text[letters]);
}

/* Anything but a plain word, as in "item(s)" and "hyperlink (broken)". */
static bool is_expression(const char *argument)
{
    char after = argument[word_length(argument)];
    return !isalpha((uint8_t)*argument) || is_cell_reference(argument) ||
           (after && strchr("(!&", after));
}

static enum cell_behaviour judge_call(const struct lexer *lexer, size_t length)
{
    const char *bracket = lexer->at + length + strspn(lexer->at + length, SPACES);
    if (*bracket != '(' || isdigit((uint8_t)*lexer->at) || *lexer->at == '$') {
        return CELL_INERT;
    }
    char word[32];
    snprintf(word, sizeof(word), "%.*s", (int)MIN(length, sizeof(word) - 1), lexer->at);
    const char *name = word + (strncasecmp(word, "_xlfn.", 6) == 0 ? 6 : 0);
    const char *argument = bracket + 1 + strspn(bracket + 1, SPACES);
    bool is_adjacent = bracket == lexer->at + length;
    bool is_common = text_is_one_of(name, common_functions);

    if (text_is_one_of(name, reaching_functions) &&
        (lexer->is_explicit || is_expression(argument))) {
        return CELL_REACHES_OUT;
    }
    if (lexer->is_explicit) {
        return is_common || (is_adjacent && !lexer->is_prose) ? CELL_CALLS : CELL_INERT;
    }
    bool is_capitals = length >= 3 && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
    bool is_call = is_common ? is_expression(argument)
                             : is_capitals && (*argument == '"' || is_cell_reference(argument));
    return is_call && is_adjacent && !lexer->is_prose ? CELL_CALLS : CELL_INERT;
}

static enum cell_behaviour read_word(struct lexer *lexer, size_t length)
{
    lexer->is_prose |= lexer->follows_word;
    lexer->names_outside &= !lexer->follows_word;
    lexer->names_outside |= memmem(lexer->at, length, ".xls", 4) != NULL;
    lexer->follows_word = true;
    enum cell_behaviour behaviour = judge_call(lexer, length);
    lexer->at += length;
    return behaviour;
}

/* Links are program|'topic'!item, [book]sheet!cell, 'path'!cell and 'url'#sheet.cell. */
static enum cell_behaviour read_punctuation(struct lexer *lexer)
{
    const char *mark = lexer->at++;
    const char *closing = *mark == '"' || *mark == '\'' ? strchr(lexer->at, *mark) : NULL;
    if (closing) {
        lexer->names_outside |= *mark == '\'' && lexer->at + strcspn(lexer->at, "[/\\.'") < closing;
        lexer->at = closing + 1;
    }
    lexer->names_outside |= *mark == '|' || *mark == ']';
    lexer->follows_word &= strchr(SPACES, *mark) != NULL;

    bool follows_quote = mark[-1] == '\'';
    bool has_item = word_length(lexer->at) > 0 || *lexer->at == '\'';
    bool is_joint =
        (*mark == '!' && (has_item || follows_quote)) || (*mark == '#' && follows_quote);
    return is_joint && lexer->names_outside ? CELL_REACHES_OUT : CELL_INERT;
}

enum cell_behaviour formula_cell_judge(const char *cell)
{
    /* "==" and "=>" start a heading or an arrow. */
    struct lexer lexer = {
        .at = cell + 1,
        .is_explicit = cell[0] == '=' && cell[1] != '=' && cell[1] != '>',
    };
    enum cell_behaviour worst = CELL_INERT;
    while (*lexer.at) {
        size_t length = word_length(lexer.at);
        enum cell_behaviour next =
            length > 0 ? read_word(&lexer, length) : read_punctuation(&lexer);
        worst = MAX(worst, next);
    }
    return worst;
}
