#include "kernel/formats/mesh/mesh.h"
#include "kernel/model/inertia.h"
#include "tests/kernel/formats/loading.h"

#define INERTIAL(mass, terms) "<inertial><mass value='" mass "'/><inertia " terms "/></inertial>"
#define BODY(name, inside) "<link name='" name "'>" inside "</link>"
#define SOUND INERTIAL("2", "ixx='1' iyy='1' izz='1'")
#define HINGE(parent, child) JOINT(child, "continuous", parent, child, "")

static struct model mended(const char *text, enum base base)
{
    struct model model = load(text);
    model.base = base;
    model_mend_inertia(&model, &report);
    return model;
}

static struct link solid(yoke_shape_type type, struct vec3 size, double mass)
{
    struct shape shape = shape_default(type);
    shape.size = size;
    start_afresh();
    return model_of_shape(&loader, shape, mass, NOWHERE).links[0];
}

#define CHECK_MOMENTS(link, X, Y, Z)                                                               \
    CHECK_VECTOR(((struct vec3){(link).inertia.xx, (link).inertia.yy, (link).inertia.zz}), X, Y, Z)

TEST(primitives_have_their_textbook_inertia)
{
    struct link link = solid(YOKE_BOX, (struct vec3){1, 2, 3}, 12);
    CHECK_MOMENTS(link, 4 + 9, 1 + 9, 1 + 4);
    link = solid(YOKE_ELLIPSOID, (struct vec3){2, 4, 6}, 5);
    CHECK_MOMENTS(link, 4 + 9, 1 + 9, 1 + 4);
    link = solid(YOKE_CYLINDER, (struct vec3){2, 2, 5}, 12);
    CHECK_MOMENTS(link, 3 + 25, 3 + 25, 6);
    /* Radius 1 and a tube of length 4: the tube weighs 3 and the caps 1. */
    link = solid(YOKE_CAPSULE, (struct vec3){2, 2, 6}, 4);
    double across = 3 * (3 + 16) / 12.0 + (83 / 320.0 + pow(2 + 3 / 8.0, 2));
    CHECK_MOMENTS(link, across, across, 3 / 2.0 + 2 / 5.0);
    CHECK_NEAR(solid(YOKE_SPHERE, (struct vec3){2, 2, 2}, NAN).mass, 4000 * M_PI / 3, 1e-9);
}

TEST(an_inertial_frame_turns_the_tensor_into_the_links_axes)
{
    struct link link =
        load(ROBOT(BODY("a", "<inertial><origin xyz='1 2 3' rpy='0 0 0.7853981634'/>"
                             "<mass value='1'/><inertia ixx='1' iyy='3' izz='3'/></inertial>")))
            .links[0];
    CHECK_VECTOR(link.center, 1, 2, 3);
    CHECK_VECTOR(tensor_apply(link.inertia, (struct vec3){1, 1, 0}), 1, 1, 0);
    CHECK_VECTOR(tensor_apply(link.inertia, (struct vec3){1, -1, 0}), 3, -3, 0);
}

TEST(a_possible_inertia_is_not_touched)
{
    struct tensor t =
        mended(ROBOT(BODY("a", INERTIAL("1", "ixx='1' iyy='2' izz='2.5' ixy='0.1'"))), BASE_FREE)
            .links[0]
            .inertia;
    CHECK(t.xx == 1 && t.yy == 2 && t.zz == 2.5 && t.xy == 0.1 && !*warnings);
    t = mended(ROBOT(BODY("plate", INERTIAL("1", "ixx='1' iyy='2' izz='3'"))), BASE_FREE)
            .links[0]
            .inertia;
    CHECK(t.xx == 1 && t.yy == 2 && t.zz == 3 && !*warnings);
}

