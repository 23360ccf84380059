/*
 * chmod on an oracle's behalf. Landlock cannot confine that call, yet a linker needs it to make a
 * program executable. So the filter hands it to the host, which does it inside the scratch folder.
 */
#pragma once

/* For a seccomp listener that poll has found ready. */
void chmod_answer(int listener_fd, const char *scratch);
