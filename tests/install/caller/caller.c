#include <kernproof/library.h>
#include <stdio.h>

int main(void)
{
    const float values[] = {1, -3};
    uint8_t tokens[4];
    const kp_tokens_encode_args args = {.n = 2, .values = values, .tokens = tokens};
    if (kp_tokens_encode(&args, &(kp_call){.emulate = true}) != KP_OK) {
        puts(kp_last_error());
        return 1;
    }
    printf("kernproof %s: %02x%02x %02x%02x\n", kp_library_version(), tokens[0], tokens[1],
           tokens[2], tokens[3]);
    return 0;
}
