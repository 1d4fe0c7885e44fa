// Which elements one can act on, and their role, name and state.

const INPUT_ROLES = { checkbox: 'checkbox', radio: 'radio', file: 'file', range: 'slider', hidden: '' };
const BUTTON_INPUTS = setOf('submit button reset image');
const ARIA_ROLES = setOf('button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option combobox textbox searchbox slider spinbutton treeitem');
const NATIVE_FIELDS = setOf('input select textarea');
const PICKED_TYPES = setOf('date time datetime-local month week color range'); // set at once, not typed
const CONTROL_SELECTOR = 'a[href], button, input, select, textarea, summary, [onclick], [role=button], [role=link], [role=option], [role=menuitem], [role=tab], [role=checkbox]';
const CHOSEN_CLASSES = '.active, .selected, .is-active, .is-selected';
const ON_CLASSES = '.on, .active, .checked, .enabled, .is-on, .is-active, .is-checked, [data-state=checked]';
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
    return NATIVE_FIELDS.has(node.localName) || (handlesClicks(node) || node.matches('a[href], button') ? ++parts : [...node.childNodes].every(isCovered));
  };
  return !handles && isCovered(el) && parts > 1;
}

const sameWords = (a, b) => tidy(a.textContent) === tidy(b.textContent) || (!!a.innerText && tidy(a.innerText) === tidy(b.innerText || ''));

const RECORD_KEY = /^data-(.+-)?(id|key|uid|index|action|href|url|route|path|event|date)$/;

/** Whether a listener further up may act for this element. Without hooks there is no telling, so it may. */
function hasDelegate(box) {
  if (!(listened instanceof WeakSet) || !HOOKED) return true;
  for (let up = box.parent; up; up = up.parent) if (handlesClicks(up.el)) return true;
  return listened.has(document) || listened.has(view) || !!document.onclick;
}

/** A label and the scripted field after it. The field takes the clicks, though it is the box that has the key. */
function wrapsField({ firstElementChild: label }) {
  return !!label && label.localName === 'label' && !label.control && !!label.nextElementSibling && styleOf(label.nextElementSibling).cursor === 'pointer';
}

/** One of a series that a script tells apart: by a roving tabindex, a selection, or a key in a data attribute. */
function isListedItem(box, tag) {
  const { el } = box;
  if (box.rect.height > 200 || /^(h\d|p|pre|section|main|code|table|tbody|svg|path|g)$/.test(tag)) return false;
  if (attr(el, 'draggable') === 'true' || (attr(el, 'role') === 'row' && el.hasAttribute('aria-selected'))) return true;
  if (el.matches('[role=columnheader], th') && (el.hasAttribute('aria-sort') || el.hasAttribute('tabindex'))) return true;
  const twin = [el.previousElementSibling, el.nextElementSibling].find(other => other && other.localName === tag && other.classList[0] === el.classList[0]);
  if (el.hasAttribute('tabindex') && !el.matches(CELL_SELECTOR)) return !!twin && twin.hasAttribute('tabindex') && hasDelegate(box);
  if (tag === 'li' && twin && el.className) { // only the item in use may have a tabindex
    box.parent.roves ??= !!el.parentElement.querySelector(':scope > li[tabindex], :scope > li > span[tabindex]');
    if (box.parent.roves) return hasDelegate(box);
  }
  const key = el.getAttributeNames().find(name => RECORD_KEY.test(name));
  return !!key && (/action|href|route|event/.test(key) || (!!twin && twin.hasAttribute(key) && !el.matches(CELL_SELECTOR) && !wrapsField(el))) && hasDelegate(box);
}

/** A part of a clickable row or card that does something of its own. */
function isInnerControl(box, tag) {
  const { el, parent } = box, text = el.textContent, isSmall = text.length < 0.6 * parent.host.el.textContent.length;
  if (!isSmall || el.ownerSVGElement || parent.host.role !== 'clickable' || el.querySelector('input, button, a[href], select')) return false;
  if (tag === 'a' || handlesClicks(el) || el.hasAttribute('data-action') || (el.hasAttributes() && walking.styles.asksForPointer(el))) return true;
  return parent.host.box.rect.width > 300 && !hasWords(text) && (el.hasAttribute('title') || el.hasAttribute('aria-label')) && tag !== 'img' && tag !== 'svg';
}

/** A small pill with no words, which a script slides on and off. */
function isSwitch({ el, rect, style }) {
  if (rect.width < 24 || rect.width > 80 || rect.width < 1.4 * rect.height || rect.height < 10 || hasWords(el.textContent)) return false;
  return /switch|toggle/i.test(attr(el, 'class')) || (parseFloat(style.borderTopLeftRadius) >= rect.height / 3 && el.childElementCount === 1 && !el.querySelector('svg, img'));
}

