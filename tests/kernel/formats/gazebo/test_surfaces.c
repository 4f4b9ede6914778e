/* Friction, collision masks and self-collision, as SDF and URDF give them. */
#include "tests/kernel/formats/sdf_text.h"

/* clang-format off */
#define SOLID(surface) "<collision><geometry><box/></geometry>" TAG("surface", surface) "</collision>"
#define ODE(body) TAG("friction", TAG("ode", body))
#define TORSIONAL(body) TAG("friction", TAG("torsional", body))
#define ONE_SHAPE(surface) SDF_MODEL(BODY("a", "", SOLID(surface)))
#define SHAPE_OF(surface) (load(ONE_SHAPE(surface)).links->collisions)
#define BALL(name) "<link name='" name "'>" COLLISION("<sphere radius='1'/>") "</link>"
#define GAZEBO(link, body) "<gazebo reference='" link "'>" body "</gazebo>"
#define SELF(value) TAG("self_collide", value)

static bool self_collides(const struct model *model, const char *name)
{
    size_t link = model_find_link(model, name, NOWHERE, &report);
    REQUIRE(link != NONE);
    return model->self_collide || model->links[link].self_collide;
}

TEST(ode_gives_two_frictions_their_direction_and_slip)
{
    const struct shape *shape = SHAPE_OF(ODE("<mu>0.8</mu><mu2>0.1</mu2><fdir1>3 -4 0</fdir1>"
                                             "<slip1>0.02</slip1><slip2>0.03</slip2>"));
    const struct traction *traction = &shape->traction;
    CHECK(shape->friction == 0.8 && traction->anisotropic && traction->friction2 == 0.1);
    CHECK_VECTOR(traction->direction, 0.6, -0.8, 0);
    CHECK(traction->slip[0] == 0.02 && traction->slip[1] == 0.03 && !traction->in_link && !*warnings);
}

TEST(an_absent_mu2_is_mu_unless_the_surface_has_a_direction)
{
    CHECK(shape_friction2(SHAPE_OF(ODE("<mu>0</mu>"))) == 0);
    CHECK(shape_friction2(SHAPE_OF(ODE("<mu>0</mu><mu2/><fdir1>0 0 0</fdir1>"))) == 0);
    CHECK(shape_friction2(SHAPE_OF(ODE("<mu>0</mu><fdir1>0 1 0</fdir1>"))) == 1);
    CHECK(!SHAPE_OF(ODE("<mu>3</mu><mu2>3</mu2><fdir1>0 1 0</fdir1>"))->traction.anisotropic);
}

TEST(bullet_counts_where_ode_does_not_replace_it)
{
#define BULLET(body) TAG("bullet", body TAG("rolling_friction", "0.01"))
#define SLIDING "<friction>0.3</friction><friction2>0.4</friction2><fdir1>0 2 0</fdir1>"
    const struct shape *shape = SHAPE_OF(TAG("friction", BULLET(SLIDING)));
    CHECK(shape->friction == 0.3 && shape_friction2(shape) == 0.4 && shape->traction.rolling == 0.01);
    CHECK_VECTOR(shape->traction.direction, 0, 1, 0);
    shape = SHAPE_OF(TAG("friction", "<ode><mu>2</mu></ode>" BULLET("")));
    CHECK(shape->friction == 2 && shape->traction.rolling == 0.01 && !*warnings);
    shape = SHAPE_OF(TAG("friction", "<ode><mu>2</mu></ode>" BULLET(SLIDING)));
    CHECK(shape->friction == 2 && shape_friction2(shape) == 2 && shape->traction.rolling == 0);
    CHECK_CONTAINS(warnings, "<rolling_friction> is left out");
    CHECK(SHAPE_OF(TAG("friction", TAG("bullet", TAG("rolling_friction", "1"))))->traction.rolling == 0);
}

TEST(torsional_friction_is_that_of_a_hertzian_patch)
{
    CHECK_NEAR(SHAPE_OF(TORSIONAL("<coefficient>0.5</coefficient><patch_radius>0.04</patch_radius>"))
                   ->traction.torsional, 3 * M_PI / 16 * 0.5 * 0.04, 1e-15);
    CHECK_NEAR(SHAPE_OF(TORSIONAL("<use_patch_radius>0</use_patch_radius><surface_radius>0.4</surface_radius>")
                        TAG("contact", TAG("ode", TAG("min_depth", "0.001"))))
                   ->traction.torsional, 3 * M_PI / 16 * 0.02, 1e-15);
    CHECK(SHAPE_OF(TORSIONAL("<surface_radius>0.4</surface_radius>"))->traction.torsional == 0);
    CHECK(!*warnings);
    load(ONE_SHAPE(TORSIONAL("<ode><slip>2</slip></ode>")));
    CHECK_CONTAINS(warnings, "<slip> in <ode> is not simulated");
}

