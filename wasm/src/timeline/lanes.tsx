import type { Span } from "../engine/recipe.ts";
import { clearLoop, FEWEST_STEPS, loopRange, setLoopRange } from "../state/looping.ts";
import { changePin, PINNED_ROLES, pins, removePin } from "../state/pins.ts";
import { report, view } from "../state/results.ts";
import { contactLabel, roleLabel, sideOf } from "../state/roles.ts";
import { activeClip, edit } from "../state/work.ts";
import { scrub } from "./Ruler.tsx";
import { extent, percent, visible } from "./scale.ts";
import { Lane, SpanLane } from "./SpanLane.tsx";

const FEET = ["leftFoot", "leftToes", "rightFoot", "rightToes"];

export function LoopLane() {
  const editor = () => {
    const gesture = Symbol("loop");
    return (span: Span) => setLoopRange(span, gesture);
  };
  const spans = loopRange.value ? [loopRange.value] : [];
  return (
    <SpanLane
      label="Loop"
      kind="loop"
      spans={spans}
      shortest={FEWEST_STEPS}
      editor={editor}
      onRemove={clearLoop}
      canAdd={!!view.value}
    />
  );
}

/** The key poses, with the frames on which the report still finds a fault, and a blend's overlap. */
export function KeyLane() {
  const [from, to] = visible.value;
  const overlap = view.value?.overlap;
  const faults = report.value?.rows.flatMap(({ label, after }) =>
    after.shows ? after.worstFrames.map((at) => ({ label, at })) : [],
  );
  return (
    <Lane label="Keys">
      <div class="lane keys" onPointerDown={scrub}>
        {overlap && <div class="overlap" title="The blend's overlap" style={extent(overlap)} />}
        {report.value?.keys
          .filter((at) => from < at && at < to)
          .map((at) => (
            <i key={at} class="key" style={{ left: percent(at) }} />
          ))}
        {faults?.map(({ label, at }) => (
          <i key={label + at} class="fault" title={`${label} on frame ${at}`} style={{ left: percent(at) }} />
        ))}
      </div>
    </Lane>
  );
}

export function ContactLanes() {
  const contacts = activeClip.value?.edits.contacts ?? view.value?.contacts ?? {};
  const lanes = [...new Set([...FEET, ...Object.keys(contacts)])].map((role) => {
    const spans = contacts[role] ?? [];
    const set = (changed: Span[], gesture?: unknown) =>
      edit({ contacts: { ...contacts, [role]: merged(changed) } }, gesture);
    const editor = (index: number) => {
      const gesture = Symbol(role);
      return (span: Span) => set(spans.toSpliced(index, 1, span), gesture);
    };
    const remove = (index: number) => set(spans.toSpliced(index, 1));
    return (
      <SpanLane
        key={role}
        label={contactLabel(role)}
        kind={sideOf(role)}
        spans={spans}
        editor={editor}
        onRemove={remove}
        canAdd={!!view.value}
      />
    );
  });
  return <>{lanes}</>;
}

export function PinLanes() {
  const lanes = PINNED_ROLES.map((role) => {
    const indices = [...pins.value.keys()].filter((index) => pins.value[index]!.role === role);
    const spans = indices.map((index): Span => [pins.value[index]!.first, pins.value[index]!.last]);
    const editor = (index: number) => {
      const gesture = Symbol(role);
      return ([first, last]: Span) => changePin(indices[index]!, { first, last }, gesture);
    };
    const remove = (index: number) => removePin(indices[index]!);
    return (
      spans.length > 0 && (
        <SpanLane
          key={role}
          label={`${roleLabel(role)} pin`}
          kind="pin"
          spans={spans}
          editor={editor}
          onRemove={remove}
        />
      )
    );
  });
  return <>{lanes}</>;
}

/** Spans that touch become one. */
function merged(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.toSorted((a, b) => a[0] - b[0])) {
    const before = joined.at(-1);
    if (before && span[0] <= before[1] + 1) joined.splice(-1, 1, [before[0], Math.max(before[1], span[1])]);
    else joined.push(span);
  }
  return joined;
}