/** An empty strip that resizes or scrolls something. It listens to the pointer, but a click on it does nothing. */
const isGrip = ({ el, style, rect }) => !el.firstChild && (style.cursor.endsWith('-resize') || (Math.max(rect.width, rect.height) > 60 && !!el.closest('[aria-hidden=true]')));

/** A box that listens only for what is inside it: an editor's text, a whole table, or cells that each take clicks. */
function isFrame({ el, parent, rect }) {
  if (parent.isEditor && el.textContent.trim() && el.textContent.length > parent.el.textContent.length / 2) return true;
  if (attr(el, 'role') !== 'row') return rect.height > 200 && !!el.querySelector('tr + tr + tr, [role=row] + [role=row] + [role=row]');
  const cells = el.hasAttribute('aria-selected') ? [] : [...el.querySelectorAll(CELL_SELECTOR)];
  return cells.length > 0 && cells.every(cell => handlesClicks(cell) || cell.hasAttribute('tabindex')) && cells.some(handlesClicks);
}

/** The search field that a scripted dropdown moves out of sight while it shows a choice. */
function parkedField(el) {
  const field = el.querySelector(':scope > input[role=combobox]');
  return field && (styleOf(field).opacity === '0' || field.getBoundingClientRect().right <= 0) ? field : null;
}

function listensForHover(el, { region }) {
  if (hoverListened.has(el) || el.onmouseenter || el.onmouseover) return true;
  return region === 'navigation' && Object.keys(el).some(key => key.startsWith('__reactProps') && el[key] && el[key].onMouseEnter); // React listens at the root
}

/** A few words that may mount a menu when the pointer comes. */
function opensOnHover(box) {
  const { el } = box;
  if (!listensForHover(el, box) || el.textContent.length > 40 || box.row || box.parent.cellsOf) return false;
  return box.rect.height < 80 && hasWords(el.textContent) && !el.querySelector(CONTROL_SELECTOR) && !el.matches('[title], [data-tooltip-content], abbr, time');
}

/** Elements that are controls only through a script or a pointer cursor. */
function scriptedRole(box, tag) {
  const { el, parent } = box;
  if (!parent || el === document.body || (parent.muted && !box.latent)) return '';
  if ((tag === 'label' && el.control) || (isVoidLink(el, tag) && !box.latent)) return '';
  if (parent.host && box.pointer && parent.pointer) return isInnerControl(box, tag) ? 'clickable' : '';
  if (parent.inControl && !(parent.host && isInnerControl(box, tag))) return '';
  box.handles = handlesClicks(el);
  box.delegates = delegates(box);
  if (box.delegates) return '';
  if (box.pointer && !parent.pointer) {
    const inner = el.querySelector(CONTROL_SELECTOR);
    return (inner && sameWords(inner, el)) || isBar(box) ? '' : 'clickable';
  }
  if (!box.handles && opensOnHover(box)) return 'clickable';
  if (takesDrops(el) && !box.handles && el.textContent.length < 3000 && parent.el !== document.documentElement) return 'droparea';
  const focusable = attr(el, 'tabindex') === '0' && !attr(el, 'role') && /^(span|div|li|a|i|img)$/.test(tag) && box.rect.height < 80;
  const isItem = !box.handles && el.hasAttributes() && (tag === 'a' ? el.className && !el.name && hasDelegate(box) : (!box.inLine || el.hasAttribute('aria-sort')) && isListedItem(box, tag));
  if (!box.handles && !parent.delegates && !focusable && !isItem && !(tag === 'span' && box.parent.el.localName === 'li' && box.parent.region === 'navigation' && hidesBranch(el))) return '';
  if (el.textContent.length > 400 || shadowOf(el) || isGrip(box) || isFrame(box)) return '';
  if (isItem) return el.querySelector(CONTROL_SELECTOR) && !isCard(box) ? '' : 'clickable';
  if (el.querySelector(CONTROL_SELECTOR) && !(box.handles && isCard(box))) return '';
  for (const inner of el.querySelectorAll('*')) {
    if (inner.closest(CONTROL_SELECTOR) !== el.closest(CONTROL_SELECTOR)) continue;
    if (listened.has(inner) || (!box.pointer && styleOf(inner).cursor === 'pointer')) return box.handles && isRowBox(box) && isCard(box) && !sameWords(inner, el) ? 'clickable' : '';
  }
  return 'clickable';
}

const takesDrops = el => dropListened.has(el) || !!el.ondrop;

/** The box in which an editor draws its text, for a hidden textarea that takes its keys. A spam trap has none. */
function editorAround(box) {
  if (box.el.localName !== 'textarea' || box.el.tabIndex < 0 || box.style.visibility !== 'visible') return null;
  for (let up = box.parent, depth = 0; up && depth < 4 && up.el !== document.body && up.el.localName !== 'form'; up = up.parent, depth++) {
    if (up.sight || up.rect.height < 14 || up.rect.width < 50) continue;
    if ([up.el, ...up.el.querySelectorAll('div')].slice(0, 60).some(el => styleOf(el).cursor === 'text')) return up;
  }
  return null;
}

