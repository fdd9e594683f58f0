// Opens the branches of a tree without a reading of the page at each level. See branches.py.
// `menus` is a selector for what is not the page's content.
(trial, menus) => {
  "use strict";
  const CLOSED = "[aria-expanded=false]:first-child:not(:has(~ [aria-expanded]), summary)";
  const kinds = new Set(); // of the controls that were seen to be branches
  const holders = new WeakSet(); // the parents of the branches that were opened here
  let seen = new Set(), tried = [], round = [], pageText = "";

  function ancestry(element) {
    const found = [];
    for (; element; element = element.assignedSlot ?? element.parentElement ?? element.getRootNode().host) found.push(element);
    return found;
  }
  const depthOf = (element) => ancestry(element).filter((outer) => holders.has(outer)).length;

  function kindOf(control) {
    const values = ["class", "role", "type", "aria-haspopup", "aria-disabled"].map((name) => control.getAttribute(name));
    return JSON.stringify([control.localName, control.getAttributeNames(), values]);
  }
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  const namesPanel = (control) => control.getAttributeNames().some((name) => /^(aria-controls|href|.*target)$/.test(name));
  const mayBeBranch = (control) => control.parentElement && control.matches(CLOSED) && !namesPanel(control)
    && !ancestry(control).some((outer) => outer.matches(`${menus}, a[href], [class*=disabled i]`));
  const closedBranches = () => !kinds.size ? []
    : trial.all(CLOSED).filter((control) => kinds.has(kindOf(control)) && mayBeBranch(control) && isShown(control));
  const noted = (control) => ({ control, kind: kindOf(control), text: control.parentElement.innerText ?? "" });
  const isOpen = ({ control }) => control.isConnected && control.ariaExpanded === "true";

  function keepsWords(before, now) {
    const wordsOf = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [], words = new Set(wordsOf(now));
    return wordsOf(before).every((word) => words.has(word));
  }

  const isPopup = (element) => isShown(element) && element.textContent.trim()
    && (element.matches(menus) || /fixed|absolute/.test(getComputedStyle(element).position));

  // Words that go away as it opens, such as "3 items", have to be read and pictured first.
  function hasOnlyAdded({ control, text }) {
    const holder = control.parentElement, now = holder.innerText ?? "";
    return now !== text && keepsWords(text, now) && ![...holder.querySelectorAll("*")].some(isPopup);
  }

  return {
    pressBeforeBranches(...controls) {
      tried = controls.filter(mayBeBranch).map(noted);
      // Those that show already are left to trials of their own.
      seen = new Set(trial.all(CLOSED).filter(isShown));
      return trial.press(...controls);
    },

    // Presses those that have appeared since the last press. Returns how many.
    async openBranches(most, deepest) {
      for (const branch of tried.splice(0)) {
        if (!kinds.has(branch.kind) && isOpen(branch) && hasOnlyAdded(branch)) kinds.add(branch.kind);
      }
      // If the page has built older controls anew, the new ones cannot be told from them.
      if ([...seen].some((control) => !control.isConnected && kinds.has(kindOf(control)))) return 0;
      const found = closedBranches().filter((control) => !seen.has(control) && depthOf(control) < deepest);
      if (!found.length || found.length > most) return 0;
      for (const control of found) seen.add(control);
      round = found.map(noted);
      pageText = trial.text();
      await trial.press(...found);
      return found.length;
    },

    // Closes again those that did not only add to their parent, or all of them.
    async reviewBranches(closeAll) {
      const open = round.filter(isOpen), odd = open.filter((branch) => !hasOnlyAdded(branch));
      const hasReplaced = round.some(({ control }) => !control.isConnected) && !keepsWords(pageText, trial.text());
      const closing = closeAll ? open : odd;
      round = open.filter((branch) => !closing.includes(branch));
      for (const { control } of round) holders.add(control.parentElement);
      for (const { control } of closing) await trial.press(control);
      return { odd: odd.length, closed: closing.length, hasReplaced };
    },

    openedBranches: () => round.map(({ control }) => control),
  };
}
