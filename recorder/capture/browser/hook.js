// Runs in the page's own world before its scripts, to see the work they schedule.
// It touches only built-ins saved here, so nothing the page overwrites later can mislead it.
(channel, patience) => {
  "use strict";
  const { apply, construct, getOwnPropertyDescriptor } = Reflect;
  const { Proxy, CustomEvent, Math: { clz32 } } = window;
  const getter = (object, name) => getOwnPropertyDescriptor(object, name).get;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const now = performance.now.bind(performance);
  const sourceOf = Function.prototype.toString;
  const detailOf = getter(CustomEvent.prototype, "detail");
  const currentEvent = getter(window, "event");
  const typeOf = getter(Event.prototype, "type");
  const intersects = getter(IntersectionObserverEntry.prototype, "isIntersecting");
  const scrollHandlers = [[getter(window, "onscroll"), window], [getter(Document.prototype, "onscroll"), document]];
  const filter = Array.prototype.filter;

  const work = { __proto__: null };
  const distant = { __proto__: null }; // timers too long to wait for
  const firstSeen = { __proto__: null };
  let listens = false, watchesScroll = false, persists = false, revealing = false, reacting = false;

  const wrap = (owner, name, traps) => {
    if (owner[name]) owner[name] = new Proxy(owner[name], { __proto__: null, ...traps });
  };
  const after = (name, note, owner = window) => wrap(owner, name, {
    apply(target, self, args) {
      const result = apply(target, self, args);
      note(args, result, self);
      return result;
    },
  });

  // A callback that comes back again and again is a clock or a poll. It gets `patience` from its first time.
  const schedule = (id, callback, wait, repeats) => {
    wait = typeof wait === "number" || typeof wait === "string" ? +wait || 0 : 0;
    if (wait > patience) return void (distant[id] = { __proto__: null, due: now() + wait, every: repeats && wait });
    const source = typeof callback === "function" ? apply(sourceOf, apply(originalOf, sources, [callback]) ?? callback, []) : "";
    const first = (firstSeen[clz32(wait) + source] ??= now());
    const event = revealing && apply(currentEvent, window, []);
    const reacts = reacting || (event && apply(typeOf, event, []) === "scroll");
    work[id] = { __proto__: null, due: now() + wait, until: first + patience, repeats, reacts };
    listen(); // document.open() removes listeners
  };
  after("setTimeout", (args, id) => schedule(id, args[0], args[1], false));
  after("setInterval", (args, id) => schedule(id, args[0], args[1], true));
  // Timers slow enough to turn a carousel can be held while one is read. Quicker ones run its animations.
  let isHeld = false;
  const overdue = { __proto__: null };
  const sources = new WeakMap(), { get: originalOf, set: setOriginal } = WeakMap.prototype;
  for (const [name, shortest] of [["setTimeout", 1400], ["setInterval", 200]]) {
    wrap(window, name, {
      apply(target, self, args) {
        const callback = args[0];
        if (typeof callback !== "function" || typeof args[1] !== "number" || args[1] < shortest) return apply(target, self, args);
        args[0] = function () {
          if (isHeld) overdue[id] = () => apply(callback, this, arguments);
          else apply(callback, this, arguments);
        };
        apply(setOriginal, sources, [args[0], callback]);
        const id = apply(target, self, args);
        return id;
      },
    });
  }
  const { setTimeout: runLater } = window;
  const release = () => {
    isHeld = false;
    for (const id in overdue) apply(runLater, window, [() => {
      const run = overdue[id];
      delete overdue[id];
      run?.();
    }]);
  };
  after("requestAnimationFrame", (args, id) => schedule(`frame${id}`, args[0], 16, false));
  for (const name of ["clearTimeout", "clearInterval"]) {
    after(name, (args) => typeof args[0] === "number" && delete work[args[0]] && delete distant[args[0]] && delete overdue[args[0]]);
  }
  if (window.Scheduler) {
    let tasks = 0;
    after("postTask", (args) => schedule(`task${tasks++}`, args[0], args[1]?.delay, false), Scheduler.prototype);
  }
  // These can bring text at any time, unannounced.
  for (const name of ["Worker", "SharedWorker", "WebSocket", "EventSource"]) {
    wrap(window, name, {
      construct(target, args, newTarget) {
        listens = true;
        persists ||= name === "SharedWorker";
        return construct(target, args, newTarget);
      },
    });
  }
  if (window.ServiceWorkerContainer) after("register", () => (persists = true), ServiceWorkerContainer.prototype);

  after("addEventListener", (args, _, self) => {
    if (args[0] === "scroll" || args[0] === "scrollend") watchesScroll ||= self == null || self === window || self === document;
  }, EventTarget.prototype);
  after("observe", () => (watchesScroll = true), IntersectionObserver.prototype);
  wrap(window, "IntersectionObserver", {
    construct(target, args, newTarget) {
      const callback = args[0];
      if (typeof callback !== "function") return construct(target, args, newTarget);
      // What scrolling revealed must not be hidden again when it scrolls out of view.
      const keepingRevealed = function (entries, observer) {
        if (revealing) entries = apply(filter, entries, [(entry) => apply(intersects, entry, [])]);
        reacting = revealing;
        try {
          if (entries.length) apply(callback, this, [entries, observer]);
        } finally {
          reacting = false;
        }
      };
      return construct(target, [keepingRevealed, args[1]], newTarget);
    },
  });

  // The agent sends "reveal" before it scrolls, and "hold" and "release" for timers. Otherwise it sends how many
  // more milliseconds repeating work may be waited for, and is told what the page has scheduled.
  const answer = (event) => {
    const question = apply(detailOf, event, []);
    if (question === "reveal") return void (revealing = true);
    if (question === "hold") return void (isHeld = true);
    if (question === "release") return release();
    const time = now(), horizon = time + question;
    let due = listens ? horizon : -1e9, reaction = -1e9, repeats = false, hasWorkDue = listens;
    for (const id in work) {
      const item = work[id], until = item.until > horizon ? item.until : horizon;
      const last = item.repeats ? until : item.due;
      repeats ||= item.repeats;
      hasWorkDue ||= item.due > time - 20;
      if (item.reacts && item.due > reaction) reaction = item.due;
      if (last > due && (last <= until || item.reacts)) due = last;
      if (!item.repeats && item.due < time - 2000) delete work[id];
    }
    let scrolls = watchesScroll || repeats;
    for (let i = 0; i < 2; i++) scrolls ||= !!apply(scrollHandlers[i][0], scrollHandlers[i][1], []);
    let nextTimerIn = null;
    for (const id in distant) {
      const timer = distant[id];
      while (timer.every && timer.due < time - 1000) timer.due += timer.every;
      if (timer.due < time - 1000) continue;
      hasWorkDue ||= timer.due < time + 4 * patience;
      if (nextTimerIn === null || timer.due - time < nextTimerIn) nextTimerIn = timer.due - time;
    }
    const detail = {
      __proto__: null,
      dueIn: due - time, // milliseconds until the last work that is waited for
      reactionIn: reaction - time, // the same, for work that scrolling set off
      watchesScroll: scrolls,
      awaitsScrolling: watchesScroll && !revealing,
      nextTimerIn, // of those too long to wait for
      persists, // a worker may outlive the page
      hasWorkDue: hasWorkDue || repeats,
    };
    apply(dispatchEvent, window, [new CustomEvent(`${channel}-answer`, { __proto__: null, detail })]);
  };
  const listen = () => apply(addEventListener, window, [channel, answer]);
  listen();
}
