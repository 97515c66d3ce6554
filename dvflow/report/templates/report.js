// Adds search and highlighting. Choosing a table needs no script: it is a link to the table's fragment.
// All names are read from the page and written as text, so none can become markup.
"use strict";

const search = document.querySelector("input[type=search]");
const overview = document.querySelector(".overview");
const tally = document.querySelector("#model [role=status]");
const wholeTally = tally.textContent;

const tables = [...document.querySelectorAll(".index .box")].map(box => {
  const terms = [...document.getElementById(box.dataset.table).querySelectorAll("[data-term]")].map(element => ({
    element,
    kind: element.dataset.term,
    text: element.textContent.toLowerCase(),
  }));
  const reason = box.appendChild(document.createElement("small"));
  reason.className = "reason";
  return { box, terms, reason, name: box.querySelector(".name").textContent.toLowerCase() };
});

function searchWords() {
  return search.value.toLowerCase().split(/\s+/).filter(Boolean);
}

function matches(term, word) {
  // Nearly every table has the dv_ columns, so they count only when they are asked for.
  if (term.kind === "column" && term.text.startsWith("dv_") && !word.startsWith("dv_")) return false;
  return term.text.includes(word);
}

// Keeps the tables in which every word is found, and says where it was found unless that is the name.
function filter() {
  const words = searchWords();
  const found = new Set();
  for (const { box, terms, reason } of tables) {
    const firstHits = words.map(word => terms.find(term => matches(term, word)));
    const isFound = firstHits.every(Boolean);
    const reasons = [...new Set(firstHits)].filter(term => term && term.kind !== "name");
    reason.textContent = reasons.map(term => `${term.kind} ${term.element.textContent}`).join(", ");
    box.parentElement.hidden = !isFound;
    if (isFound) found.add(box.dataset.table);
    for (const term of terms) {
      term.element.classList.toggle("found", term.kind === "column" && words.some(word => matches(term, word)));
    }
  }
  for (const group of document.querySelectorAll(".index section")) {
    group.hidden = !group.querySelector("li:not([hidden])");
  }
  for (const row of document.querySelectorAll("[data-about]")) row.hidden = !found.has(row.dataset.about);
  overview.classList.toggle("searching", words.length > 0);
  tally.textContent = words.length ? `${found.size} of ${wholeTally}` : wholeTally;
}

function chooseBestMatch() {
  const wanted = searchWords().join(" ");
  const found = tables.filter(table => !table.box.parentElement.hidden);
  const best = found.find(table => table.name === wanted) ?? found.find(table => !table.reason.textContent) ?? found[0];
  if (wanted && best) best.box.click();
}

function chosenTable() {
  return document.querySelector("article:target");
}

// Marks a table, its neighbours and the edges between them. `details` is the table's article, or null for none.
function highlight(details) {
  const id = details?.id;
  const neighbours = new Set([...(details?.querySelectorAll(".box") ?? [])].map(box => box.dataset.table));
  for (const box of overview.querySelectorAll(".box")) {
    box.classList.toggle("current", box.dataset.table === id);
    box.classList.toggle("far", Boolean(details) && box.dataset.table !== id && !neighbours.has(box.dataset.table));
  }
  for (const edge of overview.querySelectorAll("path")) {
    edge.classList.toggle("near", edge.dataset.from === id || JSON.parse(edge.dataset.to).includes(id));
  }
}

// Goes back to the table's box, so that the keyboard carries on from there.
function closeDetails(details) {
  location.hash = "model";
  const boxes = [...overview.querySelectorAll(".box")];
  boxes.find(box => box.dataset.table === details.id && box.offsetParent)?.focus();
}

search.hidden = false;
search.addEventListener("input", filter);
search.addEventListener("keydown", event => {
  if (event.key === "Enter") chooseBestMatch();
});
document.addEventListener("keydown", event => {
  if (event.target === search || event.ctrlKey || event.metaKey) return;
  if (event.key === "/") {
    event.preventDefault();
    search.focus();
    search.select();
    search.scrollIntoView();
  } else if (event.key === "Escape" && chosenTable()) {
    closeDetails(chosenTable());
  }
});
document.addEventListener("click", event => {
  if (!event.target.matches(".close")) return;
  event.preventDefault();
  closeDetails(chosenTable());
});
for (const event of ["load", "hashchange"]) window.addEventListener(event, () => highlight(chosenTable()));
