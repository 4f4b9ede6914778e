#include "adapters/fmi/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "shm/base/arena.h"

enum { LONGEST_UNIT = 100, KELVIN = 4 };

const char *const BASE_UNITS[BASE_UNIT_COUNT] = {"kg", "m", "s", "A", "K", "mol", "cd", "rad"};

static const struct symbol {
    const char *name;
    double factor;
    int powers[BASE_UNIT_COUNT];
} SYMBOLS[] = {
    {"kg", 1, {1}},
    {"m", 1, {0, 1}},
    {"s", 1, {0, 0, 1}},
    {"A", 1, {0, 0, 0, 1}},
    {"K", 1, {0, 0, 0, 0, 1}},
    {"mol", 1, {0, 0, 0, 0, 0, 1}},
    {"cd", 1, {0, 0, 0, 0, 0, 0, 1}},
    {"rad", 1, {[RADIAN] = 1}},
    {"deg", M_PI / 180, {[RADIAN] = 1}},
    {"rev", 2 * M_PI, {[RADIAN] = 1}},
    {"rpm", M_PI / 30, {0, 0, -1, [RADIAN] = 1}},
    {"min", 60, {0, 0, 1}},
    {"h", 3600, {0, 0, 1}},
    {"N", 1, {1, 1, -2}},
    {"Nm", 1, {1, 2, -2}},
    {"J", 1, {1, 2, -2}},
    {"W", 1, {1, 2, -3}},
    {"Pa", 1, {1, -1, -2}},
    {"bar", 1e5, {1, -1, -2}},
    {"V", 1, {1, 2, -3, -1}},
    {"Ohm", 1, {1, 2, -3, -2}},
    {"H", 1, {1, 2, -2, -2}},
    {"Hz", 1, {0, 0, -1}},
    {"sec", 1, {0, 0, 1}},
    {"degree", M_PI / 180, {[RADIAN] = 1}},
    {"°", M_PI / 180, {[RADIAN] = 1}},
    {"%", 0.01, {0}},
    {"l", 1e-3, {0, 3}},
    {"L", 1e-3, {0, 3}},
    {"in", 0.0254, {0, 1}},
    {"ft", 0.3048, {0, 1}},
    {"lbf", 4.4482216152605, {1, 1, -2}},
    {"psi", 4.4482216152605 / (0.0254 * 0.0254), {1, -1, -2}},
};

/* These have an offset, and so stand alone. */
static const struct temperature {
    const char *name;
    double factor, offset;
} TEMPERATURES[] = {{"degC", 1, 273.15},
                    {"°C", 1, 273.15},
                    {"degF", 5.0 / 9, 459.67 * 5 / 9},
                    {"°F", 5.0 / 9, 459.67 * 5 / 9}};

static const struct prefix {
    const char *name;
    double factor;
} PREFIXES[] = {{"", 1}, {"k", 1e3}, {"M", 1e6}, {"c", 1e-2}, {"m", 1e-3}, {"u", 1e-6}};

static bool multiply(struct unit *unit, const char *word, size_t length, int power)
{
    for (const struct prefix *prefix = PREFIXES; prefix < PREFIXES + COUNT_OF(PREFIXES); prefix++) {
        size_t skip = strlen(prefix->name);
        for (const struct symbol *symbol = SYMBOLS; symbol < SYMBOLS + COUNT_OF(SYMBOLS);
             symbol++) {
            if (length != skip + strlen(symbol->name) || strncmp(word, prefix->name, skip) != 0 ||
                strncmp(word + skip, symbol->name, length - skip) != 0)
                continue;
            unit->factor *= pow(prefix->factor * symbol->factor, power);
            unit->cycles |= !strcmp(symbol->name, "Hz") && power == 1;
            for (size_t i = 0; i < BASE_UNIT_COUNT; i++)
                unit->powers[i] += power * symbol->powers[i];
            return true;
        }
    }
    return false;
}

/* One of "1", "m", "s2", "s-1" or "s^2". Returns where it ends, or NULL. */
static const char *read_term(struct unit *unit, const char *text, int sign)
{
    if (*text == '1')
        return text + 1;
    const char *at = text;
    while (isalpha((unsigned char)*at) || *at == '%' || !isascii(*at))
        at++;
    size_t length = (size_t)(at - text);
    at += *at == '^';
    int power = 1;
    if (isdigit((unsigned char)at[*at == '-'])) {
        power = *at == '-' ? '0' - at[1] : *at - '0';
        at += 1 + (*at == '-');
    }
    return multiply(unit, text, length, sign * power) ? at : NULL;
}

struct unit unit_of_name(const char *name)
{
    for (const struct temperature *t = TEMPERATURES; t < TEMPERATURES + COUNT_OF(TEMPERATURES); t++)
        if (!strcmp(t->name, name))
            return (struct unit){name, true, .powers[KELVIN] = 1, .factor = t->factor, t->offset};
    struct unit unit = {.name = name, .factor = 1};
    const char *at = strlen(name) <= LONGEST_UNIT ? read_term(&unit, name, 1) : NULL;
    for (bool in_divisor = false; at && *at;) {
        if (*at == ')' && in_divisor) {
            in_divisor = false;
            at++;
        } else if (*at == '/' && !in_divisor) {
            in_divisor = at[1] == '(';
            at = read_term(&unit, at + 1 + in_divisor, -1);
        } else {
            at = strchr(".* ", *at) ? read_term(&unit, at + 1, in_divisor ? -1 : 1) : NULL;
        }
    }
    unit.known = at && isnormal(unit.factor);
    return unit;
}

enum unit_fit unit_fit(const struct unit *from, const struct unit *to,
                       struct conversion *conversion)
{
    *conversion = (struct conversion){1, 0};
    if (!*from->name || !*to->name || !strcmp(from->name, to->name))
        return UNITS_AGREE;
    if (!from->known || !to->known)
        return UNITS_UNKNOWN;
    if (memcmp(from->powers, to->powers, RADIAN * sizeof *to->powers) != 0)
        return UNITS_CLASH;
    double factor = from->factor / to->factor;
    int radians_gained = to->powers[RADIAN] - from->powers[RADIAN];
    if (radians_gained == 1 && from->cycles)
        factor *= 2 * M_PI;
    else if (radians_gained == -1 && to->cycles)
        factor /= 2 * M_PI;
    else if (radians_gained)
        return UNITS_CLASH_IN_ANGLE;
    double offset = from->relative || to->relative ? 0 : (from->offset - to->offset) / to->factor;
    if (factor == 1 && offset == 0)
        return UNITS_AGREE;
    *conversion = (struct conversion){factor, offset};
    return UNITS_CONVERT;
}
