/* Changes to a scene that runs. */
#include <libgen.h>

#include "kernel/model/kinematics.h"
#include "tests/kernel/scene/scenes.h"

#define MOVING_ARM                                                                                 \
    ARM "base: free\n    position: [1, 2, 3]\n    rpy: [0.1, 0.2, 0.3]\n"                          \
        "    twist: [1, 2, 3, 0.4, 0.5, 0.6]\n"                                                    \
        "    initial: {shoulder: {position: 0.5, velocity: 2}, wrist: {position: 1, velocity: "    \
        "3}}\n"                                                                                    \
        "    controls: {shoulder: effort, elbow: position}\n"                                      \
        "  box: {shape: {box: [1, 1, 1]}, mass: 8, position: [5, 0, 0], rpy: [0, 0, 1]}\n"

static struct scene_edit edit;

static struct scene_edit *with(const char *text)
{
    static const struct scene_flags flags = {.real_time_factor = NAN};
    const char *folder = dirname(arena_text(&arena, scene.file));
    edit = (struct scene_edit){&scene, &flags, text, folder, &arena, &report, .copy_arena = &arena};
    return &edit;
}

#define DO(call) ((call) == 0 ? (void)0 : unit_abort(report.error, __FILE__, __LINE__))
#define REFUSED(call, part) (CHECK((call) < 0), CHECK_CONTAINS(report.error, part))

static const struct link_state *states_of(size_t object)
{
    const struct model *model = &scene.world.models[object];
    struct link_state *states = ARENA_NEW(&arena, struct link_state, model->link_count);
    model_link_states(model, states);
    return states;
}

static double pose_gap(struct pose a, struct pose b)
{
    struct pose between = pose_compose(pose_inverse(a), b);
    return vec3_norm(between.position) + vec3_norm(quat_to_turn(between.rotation));
}

static double state_gap(struct link_state a, struct link_state b)
{
    struct screw between = screw_add(a.twist, b.twist, -1);
    return pose_gap(a.pose, b.pose) + vec3_norm(between.linear) + vec3_norm(between.angular);
}

TEST(changes_to_a_copy_leave_the_original_alone)
{
    LOAD(MOVING_ARM);
    const struct scene original = scene;
    scene = scene_copy(&original, &arena);
    scene_break_joint(&scene, 0, ELBOW, &arena);
    DO(scene_remove_object(with(""), "arm"));
    CHECK(scene.world.model_count == 1 && scene.wait_for.count == 0);
    CHECK(same(scene.world.models[0].name, "box") && scene.objects[0].control_count == 0);
    CHECK(same(original.world.models[0].name, "arm") && same(original.wait_for.items[0], "arm"));
    CHECK(original.objects[0].motors[ELBOW].mode == YOKE_POSITION);
    CHECK(!scene_joint_broken(&original.world.models[0], ELBOW));
}

TEST(an_object_comes_from_an_entry_or_from_a_models_text)
{
    LOAD("channels: {drive: {labels: u}}");
    DO(scene_add_object(with("{model: arm.urdf, controls: {wrist: velocity}}"), "one"));
    REQUIRE(edit.files.count == 1);
    CHECK_CONTAINS(edit.files.items[0], "/arm.urdf");
    DO(scene_add_object(with(ARM_URDF), "two"));
    CHECK(scene.objects[0].control_count == 1 && scene.objects[1].control_count == 4);
    CHECK(same(scene.objects[1].controls[0].claim, "two") && scene.wait_for.count == 1);
    REFUSED(scene_add_object(with("{shape: {sphere: 1}}"), "one"), "already an object");
    REFUSED(scene_add_object(with("{shape: {sphere: 1}}"), "drive"), "already an object");
    REFUSED(scene_add_object(with("{shape: {sphere: 1}}"), "a/b"), "object name");
    REFUSED(scene_add_object(with("{shape: {sphere: 1},\n mas: 1}"), "x"), "did you mean 'mass'");
    CHECK(!strncmp(report.error, "(text):2: ", 10));
    REFUSED(scene_remove_object(with(""), "onr"), "did you mean 'one'?");
}

TEST(a_new_link_hangs_from_a_passive_joint)
{
    LOAD(MOVING_ARM);
    DO(scene_add_link(with("{parent: tool, position: [0, 0, 1], shape: {sphere: 0.5}, mass: 10,"
                           " joint: {type: prismatic, axis: [2, 0, 0], lower: 0.25, upper: 1}}"),
                      "arm", "bob"));
    const struct model *arm = scene.world.models;
    const struct link_state *states = states_of(0);
    struct pose in_tool = {{0.25, 0, 1}, QUAT_IDENTITY};
    CHECK_NEAR(pose_gap(states[TOOL + 1].pose, pose_compose(states[TOOL].pose, in_tool)), 0, 1e-12);
    CHECK_NEAR(arm->links[TOOL + 1].inertia.xx, 0.4 * 10 * 0.25, 1e-12);
    CHECK(same(arm->axes[RIGHT + 1].name, "bob_joint") && scene.objects[0].control_count == 2);
    CHECK(scene.objects[0].motors[RIGHT + 1].mode == YOKE_NOT_A_CONTROL);
    DO(scene_add_link(with("{}"), "arm", "marker"));
    DO(scene_add_link(with("{joint: ball, mass: 1}"), "arm", "knob"));
    CHECK(arm->axis_count == RIGHT + 5 && arm->joints[arm->joint_count - 1].ball);
    REFUSED(scene_add_link(with("{}"), "arm", "bob"), "already has a link");
    REFUSED(scene_add_link(with("{parent: tol}"), "arm", "x"), "did you mean 'tool'?");
    REFUSED(scene_add_link(with("{joint: {type: fixed, name: elbow}}"), "arm", "x"), "a joint");
    REFUSED(scene_add_link(with("{joint: {type: fixed, damping: 1}}"), "arm", "x"), "unknown key");
    REFUSED(scene_add_link(with("{joint: {type: ball, upper: 1}}"), "arm", "x"), "limits");
}

