// Clicks and drags on the markers that take them. A drag moves in the plane that faces the camera.

import * as THREE from "three";

const CLICK_PIXELS = 4;
const HOLD_MS = 100; // the node lets go of a drag that falls silent

export class Pointer {
  #ray = new THREE.Raycaster();
  #drag = null;

  constructor(stage, scenery, link) {
    Object.assign(this, { stage, scenery, link });
    const canvas = stage.renderer.domElement;
    addEventListener("pointerdown", (event) => event.target === canvas && this.#press(event), {
      capture: true,
    });
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", () => this.#release(true));
    canvas.addEventListener("pointercancel", () => this.#release(false));
    setInterval(() => this.#drag && this.#send("hold"), HOLD_MS);
  }

  #aim({ clientX, clientY }) {
    const place = new THREE.Vector2((2 * clientX) / innerWidth - 1, 1 - (2 * clientY) / innerHeight);
    this.#ray.setFromCamera(place, this.stage.camera);
  }

  #pick() {
    const [hit] = this.#ray.intersectObjects(this.scenery.clickable());
    let holder = hit?.object;
    while (holder && !holder.userData.clickable) holder = holder.parent;
    return holder && { marker: holder.userData, point: hit.point };
  }

  #press(event) {
    this.#aim(event);
    const hit = event.button === 0 && !this.#drag && this.#pick();
    if (!hit) return;
    event.stopPropagation(); // keeps it from the orbit camera
    event.target.setPointerCapture(event.pointerId);
    const facing = this.stage.camera.getWorldDirection(new THREE.Vector3());
    const plane = new THREE.Plane().setFromNormalAndCoplanarPoint(facing, hit.point);
    this.#drag = { ...hit, plane, from: new THREE.Vector2(event.clientX, event.clientY), moved: false };
    this.#send("down");
  }

  #move(event) {
    this.#aim(event);
    const drag = this.#drag;
    if (!drag) {
      if (!event.buttons) event.target.style.cursor = this.#pick() ? "pointer" : "";
      return;
    }
    drag.moved ||= drag.from.distanceTo({ x: event.clientX, y: event.clientY }) > CLICK_PIXELS;
    if (drag.moved && this.#ray.ray.intersectPlane(drag.plane, drag.point)) this.#send("move");
  }

  #release(mayClick) {
    if (!this.#drag) return;
    this.#send("up");
    if (mayClick && !this.#drag.moved) this.#send("click");
    this.#drag = null;
  }

  #send(event) {
    const { topic, ns, id } = this.#drag.marker;
    this.link.send("pointer", { event, topic, ns, id, point: this.#drag.point.toArray() });
  }
}
