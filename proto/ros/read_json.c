#include "proto/ros/read_json.h"

#include <math.h>
#include <string.h>

#include "shm/base/number.h"
#include "shm/base/text.h"

static bool starts_with(const char *text, size_t size, const char *word)
{
    return size >= strlen(word) && !memcmp(text, word, strlen(word));
}

/* How far the string that starts at text[0] goes, its quotes included. Returns 0 if it holds what
 * cJSON would let through: a NUL, at which it would end the string, or a bare control character. */
static size_t string_size(const char *text, size_t size)
{
    size_t end = 1;
    for (; end < size && text[end] != '"'; end += text[end] == '\\' ? 2 : 1)
        if ((unsigned char)text[end] < ' ' ||
            (text[end] == '\\' && starts_with(text + end, size - end, "\\u0000")))
            return 0;
    return end < size ? end + 1 : size;
}

/* Copies the text with NaN and Infinity respelt for cJSON, and limits the memory of parsing it. */
static int prepare(struct ros_buffer *out, const char *text, size_t size, struct report *report)
{
    static const struct {
        const char *written, *meant;
    } words[] = {{"NaN", "null"}, {"Infinity", "1e999"}};
    size_t values = 0, copied = 0;
    int depth = 0;
    for (size_t at = 0, length; at < size; at += length) {
        if (!(length = text[at] == '"' ? string_size(text + at, size - at) : 1))
            return report_error(report, NOWHERE,
                                "the string at byte %zu has a NUL or a bare control character; "
                                "leave out the first, and escape the others",
                                at);
        bool opens = text[at] == '[' || text[at] == '{';
        values += opens || text[at] == ',';
        depth += opens - (text[at] == ']' || text[at] == '}');
        if (values > ROS_MAX_VALUES || depth > ROS_MAX_DEPTH)
            return report_error(report, NOWHERE,
                                "the JSON is too large; it can hold %d values, %d deep",
                                ROS_MAX_VALUES, ROS_MAX_DEPTH);
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            if (at < copied || !starts_with(text + at, size - at, words[i].written))
                continue;
            ros_buffer_append(out, text + copied, at - copied);
            ros_buffer_append(out, words[i].meant, strlen(words[i].meant));
            copied = at + strlen(words[i].written);
        }
    }
    ros_buffer_append(out, text + copied, size - copied);
    *ros_buffer_extend(out, 1) = '\0';
    return 0;
}

/* Where the value of the top object's key "id" begins in this well-formed JSON, or NULL. */
static const char *find_id(const char *text, size_t size)
{
    static const char space[] = " \t\r\n";
    int depth = 0;
    for (size_t at = 0; at < size; at += text[at] == '"' ? string_size(text + at, size - at) : 1) {
        depth += (text[at] == '[' || text[at] == '{') - (text[at] == ']' || text[at] == '}');
        if (depth != 1 || !starts_with(text + at, size - at, "\"id\""))
            continue;
        const char *colon = text + at + 4 + strspn(text + at + 4, space);
        if (*colon == ':')
            return colon + 1 + strspn(colon + 1, space);
    }
    return NULL;
}

static void keep_digits_of_id(cJSON *json, const char *text, size_t size)
{
    cJSON *id = cJSON_GetObjectItemCaseSensitive(json, "id");
    const char *start = cJSON_IsNumber(id) ? find_id(text, size) : NULL;
    if (!start)
        return;
    const char *digits = start + (*start == '-');
    size_t length = (size_t)(digits - start) + strspn(digits, "0123456789");
    if (*digits == '0' || strchr(".eE", start[length]))
        return;
    id->type = cJSON_Raw;
    id->valuestring = memcpy(allocate(length + 1), start, length); /* cJSON_Delete frees it */
}

/* cJSON would find the first of two equal keys, where other parsers keep the last. */
static int check_keys(const cJSON *json, struct report *report)
{
    size_t count = 0;
    for (const cJSON *item = json->child; item; item = item->next) {
        if (item->string && ++count > ROS_MAX_KEYS)
            return report_error(report, NOWHERE, "an object is too large; it can have %d keys",
                                ROS_MAX_KEYS);
        if (item->string && cJSON_GetObjectItemCaseSensitive(json, item->string) != item)
            return report_error(report, NOWHERE, "the key '%.80s' is given twice; give it once",
                                item->string);
        if (check_keys(item, report) < 0)
            return -1;
    }
    return 0;
}

