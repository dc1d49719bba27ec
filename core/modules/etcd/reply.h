/* Telling etcd's answers from its passing troubles, and both from servers that are not etcd. */
#ifndef SLEET_ETCD_REPLY_H
#define SLEET_ETCD_REPLY_H

#include <jansson.h>

typedef enum {
    ETCD_ANSWERED,  /* with a body, or with a refusal that any member would repeat */
    ETCD_TRY_AGAIN, /* the request may or may not have taken effect */
    ETCD_UNUSABLE   /* asking this endpoint again at once is pointless */
} etcd_verdict;

typedef struct {
    json_t *body;     /* the caller's to release; NULL unless the request succeeded */
    char reason[160]; /* otherwise: why not */
} etcd_reply;

etcd_verdict sleet_etcd_judge_reply(long http_status, const char *text, size_t length,
                                    etcd_reply *reply);

#endif
