/* A world's wind, atmosphere and magnetic field, and the plugins that make or use the wind. */
#include <string.h>

#include "kernel/formats/sdf/sdf.h"

/* SDF's default, which Gazebo writes into every world, often with two digits. */
static bool is_stock_field(struct vec3 field)
{
    return vec3_norm(vec3_sub(field, (struct vec3){5.5645e-6, 22.8758e-6, -42.3884e-6})) < 1e-6;
}

static const struct xml *find_plugin(const struct xml *world, const char *file)
{
    const struct xml *plugin = xml_child(world, "plugin");
    for (const char *given; plugin; plugin = xml_next(plugin))
        if ((given = xml_attribute(plugin, "filename")) && strstr(given, file))
            break;
    return plugin;
}

/* A file's vectors are in the world's axes. */
static int set_key(struct sdf *sdf, const struct air_key *key, double *values, struct place place,
                   struct model_file *file)
{
    if (key->count == 3 && fabs(file->origin[3]) > 0)
        vec3_store(values, quat_rotate(world_to_enu((struct geodetic){.heading = file->origin[3]}),
                                       vec3_load(values)));
    return air_set(&file->air, key, values, place, sdf->report);
}

static int read_keys(struct sdf *sdf, const struct xml *world, struct model_file *file)
{
    for (const struct air_key *key = AIR_KEYS; key->path; key++) {
        bool is_field = key->offset == offsetof(struct air, magnetic_field);
        const struct xml *tag = xml_child(world, key->tag);
        tag = tag || !is_field ? tag : xml_child(world, "physics/magnetic_field");
        double values[3];
        if (!tag || !*tag->text)
            continue;
        if (xml_numbers(tag, NULL, values, key->count, sdf->report) < 0)
            return -1;
        file->has_stock_field |=
            is_field && !sdf->is_saved_world && is_stock_field(vec3_load(values));
        if (set_key(sdf, key, values, tag->place, file) < 0)
            return -1;
    }
    return 0;
}

static int read_px4_wind(struct sdf *sdf, const struct xml *plugin, struct model_file *file)
{
    static const char *const vectors[][4] = {
        {"wind", "windVelocityMean", "windVelocityMax", "windDirectionMean"},
        {"wind/gust", "windGustVelocityMean", "windGustVelocityMax", "windGustDirectionMean"}};
    double start = 10, duration = 0;
    if (sdf_amount(sdf, plugin, "windGustStart", &start) < 0 ||
        sdf_amount(sdf, plugin, "windGustDuration", &duration) < 0)
        return -1;
    for (size_t i = 0; i < (duration > 0 ? 2 : 1); i++) {
        double speed = 0, most = INFINITY, way[3] = {1, 0, 0};
        if (sdf_number(sdf, plugin, vectors[i][1], &speed) < 0 ||
            sdf_amount(sdf, plugin, vectors[i][2], &most) < 0 ||
            sdf_numbers(sdf, plugin, vectors[i][3], way, 3) < 0)
            return -1;
        vec3_store(way, vec3_scale(vec3_unit_or(vec3_load(way), (struct vec3){0}),
                                   fmin(fabs(speed), most)));
        if (set_key(sdf, air_key_named(vectors[i][0]), way, plugin->place, file) < 0)
            return -1;
    }
    if (duration == 0)
        return 0;
    return set_key(sdf, air_key_named("wind/gust_start"), &start, plugin->place, file) < 0
               ? -1
               : set_key(sdf, air_key_named("wind/gust_duration"), &duration, plugin->place, file);
}

/* Each link that asks for it gets a linear drag of its mass times the plugin's factor. */
static int read_wind_effects(struct sdf *sdf, const struct xml *plugin)
{
    struct arena *arena = sdf->loader->arena;
    const struct xml *given = xml_child(plugin, "force_approximation_scaling_factor");
    double factor = 1;
    if (!xml_first(given) && xml_amount(given, NULL, &factor, sdf->report) < 0)
        return -1;
    for (size_t i = 0; i < sdf->frame_count; i++) {
        const struct frame *link = sdf->frames[i];
        struct model *model = link->kind == FRAME_LINK ? sdf_model_of(sdf, link) : NULL;
        bool enabled = false;
        if (model && (sdf_switch(sdf, link->owner->element, "enable_wind", &enabled) < 0 ||
                      sdf_switch(sdf, link->element, "enable_wind", &enabled) < 0))
            return -1;
        if (!enabled || model->held)
            continue;
        struct device_description *drag = ARENA_APPEND(arena, model->devices, model->device_count);
        *drag =
            (struct device_description){"drag",        arena_format(arena, "%s_drag", link->label),
                                        plugin->place, link->index,
                                        NONE,          .pose = POSE_IDENTITY};
        double linear = factor * model->links[link->index].mass;
        description_set(drag, "linear", (struct numbers){&linear, 1}, plugin->place, arena);
    }
    return 0;
}

int sdf_read_air(struct sdf *sdf, struct model_file *file)
{
    const struct xml *world = sdf->loader->old_defaults ? NULL : sdf->world->element;
    const struct xml *wind = find_plugin(world, PX4_WIND_PLUGIN);
    const struct xml *effects = find_plugin(world, WIND_EFFECTS_PLUGIN);
    if (read_keys(sdf, world, file) < 0 || (wind && read_px4_wind(sdf, wind, file) < 0))
        return -1;
    return effects ? read_wind_effects(sdf, effects) : 0;
}
