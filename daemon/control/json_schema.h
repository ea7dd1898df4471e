// The schema and method tables as JSON Schema, for server.schema.
#pragma once

#include "daemon/scene/tree/writer.h"

void json_schema_write(struct writer *writer);
