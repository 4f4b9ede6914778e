/* The contacts of convex shapes, against closed forms. */
#include "tests/kernel/engine/collision/fixture.h"

/* Two random shapes whose nearest points are `gap` apart along a random direction. */
static struct vec3 add_random_pair(double size, double gap)
{
    begin();
    struct model *a = add(random_convex(size), BASE_FIXED, random_vector(size));
    struct model *b = add(random_convex(size * uniform(0.1, 1)), BASE_FREE, V(0, 0, 0));
    a->pose.rotation = random_rotation();
    b->pose.rotation = random_rotation();
    struct vec3 up = random_direction();
    stand_on(b, vec3_add(furthest(a, up), vec3_scale(up, gap)), up);
    return up;
}

static double gap_on_axis(struct vec3 axis)
{
    return vec3_dot(axis, vec3_sub(furthest(&world.models[1], vec3_scale(axis, -1)),
                                   furthest(&world.models[0], axis)));
}

TEST(shapes_that_nearly_touch_have_their_distance_as_the_gap)
{
    random_state = 1;
    for (int i = 0; i < 3000; i++) {
        double size = pow(10, uniform(-2, 1)), gap = i % 3 ? uniform(0, 5e-5) : 0;
        struct vec3 up = add_random_pair(size, gap);
        REQUIRE(count_points() > 0);
        CHECK(deepest()->gap > gap - 1e-6 && deepest()->gap < gap + CONTACT_SLOP);
        CHECK_NEAR(gap_on_axis(deepest()->normal), gap, CONTACT_SLOP);
        if (gap > CONTACT_SLOP && world.models[1].links->collisions->type == YOKE_SPHERE)
            CHECK_NEAR(vec3_dot(deepest()->normal, up), 1, 1e-6);
    }
}

TEST(an_overlap_has_the_least_depth_of_any_direction)
{
    random_state = 2;
    for (int i = 0; i < 1000; i++) {
        double size = pow(10, uniform(-2, 1));
        add_random_pair(size, 0);
        struct vec3 *position = &world.models[1].pose.position;
        struct vec3 way = vec3_sub(world.models[0].pose.position, *position);
        *position = vec3_add(*position, vec3_scale(way, i % 2 ? 1 : uniform(0.001, 0.02)));
        REQUIRE(count_points() > 0);
        double gap = gap_on_axis(deepest()->normal), best = -INFINITY;
        for (int k = 0; k < 100; k++)
            best = fmax(best, gap_on_axis(random_direction()));
        CHECK(gap > 1.02 * best - CONTACT_SLOP);
        CHECK_NEAR(deepest()->gap, gap, CONTACT_SLOP + 0.01 * fabs(gap));
    }
}

TEST(a_coin_that_cuts_through_a_thin_wall_near_its_end_goes_back_to_its_own_side)
{
    begin();
    add(primitive(YOKE_BOX, 0.002, 1, 1), BASE_FIXED, V(0, 0, -0.5));
    struct model *coin =
        add(primitive(YOKE_CYLINDER, 0.02, 0.02, 0.002), BASE_FREE, V(0.004, 0, -0.003));
    REQUIRE(count_points() > 0);
    CHECK_NEAR(normal_on(deepest(), coin).x, 1, 1e-9);
    CHECK_NEAR(deepest()->gap, -0.007, 1e-9);
}

TEST(a_fast_shape_is_stopped_where_it_would_hit)
{
    random_state = 3;
    for (int i = 0; i < 2000; i++) {
        struct vec3 up = add_random_pair(pow(10, uniform(-2, 0)), 0);
        struct model *b = &world.models[1];
        struct vec3 inwards = vec3_sub(world.models[0].pose.position, furthest(world.models, up));
        b->twist.linear = vec3_scale(inwards, uniform(2, 20) / vec3_norm(inwards));
        double share = uniform(0, 0.7);
        b->pose.position = vec3_sub(b->pose.position, vec3_scale(b->twist.linear, share * STEP));
        REQUIRE(count_points() > 0);
        struct vec3 normal = deepest()->normal;
        CHECK(least_gap_after_step(b) < 0);
        CHECK_NEAR(deepest()->gap, gap_on_axis(normal), 3 * CONTACT_SLOP);
        CHECK(deepest()->gap > -3 * CONTACT_SLOP);
        CHECK(deepest()->gap < share * STEP * -vec3_dot(b->twist.linear, normal) + 1e-6);
    }
}

