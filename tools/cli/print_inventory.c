/* What a scene was found to hold, from the segment's directory. */
#include <math.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"
#include "tools/cli/print.h"
#include "tools/cli/table.h"

enum { INDENT = 2, LINE_WIDTH = 80 };

static void add_range(struct table *table, const yoke_element_info *element)
{
    if (isfinite(element->lower) || isfinite(element->upper))
        table_cell(table, "%.6g to %.6g %s", element->lower, element->upper, element->unit);
    else
        table_cell(table, "unlimited %s", element->unit);
}

/* Prints the table, unless it has only its heading. */
static void print_filled(FILE *out, const struct table *table)
{
    if (table->row_count < 2)
        return;
    putc('\n', out);
    table_print(table, out);
}

static void print_links(FILE *out, const yoke_client *client, const yoke_object_info *object)
{
    char line[4 * LINE_WIDTH] = "  links:";
    for (size_t i = 0; i < object->link_count; i++) {
        const char *name = yoke_link_at(client, object->first_link + i)->name;
        if (i > 0 && strlen(line) + 1 + strlen(name) >= LINE_WIDTH) {
            print_line(out, "%s", line);
            text_copy(line, sizeof line, "        ");
        }
        text_append(line, sizeof line, " %s%s", name, i + 1 < object->link_count ? "," : "");
    }
    print_line(out, "%s", line);
}

/* A joint may lack a link, as one that closed a loop does after it has broken. */
static const char *link_name(const yoke_client *client, size_t index)
{
    return yoke_link_at(client, index) ? yoke_link_at(client, index)->name : "-";
}

static void print_joints(FILE *out, yoke_client *client, const yoke_object_info *object,
                         struct arena *scratch)
{
    yoke_signal position;
    bool has_axes = false; /* asked first, since a search that fails is slow */
    for (size_t i = 0; i < object->joint_count; i++)
        has_axes |= yoke_joint_at(client, object->first_joint + i)->axis_count > 0;
    has_axes =
        has_axes && yoke_find(client, arena_format(scratch, "%s/joints/position", object->name),
                              &position) == YOKE_OK;
    struct table table = {.arena = scratch, .alignment = "l", .indent = INDENT};
    table_row(&table, "joint", "type", "parent", "child", "range", NULL);
    for (size_t i = 0; i < object->joint_count; i++) {
        const yoke_joint_info *joint = yoke_joint_at(client, object->first_joint + i);
        table_row(&table, joint->name, joint->type, link_name(client, joint->parent_link),
                  link_name(client, joint->child_link), NULL);
        if (has_axes && joint->axis_count == 1 && joint->first_axis < yoke_size(client, position))
            add_range(&table, yoke_element_at(client, position, joint->first_axis));
    }
    print_filled(out, &table);
}

static void print_devices(FILE *out, const yoke_client *client, size_t object, bool sensors,
                          struct arena *scratch)
{
    struct table table = {.arena = scratch, .alignment = "l", .indent = INDENT};
    table_row(&table, sensors ? "sensor" : "device", "type", "link", "quantities", NULL);
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = (sensors ? yoke_sensor_at : yoke_device_at)(client, i)); i++) {
        if (sensor->object != object)
            continue;
        struct words quantities = {0};
        for (size_t s = 0; s < sensor->signal_count; s++)
            words_add(scratch, &quantities,
                      basename(yoke_signal_at(client, sensor->first_signal + s)->path));
        const yoke_optics_info *optics = sensor->optics;
        if (optics)
            words_add(scratch, &quantities,
                      arena_format(scratch, "%zu x %zu every %s s", optics->width, optics->height,
                                   NUMBER(optics->period)));
        table_row(&table, sensor->name, sensor->type, yoke_link_at(client, sensor->link)->name,
                  words_join(scratch, quantities.items, quantities.count), NULL);
    }
    print_filled(out, &table);
}

static void print_group(FILE *out, const yoke_client *client, const yoke_group_info *group,
                        struct arena *scratch)
{
    struct table table = {.arena = scratch, .alignment = "rl", .indent = INDENT};
    bool is_channel = false;
    for (size_t i = 0; i < group->count; i++) {
        const yoke_element_info *element =
            yoke_element_at(client, group->control, group->elements[i]);
        is_channel = element->mode == YOKE_CHANNEL;
        table_row(&table, arena_format(scratch, "%zu", i), element->label, NULL);
        if (!is_channel)
            table_cell(&table, "%s", yoke_control_mode_name(element->mode));
        if (!is_channel && element->mode != YOKE_EVENT)
            add_range(&table, element);
    }
    putc('\n', out);
    print_line(out, "%s %s%s", is_channel ? "channel" : "controls", group->name,
               group->required ? " (time waits for this claim)" : "");
    table_print(&table, out);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void print_inventory(FILE *out, yoke_client *client, struct arena *scratch)
{
    const yoke_world_info *world = yoke_world(client);
    print_line(out, "%s: %s, %s, steps of %s s", world->file, world->engine,
               yoke_clock_mode_name(world->mode), NUMBER(world->step_size));
    const yoke_object_info *object;
    for (size_t i = 0; (object = yoke_object_at(client, i)); i++) {
        putc('\n', out);
        print_line(out, "object %s: %.6g kg, %zu link%s, %zu joint%s, %s base", object->name,
                   object->mass, object->link_count, plural(object->link_count),
                   object->joint_count, plural(object->joint_count), object->base);
        print_links(out, client, object);
        print_joints(out, client, object, scratch);
        print_devices(out, client, i, true, scratch);
        print_devices(out, client, i, false, scratch);
    }
    for (size_t i = 0; yoke_group_at(client, i); i++)
        print_group(out, client, yoke_group_at(client, i), scratch);
}
