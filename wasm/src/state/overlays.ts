/** What the viewport shows besides the character. */

import { signal } from "@preact/signals";

export const overlays = {
  ghost: signal(true),
  skeleton: signal(false),
  contacts: signal(true),
  follow: signal(true),
};

/** Raised to bring the camera back to the character. */
export const recentred = signal(0);
