"""Follows import_bake.py in Blender's default scene: lights the bake, frames it and renders its last frame.

blender -b --python import_bake.py --python preview.py -- FOLDER PICTURE.png [WIDTH]
"""

import sys
from pathlib import Path

import bpy
from mathutils import Vector

_, picture, *width = sys.argv[sys.argv.index("--") + 1 :]
scene = bpy.context.scene
scene.frame_set(scene.frame_end)
for lamp in bpy.data.lights:
    lamp.energy = 0
scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.3, 0.35, 0.45, 1)

subjects = [
    shown.evaluated_get(bpy.context.evaluated_depsgraph_get())
    for shown in scene.objects
    if shown.parent and shown.data and shown.data.materials and not shown.hide_render
]
corners = [subject.matrix_world @ Vector(corner) for subject in subjects for corner in subject.bound_box]
low, high = (Vector(map(extreme, *corners)) for extreme in (min, max))
towards_camera = Vector((0.4, -1, 0.35)).normalized()
scene.camera.location = (low + high) / 2 + towards_camera * (high - low).length * 1.5
scene.camera.rotation_euler = towards_camera.to_track_quat("Z").to_euler()
for subject in subjects:
    subject.original.data.materials[0].diffuse_color = (0.6, 0.08, 0.05, 1)

sun = bpy.data.objects.new("sun", bpy.data.lights.new("sun", "SUN"))
sun.data.energy, sun.data.angle, sun.rotation_euler = 3, 0.2, (0.8, -0.5, 0)
scene.collection.objects.link(sun)

scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 24, False
scene.render.resolution_x = int(width[0]) if width else 640
scene.render.resolution_y = scene.render.resolution_x * 3 // 4
scene.render.filepath = str(Path(picture).resolve())
bpy.ops.render.render(write_still=True)
