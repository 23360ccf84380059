/* Judges every dictionary of a PDF, following references where a value's meaning needs it. */
#include "verifiers/active/documents.h"
#include "verifiers/active/markup/script.h"
#include "verifiers/formats/pdf/document.h"
#include "verifiers/formats/pdf/filter.h"

#include <string.h>

enum {
    HEADER_WINDOW = 1024
};

/* What a value means to the dictionary that holds it. */
enum role {
    ROLE_ACTION_TYPE,
    ROLE_SUBTYPE,
    ROLE_LINK,
    ROLE_FORM,
    ROLE_TRIGGERS,
    ROLE_AUTOMATIC_ACTION, /* one that runs without a click */
    ROLE_AUTOMATIC_TYPE,
    ROLE_ANY,
};

static const struct {
    enum role parent;
    enum role child;
    const char *keys;
} roles[] = {
    {ROLE_ANY, ROLE_ACTION_TYPE, "S"},
    {ROLE_ANY, ROLE_SUBTYPE, "Subtype"},
    {ROLE_ANY, ROLE_LINK, "URI Base"},
    {ROLE_ANY, ROLE_FORM, "XFA"},
    {ROLE_ANY, ROLE_TRIGGERS, "AA"},
    {ROLE_ANY, ROLE_AUTOMATIC_ACTION, "OpenAction"},
    {ROLE_TRIGGERS, ROLE_AUTOMATIC_ACTION, "O C PO PC PV PI WC WS DS WP DP"},
    {ROLE_AUTOMATIC_ACTION, ROLE_AUTOMATIC_ACTION, "Next"},
    {ROLE_AUTOMATIC_ACTION, ROLE_AUTOMATIC_TYPE, "S"},
};

static const struct {
    enum role role;
    const char *names;
    const char *deed;
} active_names[] = {
    {ROLE_ACTION_TYPE, "JavaScript", "runs JavaScript"},
    {ROLE_ACTION_TYPE, "Launch", "starts a program or opens a file"},
    {ROLE_ACTION_TYPE, "RichMediaExecute", "plays rich media"},
    {ROLE_SUBTYPE, "RichMedia", "plays rich media"},
    {ROLE_AUTOMATIC_TYPE, "SubmitForm", "submits data without a click"},
    {ROLE_AUTOMATIC_TYPE, "ImportData", "imports data without a click"},
};

struct reference {
    int64_t number;
    enum role role;
};

struct judge {
    struct sample *sample;
    struct pdf_document *document;
    uint8_t *roles_followed; /* a bit for each role, for each entry of `by_number` */
    struct buffer form;      /* an XFA form may be cut into streams anywhere */
    struct {
        LIST_OF(struct reference);
    } references;
};

static void report(struct judge *judge, const char *deed)
{
    sample_report(judge->sample, RULE_ACTIVE_PDF_ACTION, NOT_OBSERVED, "this PDF %s", deed);
}

/* Keeping only ASCII reads UTF-8 and UTF-16 alike. */
static void add_ascii(struct buffer *out, const struct buffer *text)
{
    for (size_t i = 0; i < text->size; i++) {
        if (text->bytes[i] != '\0' && (uint8_t)text->bytes[i] < 0x80) {
            buffer_add_char(out, text->bytes[i]);
        }
    }
}

static void judge_link(struct judge *judge, const struct pdf_object *object,
                       const struct pdf_value *link)
{
    AUTO_BUFFER bytes = {0};
    AUTO_BUFFER url = {0};
    pdf_document_read_string(judge->document, object, link, &bytes);
    add_ascii(&url, &bytes);
    if (markup_link_runs_script(buffer_text(&url)) || markup_link_runs_script(link->text)) {
        report(judge, "holds a script link");
    }
}

static void collect_form(struct judge *judge, const struct pdf_object *object)
{
    AUTO_BUFFER packet = {0};
    pdf_document_read_stream(judge->document, object, &packet);
    if (judge->form.size + packet.size > PDF_MAX_STREAM_SIZE) {
        pdf_document_note_unread(judge->document, "its XFA form is too large");
    } else {
        add_ascii(&judge->form, &packet);
    }
}

/* The packets of several revisions do not add up to a document that an XML parser would take. */
static void judge_form(struct judge *judge)
{
    const char *form = buffer_text(&judge->form);
    for (const char *at = form; (at = strstr(at, "script")); at++) {
        if (at > form && strchr("<:", at[-1]) && strchr("> \t\r\n", at[strlen("script")])) {
            report(judge, "holds an XFA form with script");
            return;
        }
    }
    if (strstr(form, "<!ENTITY")) {
        pdf_document_note_unread(judge->document, "its XFA form declares entities");
    }
}

