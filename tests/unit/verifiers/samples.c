#include "tests/unit/verifiers/samples.h"

#include "base/os/fd.h"

#include <stdlib.h>
#include <sys/mman.h>

void test_sample_make(struct test_sample *out, const char *name, const void *bytes, size_t size)
{
    int fd = memfd_create("sample", MFD_CLOEXEC);
    if (fd < 0 || !fd_write_all(fd, bytes, size)) {
        abort();
    }
    *out = (struct test_sample){
        .sample = {.bytes = {fd, 0, (int64_t)size}, .name = name, .parent_name = ""},
    };
    out->sample.pool = &out->pool;
    sample_begin(&out->sample, &out->head);
}

void test_sample_free(struct test_sample *made)
{
    fd_close(&made->sample.bytes.fd);
    buffer_free(&made->head);
    pool_free(&made->pool);
}

const char *test_sample_rules(struct test_sample *made)
{
    struct texts names = {0};
    LIST_EACH(finding, &made->sample.findings) {
        texts_add_once(&made->pool, &names, finding->rule);
    }
    return texts_join(&made->pool, &names, " ");
}
