#include "bind/bind.h"

void bind_catalog_open(lua_State *L) { (void)L; }
