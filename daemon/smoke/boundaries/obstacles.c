#include "daemon/smoke/boundaries/obstacles.h"

#include "daemon/geometry/pose.h"
#include "daemon/smoke/boundaries/sweep.h"
#include "daemon/smoke/boundaries/voxeliser.h"
#include "daemon/smoke/boundaries/walls.h"
#include "kernels/list.h"

#include <assert.h>
#include <stdlib.h>

struct drawing {
    struct obstacles *obstacles;
    const struct air *air;
    int32_t *flags;
    const struct grid_shape *from, *to; // the first is NULL for a surface at rest
    struct pose motion, reverse;        // of a primitive, over the step
    bool is_soft;
    coords translation; // m/s, of a cavity or a shell as a whole; zero for a solid
};

bool obstacles_are_in(const struct scene *scene) {
    return scene->collider_count > 0 || scene->cloth_count > 0;
}

// The host's two copies of the flags are not counted. Only a GPU needs them, and then the air's own arrays,
// which are counted, are not in the host's memory.
size_t obstacles_footprint(const struct scene *scene, const struct smoke_grid *grid) {
    const size_t arrays =
        (size_t)obstacles_are_in(scene) + (scene->collider_count > 0); // `fixed`, and the apertures
    return arrays * grid_values(grid) * sizeof(int32_t);
}

// Zeroed, and addressed from cell (0, 0, 0). `block` receives what to free. NULL when memory runs out.
static int32_t *new_flags(const struct smoke_grid *grid, int32_t **block) {
    *block = calloc(grid_values(grid), sizeof **block);
    return *block ? *block + grid_lead(grid) : NULL;
}

bool obstacles_create(struct obstacles *obstacles, const struct air *air) {
    *obstacles = (struct obstacles){.flags = air->flags};
    return air->device->type->is_host ||
           ((obstacles->flags = new_flags(&air->grid, &obstacles->flags_block)) &&
            (obstacles->uploaded = new_flags(&air->grid, &obstacles->uploaded_block)));
}

bool obstacles_allocate_fixed(struct obstacles *obstacles, const struct air *air) {
    if (!obstacles->fixed) {
        obstacles->fixed = new_flags(&air->grid, &obstacles->fixed_block);
        obstacles_clear_fixed(obstacles, air);
    }
    return obstacles->fixed != NULL;
}

void obstacles_release_fixed(struct obstacles *obstacles) {
    free(obstacles->fixed_block);
    obstacles->fixed = obstacles->fixed_block = NULL;
}

void obstacles_free(struct obstacles *obstacles, struct device *device) {
    free(obstacles->flags_block);
    free(obstacles->uploaded_block);
    free(obstacles->fixed_block);
    device_list_free(&obstacles->driven.list, device);
    device_list_free(&obstacles->wetted.list, device);
    device_list_free(&obstacles->soft.list, device);
    device_list_free(&obstacles->piercings.list, device);
    device_list_free(&obstacles->scratch, device);
    apertures_free(&obstacles->apertures, device);
    redistribution_free(&obstacles->redistribution, device);
}

static void mesh_move(const struct drawing *drawing, const struct crossing *crossing, coords move) {
    move[0] = move[1] = move[2] = 0;
    for (int k = 0; k < 3; k++) {
        const uint32_t vertex = drawing->to->triangles[crossing->triangle][k];
        for (int axis = 0; axis < 3; axis++)
            move[axis] += crossing->weights[k] *
                          (drawing->to->vertices[vertex][axis] - drawing->from->vertices[vertex][axis]);
    }
}

// How far a point of a primitive's surface moves in the step, in cells. It is a central difference, so that a
// spinning surface moves along its tangent. A shape that grows also moves along its normal, by as much as the
// point lay outside it before.
static void primitive_move(const struct drawing *drawing, const struct crossing *crossing, coords move) {
    coords ahead, behind, normal;
    pose_apply(&drawing->motion, crossing->at, ahead);
    pose_apply(&drawing->reverse, crossing->at, behind);
    const double growth = grid_shape_distance(drawing->from, behind, normal) -
                          grid_shape_distance(drawing->to, crossing->at, normal);
    for (int axis = 0; axis < 3; axis++)
        move[axis] = (ahead[axis] - behind[axis]) / 2 + growth * normal[axis];
}

static void soften(const struct drawing *drawing, const struct crossing *crossing, int32_t low, int32_t high,
                   const struct driven_face *face) {
    const double *weights = crossing->weights;
    drawing->flags[high] |= FACE_SOFT(crossing->axis);
    DEVICE_LIST_ADD(&drawing->obstacles->soft,
                    (struct soft_face){low, high, crossing->axis, .push = face->push,
                                       .enclosing_push = face->enclosing_push});
    DEVICE_LIST_ADD(
        &drawing->obstacles->piercings,
        (struct piercing){crossing->triangle, {(float)weights[0], (float)weights[1], (float)weights[2]}});
}

