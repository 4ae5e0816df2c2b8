#include "harness/support/cleanup.h"

#include "harness/support/memory.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The worker gets SIGKILL when its parent dies. While it has a file to remove, it gets this. */
enum { PARENT_DIED = SIGUSR1 };

static const int SIGNALS[] = {PARENT_DIED, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static char unfinished[PATH_MAX];
static sigset_t caught;

static void remove_and_die(int signal_number)
{
    unlink(unfinished);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void replace_parent_death_signal(int from, int to)
{
    int present = 0;
    if (sigismember(&caught, PARENT_DIED) && prctl(PR_GET_PDEATHSIG, &present) == 0 &&
        present == from)
        prctl(PR_SET_PDEATHSIG, (unsigned long)to);
}

void kp_cleanup_begin(const char *path)
{
    sigemptyset(&caught);
    if (snprintf(unfinished, sizeof unfinished, "%s", path) >= PATH_MAX)
        return;
    for (size_t i = 0; i < KP_COUNT(SIGNALS); i++) {
        struct sigaction present;
        if (sigaction(SIGNALS[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL) {
            sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = remove_and_die}, NULL);
            sigaddset(&caught, SIGNALS[i]);
        }
    }
    replace_parent_death_signal(SIGKILL, PARENT_DIED);
}

void kp_cleanup_end(void)
{
    replace_parent_death_signal(PARENT_DIED, SIGKILL);
    for (size_t i = 0; i < KP_COUNT(SIGNALS); i++)
        if (sigismember(&caught, SIGNALS[i]))
            signal(SIGNALS[i], SIG_DFL);
    sigemptyset(&caught);
}
