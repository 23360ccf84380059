/* The `path` family: what one name, taken alone, does to whoever unpacks it. */
#pragma once

#include "verifiers/tree/collector.h"

void name_check(struct collector *findings, const char *name);
/* The same for a second name in some header of the member `name`, which some tool would use. */
void alias_check(struct collector *findings, const char *name, const char *alias,
                 const char *header);

/* By either separator. */
bool name_climbs(const char *name);
bool name_is_absolute(const char *name);
/* Either of the two. */
bool name_leaves(const char *name);

/*
 * Whether `other` can be `name` in another encoding or with other separators. Characters outside
 * ASCII cannot be compared without knowing the code page, so only the ASCII around them is.
 */
bool names_agree(const char *name, const char *other);
/* Whether `fallback` can be what a tool left of `name` in a tar header's 100 bytes. */
bool name_shortens_to(const char *name, const char *fallback);
