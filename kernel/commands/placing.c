/* Setting the state of links, joints and whole objects. */
#include "kernel/commands/request.h"
#include "kernel/devices/actuators/motors.h"
#include "kernel/devices/actuators/native_actuators.h"
#include "kernel/devices/actuators/prescribed_base.h"
#include "kernel/devices/filters/filters.h"
#include "kernel/devices/forces/pushes.h"
#include "kernel/model/mounting.h"
#include "kernel/model/native.h"
#include "kernel/sim/inverse_kinematics.h"
#include "shm/base/number.h"

/* A limit may yield a little, so a state that was read from a frame may lie this far beyond one. */
#define LIMIT_SLACK 0.01

int check_not_mounted(struct request *request, const struct model *model)
{
    if (!model->mounting.parent)
        return 0;
    return refuse(request, "'%s' is mounted on '%s', and moves only with it", model->name,
                  model->mounting.parent);
}

/* What a filter still holds for a prescribed base or a mocap body would pull it back. */
static void restart_pose_filters(const struct object *object, struct owner *owner)
{
    for (size_t i = 0; i < object->device_count; i++) {
        const struct device *filter = &object->devices[i];
        if (filter->type != &control_filter_device)
            continue;
        const struct control *control = &object->controls[filter->first_control];
        if (control->mode == YOKE_PRESCRIBED && control->axis == NONE)
            memset(owner->devices[i].numbers, 0, owner->devices[i].count * sizeof(double));
    }
}

void object_moved(struct draft *next, size_t object)
{
    const struct model *model = &next->scene.world.models[object];
    struct owner *owner = &next->owners[object];
    owner->engine_state.count = 0;
    restart_pose_filters(&next->scene.objects[object], owner);
    if (model->native) {
        size_t first = first_mocap_control(&next->scene.objects[object]);
        mocap_hold(model, owner->controls + first);
        mocap_hold(model, owner->applied + first);
    }
    if (model->base != BASE_PRESCRIBED)
        return;
    size_t first = next->scene.objects[object].devices[BASE_DEVICE].first_control;
    struct base_move *move = (struct base_move *)owner->devices[BASE_DEVICE].numbers;
    double *places[] = {owner->controls + first, owner->applied + first, move->controls};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        memcpy(places[i], &model->pose, sizeof model->pose);
    move->steps_left = 0;
}

/* A servo with no control of its own would pull its joint straight back. */
static void joints_moved(struct draft *next, size_t object, const struct axis *before)
{
    const struct model *model = &next->scene.world.models[object];
    next->owners[object].engine_state.count = 0;
    for (size_t i = 0; i < model->axis_count; i++)
        if (model->axes[i].position != before[i].position)
            servos_in(&next->owners[object].devices[MOTORS_DEVICE])[i].held =
                model->axes[i].position;
}

static const struct axis *axes_now(struct request *request, const struct model *model)
{
    return arena_copy(&request->arena, model->axes, model->axis_count, sizeof *model->axes);
}

int pose_load(struct request *request, const char *what, const double *values, struct pose *pose)
{
    struct quat rotation = quat_load(values + 3);
    if (quat_norm(rotation) < 1e-6)
        return refuse(request, "'%s' has a quaternion of length %s; expected x y z qw qx qy qz",
                      what, NUMBER(quat_norm(rotation)));
    *pose = (struct pose){vec3_load(values), quat_normalize(rotation)};
    return 0;
}

/* Positions that moved need velocities that fit them too. */
static int close_loops(struct request *request, struct draft *next, size_t object, bool positions,
                       const bool *locked)
{
    const struct world *world = &next->scene.world;
    const struct model *model = &world->models[object];
    struct ik_problem problem = {
        .velocities = !positions, .link = NONE, .still_link = model->order[0], .locked = locked};
    if (model->weld_count && !ik_solve(world, object, &problem))
        return refuse(request, "the loops of '%s' cannot be closed that way", model->name);
    return positions ? close_loops(request, next, object, false, NULL) : 0;
}

