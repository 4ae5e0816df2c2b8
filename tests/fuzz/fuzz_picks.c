/* A picks file, as the library loads it. */
#include "kernproof/library.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char message[256] = "";
    const kp_status status = kp_load_picks(fuzz_file(data, size), message, sizeof message);
    if ((status == KP_OK) != (*message == '\0'))
        abort();
    return 0;
}
