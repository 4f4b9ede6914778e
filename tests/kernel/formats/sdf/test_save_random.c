/* Whatever world is saved reads back as it was. Each is drawn from a seed of its own. */
#include "tests/kernel/formats/same_world.h"
#include "tests/kernel/formats/sdf_text.h"

enum { WORLDS = 150, MOST_MODELS = 4, MOST_LINKS = 7 };

static unsigned short chance[3];

static double between(double low, double high)
{
    return low + (high - low) * erand48(chance);
}

static int below(int count)
{
    return (int)between(0, count);
}

#define PICK(items) ((items)[below(COUNT_OF(items))])
#define TEXT(...) arena_format(&arena, __VA_ARGS__)

static const char *sometimes(const char *text)
{
    return below(3) ? "" : text;
}

static const char *numbers(int count, double low, double high)
{
    const char *text = "";
    while (count--)
        text = TEXT("%s %.17g", text, between(low, high));
    return text;
}

/* Each ~ becomes a positive number, and each ^ one of either sign. */
static const char *filled(const char *pattern)
{
    size_t length = strcspn(pattern, "~^");
    if (!pattern[length])
        return pattern;
    const char *number = pattern[length] == '~' ? numbers(1, 0.1, 1) : numbers(1, -3, 3);
    return TEXT("%.*s%s%s", (int)length, pattern, number, filled(pattern + length + 1));
}

/* Among these are right angles, at which roll and yaw are one. */
static const char *pose(void)
{
    static const char *const poses[] = {"", TAG("pose", "^^^^^^"), TAG("pose", "^^^^^^"),
                                        "<pose degrees='true'>^^^^ 90^</pose>",
                                        "<pose degrees='true'>^^^ 180 -90 0</pose>"};
    return filled(PICK(poses));
}

static const char *shape(const char *tag, int index, const char *rest)
{
    static const char *const geometries[] = {
        TAG("box", TAG("size", "~~~")),
        TAG("sphere", TAG("radius", "~")),
        TAG("cylinder", TAG("radius", "~") TAG("length", "~")),
        TAG("capsule", TAG("radius", "~") TAG("length", "~")),
        TAG("cone", TAG("radius", "~") TAG("length", "~")),
        TAG("ellipsoid", TAG("radii", "~~~")),
        TAG("plane", TAG("normal", "^^^") TAG("size", "~~")),
        TAG("mesh", TAG("uri", "t.obj") TAG("scale", "~ -1~")),
        "<mesh optimization='convex_hull'><uri>t.obj</uri></mesh>",
        TAG("polyline", TAG("point", "0 0") TAG("point", "~ 0") TAG("point", "0~")),
    };
    const char *geometry = filled(PICK(geometries)), *place = pose();
    return TEXT("<%s name='s%d'>%s<geometry>%s</geometry>%s</%s>", tag, index, place, geometry,
                filled(rest), tag);
}

/* A direction of friction may be in the frame of any link up to `link`. */
static const char *surface(int link)
{
    const char *frame = sometimes(TEXT(" gz:expressed_in='l%d'", below(link + 1)));
    const char *ode = sometimes(TEXT("<fdir1%s>^^^</fdir1>", frame));
    ode = TEXT("%s%s", ode, sometimes(TAG("mu2", "~") TAG("slip1", "~") TAG("slip2", "~")));
    const char *turning =
        sometimes(TAG("torsional", TAG("coefficient", "~") TAG("patch_radius", "~")));
    turning = TEXT("%s%s", turning, sometimes(TAG("bullet", TAG("rolling_friction", "~"))));
    const char *masks = sometimes(TEXT(TAG("collide_bitmask", "%d"), below(4)));
    masks = TEXT("%s%s", masks, sometimes(TAG("category_bitmask", "0x30")));
    return TEXT("<surface><friction><ode><mu>~</mu>%s</ode>%s</friction><contact>%s</contact>"
                "<bounce><restitution_coefficient>~</restitution_coefficient></bounce></surface>",
                ode, turning, masks);
}

static const char *sdf_link(int index)
{
    const char *body = pose();
    body = TEXT("%s%s", body, sometimes(TAG("gravity", "false")));
    body = TEXT("%s%s", body,
                sometimes(below(2) ? TAG("self_collide", "0") : TAG("self_collide", "1")));
    body = TEXT("%s%s", body,
                filled(TAG("inertial", TAG("pose", "^^^^^^") TAG("mass", "~")
                                           TAG("inertia", TAG("ixx", "~")))));
    for (int i = below(3); i > 0; i--)
        body = TEXT("%s%s", body, shape("collision", i, surface(index)));
    for (int i = below(3); i > 0; i--)
        body = TEXT("%s%s", body, shape("visual", i, TAG("material", TAG("diffuse", "~~~~"))));
    return TEXT("<link name='l%d'>%s</link>", index, body);
}

