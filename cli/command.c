#include "cli/command.h"

#define CHECKING \
    OPTION_POLICY, OPTION_SET, OPTION_SIGNATURES, OPTION_SKIP, OPTION_ALL, OPTION_REPORT
#define SIGNING OPTION_SIGNING_KEY, OPTION_SIGNER
#define RELEASING \
    OPTION_RELEASE_TO, OPTION_TO, OPTION_PUBLISH, OPTION_REPLACE, OPTION_ATTEST, SIGNING
#define AWAITING OPTION_REVIEWED, OPTION_TIMEOUT
#define RECORDING                                                                           \
    OPTION_INPUT, OPTION_FROM, OPTION_CLASSIFY, OPTION_LABEL, OPTION_PURPOSE, OPTION_MODEL, \
        OPTION_IDEMPOTENCY_KEY
#define IN_BULK \
    OPTION_STATE, OPTION_RULE, OPTION_CONTAINS, OPTION_BUILT_ON, OPTION_DEFERRED, OPTION_PREVIEW
#define DRAFTING OPTION_WAIVER_REASON, OPTION_WAIVER_RULE
#define ANY SIZE_MAX

// clang-format off
const struct command commands[] = {
    {"run", "-- COMMAND...", "run a job in the sandbox, then hold and verify its output",
     command_run, 0, ANY, {CHECKING, RECORDING, RELEASING, AWAITING, OPTION_STDIN, OPTION_ENV, OPTION_LOWER, OPTION_START_WITHIN, OPTION_DRAFT, OPTION_SERVER}, true,
     "The job starts in /out, and what it leaves there is its output. It finds each input under\n"
     "/in. It has no network, no secrets and none of your files, unless the policy grants them.\n",
     "holdgate run --input sales.csv --input report.py -- python3 /in/report.py\n"
     "holdgate run --policy policy.yaml --release-to dist -- make -f /in/Makefile\n"},
    {"submit", "PATH...", "hold and verify files that were made elsewhere",
     command_submit, 1, ANY, {CHECKING, RECORDING, RELEASING, AWAITING, OPTION_RECEIPT, OPTION_SERVER}, true,
     "A folder's files are named from that folder, and a single file by its base name. NAME=- reads\n"
     "standard input as a file of that name.\n",
     "holdgate submit --policy policy.yaml --release-to publish dist\n"
     "holdgate submit --json --label commit=4f2a91c build/app.tar.gz\n"},
    {"scan", "PATH...", "put files through the safety checks, and keep nothing",
     command_scan, 1, ANY, {CHECKING, OPTION_WAIVERS, DRAFTING}, false,
     "No oracle runs, so PASS means that nothing harmful was found, not that the files are right.\n"
     "With --store, it reuses the checks' earlier results and keeps its own, but records no run.\n",
     "holdgate scan package.whl\n"
     "holdgate scan --json --skip malware dist\n"
     "holdgate scan --policy policy.yaml --waivers --reason 'test keys' dist >> policy.yaml\n"
     "tar -cz dist | holdgate scan dist.tar.gz=-\n"},
    {"list", "", "list runs, newest first",
     command_list, 0, 0, {OPTION_STATE, OPTION_SEARCH, OPTION_CONTAINS, OPTION_BUILT_ON, OPTION_DEFERRED, OPTION_DIGEST, OPTION_POLICY_NAME, OPTION_WITH_LABEL, OPTION_NEWER_THAN,
     OPTION_OLDER_THAN, OPTION_RELEASED, OPTION_LIMIT, OPTION_BEFORE, OPTION_SERVER}, true, "",
     "holdgate list --state succeeded_unverified\n"
     "holdgate list --contains log4j-core-2.14.1.jar --released\n"},
    {"show", "RUN", "show a run: its state, its verdicts, and what blocks its release",
     command_show, 1, 1, {OPTION_ALL, OPTION_REPORT, OPTION_SERVER}, true, "",
     "holdgate show last\n"
     "holdgate show 3fa9 --json\n"},
    {"logs", "RUN", "print what a job and its oracles wrote, made safe for a terminal",
     command_logs, 1, 1, {OPTION_FOLLOW, OPTION_SERVER}, true,
     "The job's standard output goes to standard output, and the rest to standard error.\n",
     "holdgate logs last\n"},
    {"cat", "RUN PATH", "show a held file or archive member, with secrets masked",
     command_cat, 2, 2, {OPTION_ALL, OPTION_AS, OPTION_SECTION, OPTION_LINE, OPTION_SERVER}, true,
     "PATH is as findings print it. Text has its controls spelled out, a binary is a hex dump, and\n"
     "an archive is a list of its members. Only the start of a long file is shown without --all.\n",
     "holdgate cat last report.csv\n"
     "holdgate cat last report.pdf --as text\n"
     "holdgate cat last /in/report.py\n"
     "holdgate cat last 'bundle.tar.gz!/inner.zip!/a.txt'\n"},
    {"diff", "RUN [RUN]", "compare two runs' artifacts, by file and by line",
     command_diff, 1, 2, {OPTION_ALL, OPTION_EXIT_CODE, OPTION_SERVER}, true,
     "Of two runs, the first is the old one. A single run is compared with the last run of its policy\n"
     "before it that was released. Archives are compared member by member. Secrets are masked.\n",
     "holdgate diff last\n"
     "holdgate diff 3fa9 last --json\n"},
    {"review", "[RUN...] accept|reject|defer", "decide on runs that are succeeded_unverified",
     command_review, 1, ANY, {OPTION_REASON, OPTION_PILOT, IN_BULK, SIGNING, OPTION_SERVER}, true,
     "Accepting makes it releasable, as `manual`. What was UNKNOWN stays UNKNOWN in the record.\n",
     "holdgate review last accept --reason 'compared with the invoices'\n"},
    {"approve", "RUN", "show what a frozen job may do, and approve or refuse it",
     command_approve, 1, 1, {OPTION_REFUSE, OPTION_SEND_BACK, OPTION_DEFER, OPTION_REASON, OPTION_YES, OPTION_SERVER}, true,
     "On a terminal it asks first. Elsewhere it approves at once.\n",
     "holdgate approve last\n"
     "holdgate approve last --refuse --reason 'it does not need the network'\n"},
    {"start", "RUN", "run a draft or an approved job, from its frozen bytes",
     command_start, 1, 1, {OPTION_SIGNATURES, OPTION_ALL, RELEASING, OPTION_REPORT}, true, "",
     "holdgate start last --release-to publish\n"},
    {"release", "RUN --to DIR", "copy a verified or accepted run's artifacts out of quarantine",
     command_release, 1, 1, {OPTION_TO, OPTION_PUBLISH, OPTION_REPLACE, OPTION_ATTEST, SIGNING, OPTION_SERVER}, true,
     "The folder appears whole or not at all. Releasing twice is harmless.\n",
     "holdgate release last --to publish\n"
     "holdgate release last --publish npm\n"},
    {"settle", "RUN DESTINATION published|absent", "record how a publication ended, when Holdgate cannot tell",
     command_settle, 3, 3, {OPTION_REASON, OPTION_SERVER}, true,
     "Until it is settled, by this or by the destination's check, it is not tried again.\n"
     "After a rollback, `absent` also says that a publication was removed by hand.\n",
     "holdgate settle last npm absent --reason 'the registry does not list it'\n"},
    {"reverify", "[RUN...]", "check runs again, with today's signatures or another policy",
     command_reverify, 0, ANY, {OPTION_POLICY, OPTION_SIGNATURES, OPTION_RELEASED, OPTION_ALL, IN_BULK, SIGNING, OPTION_SERVER}, true,
     "The old verifications stay. However many runs there are, the engine is loaded once.\n",
     "holdgate reverify last --policy stricter.yaml\n"
     "holdgate reverify --rule malware.stale\n"
     "holdgate reverify --released\n"},
    {"waivers", "RUN", "draft waivers for what blocks a run, to add to its policy",
     command_waivers, 1, 1, {DRAFTING, OPTION_SERVER}, true,
     "It changes nothing. Without --reason the waivers are commented out. Those for malware, tokens\n"
     "and pickles that run code also need --rule.\n",
     "holdgate waivers last\n"
     "holdgate waivers last --reason 'test keys' >> policy.yaml\n"
     "holdgate waivers last --rule secret.token --reason 'revoked in March' >> policy.yaml\n"},
    {"rollback", "[RUN...] --reason TEXT", "withdraw runs, so that they are never released again",
     command_rollback, 0, ANY, {OPTION_REASON, OPTION_REMOVE, OPTION_RELEASED, IN_BULK, OPTION_SERVER}, true, "",
     "holdgate rollback last --reason 'wrong quarter' --remove\n"},
    {"wait", "RUN", "wait until a run's checks have ended",
     command_wait, 1, 1, {AWAITING, RELEASING, OPTION_ALL, OPTION_REPORT, OPTION_SERVER}, true, "",
     "holdgate wait last --timeout 10m\n"
     "holdgate wait 3fa9 --reviewed --release-to publish\n"},
    {"cancel", "RUN", "stop a run, and every process of its job",
     command_cancel, 1, 1, {OPTION_SERVER}, true, "",
     "holdgate cancel last\n"},
    {"retry", "RUN", "run a job again, as a new attempt with the same policy and inputs",
     command_retry, 1, 1, {OPTION_RECONCILED, OPTION_SIGNATURES, OPTION_ALL, RELEASING, OPTION_REPORT, OPTION_SERVER}, true,
     "After an attempt that may have changed a remote system, it needs --reconciled.\n",
     "holdgate retry last\n"},
    {"serve", "--policies DIR", "take runs over HTTP, and offer a review desk in the browser",
     command_serve, 0, 0, {OPTION_POLICIES, OPTION_LISTEN, OPTION_URL, OPTION_TLS_CERT, OPTION_TLS_KEY, SIGNING,
     OPTION_SIGNATURES, OPTION_WORKERS, OPTION_WORK, OPTION_QUEUE, OPTION_MAX_UPLOAD, OPTION_CLIENT_TIMEOUT, OPTION_DRAIN,
     OPTION_GC_EVERY, OPTION_RECHECK_EVERY, OPTION_IDENTITIES, OPTION_WEBHOOK, OPTION_WEBHOOK_SECRET}, false,
     "It prints a link that signs you in once, unless --quiet. While it runs, other commands on the\n"
     "same store borrow its loaded signatures.\n",
     "holdgate serve --policies policies\n"
     "holdgate serve --policies policies --listen 0.0.0.0:443 --url https://gate.example.com --tls-cert chain.pem --tls-key key.pem\n"},
    {"worker", "--policies DIR", "work the queue of a shared store, and answer no requests",
     command_worker, 0, 0, {OPTION_POLICIES, OPTION_SIGNATURES, OPTION_WORKERS, OPTION_WORK, OPTION_DRAIN, OPTION_GC_EVERY, OPTION_RECHECK_EVERY,
     SIGNING}, false,
     "It needs the same policies as the nodes that serve, and a --store folder of its own.\n",
     "holdgate worker --policies policies --ledger postgresql://db/holdgate --blobs s3://quarantine/holdgate\n"},
    {"mcp", "--policies DIR", "offer jobs to a model, as an MCP server on standard input and output",
     command_mcp, 0, 0, {OPTION_POLICIES, OPTION_SIGNATURES, OPTION_RELEASE_TO, SIGNING, OPTION_SERVER}, false,
     "The model names a policy, and can neither decide on a run nor read held files. With --release-to,\n"
     "each run that it reads from stays there, in a folder of its own.\n",
     "holdgate mcp --policies policies\n"
     "holdgate mcp --server https://gate.example.com\n"},
    {"project list", "", "list the projects, with what each uses and may use",
     command_project_list, 0, 0, {0}, true, "",
     "holdgate project list\n"},
    {"project set", "NAME", "limit a project's jobs, unfinished runs or stored bytes",
     command_project_set, 1, 1, {OPTION_MAX_JOBS, OPTION_MAX_QUEUED, OPTION_MAX_STORED}, true,
     "The limits hold for all nodes together, from now on.\n",
     "holdgate project set web --max-jobs 4 --max-queued 200 --max-stored 500GiB\n"},
    {"token create", "NAME", "make a token for the service, and print it this once",
     command_token_create, 1, 1, {OPTION_ROLE, OPTION_PROJECT, OPTION_EXPIRES}, true,
     "NAME is the actor in all that the token does. Give a successor the same name, since nobody may\n"
     "review a run of their own name.\n",
     "holdgate token create nightly --project web\n"
     "holdgate token create release-team --role reviewer --project web --expires 30d\n"},
    {"token list", "", "list the service's tokens",
     command_token_list, 0, 0, {OPTION_SESSIONS}, true, "",
     "holdgate token list\n"},
    {"token revoke", "ID", "end a session, or a token and the sessions that it opened",
     command_token_revoke, 1, 1, {0}, true,
     "ID is one that `holdgate token list` shows, or ISSUER:NAME for all of a person's sessions.\n",
     "holdgate token revoke 5d41402abc4b\n"},
    {"keygen", "[NAME]", "make a key pair for attestations",
     command_keygen, 0, 1, {OPTION_KEY_TYPE}, false,
     "It writes NAME.key and NAME.pub, and never overwrites. NAME is holdgate unless you give one.\n",
     "holdgate keygen\n"
     "holdgate keygen release --type p256\n"},
    {"attest", "RUN --key FILE", "print a signed statement of a run's files and its result",
     command_attest, 1, 1, {SIGNING, OPTION_PREDICATE, OPTION_SERVER}, true,
     "The output is an in-toto statement in a DSSE envelope. A run that may not be released is\n"
     "attested as just that, and gets no provenance.\n",
     "holdgate attest last --key holdgate.key > attestation.json\n"
     "holdgate attest last --key holdgate.key --predicate slsa-vsa > summary.json\n"},
    {"verify", "--key FILE --attestation FILE PATH...", "check files against an attestation, offline",
     command_verify, 1, ANY, {OPTION_KEY, OPTION_ATTESTATION, OPTION_ALL}, false,
     "It exits 1 unless the signature is right, the run was releasable and the files match. A\n"
     "folder must match as a whole, and a file on its own by its base name and content.\n",
     "holdgate verify --key holdgate.pub --attestation attestation.json publish\n"},
    {"init", "PATH...", "print a policy that fits this good output",
     command_init, 1, ANY, {OPTION_WAIVER_REASON}, false,
     "The sample is read in confinement, and the policy is tried on it before it is printed.\n"
     "It ends with waivers for what the checks found, commented out unless you give --reason.\n",
     "holdgate init dist > policy.yaml\n"
     "holdgate init --reason 'test keys' openssl.tar.gz > policy.yaml\n"},
    {"oracle list", "[PLUGIN...]", "list the shipped oracles and their options, or describe plugins",
     command_oracle_list, 0, ANY, {0}, false, "",
     "holdgate oracle list\n"
     "holdgate oracle list ./my-check.so\n"},
    {"oracle new", "NAME", "make a folder with a working oracle, its policy and its cases",
     command_oracle_new, 1, 1, {OPTION_LANG}, false, "",
     "holdgate oracle new my-check\n"
     "holdgate oracle new my-check --lang python\n"},
    {"oracle test", "[DIR]", "run an oracle over cases with expected verdicts, and record nothing",
     command_oracle_test, 0, 1, {OPTION_POLICY, OPTION_SET, OPTION_UNCONFINED, OPTION_UNDER}, false,
     "DIR holds policy.yaml and cases/. A case is a folder named pass-*, fail-* or unknown-*, with\n"
     "the artifacts under out/ and any inputs under in/. It exits 1 if a case goes otherwise.\n",
     "holdgate oracle test my-check\n"
     "holdgate oracle test --under 'gdb -q --args'\n"},
    {"oracle replay", "[RUN...]", "show which stored verdicts a new oracle would change",
     command_oracle_replay, 0, ANY, {OPTION_PLUGIN, OPTION_POLICY, OPTION_LIMIT}, true,
     "Give either a new build of a plugin, or a policy with new oracles. Without a RUN it takes the\n"
     "newest runs, and replays those that used that plugin, or a policy of that name.\n",
     "holdgate oracle replay --plugin ./my-check.so\n"
     "holdgate oracle replay --policy policy.yaml last\n"},
    {"explain", "[RULE]", "say what a rule means and what to do about it",
     command_explain, 0, 1, {0}, false,
     "RULE may also be a family. Without one, every rule is listed.\n",
     "holdgate explain archive.ratio\n"
     "holdgate explain link\n"},
    {"audit", "", "check the store's records and bytes, and print the head of its chain",
     command_audit, 0, 0, {OPTION_HEAD}, false,
     "It changes nothing, and exits 1 if it finds a fault. Keep the head somewhere else: only\n"
     "--head can show that the newest records were dropped, or that the chain was made anew.\n",
     "holdgate audit\n"
     "holdgate audit --head \"$(cat head.txt)\"\n"},
    {"gc", "", "delete the bytes of runs whose retention has ended, and keep their records",
     command_gc, 0, 0, {OPTION_PREVIEW, OPTION_MAX_SIZE}, false,
     "It is safe while other commands are at work.\n",
     "holdgate gc --dry-run\n"
     "holdgate gc --max-size 10GiB\n"},
    {"expire", "RUN --reason TEXT", "delete a run's bytes before its retention ends, on the record",
     command_expire, 1, 1, {OPTION_REASON, OPTION_SERVER}, true,
     "Its records stay, and so do bytes that another run holds too. A client needs the role admin.\n",
     "holdgate expire last --reason 'it holds customer data'\n"},
    {"migrate", "--ledger URL --blobs URL", "copy an embedded store to a shared one",
     command_migrate, 0, 0, {0}, false,
     "It changes nothing in the source, and goes on from where an earlier call stopped.\n",
     "holdgate migrate --ledger postgresql://db/holdgate --blobs s3://quarantine/holdgate\n"},
    {"doctor", "", "try each control on this machine, and say how to fix what is missing",
     command_doctor, 0, 0, {OPTION_SIGNATURES}, false,
     "It exits 1 if jobs cannot run or files cannot be checked in full.\n",
     "holdgate doctor\n"},
    {0},
};
// clang-format on

struct option_set command_options(const struct command *command)
{
    struct option_set set = {{[OPTION_STORE] = true,
                              [OPTION_LEDGER] = true,
                              [OPTION_BLOBS] = true,
                              [OPTION_JSON] = true,
                              [OPTION_QUIET] = true,
                              [OPTION_HELP] = true}};
    for (const enum option_id *id = command->options; *id != OPTION_NONE; id++) {
        set.has[*id] = true;
    }
    set.has[OPTION_COMPACT] = set.has[OPTION_REPORT];
    return set;
}
