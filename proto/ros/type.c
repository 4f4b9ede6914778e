/* Lookups in the tables of types: names, fields, the definition text and the hashed description. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/ros/control_messages.h"

const struct ros_kind_info ros_kinds[] = {
    [ROS_BOOL] = {"bool", sizeof(bool), 0, 1, 0, 15},
    [ROS_INT8] = {"int8", 1, INT8_MIN, INT8_MAX, 72, 2},
    [ROS_UINT8] = {"uint8", 1, 0, UINT8_MAX, 0, 3},
    [ROS_BYTE] = {"byte", 1, 0, UINT8_MAX, 0, 16},
    [ROS_UINT16] = {"uint16", 2, 0, UINT16_MAX, 69, 5},
    [ROS_INT32] = {"int32", 4, INT32_MIN, INT32_MAX, 78, 6},
    [ROS_UINT32] = {"uint32", 4, 0, UINT32_MAX, 70, 7},
    [ROS_INT64] = {"int64", 8, -0x1p53, 0x1p53, 79, 8},
    [ROS_UINT64] = {"uint64", 8, 0, 0x1p53, 71, 9},
    [ROS_FLOAT32] = {"float32", 4, 0, 0, 85, 10},
    [ROS_FLOAT64] = {"float64", 8, 0, 0, 86, 11},
    [ROS_STRING] = {"string", sizeof(const char *), 0, 0, 0, 17},
    [ROS_MESSAGE] = {.type_id = 1},
};

char *ros_type_name(char name[ROS_NAME_BYTES], const struct ros_type *type,
                    enum ros_version version)
{
    if (version == ROS_2)
        snprintf(name, ROS_NAME_BYTES, "%s/%s/%s", type->package,
                 type->folder ? type->folder : "msg", type->name);
    else
        snprintf(name, ROS_NAME_BYTES, "%s/%s", type->package, type->name);
    return name;
}

const struct ros_type *ros_type_find(const char *name)
{
    for (const struct ros_type *const *type = ros_types; *type; type++)
        if (!strcmp(name, ROS_TYPE_NAME(*type, ROS_1)) ||
            !strcmp(name, ROS_TYPE_NAME(*type, ROS_2)))
            return *type;
    return NULL;
}

static bool is_built_in(const struct ros_type *type, enum ros_version version)
{
    return (type == &ros_time_type || type == &ros_duration_type) && version == ROS_1;
}

static size_t add_to_closure(const struct ros_type *type, enum ros_version version,
                             const struct ros_type **types, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (types[i] == type)
            return count;
    types[count++] = type;
    for (const struct ros_field *field = type->fields; field->name; field++)
        if (field->type && !is_built_in(field->type, version) && count < ROS_MAX_CLOSURE)
            count = add_to_closure(field->type, version, types, count);
    return count;
}

size_t ros_type_closure(const struct ros_type *type, enum ros_version version,
                        const struct ros_type *types[ROS_MAX_CLOSURE])
{
    return add_to_closure(type, version, types, 0);
}

char *ros_field_type(char name[ROS_NAME_BYTES], const struct ros_field *field,
                     enum ros_version version)
{
    if (field->type && !is_built_in(field->type, version))
        return ros_type_name(name, field->type, ROS_1); /* ROS 2 leaves out "msg" here too */
    const char *built_in = field->type == &ros_time_type ? "time" : "duration";
    snprintf(name, ROS_NAME_BYTES, "%s", field->type ? built_in : ros_kinds[field->kind].name);
    return name;
}

bool ros_is_empty(const struct ros_type *type)
{
    const struct ros_field *field = type->fields;
    while (field->name && !ros_field_name(field, ROS_2))
        field++;
    return !field->name;
}

void *ros_message_new(const struct ros_type *type, struct arena *arena)
{
    return type->defaults ? arena_copy(arena, type->defaults, 1, type->size)
                          : arena_alloc(arena, 1, type->size);
}

double ros_number(enum ros_kind kind, const void *item)
{
    if (kind == ROS_FLOAT64 || kind == ROS_FLOAT32)
        return kind == ROS_FLOAT64 ? *(const double *)item : *(const float *)item;
    if (kind == ROS_INT32 || kind == ROS_INT8)
        return kind == ROS_INT32 ? *(const int32_t *)item : *(const int8_t *)item;
    if (kind == ROS_INT64)
        return (double)*(const int64_t *)item;
    uint64_t whole = 0;
    memcpy(&whole, item, ros_kinds[kind].size); /* little-endian */
    return (double)whole;
}

