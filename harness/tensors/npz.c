#include "harness/tensors/npz.h"

#include "harness/support/buffer.h"
#include "harness/tensors/npy.h"

#include <minizip/unzip.h>
#include <stdlib.h>

enum { MAX_NAME_BYTES = 1024, STEP_BYTES = 1 << 30 };

#define DAMAGED "is a damaged or cut-short .npz archive"

bool kp_is_npz(const unsigned char *bytes, size_t length)
{
    return length >= 4 && memcmp(bytes, "PK", 2) == 0 && bytes[2] < ' ' && bytes[3] < ' ' &&
           !memmem(bytes, length < 256 ? length : 256, ".pkl", 4);
}

bool kp_npz_list(const char *path, kp_strings *members, kp_error *error)
{
    unzFile archive = unzOpen64(path);
    if (!archive)
        return kp_fail(error, KP_EXIT_USAGE, DAMAGED);
    for (int at = unzGoToFirstFile(archive); at == UNZ_OK; at = unzGoToNextFile(archive)) {
        char name[MAX_NAME_BYTES] = "";
        unzGetCurrentFileInfo64(archive, NULL, name, sizeof name - 1, NULL, 0, NULL, 0);
        if (kp_ends_with(name, ".npy"))
            kp_strings_take(members, kp_format("%.*s", (int)(strlen(name) - strlen(".npy")), name));
    }
    unzClose(archive);
    return true;
}

/* Inflates a member's first `most` bytes, and gives its whole length. */
static unsigned char *inflate_member(const char *path, const char *member, size_t most,
                                     size_t *length, kp_error *error)
{
    char *name = kp_format("%s.npy", member);
    unzFile archive = unzOpen64(path);
    unz_file_info64 about = {0};
    bool ok = archive && unzLocateFile(archive, name, 1) == UNZ_OK &&
              unzGetCurrentFileInfo64(archive, &about, NULL, 0, NULL, 0, NULL, 0) == UNZ_OK &&
              unzOpenCurrentFile(archive) == UNZ_OK;
    free(name);
    *length = about.uncompressed_size;
    const size_t wanted = *length < most ? *length : most;
    unsigned char *bytes = ok ? kp_buffer(wanted) : NULL;
    for (size_t done = 0; ok && bytes && done < wanted; done += STEP_BYTES) {
        const int step = (int)(wanted - done < STEP_BYTES ? wanted - done : STEP_BYTES);
        ok = unzReadCurrentFile(archive, bytes + done, (unsigned)step) == step;
    }
    ok = ok && unzCloseCurrentFile(archive) == UNZ_OK; /* it checks the CRC of a whole member */
    unzClose(archive);
    if (ok && !bytes)
        kp_set_error(error, KP_EXIT_MACHINE, "holds more than the host has room for");
    if (ok)
        return bytes;
    kp_set_error(error, KP_EXIT_USAGE, DAMAGED);
    free(bytes);
    return NULL;
}

bool kp_npz_describe(const char *path, const char *member, kp_array *array, kp_error *error)
{
    size_t length = 0;
    unsigned char *start = inflate_member(path, member, KP_NPY_START_BYTES, &length, error);
    const bool ok =
        start && (kp_npy_describe(start, length, array, error) ||
                  kp_fail(error, error->code, "has a member %s that %s", member, error->message));
    free(start);
    return ok;
}

unsigned char *kp_npz_extract(const char *path, const char *member, kp_error *error)
{
    size_t length = 0;
    return inflate_member(path, member, SIZE_MAX, &length, error);
}
