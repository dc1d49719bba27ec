/* Which member does the keeper's work. */
#ifndef SLEET_TAKEOVER_H
#define SLEET_TAKEOVER_H

#include "keeper/keeper.h"

/* Whether this member keeps, having taken over if the keeper has gone, stopped or cannot extend. */
bool sleet_keeper_attend(sleet_keeper *keeper);

/* Takes over a segment that has no other member, without waiting for a heartbeat to stop. */
void sleet_keeper_resume(sleet_keeper *keeper);

bool sleet_keeper_is_keeping(const sleet_keeper *keeper);

/* Lets the next member that looks take over. */
void sleet_keeper_resign(const sleet_keeper *keeper);

#endif
