/* Root's work on untrusted bytes is done as the user who owns nothing. */
#pragma once

#include "base/error.h"

enum {
    NOBODY = 65534
};

/* False unless we are root, with the capabilities to change users and to clear up afterwards. */
bool nobody_is_within_reach(void);
/* Gives a folder and all in it away. False where there is no such user, as in some namespaces. */
bool nobody_give(const char *folder);
bool nobody_become(struct error *err);
