/** Draws the state into a canvas, and only when something has changed. */

import { effect, untracked } from "@preact/signals";
import { MeshLambertMaterial, NeutralToneMapping, type Object3D, Vector3, WebGLRenderer } from "three";
import type { Model, View } from "../engine/calls.ts";
import { messageOf, notify } from "../state/notices.ts";
import { overlays, recentred } from "../state/overlays.ts";
import { pins } from "../state/pins.ts";
import { frame, playing, time } from "../state/playback.ts";
import { shown } from "../state/results.ts";
import { Actor } from "./actor.ts";
import { Camera } from "./camera.ts";
import { colour } from "./colours.ts";
import { dispose, Figure } from "./figure.ts";
import { Footprints } from "./footprints.ts";
import { groundMesh } from "./ground.ts";
import { Handles } from "./handles.ts";
import { Studio } from "./studio.ts";

const GHOST_GAP = 0.62; // of the character's height
const MOST_PIXEL_RATIO = 2;

interface Players {
  model: Model;
  refined: Actor;
  ghost: Actor;
}

const [aside, hips, shift, nextShift] = [new Vector3(), new Vector3(), new Vector3(), new Vector3()];

export class Stage {
  private readonly renderer: WebGLRenderer;
  private readonly studio = new Studio();
  private readonly camera: Camera;
  private readonly handles: Handles;
  private players?: Players;
  private view?: View;
  private clipId?: string;
  private footprints?: Footprints;
  private ground?: { object: Object3D };
  private needsCentring = true;
  private isRequested = false;

  /** Throws if the browser has no WebGL 2. */
  constructor(canvas: HTMLCanvasElement, handleLayer: HTMLElement) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.renderer.toneMapping = NeutralToneMapping;
    this.camera = new Camera(canvas, this.redraw);
    this.handles = new Handles(handleLayer, this.camera.lens, this.redraw);
    canvas.addEventListener("webglcontextrestored", this.redraw);
    new ResizeObserver(() => this.resize(canvas)).observe(canvas);
    effect(() => {
      const now = shown.value;
      untracked(() => void this.show(now));
    });
    effect(() => {
      for (const each of [time, playing, pins, ...Object.values(overlays)]) void each.value;
      this.redraw();
    });
    recentred.subscribe(() => {
      this.needsCentring = true;
      this.redraw();
    });
  }

  private readonly redraw = (): void => {
    if (this.isRequested) return;
    this.isRequested = true;
    requestAnimationFrame(() => {
      this.isRequested = false;
      this.draw();
    });
  };

  private resize({ clientWidth, clientHeight }: HTMLCanvasElement): void {
    if (!clientWidth || !clientHeight) return;
    this.renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, MOST_PIXEL_RATIO));
    this.camera.resize(clientWidth / clientHeight);
    this.draw();
  }

  private async show(now: typeof shown.value): Promise<void> {
    const { model, view, clipId } = now;
    if (!model) return;
    if (model !== this.players?.model) {
      const players = await playersFor(model);
      if (now !== shown.peek()) return;
      this.replace([this.players?.refined, this.players?.ghost], [players.refined, players.ghost]);
      this.studio.fit(model.height);
      [this.players, this.needsCentring] = [players, true];
    }
    const footprints = view && new Footprints(model, view);
    const ground = view?.ground && groundMesh(view.ground);
    this.replace([this.footprints, this.ground], [footprints, ground]);
    this.needsCentring ||= clipId !== this.clipId;
    Object.assign(this, { view, clipId, footprints, ground });
    this.redraw();
  }

  private replace(old: ({ object: Object3D } | undefined)[], fresh: typeof old): void {
    for (const each of old) if (each) dispose(each.object.removeFromParent());
    for (const each of fresh) if (each) this.studio.scene.add(each.object);
  }

  private draw(): void {
    if (!this.players) return;
    const { model, refined, ghost } = this.players;
    const { view, camera, footprints } = this;
    refined.pose.set(view?.result, time.peek());
    refined.draw(overlays.skeleton.peek());
    const centre = unpinnedHips(model, refined, view);
    if (this.needsCentring) camera.centreOn(centre, model);
    this.needsCentring = false;
    if (overlays.follow.peek()) camera.follow(centre);

    ghost.object.visible = view !== undefined && overlays.ghost.peek();
    if (ghost.object.visible) {
      ghost.pose.set(view?.raw, time.peek());
      ghost.pose.shift(camera.across(-GHOST_GAP * model.height, aside));
      ghost.draw(overlays.skeleton.peek());
    }
    if (footprints) {
      footprints.object.visible = overlays.contacts.peek();
      footprints.pose(refined.pose, frame.peek());
    }
    this.studio.surround(refined.pose.hips);
    this.renderer.render(this.studio.scene, camera.lens);
    this.handles.place(model, view && !playing.peek() ? refined.pose : undefined);
  }
}

/** The camera follows this, so that the picture stays still while a pin pulls the body. */
function unpinnedHips({ roles, parents }: Model, { pose }: Actor, view?: View): Vector3 {
  hips.copy(pose.hips);
  if (!view?.pinShifts) return hips;
  const now = Math.min(time.peek(), view.frames - 1);
  shift.fromArray(view.pinShifts, 3 * (Math.floor(now) * parents.length + (roles.hips ?? 0)));
  nextShift.fromArray(view.pinShifts, 3 * (Math.ceil(now) * parents.length + (roles.hips ?? 0)));
  return hips.sub(shift.lerp(nextShift, now % 1));
}

async function playersFor(model: Model): Promise<Players> {
  const figure = await (model.surface && Figure.load(model.surface))?.catch((error) => {
    notify("note", [`The character's surface cannot be drawn (${messageOf(error)}). It is still fitted and exported.`]);
    return undefined;
  });
  const mist = new MeshLambertMaterial({ color: colour("ghost"), transparent: true, opacity: 0.3 });
  return {
    model,
    ghost: new Actor(model, figure?.twin(mist), colour("ghost")),
    refined: new Actor(model, figure, colour("text")),
  };
}
