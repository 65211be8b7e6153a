/** A character's surface, posed by the engine's joints. */

import {
  Light,
  LoadingManager,
  type Material,
  Matrix4,
  Mesh,
  MeshStandardMaterial,
  type Object3D,
  SkinnedMesh,
  Texture,
  Vector3,
} from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import type { Model } from "../engine/calls.ts";
import type { Pose } from "./pose.ts";

const UNSCALED = new Vector3(1, 1, 1);
const MOST_METAL = 0.3; // with nothing around it to reflect, metal would be black
// A texture that the file only links to is never fetched.
const embeddedOnly = new LoadingManager().setURLModifier((url) => (/^(blob|data):/.test(url) ? url : "data:,"));

export class Figure {
  /** `rests` take each bone from its own space to its resting one, about its joint. */
  private constructor(
    readonly object: Object3D,
    private readonly bones: Object3D[],
    private readonly rests: Matrix4[],
  ) {
    for (const bone of bones) bone.matrixAutoUpdate = bone.matrixWorldAutoUpdate = false;
  }

  static async load({ glb, nodes, matrices }: NonNullable<Model["surface"]>): Promise<Figure> {
    const { scene, parser } = await new GLTFLoader(embeddedOnly).parseAsync(glb.buffer, "");
    const bones: Object3D[] = await Promise.all(nodes.map((node) => parser.getDependency("node", node)));
    for (const part of partsOf(scene)) {
      part.frustumCulled = false;
      part.castShadow = part instanceof Mesh;
      if (part instanceof Light) part.visible = false;
      for (const material of materialsOf(part)) {
        if (material instanceof MeshStandardMaterial) material.metalness = Math.min(material.metalness, MOST_METAL);
      }
    }
    const rests = nodes.map((_, joint) => new Matrix4().fromArray(matrices, 16 * joint).setPosition(0, 0, 0));
    return new Figure(scene, bones, rests);
  }

  /** A twin in one material, which casts no shadow. */
  twin(material: Material): Figure {
    const object = clone(this.object);
    const [ours, theirs] = [partsOf(this.object), partsOf(object)];
    for (const part of theirs) if (part instanceof Mesh) Object.assign(part, { material, castShadow: false });
    return new Figure(
      object,
      this.bones.map((bone) => theirs[ours.indexOf(bone)] ?? bone.clone(false)),
      this.rests,
    );
  }

  pose({ positions, rotations }: Pose): void {
    this.bones.forEach(({ matrixWorld }, joint) => {
      matrixWorld.compose(positions[joint]!, rotations[joint]!, UNSCALED).multiply(this.rests[joint]!);
    });
  }
}

/** Frees what the graphics card holds for an object and all below it. */
export function dispose(object: Object3D): void {
  for (const part of partsOf(object)) {
    if (part instanceof Mesh) part.geometry.dispose();
    if (part instanceof SkinnedMesh) part.skeleton.dispose();
    for (const material of materialsOf(part)) {
      for (const value of Object.values(material)) if (value instanceof Texture) value.dispose();
      material.dispose();
    }
  }
}

function partsOf(object: Object3D): Object3D[] {
  const parts: Object3D[] = [];
  object.traverse((part) => parts.push(part));
  return parts;
}

function materialsOf(part: Object3D): Material[] {
  return part instanceof Mesh ? [part.material].flat() : [];
}
