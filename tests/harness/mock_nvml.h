/* What the mock of the driver's management library reports. */
#ifndef TESTS_HARNESS_MOCK_NVML_H
#define TESTS_HARNESS_MOCK_NVML_H

void mock_nvml_set(unsigned processes, unsigned long long throttle_reasons);

#endif
