/* Tells a PDF from a file that only has its signature. */
#pragma once

#include "verifiers/content/sample.h"

enum pdf_shape {
    PDF_NONE,      /* no header within the first 1024 bytes, or no object behind it */
    PDF_CUT_SHORT, /* objects, but no trailer */
    PDF_WHOLE,
};

enum pdf_shape pdf_shape(const struct sample *sample);
