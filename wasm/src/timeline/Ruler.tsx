import { useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { frame, lastFrame, seek, time } from "../state/playback.ts";
import { drag } from "../widgets/drag.ts";
import { frameAt, percent, visible, visibleFrames } from "./scale.ts";

const MOST_LABELS = 16;

export function scrub(down: PointerEvent): void {
  const lane = down.currentTarget as Element;
  seek(frameAt(down, lane));
  drag(down, { move: (event) => seek(frameAt(event, lane)) });
}

export function Ruler() {
  const least = Math.max(visibleFrames.value / MOST_LABELS, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const spacing = power * [1, 2, 5, 10].find((each) => each * power >= least)!;
  const first = Math.ceil(visible.value[0] / spacing);
  const ticks = Array.from({ length: MOST_LABELS + 1 }, (_, index) => (first + index) * spacing + 0);
  return (
    <div
      class="lane ruler"
      role="slider"
      tabIndex={0}
      aria-label="Playhead"
      aria-valuemin={0}
      aria-valuemax={lastFrame.value}
      aria-valuenow={frame}
      onPointerDown={scrub}
    >
      {ticks
        .filter((tick) => tick < visible.value[1])
        .map((tick) => (
          <span key={tick} style={{ left: percent(tick) }}>
            {tick}
          </span>
        ))}
    </div>
  );
}

/** It moves on every frame of playback, so it is moved without rendering. */
export function Playhead() {
  const line = useRef<HTMLDivElement>(null);
  useSignalEffect(() => void line.current?.style.setProperty("translate", percent(time.value)));
  return <div class="playhead" ref={line} />;
}
