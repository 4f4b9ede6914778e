/* An object's `drive`: which one it gets, and the motors that this needs. */
#include "kernel/devices/actuators/wheel_drive.h"
#include "kernel/scene/readers.h"

static const struct device_description *file_drive_of(const struct model *model)
{
    for (size_t i = 0; i < model->device_count; i++)
        if (is_wheel_drive(device_type_named(model->devices[i].type)))
            return &model->devices[i];
    return NULL;
}

bool file_moves_base(const struct model *model)
{
    return file_drive_of(model) && !strcmp(file_drive_of(model)->type, "holonomic");
}

static bool is_robot(const struct entry *object)
{
    bool on = false;
    if (entry_find(object, "robot"))
        parse_switch(entry_find(object, "robot")->value->text, &on);
    return on;
}

static bool takes_a_file_velocity(const struct entry *controls, const struct model *model)
{
    for (const struct axis *axis = model->axes; axis < model->axes + model->axis_count; axis++)
        if (axis->drive && axis->drive->mode == YOKE_VELOCITY && takes_file_drive(controls, axis))
            return true;
    return false;
}

static bool lists_a_drive(const struct entry *devices)
{
    for (size_t i = 0; devices && devices->value->kind == NODE_MAP && i < devices->value->count;
         i++) {
        const struct entry *type = entry_find(&devices->value->entries[i], "type");
        if (type && is_wheel_drive(device_type_named(type->value->text)))
            return true;
    }
    return false;
}

/* A file's drive would change the controls of its wheels, so the scene has to ask for it. */
int list_drive(struct loader *loader, const struct entry *object, struct model *model,
               const struct entry **devices)
{
    static const struct node unwanted = {NODE_SCALAR, .text = "false"};
    const struct entry *given = entry_find(object, "drive");
    if (*devices && expect_map(loader, *devices) < 0)
        return -1;
    if (given && (lists_a_drive(*devices) || entry_find(*devices, "drive")))
        return report_error(loader->report, given->place,
                            "'%s' also has a drive under 'devices'; keep one of them", model->name);
    bool wanted = given || takes_a_file_velocity(entry_find(object, "controls"), model) ||
                  (is_robot(object) && file_moves_base(model));
    if (given)
        parse_switch(given->value->text, &wanted);
    wanted &= !entry_find(given, "type") && !lists_a_drive(*devices);
    if (wanted && model->controllers && !file_drive_of(model))
        describe_controller_drive(loader, model);
    const struct device_description *own = file_drive_of(model);
    const char *name = own ? make_name(own->name, own->type, loader->arena) : "drive";
    bool is_saved = own && own->rank && !lists_a_drive(*devices);
    if (!given && (!own || wanted || is_saved || entry_find(*devices, name)))
        return 0;
    struct node map = {NODE_MAP, .text = ""};
    for (size_t i = 0; *devices && i < (*devices)->value->count; i++)
        *ARENA_APPEND(loader->arena, map.entries, map.count) = (*devices)->value->entries[i];
    struct entry drive = {name, given ? given->place : model->place,
                          given ? given->value : &unwanted};
    *ARENA_APPEND(loader->arena, map.entries, map.count) = drive;
    struct entry all = {"devices", drive.place, ARENA_COPY(loader->arena, &map, 1)};
    *devices = ARENA_COPY(loader->arena, &all, 1);
    return 0;
}

static int connect_joint(struct loader *loader, const struct object_ref *target,
                         const struct device *device, size_t axis)
{
    struct motor *motor = &target->object->motors[axis];
    yoke_control_mode mode = device->type->axis_control(device, axis)->mode;
    bool is_taken = motor->control != NONE && target->object->controls[motor->control].mode != mode;
    if (is_taken || motor->mode == YOKE_PRESCRIBED)
        return report_error(loader->report, device->place,
                            "the drive sets the %s of '%s', which is controlled in another mode; "
                            "give it that one or 'model', or write 'drive: false'",
                            yoke_control_mode_name(mode), target->model->axes[axis].name);
    motor->mode = mode;
    return 0;
}

int connect_drive(struct loader *loader, const struct object_ref *target)
{
    const struct object *object = target->object;
    const struct device *first = NULL;
    for (const struct device *d = object->devices; d < object->devices + object->device_count;
         d++) {
        if (!is_wheel_drive(d->type))
            continue;
        if (first)
            return report_error(loader->report, d->place, "'%s' has two drives; take one out",
                                target->model->name);
        first = d;
        const struct wheel_drive *drive = d->parameters;
        for (size_t i = 0; i < drive->joint_count; i++)
            if (connect_joint(loader, target, d, drive->joints[i].axis) < 0)
                return -1;
        wheel_drive_fit_rollers(d, target->model);
        wheel_drive_warn_of_casters(d, target->model, loader->arena, loader->report);
    }
    return 0;
}
