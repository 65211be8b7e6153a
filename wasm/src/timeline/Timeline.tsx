import { computed, untracked, useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { loopRange } from "../state/looping.ts";
import { frame } from "../state/playback.ts";
import { shown } from "../state/results.ts";
import { ContactLanes, KeyLane, LoopLane, PinLanes } from "./lanes.tsx";
import { Playhead, Ruler } from "./Ruler.tsx";
import { extent, frameAt, pan, reveal, showAll, visibleFrames, zoom } from "./scale.ts";
import { Lane } from "./SpanLane.tsx";
import { Transport } from "./Transport.tsx";

const PIXELS_TO_DOUBLE = 300;
const clipId = computed(() => shown.value.clipId);

export function Timeline() {
  const over = useRef<HTMLDivElement>(null);
  useSignalEffect(() => {
    void clipId.value;
    showAll();
  });
  useSignalEffect(() => {
    const now = frame.value;
    untracked(() => reveal(now));
  });
  const wheel = (event: WheelEvent) => {
    event.preventDefault();
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      pan((sideways / over.current!.clientWidth) * visibleFrames.value);
    } else {
      zoom(2 ** (-event.deltaY / PIXELS_TO_DOUBLE), frameAt(event, over.current!));
    }
  };
  return (
    <section class="timeline" aria-label="Timeline">
      <Transport />
      <div class="tracks" onWheel={wheel}>
        <Lane label="Frames">
          <Ruler />
        </Lane>
        <LoopLane />
        <KeyLane />
        <ContactLanes />
        <PinLanes />
        <div class="over" ref={over}>
          {loopRange.value && <div class="inside-loop" style={extent(loopRange.value)} />}
          <Playhead />
        </div>
      </div>
    </section>
  );
}
