/* Whole files in and out. An earlier file is replaced in one step, or not at all. */
#ifndef HARNESS_SUPPORT_FILES_H
#define HARNESS_SUPPORT_FILES_H

#include "core/error.h"

#include <stddef.h>
#include <stdio.h>

/* On success the caller frees *data, which has a zero byte after its `length` bytes. */
bool kp_read_file(const char *path, size_t limit, char **data, size_t *length, kp_error *error);

/* The same for text: drops a byte-order mark, and turns UTF-16 that has one into UTF-8. */
bool kp_read_text(const char *path, size_t limit, char **text, size_t *length, kp_error *error);

/* A file mapped into memory. */
typedef struct {
    const unsigned char *bytes;
    size_t length;
} kp_mapping;

bool kp_map_file(kp_mapping *mapping, const char *path, kp_error *error);
void kp_unmap_file(kp_mapping *mapping);

/* Write to `stream`; the file takes its name only at kp_output_commit. */
typedef struct {
    FILE *stream;
    char *path, *temporary;
    bool unnamed; /* so far */
} kp_output;

bool kp_output_open(kp_output *output, const char *path, kp_error *error);
/* Releases `output`, whether or not it succeeds. */
bool kp_output_commit(kp_output *output, kp_error *error);

bool kp_write_file(const char *path, const void *data, size_t length, kp_error *error);

/* Makes the folder and its parents, and checks that it can be written to. */
bool kp_make_folder(const char *path, kp_error *error);

/* Whether writing one path would replace the other. A device or a pipe is never replaced. */
bool kp_same_file(const char *a, const char *b);

/* The part of `path` after its last slash. */
const char *kp_base_name(const char *path);

/* Fails with the text of `cause`, an errno. */
bool kp_cannot_read(const char *path, int cause, kp_error *error);

#endif
