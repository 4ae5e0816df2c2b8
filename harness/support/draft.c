#include "harness/support/draft.h"

#include "harness/support/memory.h"

#include <stdbool.h>

void kp_draft_open(kp_draft *draft)
{
    *draft = (kp_draft){0};
    draft->stream = kp_allocated(open_memstream(&draft->text, &draft->length));
}

char *kp_draft_close(kp_draft *draft)
{
    const bool whole = !ferror(draft->stream);
    fclose(draft->stream);
    draft->stream = NULL;
    return kp_allocated(whole ? draft->text : NULL);
}
