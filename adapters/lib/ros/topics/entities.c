/* simulation_interfaces: finding, moving and deleting entities, which are the objects. */
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/lib/ros/topics/simulation.h"
#include "shm/base/text.h"

const yoke_object_info *entity_find(const yoke_client *client, const char *name)
{
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(client, i)); i++)
        if (!strcmp(object->name, name))
            break;
    return object;
}

static struct ros_outcome not_found(struct simulation_call *call, const char *name)
{
    struct hint hint = {.wrong = name};
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(call->client, i)); i++)
        hint_offer(&hint, object->name);
    return FAILURE(call, RESULT_NOT_FOUND, "there is no entity '%.80s'; %s", name,
                   hint_text(&hint));
}

/* Of "OBJECT" or "OBJECT/LINK". Returns a yoke_result. */
static int read_motion(yoke_client *client, const yoke_frame *frame, const char *link,
                       struct motion *motion)
{
    double pose[7], twist[6];
    int result = yoke_get_pose(client, frame, link, YOKE_IN_WORLD, NULL, pose);
    if (result >= 0 &&
        (result = yoke_get_twist(client, frame, link, YOKE_IN_WORLD, NULL, twist)) >= 0)
        *motion = (struct motion){pose_at(pose), {vec3_load(twist), vec3_load(twist + 3)}};
    return result;
}

/* The acceleration is the mean over the last step. Returns a yoke_result, or YOKE_RESET if the
 * frame has been overwritten. */
static int read_state(struct simulation_call *call, const yoke_frame *frame, const char *name,
                      struct ros_entity_state *state)
{
    struct motion now, before;
    int result = read_motion(call->client, frame, name, &now);
    if (result < 0)
        return result;
    *state = (struct ros_entity_state){
        {0, ros_time_of(nanoseconds_of(frame->time) + call->offset_ns), WORLD_FRAME},
        now.pose,
        .twist = now.twist};
    yoke_frame last;
    if (yoke_recall(call->client, frame->number - 1, &last) >= 0 && last.epoch == frame->epoch &&
        last.step + 1 == frame->step && read_motion(call->client, &last, name, &before) >= 0 &&
        yoke_intact(&last))
        state->acceleration = screw_add((struct screw){0}, screw_add(now.twist, before.twist, -1),
                                        1 / (frame->time - last.time));
    return yoke_intact(frame) ? YOKE_OK : YOKE_RESET;
}

/* All from one frame. */
static struct ros_outcome read_states(struct simulation_call *call, const char *const *names,
                                      size_t count, struct ros_entity_state *states)
{
    enum { TRIES = 100 };
    int result = YOKE_RESET;
    for (int tries = 0; result == YOKE_RESET && tries < TRIES; tries++) {
        yoke_frame frame;
        result = yoke_latest(call->client, &frame) < 0 ? YOKE_ERROR_FORMAT : YOKE_OK;
        for (size_t i = 0; result == YOKE_OK && i < count; i++)
            result = read_state(call, &frame, names[i], &states[i]);
    }
    if (result == YOKE_RESET)
        return FAILURE(call, RESULT_FAILED,
                       "the simulation runs too fast to be read; pause it first");
    return outcome_of(call, result, RESULT_FAILED);
}

struct ros_outcome entity_get_state(struct simulation_call *call)
{
    const struct ros_get_entity_request *request = call->request;
    struct ros_get_entity_response *response = call->response;
    return entity_find(call->client, request->entity)
               ? read_states(call, &request->entity, 1, &response->state)
               : not_found(call, request->entity);
}

/* ---- Filters */

static uint8_t category_of(const yoke_client *client, const yoke_object_info *object)
{
    for (size_t i = 0; i < object->joint_count; i++)
        if (yoke_joint_at(client, object->first_joint + i)->axis_count)
            return CATEGORY_ROBOT;
    return strcmp(object->base, "fixed") ? CATEGORY_DYNAMIC : CATEGORY_STATIC;
}

/* From a point in the shape's axes. Any shape but a sphere or a plane counts as its bounding box.
 */
