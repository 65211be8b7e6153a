import { catalogue } from "../state/catalogue.ts";
import { reread } from "../state/opening.ts";
import { activeClip } from "../state/work.ts";
import { Choice, NumberRow, Section } from "../widgets/fields.tsx";

/** How the open clip's file is read. */
export function SourcePanel() {
  const [origin, tables] = [activeClip.value?.origin, catalogue.value];
  if (origin?.kind !== "file" || origin.source.kind !== "file" || !tables) return null;
  const { options, file } = origin.source;
  const { actions, action, conventions } = origin.description;
  const choice = (label: string, option: string, values: string[]) => (
    <Choice
      label={label}
      value={options[option] ?? ""}
      options={[...new Set(["", ...values, options[option] ?? ""])].map((value) => [value, value || "As found"])}
      onChange={(value) => reread({ [option]: value })}
    />
  );
  return (
    <Section title="Source">
      <p class="hint">
        {file.name}
        {conventions && `: ${conventions}`}
      </p>
      {actions.length > 1 && (
        <Choice
          label="Animation"
          value={action ?? ""}
          options={actions.map((name) => [name, name])}
          onChange={(name) => reread({ action: name })}
        />
      )}
      {choice("Unit", "unit_m", tables.units)}
      {choice("Up axis", "up", tables.upAxes)}
      <NumberRow
        label="Rate"
        help="The rate at which the file's frames play"
        unit="fps"
        placeholder="As found"
        value={options.fps ? Number(options.fps) : undefined}
        onChange={(fps) => reread({ fps: fps?.toString() })}
      />
    </Section>
  );
}
