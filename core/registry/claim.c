#include "registry/claim.h"

#include <arch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/nonce.h"
#include "base/system_clock.h"

/* Each lost race is another claimant's success, so this is only a guard against a store whose list
 * and claims disagree. */
enum { RACES_MAX = 2000 };

/* A mark this near is as good as passed, so that a quick restart keeps its machine ID and its IDs
 * keep rising. */
enum { NEAR_MS = 20 };

#define UNAVAILABLE INT64_MAX

static sleet_claim claim_for(const sleet_registry *registry, const sleet_grant *grant)
{
    return (sleet_claim){
        .era = registry->era,
        .first = sleet_registry_holder(registry, grant->datacenter, grant->machine),
        .machines = registry->options->machines,
        .nonce = grant->nonce,
    };
}

/* One call of sleet_registry_claim. */
typedef struct {
    sleet_registry *registry;
    const sleet_claimant *claimant;
    sleet_grant *grant;
    bool *may_end;
    sleet_error *error;
    int64_t began_ns; /* in time since boot */
} attempt;

/* In generator time, since the wall clock may be wrong for a moment. */
static int64_t now_ns(const attempt *own)
{
    return own->claimant->now_ns + sleet_boot_ns() - own->began_ns;
}

/* Processes on one host can all have the machine ID, so a refusal among them says how. */
static void suggest_sharing(const sleet_claim *claim, const sleet_node *holder, sleet_error *error)
{
    if (!error || holder->state != SLEET_NODE_HELD || strcmp(holder->host, claim->first.host) != 0)
        return;
    const char *advice =
        !*holder->share ? "to use one machine ID in several processes, give each share=host"
        : strcmp(holder->share, claim->first.share) != 0
            ? "to join it, open with that share"
            : "its segment or registry was deleted, or its options differ: restart those processes";
    sleet_set_error(error, SLEET_EBUSY, "%.*s; %s",
                    (int)(sizeof error->message - strlen(advice) - 3), error->message, advice);
}

/* Both rivals may have lost, so each waits for a random part of a window after the other's mark.
 * The clock's low digits are random enough. */
static int64_t yield_above_ms(const attempt *own)
{
    if (!own->claimant->former || own->claimant->is_newcomer)
        return 0;
    uint64_t scatter = (uint64_t)sleet_boot_ns() * UINT64_C(0x9e3779b97f4a7c15) >> 56;
    int64_t longest_ns = sleet_min(own->registry->window_ns / 4, SLEET_SECOND_NS);
    int64_t then_ms = (own->claimant->now_ns - longest_ns / 256 * (int64_t)scatter) / SLEET_MS_NS;
    /* A mark is the start of a tick, and has passed only at that tick's end. */
    return then_ms - own->registry->options->layout.info.tick_ms;
}

static int claim_at(const attempt *own, sleet_node *obstacle)
{
    sleet_registry *registry = own->registry;
    *obstacle = (sleet_node){0};
    own->grant->nonce = 0;
    if (registry->share) {
        if (sleet_draw_nonce(&own->grant->nonce, own->error) != 0)
            return SLEET_EIO;
        sleet_arch_store(own->claimant->pending_nonce, (uint64_t)own->grant->nonce);
    }
    sleet_claim claim = claim_for(registry, own->grant);
    claim.yield_above_ms = yield_above_ms(own);
    int status = registry->operations->claim(registry->store, &claim, &own->grant->mark_ms,
                                             obstacle, own->error);
    if (status == SLEET_EBUSY && registry->share)
        sleet_arch_cas(own->claimant->pending_nonce, (uint64_t)claim.nonce, 0);
    if (status == SLEET_EBUSY && obstacle->state != SLEET_NODE_FREE) {
        sleet_registry_name_obstacle(obstacle, own->error);
        suggest_sharing(&claim, obstacle, own->error);
        *own->may_end = registry->operations->leased && obstacle->state == SLEET_NODE_HELD;
    }
    return status;
}

/* The highest mark of the machine IDs that a grant would cover, or UNAVAILABLE. */
static int64_t mark_of(const sleet_nodes *nodes, const sleet_grant *grant, int64_t machines)
{
    int64_t mark_ms = 0;
    for (int64_t i = 0; i < machines && nodes->count; i++) {
        sleet_node key = {.datacenter = grant->datacenter, .machine = grant->machine + i};
        const sleet_node *node =
            bsearch(&key, nodes->nodes, nodes->count, sizeof key, sleet_node_compare);
        if (node && node->state != SLEET_NODE_FREE)
            return UNAVAILABLE;
        mark_ms = sleet_max(mark_ms, node ? node->mark_ms : 0);
    }
    return mark_ms;
}

