// Linear and dual-quaternion skinning in the vertex shader, for any of three.js's mesh materials.

import * as THREE from "three";

const VERTEX = `
  attribute vec4 bones, weights;
  attribute float head;
  uniform highp sampler2D boneTable;
  uniform bool dualQuaternion;
  varying float inHead;

  vec3 turn(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }

  // isPoint is 1 for a position and 0 for a direction.
  vec3 skinned(vec3 v, float isPoint) {
    vec3 linear = vec3(0.0);
    vec4 real = vec4(0.0), dual = vec4(0.0);
    vec4 strongest = texelFetch(boneTable, ivec2(1, int(bones.x)), 0);
    for (int i = 0; i < 4; i++) {
      vec3 t = isPoint * texelFetch(boneTable, ivec2(0, int(bones[i])), 0).xyz;
      vec4 q = texelFetch(boneTable, ivec2(1, int(bones[i])), 0);
      float weight = dot(q, strongest) < 0.0 ? -weights[i] : weights[i];
      linear += weights[i] * (turn(q, v) + t);
      real += weight * q;
      dual += weight * vec4(q.w * t + cross(t, q.xyz), -dot(t, q.xyz));
    }
    if (!dualQuaternion) return linear;
    dual /= length(real);
    real = normalize(real);
    return turn(real, v) + real.w * dual.xyz - dual.w * real.xyz + cross(real.xyz, dual.xyz);
  }
  void main() { inHead = head;`;

const FRAGMENT = `
  uniform bool hideHead;
  varying float inHead;
  void main() { if (hideHead && inHead > 0.5) discard;`;

/** The bones of one mesh, shared by its materials. */
export class Skinning {
  boneTable = { value: null };
  dualQuaternion = { value: false };
  hideHead = { value: false };

  /** Take each bone's world_from_mesh as x, y, z, qx, qy, qz, qw. */
  pose(bones) {
    const count = bones.length / 7;
    if (this.boneTable.value?.image.height !== count) {
      this.boneTable.value?.dispose();
      const texels = new Float32Array(8 * count);
      this.boneTable.value = new THREE.DataTexture(texels, 2, count, THREE.RGBAFormat, THREE.FloatType);
    }
    const texels = this.boneTable.value.image.data;
    for (let bone = 0; bone < count; bone++) {
      texels.set(bones.subarray(7 * bone, 7 * bone + 3), 8 * bone);
      texels.set(bones.subarray(7 * bone + 3, 7 * bone + 7), 8 * bone + 4);
    }
    this.boneTable.value.needsUpdate = true;
  }

  /** Make a material follow the bones, and return it. A hidden head still casts its shadow. */
  drive(material) {
    material.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, this);
      shader.vertexShader = shader.vertexShader
        .replace("void main() {", VERTEX)
        .replace("#include <beginnormal_vertex>", "vec3 objectNormal = skinned(normal, 0.0);")
        .replace("#include <begin_vertex>", "vec3 transformed = skinned(position, 1.0);");
      if (!material.isMeshDepthMaterial) {
        shader.fragmentShader = shader.fragmentShader.replace("void main() {", FRAGMENT);
      }
    };
    return material;
  }
}
