/* A world, its models and their state. */
#include <string.h>

#include "kernel/formats/sdf/write/writer.h"
#include "kernel/model/mounting.h"

/* SDF lets a link float, or stand in a static model, without any joint. */
static bool is_written(const struct writer *writer, const struct written_model *own,
                       const struct joint *joint)
{
    const struct weld *weld = model_twin_weld(own->model, joint->child);
    if (joint->hidden && (joint->axis_count == MOST_JOINT_AXES || own->is_static))
        return false;
    return write_other_model(writer, own, weld) &&
           (weld || !own->model->links[joint->child].twin) &&
           model_real_link(own->model, joint->parent) != NONE;
}

static void name_links_and_joints(struct writer *writer, struct written_model *own,
                                  struct table *in_world)
{
    const struct model *model = own->model;
    own->is_static = model->base == BASE_FIXED && (model->held || model->axis_count == 0);
    own->links = ARENA_NEW(&writer->scratch, const char *, model->link_count);
    own->joints = ARENA_NEW(&writer->scratch, const char *, model->joint_count);
    for (size_t i = 0; i < model->link_count; i++)
        if (!model->links[i].twin)
            own->links[i] = write_claim_name(writer, &own->taken, model->links[i].name);
    for (size_t i = 0; i < model->joint_count; i++) {
        const struct joint *joint = &model->joints[i];
        bool outside = write_is_in_world(writer, own, i);
        if (is_written(writer, own, joint))
            own->joints[i] =
                write_claim_name(writer, outside ? in_world : &own->taken, joint->name);
    }
}

static void write_link(struct writer *writer, const struct written_model *own, size_t index,
                       struct pose pose)
{
    struct link link = model_link_inertial(own->model, index);
    write_open(writer, "link", "name", own->links[index], "yoke:name",
               write_original(link.name, own->links[index]), NULL);
    write_pose(writer, "pose", pose);
    if (link.weightless)
        write_leaf(writer, "gravity", "false", NULL);
    if (own->model->links[index].self_collide)
        write_leaf(writer, "self_collide", "true", NULL);
    write_pose(writer, "inertial/pose", (struct pose){link.center, QUAT_IDENTITY});
    write_number(writer, "inertial/mass", link.mass);
    write_number(writer, "inertial/inertia/ixx", link.inertia.xx);
    write_number(writer, "inertial/inertia/iyy", link.inertia.yy);
    write_number(writer, "inertial/inertia/izz", link.inertia.zz);
    write_number(writer, "inertial/inertia/ixy", link.inertia.xy);
    write_number(writer, "inertial/inertia/ixz", link.inertia.xz);
    write_number(writer, "inertial/inertia/iyz", link.inertia.yz);
    write_shapes(writer, &link, own->links);
    write_sensors(writer, own->model, index, false);
    write_close(writer);
}

static void write_links(struct writer *writer, const struct written_model *own)
{
    struct model at_zero = *own->model;
    at_zero.pose = POSE_IDENTITY;
    at_zero.axes =
        arena_copy(&writer->scratch, at_zero.axes, at_zero.axis_count, sizeof(struct axis));
    for (struct axis *axis = at_zero.axes; axis < at_zero.axes + at_zero.axis_count; axis++)
        axis->position = own->joints[axis->joint] ? 0 : axis->position;
    struct pose *poses = ARENA_NEW(&writer->scratch, struct pose, at_zero.link_count);
    model_link_poses(&at_zero, poses);
    for (size_t i = 0; i < at_zero.link_count; i++)
        if (own->links[i])
            write_link(writer, own, i, poses[i]);
}

static void write_sites(struct writer *writer, struct written_model *own)
{
    for (size_t i = 0; i < own->model->site_count; i++) {
        const struct site *site = &own->model->sites[i];
        const char *name = write_claim_name(writer, &own->taken, site->name);
        write_open(writer, "frame", "name", name, "attached_to", own->links[site->link],
                   "yoke:name", write_original(site->name, name), NULL);
        write_pose(writer, "pose", site->pose);
        write_close(writer);
    }
}

