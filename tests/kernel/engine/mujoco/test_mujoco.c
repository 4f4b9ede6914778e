/* What the MuJoCo engine does with neutral models. */
#include "tests/kernel/engine/fixture.h"

#define MASS(x)                                                                                    \
    "<inertial><origin xyz='" x " 0 0'/><mass value='1'/><inertia ixx='.01' iyy='.02' izz='.025' " \
    "ixy='.001' ixz='.002' iyz='0'/></inertial>"
#define BAR(name, x) "<link name='" name "'>" MASS(x) "</link>"
#define HINGE(name, parent, child, at)                                                             \
    JOINT(name, "continuous", parent, child, "<origin xyz='" at "'/><axis xyz='0 1 0'/>")

static struct model *add_robot(const char *text)
{
    REQUIRE(model_parse(&loader, text, NOWHERE, &models[world.model_count]) == 0);
    models[world.model_count].base = BASE_FIXED;
    return &models[world.model_count++];
}

static void add_mesh(const struct mesh *mesh)
{
    struct model *model = add_cube(0);
    model->base = BASE_FIXED;
    *model->links->collisions =
        (struct shape){YOKE_MESH, POSE_IDENTITY, .mesh = mesh, .concave = true, .friction = 1};
}

TEST(a_resting_box_is_carried_by_its_contacts)
{
    begin(true);
    add_cube(0.1);
    start();
    run(300);
    REQUIRE(api->solve(engine) == 0);
    struct contact contacts[4];
    REQUIRE(api->contacts(engine, contacts, 1) == 4 && api->contacts(engine, contacts, 4) == 4);
    CHECK(contacts->models[0] == NONE && contacts->models[1] == 0);
    CHECK_VECTOR(contacts->normal, 0, 0, 1);
    CHECK_NEAR(contacts->force.z, G / 4, 1e-4);
    CHECK_NEAR(probe.contacts.linear.z, G, 1e-4);
}

TEST(a_load_acts_about_the_origin_for_as_long_as_it_is_listed)
{
    begin(false);
    struct model *cube = add_cube(0);
    cube->links->center.x = 0.5;
    cube->links->weightless = true;
    exchange.loads = &(struct load){0, 0, {{0, 2, 0}, {0, 0, 1}}}; /* through the centre */
    exchange.load_count = 1;
    start();
    run(100);
    exchange.load_count = 0;
    run(100);
    CHECK_VECTOR(links[0]->twist.linear, 0, 0.2, 0);
    CHECK_VECTOR(links[0]->twist.angular, 0, 0, 0);
    CHECK_VECTOR(probe.wrench.linear, 0, 0, 0);
}

TEST(a_second_engine_goes_on_with_the_same_bits)
{
    begin(true);
    struct model *robot = add_robot(ROBOT("<link name='a'>" MASS("0.02") COLLISION(
        "<box size='.4 .3 .2'/>") "</link>" BAR("b", "0.1") HINGE("j", "a", "b", "0 0 0.2")));
    robot->base = BASE_FREE;
    robot->pose.position.z = 0.1;
    robot->twist = (struct screw){{3, 1, 0}, {0, 0, 2}};
    start();
    struct world changed = world;
    struct model heavier = model_copy(robot, &arena);
    model_set_mass(&heavier, 3.3);
    changed.models = &heavier;
    changed.gravity.x = 1;
    REQUIRE(api->reset(engine, &changed));
    look();
    run(100);
    double state[256];
    size_t count = api->save(engine, 0, state);
    heavier.pose = links[0]->pose;
    for (int i = 0; i < 500; i++) {
        REQUIRE(api->solve(engine) == 0);
        run(1);
    }
    double first[256], second[256];
    size_t last_count = api->save(engine, 0, first);
    world = changed;
    start();
    CHECK(!api->restore(engine, 0, state, count - 1));
    REQUIRE(api->restore(engine, 0, state, count));
    look();
    run(500);
    CHECK(api->save(engine, 0, second) == last_count);
    CHECK(memcmp(first, second, last_count * sizeof *first) == 0);
}

