// A Playwright selector engine that calls the page script in the isolated world. The selector is the request, as
// base64 JSON. A result travels back as the text of an element that is in no document.

let last = null; // Playwright may resolve one selector several times, and a method must run once

function answer({ ticket, method, args }) {
  if (!method && (!last || last.ticket !== ticket)) return carry('{"thrown": "The document was replaced."}');
  install();
  if (!ticket) return entry()(method, args);
  if (!last || last.ticket !== ticket) {
    const result = entry()(method, args), carrier = carry(typeof result === 'string' ? result : '');
    if (typeof result !== 'string') result.then(text => (carrier.textContent = text));
    last = { ticket, carrier };
  }
  return last.carrier;
}

function carry(text) {
  const carrier = document.createElementNS('http://www.w3.org/1999/xhtml', 'p');
  carrier.textContent = text;
  return carrier;
}

const query = (_, selector) => answer(JSON.parse(atob(selector)));
return { query, queryAll: (root, selector) => [query(root, selector)].filter(Boolean) };
