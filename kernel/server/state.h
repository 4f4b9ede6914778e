/* The server's private state. The segment only mirrors it: clients can write there, so whatever is
 * read from the segment is checked first. */
#ifndef YOKE_SERVER_STATE_H
#define YOKE_SERVER_STATE_H

#include <signal.h>

#include "kernel/server/placement.h"
#include "kernel/server/scheduling.h"
#include "kernel/server/store.h"
#include "kernel/sim/history.h"
#include "shm/base/clock.h"
#include "shm/layout/sync.h"
#include "shm/layout/wait.h"

/* A controller leaves PHASE_IDLE at its first claim, commit or reset, and then alternates between
 * the other two. Other roles stay idle. */
enum phase {
    PHASE_IDLE,
    PHASE_COMPUTING, /* lockstep waits for its commit */
    PHASE_COMMITTED, /* it waits for its next due frame */
};

/* What a participant has said of its own state; see keepers.c. */
struct keeper {
    char item_name[NAME_BYTES + 16]; /* "" unless it keeps one */
    double identity[2];
    uint64_t requests, asked_at; /* how often it was asked, and the newest frame the last time */
    bool answered, cannot_save;
    struct arena arena;
    struct device_state state;
};

struct participant {
    bool present;
    struct participant_slot *slot;
    struct record *record;
    struct hello hello;
    enum phase phase;
    bool started;    /* it has asked for its first step */
    bool stands_in;  /* a dead renderer, kept as a follower until its successor has come */
    bool is_held;    /* it gets no frame until a rewind has brought the keepers along */
    bool may_sleep;  /* notified, but not yet seen to be awake behind a fence */
    size_t copy;     /* that its command is for, or NONE */
    uint64_t pinned; /* the frame that the ring keeps for it, or 0 */
    uint64_t commit_seen, commit_taken, release_seen;
    uint64_t released;        /* a follower's last finished frame */
    uint64_t command_number;  /* the last one read */
    struct command command;   /* OPERATION_NOTHING once it has its reply */
    bool is_counted;          /* the status has the steps that it asks for */
    bool in_round;            /* its command is in the current round; see physics.c */
    bool must_catch_up;       /* a follower that a command is waiting for */
    unsigned char *arguments; /* of that command */
    size_t arguments_size, arguments_capacity;
    struct arena answers;
    const unsigned char *answer; /* to its last command */
    size_t answer_size;
    struct keeper keeper;
    int64_t gather_deadline_ns; /* not 0: its snapshot is waiting for the keepers */
    size_t claim_count;
    struct claim **claims; /* in order of name */
};

/* One for each control slot. */
struct claim {
    char name[NAME_BYTES];
    size_t count, offset, first_initial; /* as in struct control_slot */
    const struct control_group *group;   /* NULL while that is not in the world */
    struct participant *holder;          /* or NULL */
    uint64_t generation;                 /* tells this grant from earlier ones */
    uint64_t commit_expires_step;        /* the step at which its last holder's commit runs out */
    int64_t handover_deadline_ns;        /* a successor waits for that step until this time */
    double *controls;                    /* all controls of the group's object, for the next step */
    const yoke_element_info *elements;   /* one for each of those controls */
    double *incoming;                    /* a commit, while it is being checked */

    /* With copies, `incoming` and this have a row for each, and take the place of `controls`. */
    double *committed;
    bool is_fresh; /* no step has taken it yet */
    struct claim *next_fresh;
    bool is_in_commit; /* the commit that is being checked was made under this grant */
};

/* What the segment says of one copy. */
struct shown_copy {
    uint64_t epoch;
    bool faulted;
    bool changed; /* by a command, since the newest frame */
};

/* A program that `yoke run` launched. Its ticket is its index plus one. */
struct program {
    const char *label;
    bool started;     /* it has asked for its first step, or has ended */
    bool unannounced; /* an adapter that has not called yoke_announce yet */
    bool is_renderer; /* if it dies, lockstep waits until it has been started again */
    bool is_recorder;
    bool is_command; /* from after the `--`, and no adapter */
};

/* A seek that is under way, or else the last one. */
struct seek {
    struct participant *author; /* NULL once it has its reply, or has given up */
    uint64_t tick;
    bool repeats_last_commands;
    size_t keeper_count; /* not 0 while they work their way to that tick; see rewind.c */
    int64_t deadline_ns; /* for them to finish a frame */
};

/* Asking the keepers for their states, for a keyframe. */
struct gathering {
    uint64_t tick;    /* at which that is next due, or began */
    int64_t began_ns; /* or 0 */
    int64_t next_ns;
};

