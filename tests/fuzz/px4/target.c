#include "adapters/px4/px4.h"
#include "tests/fuzz/autopilot_target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    converse(&PX4_PROTOCOL, data, size);
    return 0;
}
