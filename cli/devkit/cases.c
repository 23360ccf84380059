/* `oracle list` and `oracle test`. */
#include "cli/devkit/kit.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "cli/devkit/trial.h"
#include "quarantine/lifecycle/request.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/verify.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct field case_fields[] = {
    FIELD(struct case_result, name),
    ENUM_FIELD(struct case_result, expected, verdict_names),
    ENUM_FIELD(struct case_result, verdict, verdict_names),
    FIELD(struct case_result, is_right),
    LIST_FIELD(struct case_result, findings, finding_codec),
    FIELD(struct case_result, logs),
};
const struct codec case_result_codec = CODEC(struct case_result, case_fields);

bool kit_describe(const struct gate *gate, const struct texts *plugins, struct descriptions *out,
                  struct error *err)
{
    AUTO_EVALUATION evaluation = {0};
    struct texts wanted = plugins->count > 0 ? *plugins : shipped_oracles(gate->pool);
    bool ok = evaluation_open(&evaluation, gate, err) &&
              bundle_load(&evaluation, NULL, &(struct pairs){0}, err);
    *out = (struct descriptions){0};
    for (size_t i = 0; ok && i < wanted.count; i++) {
        const char *use = wanted.items[i];
        LIST_ADD(gate->pool, out, (struct description){use});
        ok = trial_describe(&evaluation, &use, &LIST_LAST(out)->answer, err);
    }
    return ok;
}

static struct texts entries_of(struct pool *pool, const char *folder)
{
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct texts names = {0};
    folder_list(pool, fd, &names);
    LIST_EACH(name, &names) {
        *name = path_join(pool, folder, *name);
    }
    return names;
}

static bool read_expectation(const char *folder, enum verdict *out, struct error *err)
{
    const char *name = path_base(folder);
    size_t length = strcspn(name, "-_");
    for (*out = VERDICT_UNKNOWN; *out <= VERDICT_FAIL; ++*out) {
        if (length == strlen(verdict_names[*out]) &&
            strncasecmp(name, verdict_names[*out], length) == 0) {
            return true;
        }
    }
    return error_set(err, ERROR_INPUT,
                     "the case %s needs a name that begins with pass-, fail- or unknown-", folder);
}

static void judge_case(struct pool *pool, const struct run *run, struct case_result *result)
{
    bool was_asked = false;
    bool has_broken = false;
    result->verdict = VERDICT_PASS;
    LIST_EACH(verification, &run->verifications) {
        const char *const logs[] = {verification->log,
                                    pairs_get(&verification->evidence, "stderr")};
        bool is_oracle = verification->kind == CHECK_ORACLE;
        was_asked |= is_oracle;
        result->verdict =
            is_oracle ? verdict_worst(result->verdict, verification->verdict) : result->verdict;
        LIST_EACH(finding, &verification->findings) {
            has_broken |=
                rule_find(finding->rule) && rule_family(rule_find(finding->rule)) == FAMILY_CHECK;
            if (is_oracle || finding->verdict == VERDICT_FAIL) {
                LIST_ADD(pool, &result->findings, *finding);
            }
        }
        for (size_t i = 0; i < COUNT_OF(logs); i++) {
            if (logs[i]) {
                LIST_ADD(pool, &result->logs, logs[i]);
            }
        }
    }
    if (!was_asked) {
        result->verdict = VERDICT_UNKNOWN;
        findings_add(pool, &result->findings, RULE_CHECK_INCOMPLETE, NULL,
                     "no oracle was asked about anything under out/");
    }
    result->is_right = was_asked && !has_broken && result->verdict == result->expected;
}

/* Takes a case's last/ in as its out/ will be. Without one, nothing has been released. */
static bool take_last_release(struct evaluation *evaluation, const char *folder, struct run *out,
                              struct error *err)
{
    const char *path = path_join(evaluation->pool, folder, "last");
    struct run blank = evaluation->run;
    evaluation->last_release = out;
    if (access(path, F_OK) != 0) {
        return true;
    }
    if (!trial_inspect(evaluation, &(struct texts){&path, 1}, err)) {
        return false;
    }
    *out = evaluation->run;
    out->request.attempt_id = "last";
    evaluation->run = blank;
    return true;
}

static bool run_case(const struct gate *gate, struct order order, const char *folder,
                     const struct texts *debug_wrapper, struct case_result *result,
                     struct error *err)
{
    AUTO_EVALUATION evaluation = {0};
    struct run last = {0};
    const char *outputs = path_join(gate->pool, folder, "out");
    const char *own_policy = path_join(gate->pool, folder, "policy.yaml");
    order.policy_path = access(own_policy, F_OK) == 0 ? own_policy : order.policy_path;
    order.inputs = entries_of(gate->pool, path_join(gate->pool, folder, "in"));
    if (!read_expectation(folder, &result->expected, err) ||
        !evaluation_open(&evaluation, gate, err) ||
        !bundle_load(&evaluation, order.policy_path, &order.parameters, err)) {
        return false;
    }
    evaluation.debug_wrapper = debug_wrapper;
    evaluation.policy.job.inputs.count = 0; /* each case brings its own */
    if (!request_freeze(&evaluation, &order, ROUTE_INSPECT, err) ||
        !take_last_release(&evaluation, folder, &last, err) ||
        !trial_inspect(&evaluation, &(struct texts){&outputs, 1}, err) ||
        !oracles_run(&evaluation, NULL, err)) {
        return false;
    }
    judge_case(gate->pool, &evaluation.run, result);
    return true;
}

bool kit_test(const struct gate *gate, const struct order *order, const char *folder,
              const struct texts *debug_wrapper, struct case_results *out, struct error *err)
{
    const char *cases = path_normalize(gate->pool, path_join(gate->pool, folder, "cases"));
    struct texts folders = entries_of(gate->pool, cases);
    struct order own = *order;
    own.policy_path = order->policy_path
                          ? order->policy_path
                          : path_join(gate->pool, path_parent(gate->pool, cases), "policy.yaml");
    *out = (struct case_results){0};
    LIST_EACH(path, &folders) {
        if (access(path_join(gate->pool, *path, "."), F_OK) == 0) {
            LIST_ADD(gate->pool, out, (struct case_result){path_base(*path)});
            if (!run_case(gate, own, *path, debug_wrapper, LIST_LAST(out), err)) {
                return false;
            }
        }
    }
    if (out->count == 0) {
        error_record(err, ERROR_INPUT, "there are no cases in %s", cases);
        return error_advise(err, "`holdgate oracle new NAME` makes a folder that has some");
    }
    return true;
}
