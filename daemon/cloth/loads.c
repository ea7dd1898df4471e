#include "daemon/cloth/loads.h"

// Passes a load that is about `origin` up a chain of parents, as far as a body that is free.
static void pass_up(const struct particle_system *system, const struct scene *scene, int32_t parent,
                    const double origin[3], const struct load *load) {
    const point force = point_of_floats(load->force);
    for (; parent >= 0; parent = scene->colliders[parent].placement.parent) {
        const struct collider_def *def = &scene->colliders[parent];
        struct collider *collider = system->colliders[parent];
        if (def->pivot || collider_def_is_root(def))
            load_add(&collider->load, force,
                     point_of_floats(load->torque) +
                         point_cross(point_between(collider->poses[1].position, origin), force));
        if (collider_def_is_free(def))
            return;
    }
}

void loads_add(const struct particle_system *system, const struct scene *scene, uint32_t collider,
               const struct load *load) {
    load_add(&system->colliders[collider]->load, point_of_floats(load->force), point_of_floats(load->torque));
    if (!collider_def_is_free(&scene->colliders[collider]))
        pass_up(system, scene, scene->colliders[collider].placement.parent,
                system->colliders[collider]->poses[1].position, load);
}

void loads_sum(const struct particle_system *system, const struct scene *scene) {
    for (uint32_t k = 0; k < system->collider_count; k++)
        system->colliders[k]->load = (struct load){{0}, {0}};
    for (uint32_t k = 0; k < system->cloth_count; k++)
        for (size_t place = 0; place < system->cloths[k]->contact.loads.count; place++) {
            const struct collider_load *load = &system->cloths[k]->contact.loads.items[place];
            loads_add(system, scene, load->collider, &load->load);
        }
    for (uint32_t k = 0; system->bodies.count > 0 && k < system->collider_count; k++)
        loads_add(system, scene, k, &system->bodies.loads[k]);
    for (uint32_t k = 0; k < system->pin_count; k++)
        pass_up(system, scene, scene->pins[k].placement.parent, system->pins[k]->to.position,
                &system->pins[k]->load);
}
