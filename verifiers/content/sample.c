#include "verifiers/content/sample.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/formats/catalog.h"

#include <ctype.h>
#include <string.h>

/* One finding of a rule decides the verdict. The rest only help whoever fixes the file. */
enum {
    MAX_FINDINGS_OF_A_RULE = 20
};

static void find_extension(struct sample *sample)
{
    /* Windows drops the dots and spaces at the end of a name. */
    const char *base = sample->name ? path_base(sample->name) : "";
    size_t length = strlen(base);
    while (length > 0 && (base[length - 1] == '.' || base[length - 1] == ' ')) {
        length--;
    }
    AUTO_POOL pool = {0};
    const char *extension = path_extension(pool_bytes(&pool, base, length));
    size_t size = strlen(extension) < sizeof(sample->extension) ? strlen(extension) : 0;
    for (size_t i = 0; i < size; i++) {
        sample->extension[i] = (char)tolower((uint8_t)extension[i]);
    }
    sample->extension[size] = '\0';
}

void sample_begin(struct sample *sample, struct buffer *storage)
{
    buffer_truncate(storage, 0);
    source_append(sample->bytes, 0, SAMPLE_HEAD_SIZE, storage);
    sample->head = (const uint8_t *)buffer_text(storage);
    sample->head_size = storage->size;
    sample->encoding = text_encoding_guess(sample->head, sample->head_size);
    find_extension(sample);
    sample->format =
        sample->is_mixture
            ? NULL
            : catalog_find_content(&(struct probe){sample_source(sample), sample->head,
                                                   sample->head_size, sample->extension});
}

struct finding *sample_report(struct sample *sample, enum rule_id rule, int64_t line,
                              const char *format, ...)
{
    AUTO_POOL scratch = {0};
    va_list args;
    va_start(args, format);
    const char *message = text_to_utf8(&scratch, pool_vformat(&scratch, format, args));
    va_end(args);

    size_t of_this_rule = 0;
    LIST_EACH(earlier, &sample->findings) {
        if (finding_is(earlier, rule) &&
            (++of_this_rule > MAX_FINDINGS_OF_A_RULE || text_equal(earlier->message, message))) {
            return NULL;
        }
    }
    /* It has no subject, so that to waive the listed ones by name does not excuse the rest. */
    if (of_this_rule == MAX_FINDINGS_OF_A_RULE) {
        findings_add(sample->pool, &sample->findings, rule, NULL,
                     "more findings of this rule in this file are not listed");
        return NULL;
    }
    message = pool_text(sample->pool, message);
    struct finding *finding = findings_add(sample->pool, &sample->findings, rule, NULL, message);
    finding->line = line;
    return finding;
}

bool sample_is_named(const struct sample *sample, const char *extensions)
{
    return text_is_one_of(sample->extension, extensions);
}

const char *sample_declared_type(struct pool *pool, const struct sample *sample)
{
    if (!sample->declared_type) {
        return "";
    }
    const char *media_type = sample->declared_type + strspn(sample->declared_type, " \t");
    char *bare = pool_bytes(pool, media_type, strcspn(media_type, "; \t"));
    for (char *at = bare; *at; at++) {
        *at = (char)tolower((uint8_t)*at);
    }
    return bare;
}

struct source sample_source(const struct sample *sample)
{
    bool is_whole = (int64_t)sample->head_size == sample->bytes.size;
    return is_whole ? source_in_memory(sample->head, sample->head_size) : sample->bytes;
}

struct text_reader sample_text(const struct sample *sample)
{
    return (struct text_reader){.source = sample_source(sample), .encoding = sample->encoding};
}
