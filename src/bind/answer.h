#ifndef AZ_BIND_ANSWER_H
#define AZ_BIND_ANSWER_H

#include "bind/bind.h"

/* Adds `writable` to the module table, which is on top of the stack. */
void bind_answer_open(lua_State *L);

#endif
