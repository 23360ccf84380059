#include "service/routes.h"

// clang-format off
const struct endpoint routes[] = {
    {"GET",    "/",                       PUBLIC,     api_desk},
    {"GET",    "/desk/{file}",            PUBLIC,     api_desk_file},
    {"GET",    "/healthz",                PUBLIC,     api_health},
    {"GET",    "/metrics",                PUBLIC,     api_metrics},
    {"GET",    "/v1/openapi.yaml",        PUBLIC,     api_openapi},
    {"POST",   "/v1/session",             PUBLIC,     api_sign_in},
    {"GET",    "/v1/session",             MEMBERS,    api_session},
    {"DELETE", "/v1/session",             MEMBERS,    api_sign_out},
    {"GET",    "/v1/policies",            MEMBERS,    api_policies},
    {"POST",   "/v1/jobs",                RUNNERS,    api_accept, "policy records", api_prepare_job},
    {"POST",   "/v1/runs",                SUBMITTERS, api_accept, "policy records", api_prepare_submission},
    {"GET",    "/v1/runs",                MEMBERS,    api_list, "run_id state q contains digest policy label released deferred newer_than older_than order limit before"},
    {"GET",    "/v1/runs/{run}",          MEMBERS,    api_show, "wait until records"},
    {"GET",    "/v1/runs/{run}/logs",     MEMBERS,    api_logs},
    {"GET",    "/v1/runs/{run}/preview",  REVIEWERS,  api_preview, "path limit as"},
    {"GET",    "/v1/runs/{run}/diff",     REVIEWERS,  api_diff, "against limit"},
    {"GET",    "/v1/runs/{run}/boundary", REVIEWERS,  api_boundary},
    {"POST",   "/v1/runs/{run}/approve",  REVIEWERS,  api_approve, "records"},
    {"POST",   "/v1/runs/{run}/review",   REVIEWERS,  api_review, "records"},
    {"POST",   "/v1/runs/{run}/reverify", REVIEWERS,  api_reverify, "records"},
    {"POST",   "/v1/runs/{run}/rollback", REVIEWERS,  api_rollback, "records"},
    {"POST",   "/v1/runs/{run}/cancel",   MEMBERS,    api_cancel, "records"},
    {"POST",   "/v1/runs/{run}/retry",    RUNNERS,    api_retry, "records"},
    {"POST",   "/v1/runs/{run}/release",  MEMBERS,    api_release, "records"},
    {"GET",    "/v1/runs/{run}/download", MEMBERS,    api_download, "path all"},
    {"POST",   "/v1/runs/{run}/attest",   MEMBERS,    api_attest},
    {0},
};
// clang-format on
