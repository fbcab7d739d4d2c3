#include "bind/bind.h"

void bind_resource_open(lua_State *L) { (void)L; }
