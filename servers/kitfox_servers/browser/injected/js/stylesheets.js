// What only the style sheets tell: where text is generated, what the pointer reveals, and what asks to be clicked.
// Reading each rule once is far cheaper than asking every element for its ::before and ::after.
const HOVER = /(?<!\\):hover\b/g;
const GENERATED = /(?<!\\)::?(before|after)\b/g;
const sheetFacts = new WeakMap();

/** Split a list of selectors at the commas that are outside brackets. */
function splitSelectors(text) {
  const parts = [''];
  let depth = 0;
  for (const piece of text.split(/(\\.|[()[\],])/)) {
    depth += piece === '(' || piece === '[' ? 1 : piece === ')' || piece === ']' ? -1 : 0;
    if (piece === ',' && !depth) parts.push('');
    else parts[parts.length - 1] += piece;
  }
  return parts.map(part => part.trim());
}

function keepSelector(list, selector) {
  const whole = selector.replace(/(^|[\s>+~])$/, '$1*');
  if (CSS.supports(`selector(${whole})`)) list.push(whole);
}

function readRule({ style }, selector, facts) {
  if (selector.includes(':has(')) facts.farReaching = true;
  if (selector.includes(':before') || selector.includes(':after')) {
    if (!/attr\(|counters?\(|var\(|"[^"]*[\p{L}\p{N}\p{Sc}%✓✔✗✘★☆][^"]*"/u.test(style.content.replace(/url\(.*?\)/g, ''))) return;
    for (const part of splitSelectors(selector)) keepSelector(facts.generated, part.replace(GENERATED, ''));
  } else if (selector.includes(':hover')) {
    if (!((style.display && style.display !== 'none') || style.visibility === 'visible' || style.opacity > 0.05)) return;
    for (const part of splitSelectors(selector)) if (part.includes(':hover')) keepSelector(facts.revealed, part.replace(HOVER, ':is(*)'));
  } else if (style.cursor === 'pointer') {
    for (const part of splitSelectors(selector)) if (/[.#[][^\s>+~]*$/.test(part)) keepSelector(facts.pointer, part);
  }
}

function readRules(rules, outer, facts) {
  for (const rule of rules) {
    const selector = rule.selectorText && outer ? rule.selectorText.replace(/&/g, `:is(${outer})`) : rule.selectorText || outer;
    if (rule.style && selector) readRule(rule, selector, facts);
    if (rule.styleSheet) readSheet(rule.styleSheet, facts);
    else if (rule.cssRules && rule.cssRules.length) readRules(rule.cssRules, selector, facts);
  }
}

/** The rules of a sheet, or null for one from another origin, which keeps them to itself. */
function rulesOf(sheet) {
  try {
    return sheet.cssRules;
  } catch {
    return null;
  }
}

function readSheet(sheet, facts) {
  const rules = rulesOf(sheet);
  if (rules) readRules(rules, '', facts);
  else facts.unreadable = true;
}

const noFacts = () => ({ generated: [], revealed: [], pointer: [], unreadable: false, farReaching: false });
const sheetsOf = root => [...(root.styleSheets || []), ...Array.from(root.adoptedStyleSheets || [])];
const ruleCount = sheet => (rulesOf(sheet) || []).length;

/** The facts of all sheets of a document or shadow root. `scope` is the part of it that is about to be walked. */
function stylesOf(root, scope = root) {
  const all = noFacts();
  for (const sheet of sheetsOf(root)) {
    let facts = sheetFacts.get(sheet);
    if (!facts || facts.count !== ruleCount(sheet)) {
      sheetFacts.set(sheet, (facts = { ...noFacts(), count: ruleCount(sheet) }));
      readSheet(sheet, facts);
    }
    for (const name in all) all[name] = Array.isArray(all[name]) ? all[name].concat(facts[name]) : all[name] || facts[name];
  }
  const matcher = selectors => {
    const any = selectors.length && `:is(${selectors.join()})`;
    return el => !!any && el.matches(any);
  };
  const generated = new Set(all.generated.length ? scope.querySelectorAll(`:is(${all.generated.join()})`) : []);
  const kinds = new Map();
  const drawsText = el => {
    if (generated.has(el) || el === scope) return true;
    if (!all.unreadable || !el.className) return false;
    const kind = `${el.localName}.${el.className}`; // one element answers for all of its kind
    if (!kinds.has(kind)) kinds.set(kind, ['::before', '::after'].some(pseudo => hasWords(styleOf(el, pseudo).content.replace(/^(none|normal)$/, ''))));
    return kinds.get(kind);
  };
  return { drawsText, revealedByHover: matcher(all.revealed), asksForPointer: matcher(all.pointer), unreadable: all.unreadable, farReaching: all.farReaching };
}
