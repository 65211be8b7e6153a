/** What the server of the page offers: a plain file host, `kinetiq editor`, or Blender's. */

import { useBackends } from "./generation.ts";
import { showError } from "./notices.ts";
import { openFiles } from "./opening.ts";
import { change } from "./work.ts";

interface Host {
  backends: string[];
  /** Blender's server has a new address each time, under which a copy of the site would only pile up. */
  offline: boolean;
}

/** `started` tells when the engine has loaded, so that its files are not downloaded twice at once. */
export async function meetHost(started: Promise<unknown>): Promise<void> {
  const host: Host = await fetch("host.json", { cache: "no-store" })
    .then((response) => response.json())
    .catch(() => ({ backends: [], offline: false }));
  void useBackends(host.backends);
  addEventListener("hashchange", () => void takeHandover().catch(showError));
  await Promise.all([takeHandover().catch(showError), started]);
  // Browsers offer this only on https and on loopback, and some refuse it in private windows.
  if (host.offline) await navigator.serviceWorker?.register("service-worker.js").catch(console.warn);
}

/** Blender opens the page with a secret that names the action that it has handed over. */
async function takeHandover(): Promise<void> {
  const asked = new URLSearchParams(location.hash.slice(1));
  const [secret, name] = [asked.get("open"), asked.get("name")];
  if (!secret) return;
  const response = await fetch(`handover/${encodeURIComponent(secret)}`, { cache: "no-store" }).catch(Response.error);
  if (!response.ok) throw new Error("Blender no longer offers this action. Choose Open in Web Editor there again.");
  change({ cast: { kind: "own" } }); // so that the result fits the armature, even one with no mesh
  await openFiles([new File([await response.blob()], `${name ?? "Action"}.glb`)], "motion");
}
