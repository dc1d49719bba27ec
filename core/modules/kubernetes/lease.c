#include "lease.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

#define LEASES_FORMAT "/apis/coordination.k8s.io/v1/namespaces/%s/leases"
#define REGISTRY_LABEL "sleet/registry"
#define RECORD_ANNOTATION "sleet/record"
#define FINALIZER "sleet/keep-mark"

/* A Lease of ours has about 700 bytes. */
#define PAGE_LEASES "250"

enum { PATH_SIZE = sizeof LEASES_FORMAT + KUBE_LABEL_MAX + KUBE_NAME_SIZE };

const char *sleet_kube_metadata(const json_t *object, const char *name)
{
    return sleet_kube_text(json_object_get(object, "metadata"), name);
}

const char *sleet_kube_record_text(const json_t *object)
{
    return sleet_kube_text(json_object_get(json_object_get(object, "metadata"), "annotations"),
                           RECORD_ANNOTATION);
}

/* A resourceVersion is a text, and may only be compared. This is its 64-bit FNV-1a hash. */
int64_t sleet_kube_version(const json_t *object)
{
    uint64_t hash = UINT64_C(14695981039346656037);
    for (const char *text = sleet_kube_metadata(object, "resourceVersion"); *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(1099511628211);
    return object ? (int64_t)(hash >> 1 | 1) : 0;
}

/* Keeps the Lease that the server answers with, and gives it. */
static int send_lease(kube_api *api, const char *method, const char *name, const json_t *body,
                      const json_t **answer, sleet_error *error)
{
    char path[PATH_SIZE];
    bool is_new = strcmp(method, "POST") == 0;
    snprintf(path, sizeof path, LEASES_FORMAT "%s%s", api->space, is_new ? "" : "/",
             is_new ? "" : name);
    json_t *object = NULL;
    *answer = NULL;
    int status = sleet_kube_call(api, method, path, body, "Lease", &object, error);
    if (!object)
        return status == KUBE_ABSENT ? 0 : status;
    /* Without these two, the next write would be unconditional. */
    if (!*sleet_kube_metadata(object, "resourceVersion") || !*sleet_kube_metadata(object, "uid") ||
        strcmp(sleet_kube_metadata(object, "name"), name) != 0) {
        json_decref(object);
        return sleet_http_refused(&api->http, "it sent a malformed Lease", error);
    }
    api->seen = api->seen ? api->seen : json_object();
    if (json_object_set_new(api->seen, name, object) != 0)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    *answer = object;
    return 0;
}

int sleet_kube_fetch(kube_api *api, const char *name, const json_t **object, sleet_error *error)
{
    return send_lease(api, "GET", name, NULL, object, error);
}

static json_t *member(json_t *object, const char *name, json_t *(*make)(void))
{
    if (!json_object_get(object, name))
        json_object_set_new(object, name, make());
    return json_object_get(object, name);
}

/* A Lease that is being deleted takes no new finalizer. */
static bool add_finalizer(json_t *metadata)
{
    json_t *finalizers = member(metadata, "finalizers", json_array);
    for (size_t i = 0; i < json_array_size(finalizers); i++) {
        const char *name = json_string_value(json_array_get(finalizers, i));
        if (name && strcmp(name, FINALIZER) == 0)
            return true;
    }
    return json_object_get(metadata, "deletionTimestamp") ||
           json_array_append_new(finalizers, json_string(FINALIZER)) == 0;
}

/* The last object seen, with its resourceVersion, its uid and whatever others have added. Without
 * the uid, a late write would make a deleted Lease again. NULL if memory runs out. */
static json_t *revise(const kube_api *api, const char *name, const json_t *seen, const char *record,
                      json_t *spec)
{
    json_t *object = seen ? json_deep_copy(seen)
                          : json_pack("{s:s,s:s,s:{s:s}}", "apiVersion", "coordination.k8s.io/v1",
                                      "kind", "Lease", "metadata", "name", name);
    json_t *metadata = json_object_get(object, "metadata");
    bool whole = json_object_set_new(object, "spec", spec) == 0 && add_finalizer(metadata) &&
                 json_object_set_new(member(metadata, "labels", json_object), REGISTRY_LABEL,
                                     json_string(api->name)) == 0 &&
                 json_object_set_new(member(metadata, "annotations", json_object),
                                     RECORD_ANNOTATION, json_string(record)) == 0 &&
                 /* This clears the list of who wrote which field: a third of each object. */
                 json_object_set_new(metadata, "managedFields", json_pack("[{}]")) == 0;
    if (whole)
        return object;
    json_decref(object);
    return NULL;
}

int sleet_kube_put(kube_api *api, const char *name, const char *record, json_t *spec,
                   int64_t *version, sleet_error *error)
{
    /* The version may be from a list, whose Leases are not kept. */
    const json_t *seen = *version ? json_object_get(api->seen, name) : NULL;
    int status =
        sleet_kube_version(seen) == *version ? 0 : sleet_kube_fetch(api, name, &seen, error);
    if (status != 0 || sleet_kube_version(seen) != *version) {
        json_decref(spec);
        return status != 0 ? status : SLEET_CONFLICT;
    }
    json_t *object = revise(api, name, seen, record, spec);
    if (!object)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    uint64_t unheard = api->http.unheard;
    status = send_lease(api, seen ? "PUT" : "POST", name, object, &seen, error);
    json_decref(object);
    *version = sleet_kube_version(seen);
    return status == SLEET_EAGAIN ? sleet_http_conflict(&api->http, unheard) : status;
}

static int fetch_page(kube_api *api, const char *continuation, json_t **page, sleet_error *error)
{
    char *escaped = curl_easy_escape(NULL, continuation, 0), *path;
    if (!escaped ||
        asprintf(&path,
                 LEASES_FORMAT "?labelSelector=" REGISTRY_LABEL "%%3D%s&limit=" PAGE_LEASES "%s%s",
                 api->space, api->name, *escaped ? "&continue=" : "", escaped) < 0)
        path = NULL;
    curl_free(escaped);
    int status = path ? sleet_kube_call(api, "GET", path, NULL, "LeaseList", page, error)
                      : sleet_fail(error, SLEET_EIO, "out of memory");
    free(path);
    return status == KUBE_ABSENT ? sleet_http_refused(&api->http, "it serves no Leases", error)
                                 : status;
}

/* A page may be short or empty: only the lack of a continuation ends the list. */
static int list_once(kube_api *api, json_t *objects, sleet_error *error)
{
    json_t *page = NULL;
    int status;
    do {
        json_t *next = NULL;
        status = fetch_page(api, sleet_kube_metadata(page, "continue"), &next, error);
        json_decref(page);
        page = next;
        if (status == 0 && json_array_extend(objects, json_object_get(page, "items")) != 0)
            status = sleet_http_refused(&api->http, "its list is malformed or too long", error);
    } while (status == 0 && *sleet_kube_metadata(page, "continue"));
    json_decref(page);
    return status;
}

int sleet_kube_list(kube_api *api, json_t **objects, sleet_error *error)
{
    *objects = json_array();
    int status;
    while ((status = list_once(api, *objects, error)) == SLEET_EAGAIN)
        json_array_clear(*objects);
    return status;
}
