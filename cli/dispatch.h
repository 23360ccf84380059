/* From a command line to an exit code. Shared by `holdgate` and `holdgate-remote`. */
#pragma once

#include "cli/command.h"

int dispatch_main(int argc, char **argv, executor *execute);
