/** One character in the scene: its surface if it has one, and its skeleton. */

import { type Color, Group } from "three";
import type { Model } from "../engine/calls.ts";
import { Bones } from "./bones.ts";
import type { Figure } from "./figure.ts";
import { Pose } from "./pose.ts";

export class Actor {
  readonly object = new Group();
  readonly pose: Pose;
  private readonly bones: Bones;

  constructor(
    model: Model,
    private readonly figure: Figure | undefined,
    boneColour: Color,
  ) {
    this.pose = new Pose(model);
    this.bones = new Bones(model, boneColour);
    this.bones.object.castShadow = !figure;
    this.object.add(this.bones.object, ...(figure ? [figure.object] : []));
  }

  draw(withSkeleton: boolean): void {
    this.figure?.pose(this.pose);
    this.bones.object.visible = withSkeleton || !this.figure;
    if (this.bones.object.visible) this.bones.pose(this.pose);
  }
}
