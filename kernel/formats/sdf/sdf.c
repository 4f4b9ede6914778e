/* A whole SDF file: its models, and a world's own settings. */
#include "kernel/formats/sdf/sdf.h"

#include <string.h>

#include "kernel/formats/urdf/urdf.h"
#include "shm/base/number.h"

/* In a world that gives none. */
#define SDF_GRAVITY 9.8

static int read_origin(struct sdf *sdf, const struct xml *element, double origin[4])
{
    static const char *const names[] = {"latitude_deg", "longitude_deg", "elevation",
                                        "heading_deg"};
    for (size_t i = 0; element && i < COUNT_OF(names); i++) {
        origin[i] = 0;
        if (sdf_number(sdf, element, names[i], &origin[i]) < 0)
            return -1;
    }
    if (element && (fabs(origin[0]) > 90 || fabs(origin[1]) > 360))
        return report_error(sdf->report, element->place,
                            "this place is not on Earth; give a latitude from -90 to 90 and a "
                            "longitude from -180 to 180");
    const struct xml *axes = xml_child(element, "world_frame_orientation");
    if (axes && strcmp(xml_text(element, "world_frame_orientation", "ENU"), "ENU") != 0)
        return report_error(sdf->report, axes->place,
                            "<world_frame_orientation> can only be ENU, as in Gazebo; turn the "
                            "world with <heading_deg>, which is 90 for north-west-up");
    origin[1] = remainder(origin[1], 360);
    origin[3] = remainder(origin[3], 360);
    return 0;
}

static int read_settings(struct sdf *sdf, const struct xml *world, struct model_file *file)
{
    /* A world may have several <physics>, and mark one as the default. */
    const struct xml *physics = xml_child(world, "physics");
    bool marked = false;
    for (const struct xml *other = physics; other && !marked; other = xml_next(other)) {
        if (xml_bool(other, "default", &marked, sdf->report) < 0)
            return -1;
        physics = marked ? other : physics;
    }
    const struct xml *step = xml_child(physics, "max_step_size");
    double gravity[3] = {NAN, NAN, NAN};
    if (sdf_numbers(sdf, physics, "gravity", gravity, 3) < 0 ||
        sdf_numbers(sdf, world, "gravity", gravity, 3) < 0 ||
        xml_amount(step, NULL, &file->step_size, sdf->report) < 0)
        return -1;
    if (step && file->step_size == 0)
        return report_error(sdf->report, step->place,
                            "<max_step_size> is 0; give the seconds in a step, such as 0.001");
    const struct xml *seed = xml_child(world, "yoke:seed");
    if (seed && !number_parse_whole(xml_text(world, "yoke:seed", ""), &file->seed))
        return report_error(sdf->report, seed->place,
                            "<yoke:seed> is no seed; give a whole number below 2^64");
    file->sets_gravity = !isnan(gravity[0]);
    file->gravity =
        world && !file->sets_gravity ? (struct vec3){0, 0, -SDF_GRAVITY} : vec3_load(gravity);
    return read_origin(sdf, xml_child(world, "spherical_coordinates"), file->origin);
}

/* As in Gazebo, an included URDF robot is free unless it is static or its root is `world`. */
static int build_urdf(struct sdf *sdf, struct frame *outermost, struct model *model)
{
    struct pose pose;
    if (urdf_read(sdf->loader, outermost->element, model) < 0 ||
        sdf_frame_in(sdf, outermost, sdf->world, &pose) < 0)
        return -1;
    bool on_world = !strcmp(model->links[model->order[0]].name, "world");
    model->name = arena_text(sdf->loader->arena, outermost->label);
    model->pose = pose_compose(pose, model->pose);
    model->held |= outermost->is_static;
    model->base = model->held || on_world ? BASE_FIXED : BASE_FREE;
    return 0;
}

static bool has_links(const struct sdf *sdf, const struct frame *model)
{
    for (size_t i = model->first; i < model->end; i++)
        if (sdf->frames[i]->kind == FRAME_LINK)
            return true;
    return false;
}

static int build_models(struct sdf *sdf, struct model_file *file)
{
    file->models = NULL;
    file->model_count = 0;
    for (size_t i = 0; i < sdf->frame_count; i++) {
        struct frame *outermost = sdf->frames[i];
        bool is_urdf = xml_is(outermost->element, "robot");
        /* In a world, a model may be there only for its frames or plugins. */
        if (outermost->outermost != outermost ||
            (sdf->world->element && !is_urdf && !has_links(sdf, outermost)))
            continue;
        outermost->index = file->model_count;
        struct model *model = ARENA_APPEND(sdf->loader->arena, file->models, file->model_count);
        if ((is_urdf ? build_urdf : sdf_build_model)(sdf, outermost, model) < 0)
            return -1;
    }
    sdf->models = file->models;
    return 0;
}

/* Welds the twins that close loops to their real links, which may be in a later model. */
static void tie_twins(struct sdf *sdf, const struct frame *outermost)
{
    struct model *model = &sdf->models[outermost->index];
    model->welds = ARENA_NEW(sdf->loader->arena, struct weld, outermost->joint_count);
    for (size_t i = 0; i < outermost->joint_count; i++) {
        const struct sdf_joint *joint = outermost->joints[i];
        if (joint->role == JOINT_CLOSES_LOOP)
            model_tie_twin(model, model->joints[joint->frame->index].child,
                           &sdf->models[joint->child->outermost->index], joint->child->index);
    }
}

static int read_all(struct sdf *sdf, const struct xml *root, struct model_file *file)
{
    if (sdf_list_frames(sdf, root) < 0)
        return -1;
    const struct xml *world = sdf->world->element;
    file->kind = world ? FILE_SDF_WORLD : FILE_SDF_MODEL;
    for (size_t i = 0; i < sdf->frame_count; i++)
        if (sdf->frames[i]->kind == FRAME_JOINT && sdf_read_joint(sdf, sdf->frames[i]) < 0)
            return -1;
    if (read_settings(sdf, world, file) < 0 || build_models(sdf, file) < 0 ||
        sdf_read_devices(sdf) < 0 || sdf_read_air(sdf, file) < 0)
        return -1;
    struct world models = {.model_count = file->model_count, .models = file->models};
    for (size_t i = 0; i < sdf->frame_count; i++) {
        const struct frame *frame = sdf->frames[i];
        if (frame->outermost == frame && frame->index != NONE)
            tie_twins(sdf, frame);
        if (frame->kind == FRAME_JOINT && sdf_mount_model(sdf, &models, frame->joint) < 0)
            return -1;
    }
    if (file->model_count > 0)
        world_match_twins(&models);
    return sdf_read_state(sdf, xml_child(world, "state"));
}

int sdf_read(struct loader *loader, const struct xml *root, struct model_file *file)
{
    struct sdf sdf = {.loader = loader, .report = loader->report};
    /* Gazebo's own states have a time, and Yoke's only a count of steps. */
    sdf.is_saved_world =
        xml_child(root, "world/state/iterations") && !xml_child(root, "world/state/sim_time");
    int status = read_all(&sdf, root, file);
    arena_free(&sdf.scratch);
    return status;
}
