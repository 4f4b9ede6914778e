/* The contacts of meshes that collide as their triangles. */
#include "tests/kernel/engine/collision/fixture.h"

/* Its top is 2 cm thick and at z = 0. */
static struct shape table(int cells)
{
    add_block(V(-0.5, -0.5, -0.02), V(0.5, 0.5, 0), cells);
    add_block(V(-0.05, -0.05, -0.7), V(0.05, 0.05, -0.02), 1);
    add_block(V(0.45, -0.5, 0), V(0.5, 0.5, 0.3), 1);
    return finish_mesh(true);
}

/* A cone 10 cm high with its tip down, whose walls are at 45 degrees and `thickness` high. */
static struct shape funnel(double thickness, int segments)
{
    const double line[][2] = {{0, 0}, {0.1, 0.1}, {0.1, 0.1 + thickness}, {0, thickness}};
    add_lathe(line, thickness > 0 ? 4 : 2, segments);
    return finish_mesh(true);
}

/* Standing on z = 0. */
static struct shape tube(double inner, double outer, double height)
{
    const double line[][2] = {{inner, 0}, {outer, 0}, {outer, height}, {inner, height}, {inner, 0}};
    add_lathe(line, COUNT_OF(line), 48);
    return finish_mesh(true);
}

static void check_all_normals(const struct model *model, struct vec3 expected, double tolerance)
{
    for (size_t i = 0; i < collider->point_count; i++)
        CHECK_NEAR(vec3_dot(normal_on(&collider->points[i], model), expected), 1, tolerance);
}

TEST(any_shape_on_a_flat_mesh_has_the_gap_and_normal_of_a_plane)
{
    random_state = 1;
    for (int i = 0; i < 600; i++) {
        begin();
        add(table(i % 2 ? 1 : 24), BASE_FIXED, V(0, 0, 0));
        double size = pow(10, uniform(-2, -0.7));
        struct model *thing = add(random_convex(size), BASE_FREE, V(0, 0, 0));
        thing->pose.rotation = i % 3 ? random_rotation() : QUAT_IDENTITY;
        double gap = i % 5 ? uniform(-CONTACT_SLOP, 5e-5) : -size * uniform(0, 0.02);
        stand_on(thing, V(i % 4 ? uniform(-0.1, 0.1) : 0, 0, gap), UP);
        REQUIRE(count_points() > 0);
        CHECK_NEAR(deepest()->gap, gap, 1e-6);
        check_all_normals(thing, UP, 1e-9);
    }
}

TEST(the_edges_of_a_flat_mesh_do_not_catch_what_slides_on_it)
{
    random_state = 2;
    for (int i = 0; i < 900; i++) {
        begin();
        add_block(V(-0.5, -0.5, -0.1), V(0, 0.5, 0), i % 7 ? 1 : 16);
        add_block(V(0, -0.5, -0.1), V(0.5, 0.5, 0), i % 7 ? 2 : 16);
        add_block(V(0.5, -0.5, -0.1), V(0.6, 0.5, 1), 1);
        add(finish_mesh(true), BASE_FIXED, V(0, 0, 0));
        struct shape shapes[] = {cube(0.1), ball(0.05), primitive(YOKE_CYLINDER, 0.1, 0.1, 0.1)};
        struct model *slider = add(shapes[i % 3], BASE_FREE, V(0, 0, 0));
        double speed = i % 5 ? pow(10, uniform(-4, 1.3)) : 0;
        slider->pose.rotation = quat_about(UP, i % 2 ? 0 : uniform(0, 7));
        double front = i % 3 == 1 ? 0 : furthest(slider, V(1, 0, 0)).x;
        slider->pose.position = V(-front - speed * STEP * uniform(-1, 1), uniform(-0.1, 0.1),
                                  0.05 - uniform(0, CONTACT_SLOP));
        slider->twist.linear.x = speed;
        REQUIRE(count_points() > 0);
        check_all_normals(slider, UP, 1e-9);
    }
}

/* A concave block whose top is the square from the origin to (0.5, 0.5, 0). */
static struct shape tile(void)
{
    add_block(V(0, 0, -0.1), V(0.5, 0.5, 0), 1);
    add_block(V(0.2, 0.2, -0.3), V(0.3, 0.3, -0.1), 1);
    return finish_mesh(true);
}

TEST(a_body_at_rest_on_the_seam_of_two_objects_can_slide_on)
{
    random_state = 6;
    for (int i = 0; i < 100; i++) {
        begin();
        struct shape floor = i % 2 ? tile() : cube(0.5);
        floor.pose.position = i % 2 ? V(0, 0, 0) : V(0.25, 0.25, -0.25);
        add(floor, BASE_FIXED, V(-0.5, 0, 0));
        add(floor, BASE_FIXED, V(0, 0, 0));
        struct shape shape = i % 2 ? cube(0.1) : tube(0.03, 0.05, 0.1);
        shape.pose.position.z = i % 2 ? 0.05 : 0;
        struct model *slider = add(shape, BASE_FREE, V(-0.05 - uniform(0, 1e-6), 0.2, 0));
        slider->pose.position.z = -uniform(0, CONTACT_SLOP);
        REQUIRE(count_points() > 0);
        check_all_normals(slider, UP, 1e-9);
    }
}

