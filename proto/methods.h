// The methods of the control socket. This one table drives dispatch, checking and server.schema.
#pragma once

#include "proto/key.h"

enum method_id {
    METHOD_SERVER_INFO,
    METHOD_SERVER_SCHEMA,
    METHOD_WORLD_CREATE,
    METHOD_WORLD_LIST,
    METHOD_WORLD_INFO,
    METHOD_WORLD_SCENE,
    METHOD_WORLD_UPDATE,
    METHOD_WORLD_STEP,
    METHOD_WORLD_PAUSE,
    METHOD_WORLD_RESUME,
    METHOD_WORLD_RESET,
    METHOD_WORLD_DESTROY,
    METHOD_WORLD_WATCH,
    METHOD_WORLD_RAYCAST,
    METHOD_WORLD_SAVE,
    METHOD_WORLD_RESTORE,
    METHOD_WORLD_JOURNAL,
    METHOD_WORLDS_STEP,
    METHOD_COUNT
};

// Each is a map whose members are the method's arguments.
extern const struct key methods[METHOD_COUNT];
