#include "verifiers/secret/shapes/token_shapes.h"

#include "verifiers/secret/shapes/firebase.h"

#define ANYWHERE ""
#define ALNUM(count) "([[:alnum:]]{" count "}+)(?![[:alnum:]])"
#define HEX(count) "([[:xdigit:]]{" count "}+)(?![[:alnum:]])"
#define BASE64(count) "([[:alnum:]+/]{" count "}+)(?![[:alnum:]+/])={0,2}"
#define BASE64URL(count) "([\\w-]{" count "}+)(?![\\w-])"
#define UUID "((?:[[:xdigit:]]{4}-?+){8})(?![\\w-])"
/* Skips a part that is not random, and may look like filler. */
#define SKIP(count) "[\\w+/-]{" count "}"
/* The start of a long token is enough to tell filler by. */
#define LONG(count) "([\\w+/-]{" count "})[\\w+/-]{0,2048}+"
/* Chance writes a short mark in base64 often enough, but seldom ends the base64 just here. */
#define ALONE "(?![\\w+-]|/[[:alnum:]+/]{20})"
/* The mark is the name of a setting, and the token its value. */
#define VALUE "[\"' \\t]{0,32}+[:=>]{1,2}+[\"' \\t]{0,32}+\\K"
/* A presigned URL shows its key's id by design. */
#define UNSIGNED WORD_START "(?<!Amz-Credential=|AccessKeyId=(?=LTAI))"
/* Any registry's token, but for those that are known by marks of their own. */
#define NPM_VALUE "(?!npm_|gh._|github_|glpat-)(?=[^\\s\\d]{0,64}+\\d)([\\w+/.-]{24,2048}+)={0,2}"

