/* libmagic, which names the binary formats that we do not know ourselves. */
#pragma once

#include "base/error.h"
#include "verifiers/content/sample.h"

/* Spelled out, because libmagic's default obeys $MAGIC and ~/.magic. */
#ifndef HOLDGATE_MAGIC_DATABASE
#define HOLDGATE_MAGIC_DATABASE "/usr/share/misc/magic.mgc"
#endif

struct identifier;

/* One for each thread. It maps the system's database, so open it before confinement. */
struct identifier *identifier_open(struct error *err);
/* Accepts NULL. */
void identifier_close(struct identifier *identifier);

/* A media type in sample->pool, judged by the head alone. */
const char *identifier_guess(struct identifier *identifier, const struct sample *sample);
