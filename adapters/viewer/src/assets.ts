// Meshes and textures, fetched once and kept for as long as some shape uses them.
import * as THREE from "three";
import type { Connection } from "./connection";
import { meshGeometry, primitiveGeometry, projectTexture } from "./geometry";
import { decode, type Shape, type World } from "./protocol";

function geometryKey(shape: Shape): string {
  return String([shape.mesh ?? [shape.type, shape.size], shape.texture && shape.texture_size]);
}

async function readTexture(base64?: string): Promise<THREE.Texture | null> {
  const file = new Blob([decode(base64)]);
  const image = await createImageBitmap(file, { imageOrientation: "flipY" }).catch(() => null);
  if (!image) return null;
  const texture = new THREE.Texture(image);
  texture.colorSpace = THREE.SRGBColorSpace;
  texture.wrapS = texture.wrapT = THREE.RepeatWrapping;
  texture.anisotropy = 8;
  texture.needsUpdate = true;
  return texture;
}

function keepOnly(cache: Map<string, { dispose(): void } | null>, keys: Set<string | undefined>) {
  for (const [key, asset] of cache) {
    if (keys.has(key)) continue;
    asset?.dispose();
    cache.delete(key);
  }
}

export class Assets {
  private readonly geometries = new Map<string, THREE.BufferGeometry>();
  private readonly textures = new Map<string, THREE.Texture | null>();

  /** Fails if the directory changes meanwhile; what has come by then is kept. */
  async load(connection: Connection, world: World): Promise<void> {
    keepOnly(this.geometries, new Set(world.shapes.map(geometryKey)));
    keepOnly(this.textures, new Set(world.shapes.map((shape) => shape.texture)));
    for (const [index, shape] of world.shapes.entries()) {
      const ask = (image: boolean) =>
        connection.call("/view/shape", { generation: world.generation, shape: index, image });
      if (shape.texture && !this.textures.has(shape.texture))
        this.textures.set(shape.texture, await readTexture((await ask(true)).image));
      if (this.geometries.has(geometryKey(shape))) continue;
      const geometry = shape.mesh ? meshGeometry(await ask(false)) : primitiveGeometry(shape);
      if (shape.texture && !(shape.mesh && geometry.hasAttribute("uv")))
        projectTexture(geometry, shape);
      this.geometries.set(geometryKey(shape), geometry);
    }
  }

  geometry(shape: Shape): THREE.BufferGeometry | undefined {
    return this.geometries.get(geometryKey(shape));
  }

  texture(shape: Shape): THREE.Texture | null {
    return this.textures.get(shape.texture ?? "") ?? null;
  }
}
