#include "runner/network/address.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    MAPPED_PREFIX_SIZE = 12
};

struct range {
    const char *start;
    unsigned bits;
};

/* From IANA's special-purpose registries. The last is where Azure answers inside every machine. */
static const struct range reserved_v4[] = {
    {"0.0.0.0", 8},      {"10.0.0.0", 8},     {"100.64.0.0", 10},    {"127.0.0.0", 8},
    {"169.254.0.0", 16}, {"172.16.0.0", 12},  {"192.0.0.0", 24},     {"192.0.2.0", 24},
    {"192.88.99.0", 24}, {"192.168.0.0", 16}, {"198.18.0.0", 15},    {"198.51.100.0", 24},
    {"203.0.113.0", 24}, {"224.0.0.0", 3},    {"168.63.129.16", 32},
};
static const struct range reserved_v6[] = {{"2001::", 23}, {"2001:db8::", 32}, {"3fff::", 20}};
static const struct range global_unicast = {"2000::", 3};
static const struct range nat64 = {"64:ff9b::", 96};
static const struct range six_to_four = {"2002::", 16};

static struct address from_v4(const void *four_bytes)
{
    struct address address = {0};
    address.bytes.s6_addr[10] = address.bytes.s6_addr[11] = 0xff;
    memcpy(address.bytes.s6_addr + MAPPED_PREFIX_SIZE, four_bytes, sizeof(struct in_addr));
    return address;
}

static bool is_v4(const struct address *address)
{
    return IN6_IS_ADDR_V4MAPPED(&address->bytes);
}

bool address_parse(const char *text, struct address *out)
{
    struct in_addr v4;
    /* inet_aton stops at a space and calls the rest fine. */
    if (!strpbrk(text, " \t\r\n\v\f") && inet_aton(text, &v4)) {
        *out = from_v4(&v4);
        return true;
    }
    return inet_pton(AF_INET6, text, &out->bytes) == 1;
}

bool address_from_socket(const struct sockaddr *socket_address, struct address *out)
{
    if (socket_address->sa_family == AF_INET) {
        *out = from_v4(&((const struct sockaddr_in *)socket_address)->sin_addr);
    } else if (socket_address->sa_family == AF_INET6) {
        out->bytes = ((const struct sockaddr_in6 *)socket_address)->sin6_addr;
    }
    return socket_address->sa_family == AF_INET || socket_address->sa_family == AF_INET6;
}

socklen_t address_to_socket(const struct address *address, uint16_t port,
                            struct sockaddr_storage *out)
{
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    struct sockaddr_in6 v6 = {
        .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = address->bytes};
    memcpy(&v4.sin_addr, address->bytes.s6_addr + MAPPED_PREFIX_SIZE, sizeof(v4.sin_addr));
    socklen_t size = is_v4(address) ? sizeof(v4) : sizeof(v6);
    memcpy(out, is_v4(address) ? (const void *)&v4 : (const void *)&v6, size);
    return size;
}

struct address_text address_format(const struct address *address)
{
    struct address_text out;
    inet_ntop(is_v4(address) ? AF_INET : AF_INET6,
              address->bytes.s6_addr + (is_v4(address) ? MAPPED_PREFIX_SIZE : 0), out.text,
              sizeof(out.text));
    return out;
}

bool address_equal(const struct address *left, const struct address *right)
{
    return memcmp(left, right, sizeof(*left)) == 0;
}

static bool is_in(const struct address *address, const struct range *ranges, size_t count)
{
    for (const struct range *range = ranges; range < ranges + count; range++) {
        struct address start = {0};
        address_parse(range->start, &start);
        unsigned bits = range->bits + (is_v4(&start) ? 8 * MAPPED_PREFIX_SIZE : 0);
        const uint8_t *ours = address->bytes.s6_addr;
        const uint8_t *theirs = start.bytes.s6_addr;
        if (memcmp(ours, theirs, bits / 8) == 0 &&
            (bits % 8 == 0 || (ours[bits / 8] ^ theirs[bits / 8]) >> (8 - bits % 8) == 0)) {
            return true;
        }
    }
    return false;
}

bool address_is_public(const struct address *address)
{
    if (is_v4(address)) {
        return !is_in(address, reserved_v4, COUNT_OF(reserved_v4));
    }
    if (is_in(address, &nat64, 1) || is_in(address, &six_to_four, 1)) {
        struct address wrapped =
            from_v4(address->bytes.s6_addr + (is_in(address, &nat64, 1) ? MAPPED_PREFIX_SIZE : 2));
        return address_is_public(&wrapped);
    }
    return is_in(address, &global_unicast, 1) &&
           !is_in(address, reserved_v6, COUNT_OF(reserved_v6));
}
