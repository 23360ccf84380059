/* Waiting for a run as --reviewed and --timeout say, and telling the pipeline's log what for. */
#pragma once

#include "cli/operations.h"

run_operation wait_and_tell;
