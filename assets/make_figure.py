#!/usr/bin/env python3
"""Writes figure.gltf beside this file: a skinned figure of 11 bones, 1.75 m tall, standing at the origin.

As in many exported rigs, the armature is in centimetres and scaled by 0.01, and each bone lies along its own Y.
"""

import base64
import json
import math
import struct
from pathlib import Path

UP, DOWN = 0, math.pi
SIDES = 12

# Name, parent, the x and y of its head, its turn about Z, its length, and its half width and half depth.
BONES = [
    ("hips", None, 0, 90, UP, 24, 16, 10),
    ("chest", "hips", 0, 114, UP, 34, 18, 11),
    ("head", "chest", 0, 150, UP, 25, 9, 10),
]
for side, sign in ("left", 1), ("right", -1):
    BONES += [
        (f"upper_arm.{side}", "chest", 20 * sign, 141, -sign * math.pi / 2, 29, 5, 5),
        (f"forearm.{side}", f"upper_arm.{side}", 49 * sign, 141, -sign * math.pi / 2, 36, 4, 4),
        (f"thigh.{side}", "hips", 9 * sign, 90, DOWN, 43, 7.5, 7.5),
        (f"shin.{side}", f"thigh.{side}", 9 * sign, 47, DOWN, 47, 5.5, 5.5),
    ]
NAMES = [bone[0] for bone in BONES]

# Along a bone, as shares of its length and of its width.
PROFILE = [(-0.08, 0), (-0.04, 0.6), (0.08, 0.95), (0.3, 1), (0.7, 1), (0.92, 0.9), (1.0, 0.6), (1.03, 0)]


def turned(x, y, angle):
    return x * math.cos(angle) - y * math.sin(angle), x * math.sin(angle) + y * math.cos(angle)


def unit(vector):
    return [component / math.hypot(*vector) for component in vector]


positions, normals, joints, weights, indices, inverse_binds, nodes = [], [], [], [], [], [], []
for index, (name, parent, x, y, angle, length, width, depth) in enumerate(BONES):
    first = len(positions)
    for along, girth in PROFILE:
        for side in range(SIDES):
            cos, sin = math.cos(math.tau * side / SIDES), math.sin(math.tau * side / SIDES)
            dx, dy = turned(cos * width * girth, along * length, angle)
            positions.append(((x + dx) / 100, (y + dy) / 100, -sin * depth * girth / 100))
            slope = math.copysign(math.sqrt(1 - girth * girth), along - 0.5)
            normals.append(unit((*turned(cos * girth, slope, angle), -sin * girth)))
            # The skin near a joint follows both of its bones.
            shared = 0.5 if parent and along < 0 else 0
            joints.append((index, NAMES.index(parent) if shared else 0, 0, 0))
            weights.append((1 - shared, shared, 0, 0))
    for ring in range(len(PROFILE) - 1):
        for side in range(SIDES):
            this, following = (first + ring * SIDES + corner % SIDES for corner in (side, side + 1))
            indices += [(this,), (following,), (following + SIDES,), (this,), (following + SIDES,), (this + SIDES,)]

    cos, sin = 100 * math.cos(angle), 100 * math.sin(angle)
    inverse_binds.append((cos, -sin, 0, 0, sin, cos, 0, 0, 0, 0, 100, 0, *turned(-x, -y, -angle), 0, 1))
    _, _, parent_x, parent_y, parent_angle, *_ = BONES[NAMES.index(parent)] if parent else (None, None, 0, 0, 0)
    turn = (angle - parent_angle) / 2
    node = {
        "name": name,
        "translation": [round(value, 6) for value in (*turned(x - parent_x, y - parent_y, -parent_angle), 0)],
        "rotation": [0, 0, math.sin(turn), math.cos(turn)],
    }
    children = [child for child, bone in enumerate(BONES) if bone[1] == name]
    nodes.append(node | {"children": children} if children else node)

data, accessors = bytearray(), []


def accessor(rows, kind, letter="f"):
    packed = [struct.pack(f"<{len(row)}{letter}", *row) for row in rows]
    columns = list(zip(*(struct.unpack(f"<{len(rows[0])}{letter}", row) for row in packed)))
    accessors.append({
        "bufferView": 0, "byteOffset": len(data), "componentType": {"f": 5126, "H": 5123}[letter], "type": kind,
        "count": len(rows), "min": [min(c) for c in columns], "max": [max(c) for c in columns],
    })
    data.extend(b"".join(packed))
    return len(accessors) - 1


attributes = {
    "POSITION": accessor(positions, "VEC3"),
    "NORMAL": accessor(normals, "VEC3"),
    "JOINTS_0": accessor(joints, "VEC4", "H"),
    "WEIGHTS_0": accessor(weights, "VEC4"),
}
skin = {"joints": list(range(len(BONES))), "inverseBindMatrices": accessor(inverse_binds, "MAT4")}
primitive = {"attributes": attributes, "indices": accessor(indices, "SCALAR", "H"), "material": 0}
nodes += [{"name": "armature", "scale": [0.01] * 3, "children": [0]}, {"name": "skin", "mesh": 0, "skin": 0}]
surface = {"baseColorFactor": [0.73, 0.5, 0.3, 1], "metallicFactor": 0, "roughnessFactor": 0.6}
document = {
    "asset": {"version": "2.0"},
    "scene": 0,
    "scenes": [{"nodes": [len(BONES), len(BONES) + 1]}],
    "nodes": nodes,
    "skins": [skin],
    "meshes": [{"primitives": [primitive]}],
    "materials": [{"name": "wood", "pbrMetallicRoughness": surface}],
    "accessors": accessors,
    "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
    "buffers": [{"byteLength": len(data), "uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode()}],
}
Path(__file__).with_name("figure.gltf").write_text(json.dumps(document, separators=(",", ":")) + "\n")
