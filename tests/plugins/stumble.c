/*
 * Preloaded into the real inspection worker, in the place of the bzip2 decoder. It stands for a
 * parser that some file brings down, or with STUMBLE=hang keeps busy.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((visibility("default"))) int BZ2_bzDecompressInit(void);

int BZ2_bzDecompressInit(void)
{
    const char *how = getenv("STUMBLE");
    if (how && strcmp(how, "hang") == 0) {
        sleep(100);
    }
    _exit(EXIT_FAILURE);
}
