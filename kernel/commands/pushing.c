/* Forces from outside, and asking about those from within. */
#include "kernel/commands/request.h"
#include "kernel/sim/placement.h"
#include "shm/base/number.h"

enum { MOST_PUSHES = 1024, MOST_AIMS = 10 };

static int start_push(struct request *request, size_t object, double duration, bool replaces,
                      struct push *push)
{
    const struct situation *now = request->simulation->now;
    if (!(duration >= 0))
        return refuse(request, "the duration is %s; expected seconds, 0 for one step, or infinity",
                      NUMBER(duration));
    if (now->owners[object].push_count >= (replaces ? 2 * MOST_PUSHES : MOST_PUSHES)) {
        request->error = YOKE_ERROR_BUSY;
        return refuse(request,
                      "'%s' has %d forces on it already; replace them with yoke_set_wrench",
                      now->owners[object].name, MOST_PUSHES);
    }
    *push = (struct push){NONE, NONE,
                          .steps_left = fmax(round(duration / now->scene.world.step_size), 1)};
    return 0;
}

/* Takes one or both parts out of every push on the link. */
static void clear_pushes(struct owner *owner, size_t link, bool force, bool torque)
{
    size_t kept = 0;
    for (size_t i = 0; i < owner->push_count; i++) {
        struct push push = owner->pushes[i];
        if (push.link == link && force)
            push.wrench.linear = (struct vec3){0};
        if (push.link == link && torque)
            push.wrench.angular = (struct vec3){0};
        if (push.link != link || vec3_norm(push.wrench.linear) + vec3_norm(push.wrench.angular) > 0)
            owner->pushes[kept++] = push;
    }
    owner->push_count = kept;
}

static int push_link(struct request *request, bool replaces)
{
    struct situation *now = request->simulation->now;
    const yoke_override *item = &request->items[1];
    bool force = !isnan(item->values[0]) || !replaces,
         torque = !isnan(item->values[3]) || !replaces;
    struct part link;
    struct push push;
    if (find_link(request, &now->scene.world, item->path, &link) < 0 ||
        (force && check_finite(request, item->path, item->values, 3) < 0) ||
        (torque && check_finite(request, item->path, item->values + 3, 3) < 0) ||
        check_finite(request, item->path, item->values + 6, 3) < 0 ||
        start_push(request, link.object, setting(request, 1), replaces, &push) < 0 ||
        read_reference(request, setting(request, 0), &push.reference) < 0)
        return -1;
    push.link = link.index;
    push.point = vec3_load(item->values + 6);
    push.wrench.linear = force ? vec3_load(item->values) : (struct vec3){0};
    push.wrench.angular = torque ? vec3_load(item->values + 3) : (struct vec3){0};
    if (push.reference == YOKE_IN_CENTER)
        push.point =
            vec3_add(push.point, now->scene.world.models[link.object].links[link.index].center);
    if (replaces)
        clear_pushes(&now->owners[link.object], link.index, force, torque);
    *situation_add_push(now, link.object) = push;
    return 0;
}

int verb_add_wrench(struct request *request)
{
    return push_link(request, false);
}

int verb_set_wrench(struct request *request)
{
    return push_link(request, true);
}

int verb_add_effort(struct request *request)
{
    struct situation *now = request->simulation->now;
    const yoke_override *item = &request->items[1];
    struct part axis;
    struct push push;
    if (find_axis(request, &now->scene.world, item->path, setting(request, 0), &axis) < 0 ||
        check_finite(request, item->path, item->values, 1) < 0 ||
        start_push(request, axis.object, setting(request, 1), false, &push) < 0)
        return -1;
    push.axis = axis.index;
    push.wrench.linear.x = item->values[0];
    *situation_add_push(now, axis.object) = push;
    return 0;
}

/* ---- An acceleration, by trying wrenches on the engine: so joints, loops and contacts all count.
 */

struct aim {
    struct simulation *simulation;
    struct load load;
    struct vec3 offset; /* of the point whose acceleration is wanted, in world axes */
    struct screw wanted;
    bool linear, angular;
    double scales[2]; /* a force and a torque that accelerate the link by about 1 */
};

/* Returns the square of the miss; infinite if the engine diverged. */
static double miss(struct aim *aim, struct screw wrench, double gap[6])
{
    struct probe probe;
    struct load load = {aim->load.model, aim->load.link, wrench};
    if (!simulation_try(aim->simulation, &load, &probe))
        return INFINITY;
    struct vec3 linear =
        acceleration_at(probe.acceleration, probe.state.twist.angular, aim->offset);
    linear = aim->linear ? vec3_sub(aim->wanted.linear, linear) : (struct vec3){0};
    struct vec3 angular =
        aim->angular ? vec3_sub(aim->wanted.angular, probe.acceleration.angular) : (struct vec3){0};
    vec3_store(gap, linear);
    vec3_store(gap + 3, angular);
    return vec3_dot(linear, linear) + vec3_dot(angular, angular);
}

