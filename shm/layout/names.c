/* The words for the public enumerations. The kernel links this file too. */
#include "shm/base/arena.h"
#include "shm/yoke.h"

#define WORD(words, value) ((size_t)(value) < COUNT_OF(words) ? (words)[value] : "unknown")

const char *yoke_version(void)
{
    return YOKE_VERSION;
}

const char *yoke_state_name(yoke_state state)
{
    static const char *const words[] = {"running", "waiting", "paused",
                                        "faulted", "dead",    "suspended"};
    return WORD(words, state);
}

const char *yoke_role_name(yoke_role role)
{
    static const char *const words[] = {"controller", "writer", "follower", "observer"};
    return WORD(words, role);
}

const char *yoke_clock_mode_name(yoke_clock_mode mode)
{
    static const char *const words[] = {"lockstep", "realtime"};
    return WORD(words, mode);
}

const char *yoke_control_mode_name(yoke_control_mode mode)
{
    static const char *const words[] = {"none",    "effort",     "velocity", "position", "event",
                                        "channel", "prescribed", "rotor",    "actuator"};
    return WORD(words, mode);
}
