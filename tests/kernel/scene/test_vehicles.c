/* Prescribed motion, rotors, cameras and lidars, surfaces, and where a scene's files come from. */
#include <libgen.h>

#include "tests/kernel/scene/scenes.h"

#define BOX "objects:\n  uav:\n    shape: {box: [1, 1, 1]}\n    "
#define WEDGE "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"

TEST(a_base_and_a_gimbal_come_after_the_events_and_only_the_base_is_waited_for)
{
    LOAD(ARM "base: prescribed\n    watch: true\n    controls: {wrist: prescribed}\n"
             "    events: {grip: {active: {left: 0}, inactive: {left: 0.04}}}\n"
             "    sensors: {eye: {type: camera, gimbal: true}}");
    const struct object *arm = scene.objects;
    REQUIRE(arm->control_count == 2 + 8 + 3);
    CHECK(arm->devices[BASE_DEVICE].first_control == 2 &&
          sensors_of_first(1)->first_control == 10 && arm->watched);
    CHECK(arm->motors[WRIST].mode == YOKE_PRESCRIBED && isnan(arm->controls[0].initial));
    CHECK(same(arm->controls[9].label, "travel") && same(arm->controls[9].claim, "arm"));
    CHECK(same(arm->controls[12].label, "eye:yaw") && same(arm->controls[12].claim, "arm/eye"));
    for (size_t i = 2; i < arm->control_count; i++)
        CHECK(arm->controls[i].mode == YOKE_PRESCRIBED && arm->controls[i].axis == NONE);
    CHECK(scene.wait_for.count == 1 && same(scene.wait_for.items[0], "arm"));
    LOAD(ARM);
    CHECK(scene.objects[0].device_count == PUSHES_DEVICE + 2); /* and its trajectories */
    CHECK_REFUSED(ARM "base: prescribed\n    twist: [1, 0, 0, 0, 0, 0]", 5, "prescribed base");
    CHECK_REFUSED(ARM "controls: {wrist: {mode: effort, group: eye}}\n"
                      "    sensors: {eye: {type: camera, gimbal: true}}",
                  5, "name of a group");
}

TEST(a_rotor_is_controlled_by_its_speed)
{
    LOAD(ARM "rotors: {'*': {thrust: 1e-5, slowdown: 10}, wrist: {sense: cw}}");
    REQUIRE(scene.objects[0].device_count == 5 && scene.objects[0].turbulence_device == 4);
    struct device_description rotor = device_describe(&scene.objects[0].devices[3], &arena);
    CHECK(rotor.axis == WRIST && *description_get(&rotor, "sense").values == -1);
    CHECK(*description_get(&rotor, "thrust").values == 1e-5);
    CHECK(*description_get(&rotor, "slowdown").values == 10);
    CHECK(scene.objects[0].controls[WRIST].mode == YOKE_ROTOR);
    CHECK(scene.objects[0].controls[WRIST].initial == 0);
    CHECK_REFUSED(ARM "rotors: {elbow: {}}", 4, "turns without limits");
    CHECK_REFUSED(ARM "rotors: {wrist: {thrust: -1}}", 4, "0 or more");
    CHECK_REFUSED(ARM "devices: {a: {type: rotor, joint: left}}", 4, "revolute");
    CHECK_REFUSED(ARM "devices: {a: {type: rotor, joint: wrist}, b: {type: rotor, joint: wrist}}",
                  4, "keep one");
    CHECK_REFUSED(ARM "controls: {wrist: rotor}", 4, "under 'rotors'");
    CHECK_REFUSED(ARM "controls: {wrist: actuator}", 4, "no MJCF actuator");
}

TEST(optics_have_periods_of_at_least_a_step)
{
    LOAD(BOX "sensors:\n      eye: {type: camera, rate: 30, width: 32, range: [1, 2]}\n"
             "      top: {type: lidar, preset: vlp16, noise: 0.02, position: [0, 0, 1]}\n"
             "      flat: {type: lidar, elevations: 0, columns: 9, fov: 1, rate: 1e5}");
    const struct device *sensors = sensors_of_first(3);
    const yoke_optics_info *eye = sensors[0].optics, *top = sensors[1].optics;
    CHECK_NEAR(eye->period, 1.0 / 30, 1e-15);
    CHECK(eye->width == 32 && eye->height == 480 && eye->max_range == 2 && !eye->elevations);
    CHECK(top->width == 1800 && top->height == 16 && top->min_range == 0.4);
    for (int ring = 0; ring < 16; ring++)
        CHECK_NEAR(top->elevations[ring], (-15 + 2 * ring) * M_PI / 180, 1e-15);
    CHECK_VECTOR(sensors[1].pose.position, 0, 0, 1);
    CHECK(sensors[2].optics->height == 1 && sensors[2].optics->period == 0.001);
}

TEST(bad_optics_are_refused)
{
    CHECK_REFUSED(BOX "sensors: {s: {type: camera, fov: 90}}", 4, "radians");
    CHECK_REFUSED(BOX "sensors: {s: {type: camera, width: 0}}", 4, "from 1 to");
    CHECK_REFUSED(BOX "sensors: {s: {type: camera, width: 8000, height: 8000}}", 4, "keep to");
    CHECK_REFUSED(BOX "sensors: {s: {type: camera, range: [2, 1]}}", 4, "in that order");
    CHECK_REFUSED(BOX "sensors: {s: {type: camera, columns: 2}}", 4, "unknown key");
    CHECK_REFUSED(BOX "sensors: {s: {type: lidar, elevations: [0.2, 0.1]}}", 4, "rise");
    CHECK_REFUSED(BOX "sensors: {s: {type: lidar, preset: vlp61}}", 4, "vlp16");
}

