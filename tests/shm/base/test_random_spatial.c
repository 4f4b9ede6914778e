/* Random poses and places on Earth, against matrices and the textbook's formulas. */
#include <stdlib.h>

#include "shm/base/geodesy.h"
#include "tests/support/unit.h"

enum { ROUNDS = 10000 };

#define DEGREE (M_PI / 180)
#define CHECK_SAME(a, b, tolerance) CHECK_NEAR(vec3_norm(vec3_sub((a), (b))), 0, (tolerance))

static double within(double reach)
{
    static unsigned short seed[3] = {1, 2, 3};
    return reach * (2 * erand48(seed) - 1);
}

static struct vec3 any_vector(double reach)
{
    double x = within(reach), y = within(reach);
    return (struct vec3){x, y, within(reach)};
}

static struct pose any_pose(void)
{
    struct vec3 position = any_vector(10), part = any_vector(1);
    return (struct pose){position,
                         quat_normalize((struct quat){within(1), part.x, part.y, part.z})};
}

static struct vec3 by_matrix(struct pose pose, struct vec3 v)
{
    double w = pose.rotation.w, x = pose.rotation.x, y = pose.rotation.y, z = pose.rotation.z;
    struct vec3 rows[] = {{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
                          {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
                          {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}};
    return vec3_add(pose.position, (struct vec3){vec3_dot(rows[0], v), vec3_dot(rows[1], v),
                                                 vec3_dot(rows[2], v)});
}

static void turn_in_plane(double *from, double *towards, double angle)
{
    double was = *from;
    *from = cos(angle) * was - sin(angle) * *towards;
    *towards = sin(angle) * was + cos(angle) * *towards;
}

TEST(poses_compose_and_invert_as_matrices_do)
{
    for (int i = 0; i < ROUNDS; i++) {
        struct pose a = any_pose(), b = any_pose();
        struct vec3 point = any_vector(10);
        CHECK_SAME(pose_apply(pose_compose(a, b), point), by_matrix(a, by_matrix(b, point)), 1e-12);
        CHECK_SAME(by_matrix(pose_inverse(a), by_matrix(a, point)), point, 1e-12);
    }
}

TEST(angles_turn_about_x_then_y_then_z_and_come_back_even_near_the_vertical)
{
    for (int i = 0; i < ROUNDS; i++) {
        struct vec3 rpy = any_vector(M_PI), point = any_vector(1), turned = point;
        if (i % 2)
            rpy.y = copysign(M_PI_2, rpy.y) + within(pow(10, -(i % 17)));
        turn_in_plane(&turned.y, &turned.z, rpy.x);
        turn_in_plane(&turned.z, &turned.x, rpy.y);
        turn_in_plane(&turned.x, &turned.y, rpy.z);
        struct quat rotation = quat_from_rpy(rpy);
        CHECK_SAME(quat_rotate(rotation, point), turned, 1e-14);
        CHECK_SAME(quat_rotate(quat_from_rpy(quat_to_rpy(rotation)), point), turned, 1e-6);
    }
}

TEST(a_rotation_vector_turns_as_rodrigues_says_and_comes_back)
{
    for (int i = 0; i < ROUNDS; i++) {
        struct vec3 turn = any_vector(1.8 * pow(10, -(i % 12))), point = any_vector(1);
        double angle = vec3_norm(turn);
        struct vec3 axis = vec3_scale(turn, 1 / angle), across = vec3_cross(axis, point);
        struct vec3 turned = vec3_add(vec3_add(point, vec3_scale(across, sin(angle))),
                                      vec3_scale(vec3_cross(axis, across), 1 - cos(angle)));
        struct quat q = quat_from_turn(turn);
        CHECK_SAME(quat_rotate(q, point), turned, 1e-14);
        CHECK_SAME(quat_to_turn(q), turn, 1e-14 * angle);
        CHECK_SAME(quat_to_turn((struct quat){-q.w, -q.x, -q.y, -q.z}), turn, 1e-14 * angle);
    }
}

/* By the reduced latitude and WGS-84's two semi-axes, where geodesy.c uses the normal's length. */
static struct vec3 earth_centred(struct geodetic fix)
{
    const double major = 6378137, minor = 6356752.314245179;
    double latitude = fix.latitude * DEGREE, longitude = fix.longitude * DEGREE;
    double reduced = atan2(minor * sin(latitude), major * cos(latitude));
    double across = major * cos(reduced) + fix.altitude * cos(latitude);
    return (struct vec3){across * cos(longitude), across * sin(longitude),
                         minor * sin(reduced) + fix.altitude * sin(latitude)};
}

TEST(a_fix_is_where_the_ellipsoid_has_it_and_comes_back_also_at_poles_and_the_date_line)
{
    for (int i = 0; i < ROUNDS; i++) {
        struct vec3 any = any_vector(1), position = any_vector(7e5 * pow(10, -(i % 7)));
        struct geodetic origin = {i % 11 ? 90 * any.x : copysign(90, any.x),
                                  i % 13 ? 180 * any.y : copysign(180, any.y),
                                  .altitude = 4000 * any.z};
        position.z = within(10000);
        struct geodetic fix = geodetic_of(origin, position);
        CHECK(fabs(fix.latitude) <= 90 && fabs(fix.longitude) <= 180);
        CHECK_SAME(position_of(origin, fix), position, 1e-4);

        struct vec3 offset = vec3_sub(earth_centred(fix), earth_centred(origin));
        turn_in_plane(&offset.x, &offset.y, -origin.longitude * DEGREE);
        turn_in_plane(&offset.x, &offset.z, -origin.latitude * DEGREE);
        struct vec3 local = {offset.y, offset.z, fix.altitude - origin.altitude};
        CHECK_SAME(local, position, 1e-4);
    }
}
