/* USDT probes, provider "sleet". Each is one no-op instruction until a tracer attaches.
 *
 *   borrow(tick, slot)           a lane took the spare that starts at `slot`
 *   wait(code, ns)               a call waits; `code` is what it returns if its time runs out
 *   recalibrate(scale, span)     the keeper measured the counter; ns a count, times 2^32
 *   clock_step(step_ns, lead_ns) the wall clock stepped; generator time is now `lead_ns` ahead
 *   fence(tick, mark)            a call met the fence
 */
#ifndef SLEET_PROBES_H
#define SLEET_PROBES_H

#if __has_include(<sys/sdt.h>) && !defined(__clang_analyzer__)
#include <sys/sdt.h>
#define SLEET_PROBE(name, first, second) STAP_PROBE2(sleet, name, first, second)
#else
#define SLEET_PROBE(name, first, second) ((void)(first), (void)(second))
#endif

#endif
