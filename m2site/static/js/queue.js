// Triage. A decision moves on at once and is sent in the background, after those before it.
import { isCommand } from "./keys.js";
import { idOf, leaving, list, paintRows, rowOf, rows, select, selected } from "./queue_list.js";
import { dropPanes, fill, isEditing, loaded, openPane, paneFor, refOf, reveal, setEditing } from "./queue_panes.js";
import { toast } from "./toasts.js";

const LOADED_AHEAD = 2;
const LINGER_MS = 40;
const MOVES = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

const triage = document.getElementById("triage");
const rejecting = document.getElementById("reject");
const undoButton = document.getElementById("undo");
const undoable = JSON.parse(document.getElementById("messages").textContent).flatMap((each) => each.undo || []);
let requests = Promise.resolve();
let lastAnswer = null;
// Where the open insight stands in the list, or stood before it left.
let position = 0;

const currentId = () => openPane()?.dataset.id;

function here(item) {
  const address = new URL(location);
  item ? address.searchParams.set("item", item) : address.searchParams.delete("item");
  return address.pathname + address.search;
}

function inTurn(request) {
  requests = requests.then(request).then(settle).catch(reportError);
}

/** Ask the server, which answers with the list. Gives the status and the events of the answer. */
async function ask(method, address, values = {}) {
  lastAnswer = null;
  await htmx.ajax(method, address, { source: list, target: list, values }).catch(() => {});
  return { status: lastAnswer?.status, ...JSON.parse(lastAnswer?.getResponseHeader("HX-Trigger") ?? "{}") };
}

function show(id, query = "") {
  const pane = id && paneFor(id, query);
  reveal(pane || null);
  paintRows(id);
  history.replaceState(null, "", here(id));
  if (!pane) return;
  const row = rowOf(id);
  if (row) position = rows().indexOf(row);
  row?.scrollIntoView({ block: "nearest" });
  loaded(pane).then(() => setTimeout(() => lookAround(pane), LINGER_MS));
}

/** Load what is related to the open insight, once earlier decisions have changed the bank, and the next panes. */
async function lookAround(pane) {
  if (pane !== openPane()) return;
  const near = rows().slice(Math.max(position - 1, 0), position + LOADED_AHEAD + 1);
  const isUseful = (each) => near.some((row) => row.dataset.id === each.dataset.id);
  dropPanes((each) => each !== pane && !isEditing(each) && !isUseful(each));
  near.forEach((row) => paneFor(row.dataset.id));
  await requests;
  const related = pane.querySelector("[data-related]");
  if (related && pane === openPane()) fill(related, related.dataset.related);
}

/** Bring the page in line with a list that the server has just sent. */
function settle() {
  const hasChanged = (pane) => refOf(pane) && refOf(pane) !== rowOf(pane.dataset.id)?.dataset.ref;
  dropPanes((pane) => pane.hidden && !isEditing(pane) && hasChanged(pane));
  if (undoButton) undoButton.disabled = undoable.length === 0;
  if (openPane()) paintRows(currentId());
  else showNearest();
}

function showNearest() {
  paintRows(null);
  show((rows()[position] ?? rows().at(-1))?.dataset.id);
}

function move(by) {
  triage.classList.add("reading");
  const index = rows().indexOf(rowOf(currentId()));
  const row = rows()[index >= 0 ? index + by : Math.min(position + Math.min(by, 0), rows().length - 1)];
  if (row) show(row.dataset.id);
  else if (by > 0) requests.then(() => list.querySelector("[rel=next]")?.click());
}

/** Take rows out ahead of the server's answer, and open the first one after the open one that stays. */
function leave(ids) {
  const index = rows().indexOf(rowOf(currentId()));
  if (index >= 0) position = rows().slice(0, index).filter((row) => !ids.includes(row.dataset.id)).length;
  ids.forEach((id) => leaving.add(id));
  dropPanes((pane) => ids.includes(pane.dataset.id));
  if (openPane()) paintRows(currentId());
  else showNearest();
}

function decide(verb, refs, reason = "") {
  const ids = refs.map(idOf);
  leave(ids);
  if (undoButton) undoButton.disabled = false;
  inTurn(async () => {
    const { status, collided } = await ask("POST", here(), { verb, ref: refs, reason });
    ids.forEach((id) => leaving.delete(id));
    if (status === 200) return;
    paintRows(currentId());
    if (refs.length > 1) select(rows().filter((row) => refs.includes(row.dataset.ref)), true);
    rejecting.querySelector("input").value = reason;
    if (collided) await showCollision(refs.find((ref) => idOf(ref) === collided.id), reason, refs.length);
    else show(ids[0]);
  });
}

