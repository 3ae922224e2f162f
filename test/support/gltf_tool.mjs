// Independent readers of glTF. `validate FILE...` prints the Khronos validator's errors and warnings.
// `play FILE SECONDS` prints where three.js draws the vertices and the bones.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import { AnimationMixer, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

async function validate(files) {
  const problems = [];
  for (const file of files) {
    const report = await validator.validateBytes(new Uint8Array(readFileSync(file)), { maxIssues: 0 });
    problems.push(...report.issues.messages.filter((m) => m.severity < 2).map((m) => `${file}: ${m.code}`));
  }
  return [...new Set(problems)];
}

async function play([file, seconds]) {
  const loader = new GLTFLoader().register(() => ({ name: "no textures", loadTexture: async () => null }));
  const { scene, animations } = await loader.parseAsync(new Uint8Array(readFileSync(file)).buffer, "");
  if (seconds !== undefined) {
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(animations[0]).play();
    mixer.setTime(Number(seconds));
  }
  scene.updateMatrixWorld(true);
  const drawn = { vertices: [], bones: {} };
  scene.traverse((node) => {
    if (node.isBone) drawn.bones[node.name] = node.getWorldPosition(new Vector3()).toArray();
    for (let i = 0; node.isMesh && i < node.geometry.attributes.position.count; i++) {
      drawn.vertices.push(node.localToWorld(node.getVertexPosition(i, new Vector3())).toArray());
    }
  });
  return drawn;
}

const [command, ...rest] = process.argv.slice(2);
console.log(JSON.stringify(await { validate, play }[command](rest)));