static void print_fields(FILE *out, const struct ros_type *type, enum ros_version version)
{
    fputs(type->constants ? type->constants : "", out);
    for (const struct ros_field *field = type->fields; field->name; field++) {
        const char *name = ros_field_name(field, version);
        const char *item = ros_field_type((char[ROS_NAME_BYTES]){0}, field, version);
        if (name && field->length > 0)
            fprintf(out, "%s[%d] %s\n", item, field->length, name);
        else if (name && field->length && field->bound && version == ROS_2)
            fprintf(out, "%s[<=%d] %s\n", item, field->bound, name);
        else if (name)
            fprintf(out, "%s%s %s\n", item, field->length ? "[]" : "", name);
    }
}

const char *ros_definition(struct ros_buffer *text, const struct ros_type *type,
                           enum ros_version version)
{
    static const char half_rule[] = "========================================";
    const struct ros_type *types[ROS_MAX_CLOSURE];
    FILE *out = ros_buffer_json(text)->out;
    text->size = 0;
    for (size_t i = 0, count = ros_type_closure(type, version, types); i < count; i++) {
        if (i)
            fprintf(out, "%s%s\nMSG: %s\n", half_rule, half_rule, ROS_TYPE_NAME(types[i], ROS_1));
        print_fields(out, types[i], version);
    }
    ros_buffer_flush(text);
    return ros_buffer_text(text);
}

static void describe_field(FILE *out, const struct ros_field *field)
{
    enum { BOUNDED_STRING = 21, ARRAY = 48, BOUNDED_SEQUENCE = 96, SEQUENCE = 144 };
    unsigned id = ros_kinds[field->kind].type_id;
    if (field->length)
        id += field->length > 0 ? ARRAY : field->bound ? BOUNDED_SEQUENCE : SEQUENCE;
    else if (field->bound)
        id = BOUNDED_STRING;
    fprintf(out,
            "{\"name\": \"%s\", \"type\": {\"type_id\": %u, \"capacity\": %d, "
            "\"string_capacity\": %d, \"nested_type_name\": \"%s\"}}",
            field->name, id, field->length == ROS_SEQUENCE ? field->bound : field->length,
            field->length ? 0 : field->bound, field->type ? ROS_TYPE_NAME(field->type, ROS_2) : "");
}

static void describe_type(FILE *out, const struct ros_type *type)
{
    fprintf(out, "{\"type_name\": \"%s\", \"fields\": [", ROS_TYPE_NAME(type, ROS_2));
    if (ros_is_empty(type))
        describe_field(
            out, &(struct ros_field){"structure_needs_at_least_one_member", .kind = ROS_UINT8});
    size_t count = 0;
    for (const struct ros_field *field = type->fields; field->name; field++) {
        if (ros_field_name(field, ROS_2)) {
            fputs(count++ ? ", " : "", out);
            describe_field(out, field);
        }
    }
    fputs("]}", out);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(ROS_TYPE_NAME(*(const struct ros_type *const *)a, ROS_2),
                  ROS_TYPE_NAME(*(const struct ros_type *const *)b, ROS_2));
}

/* Every space counts, so this does not go through the JSON writer. */
const char *ros_type_description(struct ros_buffer *text, const struct ros_type *type)
{
    const struct ros_type *types[ROS_MAX_CLOSURE];
    size_t count = ros_type_closure(type, ROS_2, types);
    qsort(types + 1, count - 1, sizeof(const struct ros_type *), compare_names);
    FILE *out = ros_buffer_json(text)->out;
    text->size = 0;
    fputs("{\"type_description\": ", out);
    describe_type(out, type);
    fputs(", \"referenced_type_descriptions\": [", out);
    for (size_t i = 1; i < count; i++) {
        fputs(i > 1 ? ", " : "", out);
        describe_type(out, types[i]);
    }
    fputs("]}", out);
    ros_buffer_flush(text);
    return ros_buffer_text(text);
}
