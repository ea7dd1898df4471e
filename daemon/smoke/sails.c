#include "daemon/smoke/sails.h"

#include "daemon/geometry/pose.h"
#include "kernels/list.h"

#include <string.h>

// A soft face gives way like a slab of air as thick as the cloth is long. With the shares below, a mode
// of the cloth is stable whatever its mass, its stiffness and the mass of air that it moves.
#define FELT_SHARE (1.0 / 6)      // of a change of pressure, which the cloth feels at once
#define SETTLING_SHARE (1.0 / 12) // of it, which settles in each step
#define INERTIA_SHARE 0.1         // of the slab's mass, which the cloth takes on

#define SHORTEST_LENGTH 4.0 // cells
// Make-up air takes the stiffness from a sealed pocket, so nothing else would end its excess pressure.
#define SEALED_MEMORY 0.75f
#define LEAST_WEIGHT 0.05 // a node that gathers less is at the fringe of the soft faces

static struct outline outline_of(const struct sail *sail, const struct quad *positions, const struct air *air,
                                 coords *vertices) {
    for (uint32_t node = 0; node < sail->node_count; node++)
        outline_locate(&air->def, (double[]){positions[node].x, positions[node].y, positions[node].z},
                       vertices[node]);
    return (struct outline){.is_mesh = true,
                            .pose = pose_identity,
                            .vertices = vertices,
                            .triangles = sail->triangles,
                            .vertex_count = sail->node_count,
                            .triangle_count = sail->triangle_count};
}

static bool meets_grid(const struct sail_outlines *outlines, const struct smoke_grid *grid) {
    coords low, high;
    outline_swept_bounds(&outlines->before, &outlines->after, low, high);
    for (int axis = 0; axis < 3; axis++)
        if (high[axis] < -1 || low[axis] > grid->cells[axis])
            return false;
    return true;
}

static double length_in_cells(const struct sail *sail, const struct air *air) {
    const int32_t *cells = air->grid.cells;
    double area = 0;
    for (uint32_t node = 0; node < sail->node_count; node++)
        area += sail->after[node].w;
    return fmin(sqrt(area) / air->def.cell_size, fmax(cells[0], fmax(cells[1], cells[2])));
}

bool sails_place(struct sails *sails, const struct coupling *coupling, struct air *air, bool *changed) {
    const struct sail *cloths = coupling->sails.items;
    size_t node_count = 0;
    for (size_t k = 0; k < coupling->sails.count; k++)
        node_count += cloths[k].node_count;
    if (!batch_reserve(&sails->vertices, 2 * node_count, sizeof(coords)))
        return false;
    *changed = sails->met_grid;
    sails->met_grid = false;
    sails->outlines.count = 0;
    sails->length = SHORTEST_LENGTH;
    coords *vertices = sails->vertices.items;
    for (size_t k = 0; k < coupling->sails.count; vertices += 2 * (size_t)cloths[k++].node_count) {
        struct sail_outlines outlines = {
            .before = outline_of(cloths + k, cloths[k].before, air, vertices),
            .after = outline_of(cloths + k, cloths[k].after, air, vertices + cloths[k].node_count)};
        if ((outlines.meets_grid = meets_grid(&outlines, &air->grid))) {
            sails->met_grid = *changed = true;
            sails->length = fmax(sails->length, length_in_cells(cloths + k, air));
        }
        BATCH_ADD(&sails->outlines, outlines);
    }
    air->softness = sails->met_grid ? (float)(1 / sails->length) : 0;
    return !sails->outlines.batch.failed;
}

void sails_add_moving(struct sails *sails, struct obstacles *obstacles, const struct air *air) {
    for (uint32_t k = 0; k < sails->outlines.count; k++) {
        struct sail_outlines *outlines = &sails->outlines.items[k];
        outlines->first_face = obstacles->soft.count;
        if (outlines->meets_grid)
            obstacles_add_moving(obstacles, air, &outlines->before, &outlines->after, true);
        outlines->end_face = obstacles->soft.count;
    }
}

