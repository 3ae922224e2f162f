// The buttons that call services, and the notices that answer them, for the page and the headset alike.

import { byId, element } from "./dom.js";

const CALIBRATE = "Calibrate";
const NOTICE_MS = 4000;

export class Actions {
  buttons = []; // {label, ready, press}
  notice = "";
  countdown = 0; // seconds
  #noticeTimer = null;
  #countdownTimer = null;

  constructor(link) {
    this.link = link;
    link.on("buttons", (offer) => this.#offer(offer?.buttons ?? []));
    link.on("notice", (notice) => notice && this.tell(notice.text, notice.ok));
    link.on(
      "seat",
      (seat) => seat?.refused && this.tell("Another browser is driving; you are watching.", false),
    );
  }

  tell(text, ok = true) {
    this.notice = text;
    Object.assign(byId("notice"), { textContent: text, hidden: false, className: ok ? "good" : "bad" });
    clearTimeout(this.#noticeTimer);
    this.#noticeTimer = setTimeout(() => {
      this.notice = "";
      byId("notice").hidden = true;
    }, NOTICE_MS);
  }

  #offer(buttons) {
    this.buttons = buttons.map(({ label, ready }) => ({
      label,
      ready,
      press: () =>
        label === CALIBRATE ? this.#calibrateIn(this.countdown) : this.link.send("button", { label }),
    }));
    const shown = this.buttons.map(({ label, ready, press }) =>
      element(
        "button",
        { disabled: !ready, onclick: press, title: ready ? "" : "No node offers this now" },
        label,
      ),
    );
    byId("buttons").replaceChildren(...shown);
  }

  #calibrateIn(seconds) {
    clearTimeout(this.#countdownTimer);
    this.tell(`Stand in a T-pose, palms down, and look ahead: ${seconds || "hold it"}`);
    if (seconds > 0) this.#countdownTimer = setTimeout(() => this.#calibrateIn(seconds - 1), 1000);
    else this.link.send("button", { label: CALIBRATE });
  }
}
