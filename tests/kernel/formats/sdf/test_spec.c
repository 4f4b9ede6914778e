/* Holds the reader against SDFormat's own description of the format. Each element and attribute in
 * it is put into a small world twice, with two values. That must change the world or get a warning,
 * unless it is on the list below. */
#include <fnmatch.h>
#include <glob.h>

#include "kernel/formats/sdf/write/save.h"
#include "proto/xml/xml.h"
#include "shm/base/number.h"
#include "shm/base/text.h"
#include "tests/kernel/formats/sdf_text.h"

/* What cannot change any signal, as docs/models.md lists it. Each pattern is for the end of a path.
 */
/* clang-format off */
static const char *const HARMLESS[] = {
    /* Names, topics, windows and logs. */
    "@name", "*topic", "*frame_id", "*namespace", "gui", "audio*", "meta", "visualize", "always_on",
    "enable_metrics", "camera/save", "enable_orientation", "depth_camera/output", "box_type",
    "state/@world_name", "state/*_time", "iterations", "state/light",
    /* How Gazebo's engines approximate the same physics. */
    "world/physics/@*", "real_time_*", "max_contacts", "world/physics/ode", "physics/bullet",
    "physics/dart", "world/physics/simbody", "provide_feedback", "cfm_damping",
    "implicit_spring_damper", "fudge_factor", "physics/ode/erp", "suspension/erp", "max_vel",
    "min_depth", "split_impulse*", "allow_auto_disable", "must_be_base_link", "auto_inertia_params",
    "convex_decomposition", "atmosphere/@type", "use_terrain_paging", "sampling",
    /* What only matters to something else, which gets the warning. */
    "enable_wind", "battery", "poissons_ratio",
    "collide_without_contact_bitmask", "lens/type", "scale_to_hfov", "custom_function",
    "cutoff_angle", "env_texture_size", "collision/*/texture",
    /* What follows from the rest of a state. */
    "state/*acceleration", "state/*wrench", "state/*collision", "state/*frame",
};

#define BALL TAG("geometry", TAG("sphere", TAG("radius", "1")))
#define ENDS TAG("parent", "a") TAG("child", "b")
#define BALLS "<collision name='ball'>" BALL "</collision><collision name='other'>" BALL "</collision>"
#define LINKS "<link name='a'/>|<link name='b'><pose>1 2 3 1 1 1</pose>" BALLS "</link>"
#define RANGE "<range><min>1</min><max>9</max></range>"

/* What an element needs so that its parts have an effect: attributes, children between bars, and
 * what stands beside it. The first row whose pattern fits the end of its path counts. */
static const struct context {
    const char *pattern, *attributes, *children, *beside;
} CONTEXTS[] = {
    {"world", "name='w'", "<model name='eye'><link name='a'><sensor name='s' type='camera'/></link>"
                          "<link name='b'/><joint name='j' type='revolute'>" ENDS "</joint></model>", ""},
    {"state/model", "name='eye'", "", ""},
    {"state/model/link", "name='a'", "", ""},
    {"state/model/joint", "name='j'", "", ""},
    {"model", "name='m'", LINKS, ""},
    {"include", "", "<uri>part.sdf</uri>", ""},
    {"link", "name='l'", BALLS, ""},
    {"world/frame", "name='f'", "", MODEL("n", "<pose relative_to='f'/><link name='l'/>")},
    {"model/frame", "name='f'", "", ""},
    {"joint", "name='j' type='universal'", "<parent>a</parent>|<child>b</child>", ""},
    {"gearbox_ratio", "", "", "<gearbox_reference_body>a</gearbox_reference_body>"},
    {"link/collision", "name='c'", BALL, ""},
    {"visual", "name='v'", BALL, ""},
    {"mesh", "", "<uri>part.obj</uri>", ""},
    {"submesh", "", "<name>part</name>", ""},
    {"heightmap", "", "<uri>part.png</uri>", ""},
    {"heightmap/texture", "", "<diffuse>part.png</diffuse>", ""},
    {"polyline", "", "<point>0 0</point>|<point>1 0</point>|<point>0 1</point>", ""},
    {"script", "", "<uri>part.material</uri>|<name>red</name>", ""},
    {"bounce", "", "<restitution_coefficient>0.5</restitution_coefficient>", ""},
    {"torsional", "", "<patch_radius>1</patch_radius>", ""},
    {"surface_radius", "", "", "<use_patch_radius>false</use_patch_radius>"},
    {"grav_dir_x", "", "", "<localization>GRAV_UP</localization>"},
    {"sensor", "name='s' type='imu'", "", ""},
    {"sensor/contact", "", "<collision>ball</collision>", ""},
    {"plugin", "name='p' filename='p'", "", ""},
    {"lidar", "", RANGE, ""},
    {"ray", "", RANGE, ""},
    {"range", "", "<min>1</min>|<max>9</max>", ""},
    {"scan/*al", "", "<samples>4</samples>|<min_angle>-1</min_angle>|<max_angle>1</max_angle>", ""},
    {"camera/noise", "", "", ""},
    {"lidar/noise", "", "", ""},
    {"ray/noise", "", "", ""},
    {"noise", "type='gaussian'", "<dynamic_bias_stddev>1</dynamic_bias_stddev>|"
                                 "<dynamic_bias_correlation_time>1</dynamic_bias_correlation_time>", ""},
    {"*", "", "", ""},
};
/* clang-format on */

