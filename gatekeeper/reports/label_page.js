"use strict";
const byId = (id) => document.getElementById(id);
const batch = JSON.parse(byId("batch").textContent);
const items = batch.items;
const choices = [...batch.choices, { key: "s", label: "skip", words: "Skip" }];
const memory = new Map();
let person = "";
let at = 0;
let undownloaded = false;

// Each label has its own key, so that two tabs, or two people at one browser, never overwrite each other.
const slot = (item) => `gatekeeper:${item.id}:${person}`;
const labelOf = (item) => recall(slot(item));
const fileName = () => `${batch.criterion}-${person}`.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-/, "") + ".labels.jsonl";

function recall(key) {
  try {
    return memory.get(key) ?? localStorage.getItem(key);
  } catch {
    return null;
  }
}

function remember(key, value) {
  try {
    localStorage.setItem(key, value);
    memory.delete(key);
  } catch {
    memory.set(key, value);
    byId("forgetful").hidden = false;
  }
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function passage([title, text]) {
  return element("div", { className: "passage" }, element("h2", {}, title), element("div", { dir: "auto" }, text));
}

function button(words, key, action, properties) {
  return element("button", { onclick: action, ...properties }, words, element("kbd", {}, key));
}

function draw() {
  const item = items[at];
  const given = person ? items.map(labelOf).filter(Boolean) : [];
  byId("welcome").hidden = Boolean(person);
  for (const id of ["person", "download", "keys"]) byId(id).hidden = !person;
  byId("item").hidden = !person || !item;
  byId("end").hidden = !person || Boolean(item);
  byId("person").textContent = person;
  byId("download").disabled = !given.length;
  byId("position").textContent = person && item ? `${at + 1} of ${items.length}` : `${items.length} in all`;
  Object.assign(byId("progress"), { max: items.length, value: given.length });
  if (!person) return byId("name").focus();

  const buttons = (item ? choices : []).map(({ key, label, words }) =>
    button(words, key, () => give(label), {
      className: label === "skip" ? "" : "choice",
      ariaPressed: String(labelOf(item) === label),
    }),
  );
  byId("keys").replaceChildren(...buttons, button("Back", "u", back, { disabled: at === 0 }));
  if (item) {
    byId("asked").replaceChildren(...item.asked.map(passage));
    byId("answers").replaceChildren(...item.answers.map(passage));
  } else {
    byId("tally").textContent = `You labelled ${given.filter((label) => label !== "skip").length} of ${items.length}.`;
    byId("command").textContent = `gatekeeper label --import ${fileName()}`;
  }
  scrollTo(0, 0);
}

function goToOpen() {
  at = items.findIndex((item) => !labelOf(item));
  if (at < 0) at = items.length;
  draw();
}

function give(label) {
  if (!items[at]) return;
  remember(slot(items[at]), label);
  undownloaded = true;
  at += 1;
  draw();
}

function back() {
  at = Math.max(0, at - 1);
  draw();
}

function forward() {
  if (items[at] && labelOf(items[at])) at += 1;
  draw();
}

function download() {
  const rows = items.filter(labelOf).map((item) => ({ item: item.id, person, label: labelOf(item), format: batch.format }));
  if (!rows.length) return;
  const file = new Blob(rows.map((row) => JSON.stringify(row) + "\n"), { type: "application/jsonl" });
  element("a", { href: URL.createObjectURL(file), download: fileName() }).click();
  undownloaded = false;
}

function begin(name) {
  person = name.normalize("NFKC").trim().toLowerCase().replace(/\s+/g, " ");
  if (person) remember("gatekeeper:person", person);
  goToOpen();
}

const actions = new Map([
  ...choices.map(({ key, label }) => [key, () => give(label)]),
  ["u", back], ["arrowleft", back], ["arrowright", forward], ["d", download],
]);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (!person) {
    if (event.key === "Enter" && !event.isComposing) begin(byId("name").value);
    return;
  }
  // Where the keyboard writes another script, or has its digits under Shift, the key's place counts.
  const place = /^[a-z0-9]$/i.test(event.key) ? "" : event.code.replace(/^(Key|Digit)/, "");
  const action = actions.get(event.key.toLowerCase()) ?? actions.get(place.toLowerCase());
  if (action) {
    event.preventDefault();
    action();
  }
});
addEventListener("beforeunload", (event) => {
  if (undownloaded && memory.size) event.preventDefault();
});
byId("start").onclick = () => begin(byId("name").value);
byId("person").onclick = () => begin("");
byId("download").onclick = byId("finish").onclick = download;
for (const id of ["criterion", "prompt", "rubric"]) byId(id).textContent = batch[id];
begin(batch.person ?? recall("gatekeeper:person") ?? "");
