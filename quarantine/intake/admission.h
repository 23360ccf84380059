/* What is let in, however it arrives. Private to quarantine/intake. */
#pragma once

#include "quarantine/intake/intake.h"

void intake_note(struct intake *intake, enum rule_id rule, const char *path, const char *message);
bool path_is_beyond_limits(const char *path);
/* Each of these two notes why, where it says no. */
bool intake_admits(struct intake *intake, const char *path, bool is_folder);
bool intake_has_room_for(struct intake *intake, const char *path, int64_t size);
/* For a file that was let in by its stated size, once the copy has shown its true one. */
void intake_recount(struct intake *intake, const struct artifact *file, int64_t stated_size);
/* Whether `ignore` names this entry itself, whatever it says of the folders above. */
bool ignore_names_entry(const struct globs *ignore, const char *path, bool is_folder);

/* For "-" and NAME=-, what standard input is to be named. Otherwise NULL. */
const char *intake_piped_name(struct pool *pool, const char *word);
bool intake_piped(struct intake *intake, const char *name, const char *word, struct error *err);
