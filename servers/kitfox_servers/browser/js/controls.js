// Which elements one can act on, and their role, name and state.

const INPUT_ROLES = { checkbox: 'checkbox', radio: 'radio', file: 'file', range: 'slider', hidden: '' };
const BUTTON_INPUTS = setOf('submit button reset image');
const ARIA_ROLES = setOf('button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option combobox textbox searchbox slider spinbutton treeitem');
const NATIVE_FIELDS = setOf('input select textarea');
const PICKED_TYPES = setOf('date time datetime-local month week color range'); // set at once, not typed
const CONTROL_SELECTOR = 'a[href], button, input, select, textarea, summary, [onclick], [role=button], [role=link], [role=option], [role=menuitem], [role=tab], [role=checkbox]';
const CHOSEN_CLASSES = '.active, .selected, .is-active, .is-selected';
const passwords = new WeakSet(); // remembered, so that a "show password" button shows nothing here
const passwordNames = new Set(); // of those in forms that are sent in the URL
const lastPasswords = new Set(); // some such buttons swap the field for a plain one with the same value

/** A link with nothing in it, no width and nothing drawn by its style. No one can see or click it. */
function isVoidLink(el, tag) {
  if (tag !== 'a' || el.firstChild || el.getBoundingClientRect().width) return false;
  return styleOf(el, '::before').content === 'none' && styleOf(el, '::after').content === 'none';
}

/** The tab that a link within the page fills, which then holds its state. */
function tabAround(el) {
  const parent = el.localName === 'a' && attr(el, 'href').startsWith('#') && el.parentElement;
  return parent && parent.childElementCount === 1 && attr(parent, 'role') === 'tab' ? parent : null;
}

function declaredRole(el, tag) {
  if (tag === 'body' && document.designMode === 'on') return 'textbox';
  if (tag === 'input') return BUTTON_INPUTS.has(el.type) ? 'button' : el.type in INPUT_ROLES ? INPUT_ROLES[el.type] : 'textbox';
  if (tag === 'select') return 'select';
  if (tag === 'textarea') return 'textbox';
  if (!el.hasAttributes()) return tag === 'button' || tag === 'summary' ? 'button' : '';
  if (el.hasAttribute('contenteditable') && el.isContentEditable && !(el.parentElement || {}).isContentEditable) return 'textbox';
  if (tabAround(el)) return 'tab';
  const role = attr(el, 'role');
  if (ARIA_ROLES.has(role)) {
    if (role === 'combobox' && el.querySelector('input:not([type=hidden])')) return '';
    if (role !== 'link' && role !== 'button' && el.childElementCount === 1 && el.firstElementChild.localName === 'a') return '';
    return role === 'searchbox' ? 'textbox' : role.replace(/^menuitem(?=.)/, '');
  }
  if (tag === 'a' && el.hasAttribute('href')) return isVoidLink(el, tag) ? '' : 'link';
  return tag === 'button' || tag === 'summary' ? 'button' : '';
}

const handlesClicks = el => listened.has(el) || !!el.onclick || el.hasAttribute('onclick') || el.hasAttribute('onmousedown');

/** A list that listens on behalf of its items. */
function delegates(box) {
  const { el } = box, first = el.firstElementChild, last = el.lastElementChild;
  if (!first || !(box.handles || box.pointer || (el.localName === 'tbody' && box.parent.delegates))) return false;
  if (/^(ul|ol|table|tbody)$/.test(el.localName)) return true;
  return !box.pointer && el.childElementCount > 2 && first.localName === last.localName && first.className === last.className && first.localName !== 'p';
}

/** A small box with words of its own beside its few controls, as opposed to a toolbar or an application's root. */
function isCard({ el, rect }) {
  const inner = [...el.querySelectorAll(CONTROL_SELECTOR)];
  if (rect.height > 200 || inner.length > 3 || el.localName === 'form' || el.querySelector('h1, form, textarea')) return false;
  return hasWords(inner.reduce((text, control) => text.replace(control.textContent, ''), el.textContent));
}

/** A box that takes no clicks itself, and whose words all belong to parts that do, such as a bar of actions. */
function isBar({ el, handles }) {
  let parts = 0;
  const isCovered = node => {
    if (node.nodeType !== 1) return node.nodeType !== 3 || !hasWords(node.data);
    return NATIVE_FIELDS.has(node.localName) || (handlesClicks(node) ? ++parts : [...node.childNodes].every(isCovered));
  };
  return !handles && isCovered(el) && parts > 1;
}

