/** Keeps what is shown in step with the work. Only the latest recipe is worked out. */

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { Model, Report, View } from "../engine/calls.ts";
import { call, EngineError } from "../engine/client.ts";
import type { Cast, Recipe } from "../engine/recipe.ts";
import { showError } from "./notices.ts";
import { busy, type Update } from "./tasks.ts";
import { activeClip, fallBackTo, recipeOf, work } from "./work.ts";

/** With no clip open, there is only a character at rest. */
export const shown = signal<{ model?: Model; view?: View; clipId?: string }>({});
export const view = computed(() => shown.value.view);
/** That of the view, once it has been measured. */
export const report = signal<Report | undefined>(undefined);

const RESTING_MANNEQUIN = JSON.stringify({ kind: "mannequin" });

const wanted = computed(() => {
  const [clip, { cast }] = [activeClip.value, work.value];
  const resting: Cast = cast.kind === "auto" || cast.kind === "own" ? { kind: "mannequin" } : cast;
  return JSON.stringify(clip ? [clip.id, recipeOf(clip, work.value)] : resting);
});

let mannequin: Promise<Model>;
let latest: { character: string; model: Model } | undefined;
let running: AbortController | undefined;
/** The latest work that the engine has accepted. */
let good = work.peek();
/** Values of `wanted`: that of the good work, that being worked out, and that on the screen with its report. */
let [goodKey, started, done] = ["", "", ""];

/** The mannequin is built with the site, so that it shows while the engine loads. */
export function showResults(prebuilt: Promise<Model>): void {
  mannequin = prebuilt;
  effect(() => {
    const [now, key] = [work.value, wanted.value];
    if (key === done) good = now;
    untracked(() => {
      if (running && key !== started) running.abort();
      if (!running && key !== done) void busy("Refining", catchUp);
    });
  });
}

async function catchUp(update: Update): Promise<void> {
  while (wanted.peek() !== done) {
    [running, started, done] = [new AbortController(), wanted.peek(), ""];
    try {
      await show(running.signal, update);
    } catch (error) {
      if (running.signal.aborted || (error instanceof EngineError && error.failure.abandoned)) continue;
      showError(error);
      if (started === goodKey || !goodKey) done = started;
      else fallBackTo(good);
      continue;
    }
    if (!running.signal.aborted) [done, good] = [started, work.peek()];
  }
  running = undefined;
}

async function show(stale: AbortSignal, update: Update): Promise<void> {
  const [clip, now] = [activeClip.peek(), work.peek()];
  if (!clip) {
    const model = started === RESTING_MANNEQUIN ? await mannequin : await call("model", { cast: now.cast });
    [good, goodKey] = [now, started];
    batch(() => ([shown.value, report.value] = [{ model }, undefined]));
    return;
  }
  const recipe = recipeOf(clip, now);
  const showView = async (hurry: boolean) => {
    const fresh = await call("view", { recipe, hurry }, stale);
    const model = await modelFor(fresh, recipe);
    if (clip.id !== shown.peek().clipId) report.value = undefined;
    shown.value = { model, view: fresh, clipId: clip.id };
    return fresh;
  };
  update({ label: "Refining" });
  if ((await showView(true)).draft && !stale.aborted) {
    update({ label: "Fitting to the mesh" });
    await showView(false);
  }
  if (stale.aborted) return;
  [good, goodKey] = [now, started];
  update({ label: "Measuring" });
  report.value = await call("report", { recipe }, stale);
}

async function modelFor({ character }: View, { cast, source }: Recipe): Promise<Model> {
  if (JSON.stringify(JSON.parse(character)) === RESTING_MANNEQUIN) return mannequin;
  if (latest?.character !== character) latest = { character, model: await call("model", { cast, source }) };
  return latest.model;
}
