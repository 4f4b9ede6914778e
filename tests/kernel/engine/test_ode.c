/* The ODE engine does with neutral models all that the MuJoCo engine does, and the rest here. */
#include <dlfcn.h>

#define dlopen(path, flags) dlopen(BUILD "/libexec/yoke/engine-ode.so", flags)
#include "tests/kernel/engine/test_mujoco.c" /* NOLINT(bugprone-suspicious-include) */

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
