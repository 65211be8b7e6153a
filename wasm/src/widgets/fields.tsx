/** Labelled inputs. Each shows the value that it is given, and only reports changes. */

import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";

interface Labelled {
  label: string;
  help?: string;
}

export function Section({
  title,
  action,
  children,
}: {
  title: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="section" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {action}
      </header>
      {children}
    </section>
  );
}

export function Row({ label, help, children }: Labelled & { children: ComponentChildren }) {
  return (
    <div class="row" title={help || undefined}>
      <span>{label}</span>
      {children}
    </div>
  );
}

export function Switch({
  label,
  help,
  checked,
  onChange,
}: Labelled & { checked: boolean; onChange(checked: boolean): void }) {
  return (
    <label class="switch" title={help || undefined}>
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>{label}</span>
    </label>
  );
}

interface ChoiceProps extends Labelled {
  value: string;
  options: (readonly [value: string, label: string])[];
  onChange(value: string): void;
}

export function Select({ label, help, value, options, onChange }: ChoiceProps) {
  return (
    <select
      aria-label={label}
      title={help || undefined}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      {options.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Choice(props: ChoiceProps) {
  return (
    <Row {...props}>
      <Select {...props} />
    </Row>
  );
}

interface NumberProps extends Labelled {
  value: number | undefined;
  unit?: string;
  whole?: boolean;
  /** What an empty field stands for. */
  placeholder?: string;
  onChange(value: number | undefined, gesture?: unknown): void;
}

export function NumberInput({ label, value, unit, whole, placeholder, onChange }: NumberProps) {
  const typed = useSignal<string | undefined>(undefined);
  const commit = ({ valueAsNumber: number, validity }: HTMLInputElement) => {
    if (!validity.badInput) onChange(Number.isFinite(number) ? (whole ? Math.round(number) : number) : undefined);
    typed.value = undefined;
  };
  return (
    <span class="number">
      <input
        type="number"
        aria-label={label}
        step={whole ? 1 : "any"}
        placeholder={placeholder}
        value={typed.value ?? value ?? ""}
        onInput={(event) => (typed.value = event.currentTarget.value)}
        onChange={(event) => commit(event.currentTarget)}
      />
      {unit && <i>{unit}</i>}
    </span>
  );
}

/** With a `span`, it has a slider too. */
export function NumberRow({ span, ...props }: NumberProps & { span?: readonly [number, number] }) {
  const gesture = useRef({});
  return (
    <Row {...props}>
      {span && (
        <input
          type="range"
          aria-label={`${props.label} slider`}
          min={span[0]}
          max={span[1]}
          step={props.whole ? 1 : 10 ** Math.floor(Math.log10((span[1] - span[0]) / 20))}
          value={props.value ?? span[0]}
          onInput={(event) => props.onChange(event.currentTarget.valueAsNumber, gesture.current)}
          onChange={() => (gesture.current = {})}
        />
      )}
      <NumberInput {...props} />
    </Row>
  );
}