TEST(an_impossible_inertia_is_mended_once_and_keeps_its_mass)
{
    static const char *const files[] = {
        ROBOT(BODY("a", INERTIAL("2", "ixx='1' iyy='1' izz='5'"))),
        ROBOT(BODY("a", INERTIAL("2", "ixx='0' iyy='1' izz='1'"))),
        ROBOT(BODY("a", INERTIAL("2", "ixx='-1' iyy='-1' izz='-1'"))),
        ROBOT(BODY("a", INERTIAL("2", "ixx='1' iyy='1' izz='1' ixy='1' ixz='1' iyz='1'"))),
        ROBOT(BODY("a", INERTIAL("2", ""))),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct model model = mended(files[i], BASE_FREE);
        struct principal principal = tensor_to_principal(model.links[0].inertia);
        const double *m = principal.moments;
        for (int k = 0; k < 3; k++)
            CHECK(m[k] > 0 && m[k] < m[(k + 1) % 3] + m[(k + 2) % 3]);
        CHECK(model_mass(&model) == 2);
        CHECK_CONTAINS(warnings, "robot.urdf:1: warning: link 'a'");
        size_t length = strlen(warnings);
        model_mend_inertia(&model, &report);
        CHECK(strlen(warnings) == length);
    }
}

TEST(principal_moments_do_not_depend_on_the_frame)
{
    struct tensor turned = tensor_rotate((struct tensor){.xx = 2, .yy = 3, .zz = 4},
                                         quat_from_rpy((struct vec3){0.3, -1.1, 2}));
    struct principal principal = tensor_to_principal(turned);
    const double *m = principal.moments;
    CHECK_NEAR(fmin(m[0], fmin(m[1], m[2])), 2, 1e-12);
    CHECK_NEAR(fmax(m[0], fmax(m[1], m[2])), 4, 1e-12);
    CHECK_NEAR(tensor_from_principal(&principal).xz, turned.xz, 1e-12);
}

TEST(a_zero_tensor_takes_that_of_the_collision_shapes)
{
    struct link link =
        mended(ROBOT(BODY("a", INERTIAL("12", "") COLLISION("<box size='1 2 3'/>"))), BASE_FREE)
            .links[0];
    CHECK_MOMENTS(link, 13, 10, 5);
}

TEST(only_a_body_that_moves_and_has_no_mass_at_all_is_given_some)
{
    static const char file[] =
        ROBOT(LINK("base") LINK("cross") LINK("flange") BODY("load", SOUND) HINGE("base", "cross")
                  HINGE("cross", "flange") JOINT("weld", "fixed", "flange", "load", ""));
    struct model model = mended(file, BASE_FIXED);
    CHECK(model.links[0].mass == 0 && model.links[2].mass == 0);
    CHECK(model.links[1].mass > 0 && model.links[1].inertia.xx > 0);
    CHECK_CONTAINS(warnings, "link 'cross' moves but has no mass");
    model = mended(file, BASE_FREE);
    CHECK(model.links[0].mass > 0);
    CHECK_NEAR(model_mass(&model), 2, 2e-3);
}

TEST(a_robot_without_any_mass_is_weighed_by_its_shapes_or_else_by_the_link)
{
    struct model model =
        mended(ROBOT(LINK("a") BODY("b", COLLISION("<box size='0.1 0.1 0.2'/>")) HINGE("a", "b")),
               BASE_FIXED);
    CHECK_NEAR(model_mass(&model), 2, 1e-12);
    CHECK_CONTAINS(warnings, "as dense as water");
    model = mended(ROBOT(LINK("a") LINK("b") HINGE("a", "b")), BASE_FIXED);
    CHECK(model.links[1].mass == 1);
}

TEST(a_new_mass_scales_every_link_and_its_inertia)
{
    struct model model =
        load(ROBOT(BODY("a", SOUND) BODY("b", SOUND) LINK("c") HINGE("a", "b") HINGE("a", "c")));
    model_set_mass(&model, 12);
    CHECK(model.links[1].mass == 6 && model.links[1].inertia.xx == 3 && model.links[2].mass == 0);
}

TEST(a_link_that_had_no_mass_takes_the_centre_and_inertia_of_its_shapes)
{
    struct model model = load(ROBOT(BODY(
        "a", COLLISION("<sphere radius='1'/>") "<collision><origin xyz='4 0 0'/><geometry><sphere "
                                               "radius='1'/></geometry></collision>")));
    model_set_mass(&model, 10);
    CHECK_VECTOR(model.links[0].center, 2, 0, 0);
    CHECK_MOMENTS(model.links[0], 4, 44, 44);
}
