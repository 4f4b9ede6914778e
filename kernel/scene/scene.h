/* A scene as the kernel runs it: read, checked, and with every default and name resolved. */
#ifndef YOKE_SCENE_H
#define YOKE_SCENE_H

#include "kernel/devices/sensors.h"
#include "kernel/model/model.h"
#include "shm/util/options.h"

enum { SCENE_VERSION = 1 };

/* One element of OBJ/control, or of a channel. */
struct control {
    const char *label;
    yoke_control_mode mode;
    const char *claim; /* "arm", "arm/wrist", or the channel's name */
    double initial;    /* NAN: a servo that starts by holding the initial state */
    size_t axis;       /* NONE for an event or a channel */
    const char *fmu;   /* that sets it, or NULL; its claim is then "FMU/OWNER" or "FMU" */
};

/* What moves one axis. */
struct motor {
    yoke_control_mode mode;  /* YOKE_EFFORT, _VELOCITY, _POSITION; YOKE_NOT_A_CONTROL: passive */
    size_t control;          /* that gives its target; NONE: it holds its initial position */
    double inactive, active; /* its targets, if that control is an event */
    double kp, kd;           /* NAN: tuned from the model */
    double max_effort;       /* the lesser of the axis's and the event's */
};

/* The devices of the model at the same index in the world. */
struct object {
    size_t control_count, sensor_count;
    struct control *controls; /* `controls` in order, then events */
    struct motor *motors;     /* one for each axis */
    struct sensor *sensors;
};

struct channel {
    const char *name;
    size_t control_count;
    struct control *controls;
    const char **units; /* one for each; "" by default */
};

/* `yoke run` starts the program yoke-NAME with one --key=value for each of these. */
struct adapter {
    const char *name; /* "click"; or "fmi/motor", for one of several that yoke-fmi runs */
    struct place place;
    size_t setting_count;
    struct setting {
        const char *key, *value; /* a list in the scene gives one setting for each item */
        struct place place;
    } *settings;
};

struct scene {
    const char *file;
    const char *engine;
    struct place engine_place;
    yoke_clock_mode mode;
    double real_time_factor;
    uint64_t seed;
    size_t most_participants;
    struct words wait_for; /* names of claims */
    struct world world;    /* each model is named after its object */
    struct object *objects;
    size_t channel_count, adapter_count;
    struct channel *channels;
    struct adapter *adapters;
};

/* The command line's say, which wins over the file's. NULL and NAN: not given. */
struct scene_flags {
    const char *engine, *mode;
    const char *base; /* only for a bare model */
    double real_time_factor;
    struct words paths;
};

/* Reads a scene, or wraps a bare model file in one. */
int scene_load(struct scene *scene, const char *file, const struct scene_flags *flags,
               struct arena *arena, struct report *report);

#endif
