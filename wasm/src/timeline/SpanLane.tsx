import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { Span } from "../engine/recipe.ts";
import { clamp, lastFrame } from "../state/playback.ts";
import { drag } from "../widgets/drag.ts";
import { extent, frameAt } from "./scale.ts";

interface Props {
  label: string;
  kind: string;
  spans: Span[];
  /** The fewest frames from a span's first to its last. */
  shortest?: number;
  /** Called as a drag begins, and gives what to call as it goes. An index past the end is a new span. */
  editor(index: number): (span: Span) => void;
  onRemove(index: number): void;
  canAdd?: boolean;
  children?: ComponentChildren;
}

type Part = "first" | "last" | "whole";

export function Lane({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div class="track" role="group" aria-label={label}>
      <span class="name">{label}</span>
      {children}
    </div>
  );
}

/** Drag on the empty lane to add a span, and drag a span or its ends to change it. Delete or a double click removes it. */
export function SpanLane({ label, kind, spans, shortest = 0, editor, onRemove, canAdd, children }: Props) {
  const lane = useRef<HTMLDivElement>(null);
  const end = lastFrame.value;
  const under = (event: PointerEvent) => frameAt(event, lane.current!);

  const add = (down: PointerEvent) => {
    if (!canAdd) return;
    const [apply, start] = [editor(spans.length), clamp(Math.round(under(down)), [0, end])];
    drag(down, {
      move(event) {
        const now = clamp(Math.round(under(event)), [0, end]);
        if (Math.abs(now - start) >= shortest) apply([Math.min(start, now), Math.max(start, now)]);
      },
    });
  };
  const change = (index: number, part: Part) => (down: PointerEvent) => {
    const [apply, [first, last], start] = [editor(index), spans[index]!, under(down)];
    drag(down, {
      move(event) {
        const by = Math.round(under(event) - start);
        const shift = clamp(by, [-first, end - last]);
        if (part === "whole") apply([first + shift, last + shift]);
        else if (part === "first") apply([clamp(first + by, [0, last - shortest]), last]);
        else apply([first, clamp(last + by, [first + shortest, end])]);
      },
    });
  };

  return (
    <Lane label={label}>
      <div class={`lane ${kind}`} ref={lane} data-adds={canAdd} onPointerDown={add}>
        {children}
        {spans.map((span, index) => (
          <div
            key={index}
            class="span"
            tabIndex={0}
            title={`Frames ${span[0]} to ${span[1]}`}
            style={extent(span)}
            onPointerDown={change(index, "whole")}
            onDblClick={() => onRemove(index)}
            onKeyDown={({ key }) => ["Delete", "Backspace"].includes(key) && onRemove(index)}
          >
            <b class="first" onPointerDown={change(index, "first")} />
            <b class="last" onPointerDown={change(index, "last")} />
          </div>
        ))}
      </div>
    </Lane>
  );
}
