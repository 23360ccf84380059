/* Holding a table's columns, rows and totals against the last release's. */
#pragma once

#include "base/data/list.h"
#include "change.h"

/* By its name or type, whether or not it is one that can be read. */
bool is_table(const holdgate_file *file);

/* The file must have a `before`. Adds the columns whose totals were compared to `totalled`. */
void tables_compare(const holdgate_call *call, struct pool *pool, const holdgate_file *file,
                    const struct bounds *bounds, struct texts *totalled);
