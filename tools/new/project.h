/* `yoke new` writes a scene, a controller and a test for a robot.
 *
 * It reads no model file itself. It runs the model in a simulation of its own to see what kind of
 * robot that is (survey.c), chooses a task and tries it out (tasks.c), and fills in the templates
 * (texts.c). Functions that return int give an exit status, with any error in the report. */
#ifndef YOKE_NEW_PROJECT_H
#define YOKE_NEW_PROJECT_H

#include <sys/types.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"
#include "shm/yoke.h"

/* The object's name in the scene that is written. */
#define ROBOT "robot"

enum robot_kind { ROBOT_JOINTS, ROBOT_WHEELS, ROBOT_ROTORS };

/* A multirotor is steered by its acceleration along its z axis, and about its three axes. */
enum { MIXER_COLUMNS = 4 };

struct goal {
    const char *joint;
    double position;
};

struct project {
    struct arena arena;
    struct report report;

    /* From the command line. `model` and `paths` are absolute once they have been checked. */
    const char *folder, *model, *base, *keyframe;
    struct words paths, arguments;
    bool python, c;

    /* What the scene says. */
    enum robot_kind kind;
    bool is_free, has_ground, is_mjcf;
    double height;          /* by which the model is raised to stand on the ground */
    struct words wheels;    /* the joints of a drive that the model's file lacks */
    struct words steering;  /* and those that steer it, if it is a car */
    bool lacks_drive;       /* it is fixed only because no kind of drive suits its wheels */
    struct words servos;    /* of an MJCF model: joints whose actuator a position servo replaces */
    struct words actuators; /* and the actuators that it keeps */
    const char *claim;

    /* What the controller does. */
    struct goal *goals;
    size_t goal_count;
    struct words stuck; /* joints that were left out, since they did not reach their goal */
    bool stands;        /* it is free, and stayed upright */
    double (*mixer)[MIXER_COLUMNS];
    size_t mixer_rows;
    bool sets_speeds; /* the mixer gives the squares of rotor speeds */
};

/* ---- trial.c: a simulation that lasts for one experiment ---- */

struct trial {
    pid_t pid;
    yoke_client *sim; /* a controller */
    yoke_frame frame;
    bool failed; /* a step has, as when the physics diverges */
};

/* These run the bare model as `yoke run --robot` does, and the scene as it would be written now.
 * If the file does not load, they print the kernel's messages. */
int trial_of_model(struct project *project, struct trial *trial);
int trial_of_scene(struct project *project, struct trial *trial);

void trial_end(struct trial *trial);
void trial_step(struct trial *trial, double seconds); /* at least one step */

/* Returns the controls, or NULL if there is no such claim. */
double *trial_claim(struct trial *trial, const char *name, const yoke_group_info **group);
const yoke_element_info *trial_control(const struct trial *trial, const yoke_group_info *group,
                                       size_t index);

/* The first object's root pose, as x y z qw qx qy qz. */
const double *trial_pose(const struct trial *trial);

/* ---- survey.c, tasks.c ---- */

/* Decides what the scene says, from the bare model. */
int survey_model(struct project *project);

/* Decides what the controller does, from that scene. It may still correct the scene. */
int choose_task(struct project *project);

/* ---- texts.c ---- */

/* The folder that holds bin/yoke, and the templates below it. */
const char *project_prefix(struct project *project);
const char *project_template(struct project *project, const char *name);

/* The text of one of the project's files, or NULL with an error. The scene's paths start from the
 * absolute `folder`, or are absolute if that is NULL. */
const char *project_text(struct project *project, const char *name, const char *folder);

/* As a shell reads it. */
const char *shell_word(struct arena *arena, const char *word);

#endif
