#include "base/text/encode.h"

#include <ctype.h>
#include <limits.h>
#include <openssl/evp.h>

void hex_encode(const void *bytes, size_t size, char *out)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *in = bytes;
    for (size_t i = 0; i < size; i++) {
        *out++ = digits[in[i] >> 4];
        *out++ = digits[in[i] & 15];
    }
    *out = '\0';
}

int hex_digit_value(int character)
{
    if (!isxdigit((unsigned char)character)) {
        return -1;
    }
    return isdigit(character) ? character - '0' : tolower(character) - 'a' + 10;
}

char *base64_encode(struct pool *pool, const void *bytes, size_t size)
{
    char *text = pool_array(pool, size / 3 + 2, 4);
    EVP_EncodeBlock((unsigned char *)text, bytes, (int)size);
    return text;
}

bool base64_decode(const char *text, size_t size, struct buffer *out)
{
    if (size > INT_MAX / 2) {
        return false;
    }
    size_t start = out->size;
    unsigned char *decoded = buffer_extend(out, size + 3);
    int length = 0;
    int last = 0;

    EVP_ENCODE_CTX *context = must_have(EVP_ENCODE_CTX_new());
    EVP_DecodeInit(context);
    bool ok = EVP_DecodeUpdate(context, decoded, &length, (const uint8_t *)text, (int)size) >= 0 &&
              EVP_DecodeFinal(context, decoded + length, &last) == 1;
    EVP_ENCODE_CTX_free(context);

    buffer_truncate(out, start + (ok ? (size_t)length + (size_t)last : 0));
    return ok;
}
