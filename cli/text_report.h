/* The reports for people: one screen, unless `wants_all`. */
#pragma once

#include "cli/command.h"
#include "store/ledger.h"

/* Each prints JSON instead under --json, and nothing under --quiet. */
void show_run(struct invocation *call, const struct run *run);
void show_scan(struct invocation *call, const struct run *run);
void show_list(const struct invocation *call, const struct run_page *page);
