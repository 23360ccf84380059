#include "answers.h"

#include "mention.h"

#include <jansson.h>
#include <stdlib.h>

static const char *text_at(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

static holdgate_verdict verdict_named(const char *name)
{
    return strcasecmp(name, "PASS") == 0   ? HOLDGATE_PASS
           : strcasecmp(name, "FAIL") == 0 ? HOLDGATE_FAIL
           : strcasecmp(name, "NOTE") == 0 ? HOLDGATE_NOTE
                                           : HOLDGATE_UNKNOWN;
}

static const holdgate_file *artifact_named(const holdgate_call *call, const char *name)
{
    for (size_t i = 0; i < call->artifacts->count; i++) {
        const holdgate_file *file = call->artifacts->items[i];
        if (strcmp(file->name, name) == 0 || strcmp(file->path, name) == 0) {
            return file;
        }
    }
    return NULL;
}

static void relay_finding(const holdgate_call *call, const json_t *finding, const char *verdict)
{
    json_int_t line = json_integer_value(json_object_get(finding, "line"));
    const char *message =
        json_is_string(finding) ? json_string_value(finding) : text_at(finding, "message", "");
    call->add_finding(
        call, verdict_named(text_at(finding, "verdict", verdict)), text_at(finding, "rule", NULL),
        artifact_named(call, text_at(finding, "path", "")), line > 0 ? (uint64_t)line : 0, message);
}

static holdgate_verdict relay_answer(const holdgate_call *call, json_t *answer)
{
    const char *verdict = text_at(answer, "verdict", "");
    const char *key = NULL;
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach(json_object_get(answer, "findings"), index, item) {
        relay_finding(call, item, verdict);
    }
    if (json_object_get(answer, "message")) {
        relay_finding(call, answer, verdict);
    }
    json_object_foreach(json_object_get(answer, "evidence"), key, item) {
        char *json = json_dumps(item, JSON_ENCODE_ANY);
        call->add_evidence(call, key, json_is_string(item) ? json_string_value(item) : json);
        free(json);
    }
    const json_t *findings = json_object_get(answer, "findings");
    if (findings && !json_is_array(findings) && !json_is_null(findings)) {
        return holdgate_unknown(call, NULL, 0, "the answer's \"findings\" is not a list");
    }
    return verdict_named(verdict);
}

static holdgate_verdict worse_of(holdgate_verdict left, holdgate_verdict right)
{
    if (left == HOLDGATE_FAIL || right == HOLDGATE_FAIL) {
        return HOLDGATE_FAIL;
    }
    return left == HOLDGATE_PASS && right == HOLDGATE_PASS ? HOLDGATE_PASS : HOLDGATE_UNKNOWN;
}

holdgate_verdict answers_relay(const holdgate_call *call, const struct output *output)
{
    holdgate_verdict verdict = HOLDGATE_PASS;
    bool has_unread = output->dropped_a_verdict;
    for (const char *at = output->text; *(at += strspn(at, " \t\r\n"));) {
        json_error_t progress;
        json_t *json =
            *at == '{' ? json_loads(at, JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, &progress)
                       : NULL;
        size_t length = json ? (size_t)progress.position : strcspn(at, "\n");
        if (json_object_get(json, "verdict")) {
            verdict = worse_of(verdict, relay_answer(call, json));
        } else {
            has_unread |= mentions_verdict(at, length);
        }
        json_decref(json);
        at += length;
    }
    if (has_unread && verdict == HOLDGATE_PASS) {
        return holdgate_unknown(
            call, NULL, 0,
            "it printed a \"verdict\" that is not in a JSON object at the start of a line");
    }
    return verdict;
}