async function showCollision(ref, reason, count) {
  const [id, revision] = ref.split(":");
  if (count > 1) toast({ level: "warning", text: "Nothing was changed: someone else got to one of them first." });
  show(id, `?seen=${revision}`);
  const pane = paneFor(id);
  await loaded(pane);
  const typed = pane.querySelector("[data-typed]");
  if (typed && reason) [typed.hidden, typed.firstElementChild.textContent] = [false, reason];
}

function undo() {
  inTurn(async () => {
    if (undoable.length === 0) return;
    document.querySelector(".toast:has(form)")?.remove();
    const address = undoable.pop();
    const { status, undone } = await ask("POST", address);
    if (!status) undoable.push(address);
    if (!undone) return;
    await ask("GET", here());
    // An undone merge takes its result out of the queue, and that may be the open insight.
    dropPanes((pane) => undone.ids.includes(pane.dataset.id) || !rowOf(pane.dataset.id));
    if (undone.ids.length) show(undone.ids[0]);
  });
}

function chosenRefs() {
  return selected.size ? [...selected] : [refOf(openPane())];
}

function merge(query) {
  query.set("next", here());
  requests.then(() => location.assign(`${triage.dataset.merge}?${query}`));
}

function edit(boxToTick) {
  const form = openPane().querySelector("form");
  if (boxToTick) form.elements[boxToTick].checked = form.querySelector("details").open = true;
  setEditing(openPane(), true);
}

function press(button) {
  const { verb } = button.dataset;
  const refs = button.closest(".pane") ? [refOf(openPane())] : chosenRefs();
  if (verb === "merge") return merge(new URLSearchParams(refs.map((ref) => ["id", idOf(ref)])));
  if (verb !== "reject") return decide(verb, refs);
  rejecting.onsubmit = ({ target: form, submitter }) => {
    const reason = [submitter.value, form.elements.reason.value].filter(Boolean).join(": ");
    form.elements.reason.value = "";
    rejecting.close();
    decide(verb, refs, reason);
  };
  rejecting.showModal();
}

triage.addEventListener("click", (event) => {
  const element = event.target.closest("a, button");
  if (!element || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The second half of a double click would land on the next candidate, unread.
  if (event.detail > 1 && element.closest(".pane .toolbar")) return event.preventDefault();
  if (element.matches("[data-verb]")) press(element);
  else if (element.matches("[data-edit]")) edit(element.dataset.edit);
  else if (element.matches("[data-cancel]")) setEditing(openPane(), false);
  else if (element.matches("[data-back]")) triage.classList.remove("reading");
  else if (element === undoButton) undo();
  else if (element.matches("[data-merge-link]")) merge(new URLSearchParams(element.search));
  else if (element.matches(".item > a")) {
    triage.classList.add("reading");
    show(element.parentElement.dataset.id);
  } else return;
  event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Escape" && isEditing(openPane())) return setEditing(openPane(), false);
  if (!isCommand(event)) return;
  const row = rowOf(currentId());
  if (event.key in MOVES) move(MOVES[event.key]);
  else if (event.key === "x" && row && undoButton) select([row], !selected.has(row.dataset.ref));
  else if (event.key === "X" && undoButton) select(rows(), true);
  else return;
  event.preventDefault();
});

document.getElementById("toasts").addEventListener("submit", (event) => {
  event.preventDefault();
  undo();
});

document.addEventListener("toasts", ({ detail }) => undoable.push(...detail.messages.flatMap((each) => each.undo || [])));

document.addEventListener("saved", ({ detail: { id, waits } }) => {
  if (waits) show(id);
  else leave([id]);
  inTurn(async () => {
    await ask("GET", here());
    leaving.delete(id);
  });
});

list.addEventListener("htmx:afterRequest", ({ detail }) => (lastAnswer = detail.xhr));
list.addEventListener("htmx:afterSwap", () => paintRows(currentId()));

// An edit that was refused comes back as a new form, which should have the focus that the old one had.
document.getElementById("panes").addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== openPane() || !isEditing(target)) return;
  setEditing(target, true);
  lookAround(target);
});

addEventListener("beforeunload", (event) => leaving.size && event.preventDefault());
document.addEventListener("DOMContentLoaded", () => {
  show(currentId());
  settle();
});
