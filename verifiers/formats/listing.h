/* What a reader makes of one container: its members, and what is wrong with its framing. */
#pragma once

#include "verifiers/archive/decode.h"
#include "verifiers/tree/collector.h"
#include "verifiers/tree/member.h"

struct listing {
    struct source source;
    bool is_mixture; /* so it is only searched, and never opened */
    struct pool *pool;
    struct sink blank_sink; /* copy it for each member that has to be unpacked while reading */

    struct members members;
    struct collector findings;
    int64_t end; /* where the format's own bytes stop, or -1 if the reader cannot tell */
    bool has_overlong_name;
    bool was_decrypted; /* it is encrypted under no password, and its parts are in the clear */
};

/* False when the budget is spent or the name is too long, and the reader should stop. */
bool listing_add(struct listing *listing, struct member member);
/* Bytes that belong to no member, so that they get checked too. Zero padding is left out. */
void listing_add_leftover(struct listing *listing, enum member_kind kind, int64_t from, int64_t to);
/*
 * The same for a comment or other free field. Its bytes are scanned with the container's own, so it
 * is added only if it has to be opened.
 */
void listing_add_field(struct listing *listing, int64_t from, int64_t to);
/* Sets the end, and adds whatever follows it. */
void listing_end_at(struct listing *listing, int64_t end);
/* Reports a decoder's status for the member `name`, or for the container itself if that is NULL. */
void listing_report_decoded(struct listing *listing, const char *name, enum decoded status);

/* Takes what matters from a regular file's mode. */
void member_set_mode(struct member *member, unsigned mode);

void zip_list(struct listing *listing);
void tar_list(struct listing *listing);
void ar_list(struct listing *listing);
void rpm_list(struct listing *listing);
void squashfs_list(struct listing *listing);
void git_pack_list(struct listing *listing);
void git_object_list(struct listing *listing);
void stream_list(struct listing *listing, enum container container);
/* The formats that libarchive reads for us. */
void library_list(struct listing *listing, enum container container);

/* For PACKING_ZIP. Stored content is not copied: it is returned where it lies. */
struct source zip_unpack(struct listing *listing, const struct member *member);
/* The first member of `bytes`, or the whole of a compression layer, through libarchive. */
enum decoded library_decode(struct source bytes, enum container container, struct sink *sink);