const sameWords = (a, b) => tidy(a.textContent) === tidy(b.textContent) || (!!a.innerText && tidy(a.innerText) === tidy(b.innerText || ''));

/** Elements that are controls only through a script or a pointer cursor. */
function scriptedRole(box, tag) {
  const { el, parent } = box;
  if (!parent || el === document.body || parent.inControl || parent.muted) return '';
  if ((tag === 'label' && el.control) || isVoidLink(el, tag)) return '';
  box.handles = handlesClicks(el);
  box.delegates = delegates(box);
  if (box.delegates) return '';
  if (box.pointer && !parent.pointer) {
    const inner = el.querySelector(CONTROL_SELECTOR);
    return (inner && sameWords(inner, el)) || isBar(box) ? '' : 'clickable';
  }
  const focusable = attr(el, 'tabindex') === '0' && !attr(el, 'role') && /^(span|div|li|a|i|img)$/.test(tag) && box.rect.height < 80;
  if (!box.handles && !parent.delegates && !focusable) return '';
  if (el.textContent.length > 400 || shadowOf(el)) return '';
  if (el.querySelector(CONTROL_SELECTOR) && !(box.handles && isCard(box))) return '';
  for (const inner of el.querySelectorAll('*')) {
    if (inner.closest(CONTROL_SELECTOR) !== el.closest(CONTROL_SELECTOR)) continue;
    if (listened.has(inner) || (!box.pointer && styleOf(inner).cursor === 'pointer')) return '';
  }
  return 'clickable';
}

/** The text of an element as a screen reader would say it, without that of the fields inside it. */
function spoken(el) {
  let text = '';
  const visit = node => {
    if (node.nodeType === 3) text += node.data;
    if (node.nodeType !== 1 || text.length > 400 || NATIVE_FIELDS.has(node.localName)) return;
    const { display, visibility } = styleOf(node);
    if (display === 'none' || visibility !== 'visible') return;
    const gap = display === 'inline' ? '' : ' ';
    text += gap + (node.localName === 'img' ? attr(node, 'alt') : '');
    eachChild(node, visit);
    text += gap;
  };
  eachChild(el, visit);
  return tidy(text);
}

function ariaName(el) {
  const root = el.getRootNode();
  const named = attr(el, 'aria-labelledby').split(' ').map(id => id && root.getElementById && root.getElementById(id));
  return tidy(named.filter(other => other && other !== el).map(spoken).join(' ')) || tidy(attr(el, 'aria-label'));
}

// `el.labels` searches the whole document on each call, so a walk indexes the labels once.
let labelIndex = new Map();
function labelsOf(el) {
  const root = el.getRootNode();
  if (!labelIndex.has(root)) {
    const index = new Map();
    for (const label of root.querySelectorAll('label')) index.set(label.control, [...(index.get(label.control) || []), label]);
    labelIndex.set(root, index);
  }
  return labelIndex.get(root).get(el) || [];
}

function fieldName(el) {
  return (tidy(labelsOf(el).map(spoken).join(' ')) || ariaName(el)).replace(/\s*[:：]$/, '');
}

/** A tooltip without the shortcut at its end: "Edit [e]" costs tokens and looks like a ref. */
function tooltip(el) {
  const title = tidy(attr(el, 'title')), key = attr(el, 'accesskey').toLowerCase();
  const shortcut = key && / ?\[(?:\w+[-+])*(.)\]$/.exec(title);
  return shortcut && shortcut[1].toLowerCase() === key ? title.slice(0, shortcut.index) : title;
}

/** A name for a control that shows no words: an icon's title, a picture's text, or at worst a hint in its markup. */
function iconName(el) {
  const inner = el.querySelector('[aria-label], [title], img[alt]:not([alt=""]), title');
  const innerName = inner && (attr(inner, 'aria-label') || attr(inner, 'alt') || attr(inner, 'title') || inner.textContent);
  return ariaName(el) || tidy(tooltip(el) || attr(el, 'alt') || innerName || '');
}

