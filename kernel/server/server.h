/* Serves a simulation to other processes. The files of this folder share the state below, which is
 * the truth: the segment only shows it, and whatever is read from there is checked first. */
#ifndef YOKE_SERVER_H
#define YOKE_SERVER_H

#include <signal.h>

#include "kernel/server/scheduling.h"
#include "kernel/server/segment.h"
#include "shm/base/clock.h"
#include "shm/layout/sync.h"
#include "shm/layout/wait.h"

/* A controller that has claimed, committed or reset goes round between the last two. */
enum turn {
    TURN_NONE,
    TURN_HOLDS_FRAME, /* lockstep waits for its commit */
    TURN_COMMITTED,   /* it waits for its next due frame */
};

struct participant {
    bool present;
    struct seat *seat;
    struct record *record;
    struct hello hello;
    enum turn turn;
    bool asked;      /* for its first step */
    bool may_sleep;  /* it had news, and was not yet seen to be awake behind a fence */
    uint64_t pinned; /* the frame that the ring keeps for it, or 0 */
    uint64_t commit_looked_at, commit_taken, release_looked_at;
    uint64_t released;       /* a follower's last finished frame */
    uint64_t command_number; /* the last one read */
    struct command command;  /* OPERATION_NOTHING once it has its reply */
    bool in_round;           /* its command is one of those being applied */
    bool must_catch_up;      /* a follower, while the server is catching_up */
    unsigned char *inbox;    /* the command's arguments */
    size_t inbox_size, inbox_room;
    struct arena answers;
    const unsigned char *answer; /* to its last command */
    size_t answer_size;
    size_t claim_count;
    struct claim **claims; /* in order of name */
};

/* One for each control slot. */
struct claim {
    char name[NAME_BYTES];
    size_t count, offset, first_start; /* as its slot has them */
    const struct control_group *group; /* NULL while that is not in the world */
    struct participant *holder;        /* or NULL */
    uint64_t generation;
    uint64_t covered_until; /* the step up to which its last holder had committed */
    int64_t cover_ends_ns;  /* when a successor is no longer kept waiting for that step */
    double *controls;       /* all of its owner's, for the next step */
    const yoke_element_info *elements; /* of those */
    double *incoming;                  /* a commit, while it is being checked */
};

/* A program that `yoke run` launched. */
struct ticket {
    const char *label;
    bool redeemed;
    bool starting; /* an adapter that has not announced itself: realtime waits for that much */
};

struct server {
    struct simulation *simulation;
    struct arena *arena;
    const char *name;
    struct segment segment;
    struct board *board;
    struct bell *bell;
    bool lockstep, paused, stopping;
    uint64_t epoch;
    uint64_t steps;
    uint64_t steps_left; /* until it stops by itself */
    const volatile sig_atomic_t *signalled;

    struct extents room;
    struct plan *first_plan, *plan, *next_plan;
    struct table parcels; /* their offsets, by content */
    uint64_t changes_seen, admissions_seen;

    uint64_t journal_end;
    uint64_t journal_read;    /* by every follower, at the least */
    bool catching_up;         /* a command waits for followers, and time with it */
    uint64_t directory_frame; /* the first frame since the directory was replaced, or 0 */
    bool may_break;           /* so any step may replace the directory */
    struct {
        int64_t until_ns;
        uint64_t steps; /* when it was earned, or the last that was asked for */
    } rest;             /* from commands */

    uint64_t newest; /* a frame reference */
    uint32_t *pins;  /* how many controllers hold each slot */

    struct participant *seats;
    size_t participant_count;
    struct participant **participants; /* those present, in order of arrival */
    size_t open_commands;
    uint32_t mail_seen;

    struct claim *claims;
    size_t unmanned_claims; /* that are in wait_for */
    uint64_t claims_granted;

    int tether; /* or -1 */
    size_t ticket_count, open_tickets, starting_adapters;
    struct ticket *tickets;

