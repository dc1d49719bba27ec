/* Judging the facts. Nothing here looks at the host, so tests can hand it any. */
#ifndef DOCTOR_FINDINGS_H
#define DOCTOR_FINDINGS_H

#include "facts.h"

/* A note is a chance to do better. A warning costs speed or a safeguard. A failure stops minting,
 * or misses the rate. */
typedef enum { DOCTOR_OK, DOCTOR_NOTE, DOCTOR_WARNING, DOCTOR_FAILED } doctor_status;

typedef struct {
    doctor_status status;
    char text[640];
    const char *advice; /* what to do; NULL with DOCTOR_OK */
} doctor_finding;

typedef struct {
    const char *name;
    doctor_finding (*judge)(const doctor_facts *facts);
} doctor_check;

enum { DOCTOR_CHECKS = 10 };
extern const doctor_check doctor_checks[DOCTOR_CHECKS];

#endif
