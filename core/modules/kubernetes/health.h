/* Whether the account may do all that a generator does, and whether a Lease is about to vanish. */
#ifndef SLEET_KUBE_HEALTH_H
#define SLEET_KUBE_HEALTH_H

#include "api.h"

int sleet_kube_check(kube_api *api, sleet_finding_visitor *visit, void *context,
                     sleet_error *error);

#endif
