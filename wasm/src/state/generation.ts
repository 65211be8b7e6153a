/** The backend, if the host names one, and the clips that it makes. */

import { signal } from "@preact/signals";
import type { BackendFacts, GenerationForm } from "../engine/calls.ts";
import { call } from "../engine/client.ts";
import * as mmcp from "../engine/mmcp.ts";
import { messageOf } from "./notices.ts";
import { described, hold } from "./opening.ts";
import { busy } from "./tasks.ts";
import { addClips, newClip } from "./work.ts";

export type Connection =
  | { state: "none" | "connecting" }
  | { state: "failed"; server: mmcp.Server; message: string; needsToken: boolean }
  | { state: "ready"; server: mmcp.Server; capabilities: unknown; facts: BackendFacts };

export const backends = signal<string[]>([]);
export const connection = signal<Connection>({ state: "connecting" });
export const generating = signal(false);

export async function useBackends(urls: string[]): Promise<void> {
  backends.value = urls;
  if (urls[0]) await connect({ url: urls[0], token: "" });
  else connection.value = { state: "none" };
}

export async function connect(server: mmcp.Server): Promise<void> {
  connection.value = { state: "connecting" };
  try {
    const capabilities = await mmcp.capabilities(server);
    connection.value = { state: "ready", server, capabilities, facts: await call("backend", { capabilities }) };
  } catch (error) {
    connection.value = {
      state: "failed",
      server,
      message: messageOf(error),
      needsToken: error instanceof mmcp.TokenError,
    };
  }
}

export async function generate(form: GenerationForm): Promise<void> {
  const now = connection.value;
  if (now.state !== "ready" || generating.value) return;
  generating.value = true;
  const job: Parameters<typeof busy>[1] = async (update, cancelled) => {
    const { body, name, takes } = await call("request", { ...form, capabilities: now.capabilities });
    const answer = await mmcp.generate(now.server, body, (share) => update({ share }), cancelled);
    const file = hold(name, answer);
    const styled = Object.values(form.styles).reduce((sum, weight) => sum + weight, 0);
    const clips = Array.from({ length: takes }, async (_, take) =>
      newClip(
        takes > 1 ? `${name} ${take + 1}` : name,
        await described({ kind: "take", file, options: { take: `${take}`, styled: `${styled}` } }),
      ),
    );
    addClips(await Promise.all(clips));
  };
  await busy("Generating", job, { cancellable: true });
  generating.value = false;
}
