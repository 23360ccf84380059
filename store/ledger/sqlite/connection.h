/* Opening the ledger that is a file in the store's folder. Only store.c needs this. */
#pragma once

#include "store/ledger/ledger.h"
#include "store/store.h"

/* `path` and `dir_fd` are the folder's, and are borrowed. Close `*out` even if this fails. */
bool ledger_open(const char *path, int dir_fd, enum store_access access, struct ledger **out,
                 struct error *err);
void ledger_close(struct ledger *ledger);
/* Frees its cached pages. */
void ledger_shrink(const struct ledger *ledger);