cJSON *ros_parse(const char *text, size_t size, struct report *report)
{
    struct ros_buffer plain = {0};
    cJSON *json = NULL;
    if (!size || memchr(text, '\0', size)) {
        report_keep(report, NOWHERE, "the message is not text; expected one JSON object");
    } else if (prepare(&plain, text, size, report) == 0) {
        const char *start = (const char *)plain.bytes, *end = start;
        json = cJSON_ParseWithLengthOpts(start, plain.size, &end, true);
        if (json)
            keep_digits_of_id(json, start, plain.size);
        else
            report_keep(report, NOWHERE,
                        "bad JSON near byte %td, at '%.20s'; expected one JSON object", end - start,
                        end);
    }
    ros_buffer_free(&plain);
    if (json && check_keys(json, report) < 0) {
        cJSON_Delete(json);
        return NULL;
    }
    return json;
}

struct reader {
    struct ros_defaults defaults;
    struct arena *arena;
    struct report *report;
    char path[160]; /* "msg.header.stamp" */
};

/* For a new message, and those that it holds by value. */
static void set_defaults(const struct reader *reader, const struct ros_type *type, void *message)
{
    if (type == &quat_type)
        ((struct quat *)message)->w = reader->defaults.version != ROS_1;
    if (type == &ros_header_type)
        ((struct ros_header *)message)->stamp = reader->defaults.now;
    for (const struct ros_field *field = type->fields; field->name; field++)
        if (field->type && !field->length)
            set_defaults(reader, field->type, (char *)message + field->offset);
}

static int wrong(struct reader *reader, const cJSON *json, const char *expected)
{
    const char *found = cJSON_IsObject(json)   ? "an object"
                        : cJSON_IsArray(json)  ? "a list"
                        : cJSON_IsString(json) ? "a string"
                        : cJSON_IsBool(json)   ? "a boolean"
                                               : "null";
    return report_error(reader->report, NOWHERE, "%s is %s; expected %s", reader->path,
                        cJSON_IsNumber(json) ? NUMBER(json->valuedouble) : found, expected);
}

static int read_integer(struct reader *reader, const cJSON *json, enum ros_kind kind, void *to)
{
    const struct ros_kind_info *info = &ros_kinds[kind];
    double value = cJSON_IsNumber(json) ? json->valuedouble : NAN;
    if (!(value >= info->lowest && value <= info->highest && value == floor(value)))
        return wrong(reader, json,
                     arena_format(reader->arena, "a whole number from %.0f to %.0f", info->lowest,
                                  info->highest));
    memcpy(to, &(int64_t){(int64_t)value}, info->size); /* little-endian */
    return 0;
}

bool ros_is_text(const cJSON *json)
{
    const char *text = cJSON_GetStringValue(json);
    for (size_t size = 1; text && *text && size; text += size)
        size = text_character_size(text);
    return text && !*text;
}

static int read_message(struct reader *reader, const cJSON *json, const struct ros_type *type,
                        char *message);

static int read_item(struct reader *reader, const cJSON *json, const struct ros_field *field,
                     void *to)
{
    double number = cJSON_IsNumber(json) ? json->valuedouble : NAN;
    switch (field->kind) {
    case ROS_MESSAGE:
        return read_message(reader, json, field->type, to);
    case ROS_STRING:
        *(const char **)to = json->valuestring;
        return ros_is_text(json) ? 0 : wrong(reader, json, "text in UTF-8");
    case ROS_BOOL:
        *(bool *)to = cJSON_IsTrue(json);
        return cJSON_IsBool(json) ? 0 : wrong(reader, json, "true or false");
    case ROS_FLOAT32:
        *(float *)to = (float)number;
        break;
    case ROS_FLOAT64:
        *(double *)to = number;
        break;
    default:
        return read_integer(reader, json, field->kind, to);
    }
    return cJSON_IsNumber(json) || cJSON_IsNull(json) ? 0 : wrong(reader, json, "a number");
}

