/* Where the picks in force come from. */
#ifndef LIBRARY_SOURCES_H
#define LIBRARY_SOURCES_H

#include "library/table.h"

/* From library/picks.h, which scripts/picks generates. */
const kp_pick_table *kp_built_in_picks(void);

/* From kp_use_picks; or null. */
const kp_pick_table *kp_callers_picks(void);

#endif
