#include "daemon/backend/cuda/program.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

enum {
    FIRST_IMAGE_BYTES = 32 << 10,
    ALIGNMENT = _Alignof(struct task),
    WARP = 32,
    MOST_PROBES = 32,
    // Items that cost a CPU core less than this many ns each are light enough for a block to take several.
    LIGHT_ITEM_NS = 20,
    LIGHT_NARROW_BLOCKS = 4,
};

struct image {
    struct image *older;
    uint32_t capacity;
    unsigned char *pinned; // the host's copy, followed by the list of stale pages
    CUdeviceptr device;    // the device's, followed by the word `next_instruction`
    uint32_t listed_pages; // in this frame
    bool is_stale[];       // by page: the two copies may differ
};

static void images_destroy(struct image *image) {
    for (struct image *older; image; image = older) {
        older = image->older;
        if (image->pinned)
            driver.cuMemFreeHost(image->pinned);
        if (image->device)
            driver.cuMemFree(image->device);
        free(image);
    }
}

// Programs that are in flight keep the old image, so growing needs no wait.
static CUresult make_room(struct program_writer *writer, size_t bytes) {
    const size_t wanted = roundup(writer->used + bytes, IMAGE_PAGE);
    struct image *old = writer->image;
    if (old && wanted <= old->capacity)
        return CUDA_SUCCESS;
    const size_t capacity = MAX(2 * wanted, FIRST_IMAGE_BYTES), pages = capacity / IMAGE_PAGE;
    struct image *image = capacity < UINT32_MAX ? calloc(1, sizeof *image + pages) : NULL;
    if (!image)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = driver.cuMemHostAlloc((void **)&image->pinned, capacity + pages * sizeof(uint32_t), 0);
    if (result == CUDA_SUCCESS)
        result = driver.cuMemAlloc(&image->device, capacity + sizeof(uint32_t));
    if (result != CUDA_SUCCESS) {
        images_destroy(image);
        return result;
    }
    memset(image->is_stale, true, pages);
    memset(image->pinned, 0, capacity);
    if (old)
        memcpy(image->pinned, old->pinned, writer->used);
    image->capacity = (uint32_t)capacity;
    image->older = old;
    writer->image = image;
    return CUDA_SUCCESS;
}

// Returns the offset after the data.
static uint32_t put(struct image *image, uint32_t at, const void *data, uint32_t bytes) {
    if (bytes > 0 && memcmp(image->pinned + at, data, bytes) != 0) {
        memcpy(image->pinned + at, data, bytes);
        memset(image->is_stale + at / IMAGE_PAGE, true, (at + bytes - 1) / IMAGE_PAGE - at / IMAGE_PAGE + 1);
    }
    return at + bytes;
}

// The logarithm of the least power of two that covers `items`, or of `most` if that is less.
static uint16_t side_bits(uint32_t items, uint32_t most) {
    uint16_t bits = 0;
    while (1u << bits < MIN(items, most))
        bits++;
    return bits;
}

// A warp lies along x, where memory is contiguous. The rest of a block goes to the neighbouring rows, which
// stencils share, and what those cannot use goes back to x.
static struct task task_for(uint32_t kernel, uint32_t args_bytes, struct range range) {
    const struct extent items = {(uint32_t)range.x, (uint32_t)range.y, (uint32_t)range.z};
    const uint32_t rows = BLOCK_THREADS >> side_bits(items.x, WARP);
    struct task task;
    memset(&task, 0, sizeof task); // with its padding, since tasks are compared as bytes
    task.kernel = kernel;
    task.args_bytes = args_bytes;
    task.items = items;
    task.y_bits = side_bits(items.y, rows);
    task.z_bits = side_bits(items.z, rows >> task.y_bits);
    task.x_bits = side_bits(items.x, BLOCK_THREADS >> (task.y_bits + task.z_bits));
    task.blocks = (struct extent){howmany(items.x, 1u << task.x_bits), howmany(items.y, 1u << task.y_bits),
                                  howmany(items.z, 1u << task.z_bits)};
    // A list's cost is spread over its whole capacity, and so says little about one item.
    task.narrow_blocks = range.item_ns > 0 && range.item_ns < LIGHT_ITEM_NS ? LIGHT_NARROW_BLOCKS : 1;
    return task;
}

static bool holds(const struct program_writer *writer, uint32_t at, const struct task *task,
                  const void *args) {
    const unsigned char *known = writer->image->pinned + at;
    return memcmp(known, (const unsigned char *)task, sizeof *task) == 0 &&
           memcmp(known + sizeof *task, args, task->args_bytes) == 0;
}

// The slot that holds this task, or else a free one, or NULL if the table is crowded. Tasks never evict each
// other: their hashes change with their arguments, and an eviction would move all that follows in the image.
static uint32_t *slot_for(struct program_writer *writer, const struct task *task, const void *args) {
    const uint64_t hash = XXH3_64bits_withSeed(args, task->args_bytes, task->kernel);
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t *slot = &writer->known_tasks[(hash + probe) % KNOWN_TASKS];
        if (*slot == 0 || holds(writer, *slot, task, args))
            return slot;
    }
    return NULL;
}

