/** The orbiting camera, which can travel with the character. */

import { PerspectiveCamera, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { Model } from "../engine/calls.ts";

const FIELD_DEGREES = 32;
const FROM = new Vector3(0.55, 0.24, 1).normalize();
const [DISTANCE, AIM] = [2.7, 0.48]; // of the character's height
const NARROWEST_ASPECT = 1.15; // that has room for the character and its ghost

const move = new Vector3();

export class Camera {
  readonly lens = new PerspectiveCamera(FIELD_DEGREES);
  private readonly controls: OrbitControls;
  private readonly followed = new Vector3();
  private heading = 0;

  constructor(canvas: HTMLCanvasElement, onChange: () => void) {
    this.controls = new OrbitControls(this.lens, canvas);
    this.controls.addEventListener("change", onChange);
  }

  resize(aspect: number): void {
    Object.assign(this.lens, { aspect, zoom: Math.min(1, aspect / NARROWEST_ASPECT) }).updateProjectionMatrix();
  }

  /** Keeps the side of the character that the user has orbited to. Some characters face -Z. */
  centreOn(point: Vector3, { height, heading }: Model): void {
    const { lens, controls } = this;
    const direction = lens.position.equals(controls.target)
      ? FROM
      : move.subVectors(lens.position, controls.target).normalize();
    const turned = direction.clone().applyAxisAngle(lens.up, heading - this.heading);
    this.heading = heading;
    controls.target.set(point.x, AIM * height, point.z);
    lens.position.copy(controls.target).addScaledVector(turned, DISTANCE * height);
    Object.assign(lens, { near: height / 20, far: 100 * height }).updateProjectionMatrix();
    Object.assign(controls, { minDistance: height / 5, maxDistance: 30 * height });
    this.followed.copy(point);
    controls.update();
  }

  follow(point: Vector3): void {
    move.subVectors(point, this.followed).setY(0);
    this.followed.copy(point);
    this.lens.position.add(move);
    this.controls.target.add(move);
  }

  /** A level step to the right of the picture. */
  across(metres: number, into: Vector3): Vector3 {
    return into.set(1, 0, 0).applyQuaternion(this.lens.quaternion).setY(0).setLength(metres);
  }
}
