/** The engine's tables of formats, passes and platforms. They arrive once it has started. */

import { signal } from "@preact/signals";
import type { Catalogue } from "../engine/calls.ts";
import { call } from "../engine/client.ts";

export const catalogue = signal<Catalogue | undefined>(undefined);

export async function engineStarted(): Promise<Catalogue> {
  return catalogue.peek() ?? (catalogue.value = await call("catalogue", {}));
}
