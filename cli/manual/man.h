/* Man pages, in the roff of man(7). */
#pragma once

#include "base/data/buffer.h"
#include "cli/command.h"

/* "holdgate-oracle-new" for `oracle new`. */
const char *man_page_name(struct pool *pool, const struct command *command);

/* The line that every page starts with. `date` is YYYY-MM-DD. */
void man_write_title(struct buffer *out, const char *name, const char *date);
/* The rest of a command's page. */
void man_write_command(struct buffer *out, const struct command *command);
/* For holdgate(1): each command's page, with its summary. */
void man_write_index(struct buffer *out);
