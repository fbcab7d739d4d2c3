/* azure.cli.terminal: what the command needs of its process. The library never loads it. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <lauxlib.h>
#include <lua.h>

__attribute__((visibility("default"))) int luaopen_azure_cli_terminal(lua_State *L);

enum { INPUT_POLL_MS = 50, SECONDS_TO_NOTICE = 2 };

/* Signals belong to the process, so this cannot live in a lua_State. */
static volatile sig_atomic_t interrupted; /* the number of the signal */

static int check_descriptor(lua_State *L, int index) {
  luaL_Stream *stream = luaL_checkudata(L, index, LUA_FILEHANDLE);
  luaL_argcheck(L, stream->closef, index, "the file is closed");
  return fileno(stream->f);
}

static int terminal_is_terminal(lua_State *L) {
  lua_pushboolean(L, isatty(check_descriptor(L, 1)));
  return 1;
}

static int terminal_size(lua_State *L) {
  struct winsize size;
  if (ioctl(check_descriptor(L, 1), TIOCGWINSZ, &size) != 0 || !size.ws_col || !size.ws_row) return 0;
  lua_pushinteger(L, size.ws_col);
  lua_pushinteger(L, size.ws_row);
  return 2;
}

static int terminal_set_echo(lua_State *L) {
  int descriptor = check_descriptor(L, 1);
  struct termios settings;
  if (tcgetattr(descriptor, &settings) != 0) return luaL_fileresult(L, 0, NULL);

  settings.c_lflag &= ~(tcflag_t)ECHO;
  if (lua_toboolean(L, 2)) settings.c_lflag |= ECHO;
  return luaL_fileresult(L, tcsetattr(descriptor, TCSANOW, &settings) == 0, NULL);
}

static int terminal_now(lua_State *L) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  lua_pushnumber(L, (lua_Number)now.tv_sec + (lua_Number)now.tv_nsec / 1e9);
  return 1;
}

static void on_interrupt(int number) {
  if (interrupted) _exit(128 + number);
  interrupted = number;
  alarm(SECONDS_TO_NOTICE);
}

/* Nothing has looked at the flag, so the user's program is stuck. The journal makes it safe to leave. */
static void on_unnoticed(int number) {
  static const char message[] = "error: interrupted while the program was running\n";
  ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
  (void)written;
  _exit(128 + (interrupted ? interrupted : number));
}

static int notice_interrupt(void) {
  if (!interrupted) return 0;
  alarm(0);
  return 1;
}

/* Unlike SIG_IGN, a handler is not passed on to the programs that we start. */
static void on_broken_pipe(int number) { (void)number; }

static int handle(int number, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
  sigfillset(&action.sa_mask);
  return sigaction(number, &action, NULL) == 0;
}

static int terminal_catch_signals(lua_State *L) {
  int ok = handle(SIGALRM, on_unnoticed) && handle(SIGINT, on_interrupt) && handle(SIGTERM, on_interrupt) &&
           handle(SIGPIPE, on_broken_pipe);
  return luaL_fileresult(L, ok, NULL);
}

static int terminal_interrupted(lua_State *L) {
  lua_pushboolean(L, notice_interrupt());
  return 1;
}

/* The wait is cut in slices because the signal may be delivered to another thread. */
static int terminal_await_input(lua_State *L) {
  struct pollfd input = {.fd = check_descriptor(L, 1), .events = POLLIN};
  while (!interrupted && poll(&input, 1, INPUT_POLL_MS) <= 0) continue;
  lua_pushboolean(L, !notice_interrupt());
  return 1;
}

static int terminal_await_interrupt(lua_State *L) {
  (void)L;
  while (!notice_interrupt()) poll(NULL, 0, INPUT_POLL_MS);
  return 0;
}

/* glibc sets small blocks aside unmerged, and sweeps them all whenever a large one is asked for. A run asks
 * for both kinds by the million, and spends a tenth of its time on those sweeps. It also stops giving
 * large blocks back to the system after the first, unless it is told where those begin. */
static int terminal_tune_allocator(lua_State *L) {
  (void)L;
#ifdef __GLIBC__
  mallopt(M_MXFAST, 0);
  mallopt(M_MMAP_THRESHOLD, 128 * 1024);
#endif
  return 0;
}

int luaopen_azure_cli_terminal(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"isTerminal", terminal_is_terminal},
      {"size", terminal_size},
      {"setEcho", terminal_set_echo},
      {"now", terminal_now},
      {"catchSignals", terminal_catch_signals},
      {"interrupted", terminal_interrupted},
      {"awaitInput", terminal_await_input},
      {"awaitInterrupt", terminal_await_interrupt},
      {"tuneAllocator", terminal_tune_allocator},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
