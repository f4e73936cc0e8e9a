// The details. Those of the next rows are loaded ahead and wait hidden, so that moving on takes no request.

const container = document.getElementById("panes");
const address = document.getElementById("triage").dataset.address;
const loads = new WeakMap();

const panes = () => [...container.children];
export const openPane = () => panes().find((pane) => !pane.hidden);
export const refOf = (pane) => pane.querySelector("article")?.dataset.ref;
export const isEditing = (pane) => Boolean(pane?.querySelector("[data-editing]:not([hidden])"));

export function paneFor(id, query = "") {
  let pane = panes().find((each) => each.dataset.id === id);
  if (!pane) {
    pane = Object.assign(document.createElement("div"), { className: "pane", hidden: true, tabIndex: -1 });
    pane.dataset.id = id;
    container.append(pane);
  }
  // One that failed to load is still empty, and is tried again.
  if (!pane.hasChildNodes() && !loads.has(pane)) {
    loads.set(pane, fill(pane, `${address}${id}/${query}`).then(() => loads.delete(pane)));
  }
  return pane;
}

/** Load an address into an element. A failure has its toast already. */
export const fill = (element, url) => htmx.ajax("GET", url, { source: element, target: element }).catch(() => {});
export const loaded = async (pane) => loads.get(pane);

export function reveal(pane) {
  for (const each of panes()) each.hidden = each !== pane;
  pane?.focus({ preventScroll: true });
}

export function dropPanes(isStale) {
  panes().filter(isStale).forEach((pane) => pane.remove());
}

export function setEditing(pane, editing) {
  for (const part of pane.querySelectorAll("[data-reading]")) part.hidden = editing;
  for (const part of pane.querySelectorAll("[data-editing]")) part.hidden = !editing;
  if (!editing) return pane.focus();
  const rule = pane.querySelector("[name=rule]");
  rule.focus();
  rule.setSelectionRange(rule.value.length, rule.value.length);
}