/* Writes the joints within the model or, given the names taken in the world, those to other models.
 */
static void write_joints(struct writer *writer, struct written_model *own, struct table *in_world)
{
    const struct model *model = own->model;
    bool outside = in_world != NULL;
    for (size_t i = 0; i < model->joint_count; i++)
        if (own->joints[i] && write_is_in_world(writer, own, i) == outside)
            write_joint(writer, own, i);
    for (size_t i = 0; i < model->weld_count; i++)
        if (!model->welds[i].twins &&
            (write_other_model(writer, own, &model->welds[i]) != own) == outside)
            write_weld(writer, own, &model->welds[i], outside ? in_world : &own->taken);
}

static void write_model(struct writer *writer, struct written_model *own)
{
    const struct model *model = own->model;
    const char *root = own->links[model->order[0]];
    if (model->native)
        report_warning(writer->report, NOWHERE,
                       "SDF holds only the links, joints and shapes of '%s', and not its "
                       "actuators, tendons and options",
                       model->name);
    write_open(writer, "model", "name", own->name, "canonical_link", root, "yoke:name",
               write_original(model->name, own->name), NULL);
    write_pose(writer, "pose", model->pose);
    if (own->is_static)
        write_leaf(writer, "static", "true", NULL);
    if (model->self_collide)
        write_leaf(writer, "self_collide", "true", NULL);
    write_links(writer, own);
    write_sites(writer, own);
    write_joints(writer, own, NULL);
    if (model->base != BASE_FREE && !own->is_static) {
        write_open(writer, "joint", "name", write_claim_name(writer, &own->taken, "anchor"), "type",
                   "fixed", "yoke:base", model->base == BASE_FIXED ? "fixed" : "prescribed", NULL);
        write_leaf(writer, "parent", "world", NULL);
        write_leaf(writer, "child", root, NULL);
        write_close(writer);
    }
    write_rotors(writer, own);
    write_close(writer);
}

/* <state> has no place for a joint of the world, nor for any joint's velocity. */
static void write_angles(struct writer *writer, const struct written_model *own, bool outside)
{
    const struct model *model = own->model;
    for (size_t i = 0; i < model->joint_count; i++) {
        const struct joint *joint = &model->joints[i];
        if (!own->joints[i] || !joint->axis_count || write_is_in_world(writer, own, i) != outside)
            continue;
        write_open(writer, outside ? "yoke:joint" : "joint", "name", own->joints[i], NULL);
        for (size_t number = 0; number < joint->axis_count; number++) {
            const struct axis *axis = &model->axes[joint->first_axis + number];
            write_leaf(writer, "angle", EXACT(axis->position), "axis", EXACT((double)number),
                       "yoke:velocity", EXACT(axis->velocity), NULL);
        }
        write_close(writer);
    }
}

static void write_state(struct writer *writer, const struct written_model *own)
{
    const struct model *model = own->model;
    struct link_state *states = ARENA_NEW(&writer->scratch, struct link_state, model->link_count);
    model_link_states(model, states);
    write_open(writer, "model", "name", own->name, NULL);
    write_pose(writer, "pose", model->pose);
    write_angles(writer, own, false);
    for (size_t i = 0; i < model->link_count; i++) {
        double velocity[6];
        if (!own->links[i])
            continue;
        vec3_store(velocity, states[i].twist.linear);
        vec3_store(velocity + 3, states[i].twist.angular);
        write_open(writer, "link", "name", own->links[i], NULL);
        write_pose(writer, "pose", states[i].pose);
        write_numbers(writer, "velocity", velocity, COUNT_OF(velocity));
        write_close(writer);
    }
    write_close(writer);
    write_angles(writer, own, true);
}

