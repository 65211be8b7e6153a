/** Keeps what is shown in step with the work. Only the latest recipe is worked out. */

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { Model, Report, View } from "../engine/calls.ts";
import { call, EngineError } from "../engine/client.ts";
import type { Cast, Recipe } from "../engine/recipe.ts";
import { showError } from "./notices.ts";
import { busy, type Update } from "./tasks.ts";
import { takeBackRefused } from "./refusal.ts";
import { activeClip, history, recipeOf, settle, type Work, work } from "./work.ts";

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
let good = history.peek();
/** Values of `wanted`: that of the good work, that being worked out, and that on the screen with its report. */
let [goodKey, started, done] = ["", "", ""];

/** The mannequin is built with the site, so that it shows while the engine loads. */
export function showResults(prebuilt: Promise<Model>): void {
  mannequin = prebuilt;
  effect(() => {
    const [now, key] = [history.value, wanted.value];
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
      else await takeBackRefused(good, accepts);
      continue;
    }
    if (!running.signal.aborted) [done, good] = [started, history.peek()];
  }
  running = undefined;
}

async function show(stale: AbortSignal, update: Update): Promise<void> {
  const [clip, tried] = [activeClip.peek(), history.peek()];
  if (!clip) {
    const model = started === RESTING_MANNEQUIN ? await mannequin : await call("model", { cast: tried.now.cast });
    [good, goodKey] = [tried, started];
    batch(() => ([shown.value, report.value] = [{ model }, undefined]));
    return;
  }
  const recipe = recipeOf(clip, tried.now);
  const showView = async (hurry: boolean) => {
    const fresh = await call("view", { recipe, hurry }, stale);
    const model = await modelFor(fresh, recipe);
    if (clip.id !== shown.peek().clipId) report.value = undefined;
    shown.value = { model, view: fresh, clipId: clip.id };
    if (!stale.aborted) settle(fresh.edits);
    return fresh;
  };
  update({ label: "Refining" });
  if ((await showView(true)).draft && !stale.aborted) {
    update({ label: "Fitting to the mesh" });
    await showView(false);
  }
  if (stale.aborted) return;
  [good, goodKey] = [tried, started];
  update({ label: "Measuring" });
  report.value = await call("report", { recipe }, stale);
}

async function accepts(tried: Work): Promise<boolean> {
  const clip = tried.clips.find(({ id }) => id === tried.activeId);
  const asked = clip ? call("view", { recipe: recipeOf(clip, tried), hurry: true }) : Promise.resolve();
  return asked.then(
    () => true,
    () => false,
  );
}

async function modelFor({ character }: View, { cast, source }: Recipe): Promise<Model> {
  if (JSON.stringify(JSON.parse(character)) === RESTING_MANNEQUIN) return mannequin;
  if (latest?.character !== character) latest = { character, model: await call("model", { cast, source }) };
  return latest.model;
}
