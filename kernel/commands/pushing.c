/* Commands that push on links and joints, and the list of contacts. */
#include "kernel/commands/request.h"
#include "kernel/devices/forces/pushes.h"
#include "kernel/sim/inverse_kinematics.h"
#include "shm/base/number.h"

enum { MOST_PUSHES = 1024, MOST_ROUNDS = 10 };

static struct device_state *pushes_of(const struct request *request, size_t object)
{
    return &request->instance->owners[object].devices[PUSHES_DEVICE];
}

static void add_push(const struct request *request, size_t object, struct push push)
{
    struct device_state *state = pushes_of(request, object);
    device_state_resize(state, state->count + PUSH_NUMBERS, &request->instance->arena);
    pushes_in(state)[state->count / PUSH_NUMBERS - 1] = push;
}

static int start_push(struct request *request, size_t object, double duration, bool replaces,
                      struct push *push)
{
    const struct draft *now = request->instance->draft;
    if (!(duration >= 0))
        return refuse(request, "the duration is %s; expected seconds, 0 for one step, or infinity",
                      NUMBER(duration));
    if (pushes_of(request, object)->count / PUSH_NUMBERS >=
        (replaces ? 2 * MOST_PUSHES : MOST_PUSHES)) {
        request->error = YOKE_ERROR_BUSY;
        return refuse(request,
                      "'%s' has %d forces on it already; replace them with yoke_set_wrench",
                      now->owners[object].name, MOST_PUSHES);
    }
    *push =
        (struct push){-1, -1, .steps_left = fmax(round(duration / now->scene.world.step_size), 1)};
    return 0;
}

/* Takes one or both parts out of every push on the link. */
static void clear_pushes(struct device_state *state, double link, bool force, bool torque)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->count / PUSH_NUMBERS; i++) {
        struct push push = pushes_in(state)[i];
        if (push.link == link && force)
            push.wrench.linear = (struct vec3){0};
        if (push.link == link && torque)
            push.wrench.angular = (struct vec3){0};
        if (push.link != link || vec3_norm(push.wrench.linear) + vec3_norm(push.wrench.angular) > 0)
            pushes_in(state)[kept++] = push;
    }
    state->count = kept * PUSH_NUMBERS;
}

int verb_wrench(struct request *request)
{
    bool replaces = is_verb(request, "set_wrench");
    const struct draft *now = request->instance->draft;
    const yoke_override *item = &request->items[1];
    bool force = !isnan(item->values[0]) || !replaces,
         torque = !isnan(item->values[3]) || !replaces;
    struct object_member link;
    struct push push;
    yoke_reference reference;
    struct site site;
    if (find_link(request, &now->scene.world, item->path, &link, &site) < 0 ||
        (force && check_finite(request, item->path, item->values, 3) < 0) ||
        (torque && check_finite(request, item->path, item->values + 3, 3) < 0) ||
        check_finite(request, item->path, item->values + 6, 3) < 0 ||
        start_push(request, link.object, setting(request, 1), replaces, &push) < 0 ||
        read_reference(request, setting(request, 0), &reference) < 0)
        return -1;
    push.link = (double)link.index;
    push.reference = reference;
    push.point = vec3_load(item->values + 6);
    push.wrench.linear = force ? vec3_load(item->values) : (struct vec3){0};
    push.wrench.angular = torque ? vec3_load(item->values + 3) : (struct vec3){0};
    if (reference == YOKE_IN_CENTER)
        site.pose.position = now->scene.world.models[link.object].links[link.index].center;
    if (reference == YOKE_IN_LINK)
        push.wrench = screw_rotate(site.pose.rotation, push.wrench);
    push.point = pose_apply(site.pose, push.point);
    if (replaces)
        clear_pushes(pushes_of(request, link.object), push.link, force, torque);
    add_push(request, link.object, push);
    return 0;
}

int verb_add_effort(struct request *request)
{
    const struct draft *now = request->instance->draft;
    const yoke_override *item = &request->items[1];
    struct object_member axis;
    struct push push;
    if (find_axis(request, &now->scene.world, item->path, setting(request, 0), &axis) < 0 ||
        check_finite(request, item->path, item->values, 1) < 0 ||
        start_push(request, axis.object, setting(request, 1), false, &push) < 0)
        return -1;
    push.axis = (double)axis.index;
    push.wrench.linear.x = item->values[0];
    add_push(request, axis.object, push);
    return 0;
}

/* ---- The wrench that gives a link an acceleration. It is found by Newton's method, with trial
 * solves of the engine for the derivatives, so that joints, loops and contacts all count. */

struct wrench_search {
    struct instance *instance;
    struct load load;
    struct vec3 offset; /* of the point whose acceleration is wanted, in world axes */
    struct screw wanted;
    bool linear, angular;
    double scales[2]; /* a force and a torque that accelerate the link by about 1 */
};

/* Returns the square of the error; infinite if the engine diverged. */
static double try_wrench(struct wrench_search *search, struct screw wrench, double gap[6])
{
    struct probe probe;
    struct load load = {search->load.model, search->load.link, wrench};
    if (!instance_try(search->instance, &load, &probe))
        return INFINITY;
    struct vec3 linear =
        acceleration_at(probe.acceleration, probe.state.twist.angular, search->offset);
    linear = search->linear ? vec3_sub(search->wanted.linear, linear) : (struct vec3){0};
    struct vec3 angular = search->angular
                              ? vec3_sub(search->wanted.angular, probe.acceleration.angular)
                              : (struct vec3){0};
    vec3_store(gap, linear);
    vec3_store(gap + 3, angular);
    return vec3_dot(linear, linear) + vec3_dot(angular, angular);
}

