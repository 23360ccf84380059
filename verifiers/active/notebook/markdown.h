/* Looks for script in Markdown: in its raw HTML and its links, but not in the code it quotes. */
#pragma once

#include "base/data/buffer.h"
#include "verifiers/active/markup/script.h"

/* Overwrites the quoted code in `text`. */
struct script_search markdown_search_text(struct buffer *text);
