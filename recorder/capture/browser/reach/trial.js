// Runs in the page's own world, in a frame whose controls are about to be tried. The page cannot get at what
// it returns. Requests are guarded outside the browser; this stops what never becomes a request.
() => {
  "use strict";
  const LONGEST_TIMER = 2600;
  const SHORTEST_HELD = 1400; // as in hook.js
  const PROMISE_TURNS = 50;
  let stopped = [];

  addEventListener("submit", (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
    stopped.push("form");
  }, true);
  window.navigation?.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument && event.downloadRequest === null) return;
    event.preventDefault();
    stopped.push("navigation");
  });
  window.open = () => (stopped.push("window"), null);
  WebSocket.prototype.send = () => void stopped.push("socket");

  // Timers are told apart by their code and delay. One that was waited for in vain is not waited for again.
  const idleTimers = new Set();
  let timers = new Map(), watchedSince = Infinity;
  const { setTimeout: set, clearTimeout: clear } = window;
  window.setTimeout = (callback, wait, ...rest) => {
    const id = set(callback, wait, ...rest);
    const kind = `${Math.clz32(wait)} ${callback}`;
    const repeats = timers.get(kind)?.due < performance.now();
    if (wait <= LONGEST_TIMER && !idleTimers.has(kind) && !repeats) {
      timers.set(kind, { id, wait, due: performance.now() + Number(wait) });
    }
    return id;
  };
  window.clearTimeout = (id) => {
    for (const [kind, timer] of timers) if (timer.id === id) timers.delete(kind);
    clear(id);
  };

  let changes = 0, frames = 0, lastFrame = 0, roots = [];
  const observer = new MutationObserver(() => changes++);
  function* scopes(scope) {
    yield scope;
    for (const element of scope.querySelectorAll("*")) if (element.shadowRoot) yield* scopes(element.shadowRoot);
  }
  function begin(element) {
    roots = [...new Set([...scopes(document), element.getRootNode()])];
    for (const root of roots) observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
    timers = new Map();
    watchedSince = Infinity;
    frames = 0;
    cancelAnimationFrame(lastFrame);
    const count = () => ++frames < 2 && (lastFrame = requestAnimationFrame(count));
    lastFrame = requestAnimationFrame(count);
  }
  const shownText = () => roots.map((root) => (root === document ? document.body?.innerText : root.textContent)).join();
  // Words that are transparent, or in a box that is shut, are in the text already. Showing them is progress too.
  const isVeiled = (element) =>
    !element.checkVisibility({ opacityProperty: true }) || (element.clientHeight <= 1 && element.scrollHeight > 1);
  const veils = () => roots.flatMap((root) => [...root.querySelectorAll("*")])
    .filter((element) => element.firstChild && isVeiled(element))
    .map((element) => element.textContent.trim().length).filter(Boolean).join();
  function digest() {
    let hash = 0;
    const text = shownText() + veils();
    for (let index = 0; index < text.length; index++) hash = (hash * 31 + text.charCodeAt(index)) | 0;
    return hash;
  }

  const scrolling = (element) => (element === document.documentElement ? document.scrollingElement ?? element : element);
  const undo = []; // for each slide that is being shown, the innermost first
  function force(element, styles) {
    for (const [name, value] of Object.entries(styles)) {
      const before = [name, element.style.getPropertyValue(name), element.style.getPropertyPriority(name)];
      undo[0].unshift(() => element.style.setProperty(...before));
      element.style.setProperty(name, value, "important");
    }
  }

  // Some widgets act when the button goes down, so the whole sequence of a click is sent.
  function click(control, { x, y, width, height }) {
    const init = {
      bubbles: true, cancelable: true, composed: true, view: window, detail: 1,
      clientX: x + width / 2, clientY: y + height / 2, pointerType: "mouse", isPrimary: true,
    };
    control.dispatchEvent(new PointerEvent("pointerdown", init));
    control.dispatchEvent(new MouseEvent("mousedown", init));
    control.dispatchEvent(new PointerEvent("pointerup", init));
    control.dispatchEvent(new MouseEvent("mouseup", init));
    control.dispatchEvent(new PointerEvent("click", init));
  }

  return {
    all: (selector) => [...scopes(document)].flatMap((root) => [...root.querySelectorAll(selector)]),

    // Returns the numbers of the controls that an earlier one of them had opened already.
    async press(...controls) {
      begin(controls[0]);
      controls[0].scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const places = controls.map((control) => control.getBoundingClientRect()), passedOver = [];
      for (const [number, control] of controls.entries()) {
        if (controls.length > 1 && control.ariaExpanded === "true") passedOver.push(number);
        else if (control.localName === "details") control.open = true;
        else click(control, places[number]);
        // A widget that acts at once counts on its promises settling before the next click. One that puts off
        // its drawing is left to draw all the changes together, which is many times quicker.
        if (!observer.takeRecords().length) continue;
        changes++;
        for (let turn = 0; turn < PROMISE_TURNS; turn++) await null;
      }
      return passedOver;
    },

    scroll(scroller, across, top, left) {
      begin(scroller);
      // A page that reads from the right scrolls to negative places.
      const sign = getComputedStyle(across).direction === "rtl" ? -1 : 1;
      scrolling(scroller).scrollTo({ top, behavior: "instant" });
      scrolling(across).scrollTo({ left: sign * left, behavior: "instant" });
    },

    wheel(frame, deltaY) {
      begin(frame);
      const { x, y, width, height } = frame.getBoundingClientRect();
      const init = { bubbles: true, cancelable: true, composed: true, view: window, deltaY };
      (frame.firstElementChild ?? frame).dispatchEvent(
        new WheelEvent("wheel", { ...init, wheelDeltaY: -deltaY, clientX: x + width / 2, clientY: y + height / 2 }));
    },

    measure(element) {
      const { scrollTop, scrollLeft, clientHeight, clientWidth, scrollHeight, scrollWidth } = scrolling(element);
      return [scrollTop, scrollLeft, clientHeight, clientWidth, scrollHeight, scrollWidth];
    },

    status(areHeld) {
      for (const animation of roots.flatMap((root) => root.getAnimations())) {
        const left = animation.effect?.getComputedTiming().endTime - animation.currentTime;
        if (animation.playState === "running" && animation.playbackRate > 0 && left <= LONGEST_TIMER) {
          animation.finish();
          changes++;
        }
      }
      const running = [...timers.values()].filter((timer) => !(areHeld && timer.wait >= SHORTEST_HELD));
      const lastDue = Math.max(-1e9, ...running.map((timer) => timer.due));
      return { changes, frames, timerIn: lastDue - performance.now() };
    },

    text: shownText,

    digest() {
      watchedSince = Math.min(watchedSince, performance.now());
      return digest();
    },

    // One that ran before the trial's first digest may have shown something unnoticed.
    ignoreTimers() {
      for (const [kind, timer] of timers) if (timer.due > watchedSince) idleTimers.add(kind);
    },

    takeStopped: () => stopped.splice(0),

    // Brings a slide into its carousel's window. Nothing outside that window moves.
    showSlide(slide, frame, ...others) {
      undo.unshift([]);
      const still = { transition: "none", animation: "none" };
      const shown = others.find((other) => other.checkVisibility());
      if (!slide.checkVisibility()) force(slide, { display: shown ? getComputedStyle(shown).display : "block" });
      force(slide, { ...still, visibility: "visible", opacity: "1" });
      const place = slide.getBoundingClientRect(), window = frame.getBoundingClientRect();
      const shift = (from, to, start, end) => (from < start - 1 || to > end + 1 ? start - from : 0);
      const x = shift(place.left, place.right, window.left, window.right);
      const y = shift(place.top, place.bottom, window.top, window.bottom);
      const isTrack = getComputedStyle(frame).overflow !== "visible";
      for (const other of others) force(other, { ...still, opacity: "0" });
      if (isTrack) force(slide, { translate: `${x}px ${y}px` });
      else for (const other of others) force(other, { display: "none" });
    },

    restore() {
      for (const step of undo.shift()) step();
    },
  };
}