// The velocity with which a face pushes air. Only motion along the surface's normal counts, since a surface
// that slides along itself would otherwise pump air at every step of its voxel staircase. But enclosed air
// travels with its walls, so their `translation` counts in full.
static float push_of(const struct crossing *crossing, const coords velocity, const coords translation) {
    const double *normal = crossing->normal;
    coords relative;
    coords_subtract(velocity, translation, relative);
    return (float)(translation[crossing->axis] +
                   coords_dot(relative, normal) / coords_dot(normal, normal) * normal[crossing->axis]);
}

static void push_air(const struct drawing *drawing, const struct crossing *crossing, int32_t low,
                     int32_t high) {
    coords velocity;
    (drawing->to->is_mesh ? mesh_move : primitive_move)(drawing, crossing, velocity);
    for (int axis = 0; axis < 3; axis++)
        velocity[axis] *= drawing->air->def.cell_size / drawing->air->step_seconds;
    const float enclosing = push_of(crossing, velocity, drawing->translation);
    const struct driven_face face = {
        high, crossing->axis, (float)velocity[crossing->axis],
        drawing->to->is_cavity ? enclosing : push_of(crossing, velocity, (coords){0}), enclosing};
    const bool is_driven = face.drag != 0 || face.push != 0 || face.enclosing_push != face.push;
    if (is_driven)
        DEVICE_LIST_ADD(&drawing->obstacles->driven, face);
    const bool is_soft = drawing->is_soft && drawing->flags[low] & drawing->flags[high] & CELL_AIR;
    if (is_soft)
        soften(drawing, crossing, low, high, &face);
    for (int side = 0; side < 2; side++) {
        const struct wetted_cell wetted = {side ? high : low,
                                           2 * crossing->axis + !side,
                                           {(float)velocity[0], (float)velocity[1], (float)velocity[2]}};
        if (is_soft || face.push != 0 || face.enclosing_push != 0)
            drawing->flags[wetted.cell] |= CELL_AT_MOVING_WALL;
        if (drawing->air->def.viscosity > 0 || !grid_shape_is_shell(drawing->to))
            DEVICE_LIST_ADD(&drawing->obstacles->wetted, wetted);
    }
}

static void close_crossed_face(void *context, const struct crossing *crossing) {
    struct drawing *drawing = context;
    const struct smoke_grid *grid = &drawing->air->grid;
    const int axis = crossing->axis;
    if (!(crossing->at[axis] > -1 && crossing->at[axis] < grid->cells[axis]))
        return;
    // Which face of `cell` is crossed; truncation rounds up in the low ghost.
    const int side = crossing->at[axis] > 0;
    const int32_t cell = grid_index(
        grid, (int32_t[]){(int32_t)crossing->at[0], (int32_t)crossing->at[1], (int32_t)crossing->at[2]});
    if (!(drawing->flags[cell] & FACE_OPEN(axis, side)))
        return;
    walls_close(grid, drawing->flags, cell, axis, side);
    const int32_t beyond = grid_beyond(grid, cell, axis, side);
    if (drawing->from)
        push_air(drawing, crossing, side ? cell : beyond, side ? beyond : cell);
    else if (side && crossing->at[axis] < grid->cells[axis] - 1)
        apertures_note(&drawing->obstacles->apertures, crossing, cell);
}

static void make_run_solid(void *context, int32_t first_cell, int32_t count) {
    const struct drawing *drawing = context;
    for (int32_t cell = first_cell; cell < first_cell + count; cell++)
        walls_make_solid(&drawing->air->grid, drawing->flags, cell);
}

static void draw(struct drawing *drawing) {
    voxelise_surface(&drawing->air->grid, drawing->to, 3, close_crossed_face, drawing);
    voxelise_solid(&drawing->air->grid, drawing->to, &drawing->obstacles->scratch, make_run_solid, drawing);
}

void obstacles_clear_fixed(struct obstacles *obstacles, const struct air *air) {
    if (obstacles->fixed)
        walls_clear(air, obstacles->fixed);
}

void obstacles_add_fixed(struct obstacles *obstacles, const struct air *air, const struct grid_shape *shape) {
    assert(obstacles->fixed);
    draw(&(struct drawing){.obstacles = obstacles, .air = air, .flags = obstacles->fixed, .to = shape});
}

bool obstacles_finish_fixed(struct obstacles *obstacles, struct air *air) {
    return apertures_finish(&obstacles->apertures, air, obstacles->fixed);
}

void obstacles_shift(struct obstacles *obstacles, const struct air *air, struct grid_shift shift) {
    walls_shift(air, obstacles->flags, shift);
}

void obstacles_begin(struct obstacles *obstacles, const struct air *air) {
    walls_restart(air, obstacles->flags, obstacles->fixed);
    obstacles->driven.count = obstacles->wetted.count = 0;
    obstacles->soft.count = obstacles->piercings.count = 0;
    obstacles->redistribution.sides.meshes.count = 0;
}

static void find_translation(struct drawing *drawing) {
    const struct grid_shape *from = drawing->from, *to = drawing->to;
    const double speed = drawing->air->def.cell_size / drawing->air->step_seconds;
    for (int axis = 0; axis < 3 && (to->is_cavity || grid_shape_is_shell(to)); axis++) {
        double sum = 0;
        for (uint32_t vertex = 0; vertex < to->vertex_count; vertex++)
            sum += to->vertices[vertex][axis] - from->vertices[vertex][axis];
        drawing->translation[axis] =
            speed *
            (to->is_mesh ? sum / to->vertex_count : to->pose.position[axis] - from->pose.position[axis]);
    }
}

