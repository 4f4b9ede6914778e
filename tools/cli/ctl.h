/* The actions of `yoke ctl`, and what each is given. */
#ifndef YOKE_CLI_CTL_H
#define YOKE_CLI_CTL_H

#include "shm/yoke.h"
#include "tools/cli/cli.h"

/* Functions of the API that have the same signature share one action_function, which calls the
 * member of this union that is named after it. */
union api_function {
    int (*call)(yoke_client *);
    int (*call_with_name)(yoke_client *, const char *);
    int (*call_with_file)(yoke_client *, const char *, unsigned);
    int (*add_named)(yoke_client *, const char *, const char *, const char *);
    int (*set_axis)(yoke_client *, const char *, size_t, double);
    int (*get_generalised)(yoke_client *, const yoke_frame *, const char *, yoke_reference,
                           double *, size_t);
    int (*set_generalised)(yoke_client *, const char *, yoke_reference, const double *, size_t);
};

/* A value that was typed with a unit of angle. Whether it may be is known only once attached. */
struct typed_angle {
    const char *text, *unit; /* the second as from number_parse_angle */
    size_t change;           /* among the request's changes, if it has any */
    size_t index;            /* among the values of that, or else the request's own */
};

/* A command line, checked and read. */
struct request {
    struct cli *cli;
    yoke_client *client;
    union api_function api;
    const char *subject;     /* the first name: of a link, a joint, an object, a file; or NULL */
    const char *second_name; /* of a new link or joint, or the quantity of a joint to print */
    const char *text;
    struct words arguments; /* for xacro */
    double *values;
    size_t value_count;
    yoke_override *changes;
    size_t change_count;
    struct typed_angle *angles;
    size_t angle_count;
    uint64_t steps, axis;
    const uint64_t *seed;
    yoke_reference reference;
    const double *point;
    double duration;
    yoke_method method;
    yoke_side side;
    unsigned file_flags; /* such as YOKE_OVERWRITE */
    bool json;
};

/* Returns a yoke_result. An error that libyoke does not know of is kept with cli_keep. */
typedef int action_function(const struct request *request);

enum {
    TAKES_SEED = 1 << 0,
    TAKES_IN = 1 << 1,
    TAKES_AT = 1 << 2,
    TAKES_FOR = 1 << 3,
    TAKES_METHOD = 1 << 4,
    TAKES_AXIS = 1 << 5,
    TAKES_ON = 1 << 6,
    TAKES_JSON = 1 << 7,
    TAKES_OVERWRITE = 1 << 8,
    TAKES_ARG = 1 << 9,
    TAKES_RESTART = 1 << 10,
};

/* What follows an action's names. */
enum tail {
    TAIL_NONE,
    TAIL_STEPS,   /* at most one whole number */
    TAIL_NAME,    /* at most one name */
    TAIL_VALUES,  /* numbers, between spaces or commas */
    TAIL_CHANGES, /* PATH=V,V */
    TAIL_TEXT,    /* one word, or "-" for the standard input */
};

/* One way to use an action: most get without values, and set with them. */
struct form {
    action_function *apply; /* NULL: there is no such form */
    int flags;              /* the TAKES_ bits */
    union api_function api;
};

struct action {
    const char *name, *operands, *summary;
    size_t name_count;
    enum tail tail;
    struct form plain, with_values;
    unsigned counts; /* bit n is set if it takes n values; 0: any number */
};

/* Checks the operands after the action's name. Returns an exit status. */
int ctl_read_operands(const struct action *action, struct words operands, struct request *request);

/* Once attached: refuses a unit of angle on any other quantity. Returns an exit status. */
int ctl_check_angles(const struct action *action, const struct request *request);

/* Appends numbers between commas; "nan", "inf" and "45deg" too, unless they must be `plain`. */
int ctl_read_numbers(struct request *request, const char *what, const char *list, bool plain,
                     double **values, size_t *count);

/* One line of numbers that read back the same, or JSON. `labels` may be NULL. */
void ctl_print_values(const struct request *request, const char *const *labels,
                      const double *values, size_t count);

/* One for each element of the signal. */
const char *const *ctl_labels(const struct request *request, yoke_signal signal);

action_function ctl_call, ctl_call_with_name, ctl_call_with_file, ctl_step, ctl_reset, ctl_spread,
    ctl_stop;
action_function ctl_rewind, ctl_seek, ctl_timeline;
action_function ctl_capabilities, ctl_get, ctl_set, ctl_contacts;
action_function ctl_create, ctl_add_named, ctl_add_shape;

action_function ctl_get_pose, ctl_set_pose, ctl_get_twist, ctl_set_twist, ctl_get_point;
action_function ctl_get_acceleration, ctl_set_acceleration, ctl_get_wrench, ctl_set_wrench;
action_function ctl_push, ctl_get_joint_wrench;
action_function ctl_get_generalised, ctl_set_generalised;
action_function ctl_get_position, ctl_get_velocity, ctl_set_axis;
action_function ctl_get_effort, ctl_add_effort;

/* Prints the newest values of the signal at request->subject. */
action_function ctl_get_signal;

/* The joint at request->subject; NULL, with an error, if there is none. */
const yoke_joint_info *ctl_find_joint(const struct request *request);

/* "arm" of "arm/hand". */
const char *ctl_object_of(const struct request *request);

#endif
