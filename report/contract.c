#include "report/contract.h"

#include "quarantine/verify/bundle.h"

static json_t *encode_filesystem(const struct job_policy *job)
{
    return json_pack("{s:s, s:o, s:[s], s:[s, s, s], s:b}", "runtime",
                     job->image.path ? "image" : "host", "mounts", json_from_texts(&job->mounts),
                     "read_only", "/in", "writable", "/out", "/tmp", "/dev/shm", "copy_inputs",
                     job->copy_inputs);
}

static json_t *encode_network(const struct job_policy *job)
{
    json_t *array = json_array();
    LIST_EACH(rule, &job->network) {
        json_array_append_new(array, codec_encode(&network_rule_codec, rule));
    }
    return array;
}

static json_t *encode_packages(const struct job_policy *job)
{
    json_t *pinned = json_array();
    LIST_EACH(download, &job->fetch) {
        json_array_append_new(pinned,
                              json_pack("{s:o, s:s}", "name", json_from_text(download->name),
                                        "sha256", download->sha256.hex));
    }
    return json_pack("{s:o, s:s}", "pinned", pinned, "others",
                     job->network.count > 0 ? "network_rules" : "none");
}

static json_t *encode_secrets(const struct job_policy *job)
{
    json_t *names = json_array();
    LIST_EACH(secret, &job->secrets) {
        json_array_append_new(names, json_from_text(secret->name));
    }
    return names;
}

static json_t *encode_side_effects(const struct policy *policy)
{
    const struct job_policy *job = &policy->job;
    return json_pack("{s:s, s:b}", "network",
                     job_may_write(job)       ? "write"
                     : job->network.count > 0 ? "read"
                                              : "none",
                     "needs_approval", policy->approval == APPROVAL_REQUIRED);
}

json_t *contract_encode(const struct gate *gate, const struct run *run)
{
    AUTO_POOL pool = {0};
    struct policy policy;
    /* The job ran under the request's policy, whatever a later round has checked it by. */
    bool is_read =
        bundle_read_round(&pool, &(struct blobs){gate->store}, run, 0, &policy, &(struct error){0});
    bool has_job = is_read && run->request.route == ROUTE_LOCAL_RUN;
    return json_pack("{s:o?, s:o?, s:o?, s:o?, s:o?, s:o?}", "filesystem",
                     has_job ? encode_filesystem(&policy.job) : NULL, "network",
                     has_job ? encode_network(&policy.job) : NULL, "packages",
                     has_job ? encode_packages(&policy.job) : NULL, "secrets",
                     has_job ? encode_secrets(&policy.job) : NULL, "side_effects",
                     has_job ? encode_side_effects(&policy) : NULL, "retention_ms",
                     is_read ? json_integer(policy.retention_ms) : NULL);
}
