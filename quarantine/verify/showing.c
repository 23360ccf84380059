#include "quarantine/verify/showing.h"

#include "base/data/map.h"
#include "base/os/fd.h"
#include "base/text/path.h"
#include "oracles/client.h"
#include "quarantine/job/image.h"
#include "quarantine/job/secrets.h"
#include "quarantine/release/last_release.h"
#include "quarantine/verify/bundle.h"
#include "verifiers/compare/pairing.h"

#include <string.h>

static bool list_deleted(struct evaluation *evaluation, struct oracle_setting *setting,
                         struct error *err)
{
    AUTO_BUFFER list = {0};
    struct artifact file = {"deleted", ARTIFACT_FILE};
    struct read_only_view view;
    LIST_EACH(path, &setting->deleted) {
        buffer_add(&list, *path, strlen(*path) + 1);
    }
    if (list.size == 0) {
        return true;
    }
    if (!blobs_stage_bytes(&evaluation->blobs, list.bytes, list.size, &file.sha256, err) ||
        !read_only_view_make(evaluation->pool, &evaluation->blobs, &(struct artifacts){&file, 1},
                             &view, err)) {
        return false;
    }
    setting->deleted_path = path_join(evaluation->pool, view.path, file.path);
    return true;
}

bool showing_prepare(struct evaluation *evaluation, struct oracle_setting *out, struct error *err)
{
    struct pool *pool = evaluation->pool;
    const struct run *run = &evaluation->run;
    struct map failed = {0};
    LIST_EACH(verification, &run->verifications) {
        LIST_EACH(finding, &verification->findings) {
            if (verification->round == run_round(run) && finding->verdict == VERDICT_FAIL &&
                finding->path.count > 0) {
                map_put(pool, &failed, finding->path.items[0], finding);
            }
        }
    }
    struct artifacts shown = {0};
    struct texts media_types = {0};
    LIST_EACH(artifact, &run->artifacts) {
        if (!map_get(&failed, artifact->path) && !artifact->purged) {
            const char *media_type = run_media_type(run, artifact);
            LIST_ADD(pool, &shown, *artifact);
            LIST_ADD(pool, &media_types, media_type ? media_type : "");
        }
    }
    AUTO_JSON *receipt = codec_encode(&receipt_codec, &run->receipt);
    struct artifacts inputs;
    *out = (struct oracle_setting){.receipt = value_from_json(pool, receipt),
                                   .taken_at = run->intake.taken_at,
                                   .deleted = run->intake.deleted};
    bool ok = read_only_view_make(pool, &evaluation->blobs, &shown, &out->artifacts, err) &&
              evaluation_inputs(evaluation, &inputs, err) &&
              read_only_view_make(pool, &evaluation->blobs, &inputs, &out->inputs, err) &&
              list_deleted(evaluation, out, err);
    out->artifacts.media_types = media_types;
    return ok;
}

static struct named_list names_of(struct pool *pool, const struct artifacts *artifacts)
{
    struct named_list names = {0};
    LIST_EACH(artifact, artifacts) {
        LIST_ADD(pool, &names, (struct named){artifact->path, artifact->size, artifact});
    }
    return names;
}

static void pair_up(struct pool *pool, struct oracle_setting *setting)
{
    const struct artifacts *now = &setting->artifacts.contents;
    struct named_list before = names_of(pool, &setting->last_release.contents);
    struct named_list after = names_of(pool, now);
    struct matches matches = pair_names(pool, &before, &after);
    const char **paths = pool_array(pool, now->count, sizeof(*paths));
    LIST_EACH(match, &matches) {
        const struct artifact *old = match->before;
        if (match->after) {
            paths[(const struct artifact *)match->after - now->items] = old ? old->path : "";
        }
    }
    setting->predecessors = (struct texts){paths, now->count};
}

/* An older release never stands in: what has been dropped since would pass as known. */
static bool is_fit_to_compare(const struct run *last)
{
    bool is_whole = last->request.attempt_id && last->expiry.time == 0;
    LIST_EACH(artifact, &last->artifacts) {
        is_whole = is_whole && !artifact->purged;
    }
    return is_whole;
}

bool showing_add_last_release(struct evaluation *evaluation, struct oracle_setting *setting,
                              struct error *err)
{
    struct run found = {0};
    const struct run *last = evaluation->last_release ? evaluation->last_release : &found;
    if (last == &found && evaluation->gate->store &&
        !gate_last_released(evaluation->gate, &evaluation->run, &found, err)) {
        return err->code == ERROR_NOT_FOUND;
    }
    if (!is_fit_to_compare(last)) {
        return true;
    }
    setting->last_release_id = last->request.attempt_id;
    if (!read_only_view_make(evaluation->pool, &evaluation->blobs, &last->artifacts,
                             &setting->last_release, err)) {
        return false;
    }
    LIST_EACH(artifact, &last->artifacts) {
        const char *media_type = run_media_type(last, artifact);
        LIST_ADD(evaluation->pool, &setting->last_release.media_types,
                 media_type ? media_type : "");
    }
    pair_up(evaluation->pool, setting);
    return true;
}

bool showing_add_sandbox(struct evaluation *evaluation, const struct oracle_use *use,
                         struct oracle_setting *setting, struct error *err)
{
    const struct image *image = use->has_jobs_image ? &evaluation->policy.job.image : &use->image;
    struct image_settings settings = {0};
    if (image->path && !image_open(evaluation, image, &setting->image_root, &settings, err)) {
        return false;
    }
    setting->image_environment = settings.environment;
    LIST_EACH(rule, &use->network) {
        const char *name = rule->credential.secret;
        if (name && !secret_from_environment(evaluation->pool, name, &setting->credentials, err)) {
            return false;
        }
    }
    return bundle_fill_rules(evaluation, &use->network, &setting->network, err);
}