TEST(a_sheet_stops_a_fast_shape_from_either_side)
{
    random_state = 3;
    for (int i = 0; i < 600; i++) {
        begin();
        add_sheet(V(-0.1, -0.1, 0), V(0.2, 0, 0), V(0, 0.2, 0), i % 3 ? 1 : 32);
        add(finish_mesh(true), BASE_FIXED, V(0, 0, 0));
        struct model *thing = add(random_convex(0.02), BASE_FREE, V(0, 0, 0));
        struct vec3 up = V(0, 0, i % 2 ? 1 : -1);
        double gap = uniform(0, 0.015);
        thing->pose.rotation = random_rotation();
        thing->twist.linear = vec3_add(random_vector(4), vec3_scale(up, -20));
        stand_on(thing, vec3_scale(up, gap), up);
        REQUIRE(count_points() > 0);
        CHECK_NEAR(deepest()->gap, gap, 1e-6);
        check_all_normals(thing, up, 1e-9);
    }
}

TEST(a_ball_in_a_funnel_touches_its_walls_and_no_lid)
{
    for (int i = 0; i < 4; i++) {
        begin();
        double thickness = i % 2 ? 0.0003 : 0, slope = cos(M_PI / 32);
        add(funnel(thickness, 32), i / 2 ? BASE_FREE : BASE_FIXED, V(0, 0, 0));
        struct model *marble = add(ball(0.02), BASE_FREE, V(0, 0, 0.115));
        CHECK(count_points() == 0);
        marble->pose.position.z = thickness + 0.02 * hypot(1, slope) / slope;
        REQUIRE(count_points() >= 3);
        for (size_t k = 0; k < collider->point_count; k++) {
            CHECK_NEAR(collider->points[k].gap, 0, 1e-7);
            CHECK_NEAR(normal_on(&collider->points[k], marble).z, slope / hypot(1, slope), 1e-6);
        }
    }
}

TEST(a_room_that_is_inside_out_is_hollow)
{
    begin();
    add_block(V(1, 1, 1), V(-1, -1, -1), 1);
    add(finish_mesh(true), BASE_FIXED, V(0, 0, 0));
    struct model *marble = add(ball(0.1), BASE_FREE, V(0.2, 0.1, 0));
    CHECK(count_points() == 0);
    marble->pose.position.z = -0.9;
    REQUIRE(count_points() == 1);
    check_all_normals(marble, UP, 1e-9);
}

TEST(a_die_inside_a_table_top_is_pushed_out_by_the_nearest_way)
{
    for (int i = 0; i < 2; i++) {
        begin();
        add(table(3), BASE_FIXED, V(0, 0, 0));
        struct model *die = add(cube(0.01), BASE_FREE, V(0.2, 0.1, i ? -0.008 : -0.012));
        REQUIRE(count_points() == 4);
        CHECK_NEAR(deepest()->gap, -0.013, 1e-7);
        check_all_normals(die, V(0, 0, i ? 1 : -1), 1e-9);
    }
}

TEST(a_peg_enters_a_hole_with_half_a_millimetre_to_spare)
{
    for (int i = 0; i < 2; i++) {
        begin();
        add(tube(0.0105, 0.05, 0.03), BASE_FIXED, V(0, 0, 0));
        struct shape shape =
            i ? tube(0.005, 0.01, 0.05) : primitive(YOKE_CYLINDER, 0.02, 0.02, 0.05);
        shape.pose.position.z = i ? 0 : 0.025;
        struct model *peg = add(shape, BASE_FREE, V(0.0002, 0, 0));
        peg->twist.linear.z = -2;
        for (int k = 0; k < 40; k++) {
            peg->pose.position.z = 0.0355 - 0.001 * k;
            count_points();
            CHECK(least_gap_after_step(peg) > -1e-9);
        }
        peg->pose.position = V(0.001, 0, 0.031);
        count_points();
        CHECK_NEAR(least_gap_after_step(peg), -0.001, 1e-4);
    }
}

