/* The step handshake of shm/client/step.c, shm/layout/wait.c and kernel/server/, for Spin.
 *
 * A controller takes turns with the kernel, is killed at any point, and a successor takes over; a
 * tool resets the world at any point. Sleeps here have no deadline, so a lost wake-up is a deadlock.
 * Only a client's death makes the kernel wake by itself, as its poll would.
 *
 * Each WITHOUT_X takes out one step that the code has, and Spin must then find an error. */

/* Shared memory. */
byte commits, commit_epoch, client_sleepers, hello_nonce;           /* struct record */
byte slot_futex, acked_commit, frame_step, frame_epoch, slot_nonce; /* struct participant_slot */
byte doorbell_futex, mail, kernel_sleepers;                         /* struct doorbell, run_info */
bool reset_asked;

/* The operating system. */
bool lock_held, client_asleep, kernel_asleep, killed, first_gone;

inline ring_doorbell() {
    atomic { doorbell_futex++; kernel_asleep = false }
}

inline send_mail() {
    mail++; ring_doorbell()
}

inline wait_for_kernel(condition) {
    if
    :: condition
    :: else ->
        client_sleepers++;
        do
        :: seen = slot_futex;
            if
            :: atomic { condition -> seen = 0 }; break
            :: else -> atomic { client_asleep = (slot_futex == seen); seen = 0 }; !client_asleep
            fi
        od;
        client_sleepers--
    fi
}

inline control() {
    atomic { !lock_held && !slot_nonce -> lock_held = true };
    hello_nonce = me;
    send_mail();
    wait_for_kernel(slot_nonce != 0);
    if
    :: slot_nonce == me
    :: else -> lock_held = false; goto again /* the slot went to a dead client's hello */
    fi;
    step = frame_step; epoch = frame_epoch;
    do
    :: mine == cycles -> break
    :: else ->
        commit_epoch = epoch;
        mine++; commits = mine;
#ifndef WITHOUT_RINGING
        if
        :: kernel_sleepers -> ring_doorbell()
        :: else
        fi;
#endif
        wait_for_kernel(acked_commit == mine);
        /* One step on, with this commit; or else frame 0 of a later epoch. */
        assert((frame_epoch == epoch && frame_step == step + 1) ||
               (frame_epoch > epoch && frame_step == 0));
        step = frame_step; epoch = frame_epoch
    od
}

active proctype first() {
    byte me = 1, cycles = 2, mine, step, epoch, seen;
again:
    { control(); killed } unless { killed };
    atomic {
        lock_held = false; client_asleep = false; first_gone = true;
        mine = 0; step = 0; epoch = 0; seen = 0
    }
}

active proctype successor() {
    byte me = 2, cycles = 1, mine, step, epoch, seen;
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

/* notify() looks for a sleeper without a fence, so it may see what was there before its stores.
 * notify_flush() looks again behind one. */
inline deliver() {
    sleeper_seen = client_sleepers;
    atomic { frame_step = step; frame_epoch = epoch; computing = true };
    acked_commit = taken;
    if
    :: new_nonce -> slot_nonce = new_nonce; new_nonce = 0
    :: else
    fi;
    slot_futex++;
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

#define HAS_CLIENT_INPUT (mail != mail_seen || (slot_nonce && commits != taken))
#define IS_DEAD (slot_nonce && !lock_held)

active proctype kernel() {
    byte step, epoch, taken, mail_seen, seen, sleeper_seen, new_nonce;
    bool computing;
    do
    :: mail_seen = mail;
        if
        :: IS_DEAD ->
            hello_nonce = 0; client_sleepers = 0;
#ifndef WITHOUT_CLEARING
            commits = 0;
#endif
            taken = 0; acked_commit = 0; slot_nonce = 0
        :: else
        fi;
        if
        :: !slot_nonce && hello_nonce -> new_nonce = hello_nonce; deliver()
        :: else
        fi;
        if
        :: slot_nonce && commits != taken ->
            taken = commits; computing = false;
#ifndef WITHOUT_DROPPING_STALE
            if
            :: commit_epoch != epoch -> deliver()
            :: else
            fi
#endif
        :: else
        fi;
        if
        :: reset_asked ->
            reset_asked = false; epoch++; step = 0;
            if
            :: slot_nonce && !computing -> deliver()
            :: else
            fi
        :: else
        fi;
        if
        :: slot_nonce && !computing -> step++; deliver()
        :: else ->
            kernel_sleepers = 1;
            seen = doorbell_futex;
            if
#ifndef WITHOUT_LOOKING_AGAIN
            :: HAS_CLIENT_INPUT
#else
            :: false
#endif
            :: else ->
                atomic { kernel_asleep = (doorbell_futex == seen); seen = 0 };
#ifndef WITHOUT_POLLING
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
