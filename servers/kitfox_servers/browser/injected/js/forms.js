// What a form is for, by its structure alone.

const QUERY_NAME = /^(q|s|kw|query|terms?|keywords?|(search|filter|sort)([^a-z].*|by|term|text|query)?|order_?by|page|per_?page|page_?size|limit|offset)$/i;
const SIZE_NAME = /^(limit|per_?page|page_?size)$/i; // alone, such a field may as well be a setting

function formPurpose(form, elements, action) {
  const shown = elements.filter(el => el.type !== 'hidden' && NATIVE_FIELDS.has(el.localName) && !BUTTON_INPUTS.has(el.type));
  const buttons = elements.filter(el => el.type === 'submit' || el.type === 'image');
  const typed = shown.filter(el => el.localName === 'input' && !/checkbox|radio/.test(el.type));
  const fills = (el, token) => attr(el, 'autocomplete').includes(token);
  if (elements.some(el => el.localName === 'textarea' && el.getClientRects().length && !el.closest('search, [role=search]'))) return '';
  if (elements.some(el => el.type === 'file' || el.name === '_method' || fills(el, 'new-password') || fills(el, 'cc-'))) return '';
  const secrets = typed.filter(el => el.type === 'password' || passwords.has(el));
  const others = typed.filter(el => !secrets.includes(el) && !fills(el, 'one-time-code') && el.getClientRects().length);
  // A password alone may as well confirm a deletion, so a login also names its user.
  if (secrets.length) return secrets.length === 1 && others.length < 2 && (others.length || elements.some(el => fills(el, 'username'))) ? 'login' : '';
  if (typed.length && typed.every(el => fills(el, 'one-time-code'))) return 'login';
  if (shown.length === 1 && fills(shown[0], 'username')) return 'login';
  if (Element.prototype.closest.call(form, 'search, [role=search]')) return 'search';
  const isBox = el => el.type === 'search' || attr(el, 'role') === 'searchbox';
  const named = [...shown, ...buttons.filter(el => el.name && (buttons.length > 1 || !shown.length))];
  const isOneWay = buttons.length < 2 || buttons.every(el => QUERY_NAME.test(el.name));
  if (isOneWay && named.length && named.every(el => isBox(el) || QUERY_NAME.test(el.name)) && !named.every(el => SIZE_NAME.test(el.name))) return 'search';
  const hasRows = shown.some(el => el.type === 'checkbox' && el.closest('tr, li'));
  return isOneWay && !hasRows && ((typed.length === 1 && isBox(typed[0])) || /\/(search|filter)(\.\w+|\/)?$/i.test(action.pathname)) ? 'search' : '';
}

function forms() {
  const fieldsOf = Object.getOwnPropertyDescriptor(HTMLFormElement.prototype, 'elements').get; // a field may be named "elements"
  const describeForm = form => {
    const elements = [...apply(fieldsOf, form, [])], written = attr(form, 'action') || document.URL;
    const action = new URL(URL.canParse(written, document.baseURI) ? written : document.URL, document.baseURI);
    action.hash = '';
    const posts = attr(form, 'method').toLowerCase() === 'post';
    return { id: serial(form), action: action.href, posts, names: elements.map(el => el.name || ''), purpose: formPurpose(form, elements, action) };
  };
  return { forms: [...document.querySelectorAll('form')].map(describeForm) };
}
