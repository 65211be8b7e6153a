/** A mesh from three.js's FBX loader, as plain arrays. Its triangles share no vertices. */

import { type BufferGeometry, type Mesh, Matrix4, type Object3D, SkinnedMesh } from "three";
import type { Materials } from "./fbx-materials.ts";

type IndexOf = (model: Object3D | undefined) => number;

export function plainMesh(mesh: Mesh, indexOf: IndexOf, materials: Materials): object {
  const { attributes, morphAttributes } = mesh.geometry;
  return {
    node: indexOf(mesh),
    positions: attributes.position!.array,
    normals: attributes.normal?.array,
    colours: withAlpha(mesh.geometry),
    uv_sets: [attributes.uv, attributes.uv1].flatMap((set) => (set ? [set.array] : [])),
    face_materials: faceMaterials(mesh, materials),
    skin: mesh instanceof SkinnedMesh && mesh.skeleton ? plainSkin(mesh, indexOf) : undefined,
    morphs: (morphAttributes.position ?? []).map(({ name, array }) => ({ name, offsets: array })),
  };
}

function withAlpha({ attributes: { color } }: BufferGeometry): Float32Array | undefined {
  return (
    color &&
    Float32Array.from({ length: 4 * color.count }, (_, at) => (at % 4 < 3 ? color.getComponent(at >> 2, at % 4) : 1))
  );
}

function faceMaterials({ geometry, material }: Mesh, materials: Materials): Int32Array {
  const slots = [material].flat().map((each) => materials.indexOf(each));
  const faces = new Int32Array(geometry.attributes.position!.count / 3).fill(slots[0] ?? -1);
  for (const { start, count, materialIndex = 0 } of geometry.groups) {
    faces.fill(slots[materialIndex] ?? -1, start / 3, (start + count) / 3);
  }
  return faces;
}

function plainSkin({ geometry, skeleton, bindMatrix }: SkinnedMesh, indexOf: IndexOf): object {
  const [slots, weights] = [geometry.attributes.skinIndex!.array, geometry.attributes.skinWeight!.array];
  // A cluster may name a bone that the file lacks.
  const present = Array.from(skeleton.bones.keys()).filter((slot) => indexOf(skeleton.bones[slot]) >= 0);
  const newSlots = new Map(present.map((slot, index) => [slot, index]));
  const used = Int32Array.from(weights.keys()).filter((at) => weights[at]! > 0 && newSlots.has(slots[at]!));
  const binds = present.map((slot) => new Matrix4().multiplyMatrices(skeleton.boneInverses[slot]!, bindMatrix));
  return {
    bones: present.map((slot) => indexOf(skeleton.bones[slot])),
    inverse_binds: Float64Array.from(binds.flatMap((matrix) => matrix.elements)),
    vertices: used.map((at) => at >> 2),
    slots: used.map((at) => newSlots.get(slots[at]!)!),
    weights: Float32Array.from(used, (at) => weights[at]!),
  };
}