/* Among the values for all axes, those of followers are passed over. The joints of a loop follow
 * one that is set alone. */
int axes_set(struct request *request, struct draft *next, struct object_member first,
             bool positions, const double *values, size_t count)
{
    struct model *model = &next->scene.world.models[first.object];
    const struct axis *before = axes_now(request, model);
    bool alone = count < next->owners[first.object].shown_axis_count;
    for (size_t i = 0; i < count; i++) {
        struct axis *axis = &model->axes[first.index + i];
        if (axis->leader != NONE && alone)
            return refuse(request, "'%s' is a mimic joint; set '%s' instead", axis->name,
                          model->axes[axis->leader].name);
        if (positions && axis->leader == NONE &&
            (values[i] < axis->lower - LIMIT_SLACK || values[i] > axis->upper + LIMIT_SLACK))
            return refuse(request, "'%s' cannot be at %s; its range is %s to %s", axis->name,
                          NUMBER(values[i]), NUMBER(axis->lower), NUMBER(axis->upper));
        *(positions ? &axis->position : &axis->velocity) = values[i];
    }
    model_follow_leaders(model);
    bool *locked = ARENA_NEW(&request->arena, bool, model->axis_count + 1);
    locked[first.index] = true;
    if (alone && close_loops(request, next, first.object, positions, locked) < 0)
        return -1;
    joints_moved(next, first.object, before);
    return 0;
}

int verb_set_joint(struct request *request, struct draft *next)
{
    bool position = is_verb(request, "set_joint_position");
    const yoke_override *item = &request->items[1];
    struct object_member axis;
    if (find_axis(request, &next->scene.world, item->path, setting(request, 0), &axis) < 0)
        return -1;
    bool releases = !position && isnan(item->values[0]);
    if (!releases && (check_finite(request, item->path, item->values, 1) < 0 ||
                      axes_set(request, next, axis, position, item->values, 1) < 0))
        return -1;
    struct servo *servo = &servos_in(&next->owners[axis.object].devices[MOTORS_DEVICE])[axis.index];
    if (!position)
        servo->commanded = item->values[0];
    if (releases)
        servo->held = next->scene.world.models[axis.object].axes[axis.index].position;
    return 0;
}

int verb_assemble(struct request *request, struct draft *next)
{
    size_t object;
    if (find_object(request, &next->scene.world, request->items[1].path, NULL, &object) < 0)
        return -1;
    const struct axis *before = axes_now(request, &next->scene.world.models[object]);
    int status = close_loops(request, next, object, true, NULL);
    joints_moved(next, object, before);
    return status;
}

/* ---- Links */

struct quat site_axes(const struct model *model, const struct link_state *links,
                      const struct site *site, yoke_reference reference)
{
    struct quat axes = reference_axes(model, links, site->link, reference);
    return reference == YOKE_IN_LINK ? quat_multiply(axes, site->pose.rotation) : axes;
}

struct placement {
    struct request *request;
    struct draft *next;
    struct object_member link;
    struct site site; /* on that link */
    yoke_reference reference;
    struct model *model;
    struct link_state *links;  /* as they are */
    struct ik_problem problem; /* its goal is whole: what was left out is as it is */
    struct loose_link loose;
};

static struct link_state parent_state(const struct placement *placement)
{
    size_t parent = model_shown_parent(placement->model, placement->link.index);
    bool counts = placement->reference == YOKE_IN_PARENT && parent != NONE;
    return counts ? placement->links[parent] : (struct link_state){.pose = POSE_IDENTITY};
}

static int set_goal_pose(struct placement *placement, const char *what, const double *values)
{
    struct ik_problem *problem = &placement->problem;
    struct pose own = placement->links[placement->link.index].pose, given = POSE_IDENTITY;
    struct pose from = placement->reference == YOKE_IN_LINK
                           ? pose_compose(own, placement->site.pose)
                           : parent_state(placement).pose;
    if (problem->angular && pose_load(placement->request, what, values, &given) < 0)
        return -1;
    if (placement->site.name)
        given.rotation = quat_multiply(given.rotation, quat_inverse(placement->site.pose.rotation));
    problem->goal.pose = (struct pose){
        problem->linear ? pose_apply(from, vec3_load(values)) : pose_apply(own, problem->point),
        problem->angular ? quat_multiply(from.rotation, given.rotation) : own.rotation};
    return 0;
}

