#ifndef AZ_BIND_CATALOG_H
#define AZ_BIND_CATALOG_H

#include "bind/bind.h"
#include "core/catalog/catalog.h"

/* The Lua state's catalog, opened at first use and kept until lua_close. Raises if it cannot be opened. */
struct az_catalog *bind_catalog(lua_State *L);

#endif
