#include "adapters/lib/ros/moves.h"

#include <string.h>
#include <unistd.h>

#include "adapters/lib/ros/inputs.h"
#include "adapters/lib/ros/topics/topics.h"
#include "shm/base/text.h"

/* The ring has the frames of a few times this, at the usual step and in real time. */
#define WATCH_PERIOD_NS (10 * MILLISECOND)

#define ROBOT_HAS_LEFT "the robot has left the world, or has other joints"

struct moves {
    struct move *first;
    struct table files;  /* the controllers in each file that has been read, by its path */
    yoke_client *reader; /* read-only, so that looking at a frame tells the kernel nothing */
};

static struct moves *moves_of(const struct ros_node *node)
{
    return ros_module_state(node, &ros_moves_module);
}

static void move_free(struct move *move)
{
    arena_free(&(struct arena){move->arena.newest});
}

static void cancel(struct ros_node *node, struct ros_goal *goal)
{
    move_end(node, goal->context, true, GOAL_CANCELED, 0, "");
}

struct move *move_new(const struct controller *controller, struct ros_goal *goal)
{
    struct arena arena = {0};
    struct move *move = ARENA_NEW(&arena, struct move, 1);
    *move = (struct move){.controller = *controller, .goal = goal, .start = NAN};
    move->controller.name = arena_text(&arena, controller->name);
    move->controller.object = arena_text(&arena, controller->object);
    move->arena = arena;
    if (goal) {
        goal->cancel = cancel;
        goal->context = move;
    }
    return move;
}

/* All zero if there is none. ros_signal would leave its path in the node's arena at each call. */
static yoke_signal find_signal(const struct ros_node *node, struct move *move, const char *rest)
{
    const yoke_signal_info *info = table_get(
        &node->signals_by_path, arena_format(&move->arena, "%s/%s", move->controller.object, rest));
    return info ? info->signal : (yoke_signal){0};
}

static const struct moved_joint *find_joint(const struct move *move, const char *name)
{
    for (size_t i = 0; i < move->count; i++)
        if (!strcmp(move->joints[i].name, name))
            return &move->joints[i];
    return NULL;
}

/* Reads the joints from a frame. False if it has been overwritten. */
static bool read_joints(struct move *move, const yoke_frame *frame)
{
    for (struct moved_joint *joint = move->joints; joint < move->joints + move->count; joint++) {
        double velocity = yoke_values(frame, move->velocity)[joint->axis];
        if (frame->time > move->time)
            joint->actual[ACCELERATIONS] =
                (velocity - joint->actual[VELOCITIES]) / (frame->time - move->time);
        joint->actual[VELOCITIES] = velocity;
        joint->actual[POSITIONS] = yoke_values(frame, move->position)[joint->axis];
        joint->effort = yoke_values(frame, move->effort)[joint->axis];
    }
    move->time = frame->time;
    return yoke_intact(frame);
}

static int read_latest(struct ros_node *node, struct move *move, struct report *report)
{
    struct moves *moves = moves_of(node);
    if (!moves->reader && yoke_open(node->simulation, &moves->reader) < 0)
        return report_error(report, NOWHERE, "%s", yoke_error());
    yoke_frame frame;
    do {
        if (yoke_latest(moves->reader, &frame) < 0)
            return report_error(report, NOWHERE, "%s", yoke_error());
    } while (!read_joints(move, &frame));
    move->epoch = frame.epoch;
    move->frame = frame.number;
    return 0;
}

