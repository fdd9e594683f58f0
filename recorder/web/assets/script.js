// Every page can be read without this. It finds quotes in the panes, zooms pictures, and cites a selection.
const buttons = [...document.querySelectorAll("[data-find]")];

function scrollWithin(pane, element) {
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  pane.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 3;
  if (inner.right > outer.right || inner.left < outer.left) {
    (element.closest(".grid") ?? pane).scrollLeft += inner.left - outer.left - Math.max(outer.width - inner.width, 0) / 2;
  }
}

// Returns where the quote stands in each pane that shows it.
function find(id) {
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.find === id);
  const places = [];
  for (const pane of document.querySelectorAll(".pane")) {
    const marks = [...pane.querySelectorAll("[data-quotes]")];
    const own = marks.filter((mark) => mark.dataset.quotes.split(" ").includes(id));
    if (buttons.length) for (const mark of marks) mark.classList.toggle("found", own.includes(mark));
    if (!own.length) continue;
    pane.closest("details")?.setAttribute("open", "");
    const place = own[0].querySelector("rect") ?? own[0];
    scrollWithin(pane, place);
    places.push(place);
  }
  return places;
}

// The panes themselves may lie below the window. Those side by side are brought in together.
function show(id) {
  const [first] = find(id);
  if (!first) return;
  const row = first.closest(".panes");
  (row && row.offsetHeight <= innerHeight ? row : first.closest(".pane")).scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const chosen = target.closest("[data-find]")?.dataset.find;
  const id = chosen ?? target.closest("[data-quotes]")?.dataset.quotes.split(" ")[0];
  if (!id || !buttons.length || (!chosen && !getSelection().isCollapsed)) return;
  (chosen ? show : find)(id);
  history.replaceState(null, "", `?quote=${encodeURIComponent(id)}`);
});

// Positions on the picture are known only once its tiles have loaded.
addEventListener("load", () => {
  const quote = new URLSearchParams(location.search).get("quote");
  if (quote) show(quote);
  else find("change");
});

// A search hit names its words, which may stand far into a long paragraph.
addEventListener("load", () => document.querySelector('[data-quotes~="words"]')?.scrollIntoView({ block: "center" }));

for (const pane of document.querySelectorAll(".pane:has(.picture)")) {
  const zoom = Object.assign(document.createElement("button"), { className: "zoom plain", textContent: "Zoom" });
  zoom.setAttribute("aria-pressed", false);
  zoom.addEventListener("click", () => {
    const middle = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight;
    zoom.setAttribute("aria-pressed", pane.classList.toggle("zoomed"));
    pane.scrollTop = middle * pane.scrollHeight - pane.clientHeight / 2;
    const marked = pane.querySelector(".found rect, [data-quotes=change] rect");
    if (marked) scrollWithin(pane, marked);
  });
  const holder = Object.assign(document.createElement("div"), { className: "zoom-holder" });
  holder.append(zoom);
  pane.before(holder);
}

const citing = document.querySelector("form.cite");
const IN_A_WORD = /^[\p{Lu}\p{Ll}\p{Nd}]{2}$/u;

// The selected part of a block, with the words around it. Half a word or number is made whole.
function selectedIn(block, range) {
  const text = block.textContent;
  const offset = (node, position) => {
    const before = new Range();
    before.setStart(block, 0);
    before.setEnd(node, position);
    return before.toString().length;
  };
  let start = block.contains(range.startContainer) ? offset(range.startContainer, range.startOffset) : 0;
  let end = block.contains(range.endContainer) ? offset(range.endContainer, range.endOffset) : text.length;
  while (start < end && start > 0 && IN_A_WORD.test(text.slice(start - 1, start + 1))) start--;
  while (start < end && IN_A_WORD.test(text.slice(end - 1, end + 1))) end++;
  return { id: block.id, prefix: text.slice(0, start), quote: text.slice(start, end), suffix: text.slice(end) };
}

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  if (!citing || selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  const pane = range.startContainer.parentElement.closest(".pane.text");
  if (!pane) return;
  const blocks = [...pane.querySelectorAll("span[id]")].filter((block) => range.intersectsNode(block));
  const parts = blocks.map((block) => selectedIn(block, range)).filter((part) => part.quote.trim());
  if (!parts.length) return;
  const fields = citing.elements;
  // A block's ID is its chunk's. Without the last number, it names the whole text.
  fields.id.value = parts.length === 1 ? parts[0].id : parts[0].id.replace(/\.\d+$/, "");
  fields.quote.value = parts.map((part) => part.quote).join(" ").replace(/\s+/g, " ").trim();
  fields.prefix.value = parts[0].prefix.split(/\s+/).slice(-30).join(" ");
  fields.suffix.value = parts.at(-1).suffix.split(/\s+/).slice(0, 30).join(" ");
  citing.classList.add("selected");
});

// Words that are typed over a selection are looked for in the whole capture.
const citedCapture = citing?.elements.id.value;
citing?.addEventListener("input", () => {
  citing.elements.id.value = citedCapture;
  citing.elements.prefix.value = citing.elements.suffix.value = "";
});

// A capture takes seconds, in which a second click would make another.
document.addEventListener("submit", ({ submitter }) => {
  if (!submitter?.dataset.busy) return;
  const label = submitter.textContent;
  Object.assign(submitter, { disabled: true, textContent: submitter.dataset.busy });
  addEventListener("pageshow", () => Object.assign(submitter, { disabled: false, textContent: label }), { once: true });
});
