#include "health.h"

#include <stdio.h>

#include "base/common.h"
#include "base/error.h"
#include "lease.h"

/* Every account may ask this about itself. It stores nothing. */
static int ask_permission(kube_api *api, const char *verb, bool *allowed, sleet_error *error)
{
    json_t *question =
        json_pack("{s:{s:{s:s,s:s,s:s,s:s}}}", "spec", "resourceAttributes", "namespace",
                  api->space, "verb", verb, "group", "coordination.k8s.io", "resource", "leases");
    json_t *answer = NULL;
    int status =
        question
            ? sleet_kube_call(api, "POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                              question, "SelfSubjectAccessReview", &answer, error)
            : sleet_fail(error, SLEET_EIO, "out of memory");
    *allowed = json_is_true(json_object_get(json_object_get(answer, "status"), "allowed"));
    json_decref(question);
    json_decref(answer);
    return status;
}

static int check_permissions(kube_api *api, bool *has_all, sleet_finding_visitor *visit,
                             void *context, sleet_error *error)
{
    static const char *const verbs[] = {"get", "list", "create", "update"};
    char missing[32] = "", *end = missing;
    for (size_t i = 0; i < SLEET_COUNT(verbs); i++) {
        bool allowed;
        int status = ask_permission(api, verbs[i], &allowed, error);
        if (status != 0)
            return status;
        if (!allowed)
            end += sprintf(end, "%s%s", *missing ? ", " : "", verbs[i]);
    }
    *has_all = !*missing;
    if (*has_all)
        return 0;
    char text[192], remedy[384];
    snprintf(text, sizeof text, "this account may not %s leases in the namespace %s", missing,
             api->space);
    snprintf(remedy, sizeof remedy,
             KUBE_ROLE_FORMAT "; kubectl -n %s create rolebinding sleet --role=sleet "
                              "--serviceaccount=NAMESPACE:ACCOUNT",
             api->space, api->space);
    visit(&(sleet_registry_finding){1, text, remedy}, context);
    return 0;
}

static int check_deletions(kube_api *api, sleet_finding_visitor *visit, void *context,
                           sleet_error *error)
{
    json_t *objects;
    int status = sleet_kube_list(api, &objects, error);
    size_t count = 0;
    const char *name = "";
    for (size_t i = 0; status == 0 && i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        if (*sleet_kube_metadata(object, "deletionTimestamp") && count++ == 0)
            name = sleet_kube_metadata(object, "name");
    }
    char text[256];
    snprintf(text, sizeof text,
             "Leases that were deleted, and that only their finalizer keeps: %zu, such as %.127s",
             count, name);
    if (count)
        visit(&(sleet_registry_finding){0, text,
                                        "they work as before; take a finalizer off only once "
                                        "nobody holds the Lease and its mark is long past"},
              context);
    json_decref(objects);
    return status;
}

int sleet_kube_check(kube_api *api, sleet_finding_visitor *visit, void *context, sleet_error *error)
{
    bool has_all;
    int status = check_permissions(api, &has_all, visit, context, error);
    return status == 0 && has_all ? check_deletions(api, visit, context, error) : status;
}
