/* A registry: a store, and the rules that are the same for all stores. */
#ifndef SLEET_REGISTRY_H
#define SLEET_REGISTRY_H

#include "registry/address.h"
#include "registry/directory/whereabouts.h"
#include "registry/layout_history.h"

struct sleet_registry {
    const sleet_options *options;
    sleet_address address;
    int64_t window_ns;
    const sleet_store_operations *operations; /* NULL with registry=none */
    const sleet_storage_operations *storage;  /* the module's, or NULL */
    sleet_store *store;
    sleet_view view;   /* handed on to a forked child's new store, which may be in a jail */
    const char *share; /* the segment's directory, or NULL: then claims are private */
    char identity[SLEET_IDENTITY_SIZE]; /* with `share`: of the store when the generator opened */
    bool is_unproven; /* a forked child's new connection has yet to prove that it leads there */
    sleet_segment_tag segment;

    /* The layout's place in the layout history, as last read. */
    int era;
    int64_t from_ms;
    int64_t until_ms; /* INT64_MAX unless a cut-over is set */
};

typedef struct {
    sleet_node *nodes; /* by datacenter, then machine; the caller frees it */
    size_t count;
} sleet_nodes;

/* Finds the place and the window. Touches nothing. */
int sleet_registry_plan(sleet_registry *registry, const sleet_options *options, sleet_error *error);

/* Opens the store of a planned registry, if it has one and that is not open yet. */
int sleet_registry_connect(sleet_registry *registry, sleet_error *error);
void sleet_registry_disconnect(sleet_registry *registry, bool forked);

/* Whether its server may lose writes that it has confirmed. */
bool sleet_registry_may_forget(const sleet_registry *registry);

/* If such a loss has put it in doubt, as last seen: how long that lasts in all. Otherwise 0. */
int64_t sleet_registry_doubt_ns(const sleet_registry *registry);

/* SLEET_EINVAL if its server or its container may lose everything, and `what` with it. */
int sleet_registry_require_lasting(const sleet_registry *registry, const char *what,
                                   sleet_error *error);

/* `text` is as stored, for a later swap. */
int sleet_registry_read_history(sleet_registry *registry, sleet_layout_history *history,
                                char text[SLEET_LAYOUT_HISTORY_SIZE], sleet_error *error);

/* Finds the layout's era, or refuses the layout. A new registry adopts it if `adopt` is set. */
int sleet_registry_enter(sleet_registry *registry, bool adopt, sleet_error *error);

/* The same with `adopt`, just after a list or an extension. Those may have brought the layout
 * history along, which saves a round trip. */
int sleet_registry_reenter(sleet_registry *registry, sleet_error *error);

int sleet_registry_nodes(sleet_registry *registry, sleet_nodes *nodes, sleet_error *error);

/* A node with this process as its holder, since now. */
sleet_node sleet_registry_holder(const sleet_registry *registry, int64_t datacenter,
                                 int64_t machine);

/* Sets SLEET_EBUSY, naming who has the node. */
void sleet_registry_name_obstacle(const sleet_node *obstacle, sleet_error *error);

/* The order of sleet_nodes, for qsort and bsearch. */
int sleet_node_compare(const void *first, const void *second);

#endif