static int read_base64(struct reader *reader, const cJSON *json, struct ros_array *array)
{
    unsigned char *bytes = arena_alloc(reader->arena, strlen(json->valuestring), 1);
    array->items = bytes;
    if (!ros_base64_decode(json->valuestring, bytes, &array->count))
        return wrong(reader, json, "base64, or a list of bytes");
    return 0;
}

static int read_field(struct reader *reader, const cJSON *json, const struct ros_field *field,
                      char *member)
{
    if (!field->length)
        return read_item(reader, json, field, member);
    if (field->length == ROS_SEQUENCE && field->kind == ROS_UINT8 && cJSON_IsString(json))
        return read_base64(reader, json, (struct ros_array *)member);
    if (!cJSON_IsArray(json))
        return wrong(reader, json, "a list");
    size_t count = (size_t)cJSON_GetArraySize(json), stride = ros_field_stride(field);
    char *to = member;
    if (field->type && count > ROS_MAX_MESSAGES)
        return report_error(reader->report, NOWHERE, "%s has %zu items; the limit is %d",
                            reader->path, count, ROS_MAX_MESSAGES);
    if (field->length == ROS_SEQUENCE) {
        to = arena_alloc(reader->arena, count, stride);
        *(struct ros_array *)member = (struct ros_array){to, count};
    } else if (count != (size_t)field->length) {
        return report_error(reader->report, NOWHERE, "%s has %zu items; expected %d", reader->path,
                            count, field->length);
    }
    for (const cJSON *item = json->child; item; item = item->next, to += stride) {
        if (field->type)
            set_defaults(reader, field->type, to);
        if (read_item(reader, item, field, to) < 0)
            return -1;
    }
    return 0;
}

static const struct ros_field *find_field(struct reader *reader, const struct ros_type *type,
                                          const char *name)
{
    for (const struct ros_field *field = type->fields; field->name; field++)
        if (!strcmp(name, field->name) || (field->ros1_name && !strcmp(name, field->ros1_name)))
            return field;
    struct hint hint = {.wrong = name};
    for (const struct ros_field *field = type->fields; field->name; field++)
        hint_offer(&hint, field->name);
    report_keep(reader->report, NOWHERE, "%s has no field '%.80s'; %s", reader->path, name,
                hint_text(&hint));
    return NULL;
}

/* From an object by name, or from a list by position. */
static int read_members(struct reader *reader, const cJSON *json, const struct ros_type *type,
                        char *message)
{
    size_t length = strlen(reader->path);
    const struct ros_field *next = type->fields;
    for (const cJSON *member = json->child; member; member = member->next) {
        const struct ros_field *field =
            member->string ? find_field(reader, type, member->string) : next++;
        if (!field)
            return -1;
        if (!field->name)
            return report_error(reader->report, NOWHERE, "%s has too many items; expected %td",
                                reader->path, field - type->fields);
        reader->path[length] = '.';
        text_copy(reader->path + length + 1, sizeof reader->path - length - 1,
                  member->string ? member->string : field->name);
        if (read_field(reader, member, field, message + field->offset) < 0)
            return -1;
        reader->path[length] = '\0';
    }
    return 0;
}

static int read_message(struct reader *reader, const cJSON *json, const struct ros_type *type,
                        char *message)
{
    if (type == &ros_time_type) {
        bool is_now = cJSON_IsString(json) && !strcmp(json->valuestring, "now");
        *(struct ros_time *)message = is_now ? reader->defaults.now : (struct ros_time){0};
        if (is_now)
            return 0;
    }
    return cJSON_IsObject(json) ? read_members(reader, json, type, message)
                                : wrong(reader, json, ROS_TYPE_NAME(type, ROS_1));
}

void *ros_read_json(const cJSON *json, const struct ros_type *type, struct ros_defaults defaults,
                    struct arena *arena, struct report *report)
{
    struct reader reader = {defaults, arena, report, "msg"};
    char *message = ros_message_new(type, arena);
    set_defaults(&reader, type, message);
    return read_message(&reader, json, type, message) < 0 ? NULL : message;
}

void *ros_read_arguments(const cJSON *json, const struct ros_type *type,
                         struct ros_defaults defaults, struct arena *arena, struct report *report)
{
    struct reader reader = {defaults, arena, report, "args"};
    char *message = ros_message_new(type, arena);
    set_defaults(&reader, type, message);
    return json && read_members(&reader, json, type, message) < 0 ? NULL : message;
}