static struct arena spec_arena;
static const char *spec_folder, *world_path;
static size_t tried;

static bool ends_in(const char *path, const char *pattern)
{
    return fnmatch(arena_format(&spec_arena, "*/%s", pattern), path, 0) == 0;
}

static const struct context *context_of(const char *path)
{
    const struct context *context = CONTEXTS;
    while (!ends_in(path, context->pattern))
        context++;
    return context;
}

/* NULL if there is none: Debian's package lacks a few of the files. */
static const struct xml *read_spec(const char *name)
{
    const struct xml *root;
    struct loader reader = {.arena = &spec_arena, .report = &report};
    const char *path = arena_format(&spec_arena, "%s/%s", spec_folder, name);
    return loader_read_xml(&reader, path, NOWHERE, &root, &spec_arena) < 0 ? NULL : root;
}

/* An element on the way down to the one that is tried. */
struct step {
    const struct step *parent;
    const char *name, *path;
};

/* The whole file around `inner`, which is the text of an element called `inner_name`. */
static const char *wrap(const struct step *step, const char *attribute, const char *inner,
                        const char *inner_name)
{
    if (!step)
        return arena_format(&spec_arena, SDF("1.11", "%s"), inner);
    const struct context *context = context_of(step->path);
    const char *attributes = context->attributes;
    if (!strcmp(step->name, "sensor") && inner_name &&
        !strstr("always_on update_rate visualize topic enable_metrics pose plugin frame_id",
                inner_name))
        attributes = arena_format(&spec_arena, "name='s' type='%s'", inner_name);
    if (!strcmp(step->name, "joint") && inner_name && strstr(inner_name, "thread_pitch"))
        attributes = "name='j' type='screw'";
    if (!strcmp(step->name, "joint") && inner_name && strstr(inner_name, "gearbox"))
        attributes = "name='j' type='gearbox'";
    char *children = arena_text(&spec_arena, context->children), body[2048] = "";
    const char *tag = arena_format(&spec_arena, "<%s>", inner_name ? inner_name : "");
    for (const char *child; (child = strsep(&children, "|"));)
        if (strncmp(child, tag, strlen(tag)) != 0 || !strcmp(tag, "<point>"))
            text_append(body, sizeof body, "%s", child);
    const char *text = arena_format(&spec_arena, "<%s %s %s>%s%s</%s>%s", step->name, attributes,
                                    attribute, body, inner, step->name, context->beside);
    return wrap(step->parent, "", text, step->name);
}

/* All that comes of a file: its error, or its warnings and the world as it would be saved. */
static const char *outcome(const char *text)
{
    struct model_file file;
    unit_write("world.sdf", text);
    start_afresh();
    if (model_file_load(&loader, world_path, NOWHERE, &file) < 0)
        return arena_format(&spec_arena, "error: %s", report.error);
    struct world world = {isnan(file.step_size) ? 0.002 : file.step_size, file.gravity,
                          .model_count = file.model_count, file.models};
    struct geodetic origin = {file.origin[0], file.origin[1], file.origin[2], file.origin[3]};
    struct saved_world saved = world_save(&world, isnan(origin.latitude) ? NULL : &origin,
                                          &file.air, 0, "files", &arena, &report);
    return arena_format(&spec_arena, "%s\n%s", warnings,
                        (const char *)saved.files[saved.file_count - 1].bytes);
}