bool sails_soften(struct obstacles *obstacles, struct pockets *pockets, const struct air *air) {
    if (obstacles->soft.count > 0 && !pockets_find(pockets, &air->grid, obstacles->flags))
        return false;
    for (uint32_t k = 0; k < obstacles->soft.count; k++) {
        struct soft_face *face = &obstacles->soft.items[k];
        const struct pocket_run *low = pockets_at(pockets, &air->grid, face->low),
                                *high = pockets_at(pockets, &air->grid, face->high);
        face->memory = low == high || (low->is_open && high->is_open) ? 1 : SEALED_MEMORY;
    }
    return !obstacles->piercings.batch.failed && BATCH_UPLOAD(&obstacles->soft, air->device);
}

void sails_yield(const struct obstacles *obstacles, const struct air *air) {
    DEVICE_RUN(air->device, smoke_yield, batch_range(obstacles->soft.count, 4),
               obstacles->soft.batch.on_device, air->velocity, air->settled_pressure, air->softness);
}

void sails_feel(struct obstacles *obstacles, const struct air *air) {
    if (air->softness == 0)
        return;
    DEVICE_RUN(air->device, smoke_feel, batch_range(obstacles->soft.count, 4),
               obstacles->soft.batch.on_device, air->velocity, air->settled_pressure, air->pressure,
               (float)FELT_SHARE);
    DEVICE_RUN(air->device, smoke_settle, grid_cells(&air->grid, 0.2f), air->grid, air->settled_pressure,
               air->pressure, (float)SETTLING_SHARE);
    BATCH_DOWNLOAD(&obstacles->soft, air->device);
}

static uint32_t face_key(int32_t high, int axis) {
    return 3 * (uint32_t)high + (uint32_t)axis;
}

static void find_normals_of(const struct outline *outline, struct sail_node *nodes) {
    memset(nodes, 0, outline->vertex_count * sizeof *nodes);
    for (uint32_t triangle = 0; triangle < outline->triangle_count; triangle++) {
        const uint32_t *corners = outline->triangles[triangle];
        coords normal;
        coords_normal(outline->vertices[corners[0]], outline->vertices[corners[1]],
                      outline->vertices[corners[2]], normal);
        for (int k = 0; k < 3; k++)
            for (int axis = 0; axis < 3; axis++)
                nodes[corners[k]].normal[axis] += normal[axis];
    }
    for (struct sail_node *node = nodes; node < nodes + outline->vertex_count; node++) {
        const double scale = 1 / (sqrt(coords_dot(node->normal, node->normal)) + 1e-100);
        for (int axis = 0; axis < 3; axis++)
            node->normal[axis] *= scale;
    }
}

static void take_from(struct sail_node *node, const struct soft_face *face, double weight) {
    node->pressure -= weight * node->normal[face->axis] * face->rise;
    node->weight += weight * fabs(node->normal[face->axis]);
}

// Cloth that is finer than the grid has nodes that no link pierces, so each looks at the twelve round it.
static void take_from_around(const struct sails *sails, const struct obstacles *obstacles,
                             const struct smoke_grid *grid, const coords at, struct sail_node *node) {
    int32_t lowest[3];
    double shares[3][2];
    for (int axis = 0; axis < 3; axis++) {
        if (!(at[axis] > -0.5 && at[axis] < grid->cells[axis] - 0.5))
            return;
        lowest[axis] = (int32_t)(at[axis] + 1) - 1;
        shares[axis][1] = at[axis] - lowest[axis];
        shares[axis][0] = 1 - shares[axis][1];
    }
    UNROLLED_FOR (int axis = 0; axis < 3; axis++)
        UNROLLED_FOR (int link = 0; link < 4; link++) {
            const int32_t high =
                grid_index(grid, lowest) + grid->stride[axis] + line_at(grid, axis, link % 2, link / 2);
            if (has_flag(obstacles->flags[high], CELL_AIR | FACE_SOFT(axis)))
                take_from(node, &obstacles->soft.items[*cell_map_at(&sails->faces, face_key(high, axis))],
                          shares[first_across(axis)][link % 2] * shares[second_across(axis)][link / 2]);
        }
}