// A task that has `data` after its arguments is never shared with another instruction.
static CUresult add_instruction(struct program_writer *writer, const struct task *task, const void *args,
                                const uint32_t *count, const void *data, uint32_t data_bytes) {
    const uint32_t task_bytes = roundup(sizeof *task + task->args_bytes + data_bytes, ALIGNMENT);
    const CUresult result = make_room(writer, sizeof(struct instruction) + task_bytes);
    if (result != CUDA_SUCCESS)
        return result;
    struct image *image = writer->image;
    const uint32_t at = writer->used;
    uint32_t *slot = data ? NULL : slot_for(writer, task, args), task_at = slot ? *slot : 0;
    writer->used += sizeof(struct instruction);
    if (task_at == 0) {
        task_at = writer->used;
        if (slot)
            *slot = task_at;
        put(image, put(image, put(image, task_at, task, sizeof *task), args, task->args_bytes), data,
            data_bytes);
        writer->used += task_bytes;
    }
    put(image, at, &(struct instruction){count, task_at, writer->used}, sizeof(struct instruction));
    writer->instruction_count++;
    if (!count)
        writer->blocks = MAX(writer->blocks, task->blocks.x * task->blocks.y * task->blocks.z);
    return CUDA_SUCCESS;
}

CUresult program_add_pass(struct program_writer *writer, const struct pass *pass) {
    struct range range = pass->range;
    writer->cpu_ns += range_ns(range);
    range.item_ns = pass->count ? 0 : range.item_ns;
    const struct task task = task_for(pass->kernel, pass->args_bytes, range);
    if (pass->kernel >= LIGHT_KERNEL_COUNT)
        writer->entry_point = RUN_ANY;
    return add_instruction(writer, &task, pass->args, pass->count, NULL, 0);
}

static CUresult add_copy(struct program_writer *writer, void *to, const void *from, const void *data,
                         uint32_t bytes) {
    const uintptr_t bits = (uintptr_t)to | (uintptr_t)from | bytes;
    struct copy_args args;
    memset(&args, 0, sizeof args);
    args.to = to;
    args.from = from;
    args.unit = bits % sizeof(struct sixteen_bytes) == 0 ? sizeof(struct sixteen_bytes)
                : bits % sizeof(uint32_t) == 0           ? sizeof(uint32_t)
                                                         : 1;
    const struct task task =
        task_for(COPY_KERNEL, sizeof args, (struct range){(int32_t)(bytes / args.unit), 1, 1, 1});
    return add_instruction(writer, &task, &args, NULL, data, data ? bytes : 0);
}

CUresult program_add_copy(struct program_writer *writer, void *to, const void *from, uint32_t bytes) {
    return add_copy(writer, to, from, NULL, bytes);
}

CUresult program_add_upload(struct program_writer *writer, void *to, const void *data, uint32_t bytes) {
    return add_copy(writer, to, NULL, data, bytes);
}

// Its head is written once its end is known.
CUresult program_begin_loop(struct program_writer *writer) {
    const CUresult result = make_room(writer, sizeof(struct instruction));
    if (result == CUDA_SUCCESS) {
        writer->loop_heads[writer->loop_depth++] = writer->used;
        writer->used += sizeof(struct instruction);
    }
    return result;
}

CUresult program_end_loop(struct program_writer *writer, const uint32_t *while_set) {
    const CUresult result = make_room(writer, sizeof(struct instruction));
    if (result != CUDA_SUCCESS)
        return result;
    const uint32_t head = writer->loop_heads[--writer->loop_depth];
    writer->used =
        put(writer->image, writer->used, &(struct instruction){.next = head}, sizeof(struct instruction));
    put(writer->image, head, &(struct instruction){while_set, .next = writer->used},
        sizeof(struct instruction));
    return CUDA_SUCCESS;
}

static void begin_program(struct program_writer *writer, uint32_t at) {
    writer->first = writer->used = at;
    writer->instruction_count = writer->blocks = writer->loop_depth = 0;
    writer->cpu_ns = 0;
    writer->entry_point = RUN_LIGHT;
}

// Each program begins a page, so the host never writes to a page that the device may be fetching.
struct launch program_finish(struct program_writer *writer) {
    assert(!program_is_empty(writer));
    struct image *image = writer->image;
    uint32_t *pages = (uint32_t *)(image->pinned + image->capacity) + image->listed_pages, count = 0;
    const uint32_t end_page = howmany(writer->used, IMAGE_PAGE);
    for (uint32_t page = 0; page < end_page; page++)
        if (image->is_stale[page]) {
            image->is_stale[page] = false;
            pages[count++] = page;
        }
    image->listed_pages += count;
    assert(image->listed_pages <= end_page);
    const struct launch launch = {{device_pointer(image->device), image->pinned, pages,
                                   device_pointer(image->device + image->capacity), count, writer->first,
                                   writer->used},
                                  writer->entry_point,
                                  writer->blocks};
    begin_program(writer, end_page * IMAGE_PAGE);
    return launch;
}

void program_rewind(struct program_writer *writer) {
    assert(program_is_empty(writer));
    if (!writer->image)
        return;
    images_destroy(writer->image->older);
    writer->image->older = NULL;
    writer->image->listed_pages = 0;
    memset(writer->known_tasks, 0, sizeof writer->known_tasks);
    begin_program(writer, 0);
}

void program_discard(struct program_writer *writer) {
    begin_program(writer, writer->first);
    if (writer->image)
        memset(writer->image->is_stale, true, writer->image->capacity / IMAGE_PAGE);
}

void program_writer_release(struct program_writer *writer) {
    images_destroy(writer->image);
}