TEST(optics_bring_their_adapter_unless_it_is_listed)
{
    LOAD(BOX "sensors: {eye: {type: camera}}");
    CHECK(scene.adapter_count == 1 && same(scene.adapters[0].name, "optics"));
    LOAD(BOX "sensors: {eye: {type: camera}}\nadapters: {optics: {threads: 1}, other: true}");
    CHECK(scene.adapter_count == 2 && scene.adapters[0].setting_count == 1);
    LOAD(BOX "sensors: {eye: {type: camera}}\nadapters: {optics: false}");
    CHECK(scene.adapter_count == 0);
}

TEST(a_gps_needs_an_origin)
{
    LOAD(BOX "sensors: {gps: {type: gps}}\norigin: {latitude: 55, longitude: -48}");
    CHECK(scene.has_origin && scene.origin.longitude == -48 && scene.origin.altitude == 0);
    CHECK_REFUSED(BOX "sensors: {gps: {type: gps}}", 4, "'origin'");
    CHECK_REFUSED("origin: {latitude: 91, longitude: 0}", 1, "-90 to 90");
}

TEST(a_mesh_is_concave_unless_its_hull_is_asked_for)
{
    unit_write("wedge.obj", WEDGE);
    LOAD("objects:\n  a: {shape: {mesh: wedge.obj}, base: fixed, restitution: 0.5}\n"
         "  b: {shape: {mesh: wedge.obj}, base: fixed, concave: false}\n"
         "  c: {shape: {mesh: wedge.obj}}\n  d: {shape: {sphere: 1}, mass: 3, collide: false}");
    const struct model *models = scene.world.models;
    for (size_t i = 0; i < 3; i++)
        CHECK(models[i].links[0].collisions[0].concave == (i != 1));
    CHECK(models[0].links[0].collisions[0].restitution == 0.5);
    CHECK(!models[3].links[0].collision_count && models[3].links[0].visual_count == 1);
    CHECK_NEAR(models[3].links[0].inertia.xx, 0.4 * 3, 1e-12);
    LOAD("objects: {a: {shape: {mesh: wedge.obj}, links: {base: {concave: false}}}}");
    CHECK(!scene.world.models->links->collisions->concave);
    CHECK_REFUSED(BOX "restitution: 2", 4, "from 0 to 1");
    CHECK_REFUSED(BOX "texture: wedge.obj", 4, "PNG");
}

TEST(a_gearbox_takes_the_followers_of_its_joint_along)
{
    LOAD(ARM "joints:\n      left: {mimic: {joint: wrist, multiplier: 0.01, offset: 0.02}}\n"
             "      flange: {break_force: 5}\n    initial: {wrist: 1}\n"
             "    links: {hand: {mass: 3, center: [0, 1, 0], inertia: [2, 3, 4]}}");
    const struct model *arm = scene.world.models;
    CHECK(arm->axes[RIGHT].leader == WRIST && scene.objects[0].control_count == 3);
    CHECK_NEAR(arm->axes[RIGHT].position, -0.03, 1e-15);
    CHECK(arm->joints[arm->links[TOOL].joint].break_force == 5);
    CHECK(arm->links[HAND].inertia.zz == 4 && arm->links[HAND].center.y == 1);
    CHECK_REFUSED(ARM "joints: {left: {mimic: {joint: right}}}", 4, "does not follow it");
    CHECK_REFUSED(ARM "joints: {flange: {damping: 1}}", 4, "no moving joint");
}

TEST(a_scene_under_a_root_names_its_files_without_it)
{
    unit_write("tree/kits/kit/arm.urdf", ARM_URDF);
    unit_write("tree/other/arm.urdf", ARM_URDF);
    const char *path = unit_write("tree/scene.yaml", "limits: {values: 5, geometry: 2}\nobjects:\n"
                                                     "  a: {model: 'package://kit/arm.urdf'}\n"
                                                     "  b: {model: /other/arm.urdf}");
    char root[512];
    snprintf(root, sizeof root, "%s", path);
    struct scene_flags flags = {.real_time_factor = NAN, .root = dirname(root)};
    flags.paths = (struct words){(const char *[]){"/kits"}, 1};
    REQUIRE(loads_file("/scene.yaml", flags));
    REQUIRE(scene.files.count == 3 && scene.arguments.count == 3);
    CHECK(same(scene.files.items[0], "/scene.yaml"));
    CHECK(same(scene.files.items[1], "/kits/kit/arm.urdf"));
    CHECK(same(scene.arguments.items[0], "--engine=mujoco"));
    CHECK(same(scene.arguments.items[1], "--path=/kits"));
    CHECK(same(scene.arguments.items[2], "/scene.yaml"));
    CHECK(scene.spare_values == 5 && scene.spare_geometry == 2 << 20);
}

TEST(realtime_from_the_command_line_replaces_a_written_factor_of_zero)
{
    struct scene_flags flags = {.mode = "realtime", .real_time_factor = NAN};
    LOAD_WITH("clock: {real_time_factor: 0}", flags);
    CHECK(scene.real_time_factor == 1);
}