function markupHint(el) {
  const icon = el.querySelector('[class]'), image = el.localName === 'img' ? el : el.querySelector('img');
  const file = (attr(el, 'href') || (image ? attr(image, 'src') : '')).replace(/^(data|javascript):.*|(\.(gif|png|jpe?g|svg|webp))?([?#].*)?$/, '');
  const hint = attr(el, 'name') || attr(el, 'id') || file.split('/').filter(Boolean).pop() || attr(el, 'class') || (icon ? attr(icon, 'class') : '');
  return tidy(hint.replace(/[-_]+/g, ' ')).slice(0, 30);
}

function isPassword(el) {
  const masked = el.type === 'password' || /password/.test(attr(el, 'autocomplete')) || /disc|circle|square/.test(styleOf(el).webkitTextSecurity);
  const replaces = old => old !== el && old.value === el.value && !old.getClientRects().length;
  if (masked || (el.value && !passwords.has(el) && [...lastPasswords].some(replaces))) passwords.add(el);
  if (!passwords.has(el)) return false;
  lastPasswords.add(el);
  if (lastPasswords.size > 20) lastPasswords.delete(lastPasswords.values().next().value);
  if (el.name && el.form && attr(el.form, 'method').toLowerCase() !== 'post') passwordNames.add(el.name);
  return true;
}

const isDisabled = el => el.matches(':disabled') || !!el.closest('[aria-disabled=true]');
const isReadonly = el => el.readOnly === true || attr(el, 'aria-readonly') === 'true';
const valueOf = el => (NATIVE_FIELDS.has(el.localName) ? el.value : el.innerText.replace(/\u00a0/g, ' ').trim());
const optionLabel = option => tidy(option.label || option.text);

/** Whether it heads a branch of a tree or menu that is folded away. */
function hidesBranch(el) {
  const item = el.localName === 'li' ? el : el.parentElement;
  const branch = item && item.localName === 'li' && item.querySelector(':scope > ul, :scope > ol');
  return !!branch && !!branch.firstElementChild && !branch.getClientRects().length;
}

/** Fill in a control's state, value and the facts about it that the client's code may want. */
function describe(control) {
  const { el, role } = control, state = [];
  if (role === 'link') {
    const href = typeof el.href === 'string' ? el.href : '';
    const method = attr(el, 'data-method') || attr(el, 'data-turbo-method') || (el.hasAttribute('onclick') ? 'script' : '');
    if (method) control.method = method.toLowerCase(); // it does more than a link does
    if (!href.startsWith('javascript:') && !/^#?$/.test(attr(el, 'href'))) return void (control.href = href);
  }
  if (el.checked || attr(el, 'aria-checked') === 'true') state.push('checked');
  const marked = (role === 'button' || role === 'clickable') && !el.matches('[aria-selected], [aria-pressed], [aria-expanded]') && el.matches(CHOSEN_CLASSES);
  if (marked || attr((role === 'tab' && tabAround(el)) || el, 'aria-selected') === 'true') state.push('selected');
  if (attr(el, 'aria-pressed') === 'true') state.push('pressed');
  const open = el.localName === 'summary' && el.parentElement ? `${el.parentElement.open}` : attr(el, 'aria-expanded') || (/true|menu/.test(attr(el, 'aria-haspopup')) || (role === 'clickable' && hidesBranch(el)) ? 'false' : '');
  if (open === 'true') state.push('expanded');
  else if (open === 'false' && role !== 'combobox' && role !== 'textbox' && role !== 'tab') state.push('collapsed');
  if (isDisabled(el)) state.push('disabled');
  else if (role === 'textbox' && isReadonly(el)) state.push('readonly');
  if (role === 'select' && el.multiple) state.push('multiple');
  if (el.required) state.push('required');
  if (attr(el, 'aria-invalid') === 'true') state.push('invalid');
  if (role === 'textbox' || role === 'slider' || role === 'spinbutton') {
    control.type = isPassword(el) ? 'password' : el.localName === 'input' ? el.type : 'multiline';
    if (control.type !== 'password' && attr(el, 'autocomplete') === 'one-time-code') control.type = 'code';
    const value = attr(el, 'aria-valuenow') || valueOf(el);
    if (control.type !== 'password') control.value = value;
    else if (value) state.push('filled');
  } else if (role === 'select') {
    control.options = [...el.options].filter(option => !option.disabled && !option.hidden).map(optionLabel).filter(Boolean);
    control.value = [...el.selectedOptions].map(optionLabel).join(', ');
  } else if (role === 'file') {
    control.value = [...el.files].map(file => file.name).join(', ');
  }
  if (el.form) {
    control.form = serial(el.form);
    control.method = (attr(el, 'formmethod') || attr(el.form, 'method')).toLowerCase() || 'get';
    const action = attr(el, 'formaction') || attr(el.form, 'action');
    if (action && URL.canParse(action, document.baseURI)) control.action = new URL(action, document.baseURI).href;
    control.submits = el.type === 'submit' || el.type === 'image';
  }
  if (state.length) control.state = state;
}
