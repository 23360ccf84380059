/* A secret that was recognised, and how it becomes a finding. */
#pragma once

#include "base/data/digest.h"
#include "verifiers/content/sample.h"

enum {
    /* How much of the text before a place is there to look at: more than the members of any JWK. */
    SECRET_LOOK_BEHIND = 16 * KIB,
    SECRET_DIGITS_SHOWN = 8, /* of a digest, in a message */
};

#define SECRET_LOCKED " under a passphrase"

struct secret {
    enum rule_id rule;
    const char *kind; /* with its article: "an RSA private key" */
    /* Why it opens nothing, as the end of a sentence, or NULL. It makes the finding a NOTE. */
    const char *excuse;
    struct digest digest; /* of every secret that the finding stands for: a waiver may name it */
    /* What must not be shown, within the text that was searched. */
    const char *start;
    const char *end;
    /* If it is not 0, the range holds other text too, and only this many base64 digits are the
     * key's. */
    size_t digit_count;
    size_t shortest_word; /* that is surely some of them; see key_armor_each_word */
    bool is_patch;
};

/* Is told the offsets of each secret in a file, in no order. Two of them may overlap. A key comes
 * a line at a time, and all but its first are continued. */
struct secret_witness {
    void (*see)(void *context, int64_t start, int64_t end, bool is_continued);
    void *context;
};

void secret_report(struct sample *sample, const struct secret *secret, int64_t line);
