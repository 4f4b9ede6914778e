/* The values that many of Gazebo's tags have: numbers, choices, poses, noises and stock colours. */
#include <string.h>

#include "kernel/formats/common/tree.h"
#include "kernel/formats/gazebo/readers.h"
#include "shm/base/text.h"

const char GAZEBO_LIGHTING[] =
    "light scene projector cast_shadows anti_aliasing shader lighting specular shininess emissive "
    "render_order double_sided roughness roughness_map metalness metalness_map glossiness "
    "glossiness_map specular_map environment_map ambient_occlusion_map normal_map emissive_map "
    "light_map normal";

void reading_set(const struct reading *reading, const char *key, const double *values, size_t count)
{
    description_set(reading->device, key, (struct numbers){values, count}, reading->element->place,
                    reading->loader->arena);
}

void reading_set_joints(const struct reading *reading, const char *key, const struct xml *parent,
                        const char *tags)
{
    double *axes = NULL;
    size_t count = 0;
    for (const struct xml *tag = xml_first(parent); tag; tag = tag->next) {
        if (!schema_lists(tags, tag->name))
            continue;
        struct model_part part = reading->holder->find(reading->holder, tag->text, true);
        if (part.model && part.model == reading->part.model &&
            part.model->joints[part.joint].axis_count == 1)
            *ARENA_APPEND(reading->loader->arena, axes, count) =
                (double)part.model->joints[part.joint].first_axis;
    }
    reading_set(reading, key, axes, count);
}

static const struct xml *filled_child(const struct xml *parent, const char *path)
{
    const struct xml *child = xml_child(parent, path);
    return child && *child->text ? child : NULL;
}

int reading_numbers(const struct reading *reading, const struct xml *parent, const char *path,
                    double *values, size_t count)
{
    return xml_numbers(filled_child(parent, path), NULL, values, count, reading->report);
}

int reading_switch(const struct reading *reading, const struct xml *parent, const char *path,
                   bool *value)
{
    return xml_bool(filled_child(parent, path), NULL, value, reading->report);
}

int reading_choice(const struct reading *reading, const char *path, const char *const *words)
{
    const struct xml *child = filled_child(reading->block, path);
    if (!child)
        return 0;
    struct hint hint = {.wrong = child->text};
    for (int i = 0; words[i]; i++) {
        if (!strcasecmp(words[i], child->text))
            return i;
        hint_offer(&hint, words[i]);
    }
    return report_error(reading->report, child->place, "<%s> is '%.100s'; %s", child->name,
                        child->text, hint_text(&hint));
}

const struct xml *child_among(const struct xml *parent, const char *names)
{
    const struct xml *child = names ? xml_first(parent) : NULL;
    while (child && !schema_lists(names, child->name))
        child = child->next;
    return child;
}

const char *text_among(const struct xml *parent, const char *names, const char *otherwise)
{
    const struct xml *child = child_among(parent, names);
    return child && *child->text ? child->text : otherwise;
}

enum { DRIFT, DRIFT_TIME };

static const struct {
    const char *tag, *key;
    bool is_signed;
} NOISE_TERMS[] = {
    [DRIFT] = {"dynamic_bias_stddev", "drift", false},
    [DRIFT_TIME] = {"dynamic_bias_correlation_time", "drift_time", false},
    {"stddev", "noise", false},
    {"mean", "bias", true},
    {"bias_stddev", "bias_spread", false},
    {"bias_mean", "bias_magnitude", true},
    {"precision", "resolution", false},
};

int read_noise(const struct reading *reading, const char *quantity, const struct xml *const *noises,
               size_t count)
{
    double terms[COUNT_OF(NOISE_TERMS)][3] = {0};
    for (size_t i = 0; i < count; i++) {
        if (xml_attribute_is(noises[i], "type", "none") ||
            !strcmp(xml_text(noises[i], "type", ""), "none"))
            continue;
        for (size_t t = 0; t < COUNT_OF(NOISE_TERMS); t++) {
            const struct xml *tag = filled_child(noises[i], NOISE_TERMS[t].tag);
            if ((NOISE_TERMS[t].is_signed
                     ? xml_numbers(tag, NULL, &terms[t][i], 1, reading->report)
                     : xml_amount(tag, NULL, &terms[t][i], reading->report)) < 0)
                return -1;
        }
        if (terms[DRIFT][i] == 0 || terms[DRIFT_TIME][i] == 0) /* Gazebo's drift needs both */
            terms[DRIFT][i] = terms[DRIFT_TIME][i] = 0;
    }
    for (size_t t = 0; t < COUNT_OF(NOISE_TERMS); t++) {
        const double *term = terms[t];
        bool differ = count == 3 && (term[1] != term[0] || term[2] != term[0]);
        if (differ || term[0] != 0)
            reading_set(reading,
                        arena_format(reading->loader->arena, "%s.%s", NOISE_TERMS[t].key, quantity),
                        term, differ ? 3 : 1);
    }
    return 0;
}

