import { facts, glbUrl } from "virtual:mannequin";
import type { Model } from "../engine/calls.ts";

/** The engine's own, as it made it when the site was built. */
export async function loadMannequin(): Promise<Model> {
  const glb = new Uint8Array(await (await fetch(glbUrl)).arrayBuffer());
  const surface = { glb, nodes: facts.surface.nodes, matrices: new Float32Array(facts.surface.matrices) };
  return { ...facts, rest: new Float32Array(facts.rest), surface };
}
