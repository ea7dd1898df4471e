// Smoke as OpenVDB grids: voxel (i, j, k) is the cell of that index, and cells that hold zero are left out.
extern "C" {
#include "client/export/vdb.h"

vdb_writer simd_vdb_write;
}

#include <openvdb/io/Archive.h>
#include <openvdb/openvdb.h>
#include <sstream>

namespace {

// OpenVDB's own file class does not notice a failed write, so this lays the same bytes out in memory.
struct memory_archive : openvdb::io::Archive {
    std::string bytes_of(const openvdb::GridCPtrVec &grids) const {
        std::ostringstream bytes;
        bytes.exceptions(std::ios::badbit);
        write(bytes, grids, /*seekable=*/true);
        return bytes.str();
    }
};

openvdb::math::Transform::Ptr cell_centres(const smoke_fields &smoke, const simd_field *field) {
    const auto *corner = static_cast<const float *>(smoke.placement->data);
    const double cell = static_cast<double>(corner[3]) * subject_coarseness(smoke.density, field);
    auto transform = openvdb::math::Transform::createLinearTransform(cell);
    transform->postTranslate(openvdb::Vec3d(corner) + openvdb::Vec3d(cell / 2));
    return transform;
}

// The library's registry makes the grid. To construct one here would compile the whole of its tree again.
template <typename Grid>
openvdb::GridBase::Ptr make_grid(const char *name, const simd_field *field, const smoke_fields &smoke,
                                 const simd_field *only_in = nullptr) {
    openvdb::GridBase::Ptr grid = openvdb::GridBase::createGrid(Grid::gridType());
    grid->setName(name);
    grid->setTransform(cell_centres(smoke, field));
    auto voxels = static_cast<Grid &>(*grid).getUnsafeAccessor();
    const auto *value = static_cast<const typename Grid::ValueType *>(field->data);
    const auto *filled = static_cast<const float *>(only_in ? only_in->data : nullptr);
    for (int z = 0; z < static_cast<int>(field->shape[0]); z++)
        for (int y = 0; y < static_cast<int>(field->shape[1]); y++)
            for (int x = 0; x < static_cast<int>(field->shape[2]); x++, value++)
                if (filled ? *filled++ > 0 : *value != openvdb::zeroVal<typename Grid::ValueType>())
                    voxels.setValue({x, y, z}, *value);
    return grid;
}

openvdb::GridCPtrVec make_grids(const smoke_fields &smoke) {
    const auto density = make_grid<openvdb::FloatGrid>("density", smoke.density, smoke);
    density->setGridClass(openvdb::GRID_FOG_VOLUME);
    openvdb::GridCPtrVec grids{density};
    if (smoke.temperature)
        grids.push_back(make_grid<openvdb::FloatGrid>("temperature", smoke.temperature, smoke));
    if (smoke.velocity) {
        const auto velocity = make_grid<openvdb::Vec3SGrid>("velocity", smoke.velocity, smoke);
        velocity->setVectorType(openvdb::VEC_CONTRAVARIANT_RELATIVE);
        grids.push_back(velocity);
    }
    if (smoke.fuel)
        grids.push_back(make_grid<openvdb::FloatGrid>("fuel", smoke.fuel, smoke));
    if (smoke.flame)
        grids.push_back(make_grid<openvdb::FloatGrid>("flame", smoke.flame, smoke));
    if (smoke.color) // only where there is smoke, to keep it sparse
        grids.push_back(make_grid<openvdb::Vec3SGrid>("color", smoke.color, smoke, smoke.density));
    return grids;
}

} // namespace

bool simd_vdb_write(FILE *stream, const smoke_fields *smoke, simd_error *error) {
    try {
        openvdb::initialize();
        const std::string bytes = memory_archive().bytes_of(make_grids(*smoke));
        fwrite(bytes.data(), 1, bytes.size(), stream);
        return true;
    } catch (const std::exception &exception) {
        *error = {"internal", "", ""};
        snprintf(error->message, sizeof error->message, "OpenVDB failed: %s", exception.what());
        return false;
    }
}
