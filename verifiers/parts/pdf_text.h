/* The text on a PDF's pages, which takes its fonts' tables and its layout to recover. */
#pragma once

#include "verifiers/parts/part.h"

/* Writes it, or reports a gap. */
void pdf_text_write(struct parts *parts);
