#include "shm/base/spatial.h"
#include "tests/support/unit.h"

#define CHECK_VEC3(actual, x, y, z)                                                                \
    CHECK_NEAR(vec3_norm(vec3_sub((actual), (struct vec3){(x), (y), (z)})), 0, 1e-12)

static const struct vec3 X = {1, 0, 0}, Z = {0, 0, 1};

TEST(roll_pitch_yaw_is_rz_ry_rx)
{
    double r = 0.3, p = -0.7, y = 2.1;
    struct quat q = quat_from_rpy((struct vec3){r, p, y});
    CHECK_VEC3(quat_rotate(q, X), cos(y) * cos(p), sin(y) * cos(p), -sin(p));
    CHECK_VEC3(quat_unrotate(q, Z), -sin(p), cos(p) * sin(r), cos(p) * cos(r));
    CHECK_VEC3(quat_to_rpy(q), r, p, y);
}

TEST(with_the_nose_vertical_yaw_takes_the_whole_turn)
{
    CHECK_VEC3(quat_to_rpy(quat_from_rpy((struct vec3){0.2, M_PI_2, 0.5})), 0, M_PI_2, 0.3);
    CHECK_VEC3(quat_to_rpy(quat_from_rpy((struct vec3){0.2, -M_PI_2, 0.5})), 0, -M_PI_2, 0.7);
}

TEST(poses_compose_outer_first_and_invert)
{
    struct pose outer = {{1, 0, 0}, quat_about(Z, M_PI_2)};
    struct pose both = pose_compose(outer, (struct pose){{2, 0, 0}, quat_about(X, M_PI_2)});
    CHECK_VEC3(pose_apply(both, Z), 2, 2, 0);
    CHECK_VEC3(pose_apply(pose_inverse(both), (struct vec3){2, 2, 0}), 0, 0, 1);
}

TEST(a_point_on_a_turning_body_moves_and_accelerates_as_on_a_circle)
{
    struct vec3 spin = {0, 0, 3}, radius = {2, 0, 0};
    CHECK_VEC3(twist_at((struct screw){.angular = spin}, radius), 0, 3 * 2, 0);
    CHECK_VEC3(acceleration_at((struct screw){.angular = Z}, spin, radius), -3 * 3 * 2, 2, 0);
}

TEST(a_weight_on_a_lever_gives_its_torque)
{
    struct screw weight = {.linear = {0, 0, -9.81}};
    CHECK_VEC3(torque_about(weight, (struct vec3){-0.5, 0, 0}), 0, 4.905, 0);
}
