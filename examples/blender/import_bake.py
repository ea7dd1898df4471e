"""Brings a folder from `simctl run --format pc2,vdb` into Blender. Frame 1 is the first that was baked.

    blender --python import_bake.py -- FOLDER

Run with no folder, or installed as an add-on, it adds File > Import > simd bake.
"""

import json
import math
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

bl_info = {"name": "simd bake", "blender": (3, 4, 0), "category": "Import-Export"}


def add_object(name: str, data: Any, parent: Any) -> Any:
    added = bpy.data.objects.new(name, data)
    bpy.context.collection.objects.link(added)
    added.parent = parent
    return added


def show_only(shown: Any, first: int, last: int) -> None:
    for frame, hidden in ((first - 1, True), (first, False), (last + 1, True)):
        shown.hide_viewport = shown.hide_render = hidden
        shown.keyframe_insert("hide_viewport", frame=frame)
        shown.keyframe_insert("hide_render", frame=frame)
    shown.hide_viewport = shown.hide_render = False  # or Blender never works out its transform


def read_mesh(name: str, file: Path) -> Any:
    """Keeps every vertex in its place, which a cache depends on and Blender's importer does not promise."""
    rows = defaultdict(list)
    for keyword, *values in map(bytes.split, file.read_bytes().splitlines()):
        rows[keyword].append(values)
    mesh = bpy.data.meshes.new(name)
    corners = [[corner.split(b"/") for corner in face] for face in rows[b"f"]]
    faces = [[int(corner[0]) - 1 for corner in face] for face in corners]
    mesh.from_pydata([[float(x) for x in vertex] for vertex in rows[b"v"]], [], faces)
    if rows[b"vt"]:
        uvs = [float(x) for face in corners for corner in face for x in rows[b"vt"][int(corner[1]) - 1]]
        mesh.uv_layers.new().data.foreach_set("uv", uvs)
    mesh.polygons.foreach_set("use_smooth", [True] * len(faces))
    return mesh


def play_cache(played: Any, cache: Path, first: int) -> int:
    """Returns how many frames it has."""
    modifier = played.modifiers.new("simd", "MESH_CACHE")
    modifier.cache_format, modifier.filepath, modifier.frame_start = "PC2", str(cache), first
    with cache.open("rb") as header:
        return int.from_bytes(header.read(32)[28:], "little")


def add_cloth(name: str, files: dict[int, Path], frame_count: int, root: Any) -> None:
    """One mesh under a Mesh Cache modifier, or with no cache, as for cloth that is cut, a mesh a frame."""
    material, cache = bpy.data.materials.new(name), files[min(files)].with_name(f"{name}.pc2")
    for first in [min(files)] if cache.exists() else sorted(files):
        cloth = add_object(name, read_mesh(name, files[first]), root)
        cloth.data.materials.append(material)
        samples = play_cache(cloth, cache, first) if cache.exists() else 1
        if samples < frame_count:
            show_only(cloth, first, first + samples - 1)


def add_body(name: str, files: dict[int, Path], present: list[int], frame_count: int, empty: Any) -> None:
    """A collider's mesh. Each file holds until the next, and a cache plays on the first."""
    material, cache = bpy.data.materials.new(name), files[min(files)].with_name(f"{name}.pc2")
    first = min(files)
    while first in files:
        body = add_object(name, read_mesh(name, files[first]), empty)
        body.data.materials.append(material)
        samples = play_cache(body, cache, first) if first == min(files) and cache.exists() else 1
        following = min((frame for frame in files if frame >= first + samples), default=frame_count + 1)
        last = max(frame for frame in present if frame < following)
        if last - first + 1 < frame_count:
            show_only(body, first, last)
        first = following


def add_smoke(files: dict[int, Path], root: Any) -> None:
    """Blender wants a sequence numbered without gaps, so after --every it gets links that are."""
    first, start = min(files), files[min(files)]
    if int(files[max(files)].suffixes[0][1:]) - int(start.suffixes[0][1:]) >= len(files):
        start = start.parent / "sequence" / f"smoke.{first:06}.vdb"
        start.parent.mkdir(exist_ok=True)
        for frame, file in files.items():
            link = start.with_name(f"smoke.{frame:06}.vdb")
            if link.is_symlink():
                link.unlink()
            link.symlink_to(Path("..", file.name))
    volume = bpy.data.volumes.new("smoke")
    volume.filepath, volume.is_sequence = str(start), True
    volume.frame_start, volume.frame_duration = first, max(files) - first + 1
    volume.frame_offset = int(start.suffixes[0][1:]) - 1
    material = bpy.data.materials.new("smoke")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    output = next(node for node in nodes if node.type == "OUTPUT_MATERIAL")
    material.node_tree.links.clear()
    shader = nodes.new("ShaderNodeVolumePrincipled")
    shader.inputs["Density"].default_value = 20
    shader.inputs["Color Attribute"].default_value = "color"
    shader.inputs["Emission Color"].default_value = (1, 0.3, 0.04, 1)
    flame, brightness = nodes.new("ShaderNodeAttribute"), nodes.new("ShaderNodeMath")
    flame.attribute_name, brightness.operation = "flame", "MULTIPLY"
    brightness.inputs[1].default_value = 2e-5  # for each W/m³
    material.node_tree.links.new(flame.outputs["Fac"], brightness.inputs[0])
    material.node_tree.links.new(brightness.outputs[0], shader.inputs["Emission Strength"])
    material.node_tree.links.new(shader.outputs[0], output.inputs["Volume"])
    volume.materials.append(material)
    add_object("smoke", volume, root)


