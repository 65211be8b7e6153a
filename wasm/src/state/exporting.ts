/** Files out: the open clip, or all of them in a zip. */

import { computed, signal } from "@preact/signals";
import { zipSync } from "fflate";
import type { Target, Value } from "../engine/calls.ts";
import { call } from "../engine/client.ts";
import { catalogue } from "./catalogue.ts";
import { messageOf, notify } from "./notices.ts";
import { busy } from "./tasks.ts";
import { activeClip, type Clip, recipeOf, type Work, work } from "./work.ts";

const LONGEST_NAME = 100;
const REVOKE_MS = 60_000;

export const targetId = signal("gltf");
export const target = computed(() => catalogue.value?.targets.find(({ id }) => id === targetId.value));
/** What the user has set, for each target. */
export const options = signal<Record<string, Record<string, Value | undefined>>>({});

const downloaded = new WeakSet<Clip>();

/** Nothing is stored, so closing the page would lose this. */
export function hasUnsavedWork(): boolean {
  return work.value.clips.some((clip) => !downloaded.has(clip));
}

export function exportClip(): void {
  const [clip, to] = [activeClip.value, target.value];
  if (!clip || !to) return;
  const job = async (_: unknown, cancelled: AbortSignal) => {
    const { data, notes } = await exported(clip, work.value, to, cancelled);
    cancelled.throwIfAborted();
    download(fileName(clip) + to.suffix, data);
    downloaded.add(clip);
    if (notes.length) notify("note", notes);
  };
  void busy("Exporting", job, { cancellable: true });
}

/** A clip that fails is reported, and the others are still written. */
export function exportAll(): void {
  const [all, to] = [work.value, target.value];
  if (!to) return;
  const job: Parameters<typeof busy>[1] = async (update, cancelled) => {
    const files = new Map<string, Uint8Array>();
    const [notes, failures, written] = [[] as string[], [] as string[], [] as Clip[]];
    for (const [index, clip] of all.clips.entries()) {
      update({ label: `Exporting ${index + 1} of ${all.clips.length}`, share: index / all.clips.length });
      try {
        const file = await exported(clip, all, to, cancelled);
        files.set(freeName(fileName(clip), to.suffix, [...files.keys()]), file.data);
        notes.push(...file.notes.map((note) => `${clip.name}: ${note}`));
        written.push(clip);
      } catch (error) {
        failures.push(`${clip.name} was left out. ${messageOf(error)}`);
      }
      cancelled.throwIfAborted();
    }
    if (files.size) download(`kinetiq-${to.id.replace(".", "")}.zip`, zipSync(Object.fromEntries(files), { level: 1 }));
    for (const clip of written) downloaded.add(clip);
    if (notes.length) notify("note", notes);
    if (failures.length) notify("error", failures);
  };
  void busy("Exporting", job, { cancellable: true });
}

function exported(clip: Clip, within: Work, to: Target, cancelled: AbortSignal) {
  const request = {
    recipe: recipeOf(clip, within),
    name: clip.name,
    target: to.id,
    options: options.value[to.id] ?? {},
  };
  return call("export", request, cancelled);
}

/** One that every file system takes, and that stays inside its zip. */
function fileName({ name }: Clip): string {
  const plain = Array.from(name.replace(/[\p{C}<>:"/\\|?*]+/gu, " "))
    .slice(0, LONGEST_NAME)
    .join("");
  return plain.replace(/^[ .]+|[ .]+$/g, "").replace(/^(con|prn|aux|nul|com\d|lpt\d)$/i, "$1_") || "motion";
}

function freeName(stem: string, suffix: string, taken: string[]): string {
  const isTaken = (name: string) => taken.some((other) => other.toLowerCase() === name.toLowerCase());
  let name = stem + suffix;
  for (let count = 2; isTaken(name); count++) name = `${stem}-${count}${suffix}`;
  return name;
}

function download(name: string, data: Uint8Array): void {
  const href = URL.createObjectURL(new Blob([data as BlobPart], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_MS);
}
