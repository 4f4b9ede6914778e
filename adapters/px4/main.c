/* yoke-px4: lets PX4 fly a simulation's vehicles. */
#include "adapters/px4/px4.h"

int main(int argc, char **argv)
{
    (void)argc;
    return autopilot_main(&PX4_PROTOCOL, argv);
}
