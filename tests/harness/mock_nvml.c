/* Stands in for libnvidia-ml.so.1. */
#include "tests/harness/mock_nvml.h"

enum { SUCCESS = 0, NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7 };

static unsigned running;
static unsigned long long throttling;

void mock_nvml_set(unsigned processes, unsigned long long throttle_reasons)
{
    running = processes;
    throttling = throttle_reasons;
}

/* NOLINTBEGIN: the names and the types are NVML's. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

int nvmlInit_v2(void)
{
    return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus, void **gpu)
{
    *gpu = &running;
    return SUCCESS;
}

int nvmlSystemGetDriverVersion(char *version, unsigned room)
{
    return NOT_SUPPORTED;
}

int nvmlDeviceGetMaxClockInfo(void *gpu, int clock, unsigned *mhz)
{
    return NOT_SUPPORTED;
}

int nvmlDeviceGetClockInfo(void *gpu, int clock, unsigned *mhz)
{
    *mhz = clock == 1 ? 1200 : 3200;
    return SUCCESS;
}

int nvmlDeviceGetEnforcedPowerLimit(void *gpu, unsigned *milliwatts)
{
    return NOT_SUPPORTED;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *gpu, unsigned *count, void *list)
{
    const unsigned room = *count;
    *count = running;
    return running > room ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *gpu, unsigned long long *reasons)
{
    *reasons = throttling;
    return SUCCESS;
}
/* NOLINTEND */