static void set_goal_twist(struct placement *placement, const double *values)
{
    struct ik_problem *problem = &placement->problem;
    struct link_state own = placement->links[placement->link.index],
                      parent = parent_state(placement);
    struct vec3 offset = quat_rotate(own.pose.rotation, problem->point);
    struct screw given = screw_rotate(
        site_axes(placement->model, placement->links, &placement->site, placement->reference),
        (struct screw){vec3_load(values), vec3_load(values + 3)});
    struct vec3 carried =
        twist_at(parent.twist, vec3_sub(vec3_add(own.pose.position, offset), parent.pose.position));
    problem->goal.twist = (struct screw){
        problem->linear ? vec3_add(given.linear, carried) : twist_at(own.twist, offset),
        problem->angular ? vec3_add(given.angular, parent.twist.angular) : own.twist.angular};
}

/* The state of the link's origin that meets the goal. */
static struct link_state goal_state(const struct placement *placement)
{
    const struct ik_problem *problem = &placement->problem;
    struct link_state state = placement->links[placement->link.index];
    struct vec3 back = vec3_scale(problem->point, -1);
    if (problem->velocities)
        state.twist =
            (struct screw){twist_at(problem->goal.twist, quat_rotate(state.pose.rotation, back)),
                           problem->goal.twist.angular};
    else
        state.pose =
            (struct pose){pose_apply(problem->goal.pose, back), problem->goal.pose.rotation};
    return state;
}

static int move_welded(struct placement *placement)
{
    struct model *model = placement->model;
    struct link_state own = placement->links[placement->link.index], goal = goal_state(placement);
    if (check_not_mounted(placement->request, model) < 0)
        return -1;
    size_t loose = model_loose_link(model, placement->link.index);
    struct link_state top =
        loose == NONE ? (struct link_state){model->pose, model->twist} : placement->links[loose];
    struct pose pose = pose_compose(goal.pose, pose_compose(pose_inverse(own.pose), top.pose));
    struct screw more = screw_add(goal.twist, own.twist, -1);
    more.linear = twist_at(more, vec3_sub(top.pose.position, own.pose.position));
    if (!placement->problem.velocities) {
        model_place_base(model, loose, (struct pose){pose.position, quat_normalize(pose.rotation)});
    } else if (!model_move_base(model, loose, screw_add(top.twist, more, 1))) {
        return refuse(placement->request,
                      "the base of '%s' is not free, so it cannot move as one body; let its joints "
                      "be solved for",
                      model->name);
    }
    object_moved(placement->next, placement->link.object);
    return 0;
}

static int move_solved(struct placement *placement)
{
    struct request *request = placement->request;
    struct model *model = placement->model;
    const struct axis *before = axes_now(request, model);
    if (placement->reference == YOKE_IN_PARENT)
        placement->problem.still_link = model_shown_parent(model, placement->link.index);
    if (!ik_solve(&placement->next->scene.world, placement->link.object, &placement->problem))
        return refuse(request, "the joints of '%s' cannot give '%s' that %s", model->name,
                      model->links[placement->link.index].name,
                      placement->problem.velocities ? "twist" : "pose");
    if (!placement->problem.velocities &&
        close_loops(request, placement->next, placement->link.object, false, NULL) < 0)
        return -1;
    joints_moved(placement->next, placement->link.object, before);
    object_moved(placement->next, placement->link.object);
    return 0;
}

