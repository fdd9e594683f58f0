// Runs autoconsent's rules in one frame, one step at a time, and reports what they really did.
// It is evaluated in the scope of autoconsent.cjs.js and uses names that the file does not export.
(rules) => {
  const REFUSING_NAME = /reject|deny|denied|declin|refus|disagree|necessary|essential/i;
  const AGREEING_NAME = /accept|agree|allow|save/i;
  const ABOUT_PRIVACY = /cookie|consent|privacy|gdpr/i;
  const DETECTION_TIME = 1500;
  const consent = new AutoConsent(() => {});
  consent.start = () => {};
  consent.initialize(
    { isMainWorld: true, enablePrehide: false, enableCosmeticRules: true, logs: { errors: false } },
    { compact: filterCompactRules(rules, { url: location.href, mainFrame: window === top }) },
  );

  const pressed = [];
  let rule = null, calledManager = false, stopped = false;
  const labelOf = (element) => (element.innerText || element.textContent || element.ariaLabel || element.value || "").trim();
  const namesOf = (element) => [...element.attributes].map(({ name, value }) => `${name} ${value}`).join(" ");
  const kindOf = (element) => classifyButtonTextRegex(labelOf(element));
  const refuses = (element) => kindOf(element) === "reject" || (kindOf(element) !== "accept" && REFUSING_NAME.test(namesOf(element)));
  const agrees = (element) => !refuses(element) && (kindOf(element) === "accept" || AGREEING_NAME.test(namesOf(element)));
  const isShown = (element) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    const isDrawn = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
    return isDrawn && height > 0 && bottom > 0 && top < innerHeight;
  };

  // Where a banner offers no refusal, some rules press "OK". That may be taken for consent, so it is withheld.
  function press(element) {
    const label = labelOf(element), kind = kindOf(element);
    if (stopped || (!pressed.length && (kind === "accept" || kind === "acknowledge"))) return false;
    pressed.push({ element, label, refuses: refuses(element) });
    element.click();
    return true;
  }
  const actions = consent.domActions;
  actions.clickElement = async (element) => press(element);
  actions.click = async (selector, all) => {
    const elements = actions.elementSelector(selector);
    return elements.length > 0 && (all ? elements : elements.slice(0, 1)).every(press);
  };
  // A banner must go because its manager took the answer, never because a rule restyled it.
  for (const name of ["hide", "removeClass", "setStyle", "addStyle"]) actions[name] = () => true;

  const attempt = (step) => Promise.race([step().catch(() => false), actions.wait(DETECTION_TIME).then(() => false)]);
  async function showing(candidates) {
    const shows = (candidate) => attempt(async () => (await candidate.detectCmp()) && candidate.detectPopup());
    const answers = await Promise.all(candidates.map(shows));
    return candidates.filter((_, index) => answers[index]);
  }

  // Autoconsent knows a banner by its wording. One in other words still has both answers, and markup about privacy.
  const buttonsOf = (popup) => getButtonData(popup).map(({ element }) => element);
  function isBanner(popup) {
    if (!popup.innerText || isExcludedPopup(popup.innerText)) return false;
    const buttons = buttonsOf(popup);
    if (checkHeuristicPatterns(popup.innerText).patterns.length) return buttons.some(isShown);
    return ABOUT_PRIVACY.test(popup.outerHTML) && buttons.some(agrees) && buttons.some((one) => isShown(one) && refuses(one));
  }
  const popups = () => getPopupLikeElements().filter(isBanner);
  function guess() {
    const buttons = popups().flatMap(buttonsOf).filter((button) => isShown(button) && refuses(button));
    // A link to a page about "necessary cookies" has such a name too.
    const button = buttons.find((one) => kindOf(one) === "reject") ?? buttons.find((one) => one.localName === "button");
    return button ? [{ name: "any reject button", isGuess: true, optOut: async () => press(button) }] : [];
  }

  return {
    // The best rule comes first: one for the site, one for the manager, any reject button, then mere notices.
    async find(tried) {
      const known = await showing(consent.rules.filter((candidate) => candidate.checkRunContext()));
      const guessed = window === top ? guess() : [];
      known.sort((a, b) => b.hasMatchingUrlPattern() - a.hasMatchingUrlPattern());
      const ranked = [...known.filter((one) => !one.isCosmetic), ...guessed, ...known.filter((one) => one.isCosmetic)];
      rule = ranked.find(({ name }) => !tried.includes(name));
      return rule?.name ?? null;
    },

    showsUnknownBanner: () => popups().length > 0,

    async decline() {
      const call = rule.mainWorldEval?.bind(rule);
      rule.mainWorldEval = async (snippet) => {
        const succeeded = await call(snippet);
        calledManager ||= succeeded;
        return succeeded;
      };
      await rule.optOut().catch(() => false);
      rule.mainWorldEval = call;
      return this.stop();
    },

    // A rule that ran out of time must press nothing afterwards, when it would not be logged.
    stop() {
      stopped = true;
      const labels = pressed.map(({ element, label }) => label || element.id || element.localName);
      const pressedRefusal = pressed.some(({ refuses }) => refuses);
      return { pressed: labels, pressedRefusal, calledManager, isIntermediate: rule.isIntermediate };
    },

    // `name` is needed when the answer made the page load again. `confirmed` is null if there is no test.
    async verify(name) {
      rule ??= consent.rules.find((candidate) => candidate.name === name);
      if (!rule) return { isGone: !(await this.find([])), confirmed: null };
      const controlsLeft = pressed.length > 0 && !pressed.some(({ element }) => isShown(element));
      const isGone = controlsLeft || !(rule.isGuess ? popups() : await showing([rule])).length;
      return { isGone, confirmed: rule.hasSelfTest ? !!(await attempt(() => rule.test())) : null };
    },

    hide() {
      const force = (element, name, value) => element.style.setProperty(name, value, "important");
      const named = (rule?.prehideSelectors ?? []).flatMap((selector) => actions.elementSelector(selector));
      const banners = [...named, ...popups()].filter((element) => element.checkVisibility());
      for (const banner of banners) force(banner, "display", "none");
      // Banners lock the page's scrolling while they are up.
      for (const box of banners.length ? [document.documentElement, document.body] : []) {
        if (getComputedStyle(box).overflowY === "hidden") force(box, "overflow", "visible");
        if (getComputedStyle(box).position === "fixed") force(box, "position", "static");
      }
      return banners.length > 0;
    },
  };
}
