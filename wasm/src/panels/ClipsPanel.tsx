import { exportAll, target } from "../state/exporting.ts";
import { removeClip, selectClip, work } from "../state/work.ts";
import { Icon, IconButton } from "../widgets/buttons.tsx";
import { Section } from "../widgets/fields.tsx";
import { chooseFiles } from "./choosing.ts";

export function ClipsPanel() {
  const { clips, activeId } = work.value;
  return (
    <Section
      title="Clips"
      action={<IconButton icon="add" label="Add motion files" onClick={() => chooseFiles("motion")} />}
    >
      {!clips.length && <p class="hint">Drop one motion file or many, anywhere on the page.</p>}
      <ul class="clips">
        {clips.map(({ id, name, edits }) => (
          <li key={id} aria-current={id === activeId}>
            <button class="name" title={name} onClick={() => selectClip(id)}>
              {name}
            </button>
            {edits.loop?.closed && <Icon name="loop" />}
            <IconButton icon="close" label={`Remove ${name}`} onClick={() => removeClip(id)} />
          </li>
        ))}
      </ul>
      {clips.length > 1 && (
        <button title={`Each as ${target.value?.label}`} onClick={exportAll}>
          <Icon name="download" /> Download all {clips.length} as a zip
        </button>
      )}
    </Section>
  );
}
