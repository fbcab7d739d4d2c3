#include "bind/bind.h"

void bind_client_open(lua_State *L) { (void)L; }
