/* The container in which nvcc embeds a file's device code. */
#ifndef HARNESS_BACKEND_PTX_RUNTIME_FATBIN_H
#define HARNESS_BACKEND_PTX_RUNTIME_FATBIN_H

/* The text of the PTX whose target suits `sm` best, or null if there is none. The caller frees it.
 * `wrapper` is what nvcc's code registers. *options, which is null or allocated, is what nvcc was
 * told to pass to ptxas. */
char *ptx_from_fatbin(const void *wrapper, int sm, char **options);

#endif
