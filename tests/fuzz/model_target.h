/* What the targets urdf and sdf share: they load a file, mend its models and write them again. */
#ifndef YOKE_FUZZ_MODEL_TARGET_H
#define YOKE_FUZZ_MODEL_TARGET_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/load.h"
#include "kernel/formats/mesh/importer.h"
#include "kernel/formats/sdf/write/save.h"
#include "kernel/model/kinematics.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/xml_mutator.h"

#define PROMISE(condition) ((condition) ? (void)0 : (warnx("broken: %s", #condition), abort()))

/* The linker puts the second in place of importer_read, so that one process reads the meshes of
 * every input. */
extern __typeof__(importer_read) read_mesh __asm__("__real_importer_read");
extern __typeof__(importer_read) read_mesh_without_fork __asm__("__wrap_importer_read");

int read_mesh_without_fork(struct loader *loader, const char *path, struct mesh_file *file)
{
    static struct importer *lasting;
    static struct arena home; /* of `lasting`, which outlives each input's arena */
    if (!lasting) {
        struct loader first = {.arena = &home, .report = &(struct report){0}};
        read_mesh(&first, "", &(struct mesh_file){0});
        lasting = first.cache->importer;
    }
    loader_cache(loader)->importer = lasting;
    int status = read_mesh(loader, path, file);
    lasting = loader->cache->importer; /* NULL if the file killed the process */
    loader->cache->importer = NULL;
    return status;
}

static bool is_sound(struct pose pose)
{
    return isfinite(vec3_norm(pose.position)) && fabs(quat_norm(pose.rotation) - 1) < 1e-6;
}

static void check_shape(const struct shape *shape)
{
    PROMISE(is_sound(shape->pose) && shape->friction >= 0);
    PROMISE((shape->type == YOKE_MESH) == (shape->mesh != NULL));
    if (!shape->mesh)
        PROMISE(shape->size.x > 0 && shape->size.y > 0 && shape->size.z > 0);
    for (size_t i = 0; shape->mesh && i < 3 * shape->mesh->triangle_count; i++)
        PROMISE(shape->mesh->triangles[i] < shape->mesh->vertex_count);
}

static void check_link(const struct link *link)
{
    PROMISE(*link->name && link->mass >= 0 && isfinite(link->mass));
    PROMISE(isfinite(vec3_norm(link->center)));
    PROMISE(isfinite(vec3_norm(tensor_apply(link->inertia, (struct vec3){1, 1, 1}))));
    PROMISE(link->mass == 0 || (link->inertia.xx > 0 && link->inertia.yy > 0));
    for (size_t i = 0; i < link->collision_count; i++)
        check_shape(&link->collisions[i]);
    for (size_t i = 0; i < link->visual_count; i++)
        check_shape(&link->visuals[i]);
}

static void check_axis(const struct model *model, const struct axis *axis)
{
    PROMISE(axis->joint < model->joint_count && axis->lower <= axis->upper);
    PROMISE(fabs(vec3_norm(axis->direction) - 1) < 1e-6);
    PROMISE(isfinite(axis->position) && isfinite(axis->velocity));
    PROMISE(axis->leader == NONE || model->axes[axis->leader].leader == NONE);
}

/* What model.h promises to an engine. */
static void check_model(const struct model *model, struct arena *arena)
{
    bool *seen = ARENA_NEW(arena, bool, model->link_count);
    struct pose *poses = ARENA_NEW(arena, struct pose, model->link_count);
    PROMISE(model->joint_count + 1 == model->link_count);
    model_link_poses(model, poses);
    for (size_t i = 0; i < model->link_count; i++) {
        size_t index = model->order[i], joint = model->links[index].joint;
        PROMISE(!seen[index] && is_sound(poses[index]));
        PROMISE(i == 0 ? joint == NONE
                       : model->joints[joint].child == index && seen[model->joints[joint].parent]);
        seen[index] = true;
        check_link(&model->links[index]);
    }
    for (size_t i = 0; i < model->axis_count; i++)
        check_axis(model, &model->axes[i]);
    for (size_t i = 0; i < model->device_count; i++) {
        PROMISE(model->devices[i].link < model->link_count && is_sound(model->devices[i].pose));
        PROMISE(model->devices[i].axis == NONE || model->devices[i].axis < model->axis_count);
    }
}

/* Every name in the input is taken to be under the current folder. */
static int fuzz_model(const char *name, const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    remove(name); /* some file systems flush a file that is written over */
    FILE *input = fopen(name, "wb");
    if (!input || fwrite(data, 1, size, input) != size || fclose(input) != 0)
        err(1, "%s", name);

    struct arena arena = {0};
    struct report report = {.warnings = nowhere};
    struct loader loader = {
        .arena = &arena, .report = &report, .root = file_real_path(".", &arena)};
    struct model_file file;
    if (model_file_load(&loader, name, NOWHERE, &file) < 0) {
        PROMISE(*report.error);
    } else {
        for (size_t i = 0; i < file.model_count; i++) {
            model_mend_inertia(&file.models[i], &report);
            check_model(&file.models[i], &arena);
        }
        struct world world = {
            .step_size = 0.001, .model_count = file.model_count, .models = file.models};
        PROMISE(world_save(&world, NULL, &STILL_AIR, 0, "assets", &arena, &report).file_count > 0);
    }
    arena_free(&arena);
    return 0;
}

#endif
