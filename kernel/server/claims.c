/* Claims: which participant may set which group of controls. */
#include <string.h>

#include "kernel/server/copies.h"
#include "kernel/server/exchange.h"
#include "shm/base/text.h"

#define LONGEST_HANDOVER_NS SECOND

static void publish_holder(struct server *server, const struct claim *claim)
{
    struct holder *published =
        segment_item(&server->segment, REGION_HOLDERS, (size_t)(claim - server->claims));
    memcpy(published->name, claim->name, sizeof published->name);
    STORE(&published->slot,
          claim->holder ? (uint32_t)(claim->holder - server->by_slot) : LAYOUT_NONE);
}

/* Those that the next step would apply, with a row for each copy. */
static void read_controls(const struct server *server, const struct claim *claim, double *to)
{
    if (claim->is_fresh)
        memmove(to, claim->committed, claim->count * server->copy_count * sizeof(double));
    for (size_t copy = 0; !claim->is_fresh && copy < server->copy_count; copy++)
        copies_read_controls(server, claim, copy, to + copy * claim->count);
    for (size_t i = 0; !server->copy_count && i < claim->count; i++)
        to[i] = claim->controls[claim->group->elements[i]];
}

void claim_mark_fresh(struct server *server, struct claim *claim)
{
    if (claim->is_fresh)
        return;
    claim->is_fresh = true;
    claim->next_fresh = server->fresh_claims;
    server->fresh_claims = claim;
}

/* Publishes the current controls, which a new holder's draft starts from. */
static void publish_initial_controls(struct server *server, const struct claim *claim)
{
    if (claim->group)
        read_controls(
            server, claim,
            segment_item(&server->segment, REGION_INITIAL_CONTROLS, claim->first_initial));
}

static bool is_required(const struct claim *claim)
{
    return claim->group && claim->group->required;
}

void claims_init(struct server *server)
{
    server->claims = ARENA_NEW(server->arena, struct claim, server->capacity.slots);
    size_t size = server->capacity.initial_controls, second = server->copy_count ? size : 0;
    double *incoming = ARENA_NEW(server->arena, double, size + second);
    for (size_t i = 0; i < server->capacity.slots; i++) {
        const struct control_slot *slot = &server->first_placement->slots[i];
        server->claims[i] = (struct claim){.offset = slot->offset,
                                           .first_initial = slot->first_initial,
                                           .incoming = incoming + slot->first_initial,
                                           .committed = incoming + second + slot->first_initial};
        publish_holder(server, &server->claims[i]);
    }
}

/* Points the claims at the groups of the current world. A claim outlives its group, and works again
 * if the group comes back. */
void claims_bind(struct server *server)
{
    const struct signals *signals = &server->batch->signals;
    for (size_t i = 0; i < server->capacity.slots; i++)
        server->claims[i].group = NULL;
    server->vacant_claims = 0;
    for (size_t i = 0; i < signals->group_count; i++) {
        const struct control_group *group = &signals->groups[i];
        struct claim *claim = &server->claims[server->placement->group_slots[i]];
        text_copy(claim->name, sizeof claim->name, group->name);
        claim->count = group->count;
        claim->group = group;
        claim->controls = server->instance->owners[group->owner].controls;
        claim->elements = &signals->elements[signals->signals[group->signal].first_element];
        server->vacant_claims += group->required && !claim->holder;
    }
}

void claims_restart(struct server *server)
{
    for (size_t i = 0; i < server->capacity.slots; i++) {
        server->claims[i].commit_expires_step = 0;
        publish_initial_controls(server, &server->claims[i]);
    }
}

/* In lockstep a commit is valid for its author's whole period, even if the author has died. A
 * successor then starts on the very frame that the dead controller would have had next, so the
 * result does not depend on how soon the death was noticed. */
bool claim_has_valid_commit(const struct server *server, const struct claim *claim)
{
    return !claim->holder && server->instance->state->step < claim->commit_expires_step;
}

void claim_grant(struct server *server, struct claim *claim, struct participant *holder)
{
    size_t at = holder->claim_count++;
    for (; at > 0 && strcmp(holder->claims[at - 1]->name, claim->name) > 0; at--)
        holder->claims[at] = holder->claims[at - 1];
    holder->claims[at] = claim;
    claim->holder = holder;
    claim->generation = ++server->claims_granted;
    server->vacant_claims -= is_required(claim);
    publish_initial_controls(server, claim);
    publish_holder(server, claim);
}

/* Zeroes a control that would keep driving, within its range. Position targets stay as they are. */
static void make_safe(struct server *server, struct claim *claim, size_t member)
{
    size_t element = claim->group->elements[member];
    const struct scene *scene = &server->batch->live->scene;
    const yoke_element_info *info = &claim->elements[element];
    bool drives =
        info->mode == YOKE_EFFORT || info->mode == YOKE_VELOCITY || info->mode == YOKE_ROTOR;
    if (info->mode == YOKE_ACTUATOR) {
        size_t owner = claim->group->owner, index = scene->objects[owner].controls[element].axis;
        drives = !scene->world.models[owner].native->actuators[index].positions;
    }
    double safe = clamp(0, info->lower, info->upper);
    if (drives && !server->copy_count) {
        claim->controls[element] = safe;
    } else if (drives) {
        read_controls(server, claim, claim->committed);
        claim_mark_fresh(server, claim);
        for (size_t copy = 0; copy < server->copy_count; copy++)
            claim->committed[copy * claim->count + member] = safe;
    }
}

/* Lockstep waits for a successor to a required claim, so those controls are left unchanged. So are
 * those of a replay that is handed over. */
void claims_vacate(struct server *server, struct participant *holder)
{
    while (holder->claim_count) {
        struct claim *claim = holder->claims[--holder->claim_count];
        const struct control_group *group = claim->group;
        bool stays = !group || (server->lockstep && group->required) || holder == server->player;
        for (size_t i = 0; !stays && i < group->count; i++)
            make_safe(server, claim, i);
        uint64_t period = holder->hello.period_steps, step = server->instance->state->step;
        bool still_valid =
            server->lockstep && is_required(claim) && holder->phase == PHASE_COMMITTED;
        claim->commit_expires_step = still_valid ? step - step % period + period : 0;
        claim->handover_deadline_ns = clock_now() + LONGEST_HANDOVER_NS;
        claim->holder = NULL;
        server->vacant_claims += is_required(claim);
        publish_holder(server, claim);
    }
}
