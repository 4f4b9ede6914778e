/* Keepers: participants, such as FMUs, whose own state goes into snapshots.
 *
 * A snapshot holds time still and asks each keeper for its state. A keeper answers once it has no
 * frame left to work on, so the states and the world are of one instant. They follow the world's
 * items in the snapshot. A restore takes them off again, and keeps them for their keepers to fetch.
 */
#include <string.h>

#include "kernel/commands/request.h"
#include "kernel/server/commands.h"

enum { MOST_SECONDS_TO_ANSWER = 30 };

static const char *name_of(const struct keeper *keeper)
{
    return keeper->item_name + strlen(STATE_ITEM);
}

/* False if the keeper has not been asked since the world last changed, or has not answered. */
bool keeper_has_answered(struct server *server, struct participant *participant)
{
    struct keeper *keeper = &participant->keeper;
    if (keeper->asked_at != server->newest) {
        keeper->asked_at = server->newest;
        keeper->answered = false;
        STORE(&participant->slot->state_requests, ++keeper->requests);
        notify(participant);
    }
    return keeper->answered;
}

bool keepers_gather(struct server *server, struct participant *author)
{
    bool begins = !author->gather_deadline_ns;
    const struct participant *late = NULL;
    if (begins)
        author->gather_deadline_ns = clock_now() + MOST_SECONDS_TO_ANSWER * SECOND;
    FOR_EACH_PARTICIPANT (participant, server) {
        if (!is_keeper(participant) || participant == author) /* which has sent its own ahead */
            continue;
        participant->keeper.asked_at = begins ? 0 : participant->keeper.asked_at;
        late = keeper_has_answered(server, participant) ? late : participant;
    }
    if (late && clock_now() > author->gather_deadline_ns)
        command_refuse(server, author, YOKE_ERROR_TIMEOUT,
                       "'%s' has not given its state for the snapshot within %d s",
                       name_of(&late->keeper), MOST_SECONDS_TO_ANSWER);
    return !late;
}

static yoke_override item_of(const struct keeper *keeper)
{
    return (yoke_override){keeper->item_name, keeper->state.numbers, keeper->state.count};
}

void keepers_add_states(const struct server *server, struct request *request)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (is_keeper(participant))
            *ARENA_APPEND(&request->arena, request->answer, request->answer_count) =
                item_of(&participant->keeper);
}

size_t keepers_count(const struct server *server)
{
    size_t count = 0;
    FOR_EACH_PARTICIPANT (participant, server)
        count += is_keeper(participant);
    return count;
}

bool keepers_can_save(const struct server *server)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->keeper.cannot_save)
            return false;
    return keepers_count(server) > 0;
}

bool keepers_have_answered(struct server *server)
{
    bool all = true;
    FOR_EACH_PARTICIPANT (participant, server)
        all &= !is_keeper(participant) || keeper_has_answered(server, participant);
    return all;
}

const void *keepers_pack_states(struct server *server, size_t *size)
{
    struct device_state *packed = &server->keeper_states.block;
    packed->count = 0;
    FOR_EACH_PARTICIPANT (participant, server) {
        if (!is_keeper(participant))
            continue;
        yoke_override item = item_of(&participant->keeper);
        size_t at = packed->count;
        device_state_resize(packed, at + item_size(&item) / sizeof(double),
                            &server->keeper_states.arena);
        item_write((unsigned char *)(packed->numbers + at), &item);
    }
    *size = packed->count * sizeof(double);
    return packed->numbers;
}

/* Why these items have no state that the keeper can go on from; or NULL, with that state. */
static const char *find_state(const struct keeper *keeper, const unsigned char *bytes, size_t size,
                              yoke_override *item)
{
    for (size_t at = 0; item_read(bytes, size, &at, item);) {
        if (strcmp(item->path, keeper->item_name) != 0)
            continue;
        if (item->count < STATE_HEAD_NUMBERS)
            return "could not save its state when the snapshot was taken";
        if (item->values[0] != keeper->identity[0] || item->values[1] != keeper->identity[1])
            return "was another model, or had other parameters or another period, when the "
                   "snapshot was taken";
        return NULL;
    }
    return "has no state in the snapshot";
}

