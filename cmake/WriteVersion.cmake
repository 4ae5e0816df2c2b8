# Run at every build: writes OUTPUT, the definitions of harness/support/version.h, if they changed.
set(COMMIT "")
if(EXISTS ${SOURCE}/.git)
    execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
                    OUTPUT_VARIABLE COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} ESCAPE_QUOTES @ONLY CONTENT [[
#include "harness/support/version.h"

const char kp_version[] = "@VERSION@";
const char kp_commit[] = "@COMMIT@";
const char kp_compilers[] = "@COMPILERS@";
const char kp_source_folder[] = "@SOURCE@";
const char kp_forwarding_folder[] = "@FORWARDING@";
const char kp_nvcc[] = "@NVCC@";
]])
