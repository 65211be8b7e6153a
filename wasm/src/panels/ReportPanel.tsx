import type { Figure } from "../engine/calls.ts";
import { seek } from "../state/playback.ts";
import { report, view } from "../state/results.ts";
import { Section } from "../widgets/fields.tsx";

export function ReportPanel() {
  return (
    <Section title="Report">
      {report.value ? (
        <table class="report">
          <thead>
            <tr>
              <td />
              <th scope="col">Before</th>
              <th scope="col">After</th>
            </tr>
          </thead>
          <tbody>
            {report.value.rows.map(({ label, unit, before, after }) => (
              <tr key={label}>
                <th scope="row">
                  {label} <i>{unit.replace("degrees", "°")}</i>
                </th>
                <Cell figure={before} />
                <Cell figure={after} fixed={before.shows && !after.shows} />
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <p class="hint">Not measured yet.</p>
      )}
    </Section>
  );
}

/** What the engine assumed or left out. */
export function NotesPanel() {
  const notes = view.value?.notes ?? [];
  return notes.length ? (
    <Section title="Notes">
      {notes.map((note) => (
        <p key={note} class="hint note">
          {note}
        </p>
      ))}
    </Section>
  ) : null;
}

/** A figure that has a worst frame goes to it. */
function Cell({ figure: { value, shows, worstFrames }, fixed }: { figure: Figure; fixed?: boolean }) {
  const [text, worst] = [value.toFixed(value < 99.95 ? 1 : 0), worstFrames[0]];
  return (
    <td class={shows ? "shows" : fixed ? "fixed" : ""}>
      {worst === undefined ? (
        text
      ) : (
        <button title={`Go to frame ${worst}, the worst`} onClick={() => seek(worst)}>
          {text}
        </button>
      )}
    </td>
  );
}
