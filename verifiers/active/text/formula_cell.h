/* Tells a spreadsheet formula from data that merely starts with a sign. */
#pragma once

enum cell_behaviour {
    CELL_INERT,
    CELL_CALLS,
    CELL_REACHES_OUT, /* to a program, a file or the network */
};

/* `cell` is without its CSV quotes, and starts with one of = + - @. */
enum cell_behaviour formula_cell_judge(const char *cell);