static const char *sdf_axis(const char *tag, const char *mimic)
{
    const char *limit = sometimes(
        TAG("limit", TAG("lower", "-9") TAG("upper", "~") TAG("effort", "~") TAG("velocity", "~")));
    const char *dynamics =
        sometimes(TAG("dynamics", TAG("damping", "~") TAG("friction", "~")
                                      TAG("spring_stiffness", "~") TAG("spring_reference", "^")));
    return filled(TEXT("<%s><xyz>^^^</xyz>%s%s%s</%s>", tag, limit, dynamics, mimic, tag));
}

static const char *sdf_joint(int index, const char *one, const char *other, const char *mimic)
{
    static const char *const types[] = {"fixed", "revolute", "continuous", "prismatic",
                                        "ball",  "screw",    "universal",  "revolute2"};
    const char *body = pose();
    body = TEXT("%s%s", body, sdf_axis("axis", mimic));
    body = TEXT("%s%s", body, sdf_axis("axis2", ""));
    body = TEXT("%s%s", body, filled(TAG("screw_thread_pitch", "~")));
    bool backwards = below(4) == 0;
    return TEXT("<joint name='j%d' type='%s'><parent>%s</parent><child>%s</child>%s</joint>", index,
                PICK(types), backwards ? other : one, backwards ? one : other, body);
}

/* Some links are loose, and some joints close loops or lead to the world. */
static const char *sdf_model(int index)
{
    static const char mimic[] =
        "<mimic joint='j1'>" TAG("multiplier", "^") TAG("offset", "^") "</mimic>";
    int count = 1 + below(MOST_LINKS);
    const char *body = pose();
    body = TEXT("%s%s", body, below(5) ? "" : TAG("static", "true"));
    body = TEXT("%s%s", body, sometimes(TAG("self_collide", "true")));
    for (int i = 0; i < count; i++) {
        body = TEXT("%s%s", body, sdf_link(i));
        if (i == 0 || (i > 1 && below(6) == 0))
            continue;
        const char *parent = TEXT("l%d", below(i));
        body =
            TEXT("%s%s", body, sdf_joint(i, parent, TEXT("l%d", i), i > 1 ? sometimes(mimic) : ""));
    }
    if (count > 2 && below(2))
        body = TEXT("%s%s", body, sdf_joint(count, "l0", TEXT("l%d", count - 1), ""));
    if (below(3) == 0)
        body = TEXT("%s%s", body, sdf_joint(0, "world", TEXT("l%d", below(count)), ""));
    return TEXT("<model name='m%d'>%s</model>", index, body);
}

/* URDF has joints and names that SDF lacks. */
static const char *urdf_robot(void)
{
    static const char *const types[] = {"fixed",     "revolute", "continuous",
                                        "prismatic", "planar",   "floating"};
    const char *body = LINK("a::0");
    for (int i = 1, count = 1 + below(MOST_LINKS); i < count; i++) {
        int parent = below(i);
        body =
            TEXT("%s%s", body,
                 filled(TEXT("<link name='a::%d'><inertial><mass value='~'/></inertial></link>"
                             "<joint name='a::%d' type='%s'><parent link='a::%d'/>"
                             "<child link='a::%d'/><origin xyz='^^^' rpy='^^^'/><axis xyz='^^^'/>"
                             "<limit lower='-9' upper='~'/><dynamics damping='~'/></joint>",
                             i, i, PICK(types), parent, i)));
    }
    return TEXT(ROBOT("%s"), body);
}

static struct model_file random_world(void)
{
    const char *body = "";
    int count = 1 + below(MOST_MODELS);
    for (int i = 0; i < count; i++)
        body = TEXT("%s%s", body, sdf_model(i));
    for (int i = 1; i < count; i++)
        if (below(3) == 0)
            body = TEXT("%s%s", body, sdf_joint(100 + i, "m0::l0", TEXT("m%d::l0", i), ""));
    unit_write("r.urdf", urdf_robot());
    return load_world(TEXT(SDF_WORLD("%s" INCLUDE("r.urdf", "")), body));
}

TEST(random_worlds_come_back_as_they_were)
{
    unit_write("t.obj", TETRAHEDRON);
    for (unsigned short seed = 0; seed < WORLDS && CU_get_number_of_failures() == 0; seed++) {
        memcpy(chance, (unsigned short[]){0x330e, seed, 0}, sizeof chance);
        printf("seed %d\n", seed);
        struct model_file file = random_world();
        file.models[file.model_count - 1].base = (enum base)below(3);
        for (size_t i = 0; i < file.model_count; i++) {
            model_mend_inertia(&file.models[i], &report);
            stir(&file.models[i]);
        }
        struct world world = {
            .step_size = 0.001, .model_count = file.model_count, .models = file.models};
        world_match_twins(&world);
        save_and_load(&world, NULL);
    }
}