/* Where the search starts, and the mark that is good enough to end it. */
typedef struct {
    uint64_t scatter;
    int64_t good_enough_ms;
} search;

/* A directory takes the lowest machine ID whose mark has passed, so that it keeps few files. A
 * leased store takes the one unused for longest, which is the least likely to meet a skewed clock.
 * But a fleet that starts at once would race for that one again and again, so the losers scatter.
 */
static search plan_search(const attempt *own, int races_lost)
{
    const sleet_registry *registry = own->registry;
    int64_t now_ms = now_ns(own) / SLEET_MS_NS;
    if (!registry->operations->leased)
        return (search){0, sleet_max(now_ms + NEAR_MS - registry->options->layout.info.tick_ms, 0)};
    search plan = {0, races_lost >= 2 ? now_ms : 0};
    if (races_lost > 0 && getrandom(&plan.scatter, sizeof plan.scatter, GRND_NONBLOCK) < 0)
        plan.scatter = (uint64_t)sleet_boot_ns();
    return plan;
}

/* Finds the lowest mark, or one that is good enough. One that was never used always is, so the
 * search is short however wide the fields are. */
static bool choose(const attempt *own, const sleet_nodes *nodes, search plan)
{
    const sleet_options *options = own->registry->options;
    const sleet_grant *former = own->claimant->former;
    sleet_grant *best = own->grant;
    if (former && mark_of(nodes, former, options->machines) <=
                      sleet_max(former->mark_ms, now_ns(own) / SLEET_MS_NS + NEAR_MS)) {
        *best = *former;
        return true;
    }

    const sleet_layout_info *layout = &options->layout.info;
    bool any_datacenter = options->datacenter == SLEET_AUTO;
    bool any_machine = options->machine == SLEET_AUTO;
    uint64_t starts = any_machine ? (uint64_t)(layout->machines - options->machines + 1) : 1;
    uint64_t count = starts * (any_datacenter ? (uint64_t)layout->datacenters : 1);

    uint64_t first = plan.scatter % count;
    first -= first % starts % (uint64_t)options->machines; /* leaves no gaps too small to use */
    best->mark_ms = UNAVAILABLE;
    for (uint64_t i = 0; i < count && best->mark_ms > plan.good_enough_ms; i++) {
        uint64_t index = (first + i) % count;
        sleet_grant candidate = {
            .datacenter = any_datacenter ? (int64_t)(index / starts) : options->datacenter,
            .machine = any_machine ? (int64_t)(index % starts) : options->machine,
        };
        candidate.mark_ms = mark_of(nodes, &candidate, options->machines);
        if (candidate.mark_ms < best->mark_ms)
            *best = candidate;
    }
    return best->mark_ms != UNAVAILABLE;
}

/* Claims the best of a list. It passes over what only a try reveals: a record that this user may
 * not write, and a rival that no lock shows. *found is false if there is none to try. */
static int claim_best(const attempt *own, sleet_nodes *nodes, search plan, bool *found)
{
    while ((*found = choose(own, nodes, plan))) {
        sleet_node obstacle;
        int status = claim_at(own, &obstacle);
        if (sleet_registry_doubt_ns(own->registry))
            return status;
        if (!obstacle.unreadable && (status != SLEET_EBUSY || obstacle.state != SLEET_NODE_FREE))
            return status;
        sleet_node *listed = nodes->count ? bsearch(&obstacle, nodes->nodes, nodes->count,
                                                    sizeof obstacle, sleet_node_compare)
                                          : NULL;
        if (!listed || listed->state != SLEET_NODE_FREE) /* it is new: a race was lost */
            return SLEET_EBUSY;
        listed->state = SLEET_NODE_HELD;
        listed->unreadable = obstacle.unreadable;
    }
    bool forbidden = false;
    for (size_t i = 0; i < nodes->count; i++)
        forbidden |= nodes->nodes[i].unreadable;
    const sleet_registry *registry = own->registry;
    *own->may_end = registry->operations->leased;
    return sleet_fail(own->error, SLEET_EBUSY,
                      "no machine ID is free for machines=%" PRId64 " in %.120s; %s",
                      registry->options->machines, registry->address.text,
                      forbidden ? "sleet doctor names the records that this user may not write"
                                : "sleet nodes shows who has them");
}

