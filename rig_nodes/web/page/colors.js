// Messages carry sRGB, and three.js computes in linear light.

import * as THREE from "three";

export const colorOf = ([r, g, b]) => new THREE.Color().setRGB(r, g, b, THREE.SRGBColorSpace);

const LINEAR = Float32Array.from({ length: 256 }, (_, byte) => colorOf([byte / 255, 0, 0]).r);

/** Return a colour attribute from bytes, `size` a colour. A fourth is alpha, which is linear already. */
export function colorAttribute(bytes, size) {
  const values = new Float32Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) values[i] = i % size === 3 ? bytes[i] / 255 : LINEAR[bytes[i]];
  return new THREE.BufferAttribute(values, size);
}