/* The wrench so far, plus a force at the point and a torque, in units of `scales`. */
static struct screw with_added(const struct wrench_search *search, const double amounts[6])
{
    struct vec3 force = vec3_scale(vec3_load(amounts), search->scales[0]);
    struct vec3 torque = vec3_add(vec3_scale(vec3_load(amounts + 3), search->scales[1]),
                                  vec3_cross(search->offset, force));
    return screw_add(search->load.wrench, (struct screw){force, torque}, 1);
}

static bool find_wrench(struct wrench_search *search)
{
    double gap[6] = {0}, response[6][6] = {{0}}, amounts[6], after[6] = {0};
    double best = try_wrench(search, search->load.wrench, gap);
    for (int round = 0; round < MOST_ROUNDS && best > 1e-18 && isfinite(best); round++) {
        for (size_t i = search->linear ? 0 : 3; i < (search->angular ? 6 : 3); i++) {
            double unit[6] = {0};
            unit[i] = 1;
            if (isinf(try_wrench(search, with_added(search, unit), after)))
                return false;
            for (size_t row = 0; row < 6; row++)
                response[row][i] = gap[row] - after[row];
        }
        least_squares(6, 6, response[0], gap, 1e-9, amounts);
        double tried = try_wrench(search, with_added(search, amounts), after);
        if (!(tried < 0.99 * best))
            return isfinite(tried);
        search->load.wrench = with_added(search, amounts);
        best = tried;
        memcpy(gap, after, sizeof gap);
    }
    return isfinite(best);
}

/* YOKE_IN_PARENT gives only the axes here: the parent's own acceleration depends on the answer. */
int verb_set_acceleration(struct request *request)
{
    const struct world *world = &request->instance->scene->world;
    const yoke_override *item = &request->items[1];
    struct wrench_search search = {request->instance, .linear = !isnan(item->values[0]),
                                   .angular = !isnan(item->values[3])};
    struct object_member where;
    struct push push;
    yoke_reference reference;
    struct site site;
    if (find_link(request, world, item->path, &where, &site) < 0 ||
        read_reference(request, setting(request, 0), &reference) < 0 ||
        (search.linear && check_finite(request, item->path, item->values, 3) < 0) ||
        (search.angular && check_finite(request, item->path, item->values + 3, 3) < 0) ||
        start_push(request, where.object, 0, false, &push) < 0)
        return -1;
    const struct model *model = &world->models[where.object];
    const struct link_state *links = request->instance->motions[where.object].links;
    struct link link = model_link_inertial(model, where.index);
    search.wanted =
        screw_rotate(site_axes(model, links, &site, reference),
                     (struct screw){vec3_load(item->values), vec3_load(item->values + 3)});
    search.offset = quat_rotate(links[where.index].pose.rotation,
                                reference == YOKE_IN_CENTER ? link.center : site.pose.position);
    search.scales[0] = link.mass > 0 ? link.mass : 1e-2 * model_mass(model);
    search.scales[1] = link.mass > 0 ? (link.inertia.xx + link.inertia.yy + link.inertia.zz) / 3
                                     : 1e-2 * search.scales[0];
    search.load = (struct load){.model = where.object, .link = where.index};
    if (search.linear && model->axis_count == 0) { /* a start that gets it off the ground */
        double lift[6] = {0};
        vec3_store(lift, vec3_sub(search.wanted.linear, world->gravity));
        search.load.wrench = with_added(&search, lift);
    }
    struct saved_state spare = {0};
    instance_save(request->instance, &spare);
    bool diverged = !find_wrench(&search);
    if (diverged)
        instance_load(request->instance, &spare);
    arena_free(&spare.arena);
    if (diverged)
        return refuse(request, "no wrench that the engine can bear gives '%s' that acceleration",
                      item->path);
    push.link = (double)where.index;
    push.wrench = search.load.wrench;
    add_push(request, where.object, push);
    return 0;
}

int verb_contacts(struct request *request)
{
    struct engine *engine = request->instance->engine->engine;
    if (!instance_try(request->instance, NULL, NULL)) {
        request->error = YOKE_ERROR_FAULTED;
        return refuse(request, "%s", request->instance->fault.error);
    }
    size_t count = request->batch->interface->contacts(engine, NULL, 0);
    struct contact *contacts = ARENA_NEW(&request->arena, struct contact, count);
    double *numbers = ARENA_NEW(&request->arena, double, count *CONTACT_NUMBERS);
    request->batch->interface->contacts(engine, contacts, count);
    for (size_t i = 0; i < count; i++) {
        const struct contact *contact = &contacts[i];
        double *to = numbers + i * CONTACT_NUMBERS;
        for (size_t side = 0; side < 2; side++)
            to[side] = contact->models[side] == NONE
                           ? -1.0
                           : (double)request->batch->signals.objects[contact->models[side]]
                                 .shown_links[contact->links[side]];
        vec3_store(to + 2, contact->position);
        vec3_store(to + 5, contact->normal);
        to[8] = contact->depth;
        vec3_store(to + 9, contact->force);
    }
    answer_with(request, "contacts", numbers, count * CONTACT_NUMBERS);
    return 0;
}
