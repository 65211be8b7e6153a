import { DoubleSide, ShaderMaterial } from "three";
import { colour } from "./colours.ts";

/** Lines that stay put in the world, on a plane that can move, and that fade toward its rim. */
export function gridMaterial(): ShaderMaterial {
  return new ShaderMaterial({
    transparent: true,
    depthWrite: false,
    side: DoubleSide,
    forceSinglePass: true,
    uniforms: { cell: { value: 1 }, ink: { value: colour("quiet").convertLinearToSRGB() } },
    vertexShader: `
      uniform float cell;
      varying vec2 cells, fromCentre;
      void main() {
        cells = (modelMatrix * vec4(position, 1.0)).xz / cell;
        fromCentre = 2.0 * position.xz;
        gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
      }`,
    fragmentShader: `
      uniform vec3 ink;
      varying vec2 cells, fromCentre;
      void main() {
        vec2 pixelsToLine = abs(fract(cells - 0.5) - 0.5) / fwidth(cells);
        float line = 1.0 - min(min(pixelsToLine.x, pixelsToLine.y), 1.0);
        gl_FragColor = vec4(ink, (0.1 + 0.25 * line) * (1.0 - smoothstep(0.1, 1.0, length(fromCentre))));
      }`,
  });
}
