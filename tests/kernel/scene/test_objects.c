/* Objects: their shapes, their places, and what a scene changes in their models. */
#include "shm/base/text.h"
#include "tests/kernel/scene/scenes.h"

#define SHAPE(keys) "objects: {it: {shape: " keys "}}"
#define TETRAHEDRON "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"

static const struct model *first_model(void)
{
    REQUIRE(scene.world.model_count > 0);
    return scene.world.models;
}

TEST(a_shape_is_free_and_as_dense_as_water)
{
    const struct {
        const char *text;
        yoke_shape_type type;
        double height, volume;
    } cases[] = {
        {SHAPE("{box: [1, 2, 3]}"), YOKE_BOX, 3, 6},
        {SHAPE("{sphere: 3}"), YOKE_SPHERE, 6, 36 * M_PI},
        {SHAPE("{cylinder: {radius: 3, length: 2}}"), YOKE_CYLINDER, 2, 18 * M_PI},
        {SHAPE("{capsule: {radius: 3, length: 2}}"), YOKE_CAPSULE, 8, (18 + 36) * M_PI},
        {SHAPE("{ellipsoid: [1, 2, 3]}"), YOKE_ELLIPSOID, 3, M_PI},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        LOAD(cases[i].text);
        const struct shape *shape = first_model()->links[0].collisions;
        CHECK(first_model()->base == BASE_FREE && shape->type == cases[i].type);
        CHECK_NEAR(shape->size.z, cases[i].height, 0);
        CHECK_NEAR(model_mass(first_model()), 1000 * cases[i].volume, 1e-6);
    }
}

TEST(a_mesh_is_scaled_by_one_factor_or_three)
{
    unit_write("corner.obj", TETRAHEDRON);
    LOAD(SHAPE("{scale: 2, mesh: corner.obj}"));
    CHECK_NEAR(model_mass(first_model()), 1000 * 2 * 2 * 2 / 6.0, 1e-3);
    LOAD(SHAPE("{mesh: corner.obj, scale: [1, -2, 3]}"));
    CHECK_NEAR(model_mass(first_model()), 1000 * 1 * 2 * 3 / 6.0, 1e-3);
}

TEST(bad_shapes_are_refused)
{
    CHECK_REFUSED(SHAPE("{}"), 1, "exactly one");
    CHECK_REFUSED(SHAPE("{box: [1, 1, 1], sphere: 1}"), 1, "exactly one");
    CHECK_REFUSED(SHAPE("{box: [1, 0, 1]}"), 1, "above 0");
    CHECK_REFUSED(SHAPE("{sphere: {radius: 1}}"), 1, "{sphere: 0.1}");
    CHECK_REFUSED(SHAPE("{cylinder: {radius: 1}}"), 1, "no 'length'");
    CHECK_REFUSED(SHAPE("{sphere: 1, scale: 2}"), 1, "only for a mesh");
    CHECK_REFUSED(SHAPE("{mesh: corner.obj, scale: 0}"), 1, "other than 0");
    CHECK_REFUSED(SHAPE("{sphere: 1}, mass: 0"), 1, "above 0");
}

TEST(an_object_is_one_model_or_one_shape)
{
    CHECK_REFUSED("objects:\n  it: {mass: 1}", 2, "'model: FILE'");
    CHECK_REFUSED("objects:\n  it: {modle: arm.urdf}", 2, "did you mean 'model'?");
    CHECK_REFUSED(ARM "shape: {sphere: 1}", 4, "both 'model' and 'shape'");
    CHECK_REFUSED("objects:\n  it:\n    model: absent.urdf", 3, "absent.urdf");
}

TEST(an_object_starts_where_and_how_it_is_told)
{
    LOAD(ARM);
    CHECK(first_model()->base == BASE_FIXED && !first_model()->self_collide);
    LOAD(ARM "twist: [1, 2, 3, 4, 5, 6]\n    base: free\n    position: [7, 8, 9]\n"
             "    rpy: [1.5707963267948966, 0, 1.5707963267948966]\n    self_collide: yes");
    const struct model *model = first_model();
    CHECK(model->base == BASE_FREE && model->self_collide);
    CHECK_VECTOR(model->twist.angular, 4, 5, 6);
    /* Roll, then yaw, takes x to y, y to z and z to x. */
    CHECK_VECTOR(pose_apply(model->pose, (struct vec3){1, 2, 3}), 7 + 3, 8 + 1, 9 + 2);
    LOAD(ARM "orientation: [1, 0, 0, 1]");
    CHECK_VECTOR(pose_apply(first_model()->pose, (struct vec3){1, 0, 0}), 0, 1, 0);
}

TEST(contradictory_placements_are_refused)
{
    CHECK_REFUSED(ARM "rpy: [0, 0, 0]\n    orientation: [1, 0, 0, 0]", 5, "keep one");
    CHECK_REFUSED(ARM "orientation: [0, 0, 0, 0]", 4, "length 0");
    CHECK_REFUSED(ARM "twist: [1, 0, 0, 0, 0, 0]", 4, "'base: free'");
}