static void write_settings(struct writer *writer, const struct geodetic *origin)
{
    write_open(writer, "physics", "type", "ode", NULL);
    write_number(writer, "max_step_size", writer->world->step_size);
    write_close(writer);
    write_vector(writer, "gravity", writer->world->gravity);
    if (!origin)
        return;
    write_leaf(writer, "spherical_coordinates/surface_model", "EARTH_WGS84", NULL);
    write_number(writer, "spherical_coordinates/latitude_deg", origin->latitude);
    write_number(writer, "spherical_coordinates/longitude_deg", origin->longitude);
    write_number(writer, "spherical_coordinates/elevation", origin->altitude);
    write_number(writer, "spherical_coordinates/heading_deg", origin->heading);
}

/* Only what differs from still, standard air at that place. SDF's vectors are in the world's axes.
 */
static void write_air(struct writer *writer, struct air air, struct geodetic origin)
{
    struct air usual = STILL_AIR;
    usual.magnetic_field = earth_magnetic_field(origin);
    for (const struct air_key *key = AIR_KEYS; key->path; key++) {
        double *values = air_values(&air, key);
        if (isnan(*values) || same_numbers(values, air_values(&usual, key), key->count))
            continue;
        if (key->count == 3)
            vec3_store(values, quat_unrotate(world_to_enu(origin), vec3_load(values)));
        write_numbers(writer, key->tag, values, key->count);
    }
}

static void write_ground(struct writer *writer, struct table *in_world)
{
    struct shape shape = writer->world->ground;
    write_open(writer, "model", "name", write_claim_name(writer, in_world, "ground_plane"), NULL);
    write_leaf(writer, "static", "true", NULL);
    write_open(writer, "link", "name", "link", NULL);
    struct link link = {.collision_count = 1, .visual_count = 1};
    link.collisions = link.visuals = &shape;
    write_shapes(writer, &link, NULL);
    write_close(writer);
    write_close(writer);
}

static void write_world(struct writer *writer, const struct geodetic *origin)
{
    const struct world *world = writer->world;
    struct written_model *models = writer->models;
    struct table in_world = {0};
    for (size_t i = 0; i < world->model_count; i++)
        models[i] = (struct written_model){
            .model = &world->models[i],
            .name = write_claim_name(writer, &in_world, world->models[i].name)};
    for (size_t i = 0; i < world->model_count; i++)
        name_links_and_joints(writer, &models[i], &in_world);

    write_settings(writer, origin);
    for (size_t i = 0; i < world->model_count; i++)
        write_model(writer, &models[i]);
    if (world->has_ground)
        write_ground(writer, &in_world);
    for (size_t i = 0; i < world->model_count; i++) {
        write_joints(writer, &models[i], &in_world);
        if (model_rides(&world->models[i]))
            write_mounting(writer, i, &in_world);
    }
    write_open(writer, "state", "world_name", "default", NULL);
    write_number(writer, "iterations", 0);
    for (size_t i = 0; i < world->model_count; i++)
        write_state(writer, &models[i]);
    write_close(writer);
}

struct saved_world world_save(const struct world *world, const struct geodetic *origin,
                              const struct air *air, uint64_t seed, const char *assets,
                              struct arena *arena, struct report *report)
{
    struct writer writer = {.xml = xml_writer_start(arena),
                            .world = world,
                            .assets = assets,
                            .arena = arena,
                            .report = report};
    writer.models = ARENA_NEW(&writer.scratch, struct written_model, world->model_count);
    write_open(&writer, "sdf", "version", "1.11", "xmlns:yoke", "urn:yoke:sdf", "xmlns:gz",
               "http://gazebosim.org/schema", NULL);
    write_open(&writer, "world", "name", "default", NULL);
    if (seed)
        write_leaf(&writer, "yoke:seed",
                   arena_format(&writer.scratch, "%llu", (unsigned long long)seed), NULL);
    write_air(&writer, *air, origin ? *origin : (struct geodetic){0});
    write_world(&writer, origin);
    const char *text = xml_writer_finish(writer.xml, report);
    arena_free(&writer.scratch);
    if (!text)
        return (struct saved_world){0};
    *ARENA_APPEND(arena, writer.saved.files, writer.saved.file_count) =
        (struct saved_file){NULL, text, strlen(text)};
    return writer.saved;
}
