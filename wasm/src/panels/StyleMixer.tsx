import type { BackendFacts, Styling } from "../engine/calls.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { Choice, NumberRow } from "../widgets/fields.tsx";

const titleOf = (name: string) => name.replaceAll("_", " ").replace(/\b[a-z]/g, (letter) => letter.toUpperCase());

interface Props {
  facts: BackendFacts;
  styling: Styling;
  onChange(changes: Partial<Styling>): void;
}

/** What was chosen for another backend stays in sight, so that this one's refusal of it can be put right. */
export function StyleMixer({ facts, styling: { styles, gender }, onChange }: Props) {
  const weigh = (name: string, weight: number) => onChange({ styles: { ...styles, [name]: weight } });
  const drop = (name: string) =>
    onChange({ styles: Object.fromEntries(Object.entries(styles).filter(([each]) => each !== name)) });
  const others = facts.styles.filter(({ name }) => !Object.hasOwn(styles, name));
  return (
    <>
      <fieldset disabled={!others.length}>
        <Choice
          label="Style"
          help={facts.styles.length ? "Add several to mix them" : "This backend offers no styles"}
          value=""
          options={[
            ["", facts.styles.length ? "Add…" : "None"],
            ...others.map(({ name }) => [name, titleOf(name)] as const),
          ]}
          onChange={(name) => name && weigh(name, 1)}
        />
      </fieldset>
      {Object.entries(styles).map(([name, weight]) => (
        <div key={name} class="mixed">
          <NumberRow
            label={titleOf(name)}
            help={facts.styles.find((each) => each.name === name)?.help}
            span={facts.weights}
            value={weight}
            onChange={(to) => weigh(name, to ?? 0)}
          />
          <IconButton icon="close" label={`Drop ${titleOf(name)}`} onClick={() => drop(name)} />
        </div>
      ))}
      {(facts.gender || gender !== 0) && (
        <NumberRow
          label={facts.genderField.label}
          help={facts.genderField.help}
          span={facts.genderField.span}
          value={gender}
          onChange={(to) => onChange({ gender: to ?? 0 })}
        />
      )}
    </>
  );
}
