/*
 * What may be typed where, as one table that the bash, zsh and fish templates all read. A row is
 *
 *     SCOPE|WORD|OFFERS|DESCRIPTION
 *
 * SCOPE is the command so far: "", "oracle" or "oracle new". WORD is a command's next word, an
 * option, an operand's position, or * for every later operand. OFFERS is what completes that
 * option's value or that operand, and is empty for a flag. It holds plain words, and these:
 *
 *     @command   WORD is a word of a command
 *     @files     file names, also after NAME=
 *     @folders   folder names
 *     @runs      the ids of the newest runs
 *     @program   a program; as an operand, all that follows it is the program's own
 *     @text      nothing that could be listed
 */
#pragma once

#include "base/data/buffer.h"

/* Each row is one quoted word on a continued line, which the three shells read alike. */
void completion_write_rows(struct buffer *out);
