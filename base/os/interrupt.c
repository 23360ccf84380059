#include "base/os/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

static volatile sig_atomic_t is_pending;
static int event_fd = -1;

static void on_signal(UNUSED int number)
{
    int saved = errno;
    is_pending = 1;
    eventfd_write(event_fd, 1);
    errno = saved;
}

void interrupt_arm(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGIO};
    if (event_fd >= 0) {
        return;
    }
    event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        /* nohup means it. */
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN) {
            sigaction(numbers[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
        }
    }
}

int interrupt_fd(void)
{
    return event_fd;
}

bool interrupt_check(struct error *err)
{
    return !is_pending || error_set(err, ERROR_CANCELLED, "cancelled");
}

void interrupt_clear(void)
{
    eventfd_t count = 0;
    is_pending = 0;
    eventfd_read(event_fd, &count);
}
