#include "store/ledger/capacity.h"
#include "tests/unit/store/fixture.h"

struct work {
    struct workspace workspace;
    struct blob_session session;
};

static void work_end(struct work *work)
{
    workspace_remove(&work->workspace);
    blob_session_free(&work->session);
}

static struct blobs begin_work(struct fixture *f, struct work *work)
{
    MUST(*f, workspace_create(f->ours->node, &f->pool, "work", &work->workspace, &f->err));
    return (struct blobs){f->ours, &work->workspace, &work->session};
}

static void keep(struct fixture *f, const struct blobs *blobs, struct digest *digest)
{
    struct ledger *ledger = blobs->store->ledger;
    struct sized_blobs synced = {0};
    MUST(*f, blobs_sync(blobs, &f->pool, &(struct digests){digest, 1}, &synced, &f->err) &&
                 ledger_begin(ledger, &f->err) && capacity_count(ledger, &synced, &f->err) &&
                 blobs_keep(blobs, &synced, &f->err) && ledger_end(ledger, true, &f->err));
    blobs_committed(blobs, &synced);
}

static bool delete_as_others(struct fixture *f, const struct digest *digest)
{
    bool is_gone = false;
    MUST(*f, ledger_begin(f->theirs->ledger, &f->err) &&
                 blobs_delete(f->theirs, digest, &is_gone, &f->err) &&
                 ledger_end(f->theirs->ledger, true, &f->err) && blobs_purge(f->theirs, &f->err));
    return is_gone;
}

TEST(others_see_a_blob_only_once_it_is_kept)
{
    AUTO_FIXTURE f = fixture_open();
    CLEANUP(work_end) struct work work = {0};
    struct blobs blobs = begin_work(&f, &work);
    AUTO_BUFFER read = {0};
    struct digest digest;
    MUST(f, blobs_stage_bytes(&blobs, "bytes", 5, &digest, &f.err));
    ck_assert(!blobs_check(&(struct blobs){f.theirs}, &digest, &f.err));
    keep(&f, &blobs, &digest);
    MUST(f, blobs_read(&(struct blobs){f.theirs}, &digest, &read, &f.err));
    ck_assert_str_eq(read.bytes, "bytes");
}

TEST(a_blob_that_is_staged_again_outlives_a_collection)
{
    AUTO_FIXTURE f = fixture_open();
    CLEANUP(work_end) struct work work = {0};
    struct blobs blobs = begin_work(&f, &work);
    struct digest digest;
    MUST(f, blobs_stage_bytes(&blobs, "bytes", 5, &digest, &f.err));
    keep(&f, &blobs, &digest);
    MUST(f, blobs_stage_bytes(&blobs, "bytes", 5, &digest, &f.err));
    delete_as_others(&f, &digest);
    keep(&f, &blobs, &digest);
    MUST(f, blobs_check(&(struct blobs){f.theirs}, &digest, &f.err));
    ck_assert(delete_as_others(&f, &digest) &&
              !blobs_check(&(struct blobs){f.theirs}, &digest, &f.err));
}

TEST(a_blob_counts_once_towards_the_cap)
{
    AUTO_FIXTURE f = fixture_open();
    struct ledger *ledger = f.ours->ledger;
    struct sized_blob large = {digest_of("a", 1), GIB};
    MUST(f, ledger_begin(ledger, &f.err) && capacity_set_cap(ledger, GIB + GIB / 2, &f.err));
    for (int i = 0; i < 2; i++) {
        MUST(f, capacity_count(ledger, &(struct sized_blobs){&large, 1}, &f.err) &&
                    capacity_check(ledger, &f.err));
    }
    ck_assert(capacity_set_cap(ledger, GIB / 2, &f.err) && !capacity_check(ledger, &f.err));
    for (int i = 0; i < 2; i++) {
        MUST(f, capacity_discount(ledger, &large.sha256, &f.err) && capacity_check(ledger, &f.err));
    }
    struct capacity left;
    ck_assert(capacity_read(ledger, &left, &f.err) && left.used_bytes >= 0);
    MUST(f, ledger_end(ledger, true, &f.err));
}
