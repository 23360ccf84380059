/* The directory of an OLE2 compound file: a legacy document, or a VBA project. See [MS-CFB]. */
#pragma once

#include "verifiers/content/sample.h"

struct ole_contents {
    bool has_macros;
    bool has_encrypted_package;
    bool is_damaged; /* the directory could not be read to its end */
};

bool ole_is_compound_file(const struct sample *sample);
struct ole_contents ole_read_directory(const struct sample *sample);
