/** One moment of a motion, between its frames. */

import { Quaternion, Vector3 } from "three";
import type { Model, Poses } from "../engine/calls.ts";

const [nextRotation, nextPosition] = [new Quaternion(), new Vector3()];

export class Pose {
  readonly rotations: Quaternion[];
  readonly positions: Vector3[];

  constructor(private readonly model: Model) {
    this.rotations = model.parents.map(() => new Quaternion());
    this.positions = model.parents.map(() => new Vector3());
  }

  get hips(): Vector3 {
    return this.positions[this.model.roles.hips ?? 0]!;
  }

  /** With no poses, it is the rest pose. */
  set(poses: Poses | undefined, time: number): void {
    const count = this.positions.length;
    if (!poses) {
      for (const rotation of this.rotations) rotation.identity();
      this.positions.forEach((position, joint) => position.fromArray(this.model.rest, 3 * joint));
      return;
    }
    const at = Math.min(Math.max(time, poses.first), poses.last) - poses.first;
    const [before, after, share] = [Math.floor(at) * count, Math.ceil(at) * count, at % 1];
    for (let joint = 0; joint < count; joint++) {
      nextRotation.fromArray(poses.rotations, 4 * (after + joint));
      nextPosition.fromArray(poses.positions, 3 * (after + joint));
      this.rotations[joint]!.fromArray(poses.rotations, 4 * (before + joint)).slerp(nextRotation, share);
      this.positions[joint]!.fromArray(poses.positions, 3 * (before + joint)).lerp(nextPosition, share);
    }
  }

  shift(by: Vector3): void {
    for (const position of this.positions) position.add(by);
  }
}
