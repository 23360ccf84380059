/* Holding the cells of one column against its rule. */
#pragma once

#include "scan.h"

void column_start(struct column *column, const struct column_rule *rule, char decimal_mark);
void column_check(const struct scan *scan, struct column *column, struct csv_cell cell,
                  uint64_t line);
