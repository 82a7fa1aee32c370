"use strict";

const byId = (id) => document.getElementById(id);

// Strings among the children become text nodes. Nothing in this page is ever parsed as markup.
function add(parent, tag, attributes = {}, ...children) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return parent.appendChild(element);
}

function formatSize(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(2))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

const formatCount = (count) => count.toLocaleString("en");

function explainOnHover(element, getLines) {
  const tooltip = byId("tooltip");
  element.addEventListener("pointermove", (event) => {
    tooltip.replaceChildren();
    for (const line of getLines()) add(tooltip, "div", {}, line);
    tooltip.hidden = false;
    tooltip.style.left = "0";
    const place = (at, size, room) => `${Math.max(0, at + size + 24 < room ? at + 14 : at - size - 14)}px`;
    tooltip.style.left = place(event.clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
  });
  element.addEventListener("pointerleave", () => (tooltip.hidden = true));
}
