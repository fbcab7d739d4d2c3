/* A C program that runs a Lua state on each of several threads. The states share nothing, so there is no
 * locking to do. `make host-example` builds and runs it.
 *
 * Each state deploys a stack to an emulator of its own, then starts an operation that it never waits for:
 * lua_close ends it and frees everything. */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREAD_COUNT = 4 };

static const char SCRIPT[] =
    "local name, directory = ...\n"
    "local azure = require 'azure'\n"
    "local emulator = assert(azure.emulator.start())\n"
    "local client = emulator:client()\n"
    "local function program()\n"
    "  local group = azure.resources.ResourceGroup('hosted', { location = 'eastus' })\n"
    "  return { id = azure.network.RouteTable('routes', { resourceGroupName = group.name }).id }\n"
    "end\n"
    "local stack = azure.stack { name = name, state = directory, client = client, program = program }\n"
    "local id = assert(stack:up()).outputs.id\n"
    "assert(stack:destroy())\n"
    "client:get(id)\n"
    "client:step(0)\n"
    "return id\n";

struct job {
  pthread_t thread;
  char name[16];
  const char *directory;
  int status;
};

static void *run(void *argument) {
  struct job *job = argument;
  lua_State *L = luaL_newstate();
  if (!L) return NULL;
  luaL_openlibs(L);
  job->status = luaL_loadstring(L, SCRIPT);
  if (job->status == LUA_OK) {
    lua_pushstring(L, job->name);
    lua_pushstring(L, job->directory);
    job->status = lua_pcall(L, 2, 1, 0);
  }
  printf("%s: %s %s\n", job->name,
         job->status == LUA_OK ? "deployed" : "failed:", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s STATE_DIRECTORY\n", argv[0]);
    return EXIT_FAILURE;
  }
  struct job jobs[THREAD_COUNT];
  int started = 0, succeeded = 0;
  for (; started < THREAD_COUNT; started++) {
    jobs[started] = (struct job){.directory = argv[1], .status = LUA_ERRMEM};
    snprintf(jobs[started].name, sizeof jobs[started].name, "thread%d", started + 1);
    if (pthread_create(&jobs[started].thread, NULL, run, &jobs[started]) != 0) break;
  }
  for (int i = 0; i < started; i++) {
    pthread_join(jobs[i].thread, NULL);
    succeeded += jobs[i].status == LUA_OK;
  }
  return succeeded == THREAD_COUNT ? EXIT_SUCCESS : EXIT_FAILURE;
}
