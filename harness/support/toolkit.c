#include "harness/support/toolkit.h"

#include "harness/support/process.h"
#include "harness/support/version.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *kp_nvcc_path(void)
{
    const char *chosen = getenv("CUDACXX");
    if (chosen && *chosen)
        return chosen;
    return access(kp_nvcc, X_OK) == 0 ? kp_nvcc : "nvcc";
}

kp_brief kp_nvcc_version(void)
{
    kp_process nvcc =
        kp_process_run((const char *const[]){kp_nvcc_path(), "--version", NULL}, NULL);
    const char *mark = nvcc.status == 0 ? strstr(nvcc.out, ", V") : NULL;
    const char *number = mark ? mark + strlen(", V") : "";
    const kp_brief version = kp_brief_format("%.*s", (int)strspn(number, "0123456789."), number);
    kp_process_free(&nvcc);
    return version;
}
