/* The man pages of the commands. */
#pragma once

#include "base/data/buffer.h"
#include "cli/command.h"

/* "holdgate-oracle-new" for `oracle new`. */
const char *man_page_name(struct pool *pool, const struct command *command);

/* All of a command's page but its title. */
void man_write_command(struct buffer *out, const struct command *command);
/* For holdgate(1): each command's page, with its summary. */
void man_write_index(struct buffer *out);
