#include "bind/bind.h"

void bind_stack_open(lua_State *L) { (void)L; }
