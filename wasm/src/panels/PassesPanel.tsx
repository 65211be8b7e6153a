import { useSignal } from "@preact/signals";
import type { Group, Values } from "../engine/calls.ts";
import type { Refinement } from "../engine/recipe.ts";
import { catalogue } from "../state/catalogue.ts";
import { report } from "../state/results.ts";
import { type Clip, edit } from "../state/work.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { Row, Section, Switch } from "../widgets/fields.tsx";
import { SettingRows } from "../widgets/SettingRows.tsx";
import { chooseFiles } from "./choosing.ts";

export function PassesPanel({ clip: { edits } }: { clip: Clip }) {
  const { refine, scene, ground, contacts } = edits;
  const { groups = [], forms } = catalogue.value ?? {};
  const mesh = forms?.ground.find(({ name }) => name === "ground");
  const setScene = (values: Values) => edit({ scene: values });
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
      <SettingRows fields={forms?.ground.filter((field) => field !== mesh)} values={scene} onChange={setScene} />
      {!scene.footing && report.value && <p class="hint">Ground contact detected: {report.value.footing}.</p>}
      {mesh && (
        <Row label={mesh.label} help={`${mesh.help}, as a .glb`}>
          <button onClick={() => chooseFiles("ground")}>{ground?.name ?? "Choose a mesh"}</button>
          {ground && <IconButton icon="close" label="Remove the ground" onClick={() => edit({ ground: undefined })} />}
        </Row>
      )}
      <SettingRows fields={forms?.scope} values={scene} placeholder="All" onChange={setScene} />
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
  const isOn = !refine.off.includes(name);
  const turn = (on: boolean) => {
    const off = on ? refine.off.filter((each) => each !== name) : [...refine.off, name].toSorted();
    edit({ refine: { ...refine, off } });
  };
  const set = (values: Values, gesture: unknown) => edit({ refine: { ...refine, values } }, gesture);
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
          <SettingRows fields={fields} values={refine.values} onChange={set} />
        </fieldset>
      )}
    </div>
  );
}
