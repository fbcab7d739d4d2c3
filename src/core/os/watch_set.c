#include "core/os/watch_set.h"
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/epoll.h>
#include <sys/timerfd.h>
#else
#include <sys/event.h>
#endif

static bool fail_for_descriptor(struct az_error *err) {
  return az_fail(err, AZ_IO, "cannot watch the client's sockets: %s", strerror(errno));
}

#ifdef __linux__

bool az_watch_set_open(struct az_watch_set *set, struct az_error *err) {
  set->descriptor = epoll_create1(EPOLL_CLOEXEC);
  set->is_open = set->descriptor >= 0;
  return set->is_open || fail_for_descriptor(err);
}

void az_watch_set_close(struct az_watch_set *set) {
  if (set->has_alarm) close(set->alarm);
  if (set->is_open) close(set->descriptor);
  *set = (struct az_watch_set){0};
}

bool az_watch_set_put(struct az_watch_set *set, int descriptor, unsigned events) {
  struct epoll_event event = {.data.fd = descriptor};
  if (events & AZ_READABLE) event.events |= EPOLLIN;
  if (events & AZ_WRITABLE) event.events |= EPOLLOUT;

  if (!events) return epoll_ctl(set->descriptor, EPOLL_CTL_DEL, descriptor, &event) == 0;
  if (epoll_ctl(set->descriptor, EPOLL_CTL_MOD, descriptor, &event) == 0) return true;
  return errno == ENOENT && epoll_ctl(set->descriptor, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

size_t az_watch_set_ready(const struct az_watch_set *set, struct az_ready out[AZ_MOST_READY]) {
  struct epoll_event events[AZ_MOST_READY];
  int found = epoll_wait(set->descriptor, events, AZ_MOST_READY, 0);

  size_t count = 0;
  for (int i = 0; i < found; i++) {
    if (set->has_alarm && events[i].data.fd == set->alarm) continue;
    out[count] = (struct az_ready){.descriptor = events[i].data.fd};
    if (events[i].events & (EPOLLIN | EPOLLHUP | EPOLLERR)) out[count].events |= AZ_READABLE;
    if (events[i].events & (EPOLLOUT | EPOLLERR)) out[count].events |= AZ_WRITABLE;
    count++;
  }
  return count;
}

bool az_watch_set_add_alarm(struct az_watch_set *set, struct az_error *err) {
  if (set->has_alarm) return true;
  set->alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
  if (set->alarm < 0) return fail_for_descriptor(err);

  set->has_alarm = az_watch_set_put(set, set->alarm, AZ_READABLE) || fail_for_descriptor(err);
  if (!set->has_alarm) close(set->alarm);
  return set->has_alarm;
}

void az_watch_set_alarm(struct az_watch_set *set, double seconds) {
  struct itimerspec when = {0}; /* which switches it off */
  if (seconds <= 0) {
    when.it_value.tv_nsec = 1; /* as an absolute time, this is long past */
  } else if (isfinite(seconds)) {
    seconds += 1e-6; /* so that it is never rounded to 0 */
    when.it_value = (struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
  }
  timerfd_settime(set->alarm, seconds <= 0 ? TFD_TIMER_ABSTIME : 0, &when, NULL);
}

#else

/* Reading a timer's event would clear it, so the alarm is a queue of its own that nobody reads. */

static int open_queue(void) {
  int descriptor = kqueue();
  if (descriptor >= 0) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  return descriptor;
}

static bool change(int queue, int id, short filter, unsigned short flags, intptr_t data) {
  struct kevent event;
  EV_SET(&event, id, filter, flags, 0, data, NULL);
  return kevent(queue, &event, 1, NULL, 0, NULL) == 0 || (flags == EV_DELETE && errno == ENOENT);
}

bool az_watch_set_open(struct az_watch_set *set, struct az_error *err) {
  set->descriptor = open_queue();
  set->is_open = set->descriptor >= 0;
  return set->is_open || fail_for_descriptor(err);
}

void az_watch_set_close(struct az_watch_set *set) {
  if (set->has_alarm) close(set->alarm);
  if (set->is_open) close(set->descriptor);
  *set = (struct az_watch_set){0};
}

bool az_watch_set_put(struct az_watch_set *set, int descriptor, unsigned events) {
  return change(set->descriptor, descriptor, EVFILT_READ, events & AZ_READABLE ? EV_ADD : EV_DELETE, 0) &&
         change(set->descriptor, descriptor, EVFILT_WRITE, events & AZ_WRITABLE ? EV_ADD : EV_DELETE, 0);
}

size_t az_watch_set_ready(const struct az_watch_set *set, struct az_ready out[AZ_MOST_READY]) {
  struct kevent events[AZ_MOST_READY];
  int found = kevent(set->descriptor, NULL, 0, events, AZ_MOST_READY, &(struct timespec){0});

  size_t count = 0;
  for (int i = 0; i < found; i++) {
    if (set->has_alarm && (int)events[i].ident == set->alarm) continue;
    out[count++] =
        (struct az_ready){(int)events[i].ident, events[i].filter == EVFILT_READ ? AZ_READABLE : AZ_WRITABLE};
  }
  return count;
}

bool az_watch_set_add_alarm(struct az_watch_set *set, struct az_error *err) {
  if (set->has_alarm) return true;
  set->alarm = open_queue();
  if (set->alarm < 0) return fail_for_descriptor(err);

  set->has_alarm = az_watch_set_put(set, set->alarm, AZ_READABLE) || fail_for_descriptor(err);
  if (!set->has_alarm) close(set->alarm);
  return set->has_alarm;
}

void az_watch_set_alarm(struct az_watch_set *set, double seconds) {
  change(set->alarm, 0, EVFILT_TIMER, EV_DELETE, 0);
  if (isfinite(seconds))
    change(set->alarm, 0, EVFILT_TIMER, EV_ADD | EV_ONESHOT, (intptr_t)ceil(fmax(seconds, 0) * 1000));
}

#endif

void az_watch_sets_wait(const struct az_watch_set *const sets[], size_t count, double seconds) {
  struct pollfd one = {0}, *all = count > 1 ? calloc(count, sizeof *all) : &one;
  if (!all) return; /* a wait may always end early */

  for (size_t i = 0; i < count; i++) all[i] = (struct pollfd){.fd = sets[i]->descriptor, .events = POLLIN};
  poll(all, (nfds_t)count, (int)fmin(ceil(seconds * 1000), 1e9));
  if (count > 1) free(all);
}
