/* yoke_move_joints: giving joints tracks to follow, and giving them back to their controls. */
#include "kernel/commands/request.h"
#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/actuators/trajectories.h"
#include "shm/base/number.h"

/* One joint's part of the command. */
struct path {
    const char *name;
    size_t object, axis;
    const struct waypoint *points;
    size_t count;
};

/* `owners` are the running instance's, or a draft's. */
static struct device_context tracks_of(const struct scene *scene, struct owner *owners,
                                       size_t object)
{
    return device_context_of(scene, owners, object, trajectories_index(&scene->objects[object]));
}

static struct track *find_track(const struct device_context *context, size_t axis)
{
    FOR_EACH_TRACK (track, context->state)
        if ((size_t)track->axis == axis)
            return track;
    return NULL;
}

static void end_track(const struct device_context *context, struct track *track)
{
    struct device_state *state = context->state;
    double *first = (double *)track, *rest = first + track_numbers(track);
    if (track->borrowed != 0)
        servos_in(context->motors)[(size_t)track->axis].commanded = NAN;
    memmove(first, rest, (size_t)(state->numbers + state->count - rest) * sizeof *first);
    state->count -= (size_t)(rest - first);
}

static int check_points(struct request *request, const struct path *path)
{
    for (size_t i = 0; i < path->count; i++) {
        struct waypoint point = path->points[i];
        double given[] = {point.time, point.position, isnan(point.velocity) ? 0 : point.velocity,
                          isnan(point.acceleration) ? 0 : point.acceleration};
        if (check_finite(request, path->name, given, COUNT_OF(given)) < 0)
            return -1;
        if (i ? point.time < path->points[i - 1].time + 1e-10 : point.time < 0)
            return refuse(request, "point %zu of '%s' is at %s s; expected times that rise from 0",
                          i, path->name, NUMBER(point.time));
    }
    return 0;
}

static int check_claims(struct request *request, const struct path *path)
{
    const struct scene *scene = request->instance->scene;
    const struct model *model = &scene->world.models[path->object];
    const struct requester *asker = &request->requester;
    for (size_t i = 0; i < scene->objects[path->object].control_count; i++) {
        const char *holder =
            asker->control_holder &&
                    control_moves_axis(model, &scene->objects[path->object], i, path->axis)
                ? asker->control_holder(asker->context, model->name, i)
                : NULL;
        if (holder) {
            request->error = YOKE_ERROR_BUSY;
            return refuse(request, "'%s' is claimed by %s", path->name, holder);
        }
    }
    return 0;
}

static int read_path(struct request *request, const yoke_override *item, struct path *path)
{
    const struct scene *scene = request->instance->scene;
    const char *joint;
    *path = (struct path){item->path, .points = (const void *)item->values,
                          .count = item->count / WAYPOINT_NUMBERS};
    if (find_object(request, &scene->world, item->path, &joint, &path->object) < 0)
        return -1;
    const struct model *model = &scene->world.models[path->object];
    path->axis = model_find_axis(model, joint ? joint : "", NOWHERE, &request->report);
    if (path->axis == NONE)
        return -1;
    if (trajectories_index(&scene->objects[path->object]) == NONE)
        return refuse(request, "'%s' was made without joints, so it has no motors", model->name);
    if (model->axes[path->axis].leader != NONE)
        return refuse(request, "'%s' is a mimic joint; move '%s' instead", item->path,
                      model->axes[model->axes[path->axis].leader].name);
    if (item->count % WAYPOINT_NUMBERS)
        return refuse(request,
                      "'%s' has %zu values; expected a time, a position, a velocity and an "
                      "acceleration for each point",
                      item->path, item->count);
    return check_points(request, path) < 0 ? -1 : check_claims(request, path);
}

static bool is_servo(const struct motor *motor)
{
    return motor->mode == YOKE_POSITION || motor->mode == YOKE_VELOCITY ||
           motor->mode == YOKE_PRESCRIBED;
}

/* Whether the engine must be given another damping for the joint, which takes a draft. */
static bool changes_motor(const struct request *request, const struct path *path)
{
    const struct instance *instance = request->instance;
    struct device_context context = tracks_of(instance->scene, instance->owners, path->object);
    const struct track *track = find_track(&context, path->axis);
    if (!path->count)
        return track && track->borrowed != 0;
    return isnan(servos_in(context.motors)[path->axis].commanded) !=
           is_servo(&context.object->motors[path->axis]);
}

