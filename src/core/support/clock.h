#ifndef AZ_CLOCK_H
#define AZ_CLOCK_H

#include <stdbool.h>

/* Seconds on a clock that never goes back; for deadlines. */
double az_clock_now(void);
/* Seconds since 1970. */
double az_clock_wall(void);

enum { AZ_TIMESTAMP_SIZE = 21 };
/* The present as "2024-01-31T12:00:00Z". */
void az_clock_timestamp(char out[AZ_TIMESTAMP_SIZE]);

/* Reads "90", "250ms", "1.5s", "5m", "2h" or "1h30m" as seconds. */
bool az_duration_parse(const char *text, double *out_seconds);

#endif
