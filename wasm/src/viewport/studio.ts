/** The floor and the lights, which go wherever the character does. */

import { DirectionalLight, HemisphereLight, Mesh, PlaneGeometry, Scene, ShadowMaterial, type Vector3 } from "three";
import { colour } from "./colours.ts";
import { gridMaterial } from "./grid.ts";

const [CELL_M, USUAL_HEIGHT_M] = [0.5, 1.75];
const [FLOOR_WIDTH, SHADOW_WIDTH] = [9, 4]; // of the character's height
const SHADOW_PIXELS = 1024;

export class Studio {
  readonly scene = new Scene();
  private readonly sun = new DirectionalLight(0xfff4e8, 2.3);
  private readonly grid = new Mesh(new PlaneGeometry().rotateX(-Math.PI / 2), gridMaterial());
  private readonly shadow = new Mesh(this.grid.geometry, new ShadowMaterial({ opacity: 0.4, depthWrite: false }));
  private height = USUAL_HEIGHT_M;

  constructor() {
    const rim = new DirectionalLight(0xbcd4ff, 1.1);
    rim.position.set(-2, 1.5, -3);
    this.sun.castShadow = this.shadow.receiveShadow = true;
    this.sun.shadow.mapSize.setScalar(SHADOW_PIXELS);
    this.sun.shadow.radius = 3;
    [this.grid.renderOrder, this.shadow.renderOrder] = [-2, -1];
    this.scene.background = colour("floor");
    this.scene.add(
      new HemisphereLight(0xffffff, 0x50555f, 1.3),
      rim,
      this.sun,
      this.sun.target,
      this.grid,
      this.shadow,
    );
  }

  fit(height: number): void {
    this.height = height;
    const reach = 1.2 * height;
    const bounds = { left: -reach, right: reach, top: reach, bottom: -reach, near: height / 10, far: 40 * height };
    Object.assign(this.sun.shadow.camera, bounds).updateProjectionMatrix();
    this.shadow.scale.setScalar(SHADOW_WIDTH * height);
    this.grid.scale.setScalar(FLOOR_WIDTH * height);
    this.grid.material.uniforms.cell!.value = CELL_M * 2 ** Math.round(Math.log2(height / USUAL_HEIGHT_M));
  }

  surround(centre: Vector3): void {
    const { height, sun } = this;
    sun.target.position.copy(centre);
    sun.position.set(1.2 * height, 3 * height, 1.6 * height).add(centre);
    for (const { position } of [this.grid, this.shadow]) position.set(centre.x, 0, centre.z);
  }
}