TEST(a_fast_shape_that_just_misses_is_not_hindered)
{
    random_state = 4;
    for (int i = 0; i < 2000; i++) {
        struct vec3 up = add_random_pair(pow(10, uniform(-2, 0)), uniform(0, 1e-3));
        struct model *b = &world.models[1];
        struct vec3 across = vec3_cross(up, random_direction());
        b->twist.linear = vec3_scale(across, uniform(1, 20) / vec3_norm(across));
        b->pose.position =
            vec3_sub(b->pose.position, vec3_scale(b->twist.linear, uniform(0, 1) * STEP));
        count_points();
        CHECK(least_gap_after_step(b) > -1e-6);
    }
}

static struct shape floor_of_kind(int kind)
{
    struct shape shape = primitive(kind == 0   ? YOKE_PLANE
                                   : kind == 1 ? YOKE_BOX
                                               : YOKE_CYLINDER,
                                   2, 2, 2);
    if (kind >= 3) {
        add_block(V(-1, -1, -1), V(1, 1, 1), 3);
        shape = finish_mesh(false);
    }
    shape.pose.position.z = kind ? -1 : 0;
    return shape;
}

TEST(a_box_that_is_a_little_tilted_has_its_four_lower_corners)
{
    random_state = 5;
    for (int i = 0; i < 200; i++) {
        begin();
        add(floor_of_kind(i % 4), BASE_FIXED, V(0, 0, 0));
        struct model *box = add(primitive(YOKE_BOX, 0.1, 0.2, 0.05), BASE_FREE, V(0, 0, 0));
        box->pose.rotation = quat_multiply(quat_from_turn(random_vector(i % 3 ? 1e-4 : 0)),
                                           quat_about(UP, uniform(0, 7)));
        stand_on(box, V(0.3, 0.1, 0), UP);
        REQUIRE(count_points() == 4);
        for (size_t k = 0; k < 4; k++) {
            const struct contact_point *point = &collider->points[k];
            struct vec3 own = pose_apply(pose_inverse(box->pose), point->position);
            CHECK_NEAR(fabs(own.x) + fabs(own.y) - own.z, 0.175, 1e-9);
            bool shares_load = point->position.z < CONTACT_SLOP;
            CHECK_NEAR(point->gap, shares_load ? 0 : point->position.z, 1e-9);
            CHECK_NEAR(point->normal.z, 1, 1e-12);
        }
    }
}

TEST(a_rolling_wheel_has_its_points_under_its_axis)
{
    random_state = 6;
    for (int i = 0; i < 200; i++) {
        begin();
        add(floor_of_kind(i % 4), BASE_FIXED, V(0, 0, 0));
        struct model *wheel =
            add(primitive(YOKE_CYLINDER, 0.2, 0.2, 0.05), BASE_FREE, V(0.2, 0.3, 0.1));
        wheel->pose.rotation =
            quat_multiply(quat_about(V(1, 0, 0), M_PI / 2), quat_about(UP, uniform(0, 7)));
        wheel->twist = (struct screw){{5, 0, 0}, {0, 50, 0}};
        REQUIRE(count_points() == 2);
        for (size_t k = 0; k < 2; k++) {
            CHECK_NEAR(collider->points[k].position.x, 0.2, 1e-9);
            CHECK_NEAR(fabs(collider->points[k].position.y - 0.3), 0.025, 1e-9);
            CHECK_NEAR(collider->points[k].gap, 0, 1e-9);
        }
    }
}

