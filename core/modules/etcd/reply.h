/* Telling etcd's answers from its passing troubles, and both from servers that are not etcd. */
#ifndef SLEET_ETCD_REPLY_H
#define SLEET_ETCD_REPLY_H

#include "modules/http/client.h"

typedef struct {
    json_t *body;                   /* the caller's to release; NULL unless the request succeeded */
    char refusal[HTTP_REASON_SIZE]; /* otherwise: why not */
} etcd_reply;

/* Its context is an etcd_reply. */
http_judge sleet_etcd_judge_reply;

#endif