/** The closed list of choices that belongs to a scripted dropdown or menu button. */
function closedMenu(el) {
  const owned = el.getRootNode().getElementById(attr(el, 'aria-controls') || attr(el, 'aria-owns') || ' ');
  const isMenu = other => other && other.childElementCount && !other.getClientRects().length && /absolute|fixed/.test(styleOf(other).position) && !other.matches('dialog, [role$=dialog], .modal') && !other.querySelector('h1, h2, h3') && hasWords(other.textContent);
  return [owned, el.nextElementSibling, el.lastElementChild].find(isMenu) || null;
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

const isCurrent = el => !/^(false|)$/.test(attr(el, 'aria-current'));

function linkState({ el, box }) {
  const item = el.parentElement, isOnly = !!item && item.localName === 'li' && item.childElementCount === 1;
  const isMarked = it => isCurrent(it) || (!!it.className && it.matches(`${CHOSEN_CLASSES}, .current`));
  if (isMarked(el) || (isOnly && isMarked(item))) return ['current'];
  return isOnly && box.region === 'navigation' && listensForHover(item, box.parent) ? ['hover for more'] : undefined;
}

/** Fill in a control's state, value and the facts about it that the client's code may want. */
function describe(control) {
  const { el, role } = control, state = [];
  if (role === 'link') {
    const href = typeof el.href === 'string' ? el.href : '';
    const method = attr(el, 'data-method') || attr(el, 'data-turbo-method') || (el.hasAttribute('onclick') ? 'script' : '');
    if (method) control.method = method.toLowerCase(); // it does more than a link does
    if (!href.startsWith('javascript:') && !/^#?$/.test(attr(el, 'href'))) return void Object.assign(control, { href, state: linkState(control) });
  }
  const drawn = role === 'switch' && !el.hasAttribute('aria-checked') && (el.matches(ON_CLASSES) || attr(el, 'aria-pressed') === 'true' || !!el.querySelector(':checked') || el.parentElement.matches('.on, .checked'));
  if (el.checked || drawn || attr(el, 'aria-checked') === 'true') state.push('checked');
  if (el.indeterminate || attr(el, 'aria-checked') === 'mixed' || attr(el, 'aria-pressed') === 'mixed') state.splice(0, 1, 'partly checked');
  if (isCurrent(el) && !el.matches(`${CHOSEN_CLASSES}, [aria-selected=true]`)) state.push('current');
  const marked = (role === 'button' || role === 'clickable') && !el.matches('[aria-selected], [aria-pressed], [aria-expanded]') && el.matches(CHOSEN_CLASSES);
  if (marked || attr((role === 'tab' && tabAround(el)) || el, 'aria-selected') === 'true') state.push('selected');
  if (attr(el, 'aria-pressed') === 'true') state.push('pressed');
  const open = el.localName === 'summary' && el.parentElement ? `${el.parentElement.open}` : attr(el, 'aria-expanded') || (/true|menu/.test(attr(el, 'aria-haspopup')) || (role === 'clickable' && hidesBranch(el)) || ((role === 'clickable' || role === 'button') && !control.latent && closedMenu(el)) ? 'false' : '');
  if (open === 'true') state.push('expanded');
  else if (open === 'false' && role !== 'combobox' && role !== 'textbox' && role !== 'tab') state.push('collapsed');
  if (isDisabled(el)) state.push('disabled');
  else if (role === 'textbox' && isReadonly(el)) state.push('readonly');
  if (role === 'select' && el.multiple) state.push('multiple');
  if (el.required) state.push('required');
  if (attr(el, 'aria-invalid') === 'true') state.push('invalid');
  if (role === 'textbox' || role === 'slider' || role === 'spinbutton') {
    control.type = isPassword(el) ? 'password' : el.localName === 'input' ? el.type : role === 'textbox' ? 'multiline' : '';
    if (control.type !== 'password' && attr(el, 'autocomplete') === 'one-time-code') control.type = 'code';
    const value = control.editor ? '' : attr(el, 'aria-valuenow') || valueOf(el); // an editor's text is in the view already
    if (role === 'slider') control.range = `${el.min || attr(el, 'aria-valuemin') || 0} to ${el.max || attr(el, 'aria-valuemax') || 100}`;
    if (control.type !== 'password') control.value = value;
    else if (value) state.push('filled');
  } else if (role === 'select') {
    control.options = [...el.options].filter(option => !option.disabled && !option.hidden).map(optionLabel).filter(Boolean);
    control.value = [...el.selectedOptions].map(optionLabel).join(', ');
  } else if (role === 'file') {
    control.value = [...el.files].map(file => file.name).join(', ');
  }
  if (role === 'radio') {
    const group = el.closest('[role=radiogroup]');
    control.radio_group = (el.localName === 'input' && el.name) || (group ? `#${serial(group)}` : '');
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
