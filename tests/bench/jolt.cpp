// Steps a Jolt soft body at 60 Hz, with distance bending and geodesic tethers: its fast settings for cloth.
// cases_peers.py writes a `request`, the vertices and the triangles to standard input. Standard output gets
// a float for the milliseconds that each step took, followed by that step's positions.
#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>
#include <Jolt/RegisterTypes.h>

#include <chrono>
#include <cstdio>

using Fabric = JPH::SoftBodySharedSettings;

struct request {
    uint32_t vertices, triangles, threads, substeps, steps;
    float shear_compliance, bend_compliance; // m/N
};

template <typename Record> static Record take() {
    Record record;
    if (fread(&record, sizeof record, 1, stdin) != 1) {
        fputs("jolt: the input ends early\n", stderr);
        exit(1);
    }
    return record;
}

static JPH::SoftBodyCreationSettings take_cloth(const request &request) {
    const JPH::Ref<Fabric> fabric = new Fabric;
    fabric->mVertices.resize(request.vertices);
    for (Fabric::Vertex &vertex : fabric->mVertices) {
        vertex.mPosition = take<JPH::Float3>();
        vertex.mInvMass = take<float>();
    }
    fabric->mFaces.resize(request.triangles);
    for (Fabric::Face &face : fabric->mFaces)
        for (uint32_t &corner : face.mVertex)
            corner = take<uint32_t>();
    Fabric::VertexAttributes everywhere;
    everywhere.mShearCompliance = request.shear_compliance;
    everywhere.mBendCompliance = request.bend_compliance;
    everywhere.mLRAType = Fabric::ELRAType::GeodesicDistance;
    fabric->CreateConstraints(&everywhere, 1, Fabric::EBendType::Distance);
    fabric->Optimize();

    JPH::SoftBodyCreationSettings cloth;
    cloth.mSettings = fabric;
    cloth.mNumIterations = request.substeps;
    cloth.mLinearDamping = 0;
    cloth.mAllowSleeping = false;
    cloth.mUpdatePosition = false; // so that its vertices are in the world's frame
    return cloth;
}

int main() {
    const auto request = take<struct request>();
    JPH::RegisterDefaultAllocator();
    JPH::Factory::sInstance = new JPH::Factory;
    JPH::RegisterTypes();

    const JPH::BroadPhaseLayerInterfaceTable one_layer(1, 1);
    const JPH::ObjectVsBroadPhaseLayerFilter any_layer;
    const JPH::ObjectLayerPairFilter any_pair;
    JPH::PhysicsSystem world;
    world.Init(1, 0, 64, 64, one_layer, any_layer, any_pair);
    const JPH::BodyID id =
        world.GetBodyInterface().CreateAndAddSoftBody(take_cloth(request), JPH::EActivation::Activate);
    const auto *motion = static_cast<const JPH::SoftBodyMotionProperties *>(
        world.GetBodyLockInterfaceNoLock().TryGetBody(id)->GetMotionProperties());

    JPH::TempAllocatorImpl arena(32 << 20);
    JPH::JobSystemThreadPool pool(JPH::cMaxPhysicsJobs, JPH::cMaxPhysicsBarriers, (int)request.threads - 1);
    for (uint32_t step = 0; step < request.steps; step++) {
        const auto start = std::chrono::steady_clock::now();
        if (world.Update(1.0f / 60, 1, &arena, &pool) != JPH::EPhysicsUpdateError::None)
            return 1;
        const float ms =
            std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
        fwrite(&ms, sizeof ms, 1, stdout);
        for (const JPH::SoftBodyVertex &vertex : motion->GetVertices())
            fwrite(vertex.mPosition.mF32, sizeof(float), 3, stdout);
    }
}
