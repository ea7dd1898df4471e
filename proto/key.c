#include "proto/key.h"

#include "proto/materials.h"

#include <string.h>

const struct key *key_child(const struct key *key, const char *name) {
    if (key->item)
        return key->item;
    for (const struct key *member = key->members; member->name; member++)
        if (strcmp(member->name, name) == 0)
            return member;
    return NULL;
}

const char *key_choice(const struct key *key, size_t index) {
    if (key->type == KEY_MATERIAL)
        return index < material_count ? materials[index].name : NULL;
    return key->choices[index];
}

int key_choice_index(const struct key *key, const char *word) {
    for (int index = 0; key_choice(key, index); index++)
        if (strcmp(key_choice(key, index), word) == 0)
            return index;
    return -1;
}

uint32_t key_numbers(const struct key *key) {
    return key->type == KEY_ROTATION ? 4 : key->count ? key->count : 1;
}
