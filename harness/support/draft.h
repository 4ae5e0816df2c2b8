/* A stream that gathers what is written to it. */
#ifndef HARNESS_SUPPORT_DRAFT_H
#define HARNESS_SUPPORT_DRAFT_H

#include <stdio.h>

typedef struct {
    FILE *stream;
    char *text; /* once the stream is closed; the owner frees it */
    size_t length;
} kp_draft;

void kp_draft_open(kp_draft *draft);
char *kp_draft_close(kp_draft *draft) __attribute__((returns_nonnull));

#endif
