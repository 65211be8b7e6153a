/** Pins on hands and feet. */

import { computed } from "@preact/signals";
import type { Pin, Point } from "../engine/recipe.ts";
import { shown } from "./results.ts";
import { activeClip, edit } from "./work.ts";

export const PINNED_ROLES = ["leftHand", "rightHand", "leftFoot", "rightFoot"];
const NEW_PIN_REACH_S = 0.25;

export const pins = computed(() => activeClip.value?.edits.pins ?? []);

export function pinAt(role: string, frame: number): Pin | undefined {
  return pins.value.find((pin) => pin.role === role && pin.first <= frame && frame <= pin.last);
}

/** Starts to move a joint on a frame. What it returns takes the whole move so far, and pins the joint there. */
export function grab(role: string, frame: number): (move: Point) => void {
  const { model, view } = shown.value;
  if (!model || !view) return () => {};
  const at = 3 * (frame * model.parents.length + model.roles[role]!);
  const moved = (axis: number) => view.pinShifts?.[at + axis] ?? 0;
  const [old, gesture] = [pinAt(role, frame), Symbol(role)];
  const reach = Math.round(NEW_PIN_REACH_S * view.fps);
  const siblings = pins.value.filter((pin) => pin.role === role);
  const fresh = {
    role,
    held: true,
    first: Math.max(frame - reach, 0, ...siblings.map(({ last }) => (last < frame ? last + 1 : 0))),
    last: Math.min(
      frame + reach,
      view.frames - 1,
      ...siblings.map(({ first }) => (first > frame ? first - 1 : Infinity)),
    ),
  };
  const [before, on] = [pins.value, { legLength: model.legLength, heading: model.heading }];
  return ([x, y, z]) => {
    const pin: Pin = { ...(old ?? fresh), on, frame, offset: [moved(0) + x, moved(1) + y, moved(2) + z] };
    edit({ pins: old ? before.with(before.indexOf(old), pin) : [...before, pin] }, gesture);
  };
}

export function changePin(index: number, changes: Partial<Pin>, gesture?: unknown): void {
  edit({ pins: pins.value.with(index, { ...pins.value[index]!, ...changes }) }, gesture);
}

export function removePin(index: number): void {
  edit({ pins: pins.value.toSpliced(index, 1) });
}
