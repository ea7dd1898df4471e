#include "daemon/cloth/particles/pattern.h"

#include "daemon/list.h"

bool pattern_create(struct pattern *pattern, uint32_t triangle_count, uint32_t added_count) {
    *pattern = (struct pattern){.triangle_count = triangle_count, .added_count = added_count};
    return NEW(pattern->shown, triangle_count) && NEW(pattern->uvs, triangle_count) &&
           NEW(pattern->threads, triangle_count) && NEW(pattern->severed, triangle_count) &&
           NEW(pattern->added, added_count);
}

void pattern_release(struct pattern *pattern) {
    free(pattern->shown);
    free(pattern->uvs);
    free(pattern->threads);
    free(pattern->severed);
    free(pattern->added);
}
