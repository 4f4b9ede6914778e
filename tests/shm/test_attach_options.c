#include "shm/yoke.h"
#include "tests/support/unit.h"

TEST(options_that_were_never_set_up_or_are_of_another_version_are_refused)
{
    yoke_client *client;
    CHECK(yoke_attach("no/name", &(yoke_options){0}, &client) == YOKE_ERROR_INVALID);
    CHECK_CONTAINS(yoke_error(), "options.size");
    yoke_options options = yoke_default_options();
    options.size += sizeof(double);
    CHECK(yoke_attach("no/name", &options, &client) == YOKE_ERROR_INVALID);
    CHECK_CONTAINS(yoke_error(), "options.size");
}

TEST(an_unknown_role_is_refused)
{
    yoke_options options = yoke_default_options();
    options.role = YOKE_OBSERVER + 1;
    yoke_client *client;
    CHECK(yoke_attach("no/name", &options, &client) == YOKE_ERROR_INVALID);
    CHECK_CONTAINS(yoke_error(), "options.role");
}