TEST(links_refine_what_the_object_says_whatever_the_written_order)
{
    LOAD(ARM "links: {'*_finger': {friction: 2, color: [0, 0, 1]}, tool: {mass: 0.5}}\n"
             "    mass: 28\n    friction: 0.5\n    color: [1, 0, 0]");
    const struct link *links = first_model()->links;
    CHECK_NEAR(links[HAND].mass, 28.0 / 7, 1e-12);
    CHECK_NEAR(links[TOOL].mass, 0.5, 0);
    CHECK_NEAR(links[TOOL].inertia.xx, 0.25, 1e-12);
    CHECK(links[HAND].collisions[0].friction == 0.5 && links[HAND].visuals[0].color[0] == 1);
    for (size_t i = LEFT_FINGER; i <= RIGHT_FINGER; i++)
        CHECK(links[i].collisions[0].friction == 2 && links[i].visuals[0].color[2] == 1);
}

TEST(a_moving_link_made_massless_is_mended)
{
    LOAD(ARM "links: {left_finger: {mass: 0}}");
    CHECK(first_model()->links[LEFT_FINGER].mass > 0);
}

TEST(joint_patterns_apply_in_written_order)
{
    LOAD(ARM "joints:\n      elbow: {damping: 9, friction: 1}\n      '*': {damping: 2}\n"
             "      wr?st: {damping: 3, armature: 4, stiffness: 5, spring_reference: -6,\n"
             "              max_effort: 7, max_velocity: 8}\n"
             "      shoulder: {max_effort: .inf, lower: -.inf}");
    const struct axis *axes = first_model()->axes, *wrist = &axes[WRIST];
    CHECK(axes[ELBOW].damping == 2 && axes[ELBOW].friction == 1 && wrist->damping == 3);
    CHECK(wrist->armature == 4 && wrist->stiffness == 5 && wrist->spring_reference == -6);
    CHECK(wrist->max_velocity == 8 && scene.objects[0].motors[WRIST].max_effort == 7);
    CHECK(axes[SHOULDER].max_effort == INFINITY && axes[SHOULDER].lower == -INFINITY);
}

TEST(new_limits_move_the_start_as_the_file_s_would)
{
    LOAD(ARM "joints: {shoulder: {lower: 1}, elbow: {upper: 1}, wrist: {upper: -2}}");
    const struct axis *axes = first_model()->axes;
    CHECK(axes[SHOULDER].position == 1 && axes[ELBOW].position == 0 && axes[WRIST].position == -2);
    CHECK(same(first_model()->joints[axes[WRIST].joint].type, "revolute"));
}

TEST(bad_overrides_are_refused)
{
    CHECK_REFUSED(ARM "joints: {elbo: {damping: 1}}", 4, "did you mean 'elbow'?");
    CHECK_REFUSED(ARM "joints: {flange: {damping: 1}}", 4, "no moving joint");
    CHECK_REFUSED(ARM "links: {'leg*': {mass: 1}}", 4, "matches no link");
    CHECK_REFUSED(ARM "joints: {elbow: {dampng: 1}}", 4, "did you mean 'damping'?");
    CHECK_REFUSED(ARM "joints: {elbow: {damping: -1}}", 4, "0 or more");
    CHECK_REFUSED(ARM "joints: {elbow: {lower: 0}}", 4, "from 0 to -0.5");
}

TEST(initial_sets_joints_and_their_followers)
{
    LOAD(ARM "initial: {shoulder: 2.5, elbow: {velocity: 1}, left: {position: 0.03, velocity: 2}}\n"
             "    joints: {shoulder: {upper: 3}}");
    const struct axis *axes = first_model()->axes;
    CHECK(axes[SHOULDER].position == 2.5);
    CHECK(axes[ELBOW].position == -0.5 && axes[ELBOW].velocity == 1);
    CHECK(axes[RIGHT].position == -0.03 && axes[RIGHT].velocity == -2);
}

TEST(an_impossible_initial_state_is_refused)
{
    CHECK_REFUSED(ARM "initial: {shoulder: 90}", 4, "expected -2 to 2 rad");
    CHECK_REFUSED(ARM "initial: {left: {position: -1}}", 4, "expected 0 to 0.04 m");
    CHECK_REFUSED(ARM "initial: {right: -0.01}", 4, "mimics 'left'");
    CHECK_REFUSED(ARM "initial: {sholder: 0}", 4, "did you mean 'shoulder'?");
}

TEST(names_must_fit_in_a_signal_s_path)
{
    static const char *const wrong[] = {"", "a/b", "a[0]", "a*", "a?", "a\\\\b", "a\\tb", "\\e"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        char text[128] = "";
        text_append(text, sizeof text, "objects: {\"%s\": {shape: {sphere: 1}}}", wrong[i]);
        CHECK_REFUSED(text, 1, "object name");
    }
    LOAD("objects: {'K\xc3\xb6rper 1': {shape: {sphere: 1}}}");
}

