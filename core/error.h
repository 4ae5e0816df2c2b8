/* Errors travel up as values, with the exit code that they call for. Only main prints them. */
#ifndef CORE_ERROR_H
#define CORE_ERROR_H

#include <stdbool.h>

typedef enum {
    KP_EXIT_OK = 0,
    KP_EXIT_FAILED = 1,  /* a fail, crash or timeout, or a regression */
    KP_EXIT_USAGE = 2,   /* bad usage or input */
    KP_EXIT_MACHINE = 3, /* this machine cannot do it */
    KP_EXIT_INTERRUPTED = 130,
} kp_exit;

typedef struct {
    kp_exit code;
    char message[1024]; /* one line: what failed, and what to do next */
} kp_error;

#define KP_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

/* The arguments may include error->message, to put context before it. */
void kp_set_error(kp_error *error, kp_exit code, const char *format, ...) KP_PRINTF(3);

/* For `return kp_fail(...)` from a function that returns whether it succeeded. */
#define kp_fail(...) (kp_set_error(__VA_ARGS__), false)

/* Replaces control characters, so that a name from a file cannot command the terminal. */
void kp_make_printable(char *text);

/* One line on stderr. */
void kp_say(const char *format, ...) KP_PRINTF(1);

#endif
