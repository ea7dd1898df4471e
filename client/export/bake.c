#include "client/export/bake.h"

#include "client/common/json.h"
#include "client/common/output.h"
#include "client/export/npy.h"
#include "client/export/obj.h"
#include "client/export/pc2.h"
#include "client/export/vtk.h"
#include "client/lib/failure.h"
#include "client/lib/vector.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { POSE_NUMBERS = 7 };

const char *const format_names[FORMAT_COUNT] = {"npy", "obj", "pc2", "vtk", "vdb"};

struct named_cache {
    char file[NAME_MAX + 1]; // first, so that strcmp() orders the tree
    struct pc2 pc2;
};

// A collider's mesh. Most never change, so nothing more is written of one until it does.
struct body {
    char name[NAME_MAX + 1];            // first, so that strcmp() orders the tree
    struct vector positions, triangles; // bytes, as last seen
    uint64_t last_step;
    struct pc2 cache;    // of its first mesh
    bool has_left_cache; // it has been away, or has other triangles now
};

static void body_destroy(void *item) {
    struct body *body = item;
    free(body->positions.items);
    free(body->triangles.items);
    free(body);
}

// One numbered file: of a field, a cloth or the smoke.
struct item {
    const char *stem;
    const struct simd_field *field;
    const struct cloth_fields *cloth;
    const struct smoke_fields *smoke;
};

bool bake_open(struct bake *bake, const char *folder, bool replace, struct simd_error *error) {
    return (!bake->formats[FORMAT_VDB] || (bake->write_vdb = vdb_load(error))) &&
           folder_open(&bake->folder, folder, replace, error);
}

void bake_close(struct bake *bake) {
    if (bake->log)
        fclose(bake->log);
    tdestroy(bake->caches, free);
    tdestroy(bake->bodies, body_destroy);
    folder_close(&bake->folder);
}

static bool write_item(struct bake *bake, enum format format, struct item item, uint64_t step,
                       struct simd_error *error) {
    char name[NAME_MAX + 1], path[PATH_MAX];
    snprintf(name, sizeof name, "%s.%06" PRIu64 ".%s", item.stem, step, format_names[format]);
    struct output output;
    if (!folder_claim(&bake->folder, name, path, error) || !output_open(&output, path, error))
        return false;
    bool ok = true;
    if (item.field)
        npy_write(output.stream, item.field);
    else if (format == FORMAT_OBJ)
        ok = obj_write(output.stream, item.cloth, error);
    else if (item.cloth)
        vtk_write_cloth(output.stream, item.cloth);
    else if (format == FORMAT_VTK)
        vtk_write_smoke(output.stream, item.smoke);
    else
        ok = bake->write_vdb(output.stream, item.smoke, error);
    bake->file_counts[format]++;
    return output_close(&output, ok, error);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(left, right);
}

// A cache is no use without a mesh to play on, so its first frame is also written as OBJ.
static bool start_cache(struct bake *bake, const char *file, const struct cloth_fields *cloth, uint64_t step,
                        struct simd_error *error) {
    struct named_cache *cache = malloc(sizeof *cache);
    if (!cache)
        return FAILURE_OUT_OF_MEMORY(error);
    snprintf(cache->file, sizeof cache->file, "%s", file);
    cache->pc2 =
        (struct pc2){.vertices = cloth->positions->shape[0], .first_step = step, .every = bake->every};
    if (!tsearch(cache, &bake->caches, compare_names)) {
        free(cache);
        return FAILURE_OUT_OF_MEMORY(error);
    }
    bake->file_counts[FORMAT_PC2]++;
    char path[PATH_MAX];
    return folder_claim(&bake->folder, file, path, error) &&
           pc2_append(&cache->pc2, path, cloth, step, error) &&
           (bake->formats[FORMAT_OBJ] ||
            write_item(bake, FORMAT_OBJ, (struct item){cloth->name, .cloth = cloth}, step, error));
}

static bool write_cache(struct bake *bake, const struct cloth_fields *cloth, uint64_t step,
                        struct simd_error *error) {
    char file[NAME_MAX + 1], path[PATH_MAX];
    snprintf(file, sizeof file, "%s.pc2", cloth->name);
    struct named_cache *const *cache = tfind(file, &bake->caches, compare_names);
    if (!cache)
        return start_cache(bake, file, cloth, step, error);
    return folder_path(&bake->folder, file, path, error) &&
           pc2_append(&(*cache)->pc2, path, cloth, step, error);
}

static bool write_chosen(struct bake *bake, enum format format, struct item item, uint64_t step,
                         struct simd_error *error) {
    return !bake->formats[format] || write_item(bake, format, item, step, error);
}

static bool is_unchanged(const struct vector *kept, const struct simd_field *field) {
    return kept->items && kept->count == field->bytes && memcmp(kept->items, field->data, field->bytes) == 0;
}

static bool keep_field(struct vector *kept, const struct simd_field *field) {
    kept->count = 0;
    return vector_append(kept, field->data, 1, field->bytes);
}

// NULL if memory ran out.
static struct body *find_body(struct bake *bake, const struct cloth_fields *mesh, uint64_t step) {
    struct body *const *known = tfind(mesh->name, &bake->bodies, compare_names);
    struct body *body = known ? *known : calloc(1, sizeof *body);
    if (known || !body)
        return body;
    snprintf(body->name, sizeof body->name, "%s", mesh->name);
    body->cache =
        (struct pc2){.vertices = mesh->positions->shape[0], .first_step = step, .every = bake->every};
    if (tsearch(body, &bake->bodies, compare_names))
        return body;
    free(body);
    return NULL;
}

