/* Controls, events and sensors. */
#include "tests/kernel/scene/scenes.h"

#define GRIP "grip: {active: {left: 0}, inactive: {left: 0.04}"

static const struct object *arm_with(size_t control_count)
{
    REQUIRE(scene.world.model_count == 1 && scene.objects[0].control_count == control_count);
    return scene.objects;
}

TEST(by_default_every_independent_axis_takes_an_effort)
{
    LOAD(ARM);
    const struct object *arm = arm_with(4);
    for (size_t i = 0; i < 4; i++) {
        const struct control *control = &arm->controls[i];
        CHECK(control->axis == i && control->mode == YOKE_EFFORT && control->initial == 0);
        CHECK(same(control->label, scene.world.models[0].axes[i].name));
        CHECK(same(control->claim, "arm"));
        CHECK(arm->motors[i].control == i && arm->motors[i].mode == YOKE_EFFORT);
    }
    CHECK(arm->motors[RIGHT].mode == YOKE_NOT_A_CONTROL && arm->motors[RIGHT].control == NONE);
}

TEST(written_controls_keep_their_order_and_other_joints_hold)
{
    LOAD(ARM "controls: {wrist: velocity, elbow: passive, shoulder: position, right: passive}");
    const struct object *arm = arm_with(2);
    CHECK(arm->controls[0].axis == WRIST && arm->controls[0].mode == YOKE_VELOCITY);
    CHECK(arm->motors[SHOULDER].control == 1 && arm->motors[SHOULDER].mode == YOKE_POSITION);
    CHECK(isnan(arm->controls[0].initial) && isnan(arm->controls[1].initial));
    CHECK(isnan(arm->motors[SHOULDER].kp) && isnan(arm->motors[SHOULDER].kd));
    CHECK(arm->motors[ELBOW].mode == YOKE_NOT_A_CONTROL);
    CHECK(arm->motors[LEFT].mode == YOKE_POSITION && arm->motors[LEFT].control == NONE);
    CHECK(arm->motors[LEFT].max_effort == 30 && isnan(arm->motors[LEFT].kp));
}

TEST(the_long_form_gives_a_value_gains_and_a_group)
{
    LOAD(ARM "controls: {elbow: {mode: position, value: -1, kp: 50, kd: 5, group: middle}}");
    const struct object *arm = arm_with(1);
    CHECK(arm->controls[0].initial == -1 && same(arm->controls[0].claim, "arm/middle"));
    CHECK(arm->motors[ELBOW].kp == 50 && arm->motors[ELBOW].kd == 5);
}

TEST(bad_controls_are_refused)
{
    CHECK_REFUSED(ARM "controls: [wrist]", 4, "a map");
    CHECK_REFUSED(ARM "controls: {wirst: effort}", 4, "did you mean 'wrist'?");
    CHECK_REFUSED(ARM "controls: {wrist: torque}", 4, "passive, effort, velocity, position");
    CHECK_REFUSED(ARM "controls: {wrist: }", 4, "one of: passive");
    CHECK_REFUSED(ARM "controls: {right: effort}", 4, "mimics 'left'");
    CHECK_REFUSED(ARM "controls: {wrist: {kp: 1}}", 4, "no 'mode'");
    CHECK_REFUSED(ARM "controls: {wrist: {mode: velocity, kp: 1}}", 4, "'kp' does nothing");
    CHECK_REFUSED(ARM "controls: {wrist: {mode: passive, value: 1}}", 4, "'value' does nothing");
    CHECK_REFUSED(ARM "controls: {elbow: {mode: position, value: 0}}", 4, "outside the limits");
    CHECK_REFUSED(ARM "controls: {wrist: {mode: effort, group: a/b}}", 4, "group name");
}

TEST(an_event_comes_after_the_controls_and_takes_its_joints_from_them)
{
    LOAD(ARM "events: {" GRIP ", max_effort: 20, kp: 100, group: hand}}");
    const struct object *arm = arm_with(4);
    const struct control *grip = &arm->controls[3];
    const struct motor *motor = &arm->motors[LEFT];
    CHECK(same(grip->label, "grip") && same(grip->claim, "arm/hand"));
    CHECK(grip->mode == YOKE_EVENT && grip->initial == 0 && grip->axis == NONE);
    CHECK(motor->mode == YOKE_POSITION && motor->control == 3);
    CHECK(motor->active == 0 && motor->inactive == 0.04);
    CHECK(motor->max_effort == 20 && motor->kp == 100 && isnan(motor->kd));
    CHECK(scene.wait_for.count == 0);
}

TEST(an_event_cannot_lift_its_joint_s_effort_limit)
{
    LOAD(ARM "events: {" GRIP ", max_effort: 99}}");
    CHECK(arm_with(4)->motors[LEFT].max_effort == 30);
}

