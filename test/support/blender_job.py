"""Runs inside Blender: skins or weights each job of one JSON file, and writes the results to another."""

import json
import sys
import time
from pathlib import Path

import bpy
from mathutils import Matrix


def add(name, data):
    item = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(item)
    return item


def build(job, segments):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    body, armature = add("body", bpy.data.meshes.new("body")), add("rig", bpy.data.armatures.new("rig"))
    body.data.from_pydata(job["vertices"], [], job["triangles"])
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for number, (head, tail) in enumerate(segments):
        bone = armature.data.edit_bones.new(str(number))
        bone.head, bone.tail = head, tail
    bpy.ops.object.mode_set(mode="OBJECT")
    return body, armature


def deform(job):
    # A bone along y at the origin has the identity for its bind pose.
    body, armature = build(job, [((0, 0, 0), (0, 1, 0))] * len(job["transforms"]))
    groups = [body.vertex_groups.new(name=str(number)) for number in range(len(job["transforms"]))]
    for vertex, row in enumerate(zip(job["bones"], job["weights"], strict=True)):
        for bone, weight in zip(*row, strict=True):
            if weight:
                groups[bone].add([vertex], weight, "ADD")
    for number, transform in enumerate(job["transforms"]):
        armature.pose.bones[str(number)].matrix_basis = Matrix(transform)
    modifier = body.modifiers.new("skin", "ARMATURE")
    modifier.object = armature
    results = {}
    for method in "linear", "dual_quaternion":
        modifier.use_deform_preserve_volume = method == "dual_quaternion"
        times = []
        for _ in range(job["repeats"]):
            armature.update_tag(refresh={"DATA"})
            start = time.process_time()
            posed = body.evaluated_get(bpy.context.evaluated_depsgraph_get())
            times.append(time.process_time() - start)
        results |= {method: [v.co[:] for v in posed.data.vertices], f"{method}_seconds": min(times)}
    return results


def weigh(job):
    times = []
    for _ in range(job["repeats"]):
        body, armature = build(job, job["segments"])
        body.select_set(True)
        armature.select_set(True)
        start = time.process_time()
        bpy.ops.object.parent_set(type="ARMATURE_AUTO")
        times.append(time.process_time() - start)
    weights = [[0] * len(job["segments"]) for _ in job["vertices"]]
    for vertex in body.data.vertices:
        for member in vertex.groups:
            weights[vertex.index][int(body.vertex_groups[member.group].name)] = member.weight
    return {"weights": weights, "seconds": min(times)}


source, target = map(Path, sys.argv[-2:])
jobs = json.loads(source.read_text())
target.write_text(json.dumps([(deform if "transforms" in job else weigh)(job) for job in jobs]))