TEST(a_direction_may_be_expressed_in_any_frame_of_the_model)
{
#define WHEEL(attribute)                                                                           \
    SDF_MODEL(BODY("wheel", "0 0 0 1 2 3", SOLID(ODE("<fdir1 " attribute ">1 0 0</fdir1>")))       \
              BODY("chassis", "0 0 0 3 2 1", "") JOIN("j", "revolute", "chassis", "wheel", "")     \
              JOIN("pin", "fixed", "world", "chassis", "")                                         \
              "<frame name='left' attached_to='chassis'><pose degrees='1'>0 0 0 0 0 90</pose></frame>")
    enum { WHEEL_LINK = 1, CHASSIS }; /* after the world's */
    struct traction traction = load(WHEEL("ignition:expressed_in='chassis'")).links[WHEEL_LINK].collisions->traction;
    CHECK(traction.in_link && traction.link == CHASSIS);
    CHECK_VECTOR(traction.direction, 1, 0, 0);
    traction = load(WHEEL("gz:expressed_in='left'")).links[WHEEL_LINK].collisions->traction;
    CHECK(traction.in_link && traction.link == CHASSIS && !*warnings);
    CHECK_VECTOR(traction.direction, 0, 1, 0);
    CHECK(!load(WHEEL("gz:expressed_in='hull'")).links[WHEEL_LINK].collisions->traction.in_link);
    CHECK_CONTAINS(warnings, "'hull', which is no frame");
}

TEST(the_normal_of_a_plane_does_not_turn_its_direction_of_friction)
{
    const struct shape *wall = load(SDF_MODEL(TAG("static", "1") BODY("a", "",
        "<collision><geometry><plane><normal>1 0 0</normal></plane></geometry>"
        TAG("surface", ODE("<fdir1>0 0 1</fdir1>")) "</collision>"))).links->collisions;
    CHECK_VECTOR(quat_rotate(wall->pose.rotation, wall->traction.direction), 0, 0, 1);
}

TEST(a_category_is_the_collide_mask_unless_it_is_given)
{
#define MASKS(body) (SHAPE_OF(TAG("contact", body))->masks)
    struct collision_masks masks = MASKS(TAG("collide_bitmask", "0x1A"));
    CHECK(masks.given && masks.collide == 26 && masks.category == 26 && !*warnings);
    masks = MASKS(TAG("category_bitmask", "010"));
    CHECK(masks.given && masks.collide == 0xffff && masks.category == 10 && !*warnings);
    masks = MASKS(TAG("collide_bitmask", "0") TAG("category_bitmask", "0x10002"));
    CHECK(masks.given && masks.collide == 0 && masks.category == 2);
    CHECK(!MASKS(TAG("collide_bitmask", "65535")).given);
    CHECK(!load(ONE_SHAPE(TAG("contact", TAG("collide_bitmask", "0x00")))).links->collision_count);
}

TEST(a_bad_surface_is_refused_by_name)
{
    CHECK_CONTAINS(refusal(ONE_SHAPE(TAG("contact", TAG("collide_bitmask", "0x")))), "<collide_bitmask> is '0x'; expected a whole");
    CHECK_CONTAINS(refusal(ONE_SHAPE(ODE("<fdir1>1 0</fdir1>"))), "<fdir1> is '1 0'; expected 3 numbers");
    CHECK_CONTAINS(refusal(ONE_SHAPE(ODE("<slip2>-1</slip2>"))), "<slip2> is '-1'; it cannot be negative");
    CHECK_CONTAINS(refusal(ROBOT(LINK("a") GAZEBO("a", "<mu2>0,5</mu2>"))), "<mu2> is '0,5'");
}

