/* What a solve found out about links and contacts. ODE knows nothing of a fixed joint within a
 * body, so every joint's wrench is found alike: it is what the links beyond it leave unbalanced. */
#include "kernel/engine/ode/plugin.h"

static struct vec3 force_at(const struct engine *engine, size_t point)
{
    return engine->first_contact == NONE ? (struct vec3){0}
                                         : engine->rows[engine->first_contact + point].force;
}

static bool touches(const struct engine *engine, size_t point)
{
    return engine->collider->points[point].gap <= CONTACT_SLOP ||
           vec3_norm(force_at(engine, point)) > 0;
}

size_t list_contacts(struct engine *engine, struct contact *contacts, size_t room)
{
    size_t count = 0;
    for (size_t i = 0; i < engine->collider->point_count && !engine->failed; i++) {
        const struct contact_point *point = &engine->collider->points[i];
        if (!touches(engine, i))
            continue;
        if (count < room)
            contacts[count] = (struct contact){{point->models[0], point->models[1]},
                                               {point->links[0], point->links[1]},
                                               point->position,
                                               point->normal,
                                               -point->gap,
                                               force_at(engine, i)};
        count++;
    }
    return count;
}

/* Starts a link's balance with its weight and its inertia. */
static void start_balance(const struct engine *engine, const struct link *link,
                          struct body_link *body_link)
{
    const struct body *body = &engine->bodies[body_link->body];
    struct screw change = screw_add(body->solved, body->now.twist, -1);
    struct screw rate = screw_add((struct screw){0}, change, 1 / engine->world->step_size);
    rate.angular = vec3_add(rate.angular, free_spin_rate(body));
    struct link_state state = state_within(body->state, body_link->pose);
    struct vec3 spin = state.twist.angular, center = pose_apply(state.pose, link->center);
    struct vec3 origin = state.pose.position, from = body->now.pose.position;
    body_link->probe = (struct probe){
        .state = state,
        .acceleration = {acceleration_at(rate, spin, vec3_sub(origin, from)), rate.angular}};
    struct vec3 felt = acceleration_at(rate, spin, vec3_sub(center, from));
    if (!link->weightless)
        felt = vec3_sub(felt, engine->world->gravity);
    struct vec3 momentum = link_inertia_times(link, state.pose.rotation, spin);
    struct screw needed = {vec3_scale(felt, link->mass),
                           vec3_add(link_inertia_times(link, state.pose.rotation, rate.angular),
                                    vec3_cross(spin, momentum))};
    add_wrench(&body_link->probe.wrench, origin, needed, center, -1);
}

/* NULL for the ground, and for a model that nobody asked about. */
static struct probe *probe_of(struct engine *engine, size_t model, size_t link)
{
    bool probed = model != NONE && engine->objects[model].probed;
    return probed ? &engine->objects[model].body_links[link].probe : NULL;
}

/* A contact's row, or one of its friction against turning. */
static void add_contact(struct engine *engine, const struct row *row)
{
    const struct contact_point *point = &engine->collider->points[row->source];
    struct screw wrench = {0};
    *(row_turns(row) ? &wrench.angular : &wrench.linear) = row->force;
    for (int side = 0; side < 2; side++) {
        struct probe *found = probe_of(engine, point->models[side], point->links[side]);
        if (!found || !touches(engine, row->source))
            continue;
        add_wrench(&found->contacts, found->state.pose.position, wrench, point->position,
                   side ? 1 : -1);
        found->touching = true;
        found->normal_force += vec3_dot(wrench.linear, point->normal);
    }
}

static void add_weld(struct engine *engine, const struct constraint *weld)
{
    struct screw wrench = {0};
    for (size_t i = 0; i < weld->row_count; i++) {
        const struct row *row = &engine->rows[weld->first_row + i];
        struct vec3 *sum = row->kind == ROW_ANGULAR ? &wrench.angular : &wrench.linear;
        *sum = vec3_add(*sum, row->force);
    }
    for (int side = 0; side < 2; side++) {
        struct probe *found = probe_of(engine, weld->models[side], weld->links[side]);
        if (found)
            add_wrench(&found->wrench, found->state.pose.position, wrench, weld->frame.point,
                       side ? 1 : -1);
    }
}

static void add_loads(struct engine *engine)
{
    FOR_EACH (load, engine->exchange->loads, engine->exchange->load_count) {
        struct probe *found = probe_of(engine, load->model, load->link);
        if (found)
            found->wrench = screw_add(found->wrench, load->wrench, 1);
    }
    FOR_EACH (c, engine->constraints, engine->constraint_count)
        if (c->joint == NONE)
            add_weld(engine, c);
}

static void pass_towards_root(const struct model *model, struct body_link *body_links)
{
    for (size_t i = model->link_count; i-- > 0;) {
        struct probe *found = &body_links[model->order[i]].probe;
        found->wrench = screw_add(found->wrench, found->contacts, 1);
        if (i == 0)
            break;
        const struct joint *joint = &model->joints[model->links[model->order[i]].joint];
        struct probe *parent = &body_links[joint->parent].probe;
        add_wrench(&parent->wrench, parent->state.pose.position, found->wrench,
                   found->state.pose.position, 1);
    }
}

/* Counts the touches again, for a probe of only some of its link's shapes. */
static void feel_shapes(struct engine *engine, struct probe *probe)
{
    probe->touching = false;
    probe->normal_force = 0;
    for (size_t i = engine->first_contact; i < engine->row_count; i++) {
        const struct row *row = &engine->rows[i];
        const struct contact_point *point = &engine->collider->points[row->source];
        for (int side = 0; side < 2; side++) {
            if (point->models[side] != probe->model || point->links[side] != probe->link ||
                !probe_feels(probe, point->shapes[side]) || !touches(engine, row->source))
                continue;
            probe->touching = true;
            probe->normal_force += row_turns(row) ? 0 : vec3_dot(row->force, point->normal);
        }
    }
}

/* After a solve, and before the bodies move. */
void fill_probes(struct engine *engine)
{
    const struct world *world = engine->world;
    const struct exchange *exchange = engine->exchange;
    FOR_EACH (object, engine->objects, world->model_count)
        object->probed = false;
    FOR_EACH (probe, exchange->probes, exchange->probe_count)
        engine->objects[probe->model].probed = true;
    for (size_t m = 0; m < world->model_count; m++)
        for (size_t i = 0; engine->objects[m].probed && i < world->models[m].link_count; i++)
            start_balance(engine, &world->models[m].links[i], &engine->objects[m].body_links[i]);
    for (size_t i = engine->first_contact; i < engine->row_count; i++)
        add_contact(engine, &engine->rows[i]);
    add_loads(engine);
    for (size_t m = 0; m < world->model_count; m++)
        if (engine->objects[m].probed)
            pass_towards_root(&world->models[m], engine->objects[m].body_links);
    FOR_EACH (probe, exchange->probes, exchange->probe_count) {
        struct probe found = engine->objects[probe->model].body_links[probe->link].probe;
        found.model = probe->model;
        found.link = probe->link;
        found.shapes = probe->shapes;
        *probe = found;
        if (probe->shapes)
            feel_shapes(engine, probe);
    }
}
