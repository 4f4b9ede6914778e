/* Composite rigid bodies and recursive Newton-Euler. Every screw here is in world axes and about
 * the point where the root link's origin now is. */
#include "kernel/model/dynamics.h"

#include <string.h>

#include "kernel/model/inertia.h"

enum { BASE_DOFS = 6 };

struct inertia {
    double mass;
    struct vec3 moment; /* mass times centre */
    struct tensor tensor;
};

struct dof {
    struct screw motion; /* at unit speed */
    size_t link;         /* the first that it moves */
    size_t previous;     /* the next one towards the root, or NONE */
};

struct body {
    size_t last_dof; /* of those that move it, or NONE */
    struct inertia inertia;
    struct inertia loads[2]; /* of other models: those with weight, and the weightless */
    struct screw twist, acceleration, wrench;
};

struct dynamics {
    const struct model *model;
    const struct model_state *state;
    struct vec3 origin;
    size_t base, count; /* of dofs */
    struct dof *dofs;
    struct body *bodies;
    bool loaded; /* some body has loads */
};

/* How fast a motion changes when it is carried along by a twist. */
static struct screw carried(struct screw twist, struct screw motion)
{
    return (struct screw){vec3_add(vec3_cross(twist.angular, motion.linear),
                                   vec3_cross(twist.linear, motion.angular)),
                          vec3_cross(twist.angular, motion.angular)};
}

static struct screw momentum(const struct inertia *inertia, struct screw twist)
{
    return (struct screw){vec3_add(vec3_scale(twist.linear, inertia->mass),
                                   vec3_cross(twist.angular, inertia->moment)),
                          vec3_add(tensor_apply(inertia->tensor, twist.angular),
                                   vec3_cross(inertia->moment, twist.linear))};
}

static void add_inertia(struct inertia *sum, struct inertia more)
{
    sum->mass += more.mass;
    sum->moment = vec3_add(sum->moment, more.moment);
    sum->tensor = tensor_add(sum->tensor, more.tensor);
}

static struct inertia inertia_at(const struct dynamics *dynamics, const struct link *link,
                                 struct pose pose)
{
    struct vec3 c = vec3_sub(pose_apply(pose, link->center), dynamics->origin);
    struct vec3 x = link_inertia_times(link, pose.rotation, (struct vec3){1, 0, 0});
    struct vec3 y = link_inertia_times(link, pose.rotation, (struct vec3){0, 1, 0});
    struct vec3 z = link_inertia_times(link, pose.rotation, (struct vec3){0, 0, 1});
    double m = link->mass;
    return (struct inertia){m,
                            vec3_scale(c, m),
                            {x.x + m * (c.y * c.y + c.z * c.z), y.y + m * (c.x * c.x + c.z * c.z),
                             z.z + m * (c.x * c.x + c.y * c.y), x.y - m * c.x * c.y,
                             x.z - m * c.x * c.z, y.z - m * c.y * c.z}};
}

/* Of a link with its loads. */
static struct inertia inertia_of(const struct dynamics *dynamics, size_t index)
{
    struct inertia sum =
        inertia_at(dynamics, &dynamics->model->links[index], dynamics->state->links[index].pose);
    for (size_t i = 0; i < 2 && dynamics->loaded; i++)
        add_inertia(&sum, dynamics->bodies[index].loads[i]);
    return sum;
}

static const struct joint *joint_at(const struct model *model, size_t rank)
{
    return &model->joints[model->links[model->order[rank]].joint];
}

size_t dynamics_dofs(const struct model *model)
{
    return (model_has_base_dofs(model) ? BASE_DOFS : 0) + model->axis_count;
}

size_t dynamics_shown_dofs(const struct model *model)
{
    return dynamics_dofs(model) - model->axis_count + shown_axis_count(model);
}

void dynamics_hide_axes(struct dynamics *dynamics, const struct model *model)
{
    dynamics->count = dynamics_shown_dofs(model);
}

