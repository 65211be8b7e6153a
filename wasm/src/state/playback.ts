/** The playhead. It runs between frames, and repeats the loop or else the whole clip. */

import { computed, effect, signal, untracked } from "@preact/signals";
import type { Span } from "../engine/recipe.ts";
import { loopRange } from "./looping.ts";
import { report, shown, view } from "./results.ts";

export const SPEEDS = [0.25, 0.5, 1, 2];
const LONGEST_STEP_S = 0.25; // lest a tab that was hidden jump ahead

export const time = signal(0);
export const frame = computed(() => Math.round(time.value));
export const playing = signal(false);
export const speed = signal(1);
export const lastFrame = computed(() => (view.value?.frames ?? 1) - 1);

const playedRange = computed((): Span => loopRange.value ?? [0, lastFrame.value]);
/** A closed loop has no frames outside its markers. */
const posedRange = computed((): Span => [view.value?.result.first ?? 0, view.value?.result.last ?? 0]);

export function clamp(value: number, [least, most]: Span): number {
  return Math.min(Math.max(value, least), most);
}

export function seek(to: number): void {
  playing.value = false;
  time.value = clamp(Math.round(to), posedRange.value);
}

export function step(frames: number): void {
  seek(frame.value + frames);
}

export function stepKey(direction: 1 | -1): void {
  const ahead = (report.value?.keys ?? []).filter((key) => (key - frame.value) * direction > 0);
  if (ahead.length) seek(ahead.at(direction > 0 ? 0 : -1)!);
}

export function togglePlay(): void {
  if (playing.value) step(0);
  else playing.value = lastFrame.value > 0;
}

export function runPlayback(): void {
  const clipId = computed(() => shown.value.clipId);
  effect(() => {
    const starts = clipId.value !== undefined && !matchMedia("(prefers-reduced-motion)").matches;
    untracked(() => ([time.value, playing.value] = [posedRange.value[0], starts && lastFrame.value > 0]));
  });
  effect(() => void (time.value = clamp(time.peek(), posedRange.value)));
  effect(() => {
    if (!playing.value) return undefined;
    let before: number | undefined;
    let request = requestAnimationFrame(function tick(now) {
      advance(Math.min((now - (before ?? now)) / 1000, LONGEST_STEP_S));
      before = now;
      request = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(request);
  });
}

function advance(seconds: number): void {
  const [first, last] = playedRange.value;
  const passed = Math.max(time.value - first, 0) + seconds * speed.value * (view.value?.fps ?? 0);
  time.value = first + (last > first ? passed % (last - first) : 0);
}