/* A list that brings the layout history along saves a round trip, unless it is of the wrong era. */
static int enter_and_list(sleet_registry *registry, sleet_nodes *nodes, sleet_error *error)
{
    int era = registry->era;
    int status = sleet_registry_nodes(registry, nodes, error);
    if (status == 0 && sleet_registry_may_forget(registry))
        status = sleet_registry_reenter(registry, error);
    if (status != 0 || registry->era == era)
        return status;
    free(nodes->nodes);
    return sleet_registry_nodes(registry, nodes, error);
}

static int claim_any(const attempt *own)
{
    int status = SLEET_EBUSY;
    bool found = true;
    for (int races = 0; status == SLEET_EBUSY && found && races < RACES_MAX; races++) {
        sleet_nodes nodes;
        found = false;
        status = enter_and_list(own->registry, &nodes, own->error);
        if (status == 0)
            status = claim_best(own, &nodes, plan_search(own, races), &found);
        found &= !sleet_registry_doubt_ns(own->registry);
        free(nodes.nodes);
    }
    return status;
}

/* In a forked child, the address may have come to lead to another server. The segment must neither
 * give up its claim on that one's word, nor claim there. */
static int check_identity(sleet_registry *registry, sleet_error *error)
{
    char identity[SLEET_IDENTITY_SIZE];
    if (!registry->is_unproven)
        return 0;
    if (registry->operations->identify(registry->store, identity, error) != 0)
        return SLEET_EIO;
    if (strcmp(identity, registry->identity) != 0)
        return sleet_fail(error, SLEET_EIO,
                          "%.150s no longer leads to the segment's registry; restart this process",
                          registry->address.text);
    registry->is_unproven = false;
    return 0;
}

/* Joins a claim that a member made but did not publish. With `auto` its machine ID is not known, so
 * the caller takes another. */
static bool take_up_pending(sleet_registry *registry, const sleet_claimant *claimant,
                            sleet_grant *grant)
{
    grant->nonce = (int64_t)sleet_arch_load(claimant->pending_nonce);
    return grant->nonce && (!claimant->former || grant->nonce != claimant->former->nonce) &&
           grant->datacenter != SLEET_AUTO && grant->machine != SLEET_AUTO &&
           sleet_registry_join(registry, grant, NULL) == 0;
}

int sleet_registry_claim(sleet_registry *registry, const sleet_claimant *claimant,
                         sleet_grant *grant, bool *may_end, sleet_error *error)
{
    const sleet_options *options = registry->options;
    *grant = (sleet_grant){options->datacenter, options->machine, 0, 0};
    *may_end = false;
    registry->segment.has_lost = registry->share && claimant->former;
    if (sleet_registry_connect(registry, error) != 0 || check_identity(registry, error) != 0)
        return SLEET_EIO;

    attempt own = {registry, claimant, grant, may_end, error, sleet_boot_ns()};
    bool is_auto = options->datacenter == SLEET_AUTO || options->machine == SLEET_AUTO;
    int status = is_auto && sleet_registry_may_forget(registry)
                     ? 0
                     : sleet_registry_enter(registry, true, error);
    if (status == 0 && !take_up_pending(registry, claimant, grant))
        status = is_auto ? claim_any(&own) : claim_at(&own, &(sleet_node){0});
    *may_end |= status == SLEET_EBUSY && sleet_registry_doubt_ns(registry);
    return status;
}

int sleet_registry_join(sleet_registry *registry, sleet_grant *grant, sleet_error *error)
{
    if (sleet_registry_connect(registry, error) != 0)
        return SLEET_EIO;
    int status = sleet_registry_enter(registry, false, error);
    sleet_claim claim = claim_for(registry, grant);
    if (status == 0)
        status = registry->operations->join(registry->store, &claim, &grant->mark_ms, error);
    if (status == 0) /* only the segment's registry has its nonce */
        registry->is_unproven = false;
    return status == SLEET_EIO || check_identity(registry, error) != 0 ? SLEET_EIO : status;
}
