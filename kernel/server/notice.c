/* Posts the state of the run, and whom time stands for. */
#include <string.h>

#include "kernel/server/server.h"
#include "shm/base/text.h"

struct draft {
    struct notice notice;
    size_t used; /* of waiting_for */
};

/* Names for which there is no room are left out. */
static void name(struct draft *draft, const char *text)
{
    size_t size = strlen(text) + 1;
    if (size > 1 && draft->used + size < sizeof draft->notice.waiting_for - 1) {
        memcpy(draft->notice.waiting_for + draft->used, text, size);
        draft->used += size;
    }
}

static bool ticket_has_come(const struct server *server, size_t ticket)
{
    FOR_EACH_PARTICIPANT (participant, server)
        if (participant->hello.ticket == ticket && participant->turn != TURN_NONE)
            return true;
    return false;
}

static void name_the_absent(const struct server *server, struct draft *draft)
{
    for (size_t i = 0; i < server->room.slots; i++)
        if (server->claims[i].group && server->claims[i].group->required &&
            !server->claims[i].holder && !claim_is_covered(server, &server->claims[i]))
            name(draft, server->claims[i].name);
    for (size_t i = 0; i < server->ticket_count; i++)
        if (!server->tickets[i].redeemed && !ticket_has_come(server, i + 1))
            name(draft, server->tickets[i].label);
}

static void name_the_awaited(const struct server *server, struct draft *draft)
{
    FOR_EACH_PARTICIPANT (participant, server) {
        if (!roster_holds_up_time(server, participant))
            continue;
        for (size_t i = 0; i < participant->claim_count; i++)
            name(draft, participant->claims[i]->name);
        if (participant->claim_count == 0)
            name(draft, participant->hello.name);
    }
    for (size_t i = 0; !server->lockstep && i < server->ticket_count; i++)
        if (server->tickets[i].starting)
            name(draft, server->tickets[i].label);
    if (server->lockstep && !commands_first_advance(server))
        name_the_absent(server, draft);
    if (draft->used == 0)
        name(draft, "any controller");
}

static yoke_state state_of(const struct server *server)
{
    if (server->stopping)
        return YOKE_DEAD;
    if (server->simulation->faulted)
        return YOKE_FAULTED;
    if (server->paused && !commands_first_advance(server))
        return YOKE_PAUSED;
    return server_may_step(server) ? YOKE_RUNNING : YOKE_WAITING;
}

static void post(struct server *server, yoke_state state)
{
    const struct simulation *simulation = server->simulation;
    struct draft draft = {.notice = {.state = state,
                                     .pid = server->notice.pid,
                                     .seed = simulation->now->scene.seed,
                                     .real_time_factor = simulation->now->scene.real_time_factor}};
    if (simulation->faulted)
        text_copy(draft.notice.fault, sizeof draft.notice.fault, simulation->fault.error);
    if (state == YOKE_WAITING)
        name_the_awaited(server, &draft);
    FOR_EACH_PARTICIPANT (participant, server)
        STORE(&participant->seat->awaited,
              state == YOKE_WAITING && roster_holds_up_time(server, participant));
    server->habits.hurried = draft.notice.real_time_factor == 0;
    STORE(&server->board->hurried, server->habits.hurried);
    server->notice = draft.notice;
    uint64_t count = ++server->notices_posted;
    seqlock_begin(&server->board->notice_locks[count % 2]);
    server->board->notices[count % 2] = draft.notice;
    seqlock_end(&server->board->notice_locks[count % 2], count);
    STORE(&server->board->notice_count, count);
}

void notice_post(struct server *server)
{
    post(server, state_of(server));
}

void notice_post_running(struct server *server)
{
    if (server->notice.state != YOKE_RUNNING)
        post(server, YOKE_RUNNING);
}
