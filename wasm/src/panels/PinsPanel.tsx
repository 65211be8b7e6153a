import { changePin, pins, removePin } from "../state/pins.ts";
import { clamp, lastFrame } from "../state/playback.ts";
import { roleLabel } from "../state/roles.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { NumberInput, Row, Section, Switch } from "../widgets/fields.tsx";

export function PinsPanel() {
  return (
    <Section title="Pins">
      <p class="hint">Pause, then drag a hand or a foot in the viewport. The rest of the body follows.</p>
      {pins.value.map(({ role, first, last, held }, index) => (
        <div key={index} class="card" role="group" aria-label={roleLabel(role)}>
          <header>
            <span>{roleLabel(role)}</span>
            <IconButton icon="close" label="Remove the pin" onClick={() => removePin(index)} />
          </header>
          <Row label="Frames">
            <NumberInput
              label="Pin start"
              whole
              value={first}
              onChange={(at) => changePin(index, { first: clamp(at ?? 0, [0, last]) })}
            />
            <NumberInput
              label="Pin end"
              whole
              value={last}
              onChange={(at) => changePin(index, { last: clamp(at ?? Infinity, [first, lastFrame.value]) })}
            />
          </Row>
          <Switch
            label="Hold it still"
            help="Otherwise it keeps its motion, moved by as much as it was dragged"
            checked={held}
            onChange={(on) => changePin(index, { held: on })}
          />
        </div>
      ))}
    </Section>
  );
}
