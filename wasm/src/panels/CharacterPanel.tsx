import type { Cast } from "../engine/recipe.ts";
import { catalogue } from "../state/catalogue.ts";
import { change, work } from "../state/work.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { Section, Select } from "../widgets/fields.tsx";
import { chooseFiles } from "./choosing.ts";

function keyOf(cast: Cast): string {
  return cast.kind === "avatar" ? `avatar ${cast.source.file.id}` : cast.kind === "platform" ? cast.name : cast.kind;
}

export function CharacterPanel() {
  const platforms = Object.entries(catalogue.value?.skeletons ?? {});
  const casts: [Cast, string][] = [
    [{ kind: "auto" }, "Automatic"],
    [{ kind: "mannequin" }, "Mannequin"],
    [{ kind: "own" }, "Each file's own rig"],
    ...work.value.avatars.map((source): [Cast, string] => [{ kind: "avatar", source }, source.file.name]),
    ...platforms.map(([name, label]): [Cast, string] => [{ kind: "platform", name }, label]),
  ];
  return (
    <Section
      title="Character"
      action={<IconButton icon="add" label="Add an avatar" onClick={() => chooseFiles("avatar")} />}
    >
      <Select
        label="Character that plays the clips"
        help="Automatic is a file's own character if it has a mesh, and otherwise the first file's or the mannequin"
        value={keyOf(work.value.cast)}
        options={casts.map(([cast, label]) => [keyOf(cast), label])}
        onChange={(key) => change({ cast: casts.find(([cast]) => keyOf(cast) === key)![0] })}
      />
      {!work.value.avatars.length && <p class="hint">Drop a GLB, VRM or FBX avatar to retarget to it.</p>}
    </Section>
  );
}