TEST(flush_boxes_do_not_catch_what_slides_across_their_seam)
{
    random_state = 7;
    for (int i = 0; i < 2000; i++) {
        begin();
        add(cube(0.5), BASE_FIXED, V(-0.25, 0, -0.25));
        add(cube(0.5), BASE_FIXED, V(0.25, 0, -0.25));
        struct shape shapes[] = {cube(0.1), ball(0.05), primitive(YOKE_CYLINDER, 0.1, 0.1, 0.1)};
        struct model *slider = add(shapes[i % 3], BASE_FREE, V(0, 0, 0));
        double speed = i % 5 ? pow(10, uniform(-4, 1)) : 0;
        slider->pose.rotation = quat_about(UP, i % 2 ? 0 : uniform(0, 7));
        double front = i % 3 == 1 ? 0 : furthest(slider, V(1, 0, 0)).x;
        slider->pose.position =
            V(-front - speed * STEP * uniform(-1, 1), 0, 0.05 - uniform(0, CONTACT_SLOP));
        slider->twist.linear.x = speed;
        REQUIRE(count_points() > 0);
        slider->twist.linear.x += 0.01;
        CHECK(least_gap_after_step(slider) > -1e-9);
    }
}

TEST(a_step_of_a_tenth_of_a_millimetre_stops_a_sliding_cube)
{
    begin();
    add(cube(0.5), BASE_FIXED, V(-0.25, 0, -0.25));
    add(cube(0.5), BASE_FIXED, V(0.25, 0, -0.2499));
    struct model *slider = add(cube(0.1), BASE_FREE, V(-0.0504, 0, 0.05));
    slider->twist.linear.x = 1;
    count_points();
    CHECK_NEAR(least_gap_after_step(slider), -0.0006, 1e-9);
}

TEST(a_ball_that_is_struck_gets_a_point_on_the_thin_wall_ahead)
{
    begin();
    add(primitive(YOKE_BOX, 0.002, 1, 1), BASE_FIXED, V(0.011, 0, 0));
    add(ball(0.005), BASE_FREE, V(0, 0, 0));
    CHECK(count_points() == 0);
    CHECK(collider_widen(collider) == 0);
    collider->links[0].solved.linear.x = 20;
    REQUIRE(collider_widen(collider) == 1);
    CHECK_NEAR(deepest()->gap, 0.005, 1e-9);
    collider->links[0].solved.linear.x = 5;
    CHECK(collider_widen(collider) == 0);
    CHECK(collider->point_count > 0);
    CHECK(count_points() == 0);
}

TEST(a_fast_die_has_a_frictionless_point_that_holds_its_centre_back)
{
    begin();
    world.has_ground = true;
    struct model *die = add(cube(0.01), BASE_FREE, V(0, 0, 0.012));
    die->pose.rotation = quat_from_rpy(V(0.3, 0.4, 0));
    die->twist.linear.z = -20;
    size_t count = count_points();
    const struct contact_point *guard = &collider->points[count - 1];
    CHECK_NEAR(hypot(guard->position.x, guard->position.y), 0, 1e-12);
    CHECK(guard->friction[0] == 0 && guard->gap > 0.007 && guard->gap < 0.012);
}

/* Links in one place, each hinged to the one before. */
static struct model *add_chain(size_t count, enum base base)
{
    struct model *model = add(ball(0.1), base, V(0, 0, 0));
    struct link link = model->links[0];
    for (size_t i = 1; i < count; i++) {
        link.collisions = ARENA_COPY(&arena, link.collisions, 1);
        model_add_link(model, link,
                       (struct joint){"hinge", "revolute", .parent = i - 1, .axis_count = 1,
                                      .in_parent = POSE_IDENTITY, .in_child = POSE_IDENTITY},
                       &(struct axis){"hinge", .direction = UP, .leader = NONE}, &arena);
    }
    return model;
}

TEST(links_of_one_model_meet_if_asked_to_and_no_neighbours)
{
    static const size_t pairs[] = {0, 3, 2, 1};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        begin();
        struct model *chain = add_chain(4, BASE_FIXED);
        chain->self_collide = i == 1;
        chain->links[0].self_collide = i == 2;
        chain->links[2].self_collide = i == 3;
        CHECK(count_points() == pairs[i]);
        CHECK(collider->link_count == (i ? pairs[i] + 1 : 0));
    }
}

