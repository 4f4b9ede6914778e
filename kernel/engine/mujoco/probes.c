/* What a solve found out about links and contacts. An MJCF system's contacts within one object are
 * MuJoCo's; all others are the collider's points. */
#include "kernel/engine/mujoco/plugin.h"

/* One contact of either kind. */
struct contact_record {
    struct contact contact;
    struct vec3 torque;   /* on the second, about the position */
    const size_t *shapes; /* on the two links; NULL within a native model */
};

typedef void record_visitor(const struct contact_record *record, void *context);

/* A flex has no geom, and counts as the ground. */
static struct owner owner_of(const struct system *system, int geom)
{
    return geom < 0 ? (struct owner){NONE, NONE} : system->owners[geom];
}

static struct contact_record native_record(const struct system *system, int index)
{
    const mjContact *contact = &system->data->contact[index];
    struct owner first = owner_of(system, contact->geom[0]);
    struct owner second = owner_of(system, contact->geom[1]);
    mjtNum local[6], force[3], torque[3];
    mj_contactForce(system->model, system->data, index, local);
    mju_mulMatTVec3(force, contact->frame, local);
    mju_mulMatTVec3(torque, contact->frame, local + 3);
    return (struct contact_record){{{first.model, second.model},
                                    {first.link, second.link},
                                    vec3_load(contact->pos),
                                    vec3_load(contact->frame),
                                    -contact->dist,
                                    vec3_load(force)},
                                   .torque = vec3_load(torque)};
}

static void visit_points(const struct engine *engine, record_visitor *visit, void *context)
{
    for (size_t i = 0; i < engine->collider->point_count; i++) {
        const struct contact_point *point = &engine->collider->points[i];
        struct screw wrench =
            i < engine->reaction_count ? engine->reactions[i].wrench : (struct screw){0};
        if (is_touching(point, wrench))
            visit(&(struct contact_record){{{point->models[0], point->models[1]},
                                            {point->links[0], point->links[1]},
                                            point->position,
                                            point->normal,
                                            -point->gap,
                                            wrench.linear},
                                           wrench.angular,
                                           point->shapes},
                  context);
    }
}

static void visit_records(const struct engine *engine, record_visitor *visit, void *context)
{
    visit_points(engine, visit, context);
    FOR_EACH (s, engine->systems, engine->system_count) {
        for (int i = 0; i < s->data->ncon; i++) {
            if (s->data->contact[i].efc_address >= 0) {
                struct contact_record record = native_record(s, i);
                visit(&record, context);
            }
        }
    }
}

struct listing {
    struct contact *contacts;
    size_t room, count;
};

static void list_record(const struct contact_record *record, void *context)
{
    struct listing *listing = context;
    if (listing->count++ < listing->room)
        listing->contacts[listing->count - 1] = record->contact;
}

size_t list_contacts(struct engine *engine, struct contact *contacts, size_t room)
{
    struct listing listing = {contacts, room, 0};
    if (!engine->failed)
        visit_records(engine, list_record, &listing);
    return listing.count;
}

static void add_to_probes(const struct contact_record *record, void *context)
{
    const struct exchange *exchange = ((const struct engine *)context)->setup.exchange;
    const struct contact *contact = &record->contact;
    FOR_EACH (probe, exchange->probes, exchange->probe_count) {
        for (size_t side = 0; side < 2; side++) {
            if (contact->models[side] != probe->model || contact->links[side] != probe->link)
                continue;
            struct screw wrench = {contact->force, record->torque};
            wrench.angular =
                torque_about(wrench, vec3_sub(probe->state.pose.position, contact->position));
            probe->contacts = screw_add(probe->contacts, wrench, side ? 1 : -1);
            if (record->shapes && !probe_feels(probe, record->shapes[side]))
                continue;
            probe->normal_force += vec3_dot(wrench.linear, contact->normal);
            probe->touching = true;
        }
    }
}

