/* Judging the facts. Nothing here looks at the host, so tests can hand it any. */
#ifndef DOCTOR_FINDINGS_H
#define DOCTOR_FINDINGS_H

#include "facts.h"

/* A note is a chance to do better. A warning costs speed or a safeguard. A failure stops minting,
 * or misses the rate. */
typedef enum { DOCTOR_OK, DOCTOR_NOTE, DOCTOR_WARNING, DOCTOR_FAILED } doctor_status;

typedef struct {
    const char *check;
    doctor_status status;
    char text[640];
    const char *advice; /* what to do; NULL with DOCTOR_OK. It may point into the facts */
} doctor_finding;

enum { DOCTOR_FINDINGS_MAX = 14 + DOCTOR_FAULTS_MAX };

/* Returns how many it found. The first nine checks are always there, and the others where they have
 * something to say. */
size_t doctor_judge(const doctor_facts *facts, doctor_finding findings[DOCTOR_FINDINGS_MAX]);

#endif