TEST(a_ball_joint_moves_as_the_neutral_model_says)
{
    begin(false);
    struct model *robot = add_robot(ROBOT(LINK("a") BAR("b", "0.3") BAR("c", "0") JOINT(
        "j", "floating", "a", "b", "<origin rpy='1 2 3'/>") HINGE("k", "a", "c", "0 0 0")));
    robot->joints->ball = true;
    robot->joints->in_child =
        (struct pose){{0.1, 0.2, 0.3}, quat_from_rpy((struct vec3){.3, 1, 2})};
    for (size_t i = 0; i < 6; i++) {
        robot->axes[i].direction = (struct vec3){i % 3 == 0, i % 3 == 1, i % 3 == 2};
        robot->axes[i].position = 0.2 * (double)i;
        robot->axes[i].velocity = 1 - 0.3 * (double)i;
    }
    drives[4] = (struct drive){1e12, INFINITY, .effort = 2e12};
    start();
    struct link_state expected[3];
    model_link_states(robot, expected);
    CHECK_VECTOR(vec3_sub(links[0][1].pose.position, expected[1].pose.position), 0, 0, 0);
    CHECK_VECTOR(vec3_sub(links[0][1].twist.linear, expected[1].twist.linear), 0, 0, 0);
    CHECK_VECTOR(vec3_load(positions[0] + 3), 0.6, 0.8, 1);
    run(50);
    CHECK_NEAR(velocities[0][4], 2, 1e-6);
}

TEST(a_swinging_four_bar_stays_closed)
{
    begin(false);
    struct model *robot = add_robot(ROBOT(
        LINK("base") BAR("left", "0.15") BAR("bar", "0") BAR("right", "0.15") BAR("twin", "0.15")
            HINGE("a", "base", "left", "0 0 0") HINGE("b", "left", "bar", "0.3 0 0")
                HINGE("c", "base", "right", "0.2 0 0.5") HINGE("d", "bar", "twin", "0.2 0 0.5")));
    robot->joints[3].in_child.position.x = 0.3;
    robot->welds = &(struct weld){4, 3, NULL, POSE_IDENTITY, true};
    robot->weld_count = 1;
    start();
    double gap = 0, swing = 0;
    for (int i = 0; i < 3000; i++) {
        run(1);
        gap = fmax(gap, vec3_norm(vec3_sub(links[0][3].pose.position, links[0][4].pose.position)));
        swing = fmax(swing, positions[0][0]);
    }
    CHECK_NEAR(gap, 0, 1e-4);
    CHECK(swing > 1);
}

TEST(a_weld_to_another_model_counts_as_a_load)
{
    begin(false);
    add_robot(ROBOT(LINK("base") BAR("hand", "0") HINGE("j", "base", "hand", "0 0 0")));
    drives[0] = (struct drive){1e12, INFINITY, .effort = 0};
    struct model *cube = add_cube(0);
    cube->pose.position.x = 0.5;
    cube->welds = &(struct weld){0, 1, "r", pose_inverse(cube->pose), false};
    cube->weld_count = 1;
    probe.link = 1;
    start();
    run(500);
    CHECK_NEAR(links[1]->pose.position.z, 0, 1e-5);
    CHECK_NEAR(drives[0].applied, -0.5 * G, 1e-3);
    CHECK_NEAR(probe.wrench.linear.z, -2 * G, 1e-3);
    CHECK_NEAR(probe.wrench.angular.y, 0.5 * G, 1e-3);
}

TEST(a_prescribed_base_carries_a_box_and_passes_through_the_ground)
{
    begin(true);
    add_solid(YOKE_BOX, (struct vec3){2, 2, 1}, 0)->base = BASE_PRESCRIBED;
    add_cube(0.6);
    start();
    for (int i = 1; i <= 1000; i++) {
        guides->twist.linear.x = 2 * STEP * i;
        run(1);
    }
    CHECK_VECTOR(links[0]->pose.position, 1.001, 0, 0);
    CHECK_VECTOR(probe.acceleration.linear, 2, 0, 0);
    CHECK_NEAR(probe.contacts.linear.x, -2, 1e-3);
    CHECK_NEAR(probe.contacts.linear.z, -G, 1e-3);
    CHECK_NEAR(links[1]->pose.position.x, 1.001, 1e-3);
    *guides = (struct guide){.jumps = true, .pose = {{5, 6, 7}, QUAT_IDENTITY}};
    run(1);
    CHECK_VECTOR(links[0]->pose.position, 5, 6, 7);
    CHECK_VECTOR(links[0]->twist.linear, 0, 0, 0);
    CHECK_VECTOR(probe.acceleration.linear, 0, 0, 0);
}

TEST(the_children_of_a_prescribed_base_feel_its_acceleration)
{
    begin(false);
    add_robot(ROBOT(LINK("base") BAR("arm", "0.5") HINGE("j", "base", "arm", "0 0 0")))->base =
        BASE_PRESCRIBED;
    drives[0] = (struct drive){1e9, INFINITY, .effort = 0};
    start();
    for (int i = 1; i <= 100; i++) {
        guides->twist.linear.z = 3 * STEP * i;
        run(1);
    }
    CHECK_NEAR(drives[0].applied, -0.5 * (G + 3), 1e-4);
}