static double distance_to(const yoke_shape_info *shape, struct vec3 from)
{
    if (shape->type == YOKE_SPHERE || shape->type == YOKE_PLANE)
        return shape->type == YOKE_PLANE ? from.z : vec3_norm(from) - shape->size[0] / 2;
    double point[3], gaps[3];
    vec3_store(point, from);
    for (size_t k = 0; k < 3; k++) {
        double high = shape->vertex_count ? -INFINITY : shape->size[k] / 2, low = -high;
        for (size_t i = 0; i < shape->vertex_count; i++) {
            low = fmin(low, shape->vertices[3 * i + k]);
            high = fmax(high, shape->vertices[3 * i + k]);
        }
        gaps[k] = point[k] - clamp(point[k], low, high);
    }
    return vec3_norm(vec3_load(gaps));
}

/* For each object, whether any of its shapes reaches into the sphere. */
static bool *find_overlaps(struct simulation_call *call, struct vec3 center, double radius)
{
    size_t count = 0;
    while (yoke_object_at(call->client, count))
        count++;
    bool *overlaps = ARENA_NEW(&call->arena, bool, count);
    yoke_frame frame;
    const yoke_shape_info *shape;
    for (size_t i = 0; (shape = yoke_shape_at(call->client, i)); i++) {
        const yoke_link_info *link = yoke_link_at(call->client, shape->link);
        if (!link || overlaps[link->object] || yoke_latest(call->client, &frame) < 0)
            continue;
        struct pose pose =
            pose_compose(pose_at(yoke_values(&frame, link->pose)), pose_at(shape->pose));
        overlaps[link->object] =
            distance_to(shape, pose_apply(pose_inverse(pose), center)) <= radius;
    }
    return overlaps;
}

/* regcomp makes a copy of what is repeated for each repeat, so a short text can fill the memory. */
static bool compile_filter(regex_t *pattern, const char *text)
{
    double copies = 1;
    for (const char *at = text; *at; at++)
        copies *= *at == '+' ? 2 : *at == '{' || *at == ',' ? 1 + fabs(strtod(at + 1, NULL)) : 1;
    return strlen(text) <= NAME_BYTES && copies <= 4096 &&
           regcomp(pattern, text, REG_EXTENDED | REG_NOSUB) == 0;
}

struct ros_outcome entities_list(struct simulation_call *call)
{
    const struct ros_entity_filters *filters = call->request;
    const struct vec3 *points = filters->bounds.points.items;
    bool is_bounded = filters->bounds.type != BOUNDS_EMPTY;
    if (filters->tags.tags.count || (is_bounded && filters->bounds.type != BOUNDS_SPHERE))
        return FAILURE(call, RESULT_UNSUPPORTED, "filter by name, by category or by a sphere");
    if (is_bounded && filters->bounds.points.count != 2)
        return FAILURE(call, RESULT_FAILED,
                       "a sphere has two points: its centre, and its radius as x");
    regex_t pattern;
    if (!compile_filter(&pattern, filters->filter))
        return FAILURE(
            call, RESULT_FAILED,
            "the filter is wrong or too large; expected a POSIX extended regular expression");
    const bool *overlaps = is_bounded ? find_overlaps(call, points[0], points[1].x) : NULL;
    struct words names = {0};
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(call->client, i)); i++)
        if (!regexec(&pattern, object->name, 0, NULL, 0) && (!overlaps || overlaps[i]) &&
            (!filters->categories.count ||
             memchr(filters->categories.items, category_of(call->client, object),
                    filters->categories.count)))
            words_add(&call->arena, &names, arena_text(&call->arena, object->name));
    regfree(&pattern);
    ((struct ros_entities_response *)call->response)->entities =
        (struct ros_array){names.items, names.count};
    return SUCCESS;
}

/* Its request is that of entities_list, and its response begins like that one's. */
struct ros_outcome entities_get_states(struct simulation_call *call)
{
    struct ros_get_entities_response *response = call->response;
    struct ros_outcome outcome = entities_list(call);
    size_t count = response->entities.count;
    struct ros_entity_state *states = ARENA_NEW(&call->arena, struct ros_entity_state, count);
    response->states = (struct ros_array){states, count};
    return outcome.result == RESULT_OK ? read_states(call, response->entities.items, count, states)
                                       : outcome;
}

