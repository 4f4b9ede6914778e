/* The parts of the page, from top to bottom. */
#ifndef YOKE_TOP_PANELS_H
#define YOKE_TOP_PANELS_H

#include "tools/top/sampler.h"
#include "tools/top/screen.h"

enum { SUMMARY_ROWS = 3 };

/* The rows from `top` to just before `bottom`. */
struct band {
    int top, bottom;
};

/* How far a list is scrolled. Drawing the list brings `first` into range, and sets `page`. */
struct scroll {
    int first, page;
};

/* What the simulation is, how fast it goes, and who holds it up. */
void draw_summary(const struct screen *screen, const struct sampler *sampler);

/* The participants that time is waiting for come first. Returns the row after the last one used. */
int draw_participants(const struct screen *screen, const struct sampler *sampler, struct band band);

/* The elements whose "PATH[LABEL]" holds every word of the filter. */
void draw_signals(const struct screen *screen, const struct sampler *sampler, struct band band,
                  const char *filter, struct scroll *scroll);

/* "12µs", "1.5ms"; "-" for NaN. */
struct duration {
    char text[24];
} format_duration(const struct screen *screen, double seconds);

#endif