TEST(a_ring_hangs_on_a_rod)
{
    begin();
    add(tube(0.002, 0.004, 0.1), BASE_FIXED, V(-0.05, 0, 0))->pose.rotation =
        quat_about(V(0, 1, 0), M_PI / 2);
    struct model *ring = add(tube(0.02, 0.025, 0.005), BASE_FREE, V(0, 0, -0.01));
    ring->pose.rotation = quat_about(V(0, 1, 0), M_PI / 2);
    CHECK(count_points() == 0);
    ring->pose.position.z = -0.0159;
    REQUIRE(count_points() >= 2);
    CHECK_NEAR(deepest()->gap, 5e-5, 1e-5);
    check_all_normals(ring, UP, 0.01);
}

TEST(a_mesh_that_is_sunk_in_a_mesh_table_is_pushed_up)
{
    random_state = 4;
    for (int i = 0; i < 60; i++) {
        begin();
        add(table(i % 2 ? 1 : 16), BASE_FIXED, V(0, 0, 0));
        struct shape shape = tube(0.02, 0.03, 0.08);
        shape.pose.position.z = -0.04;
        struct model *mug = add(shape, BASE_FREE, V(0.2, 0.1, uniform(0, 0.025)));
        mug->pose.rotation = i % 3 ? random_rotation() : QUAT_IDENTITY;
        REQUIRE(count_points() > 0);
        CHECK(deepest()->gap < -0.001);
        check_all_normals(mug, UP, 0.7);
    }
}

TEST(a_mesh_that_cuts_through_a_thin_box_leaves_it_on_the_side_of_its_centre)
{
    random_state = 7;
    for (int i = 0; i < 60; i++) {
        begin();
        add(primitive(YOKE_BOX, 2, 2, 0.002), BASE_FIXED, V(0, 0, 0));
        struct shape shape = tube(0.02, 0.03, 0.08);
        shape.pose.position.z = -0.04;
        struct vec3 up = V(0, 0, i % 2 ? 1 : -1);
        struct model *mug = add(shape, BASE_FREE, vec3_scale(up, uniform(0.001, 0.025)));
        mug->pose.rotation = random_rotation();
        REQUIRE(count_points() > 0);
        check_all_normals(mug, up, 1e-9);
    }
}

/* 1 m square, and rising by 1 in 4 along x. */
static struct shape sloping_heightmap(size_t side)
{
    float *vertices = ARENA_NEW(&arena, float, 3 * side * side);
    uint32_t *triangles = ARENA_NEW(&arena, uint32_t, 6 * side * side), *next = triangles;
    for (uint32_t i = 0; i < side * side; i++) {
        size_t row = i / side, column = i % side;
        float *vertex = vertices + 3 * (size_t)i;
        vertex[0] = (float)column / (float)(side - 1) - 0.5F;
        vertex[1] = (float)row / (float)(side - 1) - 0.5F;
        vertex[2] = vertex[0] / 4;
        uint32_t above = i + (uint32_t)side, corners[] = {i, i + 1, above + 1, i, above + 1, above};
        for (size_t k = 0; k < 6 && row + 1 < side && column + 1 < side; k++)
            *next++ = corners[k];
    }
    struct mesh mesh = {"slope",  side * side, 2 * (side - 1) * (side - 1),
                        vertices, triangles,   .grid_columns = side};
    return (struct shape){YOKE_MESH, POSE_IDENTITY, .mesh = ARENA_COPY(&arena, &mesh, 1),
                          .friction = 1};
}

TEST(a_heightmap_is_solid_below)
{
    random_state = 5;
    struct vec3 up = vec3_scale(V(-1, 0, 4), 1 / sqrt(17));
    for (int i = 0; i < 300; i++) {
        begin();
        add(sloping_heightmap(2 + (size_t)i % 38), BASE_FIXED, V(0, 0, 0));
        struct model *thing = add(random_convex(0.1), BASE_FREE, V(0, 0, 0));
        thing->pose.rotation = random_rotation();
        double x = uniform(-0.3, 0.3), gap = i % 2 ? 0 : -uniform(0.06, 0.4);
        stand_on(thing, vec3_add(V(x, uniform(-0.3, 0.3), x / 4), vec3_scale(up, gap)), up);
        REQUIRE(count_points() > 0);
        CHECK_NEAR(deepest()->gap, gap, 1e-5);
        check_all_normals(thing, up, 1e-9);
    }
}

TEST(a_mesh_that_is_a_point_a_line_or_flat_rests_on_a_box)
{
    for (int i = 0; i < 6; i++) {
        begin();
        add(cube(1), BASE_FIXED, V(0, 0, -0.5));
        add_sheet(V(0, 0, 0), V(i > 1 ? 0.1 : 0, 0, 0), V(0, i > 3 ? 0.1 : 0, 0), 2);
        struct model *thing = add(finish_mesh(i % 2), BASE_FREE, V(0.1, 0.1, 1e-5));
        CHECK(count_points() == (size_t)1 << i / 2);
        CHECK_NEAR(deepest()->gap, 1e-5, 1e-9);
        check_all_normals(thing, UP, 1e-9);
    }
}