// The cache starts when the mesh first moves, with the frames in which it was still.
static bool cache_body(struct bake *bake, struct body *body, const struct cloth_fields *mesh, uint64_t step,
                       struct simd_error *error) {
    char file[sizeof mesh->name + 4], path[PATH_MAX];
    snprintf(file, sizeof file, "%s.pc2", mesh->name);
    bake->file_counts[FORMAT_PC2] += body->cache.frames == 0;
    if (!(body->cache.frames ? folder_path(&bake->folder, file, path, error)
                             : folder_claim(&bake->folder, file, path, error)))
        return false;
    struct simd_field still = *mesh->positions;
    still.data = body->positions.items;
    for (uint64_t due; (due = body->cache.first_step + body->cache.frames * bake->every) < step;)
        if (!pc2_append(&body->cache, path, &(struct cloth_fields){.positions = &still}, due, error))
            return false;
    return pc2_append(&body->cache, path, mesh, step, error);
}

static bool write_body(struct bake *bake, const struct cloth_fields *mesh, uint64_t step,
                       struct simd_error *error) {
    struct body *body = find_body(bake, mesh, step);
    if (!body)
        return FAILURE_OUT_OF_MEMORY(error);
    const bool is_first = step == body->cache.first_step;
    const bool is_new = !is_unchanged(&body->triangles, mesh->triangles) ||
                        step != body->last_step + bake->every ||
                        body->positions.count != mesh->positions->bytes;
    const bool has_moved = is_new || !is_unchanged(&body->positions, mesh->positions);
    body->has_left_cache |= is_new && !is_first;
    body->last_step = step;
    const bool is_cached = bake->formats[FORMAT_PC2] && !body->has_left_cache && !is_first;
    if (is_cached && (has_moved || body->cache.frames > 0) && !cache_body(bake, body, mesh, step, error))
        return false;
    if (!has_moved)
        return true;
    if (!keep_field(&body->positions, mesh->positions) ||
        (is_new && !keep_field(&body->triangles, mesh->triangles)))
        return FAILURE_OUT_OF_MEMORY(error);
    return (is_cached && !bake->formats[FORMAT_OBJ]) ||
           write_item(bake, FORMAT_OBJ, (struct item){mesh->name, .cloth = mesh}, step, error);
}

static bool write_surface(struct bake *bake, const struct cloth_fields *cloth, uint64_t step,
                          struct simd_error *error) {
    const struct item item = {cloth->name, .cloth = cloth};
    if (!cloth->normals)
        return !(bake->formats[FORMAT_OBJ] || bake->formats[FORMAT_PC2]) ||
               write_body(bake, cloth, step, error);
    return (!bake->formats[FORMAT_PC2] || write_cache(bake, cloth, step, error)) &&
           write_chosen(bake, FORMAT_OBJ, item, step, error) &&
           write_chosen(bake, FORMAT_VTK, item, step, error);
}

static bool write_surfaces(struct bake *bake, const struct simd_frame *frame, struct simd_error *error) {
    for (size_t i = 0; i < frame->field_count; i++) {
        struct cloth_fields cloth;
        if (subject_cloth(frame, &frame->fields[i], &cloth) &&
            !write_surface(bake, &cloth, frame->step, error))
            return false;
    }
    return true;
}

static bool write_smoke(struct bake *bake, const struct simd_frame *frame, struct simd_error *error) {
    struct smoke_fields smoke;
    const struct item item = {"smoke", .smoke = &smoke};
    return !subject_smoke(frame, &smoke) || (write_chosen(bake, FORMAT_VTK, item, frame->step, error) &&
                                             write_chosen(bake, FORMAT_VDB, item, frame->step, error));
}

static bool write_fields(struct bake *bake, const struct simd_frame *frame, struct simd_error *error) {
    for (const struct simd_field *field = frame->fields; field < frame->fields + frame->field_count; field++)
        if (!write_chosen(bake, FORMAT_NPY, (struct item){field->name, .field = field}, frame->step, error))
            return false;
    return true;
}

// The fields of a few numbers each: poses, forces and shapes.
static void put_log_line(FILE *stream, const struct simd_frame *frame) {
    fprintf(stream, "{\"step\": %" PRIu64 ", \"time\": ", frame->step);
    json_put_real(frame->time, stream);
    for (const struct simd_field *field = frame->fields; field < frame->fields + frame->field_count;
         field++) {
        if (field->rank != 1 || field->shape[0] > POSE_NUMBERS)
            continue;
        fputs(", ", stream);
        json_put_text(field->name, stream);
        fputs(": ", stream);
        json_put_vector(field, stream);
    }
    fputs("}\n", stream);
}

// Comes last, so that each line stands for a frame whose files are all there.
static bool write_log(struct bake *bake, const struct simd_frame *frame, struct simd_error *error) {
    char path[PATH_MAX];
    if (!bake->log) {
        if (!folder_claim(&bake->folder, FOLDER_LOG_NAME, path, error))
            return false;
        bake->log = fopen(path, "wxe");
    }
    if (bake->log)
        put_log_line(bake->log, frame);
    return (bake->log && fflush(bake->log) == 0 && !ferror(bake->log)) ||
           FAILURE(error, ERROR_UNAVAILABLE, "cannot write %s/" FOLDER_LOG_NAME ": %m", bake->folder.path);
}

bool bake_frame(struct bake *bake, const struct simd_frame *frame, struct simd_error *error) {
    if (!write_surfaces(bake, frame, error) || !write_smoke(bake, frame, error) ||
        !write_fields(bake, frame, error) || !write_log(bake, frame, error))
        return false;
    bake->frames++;
    return true;
}
