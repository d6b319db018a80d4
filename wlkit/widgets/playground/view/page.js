// The view with no kernel: as a page of its own, in a lesson's page, or in a reopened notebook.

import { fromAddress } from "./address.js";
import { BrowserSource } from "./browser.js";
import { View } from "./view.js";

/** `recorded` is the kernel's run, if there is one. It is shown until the user changes something. */
function open(parent, { recipe, recorded }, onReply = () => {}) {
  const view = new View(parent, (command) => source.send(command));
  const source = new BrowserSource(recipe, (reply) => {
    view.receive(reply);
    onReply(reply);
  });
  if (recorded) view.receive({ ...recorded, scene: { ...recorded.scene, isInBrowser: true } });
  return { view, source };
}

/** The page's address always holds its whole state. */
function asPage(parent, given) {
  const { view, source } = open(parent, given, ({ progress }) => {
    try {
      if (location.hash !== progress.address) history.replaceState(null, "", progress.address);
    } catch {
      // Safari limits how often an address may change. The next reply tries again.
    }
  });
  view.root.classList.add("page");

  function follow() {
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

/** It takes the static picture's place for as long as that is shown, instead of a live widget. */
function inNotebook(parent, given) {
  let opened = null;
  const still = parent.closest(".wlkit-output");
  const watch = setInterval(() => {
    const isShown = still.isConnected && still.offsetParent !== null;
    if (isShown) opened ??= open(parent, given);
    else if (opened) {
      opened.source.close();
      opened.view.close();
      opened = null;
    }
    still.classList.toggle("wlkit-replaced", isShown);
    if (!still.isConnected) clearInterval(watch);
  }, 2000); // a widget takes a moment to load
}

export const PLACES = { page: asPage, lesson: inLesson, notebook: inNotebook };
