/* The keys for friction and for what collides with what. */
#include "tests/kernel/scene/scenes.h"

static const struct shape *shape_of(size_t link)
{
    return scene.world.models->links[link].collisions;
}

static bool self_collides(size_t link)
{
    return scene.world.models->self_collide || scene.world.models->links[link].self_collide;
}

static void change(int (*add)(struct scene_edit *, const char *, const char *), const char *name,
                   const char *text)
{
    struct scene_edit edit = {&scene, &NO_FLAGS, text, NULL, &arena, &report, .copy_arena = &arena};
    if (add(&edit, "arm", name) < 0)
        unit_abort(report.error, __FILE__, __LINE__);
}

TEST(friction_holds_all_round_unless_friction2_stands_beside_it)
{
    LOAD(ARM "friction2: 0.1\n    friction: 0.7\n"
             "    links: {hand: {friction: 2}, tool: {friction2: 0}}\n"
             "ground: {friction2: 0.3, friction_direction: [0, 2, 0], slip: 0.01}");
    CHECK(shape_of(BASE)->friction == 0.7 && shape_friction2(shape_of(BASE)) == 0.1);
    CHECK(shape_of(HAND)->friction == 2 && !shape_of(HAND)->traction.anisotropic);
    CHECK(shape_of(TOOL)->friction == 0.7 && shape_friction2(shape_of(TOOL)) == 0);
    const struct shape *ground = &scene.world.ground;
    CHECK(ground->friction == 1 && shape_friction2(ground) == 0.3);
    CHECK(ground->traction.slip[0] == 0.01 && ground->traction.slip[1] == 0.01);
    CHECK_VECTOR(ground->traction.direction, 0, 1, 0);
}

TEST(slip_torsion_and_rolling_reach_every_link)
{
    LOAD(ARM "slip: [0.1, 0.2]\n    torsional_friction: 0.03\n    rolling_friction: 0.004");
    for (size_t link = BASE; link <= TOOL; link++) {
        const struct traction *traction = &shape_of(link)->traction;
        CHECK(traction->slip[0] == 0.1 && traction->slip[1] == 0.2);
        CHECK(traction->torsional == 0.03 && traction->rolling == 0.004);
    }
}

TEST(a_direction_is_in_the_axes_of_the_link_or_of_the_one_that_is_named)
{
    unit_write("wheel.urdf", "<robot><link name='a'><collision><origin rpy='1 2 3'/><geometry>"
                             "<sphere radius='1'/></geometry></collision></link></robot>");
    LOAD("objects: {wheel: {model: wheel.urdf, friction_direction: [3, 4, 0]}}");
    CHECK_VECTOR(quat_rotate(shape_of(0)->pose.rotation, shape_of(0)->traction.direction), 0.6, 0.8,
                 0);
    LOAD(ARM "friction_direction: [0, 0, 2]\n    friction_frame: fore\n"
             "    links: {tool: {friction_direction: [1, 0, 0]}}");
    CHECK(shape_of(HAND)->traction.in_link && shape_of(HAND)->traction.link == FORE);
    CHECK_VECTOR(shape_of(HAND)->traction.direction, 0, 0, 1);
    CHECK(!shape_of(TOOL)->traction.in_link);
}

TEST(a_frame_of_friction_stays_its_link_while_links_are_added_and_broken_off)
{
#define ROLLER "shape: {sphere: 1}, friction2: 0, friction_direction: [0, 1, 0], friction_frame: "
    LOAD(ARM "links: {tool: {friction_direction: [1, 0, 0], friction_frame: fore}}");
    change(scene_add_link, "wheel", "{" ROLLER "hand, self_collide: true, collide_bitmask: 2}");
    change(scene_add_shape, "base", "{" ROLLER "wheel}");
    scene_break_joint(&scene, 0, ELBOW, &arena);
    const struct link *links = scene.world.models->links;
    CHECK(same(links[shape_of(TOOL)->traction.link].name, "fore"));
    CHECK(same(links[shape_of(TOOL + 1)->traction.link].name, "hand"));
    CHECK(same(links[shape_of(BASE)[1].traction.link].name, "wheel"));
    CHECK(shape_of(TOOL + 1)->masks.collide == 2 && shape_friction2(&shape_of(BASE)[1]) == 0);
    CHECK(self_collides(TOOL + 1) && !self_collides(TOOL));
}

TEST(a_collide_bitmask_is_the_category_too_unless_one_stands_beside_it)
{
    LOAD(ARM "category_bitmask: 0x10\n    collide_bitmask: 3\n"
             "    links: {hand: {collide_bitmask: 0}, tool: {category_bitmask: 4}}\n"
             "ground: {category_bitmask: 1}");
    CHECK(shape_of(BASE)->masks.category == 16 && shape_of(BASE)->masks.collide == 3);
    CHECK(shape_of(HAND)->masks.given && !shape_of(HAND)->masks.category);
    CHECK(shape_of(TOOL)->masks.category == 4 && shape_of(TOOL)->masks.collide == 3);
    CHECK(scene.world.ground.masks.category == 1 && scene.world.ground.masks.collide == 0xffff);
}

TEST(a_link_overrides_its_objects_self_collide)
{
    LOAD(ARM "links: {hand: {self_collide: true}}");
    CHECK(self_collides(HAND) && !self_collides(BASE));
    LOAD(ARM "links: {'*_finger': {self_collide: false}}\n    self_collide: true");
    CHECK(self_collides(BASE) && self_collides(TOOL));
    CHECK(!self_collides(LEFT_FINGER) && !self_collides(RIGHT_FINGER));
}

TEST(a_max_velocity_of_0_takes_the_limit_away)
{
    LOAD(ARM "joints: {elbow: {max_velocity: 0}}");
    CHECK(isinf(scene.world.models->axes[ELBOW].max_velocity));
    CHECK_REFUSED(ARM "joints: {elbow: {max_velocity: -1}}", 4, "a speed above 0");
}

TEST(bad_surfaces_are_refused)
{
    CHECK_REFUSED(ARM "friction2: -1", 4, "friction2");
    CHECK_REFUSED(ARM "friction_direction: [0, 0, 0]", 4, "other than zero");
    CHECK_REFUSED(ARM "friction_frame: base", 4, "no 'friction_direction'");
    CHECK_REFUSED(ARM "friction_frame: bsae\n    friction_direction: [1, 0, 0]", 4, "'base'");
    CHECK_REFUSED(ARM "slip: [1, 2, 3]", 4, "[along, across]");
    CHECK_REFUSED(ARM "collide_bitmask: 0x10000", 4, "from 0 to 0xffff");
    CHECK_REFUSED(ARM "links: {hand: {category_bitmask: [1]}}", 4, "from 0 to 0xffff");
    CHECK_REFUSED(ARM "links: {hand: {roling_friction: 1}}", 4, "'rolling_friction'");
}