struct moved_joint *move_add_joint(struct ros_node *node, struct move *move, const char *name,
                                   struct report *report)
{
    const struct controller *controller = &move->controller;
    const yoke_joint_info *info = ros_joint(node, controller->object, name);
    if (!move->count) {
        move->position = find_signal(node, move, "joints/position");
        move->velocity = find_signal(node, move, "joints/velocity");
        move->effort = find_signal(node, move, "joints/effort");
        move->control = find_signal(node, move, "control");
    }
    if (!info || (controller->joints.count && !words_contain(controller->joints, name))) {
        struct hint hint = {.wrong = name};
        for (size_t i = 0; i < controller->joints.count; i++)
            hint_offer(&hint, controller->joints.items[i]);
        for (size_t i = 0; !controller->joints.count && i < yoke_size(node->client, move->position);
             i++)
            hint_offer(&hint, yoke_label(node->client, move->position, i));
        report_keep(report, NOWHERE, "it has no joint '%.80s'; %s", name, hint_text(&hint));
        return NULL;
    }
    if (find_joint(move, name)) {
        report_keep(report, NOWHERE, "the joint '%s' is named twice; name it once", name);
        return NULL;
    }
    bool has_controls = memcmp(&move->control, &(yoke_signal){0}, sizeof move->control) != 0;
    *ARENA_APPEND(&move->arena, move->joints, move->count) =
        (struct moved_joint){arena_text(&move->arena, name), info->first_axis,
                             has_controls ? yoke_index(node->client, move->control, name) : -1,
                             .points = ARENA_NEW(&move->arena, struct waypoint, move->point_count)};
    return read_latest(node, move, report) < 0 ? NULL : &move->joints[move->count - 1];
}

/* If this node has claimed the object's controls, only the claimant may move its joints. Its drafts
 * must then take the values that the kernel has set, or its next commit would undo the move. */
static int command(struct ros_node *node, struct move *move, const yoke_override *paths,
                   size_t count, double max_effort, struct waypoint *began)
{
    const struct object_controls *controls = node->controls;
    while (controls &&
           (!controls->client || strcmp(controls->object, move->controller.object) != 0))
        controls = controls->next;
    yoke_client *client = controls ? controls->client : node->client;
    int result = YOKE_RESET;
    for (int tries = 0; result == YOKE_RESET && tries < 3; tries++)
        result = yoke_move_joints(client, paths, count, move->start, max_effort, (double *)began);
    for (struct moved_joint *joint = move->joints; joint < move->joints + move->count; joint++) {
        if (result < 0 || joint->control < 0 || (!move->goal && !controls))
            continue;
        const char *path =
            arena_format(&move->arena, "%s/control[%s]", move->controller.object, joint->name);
        result = yoke_get(client, path, &joint->input, 1);
        if (controls && (size_t)joint->control < controls->count &&
            controls->drafts[joint->control])
            *controls->drafts[joint->control] = joint->input;
    }
    return result;
}

static yoke_override path_of(struct move *move, const struct moved_joint *joint, size_t count)
{
    return (yoke_override){
        arena_format(&move->arena, "%s/%s", move->controller.object, joint->name),
        (const double *)joint->points, count * WAYPOINT_NUMBERS};
}

/* Stops the move's joints where they are, but for those of `successor`, which may be NULL. */
static void halt(struct ros_node *node, struct move *move, const struct move *successor)
{
    yoke_override *paths = ARENA_NEW(&move->arena, yoke_override, move->count);
    size_t count = 0;
    uint64_t epoch = move->epoch;
    if (read_latest(node, move, &(struct report){0}) < 0 || move->epoch != epoch)
        return;
    move->start = NAN;
    for (struct moved_joint *joint = move->joints; joint < move->joints + move->count; joint++) {
        *joint->points = (struct waypoint){0, joint->actual[POSITIONS], NAN, NAN};
        if (!successor || !find_joint(successor, joint->name))
            paths[count++] = path_of(move, joint, 1);
    }
    if (count)
        command(node, move, paths, count, 0, NULL);
}

void move_end(struct ros_node *node, struct move *move, bool halts, enum ros_goal_state state,
              int code, const char *reason)
{
    if (halts)
        halt(node, move, NULL);
    ros_live_publish_latest(node); /* MoveIt plans its next motion from the last /joint_states */
    if (move->goal)                /* or that has found its robot gone, and ended it */
        move->end(node, move, state, code, reason);
    move->goal = NULL;
}