struct dynamics *dynamics_new(const struct model *model, struct arena *arena)
{
    struct dynamics *dynamics = ARENA_NEW(arena, struct dynamics, 1);
    dynamics->count = dynamics_dofs(model);
    dynamics->base = dynamics->count - model->axis_count;
    struct dof *dofs = dynamics->dofs = ARENA_NEW(arena, struct dof, dynamics->count);
    struct body *bodies = dynamics->bodies = ARENA_NEW(arena, struct body, model->link_count);
    size_t last = NONE;
    for (size_t i = 0; i < dynamics->base; last = i++) {
        double unit[BASE_DOFS] = {0};
        unit[i] = 1;
        dofs[i] = (struct dof){{vec3_load(unit), vec3_load(unit + 3)}, model->order[0], last};
    }
    bodies[model->order[0]].last_dof = last;
    for (size_t rank = 1; rank < model->link_count; rank++) {
        const struct joint *joint = joint_at(model, rank);
        last = bodies[joint->parent].last_dof;
        for (size_t i = 0; i < joint->axis_count; i++) {
            size_t index = dynamics->base + joint->first_axis + i;
            dofs[index] = (struct dof){.link = joint->child, .previous = last};
            last = index;
        }
        bodies[joint->child].last_dof = last;
    }
    return dynamics;
}

void dynamics_set(struct dynamics *dynamics, const struct model *model,
                  const struct model_state *state)
{
    dynamics->model = model;
    dynamics->state = state;
    dynamics->origin = state->links[model->order[0]].pose.position;
    for (size_t i = 0; dynamics->loaded && i < model->link_count; i++)
        memset(dynamics->bodies[i].loads, 0, sizeof dynamics->bodies[i].loads);
    dynamics->loaded = false;
    for (const struct joint *joint = model->joints; joint < model->joints + model->joint_count;
         joint++) {
        struct screw motions[MOST_JOINT_AXES];
        if (joint->axis_count)
            joint_move(model, joint, state->positions + joint->first_axis,
                       state->links[joint->parent].pose, dynamics->origin, motions);
        for (size_t i = 0; i < joint->axis_count; i++)
            dynamics->dofs[dynamics->base + joint->first_axis + i].motion = motions[i];
    }
}

void dynamics_carry(struct dynamics *dynamics, size_t link, const struct link *load,
                    struct pose load_pose)
{
    add_inertia(&dynamics->bodies[link].loads[load->weightless],
                inertia_at(dynamics, load, load_pose));
    dynamics->loaded = true;
}

/* Gives each body the inertia of itself and all beyond it. */
static void gather_inertia(struct dynamics *dynamics)
{
    const struct model *model = dynamics->model;
    for (size_t i = 0; i < model->link_count; i++)
        dynamics->bodies[i].inertia = inertia_of(dynamics, i);
    for (size_t rank = model->link_count - 1; rank > 0; rank--) {
        const struct joint *joint = joint_at(model, rank);
        add_inertia(&dynamics->bodies[joint->parent].inertia,
                    dynamics->bodies[joint->child].inertia);
    }
}

static struct screw unit_momentum(const struct dynamics *dynamics, size_t index)
{
    const struct dof *dof = &dynamics->dofs[index];
    return momentum(&dynamics->bodies[dof->link].inertia, dof->motion);
}

static double armature(const struct dynamics *dynamics, size_t index)
{
    return index < dynamics->base ? 0 : dynamics->model->axes[index - dynamics->base].armature;
}

void dynamics_mass_matrix(struct dynamics *dynamics, double *matrix)
{
    size_t count = dynamics->count;
    gather_inertia(dynamics);
    memset(matrix, 0, count * count * sizeof *matrix);
    for (size_t i = 0; i < count; i++) {
        struct screw moved = unit_momentum(dynamics, i);
        for (size_t j = i; j != NONE; j = dynamics->dofs[j].previous)
            if (j < count)
                matrix[i * count + j] = matrix[j * count + i] =
                    screw_dot(dynamics->dofs[j].motion, moved);
        matrix[i * count + i] += armature(dynamics, i);
    }
}

void dynamics_mass_diagonal(struct dynamics *dynamics, double *diagonal)
{
    gather_inertia(dynamics);
    for (size_t i = 0; i < dynamics->count; i++)
        diagonal[i] =
            screw_dot(dynamics->dofs[i].motion, unit_momentum(dynamics, i)) + armature(dynamics, i);
}

