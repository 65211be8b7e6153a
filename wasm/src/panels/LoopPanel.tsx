import type { Travel } from "../engine/recipe.ts";
import { catalogue } from "../state/catalogue.ts";
import { clearLoop, findLoop, loop, loopRange, setMarker } from "../state/looping.ts";
import { lastFrame } from "../state/playback.ts";
import { view } from "../state/results.ts";
import { type Clip, edit } from "../state/work.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { Choice, NumberInput, Row, Section, Switch } from "../widgets/fields.tsx";
import { SettingRows } from "../widgets/SettingRows.tsx";

const TRAVELS: [Travel, string][] = [
  ["kept", "As it is"],
  ["in place", "In place"],
  ["root", "On the root bone"],
];

export function LoopPanel({ clip }: { clip: Clip }) {
  const [now, range, seam] = [loop.value, loopRange.value, view.value?.loop?.seamMetres];
  const seamText = seam === undefined ? "" : `${(100 * seam).toFixed(1)} cm`;
  return (
    <Section title="Loop" action={now && <IconButton icon="close" label="Remove the loop" onClick={clearLoop} />}>
      <button onClick={findLoop}>Find the best loop</button>
      {now && range ? (
        <>
          <Row label="Frames">
            <NumberInput label="Loop start" whole value={range[0]} onChange={(at) => setMarker("first", at ?? 0)} />
            <NumberInput
              label="Loop end"
              whole
              value={range[1]}
              onChange={(at) => setMarker("last", at ?? lastFrame.value)}
            />
          </Row>
          <Switch
            label="Cut to the cycle and close its seam"
            checked={now.closed}
            onChange={(closed) => edit({ loop: { ...now, closed } })}
          />
          <SettingRows
            fields={catalogue.value?.forms.loop}
            values={now.values}
            onChange={(values, gesture) => {
              const range = values.shortest === now.values?.shortest ? now.range : undefined;
              edit({ loop: { ...now, values, range } }, gesture);
            }}
          />
          <p class="hint">
            {now.closed ? `Closed a seam of ${seamText}.` : `The seam is ${seamText}. The markers only limit playback.`}
          </p>
        </>
      ) : (
        <p class="hint">Or drag in the timeline's Loop lane.</p>
      )}
      <Choice
        label="Root motion"
        help="Take it out, or put it on the root bone"
        value={clip.edits.travel}
        options={TRAVELS}
        onChange={(travel) => edit({ travel: travel as Travel })}
      />
    </Section>
  );
}
