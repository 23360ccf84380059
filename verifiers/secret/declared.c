#include "verifiers/secret/secret.h"

static void report(void *sample, const char *name)
{
    sample_report(sample, RULE_SECRET_DECLARED, NOT_OBSERVED,
                  "this holds the value of the secret %s", name);
}

static void search(struct sample *sample, const struct redactor *redactor,
                   enum text_encoding encoding)
{
    struct redaction redaction = {.redactor = redactor, .notify = report, .context = sample};
    AUTO_TEXT_READER reader = {.source = sample->bytes, .encoding = encoding};
    while (text_reader_next(&reader)) {
        redaction_feed(&redaction, reader.chunk.bytes, reader.chunk.size, NULL);
    }
    redaction_finish(&redaction, NULL);
}

void declared_secret_check(struct sample *sample, const struct redactor *redactor)
{
    if (redactor_is_empty(redactor)) {
        return;
    }
    search(sample, redactor, ENCODING_BINARY);
    /* The redactor knows the plain value in UTF-16, but not its other spellings. */
    if (sample->encoding >= ENCODING_UTF16LE) {
        search(sample, redactor, sample->encoding);
    }
}
