// Runs in an isolated world of each frame: it shares the DOM with the page, but none of its JavaScript.
(channel) => {
  // Where scripts are off or sandboxed, no callback of ours runs either, and a timer would never fire.
  let scripted = false;
  addEventListener(`${channel}-probe`, () => (scripted = true));
  dispatchEvent(new Event(`${channel}-probe`));
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  const frame = () => Promise.race([new Promise(requestAnimationFrame), sleep(2000)]);
  const idle = () => Promise.race([scheduler.postTask(() => {}, { priority: "background" }), sleep(500)]);
  const root = () => document.scrollingElement ?? document.documentElement;
  let undo = []; // what puts back the styles of the latest resizing
  const force = (element, styles) => {
    for (const [name, value] of Object.entries(styles)) {
      const before = [name, element.style.getPropertyValue(name), element.style.getPropertyPriority(name)];
      undo.push(() => element.style.setProperty(...before));
      element.style.setProperty(name, value, "important");
    }
  };
  const restore = () => undo.splice(0).reverse().forEach((step) => step());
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
  const CAROUSEL = "[aria-roledescription], [class*=carousel i], [class*=slide i]";
  const droppedSlides = new Set();
  new MutationObserver((records) => {
    changes++;
    for (const { target, removedNodes, oldValue } of droppedSlides.size < 100 ? records : []) {
      if (!(removedNodes.length || oldValue) || !(target.closest ? target : target.parentElement)?.closest(CAROUSEL)) continue;
      const text = oldValue ?? Array.from(removedNodes, (node) => node.nodeType === Node.COMMENT_NODE ? "" : node.textContent).join("");
      if (text.trim()) droppedSlides.add(text.slice(0, 2000));
    }
    for (const { removedNodes, oldValue } of dropped && dropped.size < 2000 ? records : []) {
      for (const node of removedNodes) dropped.add(node.textContent.trim());
      if (oldValue) dropped.add(oldValue.trim());
    }
  }).observe(document, { subtree: true, childList: true, characterDataOldValue: true, attributes: true });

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

  const isWithin = (inner, outer) => !!inner && (inner === outer || isWithin(parentOf(inner), outer));
  const hasOwnText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());

  // The words and pictures outside an element that lie in its area.
  function overlapping(element) {
    const own = element.getBoundingClientRect();
    return [...elements()].filter((other) => {
      if (!other.matches("img, svg, canvas, video, iframe, input") && !hasOwnText(other)) return false;
      const { left, right, top, bottom } = other.getBoundingClientRect();
      const across = Math.min(right, own.right) - Math.max(left, own.left);
      const down = Math.min(bottom, own.bottom) - Math.max(top, own.top);
      if (across <= 2 || down <= 2 || isWithin(other, element) || isWithin(element, other)) return false;
      return other.checkVisibility({ visibilityProperty: true, opacityProperty: true });
    });
  }

  // Takes a change of size back if the element came to lie over anything else.
  function resizeSafely(element, resize) {
    const before = new Set(overlapping(element));
    undo = [];
    resize();
    if (overlapping(element).every((other) => before.has(other))) return true;
    restore();
    return false;
  }

  // Whether a scroller draws only what is in view. Its rows cannot be shown by making it taller.
  async function isVirtual(scroller) {
    const inner = [scroller, ...elements(scroller), ...(scroller.shadowRoot ? elements(scroller.shadowRoot) : [])];
    const texts = inner.filter(hasOwnText).map((element) => [element, element.textContent]);
    if (!texts.length) return !scroller.querySelector("img, svg, iframe, video, slot");
    const top = scroller.scrollTop;
    scroller.scrollTo({ top: scroller.scrollHeight, behavior: "instant" });
    await frame();
    await idle();
    await sleep(Math.min(Math.max(askHook(0).reactionIn + 5, 0), 350));
    await frame();
    const gone = texts.filter(([element, text]) => !element.isConnected || element.textContent !== text);
    scroller.scrollTo({ top, behavior: "instant" });
    return gone.length >= Math.min(5, texts.length / 2);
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
  const virtual = new Map();
  let found;

  return {
    askHook,
    parentOf,

    async status(horizon, patience) {
      const asked = performance.now();
      if (scripted) await idle();
      const finished = finishAnimations(patience);
      const { dueIn, persists } = askHook(horizon);
      // Work that fell due while we waited may not have run yet.
      const pending = dueIn > asked - performance.now() - 5 ? Math.max(dueIn, 1) : 0;
      return { ready: document.readyState, changes, pending, finished, persists };
    },

    holdTimers: (isHeld) => void askHook(isHeld ? "hold" : "release"),

    droppedSlides: () => [...droppedSlides],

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
      for (const scroller of found.scrollers) {
        if (!virtual.has(scroller)) virtual.set(scroller, await isVirtual(scroller));
      }
      if (!dropped && [...virtual.values()].includes(true)) await sleep(100); // its first rows come back
      dropped ??= new Set();
      let moved = false, finished = true;
      for (const scroller of [...found.scrollers, root()]) {
        if (virtual.get(scroller)) continue;
        const height = Math.min(scroller.scrollHeight, limit);
        if (height <= (swept.get(scroller) ?? scroller.clientHeight) + 4) continue;
        finished &&= await sweep(scroller, swept.has(scroller) ? scroller.scrollTop : 0, limit, budget);
        swept.set(scroller, height);
        moved = true;
      }
      return { moved, finished };
    },

    // Returns how many could be expanded. The others are pictured one position at a time.
    expand(limit) {
      return found.scrollers.reverse().filter((scroller) => {
        if (virtual.get(scroller)) return false;
        scroller.scrollTo({ top: 0, behavior: "instant" });
        const height = Math.min(scroller.scrollHeight + scroller.offsetHeight - scroller.clientHeight, limit);
        return resizeSafely(scroller, () => grow(scroller, height));
      }).length;
    },

    // Gives a virtual list more room, along with the boxes that fit closely around it.
    enlarge(scroller, height) {
      const more = height - scroller.offsetHeight, boxes = [];
      for (let box = scroller; box && box !== document.body; box = parentOf(box)) {
        if (box.offsetHeight > scroller.offsetHeight + 150) break;
        boxes.push([box, box.offsetHeight + more]);
      }
      return resizeSafely(scroller, () => {
        for (const [box, size] of boxes) {
          force(box, { height: `${size}px`, "min-height": `${size}px`, "max-height": "none", "box-sizing": "border-box" });
        }
      });
    },

    shrink: restore,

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
      return resizeSafely(owner, () => grow(owner, height + owner.offsetHeight - owner.clientHeight));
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
  };
}
