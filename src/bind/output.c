#include "bind/bind.h"

void bind_output_open(lua_State *L) { (void)L; }
