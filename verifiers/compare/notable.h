/* The files that make an installer run code or fetch more, and what is new in them. */
#pragma once

#include "verifiers/compare/change.h"
#include "verifiers/content/source.h"

/* npm runs these for a folder or a git dependency, and not for a tarball. */
#define NPM_PREPARING "preprepare prepare postprepare prepublish"
#define COMMAND_SEPARATORS " \t\r\n;&|()<>=,'\"`"

/* Adds the highlights of a file whose bytes differ. A side that has no text has an empty one. */
void notable_add(struct pool *pool, const struct change *change, const struct buffer *before,
                 const struct buffer *after, struct highlights *out);
/* Adds one if the file runs on installation, whatever it holds. */
void notable_add_script(struct pool *pool, const struct change *change, struct highlights *out);

bool notable_is_manifest(const char *path);
/* What a manifest declares of one kind: names, each with a version or a command. */
bool notable_read(struct pool *pool, const char *path, const struct buffer *text,
                  enum highlight_kind kind, struct pairs *out);
/* When a file of that name is run, or NULL. */
const char *notable_script(const char *path);
/* The format of machine code that a binary file begins like, or NULL. */
const char *notable_program(struct source file);

/* The pattern is an extended glob, in any case. Its stars match slashes too. */
bool path_ends_like(const char *path, const char *pattern);
