#include "tests/fuzz/model_target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_model("input.urdf", data, size);
}
