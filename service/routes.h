/* The routes. One table says who may call what; a test holds openapi.yaml against it. */
#pragma once

#include "quarantine/lifecycle/permission.h"
#include "service/http/exchange.h"

struct endpoint {
    const char *method;
    const char *path;
    enum audience audience;
    handler *handle;
    const char *parameters; /* of the query, with spaces between them */
    handler *prepare;       /* for an upload: called before the body is read */
};

/* Ends with a NULL path. */
extern const struct endpoint routes[];

handler api_desk, api_desk_file, api_openapi, api_health, api_readiness, api_metrics;
handler api_sign_in, api_session, api_sign_out, api_policies;
handler api_issuers, api_begin_sign_in, api_finish_sign_in;
handler api_prepare_submission, api_prepare_job, api_accept;
handler api_list, api_show, api_logs, api_preview, api_diff;
handler api_boundary, api_approve, api_review, api_cancel, api_retry, api_reverify, api_rollback;
handler api_release, api_download, api_attest, api_expire, api_publish, api_settle;
