/* Progress on standard error: one line that is redrawn on a terminal, and now and then in a log. */
#pragma once

void progress_line_enable(void);
