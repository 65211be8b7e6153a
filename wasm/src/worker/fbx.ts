/** three.js's reading of an FBX file, as the plain arrays of kinetiq_blender/formats/fbx/scene.py. */

import { type AnimationClip, Bone, Mesh, type Object3D, Quaternion, Vector3 } from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { Materials } from "./fbx-materials.ts";
import { plainMesh } from "./fbx-meshes.ts";
import { indented } from "./fbx-text.ts";

const PATHS: Record<string, string> = { position: "translation", quaternion: "rotation", scale: "scale" };
const MORPH_TRACK = /^(.*)\.morphTargetInfluences\[(\d+)\]$/;
const PIVOTS = ["rotationPivot", "rotationOffset", "scalingOffset"];

type Model = Object3D & { ID?: number };

export function parseFbx(data: Uint8Array<ArrayBuffer>): object {
  Object.assign(self, { window: self }); // the loader asks a window for its size, if the file has a camera
  const materials = new Materials();
  try {
    const loader = new FBXLoader(materials.manager);
    loader.trimAnimationClips = true;
    return plainScene(loader.parse(indented(data), ""), materials);
  } catch (error) {
    return { error: (error instanceof Error ? error.message : String(error)).replace(/^THREE\.\w+: |\.$/g, "") };
  } finally {
    materials.release();
  }
}

function plainScene(root: Object3D, materials: Materials): object {
  // A bone that several skins share comes as a chain of copies, of which the first has the transform.
  const byId = new Map<number, Model>();
  root.traverse((model: Model) => void (model.ID === undefined || byId.has(model.ID) || byId.set(model.ID, model)));
  const models = [...byId.values()];
  const indices = new Map(models.map((model, index) => [model.ID, index]));
  const indexOf = (model: Model | null | undefined) => indices.get(model?.ID) ?? -1;

  const takes = root.animations.map((clip) => ({ name: clip.name, tracks: plainTracks(clip, models) }));
  const turned = takes.flatMap((take) => take.tracks.map((track) => models[track.node]!));
  const pivoted = turned.find(({ userData }) => PIVOTS.some((name) => userData.transformData?.[name]?.some(Boolean)));
  const centimetres: unknown = root.userData.unitScaleFactor;
  return {
    nodes: models.map((model) => plainNode(model, indexOf(model.parent))),
    meshes: models.flatMap((model) => (hasFaces(model) ? [plainMesh(model, indexOf, materials)] : [])),
    materials: materials.plain(),
    takes,
    unit_m: typeof centimetres === "number" ? centimetres / 100 : undefined,
    notes: pivoted
      ? [`'${nameOf(pivoted)}' turns about an offset pivot, which the browser reads roughly. Convert the file to GLB.`]
      : [],
  };
}

function hasFaces(model: Object3D): model is Mesh {
  return model instanceof Mesh && model.geometry.attributes.position?.count > 0;
}

function nameOf(model: Object3D): string {
  return String(model.userData.originalName ?? model.name);
}

function plainNode(model: Object3D, parent: number): object {
  // The loader turns a Z-up scene by its top node's rotation, but leaves the matrix as the file has it.
  const [translation, rotation, scale] = [new Vector3(), new Quaternion(), new Vector3()];
  model.matrix.decompose(translation, rotation, scale);
  return {
    name: nameOf(model),
    parent,
    translation: translation.toArray(),
    rotation: rotation.toArray(),
    scale: scale.toArray(),
    is_bone: model instanceof Bone,
  };
}

/** Tracks know their nodes only by name. Where nodes share one, they take the tracks in turn. */
function plainTracks(clip: AnimationClip, models: Object3D[]) {
  const seen = new Map<string, number>();
  return clip.tracks.flatMap(({ name, times, values }) => {
    const [, meshName, target] = MORPH_TRACK.exec(name) ?? [];
    const mesh = models.filter(hasFaces).find((model) => model.name === meshName);
    const morph = mesh?.geometry.morphAttributes.position?.[Number(target)]?.name;
    if (mesh && morph !== undefined) return [{ node: models.indexOf(mesh), path: "weights", times, values, morph }];
    const dot = name.lastIndexOf(".");
    const namesakes = models.filter((model) => model.name === name.slice(0, dot));
    const turn = seen.get(name) ?? 0;
    seen.set(name, turn + 1);
    const [path, model] = [PATHS[name.slice(dot + 1)], namesakes[turn]];
    return path && model ? [{ node: models.indexOf(model), path, times, values, morph: "" }] : [];
  });
}