def add_shape(name: str, line: dict[str, Any], parent: Any) -> None:
    """A collider that is not a mesh, as it first appears."""
    shapes = bpy.ops.mesh
    if f"{name}.inside" in line:
        return
    if size := line.get(f"{name}.sphere") or line.get(f"{name}.capsule"):
        shapes.primitive_uv_sphere_add(radius=size[0], segments=48, ring_count=25, location=(0, 0, 0))
        bpy.ops.object.shade_smooth()
        for vertex in bpy.context.object.data.vertices:
            vertex.co.z += math.copysign(sum(size[1:]) / 2, vertex.co.z)
        bpy.context.object.rotation_euler = (math.pi / 2, 0, 0)
    elif size := line.get(f"{name}.box"):
        shapes.primitive_cube_add(size=1, scale=size, location=(0, 0, 0))
    elif normal := line.get(f"{name}.plane"):
        shapes.primitive_plane_add(
            size=100, location=(0, 0, 0), rotation=Vector(normal).to_track_quat().to_euler()
        )
    else:
        return
    bpy.context.object.name, bpy.context.object.parent = f"{name}.shape", parent


def add_poses(lines: list[dict[str, Any]], bodies: dict[str, dict[int, Path]], root: Any) -> None:
    """An animated empty for each pin and collider."""
    empties: dict[str, Any] = {}
    for frame, line in enumerate(lines, 1):
        for name in (field.removesuffix(".pose") for field in line if field.endswith(".pose")):
            if name not in empties:
                empties[name] = add_object(name, None, root)
                empties[name].rotation_mode, empties[name].empty_display_size = "QUATERNION", 0.1
                add_shape(name, line, empties[name])
            *position, x, y, z, w = line[f"{name}.pose"]
            empties[name].location, empties[name].rotation_quaternion = position, (w, x, y, z)
            empties[name].keyframe_insert("location", frame=frame)
            empties[name].keyframe_insert("rotation_quaternion", frame=frame)
    for name, empty in empties.items():
        present = [frame for frame, line in enumerate(lines, 1) if f"{name}.pose" in line]
        for shape in empty.children if len(present) < len(lines) else ():
            show_only(shape, present[0], present[-1])
        if name in bodies and f"{name}.inside" not in lines[present[0] - 1]:
            shapes = {f"{name}.{shape}" for shape in ("sphere", "box", "capsule", "plane")}
            as_mesh = [frame for frame in present if shapes.isdisjoint(lines[frame - 1])]
            add_body(f"{name}.mesh", bodies[name], as_mesh, len(lines), empty)


def import_bake(folder: Path) -> Any:
    """Returns the empty that holds it all, and turns simd's y up into Blender's z up."""
    if not (folder / "frames.jsonl").exists():
        raise FileNotFoundError(f"{folder} has no frames.jsonl, so it is not a folder that simctl baked")
    lines = [json.loads(line) for line in (folder / "frames.jsonl").read_bytes().splitlines()]
    frame_of = {line["step"]: frame for frame, line in enumerate(lines, 1)}
    series: dict[tuple[str, str], dict[int, Path]] = defaultdict(dict)
    for file in folder.resolve().iterdir():
        parts = re.fullmatch(r"([^.]+(?:\.render|\.mesh)?)\.(\d{6,})\.(obj|vdb)", file.name)
        if parts and int(parts[2]) in frame_of:
            series[parts[1], parts[3]][frame_of[int(parts[2])]] = file
    if not series:
        raise FileNotFoundError(f"{folder} has no cloth or smoke for Blender; bake with --format pc2,vdb")

    root = add_object(folder.resolve().name, None, None)
    root.rotation_euler = (math.pi / 2, 0, 0)
    bodies = {}
    for (name, kind), files in sorted(series.items()):
        if kind == "vdb":
            add_smoke(files, root)
        elif name.endswith(".mesh"):
            bodies[name.removesuffix(".mesh")] = files
        elif (f"{name}.render", kind) not in series:  # which stands in for its cloth
            add_cloth(name, files, len(lines), root)
    add_poses(lines, bodies, root)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, len(lines)
    if len(lines) > 1:
        frame_s = lines[1]["time"] - lines[0]["time"]
        scene.render.fps = max(1, round(1 / frame_s))
        scene.render.fps_base = scene.render.fps * frame_s
    scene.frame_set(1)
    return root


class ImportBake(bpy.types.Operator):  # type: ignore[misc]
    """Import a folder that simctl baked"""

    bl_idname, bl_label, bl_options = "import_scene.simd_bake", "simd bake", {"UNDO"}
    directory: bpy.props.StringProperty(subtype="DIR_PATH")  # type: ignore[valid-type]

    def invoke(self, context: Any, _: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, _: Any) -> set[str]:
        try:
            import_bake(Path(self.directory))
        except OSError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


def draw_menu_item(menu: Any, _: Any) -> None:
    menu.layout.operator(ImportBake.bl_idname)


def register() -> None:
    bpy.utils.register_class(ImportBake)
    bpy.types.TOPBAR_MT_file_import.append(draw_menu_item)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(draw_menu_item)
    bpy.utils.unregister_class(ImportBake)


if __name__ == "__main__":
    register()
    if "--" in sys.argv:
        if not bpy.data.filepath and "Cube" in bpy.data.objects:  # the default one, which would hide the rest
            bpy.data.objects.remove(bpy.data.objects["Cube"])
        bpy.ops.import_scene.simd_bake(directory=sys.argv[sys.argv.index("--") + 1])
