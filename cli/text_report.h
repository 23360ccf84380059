/* The reports for people: one screen, unless `wants_all`. */
#pragma once

#include "cli/command.h"
#include "cli/devkit/waivers.h"
#include "cli/print.h"
#include "store/ledger/ledger.h"

#include <stdio.h>

/* Each prints JSON instead under --json, and nothing under --quiet. */
void show_run(struct invocation *call, const struct run *run);
void show_scan(struct invocation *call, const struct run *run);
enum style style_of_state(enum state state);
/* Nothing if `text` is NULL. */
void print_row(const char *label, const char *text);
void show_list(const struct invocation *call, const struct run_page *page);
/* Drafts waivers for what blocks a run or a scan, as --reason and --rule ask. */
bool show_waivers(struct invocation *call, const struct run *run, struct error *err);
/* Says on standard error what would still block with the draft in the policy. */
void warn_of_unwaived(struct pool *pool, const struct waiver_draft *draft);
/* What the newest round's oracles wrote, on standard error. */
void show_oracle_logs(struct pool *pool, const struct run *run);
/* The job's two streams, from a report of its logs. */
bool show_logs(const json_t *report, const struct receipt *receipt, FILE *for_stdout,
               struct error *err);