static void pre_empt(struct ros_node *node, const struct move *successor)
{
    for (struct move *move = moves_of(node)->first; move; move = move->next) {
        bool shares = false;
        for (size_t i = 0; move->goal && i < move->count; i++)
            shares |= find_joint(successor, move->joints[i].name) != NULL;
        if (!shares || strcmp(move->controller.object, successor->controller.object) != 0)
            continue;
        halt(node, move, successor);
        move_end(node, move, false, GOAL_ABORTED, ROS_INVALID_GOAL, "a newer goal took its place");
    }
}

int move_start(struct ros_node *node, struct move *move, double max_effort, int status,
               struct report *report)
{
    yoke_override *paths = ARENA_NEW(&move->arena, yoke_override, move->count);
    struct waypoint *began = ARENA_NEW(&move->arena, struct waypoint, move->count);
    for (size_t i = 0; i < move->count; i++)
        paths[i] = path_of(move, &move->joints[i], move->point_count);
    if (status == 0 && command(node, move, paths, move->count, max_effort, began) < 0)
        status = report_error(report, NOWHERE, "%s", yoke_error());
    if (status == 0)
        pre_empt(node, move);
    if (status < 0 || !move->goal) {
        move_free(move);
        return status;
    }
    move->start = isnan(move->start) ? began->time : move->start;
    move->moving_until = began->time;
    for (size_t i = 0; i < move->count; i++) {
        move->joints[i].start = began[i];
        for (size_t k = 0; k < move->point_count; k++)
            move->joints[i].points[k].time += move->start;
    }
    move->next = moves_of(node)->first;
    moves_of(node)->first = move;
    poller_wake_at(node->poller, 0);
    return 0;
}

/* Why the kernel no longer follows the move's paths, or NULL. */
static const char *find_interruption(const struct move *move, const yoke_frame *frame)
{
    if (frame->epoch != move->epoch)
        return "the simulation was reset";
    for (const struct moved_joint *joint = move->joints; joint < move->joints + move->count;
         joint++) {
        if (isnan(yoke_values(frame, move->position)[joint->axis]))
            return ROBOT_HAS_LEFT;
        if (joint->control >= 0 && frame->time > joint->start.time &&
            yoke_values(frame, move->control)[joint->control] != joint->input)
            return "another command has taken a joint over";
    }
    return NULL;
}

/* Watches each frame since the last that the ring still has. */
static void watch(struct ros_node *node, struct move *move, const yoke_frame *newest)
{
    yoke_client *reader = moves_of(node)->reader;
    uint64_t kept = yoke_world(reader)->history;
    if (newest->number > move->frame + kept)
        move->frame = newest->number - kept;
    for (yoke_frame frame; move->goal && move->frame < newest->number;) {
        if (yoke_recall(reader, ++move->frame, &frame) < 0)
            continue;
        const char *interruption = find_interruption(move, &frame);
        if (interruption && yoke_intact(&frame)) {
            move_end(node, move, false, GOAL_ABORTED, ROS_INVALID_GOAL, interruption);
        } else if (read_joints(move, &frame) && frame.time > move->joints->start.time) {
            bool is_due =
                frame.step / node->period_steps > move->fed_back_step / node->period_steps;
            move->fed_back_step = frame.step;
            move->watch(node, move, is_due);
        }
    }
    if (move->goal && yoke_status(reader)->state == YOKE_FAULTED)
        move_end(node, move, false, GOAL_ABORTED, ROS_INVALID_GOAL, "the simulation has diverged");
}

static void poll_moves(struct ros_node *node, void *state)
{
    struct moves *moves = state;
    yoke_frame newest;
    if (!moves->first || yoke_latest(moves->reader, &newest) < 0)
        return;
    for (struct move **link = &moves->first, *move; (move = *link);) {
        watch(node, move, &newest);
        if (move->goal) {
            link = &move->next;
            poller_wake_at(node->poller, clock_now() + WATCH_PERIOD_NS);
        } else {
            *link = move->next;
            move_free(move);
        }
    }
}

/* Each file is read once. One that a model names may be for other controllers, such as a drive's.
 */
