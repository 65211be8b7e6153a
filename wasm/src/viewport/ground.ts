import { BufferAttribute, BufferGeometry, DoubleSide, Mesh, MeshLambertMaterial } from "three";
import { colour } from "./colours.ts";

/** The ground mesh that a clip is refined on, from the corners of its triangles. */
export function groundMesh(corners: Float32Array): { object: Mesh } {
  const geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(corners, 3));
  geometry.computeVertexNormals();
  const object = new Mesh(geometry, new MeshLambertMaterial({ color: colour("quiet"), side: DoubleSide }));
  object.receiveShadow = true;
  return { object };
}
