/* Looks for script in text as a browser's HTML parser reads it, in bounded time and memory. */
#pragma once

#include "verifiers/active/markup/script.h"
#include "verifiers/content/sample.h"

struct script_search html_search_sample(enum markup_kind kind, const struct sample *sample);
struct script_search html_search_text(enum markup_kind kind, const struct buffer *text);
