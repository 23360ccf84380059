/* What is known about the things that a pickle can import. */
#pragma once

#include "base/macros.h"

enum import_risk {
    IMPORT_UNKNOWN,
    IMPORT_SAFE,      /* only builds data, whatever it is called with */
    IMPORT_DANGEROUS, /* runs code, reaches the system, or fetches something that does */
};

/* Whether it is one of the space-separated `words`, in the same case. */
bool pickle_name_is_one_of(const char *name, const char *words);
/* Whether it is on the safe list of any module. */
bool pickle_name_is_safe_somewhere(const char *name);
/* `name` may be dotted, and `module` may have its Python 2 name. */
enum import_risk pickle_import_risk(const char *module, const char *name);