TEST(one_of_two_shapes_must_give_way_and_their_masks_must_agree)
{
    for (int first = 0; first < 3; first++)
        for (int second = 0; second < 3; second++) {
            begin();
            add(ball(0.1), (enum base)first, V(0, 0, 0));
            add(ball(0.1), (enum base)second, V(0.1, 0, 0));
            CHECK(count_points() == (first == BASE_FREE || second == BASE_FREE));
        }
    for (uint32_t bits = 0; bits < 256; bits++) {
        begin();
        struct collision_masks one = {true, bits & 3, bits >> 2 & 3};
        struct collision_masks other = {true, bits >> 4 & 3, bits >> 6};
        add(ball(0.1), BASE_FREE, V(0, 0, 0))->links->collisions->masks = one;
        add(ball(0.1), BASE_FREE, V(0.1, 0, 0))->links->collisions->masks = other;
        CHECK(count_points() == ((one.category & other.collide) || (other.category & one.collide)));
    }
}

TEST(two_surfaces_mix_as_in_gazebo)
{
    begin();
    world.has_ground = true;
    world.ground.friction = 0.5;
    world.ground.traction = (struct traction){.slip = {0.01, 0}, .rolling = 0.002};
    struct model *box = add(cube(0.1), BASE_FREE, V(0, 0, 0.05));
    box->pose.rotation = quat_about(UP, 0.3);
    box->links->collisions->restitution = 0.4;
    box->links->collisions->traction = (struct traction){
        true, 0.1, {0.6, 0, 0.8}, .slip = {0.02, 0.05}, .torsional = 0.003, .rolling = 0.001};
    REQUIRE(count_points() == 4);
    const struct contact_point *point = collider->points;
    CHECK(point->friction[0] == 0.5 && point->friction[1] == 0.1);
    CHECK(point->torsional == 0.003 && point->rolling == 0.002 && point->restitution == 0.4);
    CHECK_NEAR(point->slip[0], 4 * 0.03, 1e-12);
    CHECK_NEAR(point->slip[1], 4 * 0.05, 1e-12);
    CHECK_NEAR(vec3_dot(point->tangent, V(cos(0.3), sin(0.3), 0)), 1, 1e-12);
    box->links->collisions->traction.direction = UP;
    count_points();
    CHECK_NEAR(collider->points->tangent.x, 1, 1e-12);
}

TEST(every_pair_of_balls_that_touch_is_found)
{
    random_state = 8;
    begin();
    size_t pairs = 0;
    for (size_t i = 0; i < MOST_MODELS; i++) {
        const struct model *last =
            add(ball(0.05), i % 2 ? BASE_FREE : BASE_FIXED, random_vector(0.5));
        for (const struct model *other = world.models; other < last; other++)
            pairs += (last->base == BASE_FREE || other->base == BASE_FREE) &&
                     vec3_norm(vec3_sub(last->pose.position, other->pose.position)) < 0.1;
    }
    size_t count = count_points(), overlaps = 0;
    for (size_t i = 0; i < count; i++)
        overlaps += collider->points[i].gap < 0;
    CHECK(pairs > 100 && overlaps == pairs);
}

TEST(a_crowd_in_one_place_is_refused)
{
    begin();
    for (size_t i = 0; i < MOST_MODELS; i++)
        add(cube(0.1), BASE_FREE, V(0, 0, 0));
    CHECK(search() < 0);
    CHECK_CONTAINS(report.error, "too many shapes overlap, 'thing' among them");
}

TEST(absurd_sizes_and_states_give_finite_points_or_none)
{
    static const double wild[] = {0, 1e-9, 1, 1e9, 1e300, INFINITY, NAN};
    random_state = 9;
    for (int i = 0; i < 2000; i++) {
        begin();
        world.has_ground = true;
        for (int k = 0; k < 3; k++) {
            struct shape shape = random_convex(wild[(int)uniform(1, 4)]);
            shape.concave = uniform(0, 1) < 0.5;
            struct model *model = add(shape, BASE_FREE, V(0, 0, 0));
            model->pose.position.x = wild[(int)(uniform(0, 1.3) * uniform(0, 5.3))];
            model->twist.linear.y = wild[(int)(uniform(0, 1.3) * uniform(0, 5.3))];
            model->twist.angular.x = wild[(int)(uniform(0, 1.3) * uniform(0, 5.3))];
        }
        for (size_t k = count_points(); k-- > 0;) {
            const struct contact_point *point = &collider->points[k];
            CHECK(isfinite(point->gap + vec3_norm(point->position)));
            CHECK_NEAR(vec3_norm(vec3_cross(point->normal, point->tangent)), 1, 1e-6);
        }
    }
}