    struct scheduling scheduling;
    struct habits habits;
    int64_t next_probe_ns;
    int64_t paced_since_ns; /* 0: pacing starts afresh */
    uint64_t paced_steps;
    struct notice notice; /* as last posted */
    uint64_t notices_posted;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `one` is being declared */
#define FOR_EACH_PARTICIPANT(one, server)                                                          \
    for (struct participant **each = (server)->participants, *one; ((one) = *each); each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* loop.c. server_open makes the segment ready, with frame 0 in it. It starts from a server that is
 * zeroed but for `steps_left` (UINT64_MAX: no end), `signalled`, `tether`, `scheduling` and
 * `habits`. */
int server_open(struct server *server, struct simulation *simulation,
                const struct segment_request *request, struct arena *arena, struct report *report);
void server_run(struct server *server);
bool server_may_step(const struct server *server);
void server_step(struct server *server);
void server_doze(struct server *server, int64_t deadline_ns);
void server_begin_epoch(struct server *server);
void server_halt_on_fault(struct server *server);
void server_stop(struct server *server);
void server_close(struct server *server);

/* pace.c. True if the clock allows the next step; if not, it has slept for some of the way. */
bool pace_keep(struct server *server);

/* directory.c. directory_catch_up follows any change of the simulation's situation. */
int directory_plan_first(struct server *server, struct report *report);
void directory_catch_up(struct server *server);
void directory_close(struct server *server);

/* journal.c. Enters the command that the author has open. */
void journal_write(struct server *server, const struct participant *author, struct words files);

/* orders.c */
void orders_apply(struct server *server);
bool orders_round_is_on(const struct server *server);

/* ring.c */
void ring_expect_frame(const struct server *server);
void ring_publish(struct server *server);
void ring_hand_out(struct server *server, bool begins_epoch);
void ring_hand(struct server *server, struct participant *participant);
void ring_hand_to_watchers(struct server *server);
void ring_hand_to_controller(struct server *server, struct participant *controller);
void ring_unpin(struct server *server, struct participant *participant);
void ring_take_release(const struct server *server, struct participant *follower);
uint64_t ring_backlog(const struct server *server, const struct participant *follower);

/* A lockstep follower this many frames behind stops time; the frames to spare are for resets. */
enum { BACKLOG_FOR_STEP = RING_SPARE - 8, BACKLOG_FOR_RESET = RING_SPARE - 2 };

/* seats.c */
void seats_init(struct server *server);
void seats_read_mail(struct server *server);
void seats_evict_the_dead(struct server *server);
void seats_close(struct server *server);
void seat_tell(struct participant *participant);
void seats_wake_sleepers(struct server *server);

/* claims.c */
void claims_init(struct server *server);
void claims_bind(struct server *server);
bool claim_is_covered(const struct server *server, const struct claim *claim);
void claim_grant(struct server *server, struct claim *claim, struct participant *holder);
void claims_vacate(struct server *server, struct participant *holder);
void claims_restart(struct server *server);
void claims_take_commit(struct server *server, struct participant *participant);

/* commands.c */
void command_read(struct server *server, struct participant *participant);
void command_forget(struct server *server, struct participant *participant);
void command_reply(struct server *server, struct participant *participant, struct reply reply);
void command_refuse(struct server *server, struct participant *participant, yoke_result result,
                    const char *format, ...) __attribute__((format(printf, 4, 5)));
void command_send_part(struct server *server, struct participant *participant, size_t offset);
void commands_apply(struct server *server);
struct participant *commands_first_advance(const struct server *server);
void commands_count_step(struct server *server);

/* roster.c */
void roster_hear_supervisor(struct server *server);
void roster_poll_supervisor(struct server *server);
void roster_note_started(struct server *server, uint64_t ticket);
void roster_redeem(struct server *server, uint64_t ticket);
bool roster_round_is_complete(const struct server *server);
bool roster_holds_up_time(const struct server *server, struct participant *participant);
bool roster_is_complete(const struct server *server);

/* notice.c */
void notice_post(struct server *server);
void notice_post_running(struct server *server);

#endif
