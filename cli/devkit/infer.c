/* `init`: the verifiers say what the sample's files are, and a plugin says what shape they have. */
#include "cli/devkit/kit.h"

#include "base/os/install.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "cli/devkit/draft.h"
#include "cli/devkit/globs.h"
#include "cli/devkit/pins.h"
#include "cli/devkit/trial.h"
#include "quarantine/review/summary.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/verify.h"

#include <ctype.h>

struct inference {
    struct evaluation *evaluation;
    struct pool *pool;
    struct draft draft;
    struct buffer *text;
};

static bool adopt_draft(struct inference *self, struct error *err)
{
    draft_write(&self->draft, self->text);
    return bundle_load_text(self->evaluation, self->text, NULL, err) &&
           bundle_gather(self->evaluation, NULL, err);
}

/* The draft's entries and the adopted policy's are in the same order. */
static struct draft_output *output_for(const struct inference *self, const char *path)
{
    const struct policy *policy = &self->evaluation->policy;
    const struct output *output = policy_output_for(policy, path);
    return output ? &self->draft.items[output - policy->outputs.items] : NULL;
}

static void note_files(struct inference *self)
{
    const struct run *run = &self->evaluation->run;
    LIST_EACH(artifact, &run->artifacts) {
        struct draft_output *output = output_for(self, artifact->path);
        const char *type = run_media_type(run, artifact);
        type = text_equal(type, "application/octet-stream") || artifact->size == 0 ? NULL : type;
        if (output && artifact->kind == ARTIFACT_FILE) {
            output->type = output->paths.count == 0 || text_equal(output->type, type) ? type : NULL;
            output->largest = MAX(output->largest, artifact->size);
            LIST_ADD(self->pool, &output->paths, artifact->path);
        } else if (output) {
            output->has_links |= artifact->kind == ARTIFACT_LINK;
        }
    }
}

/*
 * Open code, and behaviour that is common in honest output, is allowed. The rest needs a waiver.
 * Given a reason, so do a pickle's imports: a waiver names them, where `allow` takes them all.
 */
static void note_findings(struct inference *self, struct waiver_draft *waivers)
{
    struct findings faults = {0};
    struct findings findings = summarise(self->pool, &self->evaluation->run).findings;
    LIST_EACH(finding, &findings) {
        struct draft_output *output =
            finding->path.count > 0 ? output_for(self, finding->path.items[0]) : NULL;
        bool is_code = finding_is(finding, RULE_ACTIVE_CODE);
        bool is_allowable = text_starts_with(finding->rule, "active.") &&
                            !finding_has_trait(finding, TRAIT_LEAVES_UNREAD) &&
                            !finding_is(finding, RULE_ACTIVE_PICKLE) &&
                            !finding_is(finding, RULE_ACTIVE_HIDDEN_TEXT) &&
                            !finding_is(finding, RULE_ACTIVE_BIDI) &&
                            !(waivers->reason && finding_is(finding, RULE_ACTIVE_PICKLE_IMPORT));
        if (output && finding->path.count == 1 && finding_is(finding, RULE_TYPE_MALFORMED)) {
            output->comment =
                "the sample does not parse as what its name says; fix it and try again";
        }
        if (output && is_allowable && (is_code || verdict_blocks(finding->verdict))) {
            texts_add_once(self->pool, &output->allow, is_code ? "code" : finding->rule);
        } else if (verdict_blocks(finding->verdict)) {
            LIST_ADD(self->pool, &faults, *finding);
        }
    }
    waivers_draft(self->pool, &self->evaluation->run, &faults, waivers);
}

static const struct verification *
first_answer(const struct run *run, const struct draft_output *output, bool only_blocking)
{
    LIST_EACH(verification, &run->verifications) {
        if (verification->round == run_round(run) && verification->paths.count > 0 &&
            (!only_blocking || verdict_blocks(verification->verdict)) &&
            texts_have(&output->paths, verification->paths.items[0])) {
            return verification;
        }
    }
    return NULL;
}

/* A process that read the sample made the suggestion, so only a shipped oracle's name is taken. */
static void take_suggestion(struct inference *self, struct draft_output *output)
{
    const struct verification *answer = first_answer(&self->evaluation->run, output, false);
    const char *use = answer ? pairs_get(&answer->evidence, "use") : NULL;
    const char *with = answer ? pairs_get(&answer->evidence, "with") : NULL;
    AUTO_JSON *json = with ? json_loads(with, 0, NULL) : NULL;
    bool is_usable = use && text_is_one_of(use, "json-schema table text package structure") &&
                     json_is_object(json);
    is_usable = is_usable && !output->set_oracle;
    output->oracle = is_usable ? use : output->set_oracle;
    output->with = value_from_json(self->pool, is_usable ? json : NULL);
}

