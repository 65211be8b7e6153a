import { useRef } from "preact/hooks";
import { type CurvePoint, sampleCurve } from "../state/curve.ts";
import { clamp } from "../state/playback.ts";
import { drag } from "./drag.ts";

const [WIDTH, HEIGHT, MARGIN] = [240, 110, 8];
const NEAREST = 0.04; // that two points come in time
const SNAP = 0.03; // to the weights 0 and 1, at which a clip goes on alone

interface Props {
  points: CurvePoint[];
  onChange(points: CurvePoint[], gesture?: unknown): void;
}

const x = (time: number) => MARGIN + time * WIDTH;
const y = (weight: number) => MARGIN + (1 - weight) * HEIGHT;

/** Press to add a point, drag to move one, and double-click to remove it. The ends move only up and down. */
export function CurveEditor({ points, onChange }: Props) {
  const area = useRef<SVGRectElement>(null);
  const pointAt = ({ clientX, clientY }: PointerEvent): CurvePoint => {
    const { left, bottom, width, height } = area.current!.getBoundingClientRect();
    const weight = (bottom - clientY) / height;
    return [(clientX - left) / width, weight < SNAP ? 0 : weight > 1 - SNAP ? 1 : weight];
  };
  const move = (down: PointerEvent, from: CurvePoint[], index: number) => {
    const [before, after] = [from[index - 1], from[index + 1]];
    drag(down, {
      move(event) {
        const [time, weight] = pointAt(event);
        const free = before && after ? clamp(time, [before[0] + NEAREST, after[0] - NEAREST]) : from[index]![0];
        onChange(from.with(index, [free, weight]), down);
      },
    });
  };
  const add = (down: PointerEvent) => {
    const point = pointAt(down);
    if (points.some(([time]) => Math.abs(time - point[0]) < NEAREST)) return;
    const added = [...points, point].toSorted((a, b) => a[0] - b[0]);
    onChange(added, down);
    move(down, added, added.indexOf(point));
  };
  const line = sampleCurve(points).map((weight, index, all) => `${x(index / (all.length - 1))},${y(weight)}`);
  return (
    <svg class="curve" viewBox={`0 0 ${WIDTH + 2 * MARGIN} ${HEIGHT + 2 * MARGIN}`} aria-label="Weight curve">
      <rect ref={area} x={MARGIN} y={MARGIN} width={WIDTH} height={HEIGHT} onPointerDown={add} />
      <path class="rules" d={`M${x(0)},${y(0.5)}H${x(1)}M${x(0.5)},${y(0)}V${y(1)}`} />
      <text x={x(0.03)} y={y(0.87)}>
        Second clip
      </text>
      <text x={x(0.97)} y={y(0.06)} text-anchor="end">
        First clip
      </text>
      <path class="under" d={`M${x(0)},${y(0)}L${line.join("L")}V${y(0)}Z`} />
      <path class="line" d={`M${line.join("L")}`} />
      {points.map(([time, weight], index) => (
        <circle
          key={index}
          cx={x(time)}
          cy={y(weight)}
          r={5}
          onPointerDown={(down) => move(down, points, index)}
          onDblClick={() => index > 0 && index < points.length - 1 && onChange(points.toSpliced(index, 1))}
        />
      ))}
    </svg>
  );
}
