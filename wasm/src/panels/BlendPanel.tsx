import { useSignal } from "@preact/signals";
import { catalogue } from "../state/catalogue.ts";
import { CURVES } from "../state/curve.ts";
import { addClips, type BlendOrigin, changeOrigin, type Clip, newClip, work } from "../state/work.ts";
import { CurveEditor } from "../widgets/CurveEditor.tsx";
import { Choice, Section } from "../widgets/fields.tsx";
import { SettingRows } from "../widgets/SettingRows.tsx";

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
    const origin: BlendOrigin = { kind: "blend", first, second, settings: {}, curve: CURVES.Ease! };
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
      <SettingRows
        fields={catalogue.value?.forms.blend}
        values={origin.settings}
        onChange={(settings, gesture) => changeOrigin({ ...origin, settings }, gesture)}
      />
    </Section>
  );
}