int gazebo_read_pose(struct loader *loader, const struct xml *element, struct pose *pose)
{
    *pose = POSE_IDENTITY;
    if (!element)
        return 0;
    const char *format = xml_attribute(element, "rotation_format");
    bool quaternion = format && !strcmp(format, "quat_xyzw"), degrees = false;
    double v[7] = {0, 0, 0, 0, 0, 0, 1};
    if (format && !quaternion && strcmp(format, "euler_rpy") != 0)
        return report_error(loader->report, element->place,
                            "<%s> rotation_format is '%.100s'; expected euler_rpy or quat_xyzw",
                            element->name, format);
    if (xml_bool(element, "degrees", &degrees, loader->report) < 0 ||
        (*element->text && xml_numbers(element, NULL, v, quaternion ? 7 : 6, loader->report) < 0))
        return -1;
    struct quat rotation = {v[6], v[3], v[4], v[5]};
    if (quaternion && (degrees || quat_norm(rotation) < 1e-9))
        return report_error(loader->report, element->place,
                            "this quaternion is zero or in degrees; give x y z w of length 1");
    if (!quaternion && !degrees)
        warn_of_degrees(loader, element, v + 3, 3);
    struct vec3 rpy = vec3_scale(vec3_load(v + 3), degrees ? M_PI / 180 : 1);
    *pose = (struct pose){vec3_load(v), quaternion ? quat_normalize(rotation) : quat_from_rpy(rpy)};
    return 0;
}

/* Gazebo's built-in materials, matched as a prefix of the name after "Gazebo/". Those that are
 * textures in Gazebo have about their mean colour here. */
static const struct {
    const char *name;
    float color[3];
} BUILT_IN_COLORS[] = {
    {"Black", {0, 0, 0}},
    {"FlatBlack", {0.1F, 0.1F, 0.1F}},
    {"White", {1, 1, 1}},
    {"DarkGr", {0.175F, 0.175F, 0.175F}},
    {"Red", {1, 0, 0}},
    {"Green", {0, 1, 0}},
    {"Blue", {0, 0, 1}},
    {"SkyBlue", {0.13F, 0.44F, 0.7F}},
    {"Yellow", {1, 1, 0}},
    {"ZincYellow", {0.97F, 0.95F, 0.21F}},
    {"DarkYellow", {0.7F, 0.7F, 0}},
    {"Purple", {1, 0, 1}},
    {"Turquoise", {0, 1, 1}},
    {"Orange", {1, 0.51F, 0.05F}},
    {"DarkOrange", {0.6F, 0.3F, 0}},
    {"Indigo", {0.33F, 0, 0.5F}},
    {"Gold", {0.8F, 0.65F, 0.12F}},
    {"Wood", {0.65F, 0.48F, 0.3F}},
    {"Bricks", {0.6F, 0.3F, 0.22F}},
    {"Grass", {0.3F, 0.45F, 0.18F}},
    {"Road", {0.3F, 0.3F, 0.3F}},
    {"Gr", {0.7F, 0.7F, 0.7F}},
};

bool gazebo_stock_color(const char *name, float color[4])
{
    static const char prefix[] = "Gazebo/";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    name += strlen(prefix);
    for (size_t i = 0; i < COUNT_OF(BUILT_IN_COLORS); i++) {
        if (strncmp(name, BUILT_IN_COLORS[i].name, strlen(BUILT_IN_COLORS[i].name)) != 0)
            continue;
        memcpy(color, BUILT_IN_COLORS[i].color, sizeof BUILT_IN_COLORS[i].color);
        color[3] = strstr(name, "Transparent") ? 0.5F : 1;
        return true;
    }
    return false;
}
