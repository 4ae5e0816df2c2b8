/* The modules and kernels that plugins have used. Each is read and decoded once, and stays. */
#ifndef HARNESS_BACKEND_PTX_RUNTIME_MODULES_H
#define HARNESS_BACKEND_PTX_RUNTIME_MODULES_H

#include "harness/backend/ptx/executor/launch.h"
#include "harness/backend/ptx/standin/host.h"

/* Both give null after adding the reason to the device's findings. */
const ptx_program *ptx_load_kernel(ptx_device *device, ptx_symbol kernel, int sm);
const ptx_variable *ptx_load_variable(ptx_device *device, ptx_symbol variable, int sm);

/* Lets kernels use the module's variables. */
void ptx_add_variables(ptx_device *device, const ptx_module *module);

#endif