/* ---- Placing */

/* A frame is the world, an entity, or a link as /tf has it: with its object's name, or without. */
static struct ros_outcome find_frame(struct simulation_call *call, const char *name,
                                     struct motion *frame)
{
    yoke_client *client = call->client;
    *frame = (struct motion){.pose = POSE_IDENTITY};
    name += *name == '/';
    if (!*name || !strcmp(name, WORLD_FRAME))
        return SUCCESS;
    const yoke_link_info *link;
    for (size_t i = 0; !entity_find(client, name) && (link = yoke_link_at(client, i)); i++)
        if (!strcmp(link->name, name))
            name = arena_format(&call->arena, "%s/%s", yoke_object_at(client, link->object)->name,
                                name);
    yoke_frame latest;
    if (yoke_latest(client, &latest) < 0 || read_motion(client, &latest, name, frame) < 0)
        return FAILURE(call, RESULT_NOT_FOUND,
                       "the frame '%.80s' is not the world, an entity or a link: %s", name,
                       yoke_error());
    return SUCCESS;
}

struct ros_outcome entity_place(struct simulation_call *call, const char *frame_id,
                                struct pose *pose, struct motion *frame, uint8_t invalid)
{
    double length = quat_norm(pose->rotation);
    if (!(length > 1e-6 && length < 1e6 && vec3_norm(pose->position) < 1e9))
        return FAILURE(call, invalid,
                       "the pose is wrong; expected a finite position and a unit quaternion");
    struct ros_outcome outcome = find_frame(call, frame_id, frame);
    *pose =
        pose_compose(frame->pose, (struct pose){pose->position, quat_normalize(pose->rotation)});
    return outcome;
}

struct ros_outcome entity_set_state(struct simulation_call *call)
{
    const struct ros_set_entity_request *request = call->request;
    const yoke_object_info *object = entity_find(call->client, request->entity);
    struct ros_entity_state state = request->state;
    struct motion frame;
    if (!object)
        return not_found(call, request->entity);
    struct ros_outcome outcome =
        entity_place(call, state.header.frame_id, &state.pose, &frame, SET_ENTITY_INVALID_POSE);
    if (outcome.result != RESULT_OK)
        return outcome;
    bool is_free = !strcmp(object->base, "free");
    double speed = vec3_norm(state.twist.linear) + vec3_norm(state.twist.angular);
    double push = vec3_norm(state.acceleration.linear) + vec3_norm(state.acceleration.angular);
    if (!(speed < 1e9) || (!is_free && speed + push != 0))
        return FAILURE(call, RESULT_FAILED,
                       "the base of '%s' is %s, and cannot have that twist or acceleration",
                       object->name, object->base);
    struct screw carried = {
        twist_at(frame.twist, vec3_sub(state.pose.position, frame.pose.position)),
        frame.twist.angular};
    struct screw twist = screw_add(carried, screw_rotate(frame.pose.rotation, state.twist), 1);
    /* No step may come between the two commands. */
    const yoke_status_info *status = yoke_status(call->client);
    bool runs = is_free && (status->state == YOKE_RUNNING || status->state == YOKE_WAITING) &&
                !status->pending_steps && yoke_pause(call->client) >= 0;
    int result = yoke_set_pose(call->client, request->entity, YOKE_IN_WORLD,
                               (const double *)&state.pose, YOKE_WELDED);
    if (result >= 0 && is_free)
        result = yoke_set_twist(call->client, request->entity, YOKE_IN_WORLD,
                                (const double *)&twist, YOKE_WELDED);
    outcome = outcome_of(call, result, RESULT_FAILED);
    if (runs)
        yoke_resume(call->client);
    return outcome;
}

struct ros_outcome entity_delete(struct simulation_call *call)
{
    const char *name = ((const struct ros_delete_request *)call->request)->entity;
    return entity_find(call->client, name)
               ? outcome_of(call, yoke_remove(call->client, name), RESULT_FAILED)
               : not_found(call, name);
}
