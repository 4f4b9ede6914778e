/* What a scene needs for an autopilot to fly its vehicles: a place on Earth, a free base, the
 * file's own drives, and flight sensors. It gets each only where neither it nor the model's file
 * has its own. */
#include <string.h>

#include "kernel/formats/common/schema.h"
#include "kernel/scene/readers.h"

/* A sensor that an autopilot needs, and the keys that it gets unless it has them. */
struct flight_sensor {
    const char *type;
    struct {
        const char *key;
        double value;
    } settings[3];
};

/* PX4 takes a sensor that has no noise for one that is stuck. These are about the noises of a small
 * flight controller's parts. */
static const struct flight_sensor PX4_SENSORS[] = {
    {"imu", {{"noise.acceleration", 0.007}, {"noise.angular_velocity", 0.0009}}},
    {"barometer", {{"rate", 50}, {"noise.pressure", 1}}},
    {"magnetometer", {{"rate", 50}, {"noise.field", 3e-7}}},
    {"airspeed", {{"rate", 50}, {"noise.pressure", 0.5}}},
    {"gps", {{"rate", 10}, {"velocity", 1}}},
    {0},
};

/* ArduPilot adds noise itself, and makes its own compass, barometer and GPS from the true pose. */
static const struct flight_sensor ARDUPILOT_SENSORS[] = {
    {.type = "imu"}, {.type = "airspeed"}, {0}};

/* Each origin is the one at which that autopilot's own simulations start. */
static const struct autopilot {
    const char *name;
    double step_size; /* for a bare model */
    struct geodetic origin;
    const struct flight_sensor *sensors;
    double least_gyro_noise; /* in rad/s */
} AUTOPILOTS[] = {
    {"px4", 0.004, {47.397742, 8.545594, 488, 0}, PX4_SENSORS, 0.0008},
    {"ardupilot", 0.001, {-35.363261, 149.16523, 584, 0}, ARDUPILOT_SENSORS, 0},
};

/* An autopilot that the scene or the command line asks for. */
struct autopilot_use {
    const struct autopilot *autopilot;
    const struct entry *objects; /* that its adapter lists, or NULL */
};

int choose_autopilots(struct loader *loader, const char *flag, const struct entry *adapters,
                      struct scene *scene)
{
    bool is_known = !flag;
    for (const struct autopilot *each = AUTOPILOTS; each < AUTOPILOTS + COUNT_OF(AUTOPILOTS);
         each++) {
        const struct entry *entry = entry_find(adapters, each->name);
        bool is_flagged = flag && !strcmp(flag, each->name), wanted = entry;
        if (entry)
            parse_switch(entry->value->text, &wanted);
        is_known |= is_flagged;
        if (wanted || is_flagged)
            *ARENA_APPEND(loader->arena, scene->autopilots, scene->autopilot_count) =
                (struct autopilot_use){each, entry_find(entry, "objects")};
    }
    if (!is_known)
        return report_error(loader->report, NOWHERE,
                            "--autopilot is '%.80s'; expected px4 or ardupilot", flag);
    if (scene->autopilot_count && !scene->has_origin)
        scene->origin = scene->autopilots->autopilot->origin, scene->has_origin = true;
    return 0;
}

double autopilot_step_size(const struct scene *scene)
{
    return scene->autopilots->autopilot->step_size;
}

/* Whether one of the devices or sensors that a scene writes has one of these types. */
static bool lists_type(const struct entry *map, const char *types)
{
    for (size_t i = 0; map && map->value->kind == NODE_MAP && i < map->value->count; i++) {
        const struct entry *type = entry_find(&map->value->entries[i], "type");
        if (type && schema_lists(types, type->value->text))
            return true;
    }
    return false;
}

static bool file_has_type(const struct model *model, const char *types)
{
    for (size_t i = 0; i < model->device_count; i++)
        if (schema_lists(types, model->devices[i].type))
            return true;
    return false;
}

static bool can_fly(const struct entry *entry, const struct model *model)
{
    static const char rotors[] = "rotor propeller";
    for (size_t i = 0; i < model->axis_count; i++)
        if (model->axes[i].wiring)
            return true;
    return entry_find(entry, "rotors") || lists_type(entry_find(entry, "devices"), rotors) ||
           file_has_type(model, rotors);
}

static bool names_object(const struct entry *objects, const char *name)
{
    for (size_t i = 0; objects->value->kind == NODE_LIST && i < objects->value->count; i++)
        if (!strcmp(objects->value->entries[i].value->text, name))
            return true;
    return !strcmp(objects->value->text, name);
}

/* The one that flies this object, or NULL. The adapters choose their vehicles by the same rule. */
static const struct autopilot *autopilot_of(const struct scene *scene, const struct entry *entry,
                                            const struct model *model)
{
    const struct autopilot *found = NULL;
    for (size_t i = 0; i < scene->autopilot_count; i++) {
        const struct autopilot_use *use = &scene->autopilots[i];
        if (use->objects && names_object(use->objects, model->name))
            return use->autopilot;
        if (!use->objects && !found && (scene->world.model_count == 1 || can_fly(entry, model)))
            found = use->autopilot;
    }
    return found;
}

