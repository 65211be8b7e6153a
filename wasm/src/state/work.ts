/** The open work, and its history. Work is never changed in place, so undo only goes back to an older value. */

import { computed, signal } from "@preact/signals";
import type { Description, Values } from "../engine/calls.ts";
import type { Cast, Edits, FileSource, Recipe } from "../engine/recipe.ts";
import { type CurvePoint, sampleCurve } from "./curve.ts";

export interface FileOrigin {
  kind: "file";
  source: FileSource;
  description: Description;
}

/** A blend follows its two clips as they are edited. It holds copies, in case they are removed. */
export interface BlendOrigin {
  kind: "blend";
  first: Clip;
  second: Clip;
  settings: Values;
  curve: CurvePoint[];
}

export interface Clip {
  id: string;
  name: string;
  origin: FileOrigin | BlendOrigin;
  edits: Edits;
}

export interface Work {
  clips: Clip[];
  activeId?: string;
  avatars: FileSource[];
  cast: Cast;
}

const MOST_STEPS = 200;
const UNEDITED: Edits = { refine: { off: [], values: {} }, scene: {}, pins: [], travel: "kept" };

const history = signal({
  past: [] as Work[],
  now: { clips: [], avatars: [], cast: { kind: "auto" } } as Work,
  future: [] as Work[],
});
let openGesture: unknown;
let lastId = 0;

export const work = computed(() => history.value.now);
export const activeClip = computed(() => work.value.clips.find((clip) => clip.id === work.value.activeId));
export const canUndo = computed(() => history.value.past.length > 0);
export const canRedo = computed(() => history.value.future.length > 0);

export function newId(): string {
  return String(++lastId);
}

/** A new clip is refined as the open one is. */
export function newClip(name: string, origin: Clip["origin"]): Clip {
  const refine = activeClip.value?.edits.refine ?? UNEDITED.refine;
  return { id: newId(), name, origin, edits: { ...UNEDITED, refine } };
}

/** Changes in a row with the same `gesture`, such as those of one drag, are undone as one. */
export function change(changes: Partial<Work>, gesture?: unknown): void {
  const { past, now } = history.value;
  const continues = gesture !== undefined && gesture === openGesture;
  openGesture = gesture;
  history.value = {
    past: continues ? past : [...past, now].slice(-MOST_STEPS),
    now: { ...now, ...changes },
    future: [],
  };
}

export function changeClip(changes: Partial<Clip>, gesture?: unknown): void {
  const { clips, activeId } = work.value;
  change({ clips: clips.map((clip) => (clip.id === activeId ? { ...clip, ...changes } : clip)) }, gesture);
}

export function edit(changes: Partial<Edits>, gesture?: unknown): void {
  if (activeClip.value) changeClip({ edits: { ...activeClip.value.edits, ...changes } }, gesture);
}

/** Pins, contacts and loop markers name frames of the old motion, so they go with it. */
export function changeOrigin(origin: Clip["origin"], gesture?: unknown): void {
  const edits = activeClip.value?.edits;
  if (!edits) return;
  const loop = edits.loop && { ...edits.loop, range: undefined };
  changeClip({ origin, edits: { ...edits, pins: [], contacts: undefined, loop } }, gesture);
}

export function addClips(clips: Clip[], others: Partial<Work> = {}): void {
  change({ ...others, clips: [...work.value.clips, ...clips], activeId: clips[0]?.id ?? work.value.activeId });
}

export function removeClip(id: string): void {
  const { clips, activeId } = work.value;
  const kept = clips.filter((clip) => clip.id !== id);
  const neighbour = kept[clips.findIndex((clip) => clip.id === id)] ?? kept.at(-1);
  change({ clips: kept, activeId: activeId === id ? neighbour?.id : activeId });
}

/** Looking at another clip is not a step to undo. */
export function selectClip(activeId: string): void {
  history.value = { ...history.value, now: { ...work.value, activeId } };
}

export function undo(): void {
  const { past, now, future } = history.value;
  openGesture = undefined;
  if (past.length) history.value = { past: past.slice(0, -1), now: past.at(-1)!, future: [now, ...future] };
}

export function redo(): void {
  const { past, now, future } = history.value;
  openGesture = undefined;
  if (future.length) history.value = { past: [...past, now], now: future[0]!, future: future.slice(1) };
}

/** Takes back what the engine has refused since `good`. Other clips that were added since then stay. */
export function fallBackTo(good: Work): void {
  const { past, now, future } = history.value;
  const added = now.clips.filter(({ id }) => id !== now.activeId && !good.clips.some((clip) => clip.id === id));
  const isGood = (older: Work) => older.clips === good.clips && older.cast === good.cast;
  const since = isGood(now) || added.length ? -1 : past.findLastIndex(isGood);
  openGesture = undefined;
  history.value = {
    past: since < 0 ? past : past.slice(0, since),
    now: added.length ? { ...good, clips: [...good.clips, ...added] } : good,
    future,
  };
}

export function recipeOf({ origin, edits }: Clip, within: Work): Recipe {
  const { cast, clips } = within;
  if (origin.kind === "file") return { ...edits, cast, source: origin.source };
  const current = (copy: Clip) => recipeOf(clips.find((clip) => clip.id === copy.id) ?? copy, within);
  const settings = { ...origin.settings, curve: sampleCurve(origin.curve) };
  const source = { kind: "blend", first: current(origin.first), second: current(origin.second), settings } as const;
  return { ...edits, cast, source };
}
