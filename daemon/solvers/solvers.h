// A world's solvers, one of each type, called in turn. daemon/solvers/solver.h says what each call does.
#pragma once

#include "daemon/solvers/cameras.h"

enum { SOLVER_CLOTH, SOLVER_SMOKE, SOLVER_COUNT };

// Rises whenever a change makes any solver compute other bits, so that a log's replay is known to differ.
enum { SOLVER_REVISION = 7 };

extern const struct solver_type *const solver_types[SOLVER_COUNT];

// Starts zeroed.
struct solvers {
    void *states[SOLVER_COUNT];
    struct coupling coupling;
    struct cameras cameras;
};

struct footprint solvers_footprint(const struct solvers *solvers, const struct scene *scene);

// Call solvers_destroy() even if it fails.
bool solvers_create(struct solvers *solvers, struct device *device, struct error *error);
void solvers_destroy(struct solvers *solvers); // and leaves them zeroed

// If one refuses, none is left prepared.
bool solvers_prepare(struct solvers *solvers, const struct scene *next, struct error *error);
void solvers_commit(struct solvers *solvers, const struct scene *previous, const struct scene *next,
                    bool teleport);
void solvers_abandon(struct solvers *solvers);

// `step` is the number of steps taken before this one.
bool solvers_step(struct solvers *solvers, const struct scene *scene, uint64_t step,
                  struct allowance allowance, struct error *error);
bool solvers_are_at_rest(const struct solvers *solvers, const struct scene *scene);
void solvers_report(const struct solvers *solvers, struct report *report);
void solvers_list_troubles(const struct solvers *solvers, struct troubles *troubles);
bool solvers_load_troubles(struct archive *archive, struct troubles *troubles);

bool solvers_save(struct solvers *solvers, const struct scene *scene, struct archive *archive,
                  struct error *error);

// For solvers that have just been created.
bool solvers_load(struct solvers *solvers, const struct scene *scene, struct archive *archive,
                  struct error *error);
