#include "bind/bind.h"

void bind_class_open(lua_State *L) { (void)L; }