void obstacles_add_moving(struct obstacles *obstacles, const struct air *air, const struct grid_shape *from,
                          const struct grid_shape *to, bool is_soft) {
    assert(obstacles->fixed);
    const struct pose inverse = pose_inverse(&from->pose), motion = pose_compose(&to->pose, &inverse);
    struct drawing drawing = {obstacles, air, obstacles->flags, from, to, motion, pose_inverse(&motion),
                              is_soft,   {0}};
    find_translation(&drawing);
    draw(&drawing);
    sweep_mark(&air->grid, from, to, obstacles->flags);
    if (to->is_mesh)
        DEVICE_LIST_ADD(&obstacles->redistribution.sides.meshes, (struct moving_mesh){{from, to}});
}

// Viscosity and advection read the faces just inside a solid, so those get the solid's velocity. Each cell
// lists only its own low faces.
static void drive_inner_faces(struct obstacles *obstacles, const struct smoke_grid *grid) {
    for (uint32_t k = 0; k < obstacles->wetted.count; k++) {
        const struct wetted_cell *wetted = &obstacles->wetted.items[k];
        int32_t *flags = obstacles->flags + wetted->cell;
        if ((*flags & (CELL_SOLID | CELL_DRIVEN)) != CELL_SOLID)
            continue;
        *flags |= CELL_DRIVEN;
        for (int axis = 0; axis < 3; axis++)
            if (obstacles->flags[grid_beyond(grid, wetted->cell, axis, 0)] & CELL_SOLID)
                DEVICE_LIST_ADD(&obstacles->driven,
                                (struct driven_face){wetted->cell, axis, wetted->velocity[axis], 0, 0});
    }
}

// Whether a face has air on both sides, of which exactly one is an enclosed space.
static bool encloses(const struct obstacles *obstacles, const struct components *components,
                     const struct smoke_grid *grid, int32_t high, int axis) {
    const int32_t low = grid_beyond(grid, high, axis, 0);
    return obstacles->flags[low] & obstacles->flags[high] & CELL_AIR &&
           component_is_enclosed(components_at(components, grid, low), grid) !=
               component_is_enclosed(components_at(components, grid, high), grid);
}

static bool push_enclosed_air(struct obstacles *obstacles, struct components *components,
                              const struct smoke_grid *grid) {
    if (obstacles->driven.count > 0 && !components_find(components, grid, obstacles->flags))
        return false;
    for (struct driven_face *face = obstacles->driven.items;
         face < obstacles->driven.items + obstacles->driven.count; face++)
        if (face->enclosing_push != face->push &&
            encloses(obstacles, components, grid, face->cell, face->axis))
            face->push = face->enclosing_push;
    for (struct soft_face *face = obstacles->soft.items; face < obstacles->soft.items + obstacles->soft.count;
         face++)
        if (face->enclosing_push != face->push &&
            encloses(obstacles, components, grid, face->high, face->axis))
            face->push = face->enclosing_push;
    return true;
}

bool obstacles_finish(struct obstacles *obstacles, struct components *components, struct air *air) {
    if (!push_enclosed_air(obstacles, components, &air->grid))
        return false;
    obstacles->pushing_count = obstacles->driven.count;
    drive_inner_faces(obstacles, &air->grid);
    if (obstacles->scratch.failed || obstacles->wetted.list.failed ||
        (air->def.viscosity > 0 && !DEVICE_LIST_UPLOAD(&obstacles->wetted, air->device)) ||
        !DEVICE_LIST_UPLOAD(&obstacles->driven, air->device))
        return false;
    if (air->steps > 0 && !redistribution_plan(&obstacles->redistribution, air, obstacles->flags))
        return false;
    walls_upload(air, obstacles->flags, obstacles->uploaded);
    return true;
}

bool obstacles_are_moving(const struct obstacles *obstacles) {
    return obstacles->pushing_count > 0 || obstacles->soft.count > 0 ||
           redistribution_has_work(&obstacles->redistribution);
}

// Where two solids overlap, a face may be in both parts of the list, so each has a pass.
void obstacles_drag(const struct obstacles *obstacles, const struct air *air) {
    const struct driven_face *faces = obstacles->driven.list.on_device;
    if (obstacles->driven.count == 0)
        return;
    DEVICE_RUN(air->device, smoke_drive, device_list_range(obstacles->pushing_count, 2), faces, air->velocity,
               false);
    DEVICE_RUN(air->device, smoke_drive,
               device_list_range(obstacles->driven.count - obstacles->pushing_count, 2),
               faces + obstacles->pushing_count, air->velocity, false);
}

void obstacles_push(const struct obstacles *obstacles, const struct air *air) {
    DEVICE_RUN(air->device, smoke_drive, device_list_range(obstacles->pushing_count, 2),
               obstacles->driven.list.on_device, air->velocity, true);
}
