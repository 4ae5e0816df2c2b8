#include "harness/support/process.h"

#include "harness/support/memory.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char *contents(int file)
{
    const off_t size = lseek(file, 0, SEEK_END);
    char *text = kp_alloc(size > 0 ? (size_t)size + 1 : 1, 1);
    if (size > 0 && pread(file, text, (size_t)size, 0) < 0)
        text[0] = '\0';
    return text;
}

kp_process kp_process_run(const char *const *argv, const char *input)
{
    /* Files in memory stand for the three streams: unlike pipes, they cannot fill and deadlock. */
    int streams[3];
    bool ready = true;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) {
        streams[i] = memfd_create("kernproof", MFD_CLOEXEC);
        ready = ready && posix_spawn_file_actions_adddup2(&actions, streams[i], i) == 0;
    }
    if (ready && input)
        ready = dprintf(streams[0], "%s", input) >= 0 && lseek(streams[0], 0, SEEK_SET) == 0;

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t unblocked;
    posix_spawnattr_init(&unblocked);
    posix_spawnattr_setsigmask(&unblocked, &none);
    posix_spawnattr_setflags(&unblocked, POSIX_SPAWN_SETSIGMASK);

    kp_process process = {.status = 127};
    pid_t child = 0;
    process.started = ready && posix_spawnp(&child, argv[0], &actions, &unblocked,
                                            (char *const *)argv, environ) == 0;
    posix_spawnattr_destroy(&unblocked);
    posix_spawn_file_actions_destroy(&actions);
    if (process.started) {
        int status = 0;
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
        process.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    process.out = contents(streams[1]);
    process.messages = contents(streams[2]);
    for (int i = 0; i < 3; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return process;
}

void kp_process_free(kp_process *process)
{
    free(process->out);
    free(process->messages);
    *process = (kp_process){0};
}
