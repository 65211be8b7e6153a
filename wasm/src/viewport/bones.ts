/** The humanoid skeleton, drawn over everything. Control and helper bones are left out. */

import {
  type Color,
  InstancedMesh,
  Matrix4,
  MeshLambertMaterial,
  OctahedronGeometry,
  Quaternion,
  Vector3,
} from "three";
import type { Model } from "../engine/calls.ts";
import type { Pose } from "./pose.ts";

const UP = new Vector3(0, 1, 0);
const [WIDTH, WIDEST] = [0.12, 0.016]; // of the bone's length, and of the character's height
const [along, size, turn, matrix] = [new Vector3(), new Vector3(), new Quaternion(), new Matrix4()];

export class Bones {
  readonly object: InstancedMesh;
  private readonly links: [from: number, to: number][];

  constructor(
    private readonly model: Model,
    color: Color,
  ) {
    const humanoid = new Set(Object.values(model.roles));
    const above = (joint: number): number => {
      const parent = model.parents[joint]!;
      return parent < 0 || humanoid.has(parent) ? parent : above(parent);
    };
    this.links = [...humanoid].filter((joint) => above(joint) >= 0).map((joint) => [above(joint), joint]);
    const material = new MeshLambertMaterial({ color, flatShading: true, depthTest: false, transparent: true });
    this.object = new InstancedMesh(boneShape(), material, this.links.length);
    Object.assign(this.object, { frustumCulled: false, renderOrder: 2 });
  }

  pose({ positions }: Pose): void {
    this.links.forEach(([from, to], index) => {
      const length = along.subVectors(positions[to]!, positions[from]!).length();
      const width = Math.min(WIDTH * length, WIDEST * this.model.height);
      turn.setFromUnitVectors(UP, along.normalize());
      this.object.setMatrixAt(index, matrix.compose(positions[from]!, turn, size.set(width, length, width)));
    });
    this.object.instanceMatrix.needsUpdate = true;
  }
}

/** From y = 0 to 1, and widest near its root. */
function boneShape(): OctahedronGeometry {
  const shape = new OctahedronGeometry();
  const corners = shape.attributes.position!;
  for (let corner = 0; corner < corners.count; corner++) {
    corners.setY(corner, [0, 0.15, 1][Math.round(corners.getY(corner)) + 1]!);
  }
  return shape;
}
