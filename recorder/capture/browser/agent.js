// Runs in an isolated world of node frame: it shares the DOM with the page, but none of its JavaScript.
(channel) => {
  // Where scripts are off or sandboxed, no callback of ours runs either, and a timer would never fire.
  let scripted = false;
  addEventListener(`${channel}-probe`, () => (scripted = true));
  dispatchEvent(new Event(`${channel}-probe`));
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  const frame = () => Promise.race([new Promise(requestAnimationFrame), sleep(2000)]);
  const idle = () => Promise.race([scheduler.postTask(() => {}, { priority: "background" }), sleep(500)]);
  const root = () => document.scrollingElement ?? document.documentElement;
  const force = (element, styles) => {
    for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value, "important");
  };
  const parentOf = (element) => element.assignedSlot ?? element.parentElement ?? element.getRootNode().host;

  function* elements(scope = document) {
    for (const element of scope.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* elements(element.shadowRoot);
    }
  }

  function askHook(question) {
    let answer = { dueIn: -1e9, reactionIn: -1e9, watchesScroll: false, persists: false, hasWorkDue: false };
    const hear = (event) => (answer = event.detail);
    addEventListener(`${channel}-answer`, hear);
    dispatchEvent(new CustomEvent(channel, { detail: question }));
    removeEventListener(`${channel}-answer`, hear);
    return answer;
  }

  let changes = 0;
  let dropped = null; // texts taken out of the page while scrolling
  new MutationObserver((records) => {
    changes++;
    for (const { removedNodes } of dropped && dropped.size < 2000 ? records : []) {
      for (const node of removedNodes) if (node.nodeType === 1) dropped.add(node.textContent.trim());
    }
  }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });

  // A fade or a slide that is about to end is taken to its end, not waited for.
  function finishAnimations(patience) {
    let finished = 0;
    for (const animation of document.getAnimations()) {
      const left = animation.effect?.getComputedTiming().endTime - animation.currentTime;
      if (animation.playState === "running" && animation.playbackRate > 0 && left <= patience) {
        animation.finish();
        finished++;
      }
    }
    return finished;
  }

  function isLarge(element) {
    return element.clientWidth >= 0.4 * innerWidth && element.clientHeight >= 0.4 * innerHeight;
  }

  function survey() {
    const found = { scrollers: [], skipped: [], lazy: false };
    for (const element of elements()) {
      const style = getComputedStyle(element);
      if (style.contentVisibility === "auto") found.skipped.push(element);
      found.lazy ||= element.loading === "lazy" && !element.complete;
      if (!/auto|scroll/.test(style.overflowY) || element === root() || !isLarge(element)) continue;
      const inDialog = element.closest("dialog, [role=dialog], [role=alertdialog], textarea, select");
      const overflows = element.scrollHeight > element.clientHeight + 4;
      if (overflows && !inDialog && element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) {
        found.scrollers.push(element);
      }
    }
    return found;
  }

  // Makes an element as tall as its content, and lets everything around it grow to match.
  function grow(element, height) {
    const chain = [];
    for (let box = element; box; box = parentOf(box)) {
      const { position, height: before, overflowY } = getComputedStyle(box);
      chain.push({ box, position, before, overflowY });
    }
    // Children sized by the scroller's old height keep that size.
    for (const [child, size] of [...element.children].map((child) => [child, child.offsetHeight])) {
      if (Math.abs(size - element.clientHeight) < 2) force(child, { height: `${size}px`, "flex-shrink": "0" });
    }
    force(element, { height: `${height}px`, "min-height": `${height}px`, "box-sizing": "border-box" });
    for (const { box, position, before, overflowY } of chain) {
      force(box, { "max-height": "none", contain: "none" });
      if (box !== element) force(box, { height: "auto", "min-height": before });
      if (overflowY !== "visible" && box.localName !== "iframe") force(box, { overflow: "visible" });
      if (position === "fixed") force(box, { position: "absolute" });
      if (position === "fixed" || position === "absolute") force(box, { bottom: "auto" });
    }
  }

  async function sweep(scroller, from, limit, budget) {
    const started = performance.now();
    const step = Math.max(0.9 * (scroller === root() ? innerHeight : scroller.clientHeight), 100);
    const end = Math.min(scroller.scrollHeight, limit);
    for (let top = from + step; top - step < end - step / 0.9; top += step) {
      if (performance.now() - started > budget) return false;
      scroller.scrollTo({ top, behavior: "instant" });
      await frame();
      await idle(); // observers are told in a task after the frame
      const { reactionIn } = askHook(0); // a handler that waits for the scrolling to pause
      if (reactionIn > 0 && reactionIn < 350) await sleep(reactionIn + 5);
    }
    return true;
  }

  const swept = new Map();
  let found;

  return {
    async status(horizon, patience) {
      const asked = performance.now();
      if (scripted) await idle();
      const finished = finishAnimations(patience);
      const { dueIn, persists } = askHook(horizon);
      // Work that fell due while we waited may not have run yet.
      const pending = dueIn > asked - performance.now() - 5 ? Math.max(dueIn, 1) : 0;
      return { ready: document.readyState, changes, pending, finished, persists };
    },

    // Whether any script is due to run, and a count that any change to the DOM raises.
    activity() {
      const isRunning = (animation) => animation.playState === "running";
      const hasWorkDue = askHook(0).hasWorkDue || document.getAnimations().some(isRunning);
      return { scripted, hasWorkDue, changes };
    },

    async firstPaint() {
      if (!scripted || performance.getEntriesByType("paint").length) return;
      await frame();
      await frame();
    },

    shows(selector, text) {
      const squeezed = (words) => words.replace(/\s+/g, " ").trim().toLowerCase();
      const scopes = [document, ...[...elements()].map((element) => element.shadowRoot).filter(Boolean)];
      const visible = (scope, query) => [...scope.querySelectorAll(query)].filter((node) => node.checkVisibility());
      const words = (scope) => (scope === document ? [document.body] : visible(scope, "*")).map((node) => node?.innerText);
      return {
        selector: !selector || scopes.some((scope) => visible(scope, selector).length),
        text: !text || scopes.some((scope) => squeezed(words(scope).join(" ")).includes(squeezed(text))),
      };
    },

    // Says what stands between the first screen and the whole page.
    prepare() {
      found = survey();
      for (const element of found.skipped) force(element, { "content-visibility": "visible" });
      const tall = root() && root().scrollHeight > innerHeight + 4;
      const reacts = found.lazy || askHook(0).watchesScroll;
      const scroll = scripted && (found.scrollers.length > 0 || (tall && reacts));
      return { unskipped: found.skipped.length, scrollers: found.scrollers.length, scroll: !!scroll };
    },

    // Scrolls over whatever has not been scrolled over yet.
    async scroll(limit, budget) {
      askHook("reveal");
      dropped ??= new Set();
      let moved = false, finished = true;
      for (const scroller of [...found.scrollers, root()]) {
        const height = Math.min(scroller.scrollHeight, limit);
        if (height <= (swept.get(scroller) ?? scroller.clientHeight) + 4) continue;
        finished &&= await sweep(scroller, swept.has(scroller) ? scroller.scrollTop : 0, limit, budget);
        swept.set(scroller, height);
        moved = true;
      }
      return { moved, finished };
    },

    expand(limit) {
      for (const scroller of found.scrollers.reverse()) {
        scroller.scrollTo({ top: 0, behavior: "instant" });
        grow(scroller, Math.min(scroller.scrollHeight + scroller.offsetHeight - scroller.clientHeight, limit));
      }
    },

    async toTop() {
      const moved = scrollX || scrollY;
      if (moved) scrollTo({ top: 0, left: 0, behavior: "instant" });
      if (moved && scripted) await frame();
      return !!moved;
    },

    // How many passages a list that draws only its visible rows has thrown away.
    countDropped() {
      const text = document.documentElement.textContent;
      return [...(dropped ?? [])].filter((words) => /\p{L}{3}/u.test(words) && !text.includes(words)).length;
    },

    // For a frame that is large in its parent: how tall it would have to be to show everything.
    overflow: () => (root() && root().scrollHeight > innerHeight + 4 ? root().scrollHeight : 0),

    growFrame(owner, height) {
      if (!isLarge(owner) || owner.closest("dialog, [role=dialog], [role=alertdialog]")) return false;
      grow(owner, height + owner.offsetHeight - owner.clientHeight);
      return true;
    },

    scrollTo(top) {
      scrollTo({ top, behavior: "instant" });
      return scrollY;
    },

    origin: () => globalThis.origin,

    // A page that reads from the right overflows to the left, where its coordinates are negative.
    overhang() {
      const { direction, writingMode } = getComputedStyle(document.body ?? root());
      return direction === "rtl" || writingMode === "vertical-rl" ? root().scrollWidth - root().clientWidth : 0;
    },

    viewportHeight: () => innerHeight,

    advances(fonts) {
      const pen = new OffscreenCanvas(1, 1).getContext("2d");
      return fonts.map(([font, characters]) => {
        pen.font = font;
        const advance = (character) => Math.round(pen.measureText(character).width * 100) / 100;
        return Object.fromEntries([..." " + characters].map((character) => [character, advance(character)]));
      });
    },

    openSections() {
      const all = [...elements()];
      const closed = all.filter((element) => element.matches("details:not([open])"));
      for (const details of closed) {
        details.removeAttribute("name"); // or opening one closes its siblings
        details.open = true;
      }
      const chrome = "nav, [role=navigation], [role=banner], body > header, [role=dialog], dialog";
      const toggle = "[aria-expanded=false]:not([aria-haspopup], [role=combobox], [role=tab], a[href]:not([href^='#']))";
      const toggles = all.filter((node) => node.matches(toggle) && !node.closest(chrome) && node.checkVisibility());
      const submits = (button) => button.form && button.type === "submit";
      let clicked = 0;
      for (const button of toggles) {
        // An earlier click may have expanded this one too.
        if (submits(button) || button.ariaExpanded !== "false") continue;
        button.click();
        clicked++;
      }
      return closed.length + clicked;
    },
  };
}
