#include "daemon/cloth/particles/cloth.h"

#include "daemon/list.h"
#include "kernels/list.h"

#include <string.h>

bool cloth_check_state(const struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    const uint32_t count = cloth->rest.mesh.vertex_count;
    for (int k = 0; k < 2; k++) {
        const struct array *given = k ? &def->state.velocities : &def->state.positions;
        const char *key = k ? "velocities" : "positions";
        if (given->data && given->rows != count)
            return FAIL(error, ERROR_INVALID, "there are %u %s for %u vertices%s", given->rows, key, count,
                        count > cloth->rest.given_vertices ? ", counting those that cuts have added" : "") ||
                   AT_KEY(error, "cloths.%s.state.%s", def->name, key);
    }
    return true;
}

void cloth_fetch(const struct cloth *cloth) {
    if (cloth->device->type->is_host)
        return;
    const size_t bytes = cloth->padded_count * sizeof(struct quad);
    device_download(cloth->device, cloth->host.base, cloth->nodes.base, bytes);
    device_download(cloth->device, cloth->host.displacement, cloth->nodes.displacement, bytes);
    device_download(cloth->device, cloth->host.velocity, cloth->nodes.velocity, bytes);
}

void cloth_fetch_places(struct cloth *cloth, bool with_displacement) {
    const size_t bytes = cloth->device->type->is_host ? 0 : cloth->rest.mesh.node_count * sizeof(struct quad);
    device_download(cloth->device, cloth->host.base, cloth->nodes.base, bytes);
    device_download(cloth->device, cloth->host.displacement, cloth->nodes.displacement,
                    with_displacement ? bytes : 0);
    cloth->summary.has_places = with_displacement;
}

void cloth_send(const struct cloth *cloth, bool with_mean_velocity) {
    if (cloth->device->type->is_host)
        return;
    const size_t bytes = cloth->padded_count * sizeof(struct quad);
    device_upload(cloth->device, cloth->nodes.base, cloth->host.base, bytes);
    device_upload(cloth->device, cloth->nodes.displacement, cloth->host.displacement, bytes);
    device_upload(cloth->device, cloth->nodes.velocity, cloth->host.velocity, bytes);
    device_upload(cloth->device, cloth->nodes.mean_velocity, cloth->host.mean_velocity,
                  with_mean_velocity ? bytes : 0);
}

void cloth_survey(struct cloth *cloth, bool with_air) {
    struct cloth_summary *summary = &cloth->summary;
    const uint32_t count = cloth->rest.mesh.node_count, none[SURVEY_MEASURES] = {0};
    const struct range runs = {MAX_LANES, (int32_t)((count + SURVEY_RUN - 1) / SURVEY_RUN), 1,
                               1.5f * SURVEY_RUN / MAX_LANES};
    device_upload(cloth->device, summary->device_words, none, sizeof none);
    DEVICE_RUN(cloth->device, survey_nodes, runs, cloth->nodes,
               with_air ? cloth->air.load : (struct air_load){0}, count, summary->device_words);
    device_download(cloth->device, summary->words, summary->device_words, sizeof summary->words);
}

void cloth_take_survey(struct cloth *cloth) {
    struct cloth_summary *summary = &cloth->summary;
    for (int k = 0; k < SURVEY_MEASURES; k++)
        summary->whole.most[k] = float_of_ordered(summary->words[k]);
    summary->is_current = true;
}

void cloth_disturb(struct cloth *cloth) {
    cloth->summary.is_current = cloth->summary.has_places = false;
    cloth->contact.may_be_tangled = true;
    cloth->contact.loads.count = 0;
    cloth->sleep.calm_seconds = 0;
}

bool cloth_archive_by_vertex(const struct cloth *cloth, struct quad *by_node, const char *name,
                             size_t columns, struct archive *archive) {
    const struct mesh *mesh = &cloth->rest.mesh;
    const bool reading = archive_is_reading(archive);
    const size_t numbers = columns * mesh->vertex_count;
    float *stored = reading ? (float *)archive_get(archive, name, ARCHIVE_F32, numbers)
                            : archive_add(archive, name, ARCHIVE_F32, numbers);
    for (uint32_t vertex = 0; stored && vertex < mesh->vertex_count; vertex++) {
        void *node = &by_node[mesh->node_of_vertex[vertex]], *row = stored + columns * vertex;
        memcpy(reading ? node : row, reading ? row : node, columns * sizeof(float));
    }
    return stored != NULL;
}

bool cloth_archive_quads(const struct cloth *cloth, struct quad *on_device, const char *name, size_t columns,
                         struct archive *archive, struct error *error) {
    const size_t bytes = cloth->rest.mesh.node_count * sizeof(struct quad);
    struct quad *by_node;
    if (!NEW(by_node, cloth->rest.mesh.node_count))
        return FAIL_OUT_OF_MEMORY(error);
    device_download(cloth->device, by_node, on_device, bytes);
    const bool copied =
        device_wait(cloth->device, error) && cloth_archive_by_vertex(cloth, by_node, name, columns, archive);
    if (copied && archive_is_reading(archive))
        device_upload(cloth->device, on_device, by_node, bytes);
    free(by_node);
    return copied;
}

bool cloth_fail_diverged(const struct cloth *cloth, struct error *error) {
    return FAIL(error, ERROR_FAULTED,
                "cloth \"%s\" diverged with %u substeps a step; it needs %.0f, or gentler forces",
                cloth->name, cloth->schedule.substeps, cloth->schedule.needed_substeps) ||
           AT_KEY(error, "cloths.%s.substeps", cloth->name);
}

void nodes_put(const struct nodes *nodes, uint32_t node, const double place[3]) {
    const volatile point rounded = point_of(place); // or GCC 12's vectoriser takes the rounding away
    const point base = rounded;
    quad_set(&nodes->base[node], base);
    quad_set(&nodes->displacement[node], point_between((double[]){base[0], base[1], base[2]}, place));
}
