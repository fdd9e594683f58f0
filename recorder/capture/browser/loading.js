// Finds the signs by which a page tells its reader that its content is still to come.
// It runs beside the agent, in its isolated world of each frame.
({ askHook, parentOf }) => {
  const DECLARED_BUSY = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])";
  const MEASURED = "[role=progressbar][aria-valuenow], progress[value]";
  const REDRAWN = ["progress", "spinner", "loader", "loading"].map((name) => `[class*=${name} i]`).join();
  const SITE_PARTS = "header, nav, footer, [role=banner], [role=navigation], [role=contentinfo]";
  const CONTROLS = "a[href], button, label, option, [role=button], [role=slider]";
  const MEDIA = "img, svg, canvas, video, iframe, embed, object";
  const LOADER_NAME = /(?<!up|down|un|class)(loader|loading)|spinner|skeleton|shimmer|throbber|busy|placeholder/i;
  const LOADING_WORD = "loading|please wait|chargement|veuillez patienter|wird geladen|lädt|bitte warten|cargando"
    + "|caricamento|carregando|a carregar|laddar|indlæser|ladataan|ładowanie|wczytywanie|načítání|betöltés"
    + "|yükleniyor|загрузка|завантаження|φόρτωση|読み込み中|加载中|正在加载|載入中|로딩 중|جار[ٍي]? التحميل|טוען|đang tải|memuat";
  const WORKING_WORD = "running|processing|fetching|connecting|calculating|generating|waiting for";
  const ELLIPSIS = "\\s*(\\.{3}|…)";
  const SAYS_LOADING = new RegExp(
    `^[^\\p{L}]*((${LOADING_WORD})\\.?|((.{0,30}\\s)?(${LOADING_WORD})|${WORKING_WORD}).{0,40}${ELLIPSIS})$`, "iu");
  const TRAILS_OFF = new RegExp(`^[^\\d]{1,40}${ELLIPSIS}$`, "u");
  const LARGEST_SPINNER = 200;
  const STALLED_AFTER = 4000;

  function inside(element, selector) {
    for (let box = element; box; box = parentOf(box)) if (box.matches(selector)) return true;
    return false;
  }
  const isWordless = (element) => !/\p{L}/u.test(element.innerText ?? "");

  function isShown(element) {
    while (element && getComputedStyle(element).display === "contents") element = parentOf(element);
    if (!element?.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
    const area = element.getBoundingClientRect();
    if (area.right + scrollX < 0 || area.bottom + scrollY < 0) return false;
    // An idle indicator is often kept in a box that is collapsed, or has been slid out of one.
    for (let box = element; box && box !== document.body; box = parentOf(box)) {
      const { overflowX, overflowY, position } = getComputedStyle(box);
      const { left, top, right, bottom, width, height } = box.getBoundingClientRect();
      const isOutside = area.left > right || area.right < left || area.top > bottom || area.bottom < top;
      const clips = /hidden|clip/.test(overflowX) && /hidden|clip/.test(overflowY);
      if (clips && (width <= 1 || height <= 1 || isOutside)) return false;
      if (position === "fixed") return top < innerHeight && left < innerWidth;
    }
    return true;
  }

  function hasArea(element) {
    const { width, height } = element.getBoundingClientRect();
    return width > 1 && height > 1;
  }

  // One pass over the document and its open shadow roots.
  function survey() {
    const scopes = [document], named = [], words = [];
    let hasContent = false;
    for (const scope of scopes) {
      const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
      for (let node; (node = walker.nextNode()); ) {
        if (node.nodeType === Node.ELEMENT_NODE) {
          if (node.shadowRoot) scopes.push(node.shadowRoot);
          if (LOADER_NAME.test(namesOf(node))) named.push(node);
          continue;
        }
        if (hasContent && node.length > 400) continue;
        const text = node.data.trim(), element = parentOf(node);
        if (!text || !element) continue;
        if (text.length < 90 && SAYS_LOADING.test(text)) words.push(element);
        else hasContent ||= isContent(text, element);
      }
    }
    const all = (selector) => scopes.flatMap((scope) => [...scope.querySelectorAll(selector)]);
    hasContent ||= all(`${MEDIA}, input, select, textarea`).some(isPictureOrField);
    return { all, named, words, hasContent, animations: scopes.flatMap((scope) => scope.getAnimations()) };
  }

  function namesOf(element) {
    const file = element.localName === "img" ? element.getAttribute("src")?.slice(-40) : "";
    const [classes, id, test] = ["class", "id", "data-testid"].map((name) => element.getAttribute(name) ?? "");
    return `${element.localName} ${classes} ${id} ${test} ${file}`;
  }

  // A title, a menu and a line that trails off are what an application shows before it has its data.
  function isContent(text, element) {
    if (!/[\p{L}\p{N}]/u.test(text) || TRAILS_OFF.test(text) || !isShown(element)) return false;
    if (text.length < 40 && !/\d/.test(text) && inside(element, "h1, h2, h3, button")) return false;
    return !inside(element, SITE_PARTS);
  }

  function isPictureOrField(element) {
    const { width, height } = element.getBoundingClientRect();
    const isLarge = width > LARGEST_SPINNER && height > LARGEST_SPINNER / 2;
    return (isLarge || !element.matches(MEDIA)) && isShown(element) && !inside(element, SITE_PARTS);
  }

  // The word must be all that its line says. "Loading" also heads columns and sections about cargo.
  function saysLoading(element) {
    while (getComputedStyle(element).display === "inline" && element.parentElement) {
      if (element.matches(CONTROLS) || element.innerText?.trim().match(/(\.{3}|…)$/)) break;
      element = element.parentElement;
    }
    const lines = (element.innerText ?? "").split("\n").map((line) => line.trim());
    const line = lines.find((candidate) => SAYS_LOADING.test(candidate));
    if (!line || inside(element, "code, option")) return false;
    return TRAILS_OFF.test(line) || !inside(element, `${CONTROLS}, h1, h2, h3, h4, h5, h6, th, td, dt, dd, li`);
  }

  // What an endless animation looks like: "spinner", "dot", "bar", or nothing that we know.
  function shapeOf({ effect }) {
    const element = effect.target, style = getComputedStyle(element, effect.pseudoElement);
    const box = element.getBoundingClientRect();
    const width = parseFloat(style.width) || box.width, height = parseFloat(style.height) || box.height;
    const frames = effect.getKeyframes();
    const turns = frames.some((frame) => frame.rotate || /rotate|matrix/.test(frame.transform ?? ""));
    const isRound = parseFloat(style.borderTopLeftRadius) >= Math.min(width / 2, 50) - 1;
    if (width >= 3 * height && width >= 60 && height >= 2 && height <= LARGEST_SPINNER) return "bar";
    if (Math.abs(width - height) > 0.2 * width || width < 4 || width > LARGEST_SPINNER) return null;
    if (turns && effect.getComputedTiming().duration <= 3000) {
      const sides = ["Top", "Right", "Bottom", "Left"];
      const borders = sides.map((side) => style[`border${side}Width`] + style[`border${side}Color`]);
      const isOpenRing = isRound && (new Set(borders).size > 1 || /conic/.test(style.backgroundImage));
      const strokes = [element, ...element.querySelectorAll("circle, path")];
      const isArc = strokes.some((part) => getComputedStyle(part).strokeDasharray !== "none");
      if (isOpenRing || isArc) return "spinner";
    }
    return isRound && width <= 30 ? "dot" : null;
  }

  // A bar that stands still is a gauge, and one that starts again times a slide show.
  const bars = new WeakMap();
  function isAdvancing(element) {
    const value = element.localName === "progress" ? element.value : +element.ariaValueNow;
    const end = element.localName === "progress" ? element.max : +(element.ariaValueMax ?? 100);
    const bar = bars.get(element) ?? { value, roseAt: -Infinity, fell: false };
    if (value > bar.value) bar.roseAt = performance.now();
    bars.set(element, { ...bar, value, fell: bar.fell || value < bar.value });
    return value < end && !bar.fell && performance.now() - bar.roseAt < STALLED_AFTER;
  }

  // A script may draw the indicator itself, or count the seconds. A player's "0:42" is not such a count.
  const drawings = new WeakMap();
  function isRedrawn(element) {
    if (element.textContent.length > 60 || /\d:\d\d/.test(element.textContent)) return false;
    const drawing = LOADER_NAME.test(namesOf(element)) ? element.outerHTML : element.textContent;
    const before = drawings.get(element) ?? { drawing, changes: [] };
    const recent = before.changes.filter((time) => performance.now() - time < STALLED_AFTER);
    const changes = drawing === before.drawing ? recent : [...recent, performance.now()];
    drawings.set(element, { drawing, changes });
    return changes.length >= 2;
  }

  // The styles of an element and of the boxes that it generates.
  function stylesOf(element) {
    const generated = ["::before", "::after"].map((part) => getComputedStyle(element, part));
    return [getComputedStyle(element), ...generated.filter((style) => style.content !== "none" && style.display !== "none")];
  }

  // Each sign is [element, kind, whether the page declares it]. The others are known only by their look.
  function* signs({ all, named, words, hasContent, animations }) {
    const endless = animations.filter(({ playState, effect }) =>
      playState === "running" && effect?.target && effect.getComputedTiming().endTime === Infinity);
    const moves = (element) => endless.some(({ effect }) => element.contains(effect.target) && isShown(effect.target));
    for (const element of words) if (saysLoading(element)) yield [element, "a loading message", true];
    for (const element of all(DECLARED_BUSY)) {
      if (element.ariaBusy === "true") yield [element, "a part marked as busy", true];
      // A gauge whose author left out its value stands still.
      else if (hasArea(element) && (element.localName === "progress" || !hasContent || moves(element))) {
        yield [element, "a progress bar", true];
      }
    }
    for (const element of all(MEASURED)) {
      if (isAdvancing(element) || !hasContent) yield [element, "a progress bar", true];
    }
    for (const element of all(REDRAWN)) if (isRedrawn(element)) yield [element, "a progress indicator", false];
    for (const element of all("[aria-label], img[alt]")) {
      const label = element.ariaLabel ?? element.alt;
      if (!SAYS_LOADING.test(label) || element.matches(MEASURED) || !hasArea(element)) continue;
      const isIndicator = TRAILS_OFF.test(label) || moves(element);
      if (isIndicator && isWordless(element) && !element.matches(CONTROLS)) yield [element, "a spinner", false];
    }
    for (const element of named) {
      if (!hasArea(element) || !isShown(element)) continue;
      const names = namesOf(element), styles = stylesOf(element);
      if (styles.some(({ cursor }) => /^(wait|progress)$/.test(cursor))) yield [element, "a part marked as busy", true];
      if (!isWordless(element)) continue;
      const images = [element.getAttribute("src"), ...styles.map((style) => style.backgroundImage + style.maskImage)];
      const isFilm = /[./](gif|svg)/i.test(images.join()) && !/placeholder/i.test(names);
      if (moves(element) || element.querySelector("animate, animateTransform")) {
        yield [element, /skeleton|shimmer|placeholder/i.test(names) ? "a skeleton" : "a spinner", true];
      } else if (isFilm && !element.getAttribute("alt")) yield [element, "a spinner", false];
      else if (/skeleton/i.test(names) && !element.matches(MEDIA) && !element.querySelector(MEDIA)) {
        yield [element, "a skeleton", false];
      }
    }
    const shapes = { spinner: [], dot: [], bar: [] };
    for (const animation of endless) {
      const element = animation.effect.target;
      if (!isShown(element) || inside(element, `${SITE_PARTS}, a[href]`)) continue;
      if (!hasContent && isWordless(element)) yield [element, "a spinner", false];
      if (animation.effect.pseudoElement || (isWordless(element) && !element.matches("img"))) {
        shapes[shapeOf(animation)]?.push(element);
      }
    }
    const inGroups = (elements, least) => elements.filter((element) =>
      elements.filter((other) => other.parentNode === element.parentNode).length >= least);
    for (const element of [...shapes.spinner, ...inGroups(shapes.dot.slice(0, 50), 3)]) yield [element, "a spinner", false];
    for (const element of inGroups(shapes.bar.slice(0, 50), 2)) yield [element, "a skeleton", false];
  }

  // A small frame from another site is an advertisement or a widget.
  function isPartOfPage() {
    if (window === top) return true;
    if (frameElement) return innerWidth > 1 && innerHeight > 1;
    return innerWidth * innerHeight >= 0.12 * screen.width * screen.height;
  }

  return {
    // Returns whether the page shows anything whose movement would be a sign.
    watchProgress() {
      const measured = document.querySelectorAll(MEASURED), redrawn = document.querySelectorAll(REDRAWN);
      measured.forEach(isAdvancing);
      redrawn.forEach(isRedrawn);
      return [...measured, ...redrawn].some(isShown);
    },

    // `unseenToo` includes the signs below the screen that scrolling has yet to set off.
    loadingSigns(unseenToo) {
      if (!document.body || !isPartOfPage()) return null;
      const { hasWorkDue, nextTimerIn = null, awaitsScrolling = false } = askHook(0);
      const found = survey();
      let kind = null, isDeclared = false;
      for (const [element, name, declared] of signs(found)) {
        const isUnseen = awaitsScrolling && element.getBoundingClientRect().top > innerHeight;
        if ((isUnseen && !unseenToo) || !isShown(element)) continue;
        // In the site's furniture, even a declared sign may belong to a widget that never fills.
        const counts = declared && !inside(element, `${SITE_PARTS}, aside, [role=complementary]`);
        if (!kind || counts) [kind, isDeclared] = [name, counts];
        if (counts) break;
      }
      return { kind, isDeclared, isEmpty: window === top && !found.hasContent, hasWorkDue, nextTimerIn };
    },
  };
}
