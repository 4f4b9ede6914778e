/* Saves a world, loads it again, and checks that nothing has changed. */
#ifndef YOKE_KERNEL_FORMATS_SAME_WORLD_H
#define YOKE_KERNEL_FORMATS_SAME_WORLD_H

#include "kernel/formats/sdf/write/save.h"
#include "kernel/model/inertia.h"
#include "tests/kernel/formats/loading.h"

#define CHECK_SAME(a, b) CHECK_NEAR((a) == (b) ? 0 : (a) - (b), 0, 1e-9 * (1 + fmin(fabs(b), 1e15)))

static inline void check_same_vector(struct vec3 a, struct vec3 b)
{
    CHECK_NEAR(vec3_norm(vec3_sub(a, b)), 0, 1e-9 * (1 + vec3_norm(b)));
}

static inline void check_same_pose(struct pose a, struct pose b)
{
    check_same_vector(a.position, b.position);
    CHECK_NEAR(vec3_norm(quat_to_turn(quat_multiply(a.rotation, quat_inverse(b.rotation)))), 0,
               1e-9);
}

static inline void check_same_shape(const struct shape *a, const struct shape *b)
{
    REQUIRE(a->type == b->type && a->concave == b->concave);
    if (a->type != YOKE_PLANE)
        check_same_vector(a->size, b->size);
    if (a->mesh && a->mesh->grid_columns)
        return;
    check_same_pose(a->pose, b->pose);
    if (!a->mesh)
        return;
    CHECK(a->mesh->triangle_count == b->mesh->triangle_count);
    struct bounds before = mesh_bounds(a->mesh), after = mesh_bounds(b->mesh);
    CHECK_VECTOR(vec3_sub(before.center, after.center), 0, 0, 0);
    CHECK_VECTOR(vec3_sub(before.size, after.size), 0, 0, 0);
}

static inline void check_same_surface(const struct shape *a, const struct shape *b)
{
    const struct traction *x = &a->traction, *y = &b->traction;
    CHECK(a->friction == b->friction && shape_friction2(a) == shape_friction2(b));
    CHECK(a->restitution == b->restitution && x->in_link == y->in_link);
    CHECK(x->slip[0] == y->slip[0] && x->slip[1] == y->slip[1]);
    check_same_vector(x->direction, y->direction);
    CHECK_SAME(x->torsional, y->torsional);
    CHECK_SAME(x->rolling, y->rolling);
    CHECK(a->masks.given == b->masks.given && a->masks.category == b->masks.category &&
          a->masks.collide == b->masks.collide);
}

static inline void check_same_link(struct link a, struct link b)
{
    CHECK_SAME(a.mass, b.mass);
    check_same_vector(a.center, b.center);
    check_same_vector(tensor_apply(a.inertia, (struct vec3){1, 10, 100}),
                      tensor_apply(b.inertia, (struct vec3){1, 10, 100}));
    CHECK(a.weightless == b.weightless);
    REQUIRE(a.collision_count == b.collision_count && a.visual_count == b.visual_count);
    for (size_t i = 0; i < a.collision_count; i++) {
        const struct shape *x = &a.collisions[i], *y = &b.collisions[i];
        check_same_surface(x, y);
        check_same_shape(x, y);
    }
    for (size_t i = 0; i < a.visual_count; i++) {
        check_same_shape(&a.visuals[i], &b.visuals[i]);
        for (size_t k = 0; k < 4; k++)
            CHECK(a.visuals[i].color[k] == b.visuals[i].color[k]);
    }
}