TEST(a_new_shape_leaves_the_mass_as_it_was)
{
    LOAD(MOVING_ARM);
    DO(scene_add_shape(with("{shape: {sphere: 1}, position: [0, 0, 2], friction: 0.2}"), "box",
                       "base"));
    DO(scene_add_shape(with("{shape: {sphere: 1}, collision: false}"), "box", NULL));
    const struct link *link = scene.world.models[1].links;
    CHECK(link->collision_count == 2 && link->visual_count == 3 && link->mass == 8);
    CHECK(link->collisions[1].friction == 0.2 && link->collisions[0].friction == 1);
    CHECK_VECTOR(link->collisions[1].pose.position, 0, 0, 2);
    REFUSED(scene_add_shape(with("{color: [1, 0, 0]}"), "box", "base"), "no 'shape'");
    REFUSED(scene_add_shape(with("{shape: {sphere: 1}, mass: 1}"), "box", "base"), "unknown key");
}

TEST(a_new_joint_is_made_where_the_links_are_and_its_text_makes_it_again)
{
    const char *resolved;
    LOAD(MOVING_ARM);
    struct scene elsewhere = scene_copy(&scene, &arena);
    DO(scene_add_joint(with("{type: revolute, parent: tool, child: box/base, position: [0, 1, 0]}"),
                       "arm", "grip", &resolved));
    const struct model *arm = scene.world.models;
    const struct joint first = arm->joints[arm->joint_count - 1];
    CHECK_NEAR(pose_gap(states_of(0)[first.child].pose, states_of(1)[0].pose), 0, 1e-12);
    CHECK(arm->weld_count == 1 && same(arm->welds[0].other_model, "box"));
    CHECK(model_mass(arm) == 14 && model_mass(arm + 1) == 8);

    scene = elsewhere;
    scene.world.models[1].pose = POSE_IDENTITY;
    DO(scene_add_joint(with(resolved), "arm", "grip", &resolved));
    arm = scene.world.models;
    struct pose again = arm->joints[arm->joint_count - 1].in_child;
    CHECK(again.position.x == first.in_child.position.x);
    CHECK(again.rotation.w == first.in_child.rotation.w);

    DO(scene_remove_object(with(""), "box"));
    CHECK(arm->weld_count == 0 && scene_joint_broken(arm, arm->joint_count - 1));
}

TEST(a_joint_to_the_world_takes_up_the_motion_that_it_allows)
{
    LOAD("objects: {box: {shape: {sphere: 1}, position: [1, 0, 0], twist: [0, 2, 0, 0, 0, 2]}}");
    DO(scene_add_joint(with("{type: revolute, child: world, position: [-1, 0, 0]}"), "box", "pin",
                       NULL));
    const struct model *box = scene.world.models;
    CHECK(same(box->welds[0].other_model, "world_anchor"));
    CHECK(scene_joint_child(&scene.world, 0, 0).object == 1);
    CHECK_NEAR(state_gap(states_of(0)[1], (struct link_state){.pose = POSE_IDENTITY}), 0, 1e-12);
    REFUSED(scene_add_joint(with("{type: fixed, child: base}"), "box", "x", NULL), "itself");
    REFUSED(scene_add_joint(with("{type: fixed, child: bsae}"), "box", "x", NULL), "'base'");
    REFUSED(scene_add_joint(with("{child: world}"), "box", "x", NULL), "no 'type'");
    REFUSED(scene_add_joint(with("{type: fixed, child: world}"), "box", "pin", NULL), "already");
}

TEST(breaking_a_joint_keeps_every_pose_and_twist)
{
    LOAD(MOVING_ARM);
    const struct model *arm = scene.world.models;
    const struct link_state *before = states_of(0);
    scene_break_joint(&scene, 0, WRIST, &arena);
    scene_break_joint(&scene, 0, ELBOW, &arena);
    scene_break_joint(&scene, 0, ELBOW, &arena);
    DO(scene_add_link(with("{joint: revolute, mass: 1}"), "arm", "late"));
    for (size_t i = 0; i <= TOOL; i++)
        CHECK_NEAR(state_gap(states_of(0)[i], before[i]), 0, 1e-12);
    CHECK(arm->axis_count == 5 + 1 + 12 && !arm->axes[5].hidden && arm->axes[6].hidden);
    CHECK(scene_joint_broken(arm, ELBOW) && !scene_joint_broken(arm, SHOULDER));
    CHECK(scene_joint_child(&scene.world, 0, ELBOW).link == NONE && model_mass(arm) == 15);
    CHECK(scene.objects[0].motors[ELBOW].mode == YOKE_NOT_A_CONTROL);
    CHECK(scene.objects[0].motors[SHOULDER].mode == YOKE_EFFORT);
}

TEST(breaking_a_loop_gives_the_twins_mass_back)
{
    LOAD(MOVING_ARM);
    const struct model *arm = scene.world.models;
    DO(scene_add_joint(with("{type: ball, child: hand}"), "arm", "tie", NULL));
    CHECK(arm->links[HAND].mass == 1);
    CHECK(scene_joint_child(&scene.world, 0, arm->joint_count - 1).link == HAND);
    scene_break_joint(&scene, 0, arm->joint_count - 1, &arena);
    CHECK(arm->links[HAND].mass == 2 && arm->weld_count == 0);
}
