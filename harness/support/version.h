/* What this program was built from. The build generates the definitions. */
#ifndef HARNESS_SUPPORT_VERSION_H
#define HARNESS_SUPPORT_VERSION_H

extern const char kp_version[];
extern const char kp_commit[]; /* "" outside a git checkout */
extern const char kp_compilers[];
/* Where plugins find their headers and nvcc, if those are not beside the program or on the PATH. */
extern const char kp_source_folder[];
extern const char kp_forwarding_folder[];
extern const char kp_nvcc[];

#endif
