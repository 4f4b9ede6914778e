/* Tells from a running model whether it is an arm, or has legs, wheels or rotors. */
#include <math.h>
#include <string.h>

#include "tools/new/project.h"

/* A limb that ends this far below the body is taken for a leg, in metres. */
#define LEAST_LEG 0.05

/* A joint's limit beyond this many radians stands for none. */
#define ENDLESS 100

static const yoke_joint_info *joint_above(const yoke_client *sim, size_t link)
{
    const yoke_joint_info *joint;
    for (size_t i = 0; (joint = yoke_joint_at(sim, i)); i++)
        if (joint->child_link == link && joint->parent_link == yoke_link_at(sim, link)->parent)
            break;
    return joint;
}

/* The number of axes between a link and the root. *first is the moving joint nearest the root. */
static size_t count_axes_above(const yoke_client *sim, size_t link, const yoke_joint_info **first)
{
    size_t count = 0;
    for (const yoke_joint_info *joint; (joint = joint_above(sim, link));
         link = joint->parent_link) {
        count += joint->axis_count;
        if (joint->axis_count)
            *first = joint;
    }
    return count;
}

/* Whether two separate limbs reach below everything that is welded to the root. */
static bool has_legs(const struct trial *trial)
{
    const yoke_joint_info *hip = NULL, *first_hip = NULL;
    const yoke_link_info *link;
    double body = INFINITY;
    for (size_t i = 0; (link = yoke_link_at(trial->sim, i)); i++)
        if (count_axes_above(trial->sim, i, &hip) == 0)
            body = fmin(body, yoke_values(&trial->frame, link->pose)[2]);
    for (size_t i = 0; (link = yoke_link_at(trial->sim, i)); i++) {
        if (count_axes_above(trial->sim, i, &hip) < 2 ||
            yoke_values(&trial->frame, link->pose)[2] > body - LEAST_LEG)
            continue;
        if (first_hip && hip != first_hip)
            return true;
        first_hip = hip;
    }
    return false;
}

/* Wheels are the endless joints with "wheel" in their name or their link's, but for casters. Those
 * on the body are taken as driven. One that has another joint above it is steered by that.
 * Returns how many wheels there are of any kind. */
static size_t find_wheels(struct project *project, yoke_client *sim)
{
    struct arena *arena = &project->arena;
    const yoke_joint_info *joint, *first;
    yoke_signal positions;
    const char *path = arena_format(arena, "%s/joints/position", yoke_object_at(sim, 0)->name);
    if (yoke_find(sim, path, &positions) < 0)
        return 0;
    size_t count = 0;
    for (size_t i = 0; (joint = yoke_joint_at(sim, i)); i++) {
        if (joint->axis_count != 1 || *joint->leader ||
            yoke_element_at(sim, positions, joint->first_axis)->upper < ENDLESS)
            continue;
        const char *names =
            arena_format(arena, "%s %s", joint->name, yoke_link_at(sim, joint->child_link)->name);
        count += strcasestr(names, "wheel") != NULL;
        if (!strcasestr(names, "wheel") || strcasestr(names, "caster"))
            continue;
        size_t depth = count_axes_above(sim, joint->child_link, &first);
        if (depth == 1)
            words_add(arena, &project->wheels, arena_text(arena, joint->name));
        else if (depth == 2 && yoke_element_at(sim, positions, first->first_axis)->upper < ENDLESS)
            words_add(arena, &project->steering, arena_text(arena, first->name));
    }
    if (project->wheels.count == 0 || project->wheels.count % 2 != 0)
        project->wheels = project->steering = (struct words){0};
    return count;
}

/* The first claim that has a control in this mode and, unless that is NULL, with this label. */
static const yoke_group_info *find_claim(const struct trial *trial, yoke_control_mode mode,
                                         const char *label)
{
    const yoke_group_info *group;
    for (size_t g = 0; (group = yoke_group_at(trial->sim, g)); g++)
        for (size_t i = 0; i < group->count; i++) {
            const yoke_element_info *control = trial_control(trial, group, i);
            if (control->mode == mode && (!label || strstr(control->label, label)))
                return group;
        }
    return NULL;
}

static bool has_ground(const yoke_client *sim)
{
    const yoke_shape_info *shape;
    for (size_t i = 0; (shape = yoke_shape_at(sim, i)) && shape->link != YOKE_NO_LINK;)
        i++;
    return shape != NULL;
}

static int reset_to(struct trial *trial, const char *keyframe)
{
    char path[512];
    snprintf(path, sizeof path, "%s/keyframe[%s]", yoke_object_at(trial->sim, 0)->name,
             keyframe ? keyframe : "");
    int result = yoke_reset(trial->sim, NULL, &(yoke_override){path, &(double){1}, 1}, !!keyframe);
    yoke_latest(trial->sim, &trial->frame);
    return result;
}