struct server {
    struct batch *batch;
    struct instance *instance; /* the one that the segment shows; but see copies.h */
    size_t copy_count;         /* 0 in a single run */
    struct shown_copy *copies;
    _Atomic bool a_copy_has_faulted;
    struct arena *arena;
    const char *name;
    struct segment segment;
    struct run_info *run;
    struct doorbell *doorbell;
    bool lockstep, paused, stopping;
    uint64_t epoch;
    uint64_t steps;
    uint64_t last_stride; /* the steps between the last two frames of steps; 1 without copies */
    uint64_t steps_left;  /* until it stops by itself */
    const volatile sig_atomic_t *signalled;

    struct extents capacity;
    struct placement *first_placement, *placement, *next_placement;
    struct geometry geometry;
    struct rings rings;
    uint64_t changes_seen, admissions_seen;

    struct store store;
    uint64_t journal_end;
    uint64_t journal_read;    /* every follower has read this far */
    bool awaiting_followers;  /* a command waits for followers or keepers, so time stands */
    uint64_t directory_frame; /* the first frame since the directory was replaced, or 0 */
    uint64_t optics_frame;    /* the first with the newest camera or lidar that was added, or 0 */
    bool may_break;           /* a joint can break, so any step may replace the directory */
    struct {
        int64_t until_ns;
        uint64_t steps; /* the step count when it began, or after the last yoke_advance step */
    } cooldown;         /* during which physics commands wait; see physics.c */

    struct {
        struct arena arena;
        const unsigned char *states; /* the keepers' items */
        size_t size;
        uint64_t step;
    } restored; /* what this epoch began with */

    struct history history; /* its batch is NULL if the scene allows none */
    bool keeps_history;
    struct gathering gathering;
    struct saved_state keeper_states; /* packed for a keyframe */
    struct seek seek;
    struct participant *player; /* of a replay, or NULL; see player.c */
    struct {
        struct arena arena;
        const unsigned char *items; /* a path and its values for each signal */
        size_t size;
        double step;
    } recorded; /* what the player wants the frames of one step to show */
    struct timeline_span timeline;
    struct shared_mark marks[YOKE_MOST_MARKS];
    uint64_t timelines_published;

    uint64_t newest; /* a frame reference */
    uint32_t *pins;  /* how many controllers hold each slot */

    struct participant *by_slot; /* present or not */
    size_t participant_count;
    struct participant **participants; /* those present, in order of arrival */
    size_t open_commands;
    uint32_t mail_seen;

    struct claim *claims, *fresh_claims;
    size_t vacant_claims; /* claims in wait_for that nobody holds */
    uint64_t claims_granted;

    int supervisor_socket; /* or -1 */
    size_t program_count, unstarted_programs, unannounced_adapters;
    size_t unannounced_recorders; /* while there is one, even tools leave the world as it is */
    struct program *programs;
    bool has_renderer, renderer_stands_by; /* the latter: it is started when the kernel asks */

    struct scheduling scheduling;
    struct waiter waiter;
    int64_t next_poll_ns;
    bool has_served;        /* a tool has been admitted or answered since the loop last looked */
    int64_t linger_ns;      /* the next step waits until then for that tool's next command */
    int64_t turn_ns;        /* but no longer than this; 0 unless the last step was slow */
    int64_t paced_since_ns; /* 0: pacing starts afresh */
    uint64_t paced_steps;
    struct run_status status; /* as last published */
    uint64_t statuses_published;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `one` is being declared */
#define FOR_EACH_PARTICIPANT(one, server)                                                          \
    for (struct participant **each = (server)->participants, *one; ((one) = *each); each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Or NULL. For OPERATION_ADVANCE, it is the participant whose steps are being taken. */
static inline struct participant *first_with_command(const struct server *server,
                                                     enum operation operation)
{
    if (server->open_commands)
        FOR_EACH_PARTICIPANT (participant, server)
            if (participant->command.operation == operation)
                return participant;
    return NULL;
}

/* `controls` are those of the group's object, and `index` counts in the claim. */
static inline void claim_set_control(const struct claim *claim, double *controls, size_t index,
                                     double value)
{
    uint32_t element = claim->group->elements[index];
    controls[element] = claim->elements[element].mode == YOKE_EVENT ? value != 0 : value;
}

/* Or NONE. */
static inline size_t chosen_copy(const struct server *server, const struct participant *participant)
{
    size_t chosen = LOAD(&participant->record->chosen);
    return chosen > 0 && chosen <= server->copy_count ? chosen - 1 : NONE;
}

static inline bool is_keeper(const struct participant *participant)
{
    return participant->keeper.item_name[0];
}

static inline bool is_rerunning(const struct server *server)
{
    return server->seek.keeper_count > 0;
}

/* A replay's player is on its way to another moment, which no pause holds up. */
static inline bool is_fast_forwarding(const struct server *server)
{
    return server->player && server->timeline.seeking;
}

static inline bool has_physics_command(const struct participant *participant)
{
    return participant->command.operation == OPERATION_PHYSICS;
}

#endif
