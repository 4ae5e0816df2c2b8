#include "harness/support/host.h"

kp_host_hooks kp_host;
