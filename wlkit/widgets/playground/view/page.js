// The view with no kernel: as a page of its own, in a lesson's page, or in a reopened notebook.

import { fromAddress } from "./address.js";
import { BrowserSource } from "./browser.js";
import { View } from "./view.js";

/** `recorded` is the kernel's run, if there is one. It is shown until the user changes something. */
function open(parent, { recipe, recorded, ...options }, onAddress = () => {}) {
  const commands = [];
  function send(command) {
    commands.push(command);
    source.send(command);
    if (!source.runs) onAddress(recordedAddress(source.look));
  }
  const view = new View(parent, send, options);
  const source = new BrowserSource(recipe, (reply) => {
    view.receive(reply);
    onAddress(reply.progress.address);
  });

  /** Its controls are the browser's, since only those can work. */
  function showRecorded(look) {
    const scene = { ...recorded.scene, groups: source.groups(), isInBrowser: true };
    if (scene.shows.some(({ words }) => words === look.show)) scene.show = look.show;
    if ("show" in look) {
      scene.index = scene.epochs.includes(look.epoch) ? scene.epochs.indexOf(look.epoch) : null;
    }
    view.receive({ ...recorded, scene });
  }
  if (recorded) showRecorded({});
  return { view, source, commands, showRecorded };
}

function recordedAddress({ show, epoch }) {
  return `#${new URLSearchParams({ run: "recorded", show, ...(epoch ? { epoch } : {}) })}`;
}

/** The page's address always holds its whole state. Back returns to points that were painted. */
function asPage(parent, given) {
  const explained = Object.values(given.recipe.methods);
  const { view, source, showRecorded } = open(parent, { ...given, explained }, (address) => {
    const losesPaint = location.hash.includes("painted=") && !address.includes("painted=");
    try {
      if (losesPaint) history.pushState(null, "", address);
      else if (location.hash !== address) history.replaceState(null, "", address);
    } catch {
      // Safari limits how often an address may change. The next reply tries again.
    }
  });
  view.root.classList.add("page");

  function follow() {
    const pairs = new URLSearchParams(location.hash.slice(1));
    if (given.recorded && !source.runs && pairs.get("run") === "recorded") {
      return showRecorded({ show: pairs.get("show"), epoch: Number(pairs.get("epoch")) });
    }
    const { state, look, complaints } = fromAddress(location.hash, given.recipe);
    source.start(state, { ...look, isFromAddress: true });
    source.trouble = complaints.join(" ");
    source.goOn();
  }
  addEventListener("hashchange", follow);
  if (location.hash || !given.recorded) follow();
}

/** It starts when the reader has scrolled to it. */
function inLesson(parent, given) {
  const observer = new IntersectionObserver(([{ isIntersecting }]) => {
    if (!isIntersecting) return;
    observer.disconnect();
    open(parent, given).source.send({ action: "go on" });
  });
  observer.observe(parent);
}

/** It takes the static picture's place until a live widget hides that, and takes over its moves. */
function inNotebook(parent, given) {
  let opened = null;
  const still = parent.closest(".wlkit-output");
  const isWanted = () => still.isConnected && getComputedStyle(still).display !== "none";

  function giveWay(event) {
    if (!opened || isWanted()) return;
    if (still.isConnected) for (const command of opened.commands) event?.detail(command);
    opened.source.close();
    opened.view.close();
    opened = null;
    still.classList.remove("wlkit-replaced");
  }
  addEventListener("wlkit-live", giveWay);

  const watch = setInterval(() => {
    giveWay();
    if (!opened && isWanted() && still.offsetParent) {
      opened = open(parent, given);
      opened.source.isInNotebook = true;
      still.classList.add("wlkit-replaced");
    }
    if (still.isConnected) return;
    clearInterval(watch);
    removeEventListener("wlkit-live", giveWay);
  }, 2000); // a widget takes a moment to load
}

export const PLACES = { page: asPage, lesson: inLesson, notebook: inNotebook };
