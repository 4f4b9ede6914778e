/* The U.S. Standard Atmosphere of 1976, which is also ICAO's up to 32 km. It is an ideal gas at
 * rest, in layers whose temperature T is linear in the geopotential altitude H. Then dp/dH =
 * -g p / (R T), so across a layer with the gradient L the pressure changes by the factor
 * (T_top / T_base)^(-g / (R L)), or exp(-g dH / (R T)) where L is 0. */
#include "kernel/devices/air/air.h"

#define STANDARD_GRAVITY 9.80665
#define GAS_CONSTANT 287.05287 /* of dry air, in J/(kg K) */
#define EARTH_RADIUS 6356766.0
#define LOWEST_ALTITUDE (-5000.0)

/* The first layer's gradient is the scene's. */
static const struct {
    double top, gradient;
} LAYERS[] = {{11000, NAN}, {20000, 0},       {32000, 0.001},  {47000, 0.0028},
              {51000, 0},   {71000, -0.0028}, {84852, -0.002}, {INFINITY, 0}};

struct atmosphere atmosphere_at(const struct air *air, double altitude)
{
    altitude = clamp(altitude, LOWEST_ALTITUDE, 1e12);
    double geopotential = EARTH_RADIUS * altitude / (EARTH_RADIUS + altitude), base = 0;
    double temperature = air->temperature, pressure = air->pressure;
    for (size_t i = 0; i == 0 || geopotential > base; base = LAYERS[i++].top) {
        double gradient = i ? LAYERS[i].gradient : air->temperature_gradient;
        double rise = fmin(geopotential, LAYERS[i].top) - base;
        double integral = gradient != 0 ? log1p(gradient * rise / temperature) / gradient
                                        : rise / temperature; /* of dH / T */
        pressure *= exp(-STANDARD_GRAVITY / GAS_CONSTANT * integral);
        temperature += gradient * rise;
    }
    return (struct atmosphere){temperature, pressure, pressure / (GAS_CONSTANT * temperature)};
}