TEST(a_ball_bounces_to_the_height_that_its_restitution_gives)
{
    begin(true);
    add_solid(YOKE_SPHERE, (struct vec3){0.2, 0.2, 0.2}, 1.1)->links->collisions->restitution = 0.7;
    start();
    run(460);
    double highest = 0;
    for (int i = 0; i < 600; i++) {
        run(1);
        highest = fmax(highest, links[0]->pose.position.z);
    }
    CHECK_NEAR(highest - 0.1, 0.49, 0.01);
    run(3000);
    CHECK_NEAR(links[0]->twist.linear.z, 0, 1e-6);
}

/* Square cells of 0.25 m about the origin, with vertices in the order of a heightmap. */
static struct mesh *grid_of(double (*height)(double x, double y))
{
    enum { SIDE = 33, COUNT = SIDE * SIDE };
    struct mesh *mesh = ARENA_NEW(&arena, struct mesh, 1);
    float *vertices = ARENA_NEW(&arena, float, (size_t)3 * COUNT);
    uint32_t *triangles = ARENA_NEW(&arena, uint32_t, (size_t)6 * COUNT);
    *mesh = (struct mesh){"grid", COUNT, .vertices = vertices, .triangles = triangles};
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t column = i % SIDE, row = i / SIDE;
        float x = (float)column / 4 - 4, y = (float)row / 4 - 4;
        memcpy(vertices + (size_t)3 * i, (float[]){x, y, (float)height(x, y)}, 3 * sizeof x);
        if (column && row) {
            uint32_t cell[] = {i, i - 1, i - SIDE, i - 1, i - SIDE - 1, i - SIDE};
            memcpy(triangles + 3 * mesh->triangle_count, cell, sizeof cell);
            mesh->triangle_count += 2;
        }
    }
    return mesh;
}

static double terraces(double x, double y)
{
    return -1 + (y > 0) + 0.5 * (x > 0);
}

static double basin(double x, double y)
{
    return fabs(x) > 3 || fabs(y) > 3 ? 5 : 0;
}

TEST(a_heightmap_has_its_rows_and_columns_the_right_way_round)
{
    begin(false);
    struct mesh *mesh = grid_of(terraces);
    mesh->grid_columns = 33;
    add_mesh(mesh);
    add_cube(0)->pose.position = (struct vec3){2, -2, -0.35};
    start();
    run(600);
    CHECK_NEAR(links[1]->pose.position.z, -0.4, 1e-3);
}

TEST(shapes_slide_across_the_seams_of_a_concave_mesh_and_stop_at_its_wall)
{
    static const yoke_shape_type types[] = {YOKE_BOX, YOKE_SPHERE, YOKE_CYLINDER, YOKE_ELLIPSOID};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        begin(false);
        add_mesh(grid_of(basin));
        struct model *slider = add_solid(types[i], (struct vec3){0.2, 0.2, 0.2}, 0.1);
        slider->links->collisions->friction = 0;
        slider->twist.linear = (struct vec3){1, 0.3, 0};
        start();
        run(2000);
        CHECK_NEAR(links[1]->pose.position.x, 2, 0.01);
        CHECK_NEAR(links[1]->pose.position.z, 0.1, 1e-3);
        run(920);
        CHECK_NEAR(links[1]->pose.position.x, 2.905, 0.01);
        CHECK(links[1]->twist.linear.x < 0.1);
    }
}

TEST(a_loose_link_flies_straight_however_its_parent_spins)
{
    begin(false);
    world.gravity.z = 0;
    struct model *robot = add_robot(ROBOT(BAR("a", "0") BAR("b", "0") JOINT(
        "j", "floating", "a", "b", "<origin xyz='1 0 0' rpy='1 2 3'/>")));
    robot->base = BASE_FREE;
    robot->twist.angular.z = 100;
    robot->joints->ball = robot->joints->hidden = true;
    for (size_t i = 0; i < 6; i++) {
        robot->axes[i].direction = (struct vec3){i % 3 == 0, i % 3 == 1, i % 3 == 2};
        robot->axes[i].position = robot->axes[i].velocity = 0.1 * (double)i;
    }
    struct link_state first[2], last[2];
    model_link_states(robot, first);
    start();
    run(1000);
    struct vec3 way = vec3_sub(links[0][1].pose.position, first[1].pose.position);
    CHECK_VECTOR(vec3_sub(way, first[1].twist.linear), 0, 0, 0);
    robot->pose = links[0]->pose;
    robot->twist = links[0]->twist;
    for (size_t i = 0; i < 6; i++) {
        robot->axes[i].position = positions[0][i];
        robot->axes[i].velocity = velocities[0][i];
    }
    model_link_states(robot, last);
    CHECK_VECTOR(vec3_sub(last[1].twist.linear, links[0][1].twist.linear), 0, 0, 0);
    CHECK_VECTOR(vec3_sub(last[1].twist.angular, links[0][1].twist.angular), 0, 0, 0);
}
