#include "cli/manual/man.h"

#include "base/text/text.h"

#include <ctype.h>
#include <string.h>

/* Roff would turn these into typography, and a pasted command would then not run. */
static const char *escape_of(char character)
{
    switch (character) {
    case '\\':
        return "\\e";
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '"':
        return "\\(dq";
    case '~':
        return "\\(ti";
    case '^':
        return "\\(ha";
    default:
        return NULL;
    }
}

/* What help puts between backquotes is bold. */
static void write_text(struct buffer *out, const char *text)
{
    bool is_bold = false;
    for (const char *at = text; *at; at++) {
        if (*at == '.' && text_ends_with(buffer_text(out), "\n")) {
            buffer_add_text(out, "\\&.");
        } else if (*at == '`') {
            is_bold = !is_bold;
            buffer_add_text(out, is_bold ? "\\fB" : "\\fR");
        } else if (escape_of(*at)) {
            buffer_add_text(out, escape_of(*at));
        } else {
            buffer_add_char(out, *at);
        }
    }
}

/* Placeholders such as RUN are in italics, and words to be typed as they stand are bold. */
static void write_usage(struct buffer *out, const char *usage)
{
    AUTO_POOL pool = {0};
    for (size_t length = 0; *usage; usage += length) {
        length = strcspn(usage, " []|.=:");
        if (length == 0) {
            buffer_add_char(out, *usage++);
            continue;
        }
        buffer_add_text(out, isupper((unsigned char)*usage) ? "\\fI" : "\\fB");
        write_text(out, pool_bytes(&pool, usage, length));
        buffer_add_text(out, "\\fR");
    }
    buffer_add_char(out, '\n');
}

static void write_sentence(struct buffer *out, const char *phrase)
{
    buffer_add_char(out, (char)toupper((unsigned char)phrase[0]));
    write_text(out, phrase + 1);
    buffer_add_text(out, ".\n");
}

static const char *spaced(struct pool *pool, const char *first, const char *second)
{
    return second && *second ? pool_format(pool, "%s %s", first, second) : first;
}

static void write_options(struct pool *pool, struct buffer *out, struct option_set set)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (set.has[id]) {
            buffer_add_text(out, ".TP\n");
            write_usage(out, spaced(pool, options[id].name, options[id].value_name));
            write_text(out, id == OPTION_HELP ? "a short form of this page" : options[id].help);
            buffer_add_char(out, '\n');
        }
    }
}

const char *man_page_name(struct pool *pool, const struct command *command)
{
    char *name = pool_format(pool, "holdgate-%s", command->name);
    for (char *space = name; (space = strchr(space, ' '));) {
        *space = '-';
    }
    return name;
}

void man_write_title(struct buffer *out, const char *name, const char *date)
{
    buffer_add_text(out, ".TH ");
    for (const char *at = name; *at; at++) {
        buffer_add_char(out, (char)toupper((unsigned char)*at));
    }
    buffer_format(out, " 1 %s \"Holdgate %s\" \"Holdgate Manual\"\n", date, HOLDGATE_VERSION);
    buffer_add_text(out, ".nh\n.ad l\n"); /* so that no option or path is hyphenated */
}

void man_write_command(struct buffer *out, const struct command *command)
{
    AUTO_POOL pool = {0};
    buffer_add_text(out, ".SH NAME\n");
    write_text(out, pool_format(&pool, "%s - %s", man_page_name(&pool, command), command->summary));
    buffer_add_text(out, "\n.SH SYNOPSIS\n");
    write_usage(out, spaced(&pool, pool_format(&pool, "holdgate %s [OPTIONS]", command->name),
                            command->operands));
    buffer_add_text(out, ".SH DESCRIPTION\n");
    write_sentence(out, command->summary);
    if (command->details[0]) {
        buffer_add_text(out, ".PP\n");
        write_text(out, command->details);
    }
    buffer_add_text(out, ".SH OPTIONS\n");
    write_options(&pool, out, command_options(command));
    buffer_add_text(out, ".SH EXAMPLES\n.EX\n");
    write_text(out, command->examples);
    buffer_add_text(out, ".EE\n.SH SEE ALSO\n.BR holdgate (1),\n"
                         "for how runs are named, the exit codes and the environment.\n");
}

void man_write_index(struct buffer *out)
{
    AUTO_POOL pool = {0};
    for (const struct command *command = commands; command->name; command++) {
        buffer_add_text(out, ".TP\n.BR ");
        write_text(out, man_page_name(&pool, command));
        buffer_add_text(out, " (1)\n");
        write_sentence(out, command->summary);
    }
}