/* Only those of probed systems matter. */
static void load_pair(const struct body *bodies, struct screw wrench, struct vec3 point)
{
    for (size_t side = 0; side < 2; side++)
        if (bodies[side].system && bodies[side].system->probed)
            load_body(bodies[side], screw_add((struct screw){0}, wrench, side ? 1 : -1), point);
}

static void load_record(const struct contact_record *record, void *context)
{
    const struct contact *contact = &record->contact;
    struct body bodies[2] = {body_of(context, contact->models[0], contact->links[0]),
                             body_of(context, contact->models[1], contact->links[1])};
    load_pair(bodies, (struct screw){contact->force, record->torque}, contact->position);
}

/* MuJoCo finds each joint's wrench from the loads, so the solver's forces, and what holds a
 * weightless link up, are added to those. The next apply_forces takes them away again. */
static void add_hidden_loads(struct engine *engine)
{
    visit_points(engine, load_record, engine);
    FOR_EACH (weld, engine->welds, engine->weld_count)
        load_pair(weld->bodies, weld->wrench,
                  read_body(weld->bodies[1].system, weld->bodies[1].index).pose.position);
    FOR_EACH (s, engine->systems, engine->system_count) {
        const mjModel *m = s->model;
        for (size_t i = 0; s->probed && m->flg_gravcomp && i < (size_t)m->nbody; i++) {
            struct vec3 lift =
                vec3_scale(engine->world->gravity, -m->body_gravcomp[i] * m->body_mass[i]);
            load_body((struct body){s, i}, (struct screw){.linear = lift},
                      vec3_load(s->data->xipos + 3 * i));
        }
    }
}

/* After a step, all but the joint state still describes the instant before it. */
static void find_inner_forces(const struct engine *engine, const struct system *system)
{
    mjModel *m = system->model;
    mjData *d = system->data;
    mjtNum *velocities = d->qvel, *accelerations = d->qacc;
    struct vec3 gravity = vec3_load(m->opt.gravity);
    d->qvel = system->velocities_before;
    d->qacc = system->accelerations;
    vec3_store(m->opt.gravity, engine->world->gravity);
    mj_rnePostConstraint(m, d);
    vec3_store(m->opt.gravity, gravity);
    d->qvel = velocities;
    d->qacc = accelerations;
}

static void fill_probe(const struct engine *engine, struct probe *probe)
{
    struct body body = link_body(engine, probe->model, probe->link);
    const mjData *d = body.system->data;
    struct link_state state = read_body(body.system, body.index);
    struct vec3 offset =
        vec3_sub(state.pose.position, center_of(body.system->model, d, body.index));
    struct screw spatial = screw_of(d->cacc, body.index),
                 on_link = screw_of(d->cfrc_int, body.index);
    /* MuJoCo's accelerations are spatial ones, in a world that accelerates against gravity. */
    struct vec3 turning = vec3_cross(state.twist.angular, state.twist.linear);
    *probe = (struct probe){
        probe->model,
        probe->link,
        state,
        .shapes = probe->shapes,
        .acceleration = {vec3_add(vec3_add(twist_at(spatial, offset), turning),
                                  engine->world->gravity),
                         spatial.angular},
        .wrench = {vec3_scale(on_link.linear, -1), vec3_scale(torque_about(on_link, offset), -1)}};
}

void fill_probes(struct engine *engine)
{
    const struct exchange *exchange = engine->setup.exchange;
    FOR_EACH (s, engine->systems, engine->system_count)
        s->probed = false;
    FOR_EACH (probe, exchange->probes, exchange->probe_count)
        engine->objects[probe->model].system->probed = true;
    add_hidden_loads(engine);
    FOR_EACH (s, engine->systems, engine->system_count)
        if (s->probed)
            find_inner_forces(engine, s);
    FOR_EACH (probe, exchange->probes, exchange->probe_count)
        fill_probe(engine, probe);
    visit_records(engine, add_to_probes, engine);
}
