/** The keyboard. This table also fills the help. */

import { signal, type Signal } from "@preact/signals";
import { chooseFiles } from "./panels/choosing.ts";
import { exportClip } from "./state/exporting.ts";
import { findLoop, setMarker } from "./state/looping.ts";
import { overlays, recentred } from "./state/overlays.ts";
import { frame, seek, step, stepKey, togglePlay } from "./state/playback.ts";
import { redo, undo } from "./state/work.ts";
import { showAll, zoom } from "./timeline/scale.ts";

export const isHelpOpen = signal(false);

const toggle = (flag: Signal<boolean>) => () => (flag.value = !flag.value);

/** Ctrl stands for Command too. */
export const SHORTCUTS: [label: string, keys: string[], run: () => unknown][] = [
  ["Play or pause", ["Space"], togglePlay],
  ["Previous frame", ["Left"], () => step(-1)],
  ["Next frame", ["Right"], () => step(1)],
  ["First frame", ["Home", "Shift+Left"], () => seek(0)],
  ["Last frame", ["End", "Shift+Right"], () => seek(Infinity)],
  ["Previous key", ["Down"], () => stepKey(-1)],
  ["Next key", ["Up"], () => stepKey(1)],
  ["Zoom in", ["+", "="], () => zoom(2)],
  ["Zoom out", ["-"], () => zoom(0.5)],
  ["Show all frames", ["A"], showAll],
  ["Find the best loop", ["L"], findLoop],
  ["Start the loop here", ["I"], () => setMarker("first", frame.value)],
  ["End the loop here", ["O"], () => setMarker("last", frame.value)],
  ["Ghost", ["G"], toggle(overlays.ghost)],
  ["Skeleton", ["S"], toggle(overlays.skeleton)],
  ["Contact marks", ["C"], toggle(overlays.contacts)],
  ["Follow camera", ["T"], toggle(overlays.follow)],
  ["Centre on the character", ["F"], () => recentred.value++],
  ["Undo", ["Ctrl+Z"], undo],
  ["Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], redo],
  ["Open files", ["Ctrl+O"], () => chooseFiles("either")],
  ["Export", ["Ctrl+S", "Ctrl+E"], exportClip],
  ["This list", ["?"], toggle(isHelpOpen)],
];

export function listenForShortcuts(): void {
  addEventListener("keydown", (event) => {
    const name = nameOf(event);
    const shortcut = SHORTCUTS.find(([, keys]) => keys.includes(name));
    if (!shortcut || event.defaultPrevented || event.altKey || belongsTo(event.target, name)) return;
    event.preventDefault();
    shortcut[2]();
  });
  // A control that was clicked would otherwise take the next Space or arrow for itself.
  addEventListener("pointerup", () =>
    setTimeout(() =>
      document.querySelector<HTMLElement>(":is(button, summary, [type=checkbox], [type=range]):focus")?.blur(),
    ),
  );
}

function nameOf({ key = "", ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  const name = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key.replace("Arrow", "");
  const isSign = /^[^A-Z]$/.test(name); // which many layouts type with Shift
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && !isSign ? "Shift+" : ""}${name}`;
}

function belongsTo(target: EventTarget | null, name: string): boolean {
  if (!(target instanceof Element) || /^Ctrl\+[OSE]$/.test(name)) return false;
  if (target.matches("textarea, [type=text], [type=password]")) return true;
  if (name.startsWith("Ctrl+")) return false;
  return target.matches("input, select") || (name === "Space" && target.matches("button, summary"));
}
