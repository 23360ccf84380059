/* What is known about the things that a pickle can import. */
#pragma once

enum import_risk {
    IMPORT_UNKNOWN,
    IMPORT_SAFE,      /* only builds data, whatever it is called with */
    IMPORT_DANGEROUS, /* runs code, reaches the system, or fetches something that does */
};

/* `name` may be dotted, and `module` may have its Python 2 name. */
enum import_risk pickle_import_risk(const char *module, const char *name);
