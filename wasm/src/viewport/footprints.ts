/** A mark on the floor for each contact, which lights up while the contact lasts. */

import { type Color, InstancedMesh, Matrix4, MeshBasicMaterial, RingGeometry } from "three";
import type { Model, View } from "../engine/calls.ts";
import type { Span } from "../engine/recipe.ts";
import { sideOf } from "../state/roles.ts";
import { colour } from "./colours.ts";
import { Pose } from "./pose.ts";

const [RADIUS, LIT_RADIUS, LIFT] = [0.02, 0.042, 0.001]; // of the character's height
const DIMMED = 0.7;

interface Print {
  span: Span;
  joint: number;
  x: number;
  z: number;
  lit: Color;
  dim: Color;
}

const matrix = new Matrix4();

export class Footprints {
  readonly object: InstancedMesh;
  private readonly prints: Print[];

  constructor(
    private readonly model: Model,
    { contacts, result }: View,
  ) {
    const pose = new Pose(model);
    this.prints = Object.entries(contacts).flatMap(([role, spans]) => {
      const [joint, lit] = [model.roles[role], colour(sideOf(role))];
      if (joint === undefined) return [];
      const dim = lit.clone().lerp(colour("floor"), DIMMED);
      const played = spans.filter(([first, last]) => last >= result.first && first <= result.last);
      return played.map((span) => {
        pose.set(result, (span[0] + span[1]) / 2);
        const { x, z } = pose.positions[joint]!;
        return { span, joint, x, z, lit, dim };
      });
    });
    const ring = new RingGeometry(0.72, 1, 28).rotateX(-Math.PI / 2);
    this.object = new InstancedMesh(ring, new MeshBasicMaterial(), this.prints.length);
    this.object.frustumCulled = false;
  }

  pose({ positions }: Pose, frame: number): void {
    this.prints.forEach((print, index) => {
      const isDown = print.span[0] <= frame && frame <= print.span[1];
      const { x, z } = isDown ? positions[print.joint]! : print;
      const radius = (isDown ? LIT_RADIUS : RADIUS) * this.model.height;
      const lift = (isDown ? 2 : 1) * LIFT * this.model.height;
      this.object.setMatrixAt(index, matrix.makeScale(radius, 1, radius).setPosition(x, lift, z));
      this.object.setColorAt(index, isDown ? print.lit : print.dim);
    });
    this.object.instanceMatrix.needsUpdate = true;
    if (this.object.instanceColor) this.object.instanceColor.needsUpdate = true;
  }
}
