import { Fragment } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Correction, ShownPlan, Values } from "../engine/calls.ts";
import type { Server } from "../engine/mmcp.ts";
import { catalogue } from "../state/catalogue.ts";
import { correct, corrections, planOf, readings, readPrompts, reset } from "../state/plans.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { SettingRows } from "../widgets/SettingRows.tsx";

const TYPING_PAUSE_MS = 300;
const NEW_STEP = { text: "stands still", action: "idle" };

/** The plan of each prompt, which is read whenever the typing pauses. */
export function PlanView({ server, prompts }: { server: Server; prompts: string[] }) {
  useEffect(() => {
    if (!prompts.length) return;
    const reading = new AbortController();
    const timer = setTimeout(() => readPrompts(server, prompts, reading.signal), TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      reading.abort();
    };
  }, [server, prompts.join("\n")]);
  return (
    <>
      {prompts.length > 0 && typeof readings.value === "string" && <p class="hint">{readings.value}</p>}
      {[...new Set(prompts)].map((prompt) => {
        const plan = planOf(prompt);
        return plan && <Steps key={prompt} prompt={prompt} plan={plan} />;
      })}
    </>
  );
}

function Steps({ prompt, plan }: { prompt: string; plan: ShownPlan }) {
  const [open, setOpen] = useState<number>();
  const isCorrected = corrections.value.has(prompt);
  const change = (change: Correction["change"], place: number, values: Correction["values"] = {}) => {
    setOpen(change === "set" ? place : undefined);
    void correct(prompt, { change, place, values });
  };
  return (
    <div class="plan" role="group" aria-label="Plan">
      <div class="step">
        <span class="hint">{isCorrected ? "Corrected to" : "Read as"}</span>
        {isCorrected && <IconButton icon="undo" label="Reset the plan" onClick={() => reset(prompt)} />}
        <IconButton icon="add" label="Add a step" onClick={() => change("set", plan.steps.length, NEW_STEP)} />
      </div>
      {plan.steps.map(({ heading, summary, values }, place) => (
        <Fragment key={place}>
          <div class="step">
            <button
              type="button"
              title="Correct this step"
              aria-expanded={open === place}
              onClick={() => setOpen(open === place ? undefined : place)}
            >
              {heading}
              <span class="hint">{summary}</span>
            </button>
            {place > 0 && <IconButton icon="up" label="Move step up" onClick={() => change("earlier", place)} />}
            <IconButton icon="close" label="Remove step" onClick={() => change("remove", place)} />
          </div>
          {open === place && (
            <SettingRows
              fields={catalogue.value?.forms.step}
              values={values}
              placeholder="Not set"
              onChange={(to) => change("set", place, changed(values, to))}
            />
          )}
        </Fragment>
      ))}
      {plan.warnings.map((warning) => (
        <p key={warning} class="hint warning">
          {warning}
        </p>
      ))}
    </div>
  );
}

function changed(from: Values, to: Values): Correction["values"] {
  const entries = Object.entries(to).filter(([name, value]) => value !== from[name]);
  return Object.fromEntries(entries.map(([name, value]) => [name, value ?? null]));
}
