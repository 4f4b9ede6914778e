/* The table of the <plugin>s that Yoke understands. None is ever run: a row says which device or
 * drives one stands for, and which of its tags give which keys. */
#ifndef YOKE_FORMATS_GAZEBO_PLUGINS_H
#define YOKE_FORMATS_GAZEBO_PLUGINS_H

#include <stdbool.h>

enum tag_effect {
    TAG_SETS,
    TAG_DEFAULTS,   /* the same, with `usual` where the tag is absent */
    TAG_CORRECTS,   /* it sets the key, unless it is 0 */
    TAG_LOWERS,     /* the same, but only to less than the key has */
    TAG_RAISES,     /* or only to more */
    TAG_SWITCHES,   /* it is true or false */
    TAG_ADDS_NOISE, /* a standard deviation, or three, on top of the sensor's own */
};

/* Lists have names between spaces. */
struct plugin_tag {
    const char *names; /* its spellings */
    const char *key;   /* of the device */
    enum tag_effect effect;
    unsigned index; /* among the key's numbers, which the sensor has given if there are several */
    double usual;
};

struct reading;

struct plugin_type {
    const char *files;  /* it is any plugin with one of these in its file's name */
    const char *device; /* the type that it describes, or NULL */

    /* The tags that name where it adds that device. With neither, it belongs in a <sensor> of that
     * type, and adds to its settings. */
    const char *link, *joint;
    const struct plugin_tag *tags; /* ends with NULL names */

    /* The tags that name joints which it drives by effort, velocity or position. */
    const char *efforts, *speeds, *positions;

    int (*read)(struct reading *reading); /* what the columns above cannot say; or NULL */
    const char *children;                 /* the tags that this reads, as in a schema's rule */
    const char *passed;                   /* the tags that cannot change any signal, likewise */
    const char *lacking;                  /* what of it is not simulated, for a warning; or NULL */
    bool root_by_default; /* with no `link` tag, its device is on the model's root */
};

/* Of the rotor's row, for the writer of saved worlds. */
extern const struct plugin_tag ROTOR_TAGS[];

/* Ends with NULL files. */
extern const struct plugin_type PLUGIN_TYPES[];

#endif
