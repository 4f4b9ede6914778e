/* A scene's `origin`: where its world lies on Earth. */
#include <string.h>

#include "kernel/scene/readers.h"
#include "shm/base/number.h"

/* Here alone a plain number is in degrees. */
static int read_degrees(struct loader *loader, const struct entry *entry, int most, double *to)
{
    const char *text = entry->value->text;
    const char *expected = arena_format(loader->arena, "degrees from %d to %d", -most, most);
    if (!angle_unit_fits(number_parse_angle(text, to), "rad"))
        return read_between(loader, entry, -most, most, expected, to);
    if (strstr(text, "rad"))
        *to *= 180 / M_PI;
    else
        number_scan(text, to);
    return fabs(*to) <= most ? 0 : wrong_value(loader, entry, expected);
}

static int read_latitude(struct loader *loader, const struct entry *entry, void *to)
{
    return read_degrees(loader, entry, 90, to);
}

static int read_longitude(struct loader *loader, const struct entry *entry, void *to)
{
    return read_degrees(loader, entry, 180, to);
}

static int read_heading(struct loader *loader, const struct entry *entry, void *to)
{
    return read_degrees(loader, entry, 360, to);
}

const struct key ORIGIN_KEYS[] = {
    {"latitude", read_latitude, offsetof(struct geodetic, latitude), .required = true,
     DOC("angle from -90 to 90", "", "Degrees north, in WGS-84.")},
    {"longitude", read_longitude, offsetof(struct geodetic, longitude), .required = true,
     DOC("angle from -180 to 180", "", "Degrees east, in WGS-84.")},
    {"altitude", read_number, offsetof(struct geodetic, altitude),
     DOC("number", "`0`", "The altitude of the world's z = 0, in metres.")},
    {"heading", read_heading, offsetof(struct geodetic, heading),
     DOC("angle from -360 to 360", "`0`",
         "Degrees from east to the world's x axis, anticlockwise.")},
    {0},
};

int read_origin(struct loader *loader, const struct entry *entry, void *to)
{
    struct scene *scene = to;
    scene->has_origin = true;
    scene->origin = (struct geodetic){0};
    return read_keys(loader, entry, ORIGIN_KEYS, &scene->origin);
}
