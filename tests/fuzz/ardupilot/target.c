#include "adapters/ardupilot/ardupilot.h"
#include "tests/fuzz/autopilot_target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    converse(&ARDUPILOT_PROTOCOL, data, size);
    return 0;
}
