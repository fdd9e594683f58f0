// Every page can be read without this. It finds quotes in the panes.
const buttons = [...document.querySelectorAll("[data-find]")];

function scrollWithin(pane, element) {
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  pane.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 3;
  const table = element.closest(".grid");
  if (table && (inner.right > outer.right || inner.left < outer.left)) table.scrollLeft += inner.left - outer.left - outer.width / 3;
}

function find(id) {
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.find === id);
  for (const pane of document.querySelectorAll(".pane")) {
    const marks = [...pane.querySelectorAll("[data-quotes]")];
    const own = marks.filter((mark) => mark.dataset.quotes.split(" ").includes(id));
    if (buttons.length) for (const mark of marks) mark.classList.toggle("found", own.includes(mark));
    if (own.length) scrollWithin(pane, own[0].querySelector("rect") ?? own[0]);
  }
}

document.addEventListener("click", ({ target }) => {
  const id = target.closest("[data-find]")?.dataset.find ?? target.closest("[data-quotes]")?.dataset.quotes.split(" ")[0];
  if (!id || !buttons.length) return;
  find(id);
  history.replaceState(null, "", `?quote=${encodeURIComponent(id)}`);
});

// Positions on the picture are known only once its tiles have loaded.
addEventListener("load", () => find(new URLSearchParams(location.search).get("quote") ?? "change"));

// A search hit names its words, which may stand far into a long paragraph.
addEventListener("load", () => document.querySelector('[data-quotes~="words"]')?.scrollIntoView({ block: "center" }));