TEST(an_event_s_joints_start_inactive_unless_initial_says_otherwise)
{
    LOAD(ARM "events: {" GRIP "}}");
    CHECK(scene.world.models[0].axes[LEFT].position == 0.04);
    CHECK(scene.world.models[0].axes[RIGHT].position == -0.04);
    LOAD(ARM "initial: {left: 0.01}\n    events: {" GRIP "}}");
    CHECK(scene.world.models[0].axes[LEFT].position == 0.01);
}

TEST(bad_events_are_refused)
{
    CHECK_REFUSED(ARM "events: {e: {active: {left: 0}}}", 4, "no 'inactive'");
    CHECK_REFUSED(ARM "events: {e: {active: {}, inactive: {}}}", 4, "at least one");
    CHECK_REFUSED(ARM "events: {e: {active: {left: 0}, inactive: {left: 0, wrist: 0}}}", 4,
                  "'wrist' has an 'inactive' target but no 'active' one");
    CHECK_REFUSED(ARM "events: {e: {active: {right: 0}, inactive: {right: 0}}}", 4, "mimics");
    CHECK_REFUSED(ARM "events: {e: {active: {left: 1}, inactive: {left: 0}}}", 4, "limits");
    CHECK_REFUSED(ARM "events: {wrist: {active: {left: 0}, inactive: {left: 0}}}", 4,
                  "name of a control");
    CHECK_REFUSED(ARM "events:\n      " GRIP "}\n      re" GRIP "}", 6, "already moved");
    CHECK_REFUSED(ARM "controls: {left: effort}\n    events: {" GRIP "}}", 4, "event 'grip'");
}

TEST(each_kind_of_mount_finds_its_link)
{
    LOAD(ARM "sensors:\n"
             "      a: {type: imu}\n"
             "      b: {type: motion, link: hand, position: [1, 0, 0], rpy: [0, 0, 1]}\n"
             "      c: {type: force_torque, joint: flange, position: [0, 0, 0.1]}\n"
             "      d: {type: contact, link: left_finger}\n"
             "      e: {type: joint, joint: elbow}\n"
             "      f: {type: dynamics}\n");
    const size_t links[] = {BASE, HAND, TOOL, LEFT_FINGER, FORE, BASE};
    const struct device *sensors = sensors_of_first(COUNT_OF(links));
    for (size_t i = 0; i < COUNT_OF(links); i++)
        CHECK(sensors[i].link == links[i]);
    CHECK(same(sensors[1].name, "b") && same(sensors[1].type->name, "motion"));
    CHECK_VECTOR(pose_apply(sensors[1].pose, (struct vec3){1, 0, 0}), 1 + cos(1), sin(1), 0);
    CHECK_VECTOR(sensors[2].pose.position, 0, 0, 0.1);
    CHECK(sensors[4].axis == ELBOW);
}

TEST(bad_sensors_are_refused)
{
    CHECK_REFUSED(ARM "sensors: {s: imu}", 4, "has no type");
    CHECK_REFUSED(ARM "sensors: {s: {type: IMU}}", 4, "did you mean 'imu'?");
    CHECK_REFUSED(ARM "sensors: {s: {type: imu, link: hnad}}", 4, "did you mean 'hand'?");
    CHECK_REFUSED(ARM "sensors: {s: {type: imu, joint: wrist}}", 4, "unknown key 'joint'");
    CHECK_REFUSED(ARM "sensors: {s: {type: contact, rpy: [0, 0, 0]}}", 4, "unknown key 'rpy'");
    CHECK_REFUSED(ARM "sensors: {s: {type: force_torque}}", 4, "no 'joint'");
    CHECK_REFUSED(ARM "sensors: {s: {type: joint, joint: flange}}", 4, "flange");
    CHECK_REFUSED(ARM "sensors: {s: {type: imu, noise: 0.1}}", 4, "acceleration");
    CHECK_REFUSED(ARM "sensors: {s: {type: imu, noise: {rpy: -1}}}", 4, "0 or more");
    CHECK_REFUSED(ARM "sensors: {s: {type: contact, noise: {touching: 1}}}", 4, "one of: force");
    CHECK_REFUSED(ARM "sensors: {s: {type: imu, bias: {rpy: [1, 2]}}}", 4, "expected 3");
    CHECK_REFUSED(ARM "sensors: {s: {type: imu, delay: 500}}", 4, "expected seconds, and at most");
    CHECK_REFUSED(ARM "sensors: {s: {type: camera, lag: 1}}", 4, "no controls to hold back");
    CHECK_REFUSED(ARM "sensors: {s: {type: camera, distortion: [0,0,0,0,0,0]}}", 4, "[k1, k2,");
    CHECK_REFUSED(ARM "controls: {wrist: {mode: passive, lag: 1}}", 4, "does nothing");
    CHECK_REFUSED(ARM "sensors: {s/t: {type: imu}}", 4, "sensor name");
    CHECK_REFUSED(ARM "sensors: {s: {type: rotor, joint: wrist}}", 4, "under 'devices'");
    CHECK_REFUSED(ARM "devices: {s: {type: imu}}", 4, "under 'sensors'");
}