static const char *other_value(const struct xml *described, const char *value)
{
    if (xml_attribute_is(described, "type", "bool"))
        return strchr("t1", *value) ? "false" : "true";
    if (xml_attribute_is(described, "name", "temperature_gradient"))
        return "0.005";
    if (xml_attribute_is(described, "type", "string"))
        return "other";
    bool whole = strstr(xml_attribute(described, "type"), "int") &&
                 !strstr(xml_attribute(described, "type"), "point");
    char text[256] = "";
    struct words numbers = words_split(&spec_arena, value);
    for (size_t i = 0; i < numbers.count; i++) {
        double number = strtod(numbers.items[i], NULL);
        number = fabs(number) > 1e5 ? copysign(3, number)
                 : whole            ? number + 1
                                    : fabs(number) / 2 + 0.125;
        text_append(text, sizeof text, "%s ", NUMBER(number));
    }
    return arena_text(&spec_arena, text);
}

static bool is_harmless(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(HARMLESS); i++)
        if (ends_in(path, HARMLESS[i]))
            return true;
    return false;
}

static void expect_seen(const char *path, const char *one, const char *other)
{
    bool refused = !strncmp(one, "error", 5);
    tried++;
    unit_check(!refused && strcmp(one, other) != 0,
               arena_format(&spec_arena, "%s is seen; %.200s", path, refused ? one : ""), __FILE__,
               __LINE__);
}

/* The value that its parent's context gives it, or else the default. */
static const char *usual_value(const struct xml *described, const struct step *step)
{
    const char *tag = arena_format(&spec_arena, "<%s>", step->name);
    const char *given = step->parent ? strstr(context_of(step->parent->path)->children, tag) : NULL;
    const char *value = given ? given + strlen(tag) : xml_attribute(described, "default");
    value = strcmp(step->name, "gearbox_reference_body") ? value : "a";
    return arena_format(&spec_arena, "%.*s", (int)strcspn(value, "<"), value);
}

static void try_element(const struct xml *described, const struct step *parent)
{
    if (xml_is(described, "include"))
        described = read_spec(xml_attribute(described, "filename"));
    const char *name = xml_attribute(described, "name");
    if (!name || xml_attribute(described, "ref")) /* a plugin's contents; a model in a model */
        return;
    struct step step = {parent, name,
                        arena_format(&spec_arena, "%s/%s", parent ? parent->path : "", name)};
    if (is_harmless(step.path))
        return;
    const char *value = xml_attribute(described, "type") ? usual_value(described, &step) : "";
    const char *usual = outcome(wrap(&step, "", value, NULL));
    if (strstr(usual, " not simulated") || strstr(usual, "can read nothing")) {
        tried++;
        return;
    }
    if (xml_attribute(described, "type"))
        expect_seen(step.path, usual,
                    outcome(wrap(&step, "", other_value(described, value), NULL)));
    for (const struct xml *child = described->first_child; child; child = child->next) {
        if (xml_is(child, "element") || xml_is(child, "include"))
            try_element(child, &step);
        if (!xml_is(child, "attribute"))
            continue;
        const char *attribute = xml_attribute(child, "name");
        const char *path = arena_format(&spec_arena, "%s/@%s", step.path, attribute);
        const char *turned = !strcmp(name, "pose")   ? "1 2 3 1 1 1"
                             : strcmp(name, "angle") ? value
                                                     : "1";
        const char *given = arena_format(&spec_arena, "%s='%s'", attribute,
                                         other_value(child, xml_attribute(child, "default")));
        if (!is_harmless(path))
            expect_seen(path, outcome(wrap(&step, "", turned, NULL)),
                        outcome(wrap(&step, given, turned, NULL)));
    }
}

TEST(all_of_the_spec_is_simulated_or_harmless_or_gets_a_warning)
{
    glob_t found;
    if (glob("/usr/share/sdformat*/1.9", 0, NULL, &found) != 0) {
        puts("SKIPPED: it needs the package sdformat-sdf, which Debian 13 does not have");
        return;
    }
    spec_folder = found.gl_pathv[0];
    unit_write("part.sdf", SDF("1.11", MODEL("part", BODY("p", "1 0 0 0 0 0", ""))));
    unit_write("part.obj", "o part\n" TETRAHEDRON);
    unit_write("part.material", "material red\n{\n diffuse 1 0 0\n}\n");
    unit_write_bytes("part.png", SMALL_PNG, sizeof SMALL_PNG);
    world_path = unit_write("world.sdf", "");
    try_element(read_spec("world.sdf"), NULL);
    CHECK(tried > 500);
    globfree(&found);
    arena_free(&spec_arena);
}
