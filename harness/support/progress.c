#include "harness/support/progress.h"

#include "harness/support/clock.h"
#include "harness/support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR = 20 };
static const double SECONDS_BETWEEN_PLAIN_LINES = 2;

static bool drawn;

static bool on_terminal(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void kp_progress(size_t done, size_t total, const char *label)
{
    static double last_line;
    char *line = kp_format("[%zu/%zu] %s", done + 1, total, label);
    kp_make_printable(line);
    if (on_terminal()) {
        struct winsize size = {0};
        const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > BAR + 2;
        char bar[BAR + 1] = {0};
        for (size_t i = 0; i < BAR; i++)
            bar[i] = i * total < done * BAR ? '#' : '.';
        fprintf(stderr, "\r%s %.*s\033[K", bar, (known ? size.ws_col : 80) - BAR - 2, line);
        drawn = true;
    } else if (done == 0 || kp_now() - last_line >= SECONDS_BETWEEN_PLAIN_LINES) {
        fprintf(stderr, "%s\n", line);
        last_line = kp_now();
    }
    free(line);
}

void kp_progress_clear(void)
{
    if (drawn)
        fputs("\r\033[K", stderr);
    drawn = false;
}
