/** What the backend reads the prompts as, and the user's corrections. Both are known by the prompt's words. */

import { signal } from "@preact/signals";
import type { Correction, ShownPlan } from "../engine/calls.ts";
import { call } from "../engine/client.ts";
import * as mmcp from "../engine/mmcp.ts";
import { messageOf, showError } from "./notices.ts";

/** A string says why there is no plan. */
export const readings = signal<ReadonlyMap<string, ShownPlan> | string>(new Map());
export const corrections = signal<ReadonlyMap<string, ShownPlan>>(new Map());
let correcting = Promise.resolve();

export function planOf(prompt: string): ShownPlan | undefined {
  const read = readings.value;
  return corrections.value.get(prompt) ?? (typeof read === "string" ? undefined : read.get(prompt));
}

export async function readPrompts(server: mmcp.Server, prompts: string[], cancelled: AbortSignal): Promise<void> {
  let read: typeof readings.value;
  try {
    const { plans } = await call("plans", {
      answer: await mmcp.plans(server, prompts, cancelled),
      count: prompts.length,
    });
    read = new Map(plans.map((plan, place) => [prompts[place] ?? "", plan]));
  } catch (error) {
    read = messageOf(error);
  }
  if (!cancelled.aborted) readings.value = read;
}

/** Each waits for the one before, which it builds on. */
export function correct(prompt: string, correction: Correction): Promise<void> {
  const apply = async () => {
    const corrected = await call("correct", { plan: planOf(prompt)?.plan, ...correction });
    corrections.value = new Map(corrections.value).set(prompt, corrected);
  };
  return (correcting = correcting.then(apply).catch(showError));
}

export function reset(prompt: string): void {
  corrections.value = new Map([...corrections.value].filter(([words]) => words !== prompt));
}

/** A field that is left by a click on Generate is still being applied. */
export async function correctedPlans(prompts: string[]): Promise<unknown[]> {
  await correcting;
  return prompts.flatMap((prompt) => corrections.value.get(prompt)?.plan ?? []);
}