static bool suggest_oracles(struct inference *self, struct error *err)
{
    LIST_EACH(output, &self->draft) {
        output->oracle = install_path(self->pool, HOLDGATE_HELPER_DIR "/suggest.so");
    }
    if (!adopt_draft(self, err)) {
        return false;
    }
    LIST_EACH(output, &self->evaluation->policy.outputs) {
        output->oracles.items[0].scope = SCOPE_ALL;
    }
    if (!trial_run_oracles(self->evaluation, err)) {
        return false;
    }
    LIST_EACH(output, &self->draft) {
        take_suggestion(self, output);
    }
    return true;
}

/* It goes into a comment, which the sample's own words must not be able to end. */
static const char *describe_refusal(struct pool *pool, const char *oracle,
                                    const struct verification *refusal)
{
    const char *comment = pool_format(pool, "%s did not pass the sample as it stands", oracle);
    LIST_EACH(finding, &refusal->findings) {
        if (verdict_blocks(finding->verdict)) {
            char *reason =
                pool_format(pool, "%s: %s", finding_place(pool, finding), finding->message);
            for (char *at = reason; *at; at++) {
                *at = isascii(*at) && isprint(*at) ? *at : '?';
            }
            return pool_format(pool, "%s: %s", comment, reason);
        }
    }
    return comment;
}

/* A policy that holds its own sample is no use, so each guess is tried, and dropped if wrong. */
static bool drop_wrong_guesses(struct inference *self, struct error *err)
{
    struct evaluation *evaluation = self->evaluation;
    if (!adopt_draft(self, err) || !trial_inspect(evaluation, NULL, err) ||
        !oracles_run(evaluation, NULL, err)) {
        return false;
    }
    struct findings findings = summarise(self->pool, &evaluation->run).findings;
    LIST_EACH(finding, &findings) {
        struct draft_output *output =
            finding->path.count > 0 ? output_for(self, finding->path.items[0]) : NULL;
        if (output && (finding_is(finding, RULE_TYPE_DECLARED) ||
                       finding_is(finding, RULE_CHECK_INCOMPLETE))) {
            output->type = NULL;
        }
    }
    LIST_EACH(output, &self->draft) {
        const struct verification *refusal = first_answer(&evaluation->run, output, true);
        if (output->oracle && refusal) {
            output->comment = describe_refusal(self->pool, output->oracle, refusal);
            output->oracle = NULL;
        }
    }
    return true;
}

/* These options are tried too, but an entry that they do not fit keeps its oracle. */
static bool add_pins(struct inference *self, struct error *err)
{
    bool has_pins = false;
    LIST_EACH(output, &self->draft) {
        has_pins |= pin_facts(self->pool, &self->evaluation->run, output);
    }
    if (has_pins && (!adopt_draft(self, err) || !trial_run_oracles(self->evaluation, err))) {
        return false;
    }
    LIST_EACH(output, &self->draft) {
        if (output->is_pinned && first_answer(&self->evaluation->run, output, true)) {
            output->with = (struct value){0};
        }
    }
    return true;
}

bool kit_infer_policy(const struct gate *gate, const struct texts *paths,
                      struct waiver_draft *waivers, struct buffer *out, struct error *err)
{
    AUTO_EVALUATION evaluation = {0};
    const char *name = path_base(path_normalize(gate->pool, paths->items[0]));
    struct inference self = {&evaluation, gate->pool, {path_is_plain(name) ? name : "output"}, out};
    if (!evaluation_open(&evaluation, gate, err) ||
        !bundle_load(&evaluation, NULL, &(struct pairs){0}, err) ||
        !trial_inspect(&evaluation, paths, err)) {
        return false;
    }
    if (evaluation.run.artifacts.count == 0) {
        return error_set(err, ERROR_INPUT, "there are no files to learn from");
    }
    choose_globs(gate->pool, &evaluation.run.artifacts, &self.draft);
    if (!adopt_draft(&self, err)) {
        return false;
    }
    note_files(&self);
    note_findings(&self, waivers);
    if (!suggest_oracles(&self, err) || !drop_wrong_guesses(&self, err) || !add_pins(&self, err)) {
        return false;
    }
    draft_write(&self.draft, out);
    waivers_write(waivers, out);
    return true;
}
