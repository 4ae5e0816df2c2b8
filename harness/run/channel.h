/* Messages between the program and its worker, over a socket pair. */
#ifndef HARNESS_RUN_CHANNEL_H
#define HARNESS_RUN_CHANNEL_H

#include "harness/run/job.h"

/* The hidden first argument that makes the program a worker, and its end of the socket. */
#define KP_WORKER_COMMAND "--worker"
enum { KP_WORKER_SOCKET = 3 };

typedef enum {
    KP_REQUEST_OPEN,   /* the back end; the reply has "environment" */
    KP_REQUEST_LOAD,   /* a JSON message follows: the names, and the environment so far */
    KP_REQUEST_LIMITS, /* the reply has "limits" */
    KP_REQUEST_JOB,    /* "running" and "outcome" events come before the reply */
} kp_request_kind;

/* Every request ends in a reply with "done", and with "error" and "code" if it failed. */
typedef struct {
    kp_request_kind kind;
    kp_settings settings;
    kp_job job;
} kp_request;

typedef enum { KP_RECEIVED, KP_CLOSED, KP_TIMED_OUT, KP_INTERRUPTED } kp_reception;

bool kp_send(int socket, const void *data, size_t bytes);
/* It deletes the message. */
bool kp_send_json(int socket, cJSON *message);

/* `deadline` is on kp_now's clock, and may be infinite. */
kp_reception kp_receive(int socket, void *data, size_t bytes, double deadline);
kp_reception kp_receive_json(int socket, cJSON **message, double deadline);
/* Waits until there is something to receive, and leaves it there. */
kp_reception kp_await(int socket, double deadline);

/* From now on SIGINT, SIGTERM and SIGHUP end any wait with KP_INTERRUPTED, and no longer the
 * program; a second one does. */
void kp_catch_interrupts(void);

#endif
