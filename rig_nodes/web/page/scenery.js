// The markers of all topics, each riding on its tf frame.

import * as THREE from "three";
import { readMeshFile } from "./mesh_files.js";
import { MESH_FILE, SHAPES } from "./shapes.js";
import { matrixOf } from "./stage.js";

const LARGEST_SHADOW_CASTER = 4; // m; a room's walls and ceiling would put all of it in the dark

const looksOf = ({ shape, scale, color, text, mesh, ownMaterials }) =>
  JSON.stringify([shape, scale, color, text, mesh, ownMaterials]);

function castShadows(shape) {
  const size = new THREE.Box3().setFromObject(shape).getSize(new THREE.Vector3()).length();
  shape.traverse((part) => {
    part.receiveShadow = true;
    part.castShadow = size < LARGEST_SHADOW_CASTER && !part.isLineSegments2 && !part.material?.transparent;
  });
}

export class Scenery {
  topics = new Map(); // a group of markers for each
  markers = new Map(); // a holder for each; its userData is the marker, with its topic, ns and id
  #frames = new Map(["world", ""].map((name) => [name, new THREE.Matrix4()]));
  #models = new Map();

  constructor(stage, onTopic) {
    Object.assign(this, { stage, onTopic });
  }

  setMarker(marker, topic, ns, id) {
    const key = JSON.stringify([topic, ns, id]);
    let holder = this.markers.get(key);
    if (!marker) {
      this.markers.delete(key);
      return holder && this.stage.discard(holder);
    }
    if (!holder) {
      holder = Object.assign(new THREE.Group(), { matrixAutoUpdate: false });
      this.markers.set(key, holder);
      this.#groupOf(topic).add(holder);
    }
    const old = holder.userData;
    holder.userData = { ...marker, topic, ns, id };
    if (marker.points.length || old.points?.length || looksOf(old) !== looksOf(marker)) this.#build(holder);
    this.#place(holder);
  }

  setFrame(frame, name) {
    if (frame) this.#frames.set(name, matrixOf(frame.pose));
    else this.#frames.delete(name);
    for (const holder of this.markers.values()) if (holder.userData.frame === name) this.#place(holder);
  }

  async setMeshFile(file, address) {
    if (!file) return this.#models.delete(address);
    this.#models.set(address, await readMeshFile(file));
    for (const holder of this.markers.values()) {
      if (holder.userData.shape === MESH_FILE && holder.userData.mesh === address) this.#build(holder);
    }
    this.stage.stale = true;
  }

  clickable() {
    return [...this.markers.values()].filter(
      (each) => each.userData.clickable && each.visible && each.parent.visible,
    );
  }

  #groupOf(topic) {
    if (!this.topics.has(topic)) {
      const group = new THREE.Group();
      this.topics.set(topic, group);
      this.stage.scene.add(group);
      this.onTopic(topic, group);
    }
    return this.topics.get(topic);
  }

  #build(holder) {
    const marker = holder.userData;
    const shape = SHAPES[marker.shape](marker, this.#models.get(marker.mesh));
    castShadows(shape);
    for (const old of [...holder.children]) this.stage.discard(old);
    holder.add(shape);
  }

  #place(holder) {
    const frame = this.#frames.get(holder.userData.frame);
    holder.visible = Boolean(frame);
    if (frame) holder.matrix.multiplyMatrices(frame, matrixOf(holder.userData.pose));
  }
}
