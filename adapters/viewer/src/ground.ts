// An endless plane: a disc that stays under the camera, with a grid that is fixed in the world.
import * as THREE from "three";

// Lines every power of ten, each fading out before it gets too dense to draw.
const GRID = `
  float lines = 0.0;
  for (float pitch = 0.1; pitch < 200.0; pitch *= 10.0) {
    vec2 cell = place / pitch, pixel = fwidth(cell);
    vec2 near = 1.0 - min(abs(fract(cell - 0.5) - 0.5) / pixel, 1.0);
    lines = max(lines, max(near.x, near.y) * (1.0 - smoothstep(0.0, 0.12, length(pixel))));
  }
  diffuseColor.rgb *= 1.0 - 0.24 * lines;`;

const TEXTURE = "diffuseColor *= texture2D(map, place / repeat);";

export class Ground extends THREE.Mesh<THREE.BufferGeometry, THREE.MeshLambertMaterial> {
  constructor(color: THREE.Color, map: THREE.Texture | null, repeat: number) {
    super(new THREE.RingGeometry(0, 1, 24, 12), new THREE.MeshLambertMaterial({ color, map }));
    // Rings that grow outwards keep the triangles near the camera small, and so precise.
    const positions = this.geometry.getAttribute("position");
    for (let i = 0; i < positions.count; i++) {
      const [x, y] = [positions.getX(i), positions.getY(i)];
      positions.setXY(i, x * (x * x + y * y), y * (x * x + y * y));
    }
    this.receiveShadow = true;
    // What lies flat on the ground is drawn over it.
    this.material.polygonOffset = true;
    this.material.polygonOffsetFactor = this.material.polygonOffsetUnits = 2;
    this.material.customProgramCacheKey = () => "ground";
    this.material.onBeforeCompile = (shader) => {
      shader.uniforms.repeat = { value: repeat || 1 };
      shader.uniforms.shift = { value: this.position };
      shader.uniforms.reach = { value: this.scale };
      shader.vertexShader = shader.vertexShader.replace(
        "void main() {",
        `uniform vec3 shift, reach; varying vec2 place;
         void main() { place = position.xy * reach.xy + shift.xy;`,
      );
      shader.fragmentShader = shader.fragmentShader
        .replace("void main() {", "uniform float repeat; varying vec2 place; void main() {")
        .replace("#include <map_fragment>", map ? TEXTURE : GRID);
    };
  }

  spread(eye: THREE.Vector3, reach: number): void {
    this.parent?.worldToLocal(this.position.copy(eye)).setZ(0);
    this.scale.set(reach, reach, 1);
  }
}