static void gather_pressure(struct sails *sails, const struct sail_outlines *outlines,
                            const struct obstacles *obstacles, const struct smoke_grid *grid) {
    const struct outline *outline = &outlines->after;
    struct sail_node *nodes = sails->nodes.items;
    find_normals_of(outline, nodes);
    for (uint32_t face = outlines->first_face; face < outlines->end_face; face++) {
        const struct piercing *piercing = &obstacles->piercings.items[face];
        for (int k = 0; k < 3; k++)
            take_from(&nodes[outline->triangles[piercing->triangle][k]], &obstacles->soft.items[face],
                      piercing->weights[k]);
    }
    for (uint32_t node = 0; node < outline->vertex_count; node++)
        take_from_around(sails, obstacles, grid, outline->vertices[node], &nodes[node]);
}

// The inertia acts on the difference from the velocity that the air was given.
static void find_loads(struct sails *sails, const struct sail *sail, const struct air *air,
                       double air_density) {
    // In one unit of the solver's pressure.
    const double pascals = air_density * air->def.cell_size / air->seconds;
    for (uint32_t k = 0; k < sail->node_count; k++) {
        const struct sail_node *node = &sails->nodes.items[k];
        const double scale = pascals / (node->weight > LEAST_WEIGHT ? node->weight : LEAST_WEIGHT);
        const double pressure = scale * node->pressure,
                     inertia = scale * node->weight * INERTIA_SHARE * sails->length;
        const struct quad from = sail->before[k], to = sail->after[k];
        const double per_move = inertia / air->seconds;
        sails->loads.items[k] =
            (struct quad){(float)(pressure * node->normal[0] + per_move * (to.x - from.x)),
                          (float)(pressure * node->normal[1] + per_move * (to.y - from.y)),
                          (float)(pressure * node->normal[2] + per_move * (to.z - from.z)), (float)inertia};
    }
}

static void sample_flow(const struct sail *sail, const struct air *air) {
    const double *origin = air->def.origin;
    DEVICE_RUN(air->device, smoke_sample, batch_range(sail->padded_count, 20), .grid = air->grid,
               .velocity = air->velocity, .positions = sail->positions, .flow = sail->draught.flow,
               .origin = {(float)origin[0], (float)origin[1], (float)origin[2]},
               .cells_per_metre = (float)(1 / air->def.cell_size));
}

bool sails_blow(struct sails *sails, const struct coupling *coupling, const struct obstacles *obstacles,
                const struct air *air, double air_density) {
    if (!cell_map_clear(&sails->faces, obstacles->soft.count))
        return false;
    for (uint32_t k = 0; k < obstacles->soft.count; k++)
        *cell_map_at(&sails->faces, face_key(obstacles->soft.items[k].high, obstacles->soft.items[k].axis)) =
            (int32_t)k;
    for (size_t k = 0; k < coupling->sails.count; k++) {
        const struct sail *sail = &coupling->sails.items[k];
        if (!batch_reserve(&sails->nodes.batch, sail->node_count, sizeof *sails->nodes.items) ||
            !batch_reserve(&sails->loads.batch, sail->node_count, sizeof *sails->loads.items))
            return false;
        if (sails->outlines.items[k].meets_grid) {
            gather_pressure(sails, &sails->outlines.items[k], obstacles, &air->grid);
            find_loads(sails, sail, air, air_density);
        } else {
            memset(sails->loads.items, 0, sail->node_count * sizeof *sails->loads.items);
        }
        device_upload(air->device, sail->draught.load, sails->loads.items,
                      sail->node_count * sizeof(struct quad));
        sample_flow(sail, air);
    }
    device_flush(air->device);
    return true;
}

void sails_free(struct sails *sails, struct device *device) {
    batch_free(&sails->outlines.batch, device);
    batch_free(&sails->vertices, device);
    batch_free(&sails->faces.slots.batch, device);
    batch_free(&sails->nodes.batch, device);
    batch_free(&sails->loads.batch, device);
}
