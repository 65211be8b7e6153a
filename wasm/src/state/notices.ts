/** Messages for the user. Errors stay until they are dismissed. */

import { signal } from "@preact/signals";

export interface Notice {
  kind: "error" | "note";
  lines: string[];
  actions: { label: string; run(): void }[];
}

const MOST_SHOWN = 4;
const NOTE_MS = 10_000;

export const notices = signal<Notice[]>([]);

export function notify(kind: Notice["kind"], lines: string[], actions: Notice["actions"] = []): void {
  const notice = { kind, lines, actions };
  const others = notices.value.filter((old) => old.lines.join() !== lines.join());
  notices.value = [...others, notice].slice(-MOST_SHOWN);
  if (kind === "note") setTimeout(() => dismiss(notice), NOTE_MS);
}

export function dismiss(notice: Notice): void {
  notices.value = notices.value.filter((each) => each !== notice);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function showError(error: unknown): void {
  notify("error", [messageOf(error)]);
}