bool keepers_find_states(const struct server *server, const void *states, size_t size)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (is_keeper(participant) &&
            find_state(&participant->keeper, states, size, &(yoke_override){0}))
            return false;
    return true;
}

int keepers_take_states(const struct server *server, struct request *request)
{
    const unsigned char *bytes = request->bytes;
    size_t whole = request->size;
    bool may_restart = false;
    yoke_override item;
    for (size_t at = 0, next = 0; item_read(bytes, whole, &next, &item); at = next) {
        may_restart |= !strcmp(item.path, RESTART_ITEM);
        if (at < request->size &&
            (may_restart || !strncmp(item.path, STATE_ITEM, strlen(STATE_ITEM))))
            request->size = at;
    }
    request->error = YOKE_ERROR_INVALID;
    FOR_EACH_PARTICIPANT (participant, server) {
        if (may_restart || !is_keeper(participant))
            continue;
        const char *why =
            find_state(&participant->keeper, bytes + request->size, whole - request->size, &item);
        if (why)
            return refuse(request, "'%s' %s; restore with --restart-fmus to start it afresh",
                          name_of(&participant->keeper), why);
    }
    return 0;
}

void keepers_begin_epoch(struct server *server, const void *states, size_t size)
{
    arena_free(&server->restored.arena);
    server->restored.states = size ? arena_copy(&server->restored.arena, states, size, 1) : NULL;
    server->restored.size = size;
    server->restored.step = server->instance->state->step;
}

static void become_keeper(struct server *server, struct keeper *keeper, const yoke_override *item)
{
    server->gathering = (struct gathering){0}; /* its state is wanted before the next step */
    keeper->cannot_save = false;
    snprintf(keeper->item_name, sizeof keeper->item_name, STATE_ITEM "%s", item->path);
    for (size_t i = 0; i < COUNT_OF(keeper->identity) && i < item->count; i++)
        keeper->identity[i] = item->values[i];
    keeper->asked_at = 0;
}

/* An answer to an earlier request does not count. After one from before a reset, it asks again. */
static void take_state(const struct server *server, struct participant *participant, double request,
                       const yoke_override *item)
{
    struct keeper *keeper = &participant->keeper;
    device_state_resize(&keeper->state, item->count, &keeper->arena);
    if (item->count)
        memcpy(keeper->state.numbers, item->values, item->count * sizeof(double));
    keeper->cannot_save = item->count == 0;
    keeper->answered = request == (double)keeper->requests;
    if (participant->command.epoch != server->epoch)
        keeper->asked_at = 0;
}

/* The answer is the epoch's first step, and then the state if there is one. */
static void give_state(struct server *server, struct participant *participant)
{
    double step[2];
    halves_store(step, server->restored.step);
    yoke_override items[2] = {{"step", step, COUNT_OF(step)}};
    bool found = !find_state(&participant->keeper, server->restored.states, server->restored.size,
                             &items[1]);
    participant->answer =
        pack_items(items, 1 + found, &participant->answers, &participant->answer_size);
    command_send_chunk(server, participant, 0);
}

bool keepers_serve(struct server *server, struct participant *participant,
                   const yoke_override *verb, const yoke_override *item)
{
    yoke_result result = YOKE_OK;
    if (!strcmp(verb->path, "keep_state"))
        become_keeper(server, &participant->keeper, item);
    else if (!strcmp(verb->path, "put_state") && verb->count == 1)
        take_state(server, participant, verb->values[0], item);
    else if (strcmp(verb->path, "get_state") != 0)
        return false;
    else if (participant->command.epoch == server->epoch)
        give_state(server, participant);
    else
        result = YOKE_RESET;
    command_reply(server, participant,
                  (struct reply){.result = result, .value = participant->answer_size});
    return true;
}
