#include "report/attest/slsa.h"

#include "base/os/clock.h"
#include "report/attest/subjects.h"

static json_t *describe(const char *name, const struct digest *sha256)
{
    return json_pack("{s:o, s:{s:s}}", "name", json_from_text(name), "digest", "sha256",
                     sha256->hex);
}

static json_t *encode_parameters(const struct request *request)
{
    static const char *const keys[] = {"command", "command_base64", "parameters"};
    AUTO_JSON *fields = codec_defer(&request_codec, request);
    json_t *parameters =
        json_pack("{s:o}", "policy", describe(request->policy.name, &request->policy.sha256));
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_object_set(parameters, keys[i], json_object_get(fields, keys[i]));
    }
    return parameters;
}

static json_t *encode_dependencies(const struct request *request)
{
    const struct digest *image = &request->image;
    return descriptors_encode(&request->inputs,
                              digest_is_set(image) ? describe("runtime image", image) : NULL);
}

static json_t *provenance_of_job(const struct run *run)
{
    const struct request *request = &run->request;
    json_t *definition =
        json_pack("{s:s, s:o, s:o}", "buildType", "urn:holdgate:build:job:v1", "externalParameters",
                  encode_parameters(request), "resolvedDependencies", encode_dependencies(request));
    json_t *metadata = json_pack("{s:s, s:s, s:s}", "invocationId", request->attempt_id,
                                 "startedOn", time_format(run->receipt.started_at).text,
                                 "finishedOn", time_format(run->receipt.ended_at).text);
    return json_pack("{s:o, s:{s:{s:s, s:{s:s}}, s:o}}", "buildDefinition", definition,
                     "runDetails", "builder", "id", "urn:holdgate:builder:sandbox", "version",
                     "holdgate", HOLDGATE_VERSION, "metadata", metadata);
}

/* Its inputs were for the oracles, and its times are those of the checks: none is the build's. */
static json_t *provenance_of_submission(const struct request *request)
{
    return json_pack("{s:{s:s, s:{s:o}}, s:{s:{s:s}, s:{s:s}}}", "buildDefinition", "buildType",
                     "urn:holdgate:build:submission:v1", "externalParameters", "policy",
                     describe(request->policy.name, &request->policy.sha256), "runDetails",
                     "builder", "id", "urn:holdgate:builder:not-observed", "metadata",
                     "invocationId", request->attempt_id);
}

json_t *slsa_provenance(const struct run *run)
{
    return must_have(run->request.route == ROUTE_LOCAL_RUN
                         ? provenance_of_job(run)
                         : provenance_of_submission(&run->request));
}

/* Levels of our own, since nothing here measures a build against SLSA's. */
static const char *level_of(enum state state)
{
    return state == STATE_VERIFIED ? "HOLDGATE_VERIFIED"
           : state == STATE_MANUAL ? "HOLDGATE_MANUAL"
                                   : "FAILED";
}

json_t *slsa_summary(const struct run *run)
{
    enum state state = run_state(run);
    const char *policy = run_policy(run)->sha256.hex;
    json_t *verifier = json_pack("{s:s, s:{s:s}}", "id", "urn:holdgate:verifier", "version",
                                 "holdgate", HOLDGATE_VERSION);
    return must_have(json_pack(
        "{s:o, s:s, s:s+, s:{s:s+, s:{s:s}}, s:s, s:[s]}", "verifier", verifier, "timeVerified",
        time_format(run_last_checked_at(run)).text, "resourceUri",
        "urn:holdgate:artifacts:", run->request.run_id, "policy", "uri",
        "urn:holdgate:policy:", policy, "digest", "sha256", policy, "verificationResult",
        state_is_releasable(state) ? "PASSED" : "FAILED", "verifiedLevels", level_of(state)));
}
