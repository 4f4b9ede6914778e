/* yoke-ardupilot: lets ArduPilot fly a simulation's vehicles. */
#include "adapters/ardupilot/ardupilot.h"

int main(int argc, char **argv)
{
    (void)argc;
    return autopilot_main(&ARDUPILOT_PROTOCOL, argv);
}
