import { Color } from "three";

/** A colour of the page's style sheet, so that the viewport and the timeline agree. */
export function colour(name: string): Color {
  return new Color(getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
}