/* A force at the point, and a torque. */
static struct screw nudged(const struct aim *aim, const double amounts[6])
{
    struct vec3 force = vec3_scale(vec3_load(amounts), aim->scales[0]);
    struct vec3 torque = vec3_add(vec3_scale(vec3_load(amounts + 3), aim->scales[1]),
                                  vec3_cross(aim->offset, force));
    return screw_add(aim->load.wrench, (struct screw){force, torque}, 1);
}

static bool improve(struct aim *aim)
{
    double gap[6] = {0}, response[6][6] = {{0}}, amounts[6], after[6] = {0};
    double best = miss(aim, aim->load.wrench, gap);
    for (int round = 0; round < MOST_AIMS && best > 1e-18 && isfinite(best); round++) {
        for (size_t i = aim->linear ? 0 : 3; i < (aim->angular ? 6 : 3); i++) {
            double unit[6] = {0};
            unit[i] = 1;
            if (isinf(miss(aim, nudged(aim, unit), after)))
                return false;
            for (size_t row = 0; row < 6; row++)
                response[row][i] = gap[row] - after[row];
        }
        least_squares(6, 6, response[0], gap, 1e-9, amounts);
        double tried = miss(aim, nudged(aim, amounts), after);
        if (!(tried < 0.99 * best))
            return isfinite(tried);
        aim->load.wrench = nudged(aim, amounts);
        best = tried;
        memcpy(gap, after, sizeof gap);
    }
    return isfinite(best);
}

/* YOKE_IN_PARENT gives only the axes here: the parent's own acceleration depends on the answer. */
int verb_set_acceleration(struct request *request)
{
    struct simulation *simulation = request->simulation;
    const struct world *world = &simulation->now->scene.world;
    const yoke_override *item = &request->items[1];
    struct aim aim = {simulation, .linear = !isnan(item->values[0]),
                      .angular = !isnan(item->values[3])};
    struct part part;
    struct push push;
    yoke_reference reference;
    if (find_link(request, world, item->path, &part) < 0 ||
        read_reference(request, setting(request, 0), &reference) < 0 ||
        (aim.linear && check_finite(request, item->path, item->values, 3) < 0) ||
        (aim.angular && check_finite(request, item->path, item->values + 3, 3) < 0) ||
        start_push(request, part.object, 0, false, &push) < 0)
        return -1;
    const struct model *model = &world->models[part.object];
    const struct link_state *links = simulation->wiring->states[part.object].links;
    struct link link = model_link_inertial(model, part.index);
    aim.wanted = screw_rotate(reference_axes(model, links, part.index, reference),
                              (struct screw){vec3_load(item->values), vec3_load(item->values + 3)});
    aim.offset = reference == YOKE_IN_CENTER
                     ? quat_rotate(links[part.index].pose.rotation, link.center)
                     : (struct vec3){0};
    aim.scales[0] = link.mass > 0 ? link.mass : 1e-2 * model_mass(model);
    aim.scales[1] = link.mass > 0 ? (link.inertia.xx + link.inertia.yy + link.inertia.zz) / 3
                                  : 1e-2 * aim.scales[0];
    aim.load = (struct load){.model = part.object, .link = part.index};
    if (aim.linear && model->axis_count == 0) { /* a start that gets it off the ground */
        double lift[6] = {0};
        vec3_store(lift, vec3_sub(aim.wanted.linear, world->gravity));
        aim.load.wrench = nudged(&aim, lift);
    }
    struct situation *spare = simulation_present(simulation);
    if (!improve(&aim)) { /* the engine needs a reset now */
        simulation_adopt(simulation, spare, NULL, &request->report);
        return refuse(request, "no wrench that the engine can bear gives '%s' that acceleration",
                      item->path);
    }
    situation_free(spare, simulation->now);
    push.link = part.index;
    push.wrench = aim.load.wrench;
    *situation_add_push(simulation->now, part.object) = push;
    return 0;
}

int verb_contacts(struct request *request)
{
    struct simulation *simulation = request->simulation;
    struct engine *engine = simulation->rig->engine;
    if (!simulation_try(simulation, NULL, NULL)) {
        request->error = YOKE_ERROR_FAULTED;
        return refuse(request, "%s", simulation->fault.error);
    }
    size_t count = simulation->interface->contacts(engine, NULL, 0);
    struct contact *contacts = ARENA_NEW(&request->arena, struct contact, count);
    double *numbers = ARENA_NEW(&request->arena, double, count *CONTACT_NUMBERS);
    simulation->interface->contacts(engine, contacts, count);
    for (size_t i = 0; i < count; i++) {
        const struct contact *contact = &contacts[i];
        double *to = numbers + i * CONTACT_NUMBERS;
        for (size_t side = 0; side < 2; side++)
            to[side] = contact->models[side] == NONE
                           ? -1.0
                           : (double)simulation->wiring->signals.objects[contact->models[side]]
                                 .shown_links[contact->links[side]];
        vec3_store(to + 2, contact->position);
        vec3_store(to + 5, contact->normal);
        to[8] = contact->depth;
        vec3_store(to + 9, contact->force);
    }
    answer_with(request, "contacts", numbers, count * CONTACT_NUMBERS);
    return 0;
}
