/* Who may set which controls, and taking their commits. */
#include <string.h>

#include "kernel/server/server.h"
#include "shm/base/text.h"

#define LONGEST_COVER_NS SECOND

static struct holder *shown_holder(struct server *server, const struct claim *claim)
{
    return segment_item(&server->segment, REGION_HOLDERS, (size_t)(claim - server->claims));
}

static void show_holder(struct server *server, const struct claim *claim)
{
    struct holder *shown = shown_holder(server, claim);
    memcpy(shown->name, claim->name, sizeof shown->name);
    STORE(&shown->seat, claim->holder ? (uint32_t)(claim->holder - server->seats) : LAYOUT_NONE);
}

/* What the holder's draft starts from. */
static void show_start(struct server *server, const struct claim *claim)
{
    double *start = segment_item(&server->segment, REGION_STARTS, claim->first_start);
    for (size_t i = 0; claim->group && i < claim->count; i++)
        start[i] = claim->controls[claim->group->elements[i]];
}

static bool is_required(const struct claim *claim)
{
    return claim->group && claim->group->required;
}

void claims_init(struct server *server)
{
    server->claims = ARENA_NEW(server->arena, struct claim, server->room.slots);
    double *incoming = ARENA_NEW(server->arena, double, server->room.starts);
    for (size_t i = 0; i < server->room.slots; i++) {
        const struct slot *slot = &server->first_plan->slots[i];
        server->claims[i] = (struct claim){.offset = slot->offset,
                                           .first_start = slot->first_start,
                                           .incoming = incoming + slot->first_start};
        show_holder(server, &server->claims[i]);
    }
}

/* A claim outlives its group, and works again if that comes back. */
void claims_bind(struct server *server)
{
    const struct signals *signals = &server->simulation->wiring->signals;
    for (size_t i = 0; i < server->room.slots; i++)
        server->claims[i].group = NULL;
    server->unmanned_claims = 0;
    for (size_t i = 0; i < signals->group_count; i++) {
        const struct control_group *group = &signals->groups[i];
        struct claim *claim = &server->claims[server->plan->group_slots[i]];
        text_copy(claim->name, sizeof claim->name, group->name);
        claim->count = group->count;
        claim->group = group;
        claim->controls = server->simulation->now->owners[group->owner].controls;
        claim->elements = &signals->elements[signals->signals[group->signal].first_element];
        server->unmanned_claims += group->required && !claim->holder;
    }
}

void claims_restart(struct server *server)
{
    for (size_t i = 0; i < server->room.slots; i++) {
        server->claims[i].covered_until = 0;
        show_start(server, &server->claims[i]);
    }
}

/* A commit counts for its whole period, even if its author is gone. So a successor starts on the
 * very frame that the other would have had next, however soon the death was noticed. */
bool claim_is_covered(const struct server *server, const struct claim *claim)
{
    return !claim->holder && server->simulation->now->step < claim->covered_until;
}

void claim_grant(struct server *server, struct claim *claim, struct participant *holder)
{
    size_t at = holder->claim_count++;
    for (; at > 0 && strcmp(holder->claims[at - 1]->name, claim->name) > 0; at--)
        holder->claims[at] = holder->claims[at - 1];
    holder->claims[at] = claim;
    claim->holder = holder;
    claim->generation = ++server->claims_granted;
    server->unmanned_claims -= is_required(claim);
    show_start(server, claim);
    show_holder(server, claim);
}

/* Zero, or as near as an actuator's range allows, for what would otherwise go on driving. */
static void make_safe(const struct server *server, const struct claim *claim, size_t element)
{
    const struct scene *scene = &server->simulation->now->scene;
    const yoke_element_info *info = &claim->elements[element];
    bool drives =
        info->mode == YOKE_EFFORT || info->mode == YOKE_VELOCITY || info->mode == YOKE_ROTOR;
    if (info->mode == YOKE_ACTUATOR) {
        size_t owner = claim->group->owner, index = scene->objects[owner].controls[element].axis;
        drives = !scene->world.models[owner].native->actuators[index].positions;
    }
    if (drives)
        claim->controls[element] = clamp(0, info->lower, info->upper);
}

