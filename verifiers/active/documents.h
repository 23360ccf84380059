/*
 * Behaviour hidden in documents. Each check is given every sample that is no container, and decides
 * whether the file is its business by content first and by name second.
 */
#pragma once

#include "verifiers/content/sample.h"

/* Script in an SVG picture, and, as open code, in a web page. */
void markup_check(struct sample *sample);
/* Script in the saved outputs of a Jupyter notebook. */
void notebook_check(struct sample *sample);
/* Macros, DDE and remote templates, in a member of an office document or in an OLE2 file. */
void office_check(struct sample *sample);
/* Script, launched programs, rich media and data sent on opening, in any revision of a PDF. */
void pdf_check(struct sample *sample);
/* What a pickle imports, bare or as a NumPy array of objects. */
void pickle_check(struct sample *sample);
