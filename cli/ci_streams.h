/* In CI, sending our standard output and error through base/os/ci_log.h. */
#pragma once

#include <stdbool.h>

/* Before anything is printed. */
void ci_streams_open(void);
/* Says what standard output will carry. Contents, which a program may want as they are, are only
 * guarded on their way to the log. */
void ci_streams_expect(bool is_json, bool is_contents);