/* Gravity enters as an upward acceleration of the root. */
static void spread_motion(struct dynamics *dynamics, struct vec3 gravity, bool moving)
{
    const struct model *model = dynamics->model;
    struct body *root = &dynamics->bodies[model->order[0]];
    root->twist = moving ? dynamics->state->links[model->order[0]].twist : (struct screw){0};
    root->acceleration = (struct screw){
        .linear = vec3_sub(vec3_cross(root->twist.linear, root->twist.angular), gravity)};
    for (size_t rank = 1; rank < model->link_count; rank++) {
        const struct joint *joint = joint_at(model, rank);
        struct body *body = &dynamics->bodies[joint->child];
        body->twist = dynamics->bodies[joint->parent].twist;
        body->acceleration = dynamics->bodies[joint->parent].acceleration;
        struct screw carrier = body->twist; /* a ball's axes do not carry each other */
        for (size_t i = 0; moving && i < joint->axis_count; i++) {
            struct screw motion = dynamics->dofs[dynamics->base + joint->first_axis + i].motion;
            double speed = dynamics->state->velocities[joint->first_axis + i];
            if (!joint->ball || i + 3 <= joint->axis_count)
                carrier = body->twist;
            body->acceleration = screw_add(body->acceleration, carried(carrier, motion), speed);
            body->twist = screw_add(body->twist, motion, speed);
        }
    }
}

static void gather_wrenches(struct dynamics *dynamics, double *efforts)
{
    const struct model *model = dynamics->model;
    for (size_t rank = model->link_count - 1; rank > 0; rank--) {
        const struct joint *joint = joint_at(model, rank);
        struct screw *sum = &dynamics->bodies[joint->parent].wrench;
        *sum = screw_add(*sum, dynamics->bodies[joint->child].wrench, 1);
    }
    for (size_t i = 0; i < dynamics->count; i++) {
        const struct dof *dof = &dynamics->dofs[i];
        efforts[i] = screw_dot(dof->motion, dynamics->bodies[dof->link].wrench);
    }
}

void dynamics_bias(struct dynamics *dynamics, struct vec3 gravity, bool moving, double *efforts)
{
    const struct model *model = dynamics->model;
    spread_motion(dynamics, gravity, moving);
    for (size_t i = 0; i < model->link_count; i++) {
        struct body *body = &dynamics->bodies[i];
        struct inertia inertia = inertia_of(dynamics, i);
        struct screw twist = body->twist, held = momentum(&inertia, twist);
        struct screw turning = {vec3_cross(twist.angular, held.linear),
                                vec3_add(vec3_cross(twist.angular, held.angular),
                                         vec3_cross(twist.linear, held.linear))};
        body->wrench = screw_add(momentum(&inertia, body->acceleration), turning, 1);
        struct inertia weightless = body->loads[true];
        if (model->links[i].weightless)
            add_inertia(&weightless,
                        inertia_at(dynamics, &model->links[i], dynamics->state->links[i].pose));
        if (weightless.mass > 0)
            body->wrench = screw_add(body->wrench,
                                     momentum(&weightless, (struct screw){.linear = gravity}), 1);
    }
    gather_wrenches(dynamics, efforts);
}

void dynamics_project(struct dynamics *dynamics, const struct screw *wrenches, double *efforts)
{
    for (size_t i = 0; i < dynamics->model->link_count; i++) {
        struct vec3 to_origin = vec3_sub(dynamics->origin, dynamics->state->links[i].pose.position);
        dynamics->bodies[i].wrench =
            (struct screw){wrenches[i].linear, torque_about(wrenches[i], to_origin)};
    }
    gather_wrenches(dynamics, efforts);
}

void dynamics_jacobian(const struct dynamics *dynamics, size_t link, struct vec3 point_world,
                       double *matrix)
{
    struct vec3 offset = vec3_sub(point_world, dynamics->origin);
    memset(matrix, 0, 6 * dynamics->count * sizeof *matrix);
    for (size_t i = dynamics->bodies[link].last_dof; i != NONE; i = dynamics->dofs[i].previous) {
        struct screw motion = dynamics->dofs[i].motion;
        double column[6];
        vec3_store(column, twist_at(motion, offset));
        vec3_store(column + 3, motion.angular);
        for (size_t row = 0; row < 6 && i < dynamics->count; row++)
            matrix[row * dynamics->count + i] = column[row];
    }
}
