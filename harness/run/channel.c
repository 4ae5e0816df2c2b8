#include "harness/run/channel.h"

#include "harness/support/clock.h"
#include "harness/support/memory.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { POLL_MILLISECONDS = 100, MAX_MESSAGE_BYTES = 1 << 26 };

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

void kp_catch_interrupts(void)
{
    const struct sigaction action = {.sa_handler = note_interrupt,
                                     .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaction(SIGHUP, &action, NULL);
}

bool kp_send(int socket, const void *data, size_t bytes)
{
    for (const char *next = data; bytes;) {
        const ssize_t sent = send(socket, next, bytes, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        next += sent > 0 ? sent : 0;
        bytes -= sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool kp_send_json(int socket, cJSON *message)
{
    char *text = kp_allocated(cJSON_PrintUnformatted(message));
    const size_t length = strlen(text);
    const bool sent = kp_send(socket, &length, sizeof length) && kp_send(socket, text, length);
    free(text);
    cJSON_Delete(message);
    return sent;
}

kp_reception kp_await(int socket, double deadline)
{
    for (;;) {
        struct pollfd wanted = {.fd = socket, .events = POLLIN};
        const int ready = interrupted ? 0 : poll(&wanted, 1, POLL_MILLISECONDS);
        if (interrupted)
            return KP_INTERRUPTED;
        if (ready > 0)
            return KP_RECEIVED;
        if (ready == 0 && kp_now() > deadline)
            return KP_TIMED_OUT;
    }
}

kp_reception kp_receive(int socket, void *data, size_t bytes, double deadline)
{
    for (char *next = data; bytes;) {
        const kp_reception reception = kp_await(socket, deadline);
        if (reception != KP_RECEIVED)
            return reception;
        const ssize_t got = recv(socket, next, bytes, 0);
        if (got <= 0)
            return KP_CLOSED;
        next += got;
        bytes -= (size_t)got;
    }
    return KP_RECEIVED;
}

kp_reception kp_receive_json(int socket, cJSON **message, double deadline)
{
    size_t length = 0;
    *message = NULL;
    kp_reception reception = kp_receive(socket, &length, sizeof length, deadline);
    if (reception != KP_RECEIVED || length > MAX_MESSAGE_BYTES)
        return reception == KP_RECEIVED ? KP_CLOSED : reception;
    char *text = kp_alloc(length + 1, 1);
    reception = kp_receive(socket, text, length, deadline);
    if (reception == KP_RECEIVED)
        *message = cJSON_Parse(text);
    free(text);
    return reception == KP_RECEIVED && !*message ? KP_CLOSED : reception;
}
