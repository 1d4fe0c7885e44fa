// Which elements one can act on, and their role, name and state.

const INPUT_ROLES = { checkbox: 'checkbox', radio: 'radio', file: 'file', range: 'slider', hidden: '' };
const BUTTON_INPUTS = setOf('submit button reset image');
const ARIA_ROLES = setOf('button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option combobox textbox searchbox slider spinbutton treeitem');
const NATIVE_FIELDS = setOf('input select textarea');
const PICKED_TYPES = setOf('date time datetime-local month week color range'); // set at once, not typed
const CONTROL_SELECTOR = 'a[href], button, input, select, textarea, summary, [onclick], [role=button], [role=link], [role=option], [role=menuitem], [role=tab], [role=checkbox]';
const passwords = new WeakSet(); // remembered, so that a "show password" button shows nothing here

function declaredRole(el, tag) {
  if (tag === 'input') return BUTTON_INPUTS.has(el.type) ? 'button' : el.type in INPUT_ROLES ? INPUT_ROLES[el.type] : 'textbox';
  if (tag === 'select') return 'select';
  if (tag === 'textarea') return 'textbox';
  if (!el.hasAttributes()) return tag === 'button' || tag === 'summary' ? 'button' : '';
  if (el.hasAttribute('contenteditable') && el.isContentEditable && !(el.parentElement || {}).isContentEditable) return 'textbox';
  const role = attr(el, 'role');
  if (ARIA_ROLES.has(role)) {
    if (role === 'combobox' && el.querySelector('input:not([type=hidden])')) return '';
    if (role !== 'link' && role !== 'button' && el.childElementCount === 1 && el.firstElementChild.localName === 'a') return '';
    return role === 'searchbox' ? 'textbox' : role.replace(/^menuitem(?=.)/, '');
  }
  if (tag === 'a' && el.hasAttribute('href')) return 'link';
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

/** Elements that are controls only through a script or a pointer cursor. */
function scriptedRole(box, tag) {
  const { el, parent } = box;
  if (!parent || el === document.body || parent.inControl || parent.muted) return '';
  if (tag === 'label' && el.control) return '';
  box.handles = handlesClicks(el);
  box.delegates = delegates(box);
  if (box.delegates) return '';
  if (box.pointer && !parent.pointer) {
    const inner = el.querySelector(CONTROL_SELECTOR);
    return inner && tidy(inner.textContent) === tidy(el.textContent) ? '' : 'clickable';
  }
  if (!box.handles && !parent.delegates) return '';
  if (el.textContent.length > 400 || el.querySelector(CONTROL_SELECTOR) || shadowOf(el)) return '';
  for (const inner of el.querySelectorAll('*')) {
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

/** A name for a control that shows no words: an icon's title, a picture's text, or at worst a hint in its markup. */
function iconName(el) {
  const inner = el.querySelector('[aria-label], [title], img[alt]:not([alt=""]), title');
  const innerName = inner && (attr(inner, 'aria-label') || attr(inner, 'alt') || attr(inner, 'title') || inner.textContent);
  return ariaName(el) || tidy(attr(el, 'title') || attr(el, 'alt') || innerName || '');
}

function markupHint(el) {
  const icon = el.querySelector('[class]'), image = el.localName === 'img' ? el : el.querySelector('img');
  const file = (attr(el, 'href') || (image ? attr(image, 'src') : '')).replace(/^(data|javascript):.*|[?#].*/, '');
  const hint = attr(el, 'name') || attr(el, 'id') || file.split('/').filter(Boolean).pop() || attr(el, 'class') || (icon ? attr(icon, 'class') : '');
  return tidy(hint.replace(/[-_]+/g, ' ')).slice(0, 30);
}

function isPassword(el) {
  const masked = el.type === 'password' || /password/.test(attr(el, 'autocomplete')) || /disc|circle|square/.test(styleOf(el).webkitTextSecurity);
  if (masked) passwords.add(el);
  return passwords.has(el);
}

const isDisabled = el => el.matches(':disabled') || !!el.closest('[aria-disabled=true]');
const isReadonly = el => el.readOnly === true || attr(el, 'aria-readonly') === 'true';
const valueOf = el => (NATIVE_FIELDS.has(el.localName) ? el.value : el.innerText.replace(/\u00a0/g, ' ').trim());
const optionLabel = option => tidy(option.label || option.text);

/** Fill in a control's state, value and the facts about it that the client's code may want. */
function describe(control) {
  const { el, role } = control, state = [];
  if (role === 'link') {
    const href = typeof el.href === 'string' ? el.href : '';
    if (!href.startsWith('javascript:') && !/^#?$/.test(attr(el, 'href'))) return void (control.href = href);
  }
  if (el.checked || attr(el, 'aria-checked') === 'true') state.push('checked');
  if (attr(el, 'aria-selected') === 'true') state.push('selected');
  if (attr(el, 'aria-pressed') === 'true') state.push('pressed');
  const open = el.localName === 'summary' && el.parentElement ? `${el.parentElement.open}` : attr(el, 'aria-expanded');
  if (open === 'true') state.push('expanded');
  else if (open === 'false' && role !== 'combobox' && role !== 'textbox' && role !== 'tab') state.push('collapsed');
  if (isDisabled(el)) state.push('disabled');
  else if (role === 'textbox' && isReadonly(el)) state.push('readonly');
  if (el.required) state.push('required');
  if (attr(el, 'aria-invalid') === 'true') state.push('invalid');
  if (role === 'textbox' || role === 'slider' || role === 'spinbutton') {
    control.type = isPassword(el) ? 'password' : el.localName === 'input' ? el.type : 'multiline';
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
    control.method = attr(el.form, 'method').toLowerCase() || 'get';
    control.submits = el.type === 'submit' || el.type === 'image';
  }
  if (state.length) control.state = state;
}
