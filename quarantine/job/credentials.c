#include "quarantine/job/credentials.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/job/secrets.h"
#include "quarantine/verify/bundle.h"
#include "runner/hook.h"

#define HOOK_TIMEOUT_MS MINUTE_MS

static void add_event(struct attempt *attempt, const char *secret, const char *action,
                      bool succeeded, const char *detail)
{
    LIST_ADD(attempt->evaluation.pool, &attempt->run->credentials,
             (struct credential_event){clock_now_ms(), secret, action, succeeded, detail});
}

static bool run_hook(struct attempt *attempt, const struct secret *secret,
                     const struct texts *command, const char *value, const char **out,
                     struct error *err)
{
    struct pool *pool = attempt->evaluation.pool;
    const struct request *request = &attempt->run->request;
    struct hook hook = {.folder = request->policy.folder, .timeout_ms = HOOK_TIMEOUT_MS};
    pairs_set(pool, &hook.environment, "HOLDGATE_RUN_ID", request->run_id);
    pairs_set(pool, &hook.environment, "HOLDGATE_SECRET_NAME", secret->name);
    pairs_set(pool, &hook.environment, "HOLDGATE_CREDENTIAL_ID",
              pool_format(pool, "%s-%s", request->attempt_id, secret->name));
    pairs_set(pool, &hook.environment, "HOLDGATE_SECRET_VALUE", value ? value : "");
    *out = "";
    return bundle_stored_command(&attempt->evaluation, &request->policy, command, &hook.command,
                                 err) &&
           hook_run(pool, &hook, out, err);
}

static bool issue(struct attempt *attempt, const struct secret *secret, struct pairs *secrets,
                  struct error *err)
{
    const char *output = NULL;
    size_t events_before = attempt->run->credentials.count;
    if (secret->revoke.count > 0) {
        add_event(attempt, secret->name, "request", true, NULL);
    }
    if (!attempt_enter(attempt, STATE_RUNNING, NULL, err)) {
        attempt->run->credentials.count = events_before; /* so there is nothing to revoke */
        return false;
    }
    bool ok = run_hook(attempt, secret, &secret->issue, NULL, &output, err) &&
              secret_check_value(secret->name, output, err);
    if (ok) {
        pairs_set(attempt->evaluation.pool, secrets, secret->name, output);
    }
    add_event(attempt, secret->name, "issue", ok,
              ok ? NULL : pool_text(attempt->evaluation.pool, err->message));
    return ok || error_wrap(err, "cannot issue the secret %s", secret->name);
}

bool credentials_issue(struct attempt *attempt, struct pairs *secrets, struct error *err)
{
    LIST_EACH(secret, &attempt->evaluation.policy.job.secrets) {
        if (secret->issue.count > 0 && !issue(attempt, secret, secrets, err)) {
            return false;
        }
    }
    return true;
}

struct texts credentials_outstanding(struct pool *pool, const struct run *run)
{
    struct texts revoked = {0};
    struct texts outstanding = {0};
    LIST_EACH(event, &run->credentials) {
        if (text_equal(event->action, "revoke") && event->succeeded) {
            LIST_ADD(pool, &revoked, event->secret);
        }
    }
    LIST_EACH(event, &run->credentials) {
        if (text_equal(event->action, "request") && !texts_have(&revoked, event->secret)) {
            LIST_ADD(pool, &outstanding, event->secret);
        }
    }
    return outstanding;
}

void credentials_revoke(struct attempt *attempt, const struct pairs *secrets)
{
    struct texts outstanding = credentials_outstanding(attempt->evaluation.pool, attempt->run);
    LIST_EACH(secret, &attempt->evaluation.policy.job.secrets) {
        const char *output = NULL;
        struct error err;
        if (texts_have(&outstanding, secret->name)) {
            bool ok = run_hook(attempt, secret, &secret->revoke, pairs_get(secrets, secret->name),
                               &output, &err);
            add_event(attempt, secret->name, "revoke", ok,
                      ok ? NULL : pool_text(attempt->evaluation.pool, err.message));
        }
    }
}