static void judge_value(struct judge *judge, const struct pdf_object *object,
                        const struct pdf_value *value, enum role role);

/* Puts an object on the list of those to judge, once for each role. */
static void follow(struct judge *judge, int64_t number, enum role role)
{
    struct pdf_document *document = judge->document;
    struct pdf_index revisions = pdf_index_find(&document->by_number, number);
    if (revisions.count == 0) {
        return;
    }
    uint8_t *followed = &judge->roles_followed[revisions.items - document->by_number.items];
    if (!(*followed & 1U << role)) {
        *followed |= (uint8_t)(1U << role);
        LIST_ADD(&document->pool, &judge->references, (struct reference){number, role});
    }
}

static void judge_dictionary(struct judge *judge, const struct pdf_object *object,
                             const struct pdf_value *dictionary, enum role role)
{
    /* A font or picture may be called JS too, but only by reference, and with no S beside it. */
    enum pdf_type script = pdf_get(dictionary, "JS")->type;
    bool is_action = role == ROLE_AUTOMATIC_ACTION || pdf_get(dictionary, "S")->type == PDF_NAME;
    if (script == PDF_STRING || (script == PDF_REFERENCE && is_action)) {
        report(judge, "runs JavaScript");
    }
    for (size_t at = 0; at < dictionary->count; at += 2) {
        const struct pdf_value *value = &dictionary->items[at + 1];
        for (size_t i = 0; i < COUNT_OF(roles); i++) {
            if (roles[i].parent == role && pdf_is_name(&dictionary->items[at], roles[i].keys)) {
                judge_value(judge, object, value, roles[i].child);
            }
        }
        if (role == ROLE_ANY) {
            judge_value(judge, object, value, ROLE_ANY);
        }
    }
}

static void judge_value(struct judge *judge, const struct pdf_object *object,
                        const struct pdf_value *value, enum role role)
{
    if (value->type == PDF_REFERENCE && role != ROLE_ANY) {
        follow(judge, value->number, role);
    } else if (value->type == PDF_DICTIONARY && role == ROLE_FORM) {
        collect_form(judge, object);
    } else if (value->type == PDF_DICTIONARY) {
        judge_dictionary(judge, object, value, role);
    } else if (value->type == PDF_STRING && role == ROLE_LINK) {
        judge_link(judge, object, value);
    } else if (value->type == PDF_ARRAY) {
        LIST_EACH(item, value) {
            judge_value(judge, object, item, role);
        }
    }
    for (size_t i = 0; i < COUNT_OF(active_names); i++) {
        if (active_names[i].role == role && pdf_is_name(value, active_names[i].names)) {
            report(judge, active_names[i].deed);
        }
    }
}

static void judge_entries(struct judge *judge, struct pdf_index entries, enum role role)
{
    LIST_EACH(entry, &entries) {
        AUTO_POOL pool = {0};
        struct pdf_object object = pdf_document_load(judge->document, &pool, *entry);
        judge_value(judge, &object, &object.value, role);
    }
}

/* Some viewers need no header. */
static bool is_pdf(const struct sample *sample)
{
    size_t window = MIN(sample->head_size, HEADER_WINDOW + strlen("%PDF-"));
    return memmem(sample->head, window, "%PDF-", strlen("%PDF-")) || sample_is_named(sample, "pdf");
}

enum account pdf_check(struct sample *sample)
{
    if (!is_pdf(sample)) {
        return ACCOUNT_DOES_NOT_APPLY;
    }
    AUTO_PDF_DOCUMENT document;
    pdf_document_open(&document, sample->bytes);
    struct judge judge = {sample, &document, pool_array(&document.pool, document.entries.count, 1)};
    judge_entries(&judge, document.entries, ROLE_ANY);
    /* The list grows as it is worked through. */
    for (size_t i = 0; i < judge.references.count; i++) {
        struct reference next = judge.references.items[i];
        judge_entries(&judge, pdf_index_find(&document.by_number, next.number), next.role);
    }
    judge_form(&judge);
    buffer_free(&judge.form);
    if (document.unread) {
        sample_report(sample, RULE_ACTIVE_UNREADABLE, NOT_OBSERVED,
                      "this PDF could not be searched for actions: %s", document.unread);
    }
    return ACCOUNT_READ;
}
