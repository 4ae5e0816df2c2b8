#ifndef HARNESS_SUPPORT_CLOCK_H
#define HARNESS_SUPPORT_CLOCK_H

/* Seconds on a clock that only goes forward. */
double kp_now(void);

#endif
