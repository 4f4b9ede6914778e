/* What a control goes through on its way to its device: a delay, a first-order lag and backlash,
 * and then any faults. */
#include "kernel/devices/filters/filters.h"

enum { NEWEST, STARTED, LAGGED, OUTPUT };

static double respond(const struct response *response, struct device_state *state, double control,
                      double step_size, bool advance)
{
    double *numbers = state->numbers;
    struct delay_line line = {&numbers[NEWEST], numbers + CONTROL_FILTER_NUMBERS,
                              state->count - CONTROL_FILTER_NUMBERS, 1};
    if (numbers[STARTED] == 0) {
        numbers[STARTED] = 1;
        numbers[LAGGED] = numbers[OUTPUT] = control;
    }
    if (advance || numbers[NEWEST] < 1)
        delay_line_push(line, &control);
    if (!advance || response->stuck != 0)
        return numbers[OUTPUT];

    /* This is exact for a control that is constant over the step. A weighted mean cannot overflow,
     * as a difference could. */
    double kept = response->lag > 0 ? exp(-step_size / response->lag) : 0;
    double lagged = kept * numbers[LAGGED] + (1 - kept) * *delay_line_slot(line, 1);
    numbers[LAGGED] = lagged = clamp(lagged, -DBL_MAX, DBL_MAX);

    /* The output stays where it is until either side of the gap reaches it. */
    return numbers[OUTPUT] = clamp(numbers[OUTPUT], lagged - response->backlash / 2,
                                   lagged + response->backlash / 2);
}

double control_filter_run(const struct response *response, struct device_state *state,
                          double control, double step_size, bool advance)
{
    return (1 - response->loss) * respond(response, state, control, step_size, advance) +
           response->offset;
}
