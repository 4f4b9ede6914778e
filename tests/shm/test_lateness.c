#include "shm/layout/lateness.h"
#include "tests/support/unit.h"

TEST(quantiles_of_an_even_spread_lie_at_their_shares_of_it)
{
    for (uint64_t gap_ns = 1; gap_ns <= 1000000; gap_ns *= 10) {
        struct lateness lateness = {0};
        for (uint64_t i = 0; i < 10000; i++)
            lateness_count(&lateness, i * gap_ns);
        double span = 1e4 * (double)gap_ns / 1e9;
        CHECK_NEAR(lateness_quantile(&lateness, 0.5), 0.5 * span, 0.001 * span);
        CHECK_NEAR(lateness_quantile(&lateness, 0.99), 0.99 * span, span / 16);
        CHECK_NEAR(lateness_quantile(&lateness, 1), 0.9999 * span, 1e-9 * span);
    }
}

TEST(no_steps_have_no_lateness_and_an_hour_is_an_hour)
{
    struct lateness lateness = {0};
    CHECK(isnan(lateness_quantile(&lateness, 0.5)));
    lateness_count(&lateness, UINT64_C(3600000000000));
    CHECK_NEAR(lateness_quantile(&lateness, 0.5), 3600, 0);
}
