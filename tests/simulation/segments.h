/* The segments that generators map, and what happens in their latches. */
#ifndef SIMULATION_SEGMENTS_H
#define SIMULATION_SEGMENTS_H

#include "process.h"

/* The generator that this thread is opening has mapped a segment: a file, or -1 for a private one.
 */
void segments_note_mapping(void *start, size_t size, int file);

/* Whether this access of the thread's is a scheduling point. Most words of a latch's copies are
 * not: one in the middle of the fence tears it as well as any. So with loads from a tick scale. */
bool segments_is_point(const uint64_t *word, bool is_load);

/* Whether the word is neither the latch's own nor one that IDs come from. */
bool segments_may_fall(const uint64_t *word);

/* Just before the access. */
void segments_note_load(const uint64_t *word);
void segments_note_store(const uint64_t *word, uint64_t value);

/* Before a write of a keeper's, in the latch or on the disk: it may be stopped or killed there. */
void segments_tempt_fate(void);
void segments_note_cas(const uint64_t *word, bool succeeds, uint64_t desired);

/* Whether this thread is in the middle of reading a snapshot. */
bool segments_is_reading(void);

/* Whether another member than this thread's process was the last to become the keeper. */
bool segments_is_replaced(void);

/* Whether max_skew holds up the generator's segment, and the wall clock has stepped. */
bool segments_is_stalled(const life *member);

/* Deletes the segments' files, or puts copies in their place. */
void segments_upset(void);

/* Leaves them as they are, and changes the boot ID. */
void segments_boot(void);

#endif
