/** Which frames the timeline shows. Frame n fills the width from n - 0.5 to n + 0.5. */

import { computed, signal } from "@preact/signals";
import type { Span } from "../engine/recipe.ts";
import { clamp, frame, lastFrame } from "../state/playback.ts";

const FEWEST_SHOWN = 8;
const EMPTY_FRAMES = 120;

const zoomed = signal<Span | undefined>(undefined);
const whole = computed((): Span => [-0.5, (lastFrame.value || EMPTY_FRAMES) + 0.5]);

export const visible = computed(() => (zoomed.value ? within(zoomed.value) : whole.value));
export const visibleFrames = computed(() => visible.value[1] - visible.value[0]);

export function percent(at: number): string {
  return `${(100 * (at - visible.value[0])) / visibleFrames.value}%`;
}

export function extent([first, last]: Span): { left: string; width: string } {
  return { left: percent(first - 0.5), width: `${(100 * (last - first + 1)) / visibleFrames.value}%` };
}

/** The frame, with its fraction, that is under the pointer in a lane. */
export function frameAt({ clientX }: MouseEvent, lane: Element): number {
  const { left, width } = lane.getBoundingClientRect();
  return visible.value[0] + ((clientX - left) / width) * visibleFrames.value;
}

export function zoom(factor: number, about = frame.value): void {
  const [from, to] = visible.value;
  const share = Math.max(1 / factor, FEWEST_SHOWN / (to - from));
  zoomed.value = within([about + (from - about) * share, about + (to - about) * share]);
}

export function pan(frames: number): void {
  zoomed.value = within([visible.value[0] + frames, visible.value[1] + frames]);
}

export function showAll(): void {
  zoomed.value = undefined;
}

/** Turns the page, if the frame is out of sight. */
export function reveal(at: number): void {
  const [from, to] = visible.value;
  if (at < from || at > to) pan(at - from - 0.1 * visibleFrames.value);
}

function within([from, to]: Span): Span {
  const [least, most] = whole.value;
  const width = Math.min(to - from, most - least);
  const start = clamp(from, [least, most - width]);
  return [start, start + width];
}
