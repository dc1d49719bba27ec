/* The latch: core/segment/latch.[ch], and sleet_members_free_copies.
 *
 * The value is two words, which every writer sets to one more than it read. So a whole value has
 * them equal, and unless an update is lost they are the sequence number. No statement of `read` or
 * of a writer can block: nobody waits for one that has stopped. */
#include "common.pml"

#ifndef WRITERS
#define WRITERS 2
#endif
#ifndef COPIES
#define COPIES 3
#endif
#ifndef UPDATES /* in all */
#define UPDATES 3
#endif

byte latch_word;
byte writers[COPIES]; /* who is filling each copy, or 0 */
byte front[COPIES], back[COPIES];
bool is_dead[WRITERS + 1];
hidden byte whole, latest;

#define IS_UNCHANGED (latch_word == word || WITHOUT_READER_CHECK)
#define IS_FREE(copy) (writers[copy] == 0 || WITHOUT_OWN_COPY)
#define MAY_FILL (latch_word == word || WITHOUT_WRITER_CHECK)
#define MAY_PUBLISH (latch_word == word || WITHOUT_SWAP)
#define SEEMS_DEAD(writer) (is_dead[writer] || WITHOUT_PROOF_OF_DEATH)

inline read() { /* sleet_latch_read */
    do
    :: word = latch_word;
        value = front[word % COPIES];
        other = back[word % COPIES];
        atomic {
            if
            :: IS_UNCHANGED ->
                REQUIRE(whole, value == other && value == word / COPIES);
                other = 0;
                break
            :: else -> word = 0; value = 0; other = 0
            fi
        }
    od
}

proctype reader() {
    byte word, value, other;
    read()
}

/* sleet_latch_publish. A dead writer is one that takes no more steps. */
proctype writer(byte own) provided (!is_dead[own]) {
    byte word, value, other, copy;
    do
    :: latch_word / COPIES < UPDATES;
        read();
        atomic {
            choose(copy, 0, COPIES - 1);
            if
            :: copy != word % COPIES && IS_FREE(copy) -> writers[copy] = own
            :: else -> goto again
            fi
        }
        if
        :: MAY_FILL ->
            front[copy] = value + 1;
            back[copy] = value + 1;
            d_step {
                if
                :: MAY_PUBLISH ->
                    REQUIRE(latest, value == latch_word / COPIES);
                    latch_word = (word / COPIES + 1) * COPIES + copy
                :: else
                fi
            }
        :: else
        fi;
        writers[copy] = 0;
again:
        atomic { word = 0; value = 0; copy = 0 }
    od
}

/* No writer's number is used twice, so the look and the swap are as one step. */
proctype free_copies() {
    byte copy;
    do
    :: is_dead[1] = true
    :: atomic {
        choose(copy, 0, COPIES - 1);
        writers[copy] = (SEEMS_DEAD(writers[copy]) -> 0 : writers[copy]);
        copy = 0
    }
    od
}

init {
    byte own;
    atomic {
        run reader();
        run free_copies();
        for (own : 1 .. WRITERS) {
            run writer(own)
        }
    }
}
