/** The blend's weight curve, as its editor draws it. */

/** Time through the overlap and the second clip's weight, both from 0 to 1. */
export type CurvePoint = readonly [time: number, weight: number];

const SAMPLES = 49;

export const CURVES: Record<string, CurvePoint[]> = {
  Ease: [
    [0, 0],
    [1, 1],
  ],
  "There and back": [
    [0, 0],
    [0.5, 1],
    [1, 0],
  ],
  "Even mix": [
    [0, 0.5],
    [1, 0.5],
  ],
};

/** A cubic through the points that is level at its ends and at each peak, and never overshoots. */
export function weightAt(points: CurvePoint[], time: number): number {
  const index = Math.min(
    points.findLastIndex(([at]) => at <= time),
    points.length - 2,
  );
  const [[start, from], [end, to]] = [points[index]!, points[index + 1]!];
  const [span, rise] = [end - start, to - from];
  const t = (time - start) / span;
  const [leaving, arriving] = [slopeAt(points, index) * span - rise, slopeAt(points, index + 1) * span - rise];
  return Math.min(Math.max(from + t * rise + t * (1 - t) * ((1 - t) * leaving - t * arriving), 0), 1);
}

export function sampleCurve(points: CurvePoint[]): number[] {
  return Array.from({ length: SAMPLES }, (_, index) => Number(weightAt(points, index / (SAMPLES - 1)).toFixed(5)));
}

function slopeAt(points: CurvePoint[], index: number): number {
  const [before, here, after] = [points[index - 1], points[index]!, points[index + 1]];
  if (!before || !after) return 0;
  const [into, out] = [(here[1] - before[1]) / (here[0] - before[0]), (after[1] - here[1]) / (after[0] - here[0])];
  return into * out > 0 ? (2 * into * out) / (into + out) : 0;
}