TEST(a_link_collides_with_its_model_as_it_says_or_else_as_the_nearest_model_does)
{
    struct model model = load(SDF_MODEL(BODY("a", "", SELF("true")) BODY("b", "", "")));
    CHECK(self_collides(&model, "a") && !self_collides(&model, "b"));
    model = load(SDF_MODEL(SELF("true") BODY("a", "", "") BODY("b", "", SELF("false"))
                           MODEL("on", BODY("c", "", ""))
                           MODEL("off", SELF("false") BODY("d", "", "") BODY("e", "", SELF("true")))));
    CHECK(self_collides(&model, "a") && !self_collides(&model, "b") && self_collides(&model, "on::c"));
    CHECK(!self_collides(&model, "off::d") && self_collides(&model, "off::e"));
    model = load(ROBOT(GAZEBO("b", "<selfCollide>false</selfCollide>") TAG("gazebo", SELF("true"))
                       LINK("a") LINK("b") JOINT("j", "continuous", "a", "b", "")));
    CHECK(self_collides(&model, "a") && !self_collides(&model, "b"));
}

TEST(urdf_gathers_a_surface_from_all_its_gazebo_tags)
{
    struct model model = load(ROBOT(
        LINK("world") BALL("chassis") BALL("wheel")
        JOINT("free", "floating", "world", "chassis", "") JOINT("j", "continuous", "chassis", "wheel", "")
        GAZEBO("chassis", "<mu2 value='0.2'/><slip1>0.5</slip1><collide_bitmask value='0x04'/>")
        GAZEBO("chassis", "<mu1>0.7</mu1><fdir1 value='0 0 1'/>")
        GAZEBO("wheel", TAG("collision", TAG("surface",
            ODE("<mu2>0</mu2><fdir1 gz:expressed_in='chassis'>0 -2 0</fdir1>")
            TAG("contact", TAG("category_bitmask", "2")))))));
    const struct shape *chassis = model.links[0].collisions, *wheel = model.links[1].collisions;
    CHECK(chassis->friction == 0.7 && shape_friction2(chassis) == 0.2 && chassis->traction.slip[0] == 0.5);
    CHECK(chassis->masks.collide == 4 && chassis->masks.category == 4 && !chassis->traction.in_link);
    CHECK_VECTOR(chassis->traction.direction, 0, 0, 1);
    CHECK(wheel->friction == 1 && shape_friction2(wheel) == 0 && wheel->masks.category == 2);
    CHECK(wheel->traction.in_link && !strcmp(model.links[wheel->traction.link].name, "chassis"));
    CHECK_VECTOR(wheel->traction.direction, 0, -1, 0);
    CHECK(!*warnings);
}

TEST(pybullets_contact_gives_lengths_of_rolling_and_spinning_friction)
{
    const struct shape *shape = load(ROBOT("<link name='a'>" COLLISION("<sphere radius='1'/>")
        TAG("contact", "<lateral_friction value='0.4'/><rolling_friction value='0.01'/>"
                       "<spinning_friction value='0.02'/>") "</link>"
        GAZEBO("a", "<slip1>1</slip1>"))).links->collisions;
    CHECK(shape->friction == 0.4 && shape_friction2(shape) == 0.4 && !*warnings);
    CHECK(shape->traction.rolling == 0.01 && shape->traction.torsional == 0.02);
}

TEST(a_collision_mesh_is_concave_unless_the_file_asks_for_its_hull)
{
    unit_write("t.obj", TETRAHEDRON);
    const struct shape *shapes = load(ROBOT("<link name='a'>" COLLISION("<mesh filename='t.obj'/>")
        COLLISION("<mesh filename='t.obj'><drake:declare_convex/></mesh>") "</link>")).links->collisions;
    CHECK(shapes[0].concave && !shapes[1].concave);
    shapes = load(SDF_MODEL(BODY("a", "",
        COLLISION("<mesh optimization='convex_decomposition'><uri>t.obj</uri></mesh>")
        COLLISION("<mesh optimization='convex_hull'><uri>t.obj</uri></mesh>")))).links->collisions;
    CHECK(shapes[0].concave && !shapes[1].concave && !*warnings);
}

TEST(the_built_in_ground_plane_grips_as_gazebos)
{
    const struct shape *ground = load_world(SDF_WORLD(INCLUDE("model://ground_plane", ""))).models->links->collisions;
    CHECK(ground->friction == 100 && shape_friction2(ground) == 50 && !ground->masks.given);
}

TEST(a_velocity_limit_of_0_is_none)
{
    CHECK(isinf(load(ROBOT(LINK("a") LINK("b") JOINT("j", "continuous", "a", "b", "<limit effort='1' velocity='0'/>"))).axes->max_velocity));
    CHECK(isinf(load(SDF_MODEL(BODY("a", "", "") BODY("b", "", "")
        JOIN("j", "revolute", "a", "b", AXIS("0 0 1", TAG("limit", TAG("velocity", "0")))))).axes->max_velocity));
}
/* clang-format on */
