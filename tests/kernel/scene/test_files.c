/* What a scene takes over from SDF worlds and models. */
#include "tests/kernel/scene/scenes.h"

#define SDF(body) "<sdf version='1.9'>" body "</sdf>"
#define HINGE(name, parent, child)                                                                 \
    "<joint name='" name "' type='revolute'><parent>" parent "</parent><child>" child "</child>"   \
    "<axis><xyz>0 0 1</xyz></axis></joint>"
#define SENSORS                                                                                    \
    "<sensor name='a/b' type='imu'/><sensor name='fix' type='navsat'/>"                            \
    "<sensor name='spare' type='imu'/>"
#define GATE                                                                                       \
    "<model name='gate'><static>true</static><link name='post'/><link name='leaf'/>" HINGE(        \
        "hinge", "post", "leaf") "</model>"
#define CART                                                                                       \
    "<model name='cart'><pose>1 0 2 0 0 0</pose><link name='body'>" SENSORS "</link></model>"
#define YARD                                                                                       \
    SDF("<world name='yard'><gravity>0 0 -1</gravity><physics type='ode'>"                         \
        "<max_step_size>0.004</max_step_size></physics>" GATE CART "</world>")

/* A triangle a-b-c, with d hanging from it. */
#define LOOP                                                                                       \
    SDF("<model name='loop'><link name='a'/><link name='b'/><link name='c'/><link "                \
        "name='d'/>" HINGE("ab", "a", "b") HINGE("ac", "a", "c") HINGE("cd", "c", "d")             \
            HINGE("bc", "b", "c") "</model>")

TEST(a_worlds_models_become_objects_and_the_scenes_keys_win)
{
    unit_write("yard.sdf", YARD);
    LOAD("objects:\n  arm: {model: arm.urdf}\n  gate: {controls: {hinge: position}}\n"
         "gravity: [0, 0, -2]\nworld: yard.sdf");
    REQUIRE(scene.world.model_count == 3);
    CHECK(same(scene.world.models[0].name, "gate") && same(scene.world.models[2].name, "arm"));
    CHECK(scene.world.gravity.z == -2 && scene.world.step_size == 0.004);
    CHECK(scene.wait_for.count == 1 && same(scene.wait_for.items[0], "gate"));
    CHECK_REFUSED("world: yard.sdf\nobjects: {gaet: {mass: 1}}", 2, "did you mean 'gate'?");
    CHECK_REFUSED("world: yard.sdf\nobjects: {gate: {model: arm.urdf}}", 2, "already has");
    CHECK_REFUSED("world: arm.urdf", 1, "under 'objects'");
}

TEST(a_bare_world_has_no_ground_added_and_its_static_joints_hold)
{
    REQUIRE(loads_file(unit_write("yard.sdf", YARD), NO_FLAGS));
    CHECK(!scene.world.has_ground && scene.world.gravity.z == -1);
    CHECK(scene.objects[0].control_count == 0);
    CHECK(scene.objects[0].motors[0].mode == YOKE_PRESCRIBED);
    CHECK(scene.objects[0].motors[0].control == NONE);
}

TEST(a_bare_sdf_model_gets_ground_and_keeps_its_name_place_and_sensors)
{
    REQUIRE(loads_file(unit_write("other.sdf", SDF(CART)), NO_FLAGS));
    CHECK(scene.world.has_ground && same(scene.world.models[0].name, "cart"));
    CHECK_VECTOR(scene.world.models[0].pose.position, 1, 0, 2);
    CHECK(same(sensors_of_first(3)->name, "a_b") && scene.has_origin);
}

TEST(a_scene_places_a_files_frame_and_has_the_last_word_on_its_sensors)
{
    unit_write("cart.sdf", SDF(CART));
    LOAD("objects:\n  it:\n    model: cart.sdf\n    position: [0, 0, 1]\n"
         "    orientation: [1, 0, 0, 1]\n    sensors: {fix: {type: motion}, spare: false}");
    CHECK_VECTOR(scene.world.models[0].pose.position, 0, 1, 3);
    CHECK(same(sensors_of_first(2)->type->name, "motion") && !scene.has_origin);
}

static size_t count_motors(yoke_control_mode mode)
{
    size_t count = 0;
    for (size_t i = 0; i < scene.world.models[0].axis_count; i++)
        count += scene.objects[0].motors[i].mode == mode;
    return count;
}

TEST(a_loop_is_closed_broken_or_frozen)
{
    unit_write("loop.sdf", LOOP);
    LOAD("objects: {it: {model: loop.sdf}}");
    CHECK(scene.world.models[0].weld_count == 1);
    CHECK(count_motors(YOKE_EFFORT) == 3 && count_motors(YOKE_NOT_A_CONTROL) == 1);
    LOAD("objects: {it: {model: loop.sdf, loops: break}}");
    CHECK(scene.world.models[0].weld_count == 0);
    for (size_t i = 0; i < 4; i++)
        CHECK(scene.world.models[0].links[i].mass == 1);
    LOAD("objects: {it: {model: loop.sdf, loops: freeze}}");
    CHECK(count_motors(YOKE_PRESCRIBED) == 3 && scene.objects[0].control_count == 1);
    CHECK(same(scene.objects[0].controls[0].label, "cd"));
    CHECK_REFUSED("objects: {it: {model: loop.sdf, loops: freeze, controls: {ab: effort}}}", 1,
                  "frozen loop");
}

TEST(a_frozen_loop_is_whole_until_it_is_broken)
{
    unit_write("loop.sdf", LOOP);
    LOAD("objects: {closed: {model: loop.sdf}, frozen: {model: loop.sdf, loops: freeze},\n"
         "          open: {model: loop.sdf, loops: break}}");
    const struct model *closed = scene.world.models;
    size_t joint = closed->links[closed->welds->link].joint;
    for (size_t i = 0; i < 3; i++) {
        CHECK(scene_joint_broken(&scene.world.models[i], joint) == (i == 2));
        CHECK(scene_joint_child(&scene.world, i, joint).link ==
              (i == 2 ? NONE : closed->welds->other_link));
    }
    struct scene copy = scene_copy(&scene, &arena);
    scene_break_joint(&copy, 1, joint, &arena);
    CHECK(scene_joint_broken(&copy.world.models[1], joint));
    CHECK(!scene_joint_broken(&scene.world.models[1], joint));
}
