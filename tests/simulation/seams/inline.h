/* sleet_stream_next_inline, compiled for the simulated CPU. */
#ifndef SIMULATION_INLINE_H
#define SIMULATION_INLINE_H

#include <sleet.h>

int64_t inline_stream_next(sleet *gen, sleet_stream *stream);

#endif
