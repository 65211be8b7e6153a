import { options, target } from "../state/exporting.ts";
import { change, changeClip, type Clip, work } from "../state/work.ts";
import { Row, Section } from "../widgets/fields.tsx";
import { SettingRows } from "../widgets/SettingRows.tsx";

export function ExportPanel({ clip }: { clip: Clip }) {
  if (!target.value) return null;
  const { id, label, help, fields } = target.value;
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
        <SettingRows
          fields={fields}
          values={options.value[id]}
          placeholder="Default"
          onChange={(values) => (options.value = { ...options.value, [id]: values })}
        />
      </Section>
      {work.value.clips.length > 1 && (
        <Section title="Batch">
          <p class="hint">
            Give every clip this one's passes and root motion. If this one is a loop, each gets its own best loop.
          </p>
          <button onClick={() => applyToAll(clip)}>Apply to all clips</button>
        </Section>
      )}
    </>
  );
}

function applyToAll({ edits: { refine, travel, loop } }: Clip): void {
  const clips = work.value.clips.map((clip) => {
    const own = clip.edits;
    const edits = { ...own, travel, refine };
    return { ...clip, edits: loop?.closed ? { ...edits, loop: { ...own.loop, closed: true } } : edits };
  });
  change({ clips });
}
