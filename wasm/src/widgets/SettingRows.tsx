import type { Field, Value, Values } from "../engine/calls.ts";
import { Choice, NumberRow, Row, Switch } from "./fields.tsx";

interface Props {
  fields?: Field[];
  values?: Values;
  /** What an empty field stands for. */
  placeholder?: string;
  onChange(values: Values, gesture?: unknown): void;
}

/** A row for each of the engine's settings. One that is cleared goes back to its default. */
export function SettingRows({ fields = [], values = {}, placeholder = "Automatic", onChange }: Props) {
  return fields.map((field) => {
    const { name, label, help, kind, choices } = field;
    const value = values[name] ?? field.default;
    const set = (to?: Value, gesture?: unknown) => onChange({ ...values, [name]: to }, gesture);
    const labelled = { label, help };
    if (choices) {
      const pick = (text: string) => set(choices.find(([each]) => String(each ?? "") === text)?.[0] ?? undefined);
      const options = choices.map(([each, text]) => [String(each ?? ""), text] as const);
      return (
        <Choice key={name} {...labelled} value={String(value ?? options[0]?.[0])} options={options} onChange={pick} />
      );
    }
    if (kind === "bool") return <Switch key={name} {...labelled} checked={!!value} onChange={set} />;
    if (kind === "str")
      return (
        <Row key={name} {...labelled}>
          <input
            type="text"
            aria-label={label}
            placeholder={placeholder}
            key={value}
            defaultValue={String(value ?? "")}
            onChange={({ currentTarget }) => set(currentTarget.value.trim() || undefined)}
          />
        </Row>
      );
    const number = { unit: field.unit, span: field.span, whole: kind === "int", placeholder };
    return <NumberRow key={name} {...labelled} {...number} value={value as number | undefined} onChange={set} />;
  });
}
