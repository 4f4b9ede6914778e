/* How late realtime steps begin: a histogram that costs the kernel one increment a step. */
#ifndef YOKE_LAYOUT_LATENESS_H
#define YOKE_LAYOUT_LATENESS_H

#include <math.h>
#include <stddef.h>

#include "shm/layout/sync.h"

/* Each doubling of the nanoseconds has 16 bins, up to half a minute; the last takes all beyond. */
enum { LATENESS_BINS_PER_OCTAVE = 16, LATENESS_BINS = 512 };

struct lateness {
    _Atomic uint64_t worst_ns;
    _Atomic uint64_t counts[LATENESS_BINS];
};

static inline void lateness_count(struct lateness *lateness, uint64_t late_ns)
{
    if (late_ns > LOAD(&lateness->worst_ns))
        STORE(&lateness->worst_ns, late_ns);
    size_t shift = 0;
    while (late_ns >> shift >= (uint64_t)2 * LATENESS_BINS_PER_OCTAVE)
        shift++;
    size_t bin = shift * LATENESS_BINS_PER_OCTAVE + (late_ns >> shift);
    BUMP(&lateness->counts[bin < LATENESS_BINS ? bin : LATENESS_BINS - 1]);
}

static inline double lateness_bin_start_ns(size_t bin)
{
    size_t shift = bin < LATENESS_BINS_PER_OCTAVE ? 0 : bin / LATENESS_BINS_PER_OCTAVE - 1;
    return (double)((uint64_t)(bin - shift * LATENESS_BINS_PER_OCTAVE) << shift);
}

/* The seconds of lateness that this share of the steps stayed within; NaN if there were none.
 * Within a bin, steps are taken to be spread evenly. */
static inline double lateness_quantile(const struct lateness *lateness, double share)
{
    double worst = (double)LOAD(&lateness->worst_ns), counts[LATENESS_BINS], total = 0;
    if (worst == 0 && LOAD(&lateness->counts[0]) == 0)
        return NAN;
    for (size_t bin = 0; bin < LATENESS_BINS; bin++)
        total += counts[bin] = (double)LOAD(&lateness->counts[bin]);
    double rank = share * total;
    for (size_t bin = 0; bin < LATENESS_BINS - 1; rank -= counts[bin++]) {
        if (rank >= counts[bin])
            continue;
        double start = lateness_bin_start_ns(bin), width = lateness_bin_start_ns(bin + 1) - start;
        double within = start + width * rank / counts[bin];
        return (within < worst ? within : worst) / 1e9;
    }
    return worst / 1e9;
}

#endif