/* Leaves the joint's control at a value that suits the end of the path. */
static void set_input(const struct device_context *context, const struct path *path)
{
    const struct motor *motor = &context->object->motors[path->axis];
    const struct axis *axis = &context->model->axes[path->axis];
    double end = clamp(path->points[path->count - 1].position, axis->lower, axis->upper);
    struct servo *servo = &servos_in(context->motors)[path->axis];
    servo->commanded = is_servo(motor) ? NAN : 0;
    yoke_control_mode mode = motor->control == NONE
                                 ? YOKE_NOT_A_CONTROL
                                 : context->object->controls[motor->control].mode;
    if (mode == YOKE_NOT_A_CONTROL)
        servo->held = end;
    else if (mode != YOKE_EVENT)
        context->controls[motor->control] =
            mode == YOKE_POSITION || mode == YOKE_PRESCRIBED ? end : 0;
}

static void replace_track(struct request *request, const struct device_context *context,
                          const struct path *path, struct arena *arena)
{
    const struct instance *instance = request->instance;
    const struct model_state *motion = &instance->motions[path->object];
    double step = (double)instance->state->step, now = step * instance->scene->world.step_size;
    struct waypoint start = {now, motion->positions[path->axis], motion->velocities[path->axis], 0};
    answer_with(request, "start", &start, WAYPOINT_NUMBERS);
    struct track *track = find_track(context, path->axis);
    if (track)
        end_track(context, track);
    if (!path->count)
        return;
    set_input(context, path);
    struct track head = {(double)path->axis,
                         !is_servo(&context->object->motors[path->axis]),
                         track_inputs(context, path->axis),
                         setting(request, 1),
                         step,
                         (double)path->count,
                         start};
    size_t at = context->state->count;
    device_state_resize(context->state, at + track_numbers(&head), arena);
    *(track = (void *)(context->state->numbers + at)) = head;
    for (size_t i = 0; i < path->count; i++) {
        track->points[i] = path->points[i];
        track->points[i].time += isnan(setting(request, 0)) ? now : setting(request, 0);
    }
}

int verb_move_joints(struct request *request)
{
    struct instance *instance = request->instance;
    double start = setting(request, 0), max_effort = setting(request, 1);
    if (fabs(start) > LARGEST_VALUE || !(max_effort >= 0 && max_effort <= LARGEST_VALUE))
        return refuse(request,
                      "the start is %s and the effort %s; expected a time or NaN, and 0 or more",
                      NUMBER(start), NUMBER(max_effort));
    size_t count = request->count - 1;
    struct path *paths = ARENA_NEW(&request->arena, struct path, count);
    bool needs_draft = false;
    for (size_t i = 0; i < count; i++) {
        if (read_path(request, &request->items[i + 1], &paths[i]) < 0)
            return -1;
        needs_draft |= changes_motor(request, &paths[i]);
    }
    struct draft *next = needs_draft ? present_draft(request) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct device_context context =
            tracks_of(instance->scene, next ? next->owners : instance->owners, paths[i].object);
        replace_track(request, &context, &paths[i], next ? &next->arena : &instance->arena);
    }
    instance->may_have_tracks = true;
    return next ? commit_draft(request, next, 0) : 0;
}

/* The first track whose joint has been given a new input, or NULL. */
static struct track *find_overruled(const struct device_context *context)
{
    FOR_EACH_TRACK (track, context->state)
        if (track_inputs(context, (size_t)track->axis) != track->inputs)
            return track;
    return NULL;
}

void end_overruled_tracks(struct batch *batch, struct instance *instance)
{
    const struct scene *scene = instance->scene;
    struct request request = {.batch = batch, .instance = instance};
    struct draft *next = NULL;
    instance->may_have_tracks = false;
    for (size_t i = 0; i < scene->world.model_count; i++) {
        if (trajectories_index(&scene->objects[i]) == NONE)
            continue;
        struct device_context context = tracks_of(scene, next ? next->owners : instance->owners, i);
        for (struct track *track; (track = find_overruled(&context));) {
            if (track->borrowed != 0 && !next) {
                next = present_draft(&request);
                context = tracks_of(scene, next->owners, i);
            } else {
                end_track(&context, track);
            }
        }
        instance->may_have_tracks |= context.state->count > 0;
    }
    if (next && commit_draft(&request, next, 0) < 0) {
        report_keep(&instance->fault, NOWHERE, "%s", request.report.error);
        instance->faulted = true;
    }
    arena_free(&request.arena);
}
