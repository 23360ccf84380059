/* Network rules and the broker's decisions, in words. */
#pragma once

#include "base/finding.h"
#include "runner/network/rule.h"
#include "store/records/receipt.h"

/* Every limit of the rule, on one line. */
const char *rule_describe(struct pool *pool, const struct network_rule *rule);

/* "GET example.org:443/path" */
const char *network_event_describe(struct pool *pool, const struct network_event *event);
/* Adds a finding for each request that was refused, up to a number that can be read. */
void network_events_find(struct pool *pool, const struct network_events *events,
                         struct findings *findings);
