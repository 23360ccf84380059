/* The formats that are made from an outline. Private to this folder. */
#pragma once

#include "report/formats/formats.h"

/* These use the gate's pool and nothing else of it. */
void sarif_write(const struct report_subject *subject, struct buffer *out);
void junit_write(const struct report_subject *subject, struct buffer *out);
void markdown_write(const struct report_subject *subject, struct buffer *out);
void html_write(const struct report_subject *subject, struct buffer *out);

extern const char html_style[];
