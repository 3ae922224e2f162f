// Decides when the next picture may be drawn. Without a GPU the browser draws on the cores that run the
// scene, so there it rests after each picture for as long as that took.

export class Pace {
  #fence = null;
  #startedAt = 0;
  #restUntil = 0;

  constructor(gl) {
    this.gl = gl;
    const name = gl.getParameter(
      gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER,
    );
    this.software = /swiftshader|llvmpipe|software|basic render/i.test(name);
  }

  get ready() {
    const [gl, now] = [this.gl, performance.now()];
    if (this.#fence) {
      if (gl.getSyncParameter(this.#fence, gl.SYNC_STATUS) === gl.UNSIGNALED) return false;
      gl.deleteSync(this.#fence);
      this.#fence = null;
      this.#restUntil = now + Math.min(now - this.#startedAt, 1000);
    }
    return now >= this.#restUntil;
  }

  drawn() {
    if (!this.software) return;
    this.#startedAt = performance.now();
    this.#fence = this.gl.fenceSync(this.gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    this.gl.flush();
  }
}
