#include "shm/yoke.h"
#include "tests/support/unit.h"

/* As a program built with a later yoke.h has them. */
struct later_options {
    yoke_options known;
    double added;
};

/* No simulation can have this name, so YOKE_ERROR_INVALID about it means that the options passed.
 */
static int attach_with(size_t size, double added)
{
    struct later_options options = {yoke_default_options(), added};
    options.known.size = size;
    yoke_client *client;
    return yoke_attach("no/name", &options.known, &client);
}

TEST(options_from_a_later_header_pass_unless_an_unknown_one_is_set)
{
    CHECK(attach_with(sizeof(struct later_options), 0) == YOKE_ERROR_INVALID);
    CHECK_CONTAINS(yoke_error(), "cannot name a simulation");
    CHECK(attach_with(sizeof(struct later_options), 1) == YOKE_ERROR_UNSUPPORTED);
}

TEST(options_that_were_never_set_up_are_refused)
{
    CHECK(attach_with(0, 0) == YOKE_ERROR_INVALID);
    CHECK_CONTAINS(yoke_error(), "options.size");
}
