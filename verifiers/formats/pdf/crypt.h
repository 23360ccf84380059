/*
 * The standard security handler (ISO 32000-2, 7.6), for the documents that open without a password
 * and are encrypted only to restrict printing or copying.
 */
#pragma once

#include "verifiers/formats/pdf/syntax.h"

enum pdf_cipher {
    PDF_CIPHER_NONE,
    PDF_CIPHER_RC4,
    PDF_CIPHER_AES128,
    PDF_CIPHER_AES256,
};

/* A zeroed one decrypts nothing. */
struct pdf_crypt {
    enum pdf_cipher streams;
    enum pdf_cipher strings;
    uint8_t key[32];
    size_t key_size;
};

struct pdf_object_id {
    int64_t number; /* -1 if it has none */
    int64_t generation;
};

/* False if the document needs a password, or has another handler. `id` is the first of its /ID. */
bool pdf_crypt_open(const struct pdf_value *encrypt, const struct pdf_value *id,
                    struct pdf_crypt *out);
/* Decrypts, in place, a stream or string of the object `id`. */
void pdf_crypt_decrypt(const struct pdf_crypt *crypt, enum pdf_cipher cipher,
                       struct pdf_object_id id, struct buffer *data);
