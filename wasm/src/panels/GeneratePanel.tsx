import { signal } from "@preact/signals";
import type { BackendFacts, Styling, Values } from "../engine/calls.ts";
import type { Server } from "../engine/mmcp.ts";
import { catalogue } from "../state/catalogue.ts";
import { backends, connect, type Connection, connection, generate, generating } from "../state/generation.ts";
import { correctedPlans, planOf } from "../state/plans.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { Choice, NumberInput, Row, Section } from "../widgets/fields.tsx";
import { SettingRows } from "../widgets/SettingRows.tsx";
import { PlanView } from "./PlanView.tsx";
import { StyleMixer } from "./StyleMixer.tsx";

const SEEDS_OFFERED = 100_000;

const form = signal({ prompt: "", values: {} as Values, styles: {} as Styling["styles"], gender: 0 });
const set = (changes: Partial<typeof form.value>) => (form.value = { ...form.value, ...changes });

export function GeneratePanel() {
  const now = connection.value;
  return (
    <Section title="Generate">
      {backends.value.length > 1 && "server" in now && (
        <Choice
          label="Backend"
          value={now.server.url}
          options={backends.value.map((url) => [url, url])}
          onChange={(url) => connect({ url, token: "" })}
        />
      )}
      {now.state === "none" && (
        <p class="hint">
          There is no backend, and all else works without one. To make motion from a sentence, run{" "}
          <code>kinetiq editor</code> and use the page that it opens.
        </p>
      )}
      {now.state === "failed" && <Failure {...now} />}
      {(now.state === "ready" || now.state === "connecting") && (
        <Form {...(now.state === "ready" && { facts: now.facts, server: now.server })} />
      )}
    </Section>
  );
}

function Failure({ server, message, needsToken }: Extract<Connection, { state: "failed" }>) {
  const retry = (event: SubmitEvent) => {
    event.preventDefault();
    const token = new FormData(event.currentTarget as HTMLFormElement).get("token");
    void connect({ ...server, token: String(token ?? "").trim() });
  };
  return (
    <form onSubmit={retry}>
      <p class="hint warning">{message}</p>
      <p class="hint">
        <code>kinetiq editor</code> starts a backend on this computer. All else works without one.
      </p>
      {needsToken && <input type="password" name="token" aria-label="Token" placeholder="Token" autocomplete="off" />}
      <button>Connect</button>
    </form>
  );
}

function Form({ facts, server }: { facts?: BackendFacts; server?: Server }) {
  const { prompt, values, styles, gender } = form.value;
  const [length, seed, ...options] = catalogue.value?.forms.generate ?? [];
  const rows = { values, onChange: (to: Values) => set({ values: to }) };
  const setSeed = (to?: number) => set({ values: { ...values, seed: to } });
  const prompts = prompt.split("\n").filter((line) => line.trim());
  const natural = prompts.reduce((sum, each) => sum + (planOf(each)?.seconds ?? Number.NaN), 0);
  const submit = (event: Event) => {
    event.preventDefault();
    void correctedPlans(prompts).then((plans) => generate({ prompts, plans, values, styles, gender }));
  };
  return (
    <form onSubmit={submit} noValidate>
      <textarea
        aria-label="Prompt"
        title="Enter generates. With Shift+Enter, each line is a prompt, and they play in turn."
        placeholder="a person walks forward"
        rows={2}
        spellcheck={false}
        value={prompt}
        onInput={(event) => set({ prompt: event.currentTarget.value })}
        onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)}
      />
      {server && facts?.plans && <PlanView server={server} prompts={prompts} />}
      <SettingRows {...rows} fields={length && [{ ...length, span: facts?.seconds }]} />
      {natural > 0 && (
        <button type="button" onClick={() => set({ values: { ...values, seconds: Number(natural.toFixed(1)) } })}>
          Use the Natural Length, {natural.toFixed(1)} s
        </button>
      )}
      {seed && (
        <Row {...seed}>
          <NumberInput label={seed.label} whole value={Number(values.seed ?? seed.default)} onChange={setSeed} />
          <IconButton
            icon="shuffle"
            label="Pick another seed"
            onClick={() => setSeed(Math.floor(Math.random() * SEEDS_OFFERED))}
          />
        </Row>
      )}
      <details>
        <summary>Options</summary>
        <SettingRows {...rows} fields={options} />
      </details>
      {facts && <StyleMixer facts={facts} styling={form.value} onChange={set} />}
      <button disabled={!facts || generating.value}>Generate</button>
    </form>
  );
}
