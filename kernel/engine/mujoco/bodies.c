/* Puts links into a spec. MuJoCo takes an inertia as principal axes and moments. */
#include "kernel/engine/mujoco/builder.h"

/* Rounded, so that scaling a tensor does not change a bit of its axes. */
struct quat principal_axes(struct tensor t)
{
    if (t.xy == 0 && t.xz == 0 && t.yz == 0)
        return QUAT_IDENTITY;
    mjtNum matrix[9] = {t.xx, t.xy, t.xz, t.xy, t.yy, t.yz, t.xz, t.yz, t.zz};
    mjtNum moments[3], axes[9], rotation[4];
    for (size_t i = 0; i < COUNT_OF(matrix); i++)
        matrix[i] = (float)(matrix[i] / (t.xx + t.yy + t.zz));
    mju_eig3(moments, axes, rotation, matrix);
    return quat_load(rotation);
}

struct vec3 principal_moments(struct tensor inertia)
{
    struct quat axes = principal_axes(inertia);
    double moments[3];
    for (size_t i = 0; i < 3; i++) {
        struct vec3 axis = quat_rotate(axes, vec3_basis(i));
        moments[i] = vec3_dot(axis, tensor_apply(inertia, axis));
    }
    /* Rounding must not take a flat body past the triangle inequality. */
    for (size_t i = 0; i < 3; i++)
        moments[i] = fmin(moments[i], moments[(i + 1) % 3] + moments[(i + 2) % 3]);
    return vec3_load(moments);
}

void set_inertia(mjsBody *body, const struct link *link)
{
    body->explicitinertial = true;
    body->mass = link->mass;
    vec3_store(body->ipos, link->center);
    quat_store(body->iquat, principal_axes(link->inertia));
    vec3_store(body->inertia, principal_moments(link->inertia));
}

mjsBody *add_body(mjsBody *parent, struct pose pose)
{
    mjsBody *body = mjs_addBody(parent, NULL);
    vec3_store(body->pos, pose.position);
    quat_store(body->quat, pose.rotation);
    return body;
}
