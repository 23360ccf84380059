/* Looks for script in a picture, both as a file of its own (XML) and inlined in a page (HTML). */
#pragma once

#include "verifiers/active/markup/script.h"
#include "verifiers/content/sample.h"

struct script_search svg_search_sample(const struct sample *sample);
struct script_search svg_search_text(const struct buffer *text);

/*
 * Reads XML of any vocabulary, in which browsers still run SVG and XHTML elements. Stops at once
 * if the root is `svg`, and says so.
 */
struct script_search svg_search_other_xml(const struct sample *sample, bool *out_is_svg);
