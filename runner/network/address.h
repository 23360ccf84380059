/* IP addresses, and which of them are out on the public internet. Pure functions. */
#pragma once

#include "base/macros.h"

#include <netinet/in.h>

/* IPv4 is held in its mapped form, so that one address has one value however it was spelled. */
struct address {
    struct in6_addr bytes;
};

struct address_text {
    char text[INET6_ADDRSTRLEN];
};

/* Every spelling that a resolver would take: 127.1, 0x7f000001, 017700000001, ::ffff:127.0.0.1. */
bool address_parse(const char *text, struct address *out);
bool address_from_socket(const struct sockaddr *socket_address, struct address *out);
socklen_t address_to_socket(const struct address *address, uint16_t port,
                            struct sockaddr_storage *out);
struct address_text address_format(const struct address *address);

bool address_equal(const struct address *left, const struct address *right);
/* False for private, loopback, link-local and reserved ranges, and for IPv6 that wraps one. */
bool address_is_public(const struct address *address);
