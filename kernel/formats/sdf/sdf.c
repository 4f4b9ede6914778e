/* A whole SDF file: its models, and a world's own settings. */
#include "kernel/formats/sdf/sdf.h"

#include <string.h>

#include "kernel/formats/urdf/urdf.h"

enum { MOST_MODELS = 10000 };

/* A world may have several <physics>, and mark one as the default. */
static int pick_physics(struct sdf *sdf, const struct xml *world, const struct xml **physics)
{
    *physics = xml_child(world, "physics");
    for (const struct xml *child = *physics; child; child = child->next) {
        bool marked = false;
        if (xml_is(child, "physics") && xml_bool(child, "default", &marked, sdf->report) < 0)
            return -1;
        if (marked) {
            *physics = child;
            break;
        }
    }
    return 0;
}

static int read_origin(struct sdf *sdf, const struct xml *element, double origin[3])
{
    static const char *const names[] = {"latitude_deg", "longitude_deg", "elevation"};
    for (size_t i = 0; element && i < COUNT_OF(names); i++) {
        origin[i] = 0;
        if (xml_numbers(xml_child(element, names[i]), NULL, &origin[i], 1, sdf->report) < 0)
            return -1;
    }
    if (element && (fabs(origin[0]) > 90 || fabs(origin[1]) > 360))
        return report_error(sdf->report, element->place,
                            "this place is not on Earth; give a latitude from -90 to 90 and a "
                            "longitude from -180 to 180");
    origin[1] = remainder(origin[1], 360);
    return 0;
}

static int read_settings(struct sdf *sdf, const struct xml *world, struct model_file *file)
{
    const struct xml *physics;
    if (pick_physics(sdf, world, &physics) < 0)
        return -1;
    const struct xml *step = xml_child(physics, "max_step_size");
    double gravity[3] = {NAN, NAN, NAN};
    if (xml_numbers(xml_child(physics, "gravity"), NULL, gravity, 3, sdf->report) < 0 ||
        xml_numbers(xml_child(world, "gravity"), NULL, gravity, 3, sdf->report) < 0 ||
        xml_amount(step, NULL, &file->step_size, sdf->report) < 0)
        return -1;
    if (step && file->step_size == 0)
        return report_error(sdf->report, step->place,
                            "<max_step_size> is 0; give the seconds in a step, such as 0.001");
    file->gravity = vec3_load(gravity);
    return read_origin(sdf, xml_child(world, "spherical_coordinates"), file->origin);
}

/* As in Gazebo, an included URDF robot is free unless it is static or its root is `world`. */
static int build_urdf(struct sdf *sdf, struct part *top, struct model *model)
{
    struct pose pose;
    if (urdf_read(sdf->loader, top->element, model) < 0 ||
        sdf_frame_in(sdf, top, sdf->world, &pose) < 0)
        return -1;
    bool on_world = !strcmp(model->links[model->order[0]].name, "world");
    model->name = arena_text(sdf->loader->arena, top->label);
    model->pose = pose_compose(pose, model->pose);
    model->base = top->is_static || on_world ? BASE_FIXED : BASE_FREE;
    model->held = top->is_static;
    return 0;
}

static bool has_links(const struct sdf *sdf, const struct part *model)
{
    for (size_t i = model->first; i < model->end; i++)
        if (sdf->parts[i]->kind == PART_LINK)
            return true;
    return false;
}

static int build_models(struct sdf *sdf, struct model_file *file)
{
    file->models = NULL;
    file->model_count = 0;
    for (size_t i = 0; i < sdf->part_count; i++) {
        struct part *top = sdf->parts[i];
        bool is_urdf = xml_is(top->element, "robot");
        /* In a world, a model may be there only for its frames or plugins. */
        if (top->top != top || (sdf->world->element && !is_urdf && !has_links(sdf, top)))
            continue;
        if (file->model_count == MOST_MODELS)
            return report_error(sdf->report, top->element->place,
                                "there are too many models; the limit is %d", MOST_MODELS);
        top->index = file->model_count;
        struct model *model = ARENA_APPEND(sdf->loader->arena, file->models, file->model_count);
        if ((is_urdf ? build_urdf : sdf_build_model)(sdf, top, model) < 0)
            return -1;
    }
    sdf->models = file->models;
    return 0;
}

/* Welds the twins that close loops to their real links, which may be in a later model. */
static void tie_twins(struct sdf *sdf, const struct part *top)
{
    struct model *model = &sdf->models[top->index];
    model->welds = ARENA_NEW(sdf->loader->arena, struct weld, top->joint_count);
    for (size_t i = 0; i < top->joint_count; i++) {
        const struct sdf_joint *joint = top->joints[i];
        if (joint->role == JOINT_CLOSES_LOOP)
            model_tie_twin(model, model->joints[joint->part->index].child,
                           &sdf->models[joint->child->top->index], joint->child->index);
    }
}

static int read_all(struct sdf *sdf, const struct xml *root, struct model_file *file)
{
    if (sdf_list_parts(sdf, root) < 0)
        return -1;
    const struct xml *world = sdf->world->element;
    file->kind = world ? FILE_SDF_WORLD : FILE_SDF_MODEL;
    for (size_t i = 0; i < sdf->part_count; i++)
        if (sdf->parts[i]->kind == PART_JOINT && sdf_read_joint(sdf, sdf->parts[i]) < 0)
            return -1;
    if (read_settings(sdf, world, file) < 0 || build_models(sdf, file) < 0 ||
        sdf_read_plugins(sdf, sdf->world) < 0)
        return -1;
    for (size_t i = 0; i < sdf->part_count; i++) {
        struct part *part = sdf->parts[i];
        if (part->top == part && part->index != NONE)
            tie_twins(sdf, part);
        if (sdf_read_sensors(sdf, part) < 0 || sdf_read_plugins(sdf, part) < 0)
            return -1;
    }
    if (file->model_count > 0)
        world_match_twins(
            &(struct world){.model_count = file->model_count, .models = file->models});
    return sdf_read_state(sdf, xml_child(world, "state"));
}

int sdf_read(struct loader *loader, const struct xml *root, struct model_file *file)
{
    struct sdf sdf = {.loader = loader, .report = loader->report};
    int status = read_all(&sdf, root, file);
    arena_free(&sdf.scratch);
    return status;
}
