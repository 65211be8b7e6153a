import { useSignal } from "@preact/signals";
import type { BlendSettings } from "../engine/recipe.ts";
import { CURVES } from "../state/curve.ts";
import { addClips, type BlendOrigin, changeOrigin, type Clip, newClip, work } from "../state/work.ts";
import { CurveEditor } from "../widgets/CurveEditor.tsx";
import { Choice, NumberRow, Section, Switch } from "../widgets/fields.tsx";

export function BlendPanel({ clip }: { clip: Clip }) {
  return (
    <>
      {clip.origin.kind === "blend" && <Weights origin={clip.origin} />}
      <NewBlend first={clip} />
    </>
  );
}

function NewBlend({ first }: { first: Clip }) {
  const { clips } = work.value;
  const chosen = useSignal("");
  const second = clips.find(({ id }) => id === chosen.value) ?? clips.find((clip) => clip !== first) ?? first;
  const blend = () => {
    const origin: BlendOrigin = { kind: "blend", first, second, settings: { match_steps: true }, curve: CURVES.Ease! };
    addClips([newClip(`${first.name} + ${second.name}`, origin)]);
  };
  return (
    <Section title="New blend">
      <p class="hint">Makes a clip that goes from this one into another, and follows later edits to both.</p>
      <Choice
        label="Into"
        value={second.id}
        options={clips.map(({ id, name }) => [id, name])}
        onChange={(id) => (chosen.value = id)}
      />
      <button onClick={blend}>Blend the clips</button>
    </Section>
  );
}

function Weights({ origin }: { origin: BlendOrigin }) {
  const { settings } = origin;
  const set = (changes: Partial<BlendSettings>, gesture?: unknown) =>
    changeOrigin({ ...origin, settings: { ...settings, ...changes } }, gesture);
  return (
    <Section title="Weights">
      <CurveEditor points={origin.curve} onChange={(curve, gesture) => changeOrigin({ ...origin, curve }, gesture)} />
      <div class="chips">
        {Object.entries(CURVES).map(([name, curve]) => (
          <button key={name} onClick={() => changeOrigin({ ...origin, curve })}>
            {name}
          </button>
        ))}
      </div>
      <p class="hint">Press to add a point, drag to move it, and double-click to remove it.</p>
      <NumberRow
        label="Overlap"
        unit="s"
        placeholder="Automatic"
        value={settings.seconds}
        onChange={(seconds) => set({ seconds })}
      />
      <NumberRow
        label="From frame"
        help="Of the first clip"
        whole
        placeholder="Its end"
        value={settings.start}
        onChange={(start) => set({ start })}
      />
      <Switch label="Match the steps" checked={settings.match_steps} onChange={(on) => set({ match_steps: on })} />
    </Section>
  );
}
