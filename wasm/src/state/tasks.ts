/** What the page is busy with, for its status line. */

import { signal } from "@preact/signals";
import { showError } from "./notices.ts";

export interface Task {
  label: string;
  share?: number;
  cancel?: () => void;
}

export type Update = (progress: Partial<Task>) => void;

export const tasks = signal<ReadonlyMap<symbol, Task>>(new Map());

/** Runs a job under a label. Its failure is shown, unless the user has cancelled it. */
export async function busy(
  label: string,
  job: (update: Update, cancelled: AbortSignal) => Promise<void>,
  { cancellable = false } = {},
): Promise<void> {
  const [key, controller] = [Symbol(label), new AbortController()];
  const update: Update = (progress) => {
    tasks.value = new Map(tasks.peek()).set(key, { label, ...tasks.peek().get(key), ...progress });
  };
  update(cancellable ? { cancel: () => controller.abort() } : {});
  try {
    await job(update, controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) showError(error);
  } finally {
    tasks.value = new Map([...tasks.peek()].filter(([other]) => other !== key));
  }
}
