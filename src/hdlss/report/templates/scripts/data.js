// Decode the payload (see payload.py) in the element with this id.
async function decodePayload(id) {
  const stream = new Blob([decodeBase64(document.getElementById(id).textContent)]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip"))).json();
}

function decodeBase64(text) {
  return Uint8Array.from(atob(text), character => character.charCodeAt(0));
}

// Create an element. Children that are strings become text, never markup.
function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function saveFile(name, text, type) {
  const link = createElement("a", { download: name, href: URL.createObjectURL(new Blob([text], { type })) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

for (const button of document.querySelectorAll("button[data-figure]")) {
  button.onclick = () => {
    const svg = new XMLSerializer().serializeToString(button.closest("figure").querySelector("svg"));
    saveFile(`${button.dataset.figure}.svg`, svg, "image/svg+xml");
  };
}

// Print the content of collapsed sections too.
addEventListener("beforeprint", () => {
  const collapsed = document.querySelectorAll("details:not([open])");
  collapsed.forEach(details => details.open = true);
  addEventListener("afterprint", () => collapsed.forEach(details => details.open = false), { once: true });
});
