/* Behaviour hidden in files that look like plain text. */
#pragma once

#include "verifiers/content/sample.h"

/* active.formula: a cell of a CSV or TSV file that calls a function or links elsewhere. */
enum account formula_check(struct sample *sample);
/* active.hidden_text and active.bidi: text that a program reads otherwise than a person sees it. */
enum account hidden_text_check(struct sample *sample);
/* active.startup and active.instructions: a file that a tool obeys without being asked to. */
enum account startup_check(struct sample *sample);
