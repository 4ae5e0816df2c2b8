#include "harness/terminal/advice.h"

#include "harness/summary/advice.h"
#include "harness/terminal/table.h"

#include <stdlib.h>

void kp_print_advice(FILE *stream, const kp_results *results)
{
    kp_advice_list list = kp_advice_for(results);
    for (size_t i = 0; i < list.count; i++) {
        const kp_advice *advice = &list.items[i];
        char *title = kp_case_title(advice->row->json);
        fputc('\n', stream);
        kp_print_line(stream, "Costliest lines of %s, in %s", advice->row->variant, title);
        free(title);
        for (size_t s = 0; s < advice->sentences.count; s++)
            kp_print_line(stream, "  %s", advice->sentences.items[s]);
    }
    kp_advice_free(&list);
}