TEST(the_longest_names_make_a_claim_of_127_bytes)
{
    static const char form[] =
        "objects: {%0*d: {model: arm.urdf, controls: {wrist: {mode: effort, group: %0*d}}}}";
    char text[512];
    snprintf(text, sizeof text, form, 63, 1, 63, 2);
    LOAD(text);
    CHECK(strlen(scene.objects[0].controls[0].claim) == 127);
    snprintf(text, sizeof text, form, 63, 1, 64, 2);
    CHECK_REFUSED(text, 1, "at most 63 bytes");
}

TEST(ground_is_a_free_name_unless_the_scene_has_ground)
{
    LOAD("objects: {ground: {shape: {sphere: 1}}}");
    CHECK_REFUSED("objects: {ground: {shape: {sphere: 1}}}\nground: true", 1, "is taken");
}

TEST(angles_and_rates_may_be_written_in_degrees)
{
    LOAD(ARM "base: free\n    rpy: [90 deg, 0, 90°]\n    twist: [1, 0, 0, 0, 180 deg/s, -90deg]\n"
             "    joints: {shoulder: {lower: -90 deg, upper: 1 rad, max_velocity: 360 deg/s,\n"
             "                        spring_reference: 30 degrees},\n"
             "             elbow: {mimic: {joint: shoulder, offset: -90 deg}}}\n"
             "    initial: {shoulder: {position: 45 deg, velocity: 18 deg/s}}\n"
             "    controls: {shoulder: {mode: velocity, value: 60 deg/s}}\n"
             "    events: {flip: {active: {wrist: 720 deg}, inactive: {wrist: 0}}}\n"
             "origin: {latitude: 47.4°, longitude: 8.5 deg}\n"
             "channels: {aim: {labels: yaw, initial: 180 deg, units: rad}}");
    const struct model *model = first_model();
    const struct axis *shoulder = &model->axes[SHOULDER];
    CHECK_VECTOR(pose_apply(model->pose, (struct vec3){1, 2, 3}), 3, 1, 2);
    CHECK_VECTOR(model->twist.angular, 0, M_PI, -M_PI / 2);
    CHECK(shoulder->lower == -M_PI / 2 && shoulder->upper == 1 && shoulder->position == M_PI / 4);
    CHECK(shoulder->max_velocity == 2 * M_PI && model->axes[ELBOW].offset == -M_PI / 2);
    CHECK_NEAR(shoulder->spring_reference, M_PI / 6, 1e-15);
    CHECK_NEAR(shoulder->velocity, M_PI / 10, 1e-15);
    CHECK_NEAR(scene.objects[0].controls[0].initial, M_PI / 3, 1e-15);
    CHECK(scene.objects[0].motors[WRIST].active == 4 * M_PI);
    CHECK(scene.origin.latitude == 47.4 && scene.origin.longitude == 8.5);
    CHECK(scene.channels[0].controls[0].initial == M_PI);
    LOAD(ARM "controls: {wrist: {mode: position, backlash: 1 deg}}\n"
             "    sensors: {imu: {type: imu, noise: {angular_velocity: 1 deg/s}},\n"
             "              scan: {type: lidar, fov: 270 deg, elevations: [-45 deg, 0]}}");
    const struct device *lidar = scene.objects[0].devices;
    while (!lidar->optics)
        lidar++;
    CHECK(lidar->optics->fov == 1.5 * M_PI && lidar->optics->elevations[0] == -M_PI / 4);
    CHECK_REFUSED(ARM "sensors: {imu: {type: imu, noise: {acceleration: 1 deg}}}", 4, "in rad");
    CHECK_REFUSED(ARM "initial: {left: 1 deg}", 4, "not measured in rad");
    CHECK_REFUSED(ARM "initial: {wrist: 1 deg/s}", 4, "not measured in rad/s; write it in deg or");
    LOAD(ARM "joints: {shoulder: {upper: 1.57}}\n    initial: {shoulder: 90 deg}");
    CHECK(first_model()->axes[SHOULDER].position == 1.57);
    CHECK_REFUSED(ARM "position: [0, 0, 45 deg]", 4, "not measured in rad");
    CHECK_REFUSED(ARM "initial: {shoulder: 120 deg}", 4, "-114.591559 to 114.591559 deg");
}

TEST(an_angle_of_more_than_a_turn_gets_a_warning_unless_it_has_a_unit)
{
    char warnings[1000] = "";
    report.warnings = fmemopen(warnings, sizeof warnings, "w");
    LOAD(ARM "initial: {wrist: 45}\n    joints: {shoulder: {upper: 90}, left: {upper: 90}}\n"
             "    controls: {wrist: {mode: position, value: 45 rad}}");
    fclose(report.warnings);
    report.warnings = NULL;
    CHECK_CONTAINS(warnings, "scene.yaml:4: warning: 'wrist' holds more than a full turn");
    CHECK_CONTAINS(warnings, "write '90 deg' for degrees");
    CHECK(!strstr(warnings, "scene.yaml:6") && !strstr(strstr(warnings, "'upper'") + 1, "'upper'"));
}
