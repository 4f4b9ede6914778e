/* How two spellings of a unit compare. */
#include <math.h>

#include "adapters/fmi/units.h"
#include "tests/support/unit.h"

static struct conversion conversion;

static enum unit_fit fit(const char *from_name, const char *to_name)
{
    struct unit from = unit_of_name(from_name), to = unit_of_name(to_name);
    return unit_fit(&from, &to, &conversion);
}

TEST(spellings_of_one_unit_agree)
{
    CHECK(fit("N.m", "Nm") == UNITS_AGREE && fit("N*m", "kg m^2/s^2") == UNITS_AGREE);
    CHECK(fit("m.s-2", "m/s2") == UNITS_AGREE && fit("1/s", "rad/s") == UNITS_AGREE);
    CHECK(fit("W/(A.A)", "Ohm") == UNITS_AGREE && fit("", "V") == UNITS_AGREE);
    CHECK(fit("furlong", "furlong") == UNITS_AGREE);
    CHECK(signbit(convert(conversion, -0.0)));
}

TEST(scales_of_one_dimension_convert)
{
    REQUIRE(fit("deg", "rad") == UNITS_CONVERT);
    CHECK_NEAR(convert(conversion, 180), M_PI, 1e-15);
    REQUIRE(fit("rad/s", "rpm") == UNITS_CONVERT);
    CHECK_NEAR(convert(conversion, 2 * M_PI), 60, 1e-13);
    REQUIRE(fit("km/h", "mm/ms") == UNITS_CONVERT);
    CHECK_NEAR(convert(conversion, 36), 10, 1e-14);
}

TEST(an_offset_is_applied_after_the_factor)
{
    struct unit kelvin = unit_of_name("K"), fahrenheit = kelvin;
    fahrenheit.name = "degF";
    fahrenheit.factor = 5.0 / 9;
    fahrenheit.offset = 459.67 * 5 / 9;
    REQUIRE(unit_fit(&kelvin, &fahrenheit, &conversion) == UNITS_CONVERT);
    CHECK_NEAR(convert(conversion, 373.15), 212, 1e-12);
}

TEST(other_dimensions_clash_and_odd_names_are_not_guessed_at)
{
    CHECK(fit("N", "Nm") == UNITS_CLASH && fit("rad", "m") == UNITS_CLASH);
    CHECK(fit("furlong", "m") == UNITS_UNKNOWN && fit("m/", "m") == UNITS_UNKNOWN);
    CHECK(fit("m10", "m") == UNITS_UNKNOWN && fit("10 m", "m") == UNITS_UNKNOWN);
}
