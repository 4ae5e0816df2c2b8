#include "harness/cli/program.h"

int main(int argc, char **argv)
{
    return kp_main(argc, argv);
}