/* Where lockstep waits for a successor, the controls are left for it just as they are. */
void claims_vacate(struct server *server, struct participant *holder)
{
    while (holder->claim_count) {
        struct claim *claim = holder->claims[--holder->claim_count];
        const struct control_group *group = claim->group;
        for (size_t i = 0; group && i < group->count && !(server->lockstep && group->required); i++)
            make_safe(server, claim, group->elements[i]);
        uint64_t period = holder->hello.period_steps, step = server->simulation->now->step;
        bool covers = server->lockstep && is_required(claim) && holder->turn == TURN_COMMITTED;
        claim->covered_until = covers ? step - step % period + period : 0;
        claim->cover_ends_ns = clock_now() + LONGEST_COVER_NS;
        claim->holder = NULL;
        server->unmanned_claims += is_required(claim);
        show_holder(server, claim);
    }
}

static const struct control_copy *copy_of(const struct server *server, const struct claim *claim,
                                          uint64_t side)
{
    return segment_item(&server->segment, REGION_CONTROLS,
                        claim->offset + control_copy_offset(claim->count, side));
}

/* A commit from before the claim was granted has nothing to say about it. */
static void copy_values(const struct server *server, struct claim *claim, uint64_t side)
{
    size_t count = claim->count;
    const struct control_copy *copy = copy_of(server, claim, side);
    if (copy->claim == claim->generation)
        memcpy(claim->incoming, copy->values, count * sizeof(double));
    else
        for (size_t i = 0; i < count; i++)
            claim->incoming[i] = claim->group ? claim->controls[claim->group->elements[i]] : 0;
}

/* False if its author was at it, or has scribbled on it. */
static bool copy_commit(const struct server *server, const struct participant *participant,
                        uint64_t number, uint64_t *epoch)
{
    const struct record *record = participant->record;
    uint64_t side = number % 2;
    if (number == 0 || LOAD(&record->commit_locks[side]) != number)
        return false;
    *epoch = record->commit_epochs[side];
    for (size_t i = 1; i < participant->claim_count; i++)
        __builtin_prefetch(copy_of(server, participant->claims[i], side));
    for (size_t i = 0; i < participant->claim_count; i++)
        copy_values(server, participant->claims[i], side);
    return seqlock_held(&record->commit_locks[side], number);
}

static bool is_finite(const struct participant *participant)
{
    bool finite = true;
    for (size_t c = 0; c < participant->claim_count; c++)
        for (size_t i = 0; i < participant->claims[c]->count; i++)
            finite &= (bool)isfinite(participant->claims[c]->incoming[i]);
    return finite;
}

static void apply(const struct claim *claim)
{
    for (size_t i = 0; claim->group && i < claim->count; i++) {
        uint32_t element = claim->group->elements[i];
        double value = claim->incoming[i];
        claim->controls[element] = claim->elements[element].mode == YOKE_EVENT ? value != 0 : value;
    }
}

void claims_take_commit(struct server *server, struct participant *participant)
{
    /* The commit's number and its values lie in another core's cache; fetch both at once. */
    if (participant->claim_count)
        __builtin_prefetch(copy_of(server, participant->claims[0], ~participant->commit_taken % 2));
    uint64_t number = LOAD(&participant->record->commits), epoch;
    if (number == participant->commit_looked_at || participant->hello.role > YOKE_WRITER)
        return;
    participant->commit_looked_at = number;
    if (!copy_commit(server, participant, number, &epoch))
        return;
    participant->commit_taken = number;
    if (epoch == server->epoch && !is_finite(participant))
        BUMP(&participant->seat->refused);
    else if (epoch == server->epoch)
        for (size_t i = 0; i < participant->claim_count; i++)
            apply(participant->claims[i]);
    if (participant->hello.role != YOKE_CONTROLLER)
        return;
    participant->turn = TURN_COMMITTED;
    if (epoch != server->epoch) {
        ring_hand_to_controller(server, participant);
        seats_wake_sleepers(server);
    }
}