static int move_alone(struct placement *placement)
{
    struct request *request = placement->request;
    if (placement->model->axis_count == 0)
        return move_welded(placement);
    if (!request->batch->interface->place_link) {
        request->error = YOKE_ERROR_UNSUPPORTED;
        return refuse(request,
                      "the engine %s lacks the capability loose_links, which moving one link of "
                      "'%s' by itself needs",
                      placement->next->scene.engine, placement->model->name);
    }
    placement->loose =
        (struct loose_link){placement->link.object, placement->link.index, goal_state(placement)};
    return 0;
}

/* With the link and the reference set. */
static int place(struct placement *placement, const char *what, const double *values,
                 bool velocities, size_t method)
{
    static int (*const methods[])(struct placement *) = {move_welded, move_solved, move_alone};
    struct request *request = placement->request;
    struct model *model = placement->model =
        &placement->next->scene.world.models[placement->link.object];
    struct ik_problem *problem = &placement->problem;
    *problem = (struct ik_problem){velocities, placement->link.index, .linear = !isnan(values[0]),
                                   .angular = !isnan(values[3]), .still_link = NONE};
    if ((problem->linear && check_finite(request, what, values, 3) < 0) ||
        (problem->angular && check_finite(request, what, values + 3, velocities ? 3 : 4) < 0))
        return -1;
    problem->point = placement->reference == YOKE_IN_CENTER
                         ? model->links[placement->link.index].center
                         : placement->site.pose.position;
    placement->links = ARENA_NEW(&request->arena, struct link_state, model->link_count);
    model_link_states(model, placement->links);
    if (velocities)
        set_goal_twist(placement, values);
    else if (set_goal_pose(placement, what, values) < 0)
        return -1;
    size_t loose = model_loose_link(model, placement->link.index);
    bool only_placed =
        loose != NONE && model_body_of(model, placement->link.index) == model->order[0];
    return methods[only_placed ? YOKE_WELDED : method](
        placement); /* no joint leads to a mocap body */
}

int verb_set_link(struct request *request)
{
    bool velocities = is_verb(request, "set_twist");
    const yoke_override *item = &request->items[1];
    struct placement placement = {request, .loose.model = NONE};
    size_t method;
    if (read_reference(request, setting(request, 0), &placement.reference) < 0 ||
        read_whole_number(request, "the method", setting(request, 1), YOKE_ALONE + 1, &method) <
            0 ||
        find_link(request, &request->batch->live->scene.world, item->path, &placement.link,
                  &placement.site) < 0)
        return -1;
    placement.next = present_draft(request);
    int status = place(&placement, item->path, item->values, velocities, method);
    if (status == 0 && placement.loose.model != NONE)
        return start_from_draft(request, placement.next, &placement.loose);
    return commit_draft(request, placement.next, status);
}

int verb_set_generalised(struct request *request, struct draft *next)
{
    bool velocities = is_verb(request, "set_velocities");
    const yoke_override *item = &request->items[1];
    struct placement placement = {.request = request, .next = next};
    if (read_reference(request, setting(request, 0), &placement.reference) < 0 ||
        find_object(request, &next->scene.world, item->path, NULL, &placement.link.object) < 0 ||
        check_finite(request, item->path, item->values, item->count) < 0)
        return -1;
    const struct model *model = &next->scene.world.models[placement.link.object];
    size_t base = model_has_base_dofs(model) ? 7 - (size_t)velocities : 0;
    size_t axes = next->owners[placement.link.object].shown_axis_count;
    if (item->count != base + axes)
        return refuse(request, "'%s' has %zu %s, not %zu", item->path, base + axes,
                      velocities ? "velocities" : "coordinates", item->count);
    placement.link.index = model->order[0];
    placement.site = (struct site){NULL, placement.link.index, POSE_IDENTITY};
    if (!velocities && placement.reference == YOKE_IN_LINK)
        placement.reference = YOKE_IN_WORLD;
    bool is_steered = velocities && model->base == BASE_PRESCRIBED;
    if (base && !is_steered &&
        place(&placement, item->path, item->values, velocities, YOKE_WELDED) < 0)
        return -1;
    return axes_set(request, next, (struct object_member){placement.link.object, 0}, !velocities,
                    item->values + base, axes);
}
