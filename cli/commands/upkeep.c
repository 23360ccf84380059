/* The commands that look after the store. Each opens it in a way of its own. */
#include "cli/command.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/print.h"
#include "quarantine/maintenance/audit.h"
#include "quarantine/maintenance/gc.h"
#include "report/json.h"

#include <inttypes.h>

#pragma weak store_migrate /* see store_can_be_shared */

enum {
    MOST_FAULTS_SHOWN = 50
};

static const struct field audit_fields[] = {
    {"head", offsetof(struct audit, ledger.head), FIELD_DIGEST},
    {"records", offsetof(struct audit, ledger.records), FIELD_INTEGER},
    FIELD(struct audit, attempts),
    FIELD(struct audit, expired),
    FIELD(struct audit, blobs),
    {"faults", offsetof(struct audit, ledger.faults), FIELD_TEXTS},
};
static const struct codec audit_codec = CODEC(struct audit, audit_fields);

static const struct field collection_fields[] = {
    {"dry_run", offsetof(struct collection, is_dry_run), FIELD_BOOL},
    FIELD(struct collection, expired),
    FIELD(struct collection, blobs),
    FIELD(struct collection, bytes),
    FIELD(struct collection, images),
    {"used_bytes", offsetof(struct collection, capacity.used_bytes), FIELD_INTEGER},
    {"max_bytes", offsetof(struct collection, capacity.max_bytes), FIELD_INTEGER},
};
static const struct codec collection_codec = CODEC(struct collection, collection_fields);

static void print_audit(const struct audit *audit)
{
    const struct texts *faults = &audit->ledger.faults;
    for (size_t i = 0; i < MIN(faults->count, MOST_FAULTS_SHOWN); i++) {
        print_safe(STYLE_BAD, "fault    ");
        print_safe(STYLE_PLAIN, "%s", faults->items[i]);
        putchar('\n');
    }
    printf("checked  records: %" PRId64 ", attempts: %" PRId64 " (%" PRId64
           " expired), blobs: %" PRId64 "\n",
           audit->ledger.records, audit->attempts, audit->expired, audit->blobs);
    printf("head     %s\n", digest_is_set(&audit->ledger.head) ? audit->ledger.head.hex : "none");
    if (faults->count == 0) {
        print_safe(STYLE_GOOD, "no faults");
    } else {
        print_safe(STYLE_BAD, "%zu fault%s%s", faults->count, text_plural(faults->count),
                   faults->count > MOST_FAULTS_SHOWN ? "; --json lists them all" : "");
    }
    putchar('\n');
}

bool command_audit(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    AUTO_STORE *store = NULL;
    struct store_address address;
    struct audit audit = {0};
    if (arguments->head && !digest_parse(arguments->head, &audit.ledger.known_head)) {
        return error_set(err, ERROR_USAGE, "--head takes 64 hex digits, not \"%s\"",
                         arguments->head);
    }
    if (!store_address_for(call, &address, err) ||
        !store_open(&address, STORE_INSPECT, &store, err) ||
        !audit_store(store, call->pool, &audit, err)) {
        return false;
    }
    if (arguments->wants_json) {
        print_json(report_struct(&audit_codec, &audit));
    } else if (!arguments->is_quiet) {
        print_audit(&audit);
    }
    call->exit_code = audit.ledger.faults.count > 0 ? EXIT_REJECTED : EXIT_DONE;
    return true;
}

static void print_collection(const struct collection *collection)
{
    const struct capacity *capacity = &collection->capacity;
    LIST_EACH(attempt_id, &collection->expired) {
        print_safe(STYLE_PLAIN, "%s %s", collection->is_dry_run ? "would expire" : "expired",
                   *attempt_id);
        putchar('\n');
    }
    printf("%s %" PRId64 " blob%s (%s) and %" PRId64 " image%s\n",
           collection->is_dry_run ? "would delete" : "deleted", collection->blobs,
           text_plural((size_t)collection->blobs), size_format(collection->bytes).text,
           collection->images, text_plural((size_t)collection->images));
    printf("the store holds %s, and ", size_format(capacity->used_bytes).text);
    if (capacity->max_bytes > 0) {
        printf("its cap is %s\n", size_format(capacity->max_bytes).text);
    } else {
        puts("has no cap");
    }
}

bool command_gc(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    AUTO_STORE *store = NULL;
    struct store_address address;
    bool sets_cap = arguments->max_bytes >= 0;
    if (sets_cap && arguments->is_dry_run) {
        return error_set(err, ERROR_USAGE, "--max-size does not go with --dry-run");
    }
    if (!store_address_for(call, &address, err) ||
        !store_open(&address, arguments->is_dry_run ? STORE_WRITE : STORE_WRITE_WHEN_FULL, &store,
                    err)) {
        return false;
    }
    struct gate gate = call->gate;
    struct collection collection = {.is_dry_run = arguments->is_dry_run};
    gate.store = store;
    if ((sets_cap && !gc_set_cap(&gate, arguments->max_bytes, err)) ||
        !gc_collect(&gate, &collection, err)) {
        return false;
    }
    if (arguments->wants_json) {
        print_json(report_struct(&collection_codec, &collection));
    } else if (!arguments->is_quiet) {
        print_collection(&collection);
    }
    return true;
}

bool command_migrate(struct invocation *call, struct error *err)
{
    static const struct field fields[] = {
        FIELD(struct migration, records), FIELD(struct migration, blobs),
        FIELD(struct migration, bytes), FIELD(struct migration, head)};
    struct store_address address;
    struct migration copied = {0};
    if (!store_address_for(call, &address, err)) {
        return false;
    }
    if (!address.ledger) {
        return error_set(err, ERROR_USAGE, "migrate needs --ledger and --blobs, to copy to");
    }
    if (!store_migrate(&address, call->pool, &copied, err)) {
        return false;
    }
    if (call->arguments.wants_json) {
        print_json(report_struct(&(struct codec)CODEC(struct migration, fields), &copied));
    } else if (!call->arguments.is_quiet) {
        printf("copied   records: %" PRId64 ", blobs: %" PRId64 " (%s)\nhead     %s\n",
               copied.records, copied.blobs, size_format(copied.bytes).text,
               copied.head ? copied.head : "none");
    }
    return true;
}
