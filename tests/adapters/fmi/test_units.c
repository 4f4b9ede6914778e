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
    CHECK(fit("m.s-2", "m/s2") == UNITS_AGREE && fit("1/s", "Hz") == UNITS_AGREE);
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

TEST(a_cycle_is_two_pi_radians_and_a_bare_count_is_not_guessed_at)
{
    REQUIRE(fit("rad/s", "Hz") == UNITS_CONVERT);
    CHECK_NEAR(convert(conversion, 2 * M_PI), 1, 1e-15);
    REQUIRE(fit("kHz", "rpm") == UNITS_CONVERT);
    CHECK_NEAR(convert(conversion, 1), 60000, 1e-10);
    CHECK(fit("rad/s", "1/min") == UNITS_CLASH_IN_ANGLE &&
          fit("1/s", "rpm") == UNITS_CLASH_IN_ANGLE);
    CHECK(fit("rad2", "rad") == UNITS_CLASH_IN_ANGLE && fit("°", "%") == UNITS_CLASH_IN_ANGLE);
}

TEST(a_difference_takes_no_offset)
{
    struct unit kelvin = unit_of_name("K"), fahrenheit = unit_of_name("°F");
    REQUIRE(fit("degC", "degF") == UNITS_CONVERT);
    CHECK_NEAR(convert(conversion, 100), 212, 1e-12);
    kelvin.relative = true;
    REQUIRE(unit_fit(&kelvin, &fahrenheit, &conversion) == UNITS_CONVERT);
    CHECK_NEAR(convert(conversion, 10), 18, 1e-14);
    REQUIRE(unit_fit(&fahrenheit, &kelvin, &conversion) == UNITS_CONVERT);
    CHECK_NEAR(convert(conversion, 18), 10, 1e-14);
}

TEST(other_dimensions_clash_and_odd_names_are_not_guessed_at)
{
    CHECK(fit("N", "Nm") == UNITS_CLASH && fit("rad", "m") == UNITS_CLASH);
    CHECK(fit("furlong", "m") == UNITS_UNKNOWN && fit("m/", "m") == UNITS_UNKNOWN);
    CHECK(fit("m10", "m") == UNITS_UNKNOWN && fit("10 m", "m") == UNITS_UNKNOWN);
}
