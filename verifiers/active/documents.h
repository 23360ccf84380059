/*
 * Behaviour hidden in documents. Each check is given every sample that is no container, and decides
 * whether the file is its business by content first and by name second.
 */
#pragma once

#include "verifiers/content/sample.h"

/* Script in an SVG picture, and, as undisguised code, in a web page. */
enum account markup_check(struct sample *sample);
/* Script in the saved outputs of a Jupyter notebook. */
enum account notebook_check(struct sample *sample);
/* Macros, DDE and remote templates, in a member of an office document or in an OLE2 file. */
enum account office_check(struct sample *sample);
/* Script, launched programs, rich media and data sent on opening, in any revision of a PDF. */
enum account pdf_check(struct sample *sample);
/* Code in the configuration of a Keras model: a config.json, or the text in an HDF5 file. */
enum account keras_check(struct sample *sample);
/* What a pickle imports: bare, as joblib writes it, or as a NumPy array of objects. */
enum account pickle_check(struct sample *sample);