static void add_file(struct ros_node *node, struct controllers *list, const char *path,
                     bool is_of_model)
{
    struct table *files = &moves_of(node)->files;
    struct controllers *read = table_get(files, path);
    if (!read) {
        struct report own = {0}, *report = is_of_model ? &own : &node->report;
        read = ARENA_NEW(&node->lasting, struct controllers, 1);
        table_put(files, path, read, &node->lasting);
        int result = controllers_read(read, path, &node->lasting, report);
        if (result < 0 && is_of_model)
            ros_warn(node, "%s", report->error);
        if (result == 0 && !is_of_model && !read->count)
            report_keep(report, (struct place){path, 0},
                        "it has no trajectory or gripper controller with joints; expected the "
                        "controllers' YAML of ros2_control or MoveIt");
    }
    for (size_t i = 0; i < read->count; i++)
        *ARENA_APPEND(&node->arena, list->items, list->count) = read->items[i];
}

/* A file that a scene names is looked for beside the scene first. */
static const char *beside_scene(struct ros_node *node, const char *file)
{
    const char *scene = options_place("controllers", file).file;
    const char *slash = scene && *file != '/' ? strrchr(scene, '/') : NULL;
    const char *beside =
        slash ? arena_format(&node->arena, "%.*s/%s", (int)(slash - scene), scene, file) : file;
    return access(beside, F_OK) == 0 ? beside : file;
}

static struct controllers listed_for(struct ros_node *node, const yoke_object_info *object)
{
    struct controllers list = {0};
    const struct words *files = &node->settings->controllers;
    for (size_t i = 0; i < files->count; i++)
        add_file(node, &list, beside_scene(node, files->items[i]), false);
    char *rest = arena_text(&node->arena, object ? object->controller_files : "");
    for (const char *path; (path = strsep(&rest, "\n")) && *path;)
        add_file(node, &list, path, true);
    return list;
}

static int reject(struct ros_node *node, const struct ros_action *action, struct ros_goal *goal,
                  const void *message, struct report *report)
{
    (void)node, (void)action, (void)goal, (void)message;
    return report_error(report, NOWHERE, ROBOT_HAS_LEFT);
}

/* Ends the goals of robots that have left. On DDS a result is lost if its action closes at once, so
 * that stays until the world next changes. */
static void end_orphans(struct ros_node *node, const struct moves *moves)
{
    for (struct move *move = moves->first; move; move = move->next) {
        if (!move->goal || ros_joint(node, move->controller.object, move->joints->name))
            continue;
        const char *name = arena_text(&node->arena, move->goal->action);
        if (!node->transport->actions)
            ros_add_action(node, (struct ros_action){name, move->goal->type, .start = reject});
        move->end(node, move, GOAL_ABORTED, ROS_INVALID_GOAL, ROBOT_HAS_LEFT);
        move->goal = NULL;
    }
}

static void advertise(struct ros_node *node, void *state)
{
    if (!node->transport->serve)
        return;
    listed_for(node, NULL); /* a wrong file is an error even before there is a robot */
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(node->client, i)); i++) {
        if (!object->joint_count || ros_is_managed(node, object))
            continue;
        struct controllers list =
            controllers_for(node, object, listed_for(node, object), node->names.is_robot[i]);
        for (struct controller *each = list.items; list.count--; each++) {
            const char *action = arena_format(&node->arena, "%s%s%s", each->name,
                                              *each->action ? "/" : "", each->action);
            (each->type == &ros_follow_action ? trajectories_offer : grippers_offer)(
                node, each, ros_topic_name(node, object->name, action));
        }
    }
    end_orphans(node, state);
}

static void close_moves(struct ros_node *node, void *state)
{
    (void)node;
    struct moves *moves = state;
    for (struct move *move; (move = moves->first); move_free(move))
        moves->first = move->next;
    yoke_detach(moves->reader);
}

const struct ros_module ros_moves_module = {sizeof(struct moves), advertise, poll_moves,
                                            close_moves};
