import type { Field, Value } from "../engine/calls.ts";
import { options, target } from "../state/exporting.ts";
import { change, changeClip, type Clip, work } from "../state/work.ts";
import { Choice, NumberRow, Row, Section, Switch } from "../widgets/fields.tsx";

export function ExportPanel({ clip }: { clip: Clip }) {
  if (!target.value) return null;
  const { id, label, help, fields } = target.value;
  const chosen = options.value[id];
  const set = (name: string, value?: Value) =>
    (options.value = { ...options.value, [id]: { ...chosen, [name]: value } });
  return (
    <>
      <Section title={label}>
        {help && <p class="hint">{help}.</p>}
        <Row label="Name">
          <input
            type="text"
            aria-label="Name"
            spellcheck={false}
            key={clip.name}
            defaultValue={clip.name}
            onChange={({ currentTarget }) => changeClip({ name: currentTarget.value.trim() || clip.name })}
          />
        </Row>
        {fields.map((field) => (
          <Option
            key={field.name}
            field={field}
            value={chosen?.[field.name] ?? field.default}
            onChange={(value) => set(field.name, value)}
          />
        ))}
      </Section>
      {work.value.clips.length > 1 && (
        <Section title="Batch">
          <p class="hint">
            Give every clip this one's passes and travel. If this one is a loop, each gets its own best loop.
          </p>
          <button onClick={() => applyToAll(clip)}>Apply to all clips</button>
        </Section>
      )}
    </>
  );
}

function Option({ field, value, onChange }: { field: Field; value?: Value; onChange(value?: Value): void }) {
  const { choices, label, help } = field;
  if (choices) {
    const named = choices.map(
      (each) => [String(each), each === true ? "Yes" : each === false ? "No" : String(each)] as const,
    );
    const pick = (text: string) => onChange(choices.find((each) => String(each) === text));
    return (
      <Choice
        label={label}
        help={help}
        value={String(value ?? "")}
        options={[["", "Default"], ...named]}
        onChange={pick}
      />
    );
  }
  if (typeof field.default === "boolean")
    return <Switch label={label} help={help} checked={!!value} onChange={onChange} />;
  return <NumberRow {...field} placeholder="Default" value={value as number | undefined} onChange={onChange} />;
}

function applyToAll({ edits: { refine, travel, loop } }: Clip): void {
  const clips = work.value.clips.map((clip) => {
    const own = clip.edits;
    const edits = { ...own, travel, refine: { ...refine, footing: own.refine.footing } };
    return { ...clip, edits: loop?.closed ? { ...edits, loop: { ...own.loop, closed: true } } : edits };
  });
  change({ clips });
}