const struct token_shape token_shapes[] = {
    /* Code hosts and CI. */
    {"a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", ALNUM("36,251")},
    {"a GitHub token", "github_pat_", "(\\w{82})", ANYWHERE},
    {"a GitLab token", "glpat- gldt- glrt- glptt- glcbt- glft- glimt-", BASE64URL("20,300")},
    {"a GitLab token", "glagent- gloas- glsoat- glffct- GR1348941", BASE64URL("20,300")},
    {"a GitLab session", "_gitlab_session=", "\\K" HEX("32")},
    {"an Atlassian token", "ATATT3 ATCTT3", SKIP("8") "([\\w-]{150,200}+)=[[:xdigit:]]{8}"},
    {"a Buildkite token", "bkua_", HEX("40")},
    {"a CircleCI token", "CCIPAT_ CCIPRJ_", "[[:alnum:]]{21,22}_" HEX("40")},
    {"a Harness key", "pat. sat.", "[\\w-]{22}\\.[[:alnum:]]{24}\\." ALNUM("20")},
    {"an Octopus Deploy key", "API-", "(?=[A-Z]{0,25}\\d)([A-Z0-9]{26})" ALONE},
    {"a SonarQube token", "squ_ sqp_ sqa_", HEX("40")},
    {"a Sourcegraph token", "sgp_", "(?:[[:xdigit:]]{16}_|local_)?" HEX("40")},
    /* As store/ledger/tokens.c issues them. */
    {"a Holdgate token", "holdgate_", HEX("48")},

    /* Registries. */
    {"an Artifactory key", "AKCp", ALNUM("69") ALONE},
    {"an Artifactory token", "cmVmdGtu", SKIP("24") ALNUM("32")},
    {"a Clojars token", "CLOJARS_", ALNUM("60")},
    {"a Docker Hub token", "dckr_pat_ dckr_oat_", BASE64URL("27,64")},
    {"an npm token", "npm_", ALNUM("36")},
    {"an npm token", ":_authToken npmAuthToken", "[\"' \\t:=]{1,8}+\\K" NPM_VALUE, ANYWHERE},
    {"an npm token", "_authToken=", "[\"']?\\K" NPM_VALUE, "(?<!\\S)"},
    /* A macaroon: the name of the index, then an identifier that is random. */
    {"a PyPI token", "pypi-AgE", "(?:IcHlwaS5vcmc|NdGVzdC5weXBpLm9yZw)([\\w-]{50})[\\w-]{0,1000}",
     ANYWHERE},
    {"a RubyGems key", "rubygems_", HEX("48")},

    /* Clouds and hosts. The look-aheads turn away peptides, and words. */
    {"an AWS access key", "AKIA", "(?![AC-IK-NP-TVWY]{16})([A-Z0-9]{16})(?![[:alnum:]+])",
     UNSIGNED},
    {"an AWS access key", "ASIA ABIA ACCA", "(?![A-Z]{16})([A-Z2-7]{16})(?![[:alnum:]+])",
     UNSIGNED},
    {"an AWS secret key", "secret_access_key SECRET_ACCESS_KEY SecretAccessKey secretAccessKey",
     VALUE "([[:alnum:]/+]{40})(?![\\w/+=])", ANYWHERE},
    {"an AWS Bedrock key", "ABSKQmVkcm9ja0FQSUtleS bedrock-api-key-YmVk", LONG("80")},
    {"an Alibaba Cloud access key", "LTAI", "(?![A-Z]{20})" ALNUM("20") ALONE, UNSIGNED},
    {"an Azure storage key", "AccountKey accountKey account_key ACCOUNT_KEY STORAGE_KEY",
     VALUE "([[:alnum:]+/]{86})==", ANYWHERE},
    {"an Azure shared access key", "SharedAccessKey=", "\\K([[:alnum:]+/]{43})=", ANYWHERE},
    {"an Azure service key", "JQQJ99", "[[:alnum:]]{26}" ALONE, "(?<=([[:alnum:]]{52}))"},
    {"an Azure client secret", "7Q~ 8Q~", "([\\w~.-]{31,34}+)(?![\\w~.-])",
     "(?<=[\\w~.-]{3})(?<![\\w~.-]{4})"},
    {"a Cloudflare origin key", "v1.0-", "[[:xdigit:]]{24}-" HEX("146")},
    {"a Databricks token", "dapi", HEX("32")},
    {"a DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", HEX("64")},
    {"a Fly.io token", "fo1_", BASE64URL("43")},
    {"a Fly.io token", "fm1a_ fm1r_ fm2_", SKIP("12") LONG("88")},
    {"a Google API key", "AIza", "([\\w-]{35})" ALONE, WORD_START "(?<![+])", firebase_excuse},
    {"a Google client secret", "GOCSPX-", BASE64URL("28"), ANYWHERE},
    {"a Google access token", "ya29.", "(?:c\\.)?([\\w-]{64,256})"},
    {"a Heroku key", "HRKU-", "(?|" UUID "|" SKIP("2") BASE64URL("58") ")"},
    {"a Netlify token", "nfp_", ALNUM("36")},
    {"an OpenShift token", "sha256~", BASE64URL("43")},
    {"a PlanetScale token", "pscale_tkn_ pscale_oauth_ pscale_pw_", BASE64URL("32,64")},
    {"a Scalingo token", "tk-us-", BASE64URL("48")},
    {"a Supabase token", "sbp_", HEX("40")},
    {"a Yandex Cloud key", "AQVN", BASE64URL("36") ALONE, "(?<![\\w+/\\r\\n-])"},

    /* Keepers of secrets and of infrastructure. */
    {"a 1Password secret key", "A3-",
     "([A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3})" ALONE},
    {"a 1Password token", "ops_eyJ", LONG("250")},
    {"an age identity", "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", ALNUM("58"), ANYWHERE},
    {"a Defined Networking key", "dnkey-", "[[:alnum:]]{26}-" ALNUM("52")},
    {"a Doppler token", "dp.pt. dp.st. dp.sa. dp.ct.", "(?:[\\w-]{2,35}\\.)?" ALNUM("40,44")},
    {"an Infracost key", "ico-", "(?![[:xdigit:]]{32})" ALNUM("32") ALONE},
    {"a Pulumi token", "pul-", HEX("40")},
    {"a Tailscale key", "tskey-", "[a-z]{3,8}-[[:alnum:]]{6,20}-" ALNUM("26,64")},
    {"a Terraform token", ".atlasv1.", BASE64URL("60,70"), "(?<=[[:alnum:]]{14})"},
    {"a Vault token", "hvs. hvb. hvr.",
     "(?|" ALNUM("24") ALONE "|" SKIP("8") BASE64URL("80,1000") ")"},
    {"a Vault token", "VAULT_TOKEN X-Vault-Token", VALUE "s\\." ALNUM("24")},

    /* Models and data. */
    {"an Anthropic API key", "sk-ant-", "[a-z]{3,5}\\d\\d-([\\w-]{80,256})", ANYWHERE},
    {"a Groq key", "gsk_", ALNUM("52")},
    {"a Hugging Face token", "hf_ api_org_", ALNUM("34") ALONE},
    {"a LangSmith key", "lsv2_pt_ lsv2_sk_", "([[:xdigit:]]{32})_[[:xdigit:]]{10}"},
    {"an OpenAI API key", "sk-", "([[:alnum:]]{20}T3BlbkFJ[[:alnum:]]{20})", ANYWHERE},
    /* Without the marker in its middle, only its length tells it from a piece of base64. */
    {"an OpenAI API key", "sk-", "([[:alnum:]]{48})(?![\\w-])", WORD_START "(?<![_-])"},
    {"an OpenAI API key", "sk-proj- sk-svcacct- sk-admin- sk-None-", BASE64URL("48,256")},
    {"an OpenRouter key", "sk-or-v1-", HEX("64")},
    {"a Perplexity key", "pplx-", ALNUM("48")},
    {"a Prefect key", "pnu_ pnb_", ALNUM("36")},
    {"a Replicate token", "r8_", ALNUM("37") ALONE},
    {"an xAI key", "xai-", ALNUM("80")},

    /* Monitoring. */
    {"a Dynatrace token", "dt0c01.", "[[:alnum:]]{24}\\." ALNUM("64")},
    /* {"k":"...","n":" in base64. The public links of Power BI begin in the same way. */
    {"a Grafana token", "eyJrIjoi", "([[:alnum:]]{43})iLCJuIjoi"},
    {"a Grafana token", "glc_", BASE64("64,400")},
    {"a Grafana token", "glsa_", "([[:alnum:]]{32})_[[:xdigit:]]{8}"},
    {"a New Relic key", "NRAK-", ALNUM("27")},
    {"a New Relic key", "NRII-", BASE64URL("32")},
    {"a Sentry token", "sntrys_eyJ", "[[:alnum:]+/=]{40,400}+_" BASE64("43")},
    {"a Sentry token", "sntryu_", HEX("64")},

    /* Mail and chat. */
    {"a Brevo key", "xkeysib-", "([[:xdigit:]]{64})-[[:alnum:]]{16}"},
    {"a Discord webhook", "discord.com/api/webhooks/", "\\d{17,20}/" BASE64URL("68")},
    {"a Facebook token", "EAAM EAAC", ALNUM("100,400") "(?![\\w+/=\\r\\n-]{8}|=)" ALONE,
     "(?<![\\w+/,-])"},
    {"a Mailchimp key", "-us", "\\d\\d?+(?![\\w./-])", "(?<=([0-9a-f]{32}))(?<![\\w-]{33})"},
    {"a Mailgun key", "MAILGUN_API_KEY mailgun_api_key", VALUE "key-" HEX("32")},
    {"a SendGrid key", "SG.", "[\\w-]{22}\\." BASE64URL("43")},
    {"a Slack token", "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs-",
     "(?:\\d{1,14}+-){1,4}([[:alnum:]]{24,256})", ANYWHERE},
    {"a Slack token", "xapp-", "\\d-[A-Z0-9]{9,13}-\\d{10,14}-" ALNUM("32,128"), ANYWHERE},
    {"a Slack webhook", "hooks.slack.com/services/", "T[A-Z0-9]{8,12}/B[A-Z0-9]{8,12}/" ALNUM("24"),
     ANYWHERE},
    {"a Slack webhook", "hooks.slack.com/workflows/ hooks.slack.com/triggers/",
     "(?:[A-Z0-9]{9,20}/){2,3}" ALNUM("24,32")},
    {"a Teams webhook", "/IncomingWebhook/", "([[:xdigit:]]{32})/[[:xdigit:]-]{36}", ANYWHERE},

    /*
     * Payments and shipping. Keys for test mode move no money, and documentation is full of them.
     */
    {"a Duffel token", "duffel_live_", BASE64URL("43")},
    {"an EasyPost key", "EZAK", ALNUM("54") ALONE},
    {"a Flutterwave key", "FLWSECK-", HEX("32")},
    {"a Plaid token", "access-production-", UUID},
    {"a Shippo token", "shippo_live_", HEX("40")},
    {"a Shopify token", "shpat_ shpca_ shppa_ shpss_", HEX("32")},
    {"a Square token", "sq0atp- sq0csp-", BASE64URL("22,60")},
    {"a Stripe live key", "sk_live_ rk_live_ sk_prod_ rk_prod_", ALNUM("24,247")},

    /* Other services. */
    {"an Adobe client secret", "p8e-", BASE64URL("32")},
    {"a Frame.io token", "fio-u-", BASE64URL("64")},
    {"a 42 Intra secret", "s-s4t2ud- s-s4t2af-", HEX("64")},
    {"a Linear key", "lin_api_", ALNUM("40")},
    {"a MaxMind licence key", "_mmk", ALONE, "(?<=([[:alnum:]]{6}_[[:alnum:]]{29}))(?<!\\w{37})"},
    {"a Notion token", "ntn_", "\\d{11}" ALNUM("35")},
    {"a Postman key", "PMAK-", "[[:xdigit:]]{24}-" HEX("34")},
    {"a ReadMe key", "rdme_", ALNUM("70")},
    {"a SettleMint token", "sm_pat_ sm_aat_ sm_sat_", ALNUM("16") ALONE},
    {"a Typeform token", "tfp_", "([[:alnum:]]{40,44})_[[:alnum:]]{12,16}"},
    {NULL},
};
