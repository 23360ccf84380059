/* The keys of a network rule, for any part of a policy that has such rules. */
#pragma once

#include "quarantine/policy/keys.h"

extern const struct section network_rule_section; /* struct network_rule */
extern const struct section credential_section;   /* struct credential */

/* struct network_rules, whose ids must differ. */
key_reader read_network_rules;
