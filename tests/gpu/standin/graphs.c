// Graphs of kernel nodes. Nodes that no chain of dependencies orders run last first.
#include "tests/gpu/standin/internal.h"

#include <stdlib.h>

enum { MAX_NODES = 4096 };

struct CUgraphNode_st {
    struct invocation *invocation;
    int depth; // the longest chain that leads to it
};

struct CUgraph_st {
    struct object object;
    int count;
    struct CUgraphNode_st nodes[MAX_NODES];
};

struct CUgraphExec_st {
    struct CUgraph_st copy;
    CUgraph source;
    int order[MAX_NODES];
};

static bool has_node(CUgraph graph, CUgraphNode node) {
    return object_is(graph, GRAPH) && node >= graph->nodes && node < graph->nodes + graph->count;
}

static CUresult destroy(CUgraph graph, enum kind kind) {
    if (!object_is(graph, kind))
        misuse("destroying what is not a graph");
    for (int k = 0; k < graph->count; k++)
        free(graph->nodes[k].invocation);
    object_destroy(graph);
    return CUDA_SUCCESS;
}

CUresult standin_cuGraphCreate(CUgraph *graph, unsigned flags) {
    CALL(NEEDS_CONTEXT);
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    *graph = object_create(GRAPH, sizeof **graph);
    return CUDA_SUCCESS;
}

CUresult standin_cuGraphDestroy(CUgraph graph) {
    CALL(NEEDS_CONTEXT);
    return destroy(graph, GRAPH);
}

CUresult standin_cuGraphAddKernelNode(CUgraphNode *added, CUgraph graph, const CUgraphNode *dependencies,
                                      size_t dependency_count, const CUDA_KERNEL_NODE_PARAMS_v1 *shape) {
    CALL(NEEDS_CONTEXT);
    if (!object_is(graph, GRAPH) || graph->count == MAX_NODES)
        return CUDA_ERROR_INVALID_VALUE;
    struct CUgraphNode_st node = {0};
    for (size_t k = 0; k < dependency_count; k++) {
        if (!has_node(graph, dependencies[k]))
            return CUDA_ERROR_INVALID_VALUE;
        node.depth = dependencies[k]->depth < node.depth ? node.depth : dependencies[k]->depth + 1;
    }
    const CUresult result = invocation_create(shape, &node.invocation);
    if (result == CUDA_SUCCESS) {
        *added = &graph->nodes[graph->count++];
        **added = node;
    }
    return result;
}

CUresult standin_cuGraphInstantiateWithFlags(CUgraphExec *made, CUgraph graph, unsigned long long flags) {
    CALL(NEEDS_CONTEXT);
    if (flags != 0 || !object_is(graph, GRAPH))
        return CUDA_ERROR_INVALID_VALUE;
    CUgraphExec executable = *made = object_create(EXECUTABLE, sizeof **made);
    executable->source = graph;
    executable->copy.count = graph->count;
    for (int k = 0; k < graph->count; k++) {
        executable->copy.nodes[k].invocation = invocation_copy(graph->nodes[k].invocation);
        int place = k;
        for (; place > 0 && graph->nodes[executable->order[place - 1]].depth >= graph->nodes[k].depth;
             place--)
            executable->order[place] = executable->order[place - 1];
        executable->order[place] = k;
    }
    return CUDA_SUCCESS;
}

CUresult standin_cuGraphExecDestroy(CUgraphExec executable) {
    CALL(NEEDS_CONTEXT);
    return destroy((CUgraph)executable, EXECUTABLE);
}

CUresult standin_cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                const CUDA_KERNEL_NODE_PARAMS_v1 *shape) {
    CALL(NEEDS_CONTEXT);
    if (!object_is(executable, EXECUTABLE) || !has_node(executable->source, node))
        return CUDA_ERROR_INVALID_VALUE;
    struct invocation *invocation,
        **kept = &executable->copy.nodes[node - executable->source->nodes].invocation;
    const CUresult result = invocation_create(shape, &invocation);
    if (result == CUDA_SUCCESS) {
        free(*kept);
        *kept = invocation;
    }
    return result;
}

CUresult standin_cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    CALL(NEEDS_CONTEXT);
    CUresult result = object_is(executable, EXECUTABLE) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    for (int k = 0; result == CUDA_SUCCESS && k < executable->copy.count; k++) {
        struct invocation *invocation =
            invocation_copy(executable->copy.nodes[executable->order[k]].invocation);
        result = stream_add(stream, (struct task){.kind = TASK_KERNEL, .invocation = invocation});
    }
    return result;
}
