/* Numbers and poses as elements, and names that SDF allows. */
#include <ctype.h>
#include <string.h>

#include "kernel/formats/sdf/write/writer.h"

static const char *join_numbers(struct writer *writer, const double *values, size_t count)
{
    char *text = arena_alloc(&writer->scratch, count + 1, NUMBER_BYTES), *end = text;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), EXACT(values[i] + 0.0));
    return text;
}

void write_numbers(struct writer *writer, const char *element, const double *values, size_t count)
{
    write_leaf(writer, element, join_numbers(writer, values, count), NULL);
}

void write_number(struct writer *writer, const char *element, double value)
{
    write_numbers(writer, element, &value, 1);
}

void write_vector(struct writer *writer, const char *element, struct vec3 vector)
{
    write_numbers(writer, element, (double[]){vector.x, vector.y, vector.z}, 3);
}

/* As a quaternion, since roll, pitch and yaw lose digits near the vertical. */
void write_pose(struct writer *writer, const char *element, struct pose pose)
{
    struct vec3 p = pose.position;
    struct quat q = pose.rotation;
    bool turned = q.x != 0 || q.y != 0 || q.z != 0;
    const double values[] = {p.x, p.y, p.z, q.x, q.y, q.z, q.w};
    write_leaf(writer, element, join_numbers(writer, values, turned ? 7 : 6), "rotation_format",
               turned ? "quat_xyzw" : NULL, NULL);
}

const char *write_claim_name(struct writer *writer, struct table *taken, const char *name)
{
    char *plain = arena_format(&writer->scratch, "%.200s", name + strspn(name, "_"));
    for (char *c = plain; *c; c++)
        if (!isascii(*c) || !(isalnum((unsigned char)*c) || *c == '-' || *c == '.'))
            *c = '_';
    const char *unused = plain;
    for (size_t i = taken->count; !*unused || !strcmp(unused, "world") || table_get(taken, unused);
         i++)
        unused = arena_format(&writer->scratch, "%s_%zu", plain, i);
    table_put(taken, unused, taken, &writer->scratch);
    return unused;
}

const char *write_original(const char *original, const char *written)
{
    return strcmp(original, written) ? original : NULL;
}
