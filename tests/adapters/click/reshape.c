/* `reshape OBJECT TEXT` adds an object to the simulation, and `reshape OBJECT` removes one. */
#include <err.h>

#include "shm/yoke.h"

int main(int count, char **words)
{
    yoke_options options = yoke_default_options();
    options.role = YOKE_OBSERVER;
    yoke_client *sim;
    if (count < 2)
        errx(2, "expected OBJECT [TEXT]");
    if (yoke_attach(NULL, &options, &sim) < 0 ||
        (count > 2 ? yoke_create(sim, words[1], words[2]) : yoke_remove(sim, words[1])) < 0)
        errx(1, "%s", yoke_error());
    yoke_detach(sim);
    return 0;
}
