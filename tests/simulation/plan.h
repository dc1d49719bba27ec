/* The options of one generator. Those on one registry differ in all that they may. */
#ifndef SIMULATION_PLAN_H
#define SIMULATION_PLAN_H

#include "process.h"

/* A life that has yet to be opened. Once faults have stopped, one whose opening must succeed. */
life plan_draw(void);

/* The same options once more. */
life plan_again(const life *former);

#endif
