/* The step handshake of shm/client/step.c, shm/layout/wait.c and kernel/server/, for Spin.
 *
 * A controller takes turns with the kernel, is killed at any point, and a successor takes over; a
 * tool resets the world at any point. Sleeps here have no deadline, so a lost wake-up is a deadlock.
 * Only a dead client's seat makes the kernel wake by itself, as its probe would.
 *
 * Each WITHOUT_X takes out one step that the code has, and Spin must then find an error. */

/* Shared memory. */
byte commits, commit_epoch, client_sleepers, greeted;     /* the record */
byte news, answered, frame_step, frame_epoch, seated;     /* the seat */
byte rings, mail, kernel_sleepers;                        /* the bell and the board */
bool reset_asked;

/* The operating system. */
bool lock_held, client_asleep, kernel_asleep, killed, first_gone;

inline ring() {
    atomic { rings++; kernel_asleep = false }
}

inline send_mail() {
    mail++; ring()
}

inline await(condition) {
    if
    :: condition
    :: else ->
        client_sleepers++;
        do
        :: seen = news;
            if
            :: atomic { condition -> seen = 0 }; break
            :: else -> atomic { client_asleep = (news == seen); seen = 0 }; !client_asleep
            fi
        od;
        client_sleepers--
    fi
}

inline control() {
    atomic { !lock_held && !seated -> lock_held = true };
    greeted = me;
    send_mail();
    await(seated != 0);
    if
    :: seated == me
    :: else -> lock_held = false; goto again /* the seat went to a dead client's greeting */
    fi;
    step = frame_step; epoch = frame_epoch;
    do
    :: mine == turns -> break
    :: else ->
        commit_epoch = epoch;
        mine++; commits = mine;
#ifndef WITHOUT_RINGING
        if
        :: kernel_sleepers -> ring()
        :: else
        fi;
#endif
        await(answered == mine);
        /* One step on, with this commit; or else frame 0 of a later epoch. */
        assert((frame_epoch == epoch && frame_step == step + 1) ||
               (frame_epoch > epoch && frame_step == 0));
        step = frame_step; epoch = frame_epoch
    od
}

active proctype first() {
    byte me = 1, turns = 2, mine, step, epoch, seen;
again:
    { control(); killed } unless { killed };
    atomic {
        lock_held = false; client_asleep = false; first_gone = true;
        mine = 0; step = 0; epoch = 0; seen = 0
    }
}

active proctype successor() {
    byte me = 2, turns = 1, mine, step, epoch, seen;
    first_gone;
again:
    control()
}

active proctype killer() {
    killed = true
}

active proctype tool() {
    reset_asked = true;
    send_mail()
}

/* The kernel looks for a sleeper without a fence, so it may see what was there before its stores. */
inline hand() {
    sleeper_seen = client_sleepers;
    atomic { frame_step = step; frame_epoch = epoch; holds_frame = true };
    answered = taken;
    if
    :: greeting -> seated = greeting; greeting = 0
    :: else
    fi;
    news++;
    if
    :: atomic { sleeper_seen -> client_asleep = false; sleeper_seen = 0 }
    :: else
    fi;
#ifndef WITHOUT_FENCED_LOOK
    if
    :: client_sleepers -> client_asleep = false
    :: else
    fi
#endif
}

#define HAS_NEWS (mail != mail_seen || (seated && commits != taken))
#define IS_DEAD (seated && !lock_held)

active proctype kernel() {
    byte step, epoch, taken, mail_seen, seen, sleeper_seen, greeting;
    bool holds_frame;
    do
    :: mail_seen = mail;
        if
        :: IS_DEAD ->
            greeted = 0; client_sleepers = 0;
#ifndef WITHOUT_CLEARING
            commits = 0;
#endif
            taken = 0; answered = 0; seated = 0
        :: else
        fi;
        if
        :: !seated && greeted -> greeting = greeted; hand()
        :: else
        fi;
        if
        :: seated && commits != taken ->
            taken = commits; holds_frame = false;
#ifndef WITHOUT_DROPPING_STALE
            if
            :: commit_epoch != epoch -> hand()
            :: else
            fi
#endif
        :: else
        fi;
        if
        :: reset_asked ->
            reset_asked = false; epoch++; step = 0;
            if
            :: seated && !holds_frame -> hand()
            :: else
            fi
        :: else
        fi;
        if
        :: seated && !holds_frame -> step++; hand()
        :: else ->
            kernel_sleepers = 1;
            seen = rings;
            if
#ifndef WITHOUT_LOOKING_AGAIN
            :: HAS_NEWS
#else
            :: false
#endif
            :: else ->
                atomic { kernel_asleep = (rings == seen); seen = 0 };
#ifndef WITHOUT_PROBING
end:            !kernel_asleep || IS_DEAD;
#else
end:            !kernel_asleep;
#endif
                kernel_asleep = false
            fi;
            kernel_sleepers = 0
        fi
    od
}
