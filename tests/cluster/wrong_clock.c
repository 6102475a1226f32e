/* Preloaded, this sets a process's time of day CLOCK_OFF_S seconds wrong.
   libfaketime 0.9.10 would not do: it makes Python's `time.sleep` fail. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long off_s;

__attribute__((constructor)) static void read_offset(void) { off_s = atol(getenv("CLOCK_OFF_S")); }

int clock_gettime(clockid_t clock, struct timespec *now) {
    int status = syscall(SYS_clock_gettime, clock, now);
    if (status == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)) now->tv_sec += off_s;
    return status;
}
