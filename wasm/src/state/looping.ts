/** The loop markers. */

import { computed } from "@preact/signals";
import type { Span } from "../engine/recipe.ts";
import { view } from "./results.ts";
import { activeClip, edit } from "./work.ts";

/** The engine's shortest loop. */
export const FEWEST_STEPS = 4;

export const loop = computed(() => activeClip.value?.edits.loop);
export const loopRange = computed(() => {
  const range = loop.value?.range;
  return range && range[1] < (view.value?.frames ?? 0) ? range : loop.value && view.value?.loop?.range;
});

export function findLoop(): void {
  edit({ loop: { closed: true, values: loop.value?.values } });
}

export function setLoopRange(range: Span, gesture?: unknown): void {
  edit({ loop: { closed: true, ...loop.value, range } }, gesture);
}

export function setMarker(end: "first" | "last", frame: number): void {
  const lastFrame = (view.value?.frames ?? 1) - 1;
  const [first, last] = loopRange.value ?? [0, lastFrame];
  setLoopRange(end === "first" ? [frame, last] : [first, Math.min(frame, lastFrame)]);
}

export function clearLoop(): void {
  edit({ loop: undefined });
}
