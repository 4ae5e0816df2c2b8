/* Holds a DLPack tensor to what a plan expects. */
#ifndef LIBRARY_DL_CHECK_H
#define LIBRARY_DL_CHECK_H

#include "kernproof/dlpack.h"

/* Gives its first element's address; or refuses it, and names the tensor and what is wrong. */
kp_status kp_dl_check(const char *op, const kp_dl_slot *slot, const kp_dl_tensor *tensor,
                      kp_dl_device device, const void **data);

#endif
