// Joins the parts of the page: each kind of item from the node goes to the part that shows it.

import { Actions } from "./actions.js";
import { Body } from "./body.js";
import { DeskControls } from "./controls.js";
import { byId } from "./dom.js";
import { Headset } from "./headset.js";
import { Link } from "./link.js";
import { Pointer } from "./pointer.js";
import { Scenery } from "./scenery.js";
import { Health, Layers, SkinChoices, Texts } from "./sidebar.js";
import { matrixOf, Stage } from "./stage.js";
import { showStatus } from "./status.js";
import { VrPanels } from "./vr_panels.js";

const STATUS_MS = 250;

export const stage = new Stage(byId("stage"));
export const link = new Link();
export const bodies = new Map();
export const scenery = new Scenery(stage, (topic, group) => layers.addObject(topic, group));
const vibration = { l: 0, r: 0 };
export const headset = new Headset(stage, link, vibration);
export const vrPanels = new VrPanels(stage, headset);
const desk = new DeskControls(link, vibration);
const layers = new Layers(stage);
const actions = new Actions(link);
const texts = new Texts();
const health = new Health();
const skinChoices = new Map();
new Pointer(stage, scenery, link);

let settings = null;
let status = "";
let lastFrameAt = 0;
const ownBody = () => bodies.get(settings?.bodies[0]);

function configure(fresh) {
  if (!fresh || JSON.stringify(fresh) === JSON.stringify(settings)) return; // a reconnect keeps the user's view
  if (settings) return location.reload(); // another scene has taken the port
  settings = fresh;
  stage.scene.background.set(settings.background);
  stage.toSun.fromArray(settings.sun);
  stage.aim(settings.cameraPosition, settings.cameraTarget);
  layers.add("Follow", settings.follow, (on) => (stage.following = on));
  layers.addObject("Floor", stage.floor, settings.floor);
  const several = settings.bodies.length > 1;
  for (const namespace of settings.bodies) {
    const body = new Body(stage);
    bodies.set(namespace, body);
    skinChoices.set(namespace, new SkinChoices(link, namespace, several && namespace));
    layers.addObject(several ? namespace : "Avatar", body.figure);
  }
  layers.add("Trackers", true, (on) => bodies.forEach((body) => (body.trackers.visible = on)));
  texts.setLabels(settings.texts);
  actions.countdown = settings.countdown;
  headset.mayDrive = settings.drive;
  desk.enabled = settings.joy;
  byId("keys").hidden = !settings.joy;
}

/** Handle a kind of item that changes the picture. */
function draws(kind, handler) {
  link.on(kind, (...item) => {
    handler(...item);
    stage.stale = true;
  });
}

draws("settings", configure);
draws("body", (mesh, namespace) => {
  bodies.get(namespace)?.setMesh(mesh);
  skinChoices.get(namespace)?.setBones(mesh?.names ?? []);
});
draws("skin", (skin, namespace) => {
  if (!bodies.has(namespace)) return;
  bodies.get(namespace).skinning.dualQuaternion.value = skin?.method === "dual_quaternion";
  skinChoices.get(namespace).setSettings(skin);
});
draws("pose", (pose, namespace) => bodies.get(namespace)?.setPose(pose));
draws("weights", (weights, namespace) => bodies.get(namespace)?.setWeights(weights));
draws("tracker", (tracker, namespace, role) => bodies.get(namespace)?.setTracker(tracker, role));
draws("marker", (...item) => scenery.setMarker(...item));
draws("mesh", (file, address) => scenery.setMeshFile(file, address).catch(console.warn));
draws("frame", (frame, name) => {
  scenery.setFrame(frame, name);
  if (frame && name === settings.rideFrame) stage.ride.matrix.copy(matrixOf(frame.pose));
});
link.on("text", (message, topic) => texts.setText(message, topic));
link.on("status", (report, name) => health.setStatus(report, name));
link.on("vibration", (pulse, side) => (vibration[side] = pulse?.intensity ?? 0));

function drawInHeadset(frame) {
  headset.update(frame);
  const buttons = [
    ...actions.buttons,
    { label: "Go to origin", ready: true, press: () => headset.goToOrigin() },
  ];
  if (headset.mayDrive && !headset.wantsToDrive) {
    buttons.push({ label: "Drive", ready: true, press: () => (headset.wantsToDrive = true) });
  }
  const text = [status, ...texts.shown.map(([label, words]) => `\n${label}\n${words}`)].join("\n");
  vrPanels.update(frame, text, buttons, link.connected ? actions.notice : status);
  ownBody()?.setWorn(headset.driving);
  stage.draw(headset.eyes);
}

stage.renderer.setAnimationLoop((time, frame) => {
  if (frame) {
    if (headset.session) drawInHeadset(frame);
  } else {
    if (!stage.pace.ready) return;
    stage.follow(ownBody()?.root, Math.max(time - lastFrameAt, 0) / 1000);
    if (stage.stale) {
      vrPanels.hide();
      ownBody()?.setWorn(false);
      stage.draw();
    }
  }
  lastFrameAt = time;
  link.acknowledge();
});

async function offerVr() {
  const supported = await navigator.xr?.isSessionSupported("immersive-vr").catch(() => false);
  Object.assign(byId("enter-vr"), {
    disabled: !supported,
    title: supported ? "" : "This browser finds no headset",
  });
}

byId("enter-vr").onclick = () => {
  if (headset.session) return headset.session.end();
  headset.enter((source) => vrPanels.select(source)).catch((error) => actions.tell(error.message, false));
};
byId("token").onsubmit = (event) => {
  event.preventDefault();
  link.useToken(event.target.elements[0].value);
};
stage.renderer.xr.addEventListener("sessionstart", () => (byId("enter-vr").textContent = "Leave VR"));
stage.renderer.xr.addEventListener("sessionend", () => (byId("enter-vr").textContent = "Enter VR"));
navigator.xr?.addEventListener("devicechange", offerVr);
setInterval(() => (status = showStatus(link, headset, ownBody())), STATUS_MS);
link.start();
offerVr();
