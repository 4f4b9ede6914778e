/* What the MuJoCo engine does with MJCF files, where a user of the kernel cannot see it. */
#include <libgen.h>
#include <stdio.h>

#include "tests/kernel/engine/fixture.h"

#define ARM(more)                                                                                  \
    "<mujoco><worldbody><body pos='0 0 1' euler='10 20 30'>"                                       \
    "<joint name='a' type='slide' axis='1 0 0' ref='0.2'/><joint name='b' pos='0.1 0 0' "          \
    "ref='30'/>"                                                                                   \
    "<joint name='c' type='ball' pos='0 0.1 0'/><geom size='0.1' pos='0.3 0 0'/>"                  \
    "</body></worldbody>" more "</mujoco>"

static struct model *add_file(const char *path)
{
    struct model *model = &models[world.model_count++];
    REQUIRE(api->read_native(&loader, path, NOWHERE, model) == 0);
    return model;
}

TEST(the_links_between_the_joints_of_a_body_are_where_the_description_says)
{
    begin(false);
    struct model *model = add_file(unit_write("arm.xml", ARM("")));
    model->pose = (struct pose){{1, 2, 3}, quat_from_rpy((struct vec3){1, 0, 2})};
    for (size_t i = 0; i < model->axis_count; i++) {
        model->axes[i].position = 0.1 + 0.2 * (double)i;
        model->axes[i].velocity = 1 - 0.3 * (double)i;
    }
    start();
    struct link_state expected[4];
    REQUIRE(model->link_count == 4 && model->links[1].hidden && model->links[2].hidden);
    model_link_states(model, expected);
    for (size_t i = 0; i < 4; i++) {
        CHECK_VECTOR(vec3_sub(links[0][i].pose.position, expected[i].pose.position), 0, 0, 0);
        CHECK_VECTOR(vec3_sub(links[0][i].twist.linear, expected[i].twist.linear), 0, 0, 0);
    }
}

TEST(activations_and_delays_are_restored)
{
    begin(false);
    add_file(
        unit_write("arm.xml", ARM("<actuator><general joint='b' dyntype='filter' dynprm='0.1'/>"
                                  "<motor joint='a' delay='0.02' nsample='30'/></actuator>")));
    guides->actuators = (double[]){1, 2};
    start();
    run(10);
    double state[128], first[128], second[128];
    size_t count = api->save(engine, 0, state);
    run(100);
    api->save(engine, 0, first);
    start();
    REQUIRE(api->restore(engine, 0, state, count));
    look();
    run(100);
    api->save(engine, 0, second);
    CHECK(memcmp(first, second, count * sizeof *first) == 0);
    state[count - 62] = 1e6; /* the cursor, before 30 times, 30 inputs and MuJoCo's time */
    CHECK(!api->restore(engine, 0, state, count));
}

TEST(files_are_found_under_the_root_listed_and_not_needed_again)
{
    begin(false);
    const char *mesh = unit_write("root/assets/tip.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
                                                         "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n");
    const char *part = unit_write("root/models/part.xml",
                                  "<mujoco><worldbody><geom type='mesh' mesh='tip'/></worldbody>"
                                  "<asset><mesh file='/assets/tip.obj'/></asset></mujoco>");
    const char *path = unit_write("root/models/arm.xml", ARM("<include file='part.xml'/>"));
    loader.root = dirname(dirname(arena_text(&arena, path)));
    CHECK(add_file(path)->links->collisions->mesh->triangle_count == 4);
    REQUIRE(loader.files.count == 3);
    CHECK(!strcmp(loader.files.items[1], part) && !strcmp(loader.files.items[2], mesh));
    CHECK(remove(mesh) == 0 && remove(part) == 0 && remove(path) == 0);
    add_cube(5);
    start();
}

TEST(a_file_keeps_runge_kutta_beside_other_objects)
{
    double alone = 0;
    for (int others = 0; others < 2; others++) {
        begin(false);
        add_file(unit_write("arm.xml", ARM("<option integrator='RK4'/>")));
        if (others)
            add_cube(5);
        start();
        run(200);
        CHECK(positions[0][0] != 0 && (!others || positions[0][0] == alone));
        alone = positions[0][0];
    }
}

TEST(a_shape_cannot_be_taken_from_a_file)
{
    begin(false);
    add_file(unit_write("arm.xml", ARM("")))->links[3].collision_count = 0;
    CHECK(!api->create(&(struct engine_setup){&world, .exchange = &exchange}, &report));
    CHECK_CONTAINS(report.error, "cannot be given other collision shapes");
}
