#include "verifiers/client/conversation.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/os/progress.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static bool vet_findings(const struct findings *findings, struct error *err)
{
    LIST_EACH(finding, findings) {
        const struct rule *rule = rule_find(finding->rule);
        if (!rule || !finding->message || finding->waiver || finding->verdict == VERDICT_PASS) {
            return error_set(err, ERROR_SYSTEM, "it sent a malformed finding");
        }
        finding->remedy = rule->remedy;
    }
    return true;
}

bool result_vet(const struct artifact *artifact, struct file_result *result, struct error *err)
{
    LIST_EACH(finding, &result->findings) {
        if (finding->path.count == 0) {
            return error_set(err, ERROR_SYSTEM, "it sent a finding with no place");
        }
        finding->path.items[0] = artifact->path;
    }
    return vet_findings(&result->findings, err);
}

bool conversation_survey(const struct conversation *talk, struct survey *out)
{
    struct survey survey;
    if (!channel_send(talk->channel, &inspection_plan_codec, talk->plan, NULL, talk->failure) ||
        !channel_receive(talk->channel, talk->pool, &survey_codec, &survey, NULL, talk->failure) ||
        !vet_findings(&survey.findings, talk->failure)) {
        return false;
    }
    *out = survey;
    return true;
}

/* A borrowed worker's limit is not ours, and descriptors on their way count against ours. */
size_t greeting_group_size(const struct greeting *worker)
{
    return (size_t)MAX(MIN(worker->most_files, sysconf(_SC_OPEN_MAX) / 2), 1);
}

/* The kernel limits a user's descriptors in transit, and other runs may be sending theirs. */
static bool send_batch(const struct conversation *talk, const struct batch *batch,
                       const struct attached_fds *fds)
{
    enum {
        PAUSE_MS = 10
    };
    while (!channel_send(talk->channel, &batch_codec, batch, fds, talk->failure)) {
        if (talk->failure->errnum != ETOOMANYREFS ||
            clock_ms_until(talk->channel->deadline_ms) == 0 || !interrupt_check(talk->failure)) {
            return false;
        }
        poll(NULL, 0, PAUSE_MS);
    }
    return true;
}

bool conversation_send(const struct conversation *talk, const struct blobs *blobs,
                       const struct indexes *group, bool *out_is_our_fault)
{
    for (size_t next = 0; next < group->count;) {
        AUTO_POOL pool = {0};
        CLEANUP(attached_fds_close) struct attached_fds fds = {0};
        struct batch batch = {.recalls_scans = talk->scans != NULL};
        for (; next < group->count && fds.count < CHANNEL_MAX_FDS; next++, fds.count++) {
            const struct artifact *artifact = &talk->plan->artifacts.items[group->items[next]];
            if (!blobs_open(blobs, &artifact->sha256, &fds.fds[fds.count], talk->failure)) {
                *out_is_our_fault = true;
                return error_wrap(talk->failure, "%s", artifact->path);
            }
            LIST_ADD(&pool, &batch.files, (struct batch_file){(int64_t)group->items[next]});
        }
        batch.has_more = next < group->count;
        if (!send_batch(talk, &batch, &fds)) {
            return false;
        }
    }
    return true;
}

static bool share_scans(const struct conversation *talk, const struct progress_update *progress)
{
    AUTO_POOL pool = {0};
    if (!talk->scans) {
        return true;
    }
    reuse_note_scans(talk->scans, talk->pool, &progress->clean);
    return progress->asks.count == 0 ||
           channel_send(
               talk->channel, &recalled_scans_codec,
               &(struct recalled_scans){reuse_recall_scans(talk->scans, &pool, &progress->asks)},
               NULL, talk->failure);
}

static bool follow_progress(const struct conversation *talk)
{
    for (struct progress_update progress = {.has_more = true}; progress.has_more;) {
        AUTO_POOL pool = {0};
        if (!channel_receive(talk->channel, &pool, &progress_update_codec, &progress, NULL,
                             talk->failure)) {
            return false;
        }
        if (progress.has_more && clock_ms_until(talk->channel->deadline_ms) == 0) {
            errno = ETIMEDOUT;
            return error_errno(talk->failure, "no results arrived");
        }
        if (!share_scans(talk, &progress)) {
            return false;
        }
        progress_at("checking", progress.name);
        progress_add(MAX(0, MIN(progress.bytes, INT32_MAX * KIB)));
    }
    return true;
}

bool conversation_receive(const struct conversation *talk, const struct indexes *group,
                          struct file_result *out)
{
    struct results results;
    if (!follow_progress(talk) || !channel_receive(talk->channel, talk->pool, &results_codec,
                                                   &results, NULL, talk->failure)) {
        return false;
    }
    if (results.files.count != group->count) {
        return error_set(talk->failure, ERROR_SYSTEM, "it answered for %zu files instead of %zu",
                         results.files.count, group->count);
    }
    for (size_t i = 0; i < group->count; i++) {
        struct file_result *result = &results.files.items[i];
        if (!result_vet(&talk->plan->artifacts.items[group->items[i]], result, talk->failure)) {
            return false;
        }
        result->reused_from = NULL;
        out[group->items[i]] = *result;
    }
    return true;
}
