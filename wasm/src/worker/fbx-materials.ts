/** The materials of an FBX file. Images are never decoded or looked for: only those that it embeds are passed on. */

import { Loader, LoadingManager, type Material, type MeshPhongMaterial, Texture } from "three";

const USES = { map: "colour", normalMap: "normal", emissiveMap: "emission" } as const;
const EMBEDDED = /^(blob|data):/;

class Unloaded extends Loader<Texture> {
  readonly urls: string[] = [];

  override load(url: string): Texture {
    this.urls.push(url);
    return Object.assign(new Texture(), { userData: { url } });
  }
}

export class Materials {
  private readonly textures = new Unloaded();
  private readonly found: Material[] = [];
  readonly manager = new LoadingManager().addHandler(/./, this.textures);

  indexOf(material: Material): number {
    return this.found.includes(material) ? this.found.indexOf(material) : this.found.push(material) - 1;
  }

  plain(): object[] {
    return (this.found as MeshPhongMaterial[]).map((material) => ({
      name: material.name,
      colour: material.color.toArray(),
      opacity: material.opacity,
      emission: material.emissive.clone().multiplyScalar(material.emissiveIntensity).toArray(),
      textures: Object.entries(USES).flatMap(([slot, use]) => {
        const texture = material[slot as keyof typeof USES];
        const url: string | undefined = texture?.userData.url;
        if (!texture || !url) return [];
        return [EMBEDDED.test(url) ? { use, path: texture.name, content: contentOf(url) } : { use, path: url }];
      }),
    }));
  }

  release(): void {
    for (const url of this.textures.urls) URL.revokeObjectURL(url);
  }
}

/** The loader hands over an embedded image as the address of a blob, and Python cannot wait for a promise. */
function contentOf(url: string): Uint8Array {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.responseType = "arraybuffer";
  request.send();
  return new Uint8Array(request.response);
}
