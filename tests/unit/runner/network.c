#include "runner/network/http.h"
#include "runner/network/rule.h"
#include "tests/unit/harness.h"

/* These are only ever parsed. Nothing here opens a socket. */
static const char *const not_public[] = {
    "127.0.0.1",
    "127.1",
    "2130706433",
    "0x7f000001",
    "017700000001",
    "0",
    "10.1.2.3",
    "172.31.0.1",
    "192.168.0.1",
    "100.100.100.200",
    "169.254.169.254",
    "0xa9.0xfe.0xa9.0xfe",
    "168.63.129.16",
    "224.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "::127.0.0.1",
    "::ffff:127.0.0.1",
    "::ffff:a9fe:a9fe",
    "fe80::1",
    "fd00:ec2::254",
    "ff02::1",
    "64:ff9b::a00:1",
    "2002:7f00:1::",
    "2001::1",
};

static const char *const public[] = {
    "1.1.1.1", "172.32.0.1", "100.128.0.1", "::ffff:8.8.8.8", "2606:4700::1111", "64:ff9b::808:808",
};

static struct address parsed(const char *text)
{
    struct address address;
    ck_assert_msg(address_parse(text, &address), "%s does not parse", text);
    return address;
}

TEST_ROWS(private_space_is_refused_in_every_spelling, COUNT_OF(not_public))
{
    struct address address = parsed(not_public[_i]);
    ck_assert(!rule_allows_address(&(struct network_rule){.host = "example.org"}, &address));
}

TEST_ROWS(public_addresses_are_allowed, COUNT_OF(public))
{
    struct address address = parsed(public[_i]);
    ck_assert(rule_allows_address(&(struct network_rule){.host = "example.org"}, &address));
}

TEST(a_rule_opens_only_the_private_address_that_it_names)
{
    struct network_rule rule = {.host = "db.internal",
                                .addresses = {(const char *[]){"10.0.0.7"}, 1}};
    struct address named = parsed("::ffff:10.0.0.7");
    struct address neighbour = parsed("10.0.0.8");
    ck_assert(rule_allows_address(&rule, &named));
    ck_assert(!rule_allows_address(&rule, &neighbour));
}

static const struct {
    struct network_rule rule;
    const char *host;
    int64_t port;
    bool is_named;
} destinations[] = {
    {{"example.org"}, "EXAMPLE.org.", 443, true},
    {{"example.org"}, "example.org", 8080, false},
    {{"example.org"}, "www.example.org", 80, false},
    {{"example.org", 8080}, "example.org", 80, false},
    {{"*.example.org"}, "a.b.example.org", 80, true},
    {{"*.example.org"}, "example.org", 80, false},
    {{"*.example.org"}, "badexample.org", 80, false},
    {{"*.1"}, "127.1", 80, false},
    {{"127.0.0.1", 81}, "0x7f.1", 81, true},
};

TEST_ROWS(a_rule_names_one_host_and_port, COUNT_OF(destinations))
{
    ck_assert_int_eq(rule_names_destination(&destinations[_i].rule, destinations[_i].host,
                                            destinations[_i].port),
                     destinations[_i].is_named);
}

static const char *const malformed_heads[] = {
    "GET /relative HTTP/1.1\r\n\r\n",
    "GET http://user@example.org/ HTTP/1.1\r\n\r\n",
    "GET http://example.org:70000/ HTTP/1.1\r\n\r\n",
    "CONNECT example.org HTTP/1.1\r\n\r\n",
    "GET http://example.org/ HTTP/1.1\r\nA: b\nHost: other\r\n\r\n",
    "GET http://example.org/ HTTP/1.1\r\nContent-Length : 1\r\n\r\n",
    "POST http://example.org/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
    "POST http://example.org/ HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n",
    "GET http://example.org/ HTTP/1.1\r\n",
};

TEST_ROWS(a_head_with_two_readings_is_refused, COUNT_OF(malformed_heads))
{
    AUTO_POOL pool = {0};
    struct http_request request;
    ck_assert_ptr_nonnull(http_request_parse(&pool, malformed_heads[_i], NULL, &request));
}

TEST(the_server_is_asked_for_the_host_that_was_checked)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER out = {0};
    struct http_request request;
    ck_assert_ptr_null(http_request_parse(
        &pool, "GET http://a.example?q HTTP/1.1\r\nHost: b.example\r\nAccept: */*\r\n\r\n", NULL,
        &request));
    http_request_write(&request, &out);
    ck_assert_str_eq(
        out.bytes,
        "GET /?q HTTP/1.1\r\nHost: a.example\r\nConnection: close\r\nAccept: */*\r\n\r\n");
}

TEST(an_old_client_keeps_its_version)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER out = {0};
    struct http_request request;
    ck_assert_ptr_null(http_request_parse(&pool, "GET http://a/ HTTP/1.0\r\n\r\n", NULL, &request));
    http_request_write(&request, &out);
    ck_assert_str_eq(out.bytes, "GET / HTTP/1.0\r\nHost: a\r\nConnection: close\r\n\r\n");
}

TEST(a_second_request_is_no_part_of_a_body)
{
    static const char chunked[] = "3;x\r\nabc\r\n0\r\n\r\nDELETE /";
    struct http_body body = http_body_begin(&(struct http_request){.is_chunked = true});
    ck_assert_uint_eq(http_body_take(&body, chunked, strlen(chunked), NULL),
                      strlen(chunked) - strlen("DELETE /"));

    body = http_body_begin(&(struct http_request){.body_size = 2});
    ck_assert_uint_eq(http_body_take(&body, "abDELETE /", 10, NULL), 2);
}

static const struct {
    const char *target;
    bool is_allowed;
} targets[] = {
    {"/v1/a/b?c=/../", true}, {"/v%31/caf%C3%A9/", true},
    {"/v1/a%2fb", true},      {"/a.json", true},
    {"/v1", false},           {"/v1%2fa", false},
    {"/a%2fb.json", false},   {"/v1/./a", false},
    {"/v1/..", false},        {"/v1/.%2E/a", false},
    {"/v1/..%20/a", false},   {"/v1/..;/a", false},
    {"/v1/..%5ca", false},    {"/v1/%252e", false},
    {"/v1/%c0%ae", false},    {"/v1//a", false},
    {"/v1/%", false},         {"/a%00.json", false},
    {"/a#.json", false},      {"/a?.json", false},
};

TEST_ROWS(a_path_must_be_allowed_however_a_server_reads_it, COUNT_OF(targets))
{
    struct network_rule rule = {.paths = {(const char *[]){"/v1/**", "/*.json"}, 2}};
    ck_assert_int_eq(!rule_refuses_path(&rule, targets[_i].target), targets[_i].is_allowed);
}
