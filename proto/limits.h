// Every limit that a user can meet. server.info reports this list.
#pragma once

// X(constant, key in server.info, value)
#define LIMITS(X)                                                        \
    X(MAX_WORLDS, worlds, 16384)                                         \
    X(MAX_CONNECTIONS, connections, 512)                                 \
    X(MAX_MESSAGE_BYTES, message_bytes, 256 << 20)                       \
    X(MAX_MESSAGE_DEPTH, message_depth, 32)                              \
    X(MAX_MESSAGE_ELEMENTS, message_elements, 16 << 20)                  \
    X(MAX_INCOMING_BYTES, incoming_bytes, 1 << 30)                       \
    X(MAX_REQUESTS, requests_in_flight, 256)                             \
    X(MAX_UNREAD_BYTES, unread_reply_bytes, 8 << 20)                     \
    X(MAX_NAME_BYTES, name_bytes, 64)                                    \
    X(MAX_THREADS, threads, 64)                                          \
    X(MAX_OBJECTS, objects_per_section, 10000)                           \
    X(MAX_PARENTS, parent_depth, 64)                                     \
    X(MAX_BODIES, bodies, 256)                                           \
    X(MAX_BODY_PARTS, body_parts, 1024)                                  \
    X(MAX_SCISSORS, scissors, 64)                                        \
    X(MAX_RIGID_CONTACTS, body_contacts, 8192)                           \
    X(MAX_TIMED_PATCHES, timed_patches, 1000000)                         \
    X(MAX_JOURNAL_BYTES, journal_bytes, 64 << 20)                        \
    X(MAX_SNAPSHOT_PART_BYTES, snapshot_part_bytes, 4 << 20)             \
    X(MAX_NODES, nodes, 4000000)                                         \
    X(MAX_TRIANGLES, triangles, 8000000)                                 \
    X(MAX_CUT_VERTICES, cut_vertices_beyond_double, 8192)                \
    X(MAX_CELLS, cells, 512 * 512 * 512)                                 \
    X(MAX_SUBSTEPS, substeps, 10000)                                     \
    X(MAX_CONTACTS_PER_NODE, contacts_per_node, 3)                       \
    X(MAX_CONTACTS_BEYOND_FOUR, contacts_beyond_four_per_node, 16000000) \
    X(MAX_CONTACT_TESTS, contact_tests_per_node, 3000)                   \
    X(MAX_PRESSURE_ITERATIONS, pressure_iterations, 100)                 \
    X(MAX_RELAXATION_SWEEPS, relaxation_sweeps, 2000)                    \
    X(MAX_AIR_SUBSTEPS, air_substeps, 64)                                \
    X(MAX_TRANSPORT_SUBSTEPS, transport_substeps, 256)                   \
    X(MAX_CAMERAS, cameras, 64)                                          \
    X(MAX_CAMERA_PIXELS, camera_pixels, 1 << 24)                         \
    X(MAX_CAMERA_SIDE, camera_pixels_a_side, 4096)                       \
    X(MAX_WARNINGS, warnings, 32)

enum {
#define LIMIT_CONSTANT(constant, key, value) constant = (value),
    LIMITS(LIMIT_CONSTANT)
#undef LIMIT_CONSTANT
};
