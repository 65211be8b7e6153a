import { useSignal } from "@preact/signals";
import type { Group } from "../engine/calls.ts";
import type { Refinement } from "../engine/recipe.ts";
import { catalogue } from "../state/catalogue.ts";
import { report } from "../state/results.ts";
import { type Clip, edit } from "../state/work.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { Choice, NumberRow, Section, Switch } from "../widgets/fields.tsx";

export function PassesPanel({ clip: { edits } }: { clip: Clip }) {
  const { refine, contacts } = edits;
  const { groups = [], footings = [] } = catalogue.value ?? {};
  const recognised = !refine.footing && report.value ? ` (${report.value.footing})` : "";
  const reset = (
    <IconButton icon="undo" label="Reset the passes" onClick={() => edit({ refine: { off: [], values: {} } })} />
  );
  return (
    <Section title="Passes" action={reset}>
      <div>
        {groups.map((group) => (
          <Pass key={group.name} group={group} refine={refine} />
        ))}
      </div>
      <Choice
        label="Stands on"
        value={refine.footing ?? ""}
        options={[["", `Automatic${recognised}`], ...footings.map((each) => [each, each] as const)]}
        onChange={(footing) => edit({ refine: { ...refine, footing: footing || undefined } })}
      />
      {contacts && (
        <button title="The contacts have been edited in the timeline" onClick={() => edit({ contacts: undefined })}>
          Detect contacts again
        </button>
      )}
    </Section>
  );
}

function Pass({ group: { name, label, help, optional, fields }, refine }: { group: Group; refine: Refinement }) {
  const isOpen = useSignal(false);
  const [isOn, values] = [!refine.off.includes(name), refine.values[name]];
  const turn = (on: boolean) => {
    const off = on ? refine.off.filter((each) => each !== name) : [...refine.off, name].toSorted();
    edit({ refine: { ...refine, off } });
  };
  const set = (field: string, value: number, gesture: unknown) =>
    edit({ refine: { ...refine, values: { ...refine.values, [name]: { ...values, [field]: value } } } }, gesture);
  return (
    <div class="pass" role="group" aria-label={label}>
      <header>
        {optional ? <Switch label={label} help={help} checked={isOn} onChange={turn} /> : <span>{label}</span>}
        <IconButton
          icon="forward"
          label="Settings"
          pressed={isOpen.value}
          onClick={() => (isOpen.value = !isOpen.value)}
        />
      </header>
      {isOpen.value && (
        <fieldset disabled={!isOn}>
          {fields.map((field) => (
            <NumberRow
              key={field.name}
              {...field}
              value={values?.[field.name] ?? Number(field.default)}
              onChange={(value, gesture) => set(field.name, value ?? Number(field.default), gesture)}
            />
          ))}
        </fieldset>
      )}
    </div>
  );
}
