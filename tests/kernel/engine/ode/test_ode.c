/* The ODE engine does with neutral models all that the MuJoCo engine does, and the rest here. */
#define ENGINE "ode"
#include "tests/kernel/engine/mujoco/test_mujoco.c" /* NOLINT(bugprone-suspicious-include) */

#define CHAIN                                                                                      \
    ROBOT(LINK("base") BAR("upper", "0.2") BAR("lower", "0.2")                                     \
              HINGE("a", "base", "upper", "0 0 0") HINGE("b", "upper", "lower", "0.4 0 0"))

TEST(a_placed_link_leaves_the_others_and_is_drawn_back_to_its_joints)
{
    begin(false);
    world.gravity.z = 0;
    add_robot(CHAIN);
    start();
    struct pose pose = {{0, 0.05, 0}, quat_about((struct vec3){0, 1, 0}, 0.1)};
    api->place_link(engine, 0, 1, (struct link_state){.pose = pose});
    look();
    CHECK_VECTOR(links[0][1].pose.position, 0, 0.05, 0);
    CHECK_VECTOR(links[0][2].pose.position, 0.4, 0, 0);
    CHECK_NEAR(positions[0][0], 0.1, 1e-9);
    CHECK_NEAR(positions[0][1], -0.1, 1e-9);
    run(200);
    CHECK_NEAR(vec3_norm(links[0][1].pose.position), 0, 1e-6);
    CHECK_NEAR(vec3_norm(links[0][2].pose.position), 0.4, 1e-6);
}

TEST(a_state_that_no_body_could_have_is_not_restored)
{
    begin(false);
    add_cube(1);
    start();
    double state[32];
    size_t count = api->save(engine, 0, state);
    state[2] = NAN;
    CHECK(!api->restore(engine, 0, state, count));
    memset(state, 0, sizeof state);
    CHECK(!api->restore(engine, 0, state, count));
    look();
    CHECK_VECTOR(links[0]->pose.position, 0, 0, 1);
}

TEST(whatever_a_drive_asks_it_ends_in_an_error_that_a_reset_clears)
{
    static const struct drive wild[] = {
        {0, INFINITY, .effort = 1e300}, {1, INFINITY, .effort = 1e300},
        {1, INFINITY, .effort = 1e15},  {0, INFINITY, .effort = NAN},
        {1, INFINITY, .effort = NAN},   {1e-300, INFINITY, .effort = 1e30},
    };
    for (size_t i = 0; i < COUNT_OF(wild); i++) {
        begin(false);
        add_robot(CHAIN);
        drives[1] = wild[i];
        start();
        CHECK(api->step(engine) < 0);
        CHECK_CONTAINS(report.error, "'r' diverged");
        drives[1].effort = 0;
        REQUIRE(api->reset(engine, &world));
        look();
        run(10);
        CHECK(positions[0][0] > 0);
    }
}

TEST(a_ball_rolls_over_the_edge_of_a_heightmaps_terrace)
{
    begin(false);
    struct mesh *mesh = grid_of(terraces);
    mesh->grid_columns = 33;
    add_mesh(mesh);
    struct model *ball = add_solid(YOKE_SPHERE, (struct vec3){0.2, 0.2, 0.2}, 0);
    ball->pose.position = (struct vec3){0.6, -2, -0.4};
    ball->twist = (struct screw){{-1, 0, 0}, {0, -10, 0}};
    start();
    run(1500);
    CHECK(links[1]->pose.position.x < -0.5);
    CHECK_NEAR(links[1]->pose.position.z, -0.9, 1e-3);
}

static void start_whirling(double rate)
{
    begin(false);
    world.gravity.z = 0;
    struct model *robot = add_robot(CHAIN);
    robot->axes[0].velocity = rate;
    robot->axes[1].position = 1;
    robot->axes[1].armature = 0.02;
    start();
}

TEST(a_whirling_chain_goes_on_from_a_saved_state_with_the_same_bits)
{
    double state[64], first[64], second[64];
    start_whirling(40);
    run(100);
    size_t count = api->save(engine, 0, state);
    for (int i = 0; i < 100; i++) {
        REQUIRE(api->solve(engine) == 0);
        run(1);
    }
    api->save(engine, 0, first);
    start();
    REQUIRE(api->restore(engine, 0, state, count));
    look();
    run(100);
    api->save(engine, 0, second);
    CHECK(memcmp(first, second, count * sizeof *first) == 0);
}

TEST(the_twists_of_a_whirling_chain_are_those_that_its_axes_give)
{
    start_whirling(40);
    run(333);
    for (size_t i = 0; i < 2; i++) {
        models->axes[i].position = positions[0][i];
        models->axes[i].velocity = velocities[0][i];
    }
    struct link_state exact[3];
    model_link_states(models, exact);
    struct screw error = screw_add(links[0][2].twist, exact[2].twist, -1);
    CHECK_NEAR(vec3_norm(error.linear) + vec3_norm(error.angular), 0, 1e-4);
}

TEST(every_step_shows_the_whole_centripetal_force)
{
    static const double rates[] = {1, 50};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        begin(false);
        world.gravity.z = 0;
        add_robot(ROBOT(LINK("base") BAR("arm", "0.5") HINGE("j", "base", "arm", "0 0 0")))
            ->axes->velocity = rates[i];
        probe.link = 1;
        start();
        for (int step = 0; step < 4; step++) {
            run(1);
            CHECK_NEAR(vec3_norm(probe.wrench.linear) / (0.5 * rates[i] * rates[i]), 1, 0.002);
        }
    }
}

TEST(a_lone_body_keeps_its_energy_at_5000_rad_s)
{
    begin(false);
    struct model *brick = add_solid(YOKE_BOX, (struct vec3){0.1, 0.2, 0.3}, 0);
    struct vec3 spin = brick->twist.angular = (struct vec3){3000, 500, 4000};
    double energy = vec3_dot(spin, link_inertia_times(brick->links, QUAT_IDENTITY, spin));
    start();
    run(200);
    spin = links[0]->twist.angular;
    struct vec3 momentum = link_inertia_times(brick->links, links[0]->pose.rotation, spin);
    CHECK_NEAR(vec3_dot(spin, momentum) / energy, 1, 1e-6);
}

TEST(an_axis_that_starts_beyond_a_limit_comes_back_with_no_speed_and_its_joints_closed)
{
    start_whirling(0);
    models->axes[1].upper = 0.5;
    start();
    for (int i = 0; i < 400; i++) {
        run(1);
        struct vec3 elbow = pose_apply(links[0][1].pose, (struct vec3){0.4, 0, 0});
        CHECK_NEAR(vec3_norm(vec3_sub(elbow, links[0][2].pose.position)), 0, 1e-5);
    }
    CHECK_NEAR(positions[0][1], 0.5, 1e-4);
    CHECK_NEAR(fabs(velocities[0][0]) + fabs(velocities[0][1]), 0, 1e-3);
}