/* The usual names of the pose that an MJCF robot is meant to start in. */
static const char *find_keyframe(struct trial *trial)
{
    static const char *const NAMES[] = {"home", "stand", "standing"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (reset_to(trial, NAMES[i]) == YOKE_OK)
            return NAMES[i];
    return NULL;
}

/* An MJCF actuator's name need not be its joint's, so each is tried to see which joints feel it.
 * One that drives a single joint is replaced by a servo there. The others stay as they are, unless
 * they are all that there is, as in a gripper with one tendon. */
static void sort_actuators(struct project *project, struct trial *trial, const char *object)
{
    struct arena *arena = &project->arena;
    const yoke_group_info *group;
    yoke_signal efforts = {0};
    double *controls = trial_claim(trial, object, &group);
    if (!controls ||
        yoke_find(trial->sim, arena_format(arena, "%s/joints/effort", object), &efforts) != YOKE_OK)
        return;
    size_t axis_count = yoke_size(trial->sim, efforts);
    struct words driven = {0};
    for (size_t i = 0; i < group->count; i++) {
        const yoke_element_info *control = trial_control(trial, group, i);
        if (control->mode != YOKE_ACTUATOR)
            continue;
        double range = control->upper - control->lower, change = isfinite(range) ? range : 1;
        const double *felt[2];
        for (size_t way = 0; way < 2; way++) {
            reset_to(trial, project->keyframe);
            controls[i] += way ? change : -change;
            trial_step(trial, 0);
            felt[way] = ARENA_COPY(arena, yoke_values(&trial->frame, efforts), axis_count);
        }
        size_t moved = 0;
        const char *joint = NULL;
        for (size_t a = 0; a < axis_count; a++) {
            if (felt[0][a] == felt[1][a])
                continue;
            moved++;
            joint = arena_text(arena, yoke_label(trial->sim, efforts, a));
            if (!words_contain(driven, joint))
                words_add(arena, &driven, joint);
        }
        if (moved != 1)
            words_add(arena, &project->actuators, arena_text(arena, control->label));
        else if (!words_contain(project->servos, joint))
            words_add(arena, &project->servos, joint);
    }
    if (project->servos.count == 0 && driven.count > 0) {
        project->servos = driven;
        project->actuators.count = 0;
    }
}

static void survey_mjcf(struct project *project, struct trial *trial, const char *object)
{
    /* In a file with a floor, the root is the world, and the object's pose is its free robot's. */
    const yoke_link_info *root = yoke_link_at(trial->sim, yoke_object_at(trial->sim, 0)->root_link);
    for (size_t i = 0; i < 7; i++)
        project->is_free |= trial_pose(trial)[i] != yoke_values(&trial->frame, root->pose)[i];
    if (!project->keyframe)
        project->keyframe = find_keyframe(trial);
    sort_actuators(project, trial, object);
    if (project->is_free && project->servos.count == 0)
        project->kind = ROBOT_ROTORS;
}

static void survey(struct project *project, struct trial *trial)
{
    struct arena *arena = &project->arena;
    const yoke_object_info *object = yoke_object_at(trial->sim, 0);
    const yoke_group_info *drive = find_claim(trial, YOKE_VELOCITY, "heartbeat");
    project->is_mjcf = find_claim(trial, YOKE_ACTUATOR, NULL) != NULL;
    project->is_free = !strcmp(object->base, "free");
    project->has_ground = has_ground(trial->sim);
    project->claim = ROBOT;
    if (project->is_mjcf) {
        survey_mjcf(project, trial, arena_text(arena, object->name));
        return;
    }
    bool has_rotors = project->is_free && find_claim(trial, YOKE_ROTOR, NULL);
    size_t wheel_count =
        project->is_free && !has_rotors && !drive ? find_wheels(project, trial->sim) : 0;
    if (has_rotors) {
        project->kind = ROBOT_ROTORS;
    } else if (project->is_free && (drive || project->wheels.count)) {
        project->kind = ROBOT_WHEELS;
        project->claim =
            arena_format(arena, ROBOT "%s", drive ? drive->name + strlen(object->name) : "/drive");
    } else if (object->urdf && !project->base) { /* URDF does not say whether a base is fixed */
        project->is_free = project->has_ground = project->is_free && has_legs(trial);
        project->lacks_drive = !project->is_free && wheel_count > 2;
    }
    if (object->urdf)
        project->base = project->is_free ? "free" : "fixed";
    project->has_ground &= project->is_free;
    project->height = project->is_free ? trial_pose(trial)[2] : 0;
}

int survey_model(struct project *project)
{
    struct trial trial;
    struct place place = {.file = project->model};
    int status = trial_of_model(project, &trial);
    if (status != 0)
        return status;
    if (yoke_object_at(trial.sim, 1))
        status = report_exit(EXIT_BAD_INPUT, &project->report, place,
                             "this holds several objects; name the model file of one robot");
    else if (!yoke_group_at(trial.sim, 0))
        status = report_exit(EXIT_BAD_INPUT, &project->report, place,
                             "this has nothing to control; name a robot with joints that move, "
                             "and in MJCF with actuators");
    else
        survey(project, &trial);
    trial_end(&trial);
    return status;
}
