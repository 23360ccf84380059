/* An oracle that dies while it is being loaded. */
#include <holdgate/oracle.h>

__attribute__((constructor)) static void crash(void)
{
    __builtin_trap();
}

static holdgate_verdict check(__attribute__((unused)) const holdgate_call *call)
{
    return HOLDGATE_PASS;
}

HOLDGATE_ORACLE = {HOLDGATE_ORACLE_HEAD, "bad-constructor", "1", "For tests", check};
