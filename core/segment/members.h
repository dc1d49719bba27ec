/* Who is alive among a shared segment's members. Process IDs would prove nothing across namespaces,
 * so the kernel's file locks tell: each member has a read lock on byte 0 of the segment's file, and
 * a write lock on the byte of its own number. */
#ifndef SLEET_MEMBERS_H
#define SLEET_MEMBERS_H

#include "segment/segment.h"

/* Gives a mapped segment's user a number and its locks, for as long as the process has them mapped.
 * Without locks it can still mint and keep, but others take it for dead. The result is false if the
 * path no longer leads to the segment, or that is being replaced. An open then looks again; a
 * forked child goes on without locks. */
bool sleet_members_join(sleet_segment *segment);

/* True only where the locks prove it. */
bool sleet_members_are_gone(const sleet_segment *segment);

/* Whether any member has this segment's file locked, or there is no telling. */
bool sleet_members_exist(int file);

/* A step forward beyond `max_skew` is accepted once every member that opened before it has gone. So
 * a member that opens notes whether it is the first since such a step. */
void sleet_members_note_opening(const sleet_segment *segment);
bool sleet_members_accept_step(const sleet_segment *segment, const sleet_timeline *stalled);

/* Frees the copies in the latch whose writers have died. */
void sleet_members_free_copies(const sleet_segment *segment);

typedef enum { SLEET_SEGMENT_LOCKED, SLEET_SEGMENT_IN_USE, SLEET_SEGMENT_CHANGING } sleet_exclusion;

/* Keeps every member out of a segment's file until it is closed, unless there is one. */
sleet_exclusion sleet_members_exclude(int file);

#endif
