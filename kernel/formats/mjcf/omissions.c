/* What Yoke leaves out of an MJCF file, so that nothing is dropped unseen.
 *
 * MuJoCo refuses whatever it does not know, and simulates all the rest. So what can be left out is
 * only what Yoke does not show, or what needs a program's own callback. The following change
 * nothing but the looks of MuJoCo's own viewer and renderer, and get no warning: <visual>, <light>,
 * a skybox, a material's shine and its layers other than colour, and the drawing of sites and
 * tendons. Nor does <custom>, or a `user` attribute, which hold data for other programs. */
#include <string.h>

#include "kernel/formats/mjcf/reader.h"
#include "shm/base/number.h"

#define NOT_DRAWN "is simulated but not drawn, so cameras and lidars look through it"
#define NO_CALLBACK "needs a program's own callback, and so acts as if that did nothing"

static const struct omission {
    const char *element;   /* or NULL for any */
    const char *attribute; /* or NULL: the element itself */
    const char *value;     /* a part of its text; or NULL: a number other than 0, */
    int skipped;           /* after this many */
    const char *warning;
} OMISSIONS[] = {
    {"flex", .warning = "a <flex> " NOT_DRAWN},
    {"flexcomp", .warning = "a <flexcomp> " NOT_DRAWN},
    {"skin", .warning = "a <skin> is not drawn; the geoms under it are"},
    {"user", .warning = "a <user> sensor needs a program's own callback, and so reads 0"},
    {NULL, "dyntype", "user", .warning = "dyntype=\"user\" " NO_CALLBACK},
    {NULL, "gaintype", "user", .warning = "gaintype=\"user\" " NO_CALLBACK},
    {NULL, "biastype", "user", .warning = "biastype=\"user\" " NO_CALLBACK},
    {NULL, "noise",
     .warning = "a sensor's noise is only a note to MuJoCo, and is not added; give the sensor "
                "'noise' in a scene"},
    {"camera", "projection", "orthographic", .warning = "leaving out an orthographic <camera>"},
    {"camera", "projection", "fisheye", .warning = "leaving out a fisheye <camera>"},
    {"camera", "distortion", NULL, DISTORTION_TERMS,
     "leaving out a <camera>'s distortion beyond k1 k2 p1 p2 k3"},
    {"camera", "output", "distance",
     .warning = "a <camera> gives no image of distances, but one of depths"},
    {"camera", "output", "normal", .warning = "a <camera> gives no image of normals"},
};

static bool has_number(const char *text, int skipped)
{
    for (double number; (text = number_scan(text, &number));)
        if (skipped-- <= 0 && number != 0)
            return true;
    return false;
}

static bool is_omitted(const struct omission *row, const struct xml *element)
{
    if (row->element && !xml_is(element, row->element))
        return false;
    if (!row->attribute)
        return true;
    const char *text = xml_attribute(element, row->attribute);
    return text && (row->value ? strstr(text, row->value) != NULL : has_number(text, row->skipped));
}

void warn_of_omissions(struct loader *loader, const struct xml *element)
{
    for (const struct omission *row = OMISSIONS; row < OMISSIONS + COUNT_OF(OMISSIONS); row++)
        if (is_omitted(row, element))
            loader_warn_once(loader, element->place, "%s", row->warning);
}
