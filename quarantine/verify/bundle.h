/* A policy with all that it names: its text, files and plugins, copied once and used from the
 * copies. */
#pragma once

#include "oracles/protocol.h"
#include "quarantine/verify/evaluation.h"

/* Reads and stages the text. Fills the policy, the bundle and the request's parameters. */
bool bundle_load(struct evaluation *evaluation, const char *path, const struct pairs *parameters,
                 struct error *err);
/* The same for a text that stands, or would stand, at `path`. */
bool bundle_load_text(struct evaluation *evaluation, const struct buffer *text, const char *path,
                      struct error *err);
/* Only parses it, and leaves its parameters unfilled. */
bool bundle_read_file(struct pool *pool, const char *path, struct policy *out, struct error *err);
/* The name that runs of this policy are recorded under. */
bool bundle_read_name(struct pool *pool, const char *path, const char **out, struct error *err);
/* Stages the files and plugins too, and lets each oracle check its configuration. */
bool bundle_gather(struct evaluation *evaluation, const char *path, struct error *err);
/* Its last step, and all that a scan needs: stages and compiles YARA rules, and sets the digest. */
bool bundle_gather_yara(struct evaluation *evaluation, const char *path, struct error *err);
/* Loads and gathers another policy for a run, with those of its parameters that apply. */
bool bundle_replace(struct evaluation *evaluation, const char *path, struct error *err);
/* The run's newest. */
bool bundle_read_stored(struct pool *pool, const struct blobs *blobs, const struct run *run,
                        struct policy *out, struct error *err);
/* The same as of an earlier round. Round 0 gives the request's. */
bool bundle_read_round(struct pool *pool, const struct blobs *blobs, const struct run *run,
                       int64_t round, struct policy *out, struct error *err);
/* Fills the policy and the bundle from the run's newest. */
bool bundle_restore(struct evaluation *evaluation, struct error *err);

/* A copy of the rules for the broker, with the stored texts of the files that they name. */
bool bundle_fill_rules(struct evaluation *evaluation, const struct network_rules *allowed,
                       struct network_rules *out, struct error *err);

struct texts shipped_oracles(struct pool *pool);
/* Whether a policy's `use` is the name of such an oracle, and not a plugin's path. */
bool oracle_is_shipped(const char *use);
/* Adds a shipped oracle, or a plugin by its path, to the policy's plugins, and asks what it is. */
bool bundle_describe_plugin(struct evaluation *evaluation, const char *use, struct answer *out,
                            struct error *err);

/* A script beside the policy runs from its stored copy: the one that the digest covers. */
bool bundle_stored_command(struct evaluation *evaluation, const struct stored_policy *policy,
                           const struct texts *command, struct texts *out, struct error *err);