static inline void check_same_axis(const struct axis *a, const struct axis *b)
{
    CHECK(a->position == b->position && a->velocity == b->velocity);
    CHECK(a->lower == b->lower && a->upper == b->upper && a->max_effort == b->max_effort);
    CHECK(a->damping == b->damping && a->armature == b->armature && a->stiffness == b->stiffness);
    CHECK(a->friction == b->friction && a->max_velocity == b->max_velocity);
    CHECK(a->spring_reference == b->spring_reference && a->slides == b->slides);
    CHECK((a->leader == NONE) == (b->leader == NONE));
    CHECK_SAME(a->multiplier, b->multiplier);
    CHECK_SAME(a->offset, b->offset);
}

static inline void check_same_model(const struct model *a, const struct model *b)
{
    REQUIRE(!strcmp(a->name, b->name) && a->link_count == b->link_count);
    CHECK(a->base == b->base && a->axis_count == b->axis_count && a->weld_count == b->weld_count);
    CHECK(a->self_collide == b->self_collide && (a->held == b->held || a->axis_count == 0));
    CHECK(a->device_count == b->device_count);
    struct link_state *before = ARENA_NEW(&arena, struct link_state, a->link_count);
    struct link_state *after = ARENA_NEW(&arena, struct link_state, a->link_count);
    model_link_states(a, before);
    model_link_states(b, after);
    for (size_t i = 0; i < a->link_count; i++) {
        size_t k = a->links[i].hidden ? i : model_find_link(b, a->links[i].name, NOWHERE, &report);
        REQUIRE(k != NONE);
        check_same_pose(before[i].pose, after[k].pose);
        check_same_vector(before[i].twist.linear, after[k].twist.linear);
        check_same_vector(before[i].twist.angular, after[k].twist.angular);
        check_same_link(model_link_inertial(a, i), model_link_inertial(b, k));
        CHECK(a->links[i].self_collide == b->links[k].self_collide);
        for (size_t s = 0; s < a->links[i].collision_count; s++) {
            struct traction x = a->links[i].collisions[s].traction;
            struct traction y = b->links[k].collisions[s].traction;
            CHECK(!x.in_link || !strcmp(a->links[x.link].name, b->links[y.link].name));
        }
    }
    for (const struct axis *axis = a->axes; axis < a->axes + a->axis_count; axis++) {
        size_t k = axis->hidden ? NONE : model_find_axis(b, axis->name, NOWHERE, &report);
        REQUIRE(axis->hidden || k != NONE);
        if (axis->hidden)
            continue;
        check_same_axis(axis, &b->axes[k]);
        CHECK(!strcmp(a->joints[axis->joint].type, b->joints[b->axes[k].joint].type));
    }
}

/* Gives everything that can move some position and velocity of its own. */
static inline void stir(struct model *model)
{
    model->pose = pose_compose((struct pose){{1, 2, 3}, quat_from_rpy((struct vec3){0.3, 1.2, -2})},
                               model->pose);
    if (model->base != BASE_FIXED)
        model->twist = (struct screw){{1, -2, 3}, {7, 0.5, -9}};
    for (size_t i = 0; i < model->axis_count; i++) {
        model->axes[i].position = 7 * sin((double)i + 1);
        model->axes[i].velocity = model->held ? 0 : 3 * cos((double)i + 1);
    }
    model_follow_leaders(model);
}

static inline struct model_file save_and_load(const struct world *world,
                                              const struct geodetic *origin)
{
    static int count;
    struct saved_world saved = world_save(world, origin, &STILL_AIR, 0, "assets", &arena, &report);
    const char *own = arena_format(&arena, "saved-%d.sdf", count++), *path = NULL;
    for (const struct saved_file *file = saved.files; file < saved.files + saved.file_count; file++)
        path = unit_write_bytes(file->name ? file->name : own, file->bytes, file->size);
    struct model_file file;
    if (model_file_load(&loader, path, NOWHERE, &file) < 0)
        unit_abort(report.error, __FILE__, __LINE__);
    REQUIRE(file.model_count == world->model_count + world->has_ground);
    for (size_t i = 0; i < world->model_count; i++)
        check_same_model(&world->models[i], &file.models[i]);
    return file;
}

#endif
