/** A handle on each hand and foot. Dragging one, in the plane that faces the camera, pins the joint. */

import { type PerspectiveCamera, Vector3 } from "three";
import type { Model } from "../engine/calls.ts";
import { grab, PINNED_ROLES, pinAt } from "../state/pins.ts";
import { frame } from "../state/playback.ts";
import { roleLabel, sideOf } from "../state/roles.ts";
import { drag } from "../widgets/drag.ts";
import type { Pose } from "./pose.ts";

const NUDGE_PIXELS = 10;
const NUDGES: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

interface Handle {
  role: string;
  element: HTMLButtonElement;
  place: Vector3;
  isHeld: boolean;
}

const onScreen = new Vector3();

export class Handles {
  private readonly handles = PINNED_ROLES.map((role) => this.handleFor(role));

  constructor(
    private readonly layer: HTMLElement,
    private readonly lens: PerspectiveCamera,
    private readonly onChange: () => void,
  ) {
    layer.append(...this.handles.map(({ element }) => element));
  }

  place(model: Model, pose: Pose | undefined): void {
    this.layer.hidden = !pose;
    if (!pose) return;
    for (const { role, element, place, isHeld } of this.handles) {
      const joint = model.roles[role];
      if (joint !== undefined && !isHeld) place.copy(pose.positions[joint]!);
      onScreen.copy(place).project(this.lens);
      element.hidden = joint === undefined || onScreen.z > 1;
      element.style.left = `${50 + 50 * onScreen.x}%`;
      element.style.top = `${50 - 50 * onScreen.y}%`;
      element.classList.toggle("pinned", pinAt(role, frame.peek()) !== undefined);
    }
  }

  private handleFor(role: string): Handle {
    const element = document.createElement("button");
    const handle = { role, element, place: new Vector3(), isHeld: false };
    const title = `Drag to pin the ${roleLabel(role).toLowerCase()}`;
    Object.assign(element, { className: `handle ${sideOf(role)}`, title, ariaLabel: title });
    element.addEventListener("pointerdown", (event) => {
      const moveBy = this.grabbed(handle);
      handle.isHeld = true;
      drag(event, {
        move: ({ clientX, clientY }) => moveBy(clientX - event.clientX, clientY - event.clientY),
        end: () => {
          handle.isHeld = false;
          element.blur();
          this.onChange();
        },
      });
    });
    element.addEventListener("keydown", (event) => {
      const nudge = NUDGES[event.key];
      if (!nudge) return;
      event.preventDefault();
      this.grabbed(handle)(NUDGE_PIXELS * nudge[0], NUDGE_PIXELS * nudge[1]);
    });
    return handle;
  }

  private grabbed({ role, place }: Handle): (right: number, down: number) => void {
    const [pin, start] = [grab(role, frame.peek()), place.clone()];
    const [seen, { width, height }] = [start.clone().project(this.lens), this.layer.getBoundingClientRect()];
    return (right, down) => {
      place.set(seen.x + (2 * right) / width, seen.y - (2 * down) / height, seen.z).unproject(this.lens);
      pin(place.clone().sub(start).toArray());
      this.onChange();
    };
  }
}