static void add_entry(struct node *map, struct entry entry, struct arena *arena)
{
    map->entries = ARENA_WIDEN(arena, map->entries, map->count, 1);
    map->entries[map->count++] = entry;
}

/* The file's own drives. If it has none, each hinge that has limits is taken for a servo. */
static struct entry default_controls(const struct entry *object, const struct model *model,
                                     struct arena *arena)
{
    static const struct node own = {NODE_SCALAR, .text = "model"};
    static const struct node servo = {NODE_SCALAR, .text = "position"};
    struct node map = {NODE_MAP, .text = ""};
    struct place place = object->place;
    bool has_drives = entry_find(object, "events");
    for (size_t i = 0; i < model->axis_count; i++)
        has_drives |= model->axes[i].drive && model->axes[i].drive->mode;
    for (const struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++) {
        bool is_servo = !has_drives && !axis->slides && axis->upper > axis->lower &&
                        axis->upper - axis->lower < 2 * M_PI;
        if (!axis->hidden && axis->leader == NONE)
            add_entry(&map, (struct entry){axis->name, place, is_servo ? &servo : &own}, arena);
    }
    return (struct entry){"controls", place, has_drives ? &own : ARENA_COPY(arena, &map, 1)};
}

/* Over MAVLink, PX4 cuts a gyro's samples down to whole steps of 0.001 rad/s. Several of its own
 * models have so much less noise that a gyro at rest would read a constant 0, and count as failed.
 * Other objects may share the file's descriptions, so this changes copies. */
static void raise_gyro_noise(struct model *model, double least, struct arena *arena)
{
    static const char key[] = "noise.angular_velocity";
    model->devices = ARENA_COPY(arena, model->devices, model->device_count);
    for (size_t i = 0; i < model->device_count; i++) {
        struct device_description *sensor = &model->devices[i];
        struct numbers own = description_get(sensor, key);
        if (!own.count)
            continue;
        double *raised = ARENA_NEW(arena, double, own.count);
        for (size_t k = 0; k < own.count; k++)
            raised[k] = fmax(own.values[k], least);
        sensor->settings = ARENA_WIDEN(arena, sensor->settings, sensor->setting_count, 1);
        sensor->settings[sensor->setting_count++] =
            (struct device_setting){key, {raised, own.count}, sensor->place};
    }
}

const struct entry *equip_vehicle(struct loader *loader, const struct entry *entry,
                                  struct object_ref *target)
{
    struct arena *arena = loader->arena;
    struct model *model = target->model;
    if (!(target->autopilot = autopilot_of(target->scene, entry, model)))
        return entry;
    if (is_fixed_only_by_default(entry, model))
        model->base = BASE_FREE;
    raise_gyro_noise(model, target->autopilot->least_gyro_noise, arena);
    /* The sensors count as the file's, so that a scene can change them or leave them out. */
    struct site body = model_find_site(model, AUTOPILOT_SITE, NOWHERE, &(struct report){0});
    if (body.link == NONE)
        body = (struct site){NULL, model_main_link(model), POSE_IDENTITY};
    for (const struct flight_sensor *each = target->autopilot->sensors; each->type; each++) {
        if (file_has_type(model, each->type) ||
            lists_type(entry_find(entry, "sensors"), each->type))
            continue;
        model->devices = ARENA_WIDEN(arena, model->devices, model->device_count, 1);
        model->devices[model->device_count++] = (struct device_description){
            each->type, each->type, model->place, body.link, NONE, .pose = body.pose};
    }
    if (model->native || entry_find(entry, "controls"))
        return entry;
    struct node *keys = ARENA_NEW(arena, struct node, 1);
    *keys = entry ? *entry->value : (struct node){.text = ""};
    keys->kind = NODE_MAP;
    struct entry whole = {model->name, entry ? entry->place : model->place, keys};
    add_entry(keys, default_controls(&whole, model, arena), arena);
    return ARENA_COPY(arena, &whole, 1);
}

void complete_flight_sensor(const struct autopilot *autopilot, struct device_description *sensor,
                            struct arena *arena)
{
    for (const struct flight_sensor *each = autopilot->sensors; each->type; each++)
        for (size_t i = 0; !strcmp(each->type, sensor->type) && each->settings[i].key; i++)
            if (!description_get(sensor, each->settings[i].key).count)
                description_set(sensor, each->settings[i].key,
                                (struct numbers){&each->settings[i].value, 1}, sensor->place,
                                arena);
}

void await_vehicle(const struct object_ref *target, struct arena *arena)
{
    const struct object *object = target->object;
    for (size_t i = 0; target->autopilot && i < object->control_count; i++)
        if (!strcmp(object->controls[i].claim, target->model->name)) {
            words_add(arena, &target->scene->wait_for, target->model->name);
            return;
        }
}
