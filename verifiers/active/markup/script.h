/* What counts as script in SVG and HTML, whichever parser read it. */
#pragma once

#include "base/macros.h"

enum markup_kind {
    MARKUP_PAGE,
    MARKUP_PICTURE, /* has no business holding frames either */
};

/* The result of a search. With neither text set, all was read and there is no script. */
struct script_search {
    const char *found;  /* such as "an event handler" */
    const char *unread; /* why the search is incomplete */
    int64_t line;       /* of what was found */
};

/*
 * Describes the script in an element, or returns NULL. `attributes` holds names and decoded values
 * in turn, and then NULL. Names may carry a prefix or a namespace.
 */
const char *markup_element_script(enum markup_kind kind, const char *name,
                                  const char *const *attributes);

/* Whether following this link runs script. It is read as a browser reads it. */
bool markup_link_runs_script(const char *url);
