/* One XML part of an Office document. Parts can have any name, so each is read for everything. */
#pragma once

#include "verifiers/content/sample.h"

struct office_part {
    bool has_macros; /* is a macro sheet, or declares one or a VBA project */
    bool has_dde;
    const char *remote_target; /* the first that loads on opening, in the sample's pool */
    bool is_unread;
};

struct office_part office_part_read(const struct sample *sample);
