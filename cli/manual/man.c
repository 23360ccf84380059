#include "cli/manual/man.h"

#include "cli/manual/roff.h"

#include <ctype.h>
#include <string.h>

static void write_sentence(struct buffer *out, const char *phrase)
{
    buffer_add_char(out, (char)toupper((unsigned char)phrase[0]));
    roff_text(out, phrase + 1);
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
            roff_usage(out, spaced(pool, options[id].name, options[id].value_name));
            roff_text(out, id == OPTION_HELP ? "a short form of this page" : options[id].help);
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

void man_write_command(struct buffer *out, const struct command *command)
{
    AUTO_POOL pool = {0};
    buffer_add_text(out, ".SH NAME\n");
    roff_text(out, pool_format(&pool, "%s - %s", man_page_name(&pool, command), command->summary));
    buffer_add_text(out, "\n.SH SYNOPSIS\n");
    roff_usage(out, spaced(&pool, pool_format(&pool, "holdgate %s [OPTIONS]", command->name),
                           command->operands));
    buffer_add_text(out, ".SH DESCRIPTION\n");
    write_sentence(out, command->summary);
    if (command->details[0]) {
        buffer_add_text(out, ".PP\n");
        roff_text(out, command->details);
    }
    buffer_add_text(out, ".SH OPTIONS\n");
    write_options(&pool, out, command_options(command));
    buffer_add_text(out, ".SH EXAMPLES\n.EX\n");
    roff_text(out, command->examples);
    buffer_add_text(out, ".EE\n.SH SEE ALSO\n.BR holdgate (1),\n"
                         "for how runs are named, the exit codes and the environment.\n");
}

void man_write_index(struct buffer *out)
{
    AUTO_POOL pool = {0};
    for (const struct command *command = commands; command->name; command++) {
        buffer_add_text(out, ".TP\n.BR ");
        roff_text(out, man_page_name(&pool, command));
        buffer_add_text(out, " (1)\n");
        write_sentence(out, command->summary);
    }
}
