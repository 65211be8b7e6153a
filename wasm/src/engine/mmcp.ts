/** MMCP over HTTP. The engine writes the request and reads the answer; this only carries them. */

export interface Server {
  url: string;
  token: string;
}

const [ACCEPTED, UNAUTHORIZED, TOO_MANY, UNAVAILABLE] = [202, 401, 429, 503];
const ANSWER_MS = 15_000;
const BUSY_MS = 30_000;
const JOB_MS = 600_000;
const SHORTEST_PAUSE_MS = 50;
const JOBS = "/generate/jobs/";

export class TokenError extends Error {}

export async function capabilities(server: Server): Promise<unknown> {
  const response = await accepted(await send(server, "/capabilities", { signal: AbortSignal.timeout(ANSWER_MS) }));
  return response.json().catch(() => ({}));
}

/** Only Kinetiq's own servers have this route. */
export async function plans(server: Server, prompts: string[], cancelled: AbortSignal): Promise<string> {
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(BUSY_MS)]);
  const body = JSON.stringify({ prompts });
  return (await bodyOf(await send(server, "/kinetiq_plan", { method: "POST", body, signal }))).text();
}

/** Only a request that was turned away is sent again: any other may already be running. */
export async function generate(
  server: Server,
  request: unknown,
  onProgress: (share: number) => void,
  cancelled: AbortSignal,
): Promise<Blob> {
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(JOB_MS)]);
  const submit = () => send(server, "/generate", { method: "POST", body: JSON.stringify(request), signal });
  const patience = performance.now() + BUSY_MS;
  let response = await submit();
  while ([TOO_MANY, UNAVAILABLE].includes(response.status) && performance.now() + pauseMs(response) < patience) {
    await pause(response, signal);
    response = await submit();
  }
  if (response.status !== ACCEPTED) return bodyOf(response);

  // Only the job's id is taken, so that the token never goes to another address.
  const first = await response
    .clone()
    .json()
    .catch(() => ({}));
  const id: unknown = response.headers.get("Location")?.split(JOBS)[1] ?? first?.job_id;
  if (typeof id !== "string")
    throw new Error("The backend accepted the job, but named none. Check that it speaks MMCP.");
  const job = JOBS + encodeURIComponent(id);
  try {
    while ([ACCEPTED, TOO_MANY].includes(response.status)) {
      const share: unknown = (await response.json().catch(() => ({})))?.progress;
      if (typeof share === "number") onProgress(share);
      await pause(response, signal);
      response = await send(server, job, { signal });
    }
    return await bodyOf(response);
  } finally {
    send(server, job, { method: "DELETE" }).catch(() => {}); // cancels a job that runs, and frees a result
  }
}

async function send({ url, token }: Server, route: string, init: RequestInit): Promise<Response> {
  const headers = {
    ...(init.body ? { "Content-Type": "application/json", Prefer: "respond-async" } : {}),
    ...(token ? { Authorization: `Bearer ${token}` } : {}),
  };
  try {
    return await fetch(url + route, { ...init, headers, credentials: "omit", cache: "no-store", redirect: "error" });
  } catch {
    throw silence();
  }
}

function silence(): Error {
  return new Error("The backend cannot be reached, or did not answer. Check that it still runs, and try again.");
}

async function bodyOf(response: Response): Promise<Blob> {
  return (await accepted(response)).blob().catch(() => Promise.reject(silence()));
}

async function accepted(response: Response): Promise<Response> {
  if (response.ok) return response;
  const said: unknown = (await response.json().catch(() => ({})))?.error?.message;
  if (response.status === UNAUTHORIZED) throw new TokenError("The backend needs a token, or refused this one.");
  throw new Error(
    typeof said === "string"
      ? said.slice(0, 400)
      : `The backend answered HTTP ${response.status}. Check that it speaks MMCP.`,
  );
}

function pauseMs(response: Response): number {
  const seconds = Number(response.headers.get("Retry-After") ?? 1);
  return Math.max(1000 * (Number.isFinite(seconds) ? seconds : 1), SHORTEST_PAUSE_MS);
}

function pause(response: Response, signal: AbortSignal): Promise<unknown> {
  const ended = AbortSignal.any([signal, AbortSignal.timeout(pauseMs(response))]);
  return new Promise((resolve) => (ended.aborted ? resolve(0) : ended.addEventListener("abort", resolve)));
}
