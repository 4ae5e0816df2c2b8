/* NVML, which comes with the driver, is loaded if it is there. It is only ever read. */
#include "harness/backend/cuda/cuda.h"

#include <dlfcn.h>

enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7, NVML_CLOCK_SM = 1, NVML_CLOCK_MEMORY = 2 };

/* The power cap, hardware slowdown, both thermal slowdowns, and the power brake. */
static const unsigned long long THROTTLING = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;

typedef int (*clock_query)(void *gpu, int clock, unsigned *mhz);

static void *gpu;
static struct {
    int (*init)(void);
    int (*find)(const char *, void **);
    int (*driver)(char *, unsigned);
    clock_query max_clock, clock;
    int (*power_limit)(void *, unsigned *);
    int (*processes)(void *, unsigned *, void *);
    int (*reasons)(void *, unsigned long long *);
} nvml;

static bool load(const char *pci_bus_id)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!library)
        return false;
    *(void **)&nvml.init = dlsym(library, "nvmlInit_v2");
    *(void **)&nvml.find = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
    *(void **)&nvml.driver = dlsym(library, "nvmlSystemGetDriverVersion");
    *(void **)&nvml.max_clock = dlsym(library, "nvmlDeviceGetMaxClockInfo");
    *(void **)&nvml.clock = dlsym(library, "nvmlDeviceGetClockInfo");
    *(void **)&nvml.power_limit = dlsym(library, "nvmlDeviceGetEnforcedPowerLimit");
    *(void **)&nvml.processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
    *(void **)&nvml.reasons = dlsym(library, "nvmlDeviceGetCurrentClocksThrottleReasons");
    return nvml.init && nvml.find && nvml.driver && nvml.max_clock && nvml.power_limit &&
           nvml.init() == NVML_SUCCESS && nvml.find(pci_bus_id, &gpu) == NVML_SUCCESS;
}

static void add_clocks(cJSON *object, clock_query query)
{
    unsigned mhz = 0;
    if (query(gpu, NVML_CLOCK_SM, &mhz) == NVML_SUCCESS)
        kp_json_set_figure(object, "sm_clock_mhz", mhz);
    if (query(gpu, NVML_CLOCK_MEMORY, &mhz) == NVML_SUCCESS)
        kp_json_set_figure(object, "memory_clock_mhz", mhz);
}

void kp_monitor_add_clocks(cJSON *object)
{
    if (gpu && nvml.clock)
        add_clocks(object, nvml.clock);
}

void kp_monitor_open(const char *pci_bus_id, cJSON *environment)
{
    if (!load(pci_bus_id) || !environment)
        return;
    char version[96];
    unsigned value = 0;
    if (nvml.driver(version, sizeof version) == NVML_SUCCESS)
        cJSON_AddStringToObject(environment, "driver", version);
    add_clocks(environment, nvml.max_clock);
    if (nvml.power_limit(gpu, &value) == NVML_SUCCESS)
        cJSON_AddNumberToObject(environment, "power_limit_w", value / 1000.0);

    /* Asked for a list with no room, it says how long the list would be. */
    value = 0;
    if (nvml.processes && nvml.processes(gpu, &value, NULL) == NVML_INSUFFICIENT_SIZE && value)
        cJSON_AddItemToArray(cJSON_AddArrayToObject(environment, "notes"),
                             cJSON_CreateString("Another process is using this GPU, so times may "
                                                "be too long."));
}

bool kp_monitor_throttled(void)
{
    unsigned long long reasons = 0;
    return gpu && nvml.reasons && nvml.reasons(gpu, &reasons) == NVML_SUCCESS &&
           (reasons & THROTTLING) != 0;
}
