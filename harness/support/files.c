#include "harness/support/files.h"

#include "harness/support/cleanup.h"
#include "harness/support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool kp_cannot_read(const char *path, int cause, kp_error *error)
{
    return kp_fail(error, cause == ENOMEM ? KP_EXIT_MACHINE : KP_EXIT_USAGE, "cannot read %s: %s",
                   path, strerror(cause));
}

bool kp_read_file(const char *path, size_t limit, char **data, size_t *length, kp_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return kp_cannot_read(path, errno, error);

    /* A pipe has no size to ask for, so the limit is also applied while reading. */
    struct stat status;
    size_t used = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    char *bytes = NULL;
    int cause = 0;
    if (used <= limit) {
        size_t room = used + 4096;
        for (used = 0; used <= limit && !feof(file) && !ferror(file); room *= 2) {
            char *larger = realloc(bytes, room + 1);
            if (!larger) {
                cause = ENOMEM;
                break;
            }
            bytes = larger;
            used += fread(bytes + used, 1, room - used, file);
        }
    }
    cause = ferror(file) ? errno : cause;
    fclose(file);
    if (cause || used > limit || !bytes) {
        free(bytes);
        return cause ? kp_cannot_read(path, cause, error)
                     : kp_fail(error, KP_EXIT_USAGE, "%s is larger than the limit of %s", path,
                               kp_bytes_text((double)limit).text);
    }
    bytes[used] = '\0';
    *data = bytes;
    *length = used;
    return true;
}

static bool from_utf16(char **text, size_t *length)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return false;
    size_t room = 2 * *length;
    char *converted = calloc(room + 1, 1);
    char *from = *text;
    char *to = converted;
    const bool ok = converted && iconv(converter, &from, length, &to, &room) != (size_t)-1;
    iconv_close(converter);
    free(*text);
    *text = converted;
    *length = (size_t)(to - converted);
    return ok;
}

bool kp_read_text(const char *path, size_t limit, char **text, size_t *length, kp_error *error)
{
    if (!kp_read_file(path, limit, text, length, error))
        return false;
    if (kp_starts_with(*text, "\xEF\xBB\xBF")) {
        *length -= 3;
        memmove(*text, *text + 3, *length + 1);
    } else if ((kp_starts_with(*text, "\xFF\xFE") || kp_starts_with(*text, "\xFE\xFF")) &&
               !from_utf16(text, length)) {
        const bool no_memory = errno == ENOMEM;
        free(*text);
        *text = NULL;
        return no_memory
                   ? kp_cannot_read(path, ENOMEM, error)
                   : kp_fail(error, KP_EXIT_USAGE, "%s is damaged UTF-16: save it as UTF-8", path);
    }
    return true;
}

static bool cannot_write(const char *path, int cause, kp_error *error)
{
    const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return kp_fail(error, full ? KP_EXIT_MACHINE : KP_EXIT_USAGE, "cannot write %s: %s; %s", path,
                   strerror(cause), full ? "free some space" : "choose another place");
}

/* A file without a name leaves nothing behind, however the process ends. NFS has none. */
static int open_unnamed(const char *beside)
{
    char *folder = kp_format("%.*s.", (int)(kp_base_name(beside) - beside), beside);
    const int file = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    free(folder);
    return file;
}

static bool give_name(FILE *stream, const char *name)
{
    unlink(name);
    return linkat(AT_FDCWD, kp_brief_format("/proc/self/fd/%d", fileno(stream)).text, AT_FDCWD,
                  name, AT_SYMLINK_FOLLOW) == 0;
}

bool kp_output_open(kp_output *output, const char *path, kp_error *error)
{
    /* A device, a pipe or a link such as /dev/stdout must be written through, not replaced. */
    struct stat status;
    const bool direct =
        lstat(path, &status) == 0 && !S_ISREG(status.st_mode) &&
        (kp_starts_with(path, "/dev/") || stat(path, &status) != 0 || !S_ISREG(status.st_mode));
    char *temporary = direct ? NULL : kp_format("%s.%ld.part", path, (long)getpid());
    if (temporary)
        kp_cleanup_begin(temporary);
    const int unnamed = direct ? -1 : open_unnamed(path);
    FILE *stream = unnamed >= 0 ? fdopen(unnamed, "wb")
                   : direct     ? fopen(path, "abe")
                                : fopen(temporary, "wbe");
    if (!stream) {
        const int cause = errno;
        kp_cleanup_end();
        free(temporary);
        return cannot_write(path, cause, error);
    }
    *output = (kp_output){stream, kp_format("%s", path), temporary, unnamed >= 0};
    return true;
}

bool kp_output_commit(kp_output *output, kp_error *error)
{
    bool ok = fflush(output->stream) == 0 && !ferror(output->stream) &&
              (!output->temporary ||
               (fsync(fileno(output->stream)) == 0 &&
                (!output->unnamed || give_name(output->stream, output->temporary))));
    int cause = errno;
    if (fclose(output->stream) != 0 ||
        (ok && output->temporary && rename(output->temporary, output->path) != 0)) {
        ok = false;
        cause = errno;
    }
    if (!ok) {
        cannot_write(output->path, cause, error);
        if (output->temporary)
            unlink(output->temporary);
    }
    kp_cleanup_end();
    free(output->path);
    free(output->temporary);
    *output = (kp_output){0};
    return ok;
}

bool kp_write_file(const char *path, const void *data, size_t length, kp_error *error)
{
    kp_output output;
    if (!kp_output_open(&output, path, error))
        return false;
    fwrite(data, 1, length, output.stream);
    return kp_output_commit(&output, error);
}

bool kp_make_folder(const char *path, kp_error *error)
{
    if (!*path)
        return kp_fail(error, KP_EXIT_USAGE, "the folder's name is empty");
    char *partial = kp_format("%s/", path);
    int cause = 0;
    for (char *slash = strchr(partial + 1, '/'); slash && !cause; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            cause = errno;
        *slash = '/';
    }
    if (!cause && access(partial, W_OK) != 0)
        cause = errno;
    free(partial);
    return !cause || cannot_write(path, cause, error);
}

bool kp_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0)
        return strcmp(a, b) == 0;
    return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

const char *kp_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool kp_map_file(kp_mapping *mapping, const char *path, kp_error *error)
{
    *mapping = (kp_mapping){(const unsigned char *)"", 0};
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    bool ok = true;
    if (file < 0 || fstat(file, &status) != 0) {
        ok = kp_cannot_read(path, errno, error);
    } else if (!S_ISREG(status.st_mode)) {
        ok = kp_fail(error, KP_EXIT_USAGE, "cannot read %s: it is not a regular file", path);
    } else if (status.st_size > 0) {
        const void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        if (bytes == MAP_FAILED)
            ok = kp_cannot_read(path, errno, error);
        else
            *mapping = (kp_mapping){bytes, (size_t)status.st_size};
    }
    if (file >= 0)
        close(file);
    return ok;
}

void kp_unmap_file(kp_mapping *mapping)
{
    if (mapping->length)
        munmap((void *)mapping->bytes, mapping->length);
    *mapping = (kp_mapping){0};
}
