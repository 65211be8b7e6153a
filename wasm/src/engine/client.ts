/** The page's end of the worker. A worker that has crashed is replaced on the next call. */

import { signal } from "@preact/signals";
import workerUrl from "../worker/main.ts?worker&url";
import type { Calls, Failure, FromWorker, ToWorker } from "./calls.ts";

export class EngineError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/** The share of the engine that has loaded. */
export const loading = signal(0);
/** The share done of the running call, if it is one that can tell. */
export const progress = signal<number | undefined>(undefined);

const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
let worker: Worker | undefined;
let nextId = 0;

/** Calls run in turn. Each leaves a `performance` measure under its name, with the size of the heap after it. */
export function call<Name extends keyof Calls>(
  name: Name,
  args: Parameters<Calls[Name]>[0],
  abort?: AbortSignal,
): Promise<ReturnType<Calls[Name]>> {
  const [id, start] = [nextId++, performance.now()];
  const abandon = () => send({ abandon: id });
  abort?.addEventListener("abort", abandon);
  return new Promise<ReturnType<Calls[Name]>>((resolve, reject) => {
    waiting.set(id, { resolve, reject });
    send({ id, name, args });
  }).finally(() => {
    abort?.removeEventListener("abort", abandon);
    performance.measure(`kinetiq:${name}`, { start, detail: { heapBytes } });
  });
}

let heapBytes = 0;

function send(message: ToWorker): void {
  worker ??= startWorker();
  worker.postMessage(message);
}

function startWorker(): Worker {
  // A worker takes the page's Content-Security-Policy only if it starts from a blob.
  const start = `import ${JSON.stringify(new URL(workerUrl, document.baseURI).href)};`;
  const started = new Worker(URL.createObjectURL(new Blob([start], { type: "text/javascript" })), { type: "module" });
  started.addEventListener("message", (event: MessageEvent<FromWorker>) => receive(event.data));
  started.addEventListener("error", (event) => crash(event.message || "its script did not load"));
  return started;
}

function receive(message: FromWorker): void {
  if ("loading" in message) loading.value = message.loading;
  else if ("crashed" in message) crash(message.crashed);
  else if ("progress" in message) progress.value = message.progress;
  else {
    const caller = waiting.get(message.id);
    waiting.delete(message.id);
    heapBytes = message.heapBytes;
    progress.value = undefined;
    if (message.failure) caller?.reject(new EngineError(message.failure));
    else caller?.resolve(message.result);
  }
}

function crash(cause: string): void {
  worker?.terminate();
  worker = undefined;
  const message = `The engine stopped (${cause}). Your work is kept, and the engine starts again when you go on.`;
  for (const caller of waiting.values()) caller.reject(new EngineError({ message }));
  waiting.clear();
}
