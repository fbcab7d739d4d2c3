/* The resource userdata, as the rest of the binding sees it. */
#ifndef AZ_BIND_RESOURCE_H
#define AZ_BIND_RESOURCE_H

#include "bind/bind.h"
#include "core/model/schema/declaration.h"

/* Class(name, args, opts) and Class.get(name, id, opts). The class's userdata, which owns `class`, is at
 * index 1 and the three arguments follow it. Each pushes the resource and gives 1, or yields, and so must be
 * the last call of a C function. */
int bind_resource_declare(lua_State *L, const struct az_class *class);
int bind_resource_get(lua_State *L, const struct az_class *class);
/* The class that made the value, or NULL if it is no resource. */
const struct az_class *bind_resource_class(lua_State *L, int index);

/* inspect.c */

/* Follows the name of a resource of which that is true. */
#define BIND_NEEDS_STACK                                                                                     \
  "uses an Output that only a stack can work out; outside one, only the id, name and location of another "   \
  "resource are known"

/* Pushes a slot with what az_graph_describe gives for the resource. `subscription` may be NULL. */
const json_t *bind_push_description(lua_State *L, int index, const char *subscription);

#endif
