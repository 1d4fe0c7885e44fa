"""Typing and choosing."""

import re

import pytest

PICK = "e => { did(box.textContent = e.target.closest('li').textContent); list.hidden = true }"
DROPDOWNS = {
    "aria": f"""<button id=box aria-haspopup=listbox onclick="list.hidden = !list.hidden">Fruit</button>
        <ul id=list role=listbox hidden><li role=option data-value=Pear>Apple<li role=option data-value=x>Pear</ul>
        <script>list.onclick = {PICK}</script>""",
    "plain": f"""<select hidden><option>Apple<option>Pear</select>
        <div id=box style="cursor: pointer" onclick="setTimeout(() => list.hidden = !list.hidden, 100)">Fruit</div>
        <ul id=list hidden><li><span>Apple</span><li><span>Pear</span></ul><script>list.onclick = {PICK}</script>""",
    "filter": f"""<input id=box role=combobox aria-label=Fruit><ul id=list role=listbox></ul><script>
        box.oninput = () => list.innerHTML = ['Apple', 'Pear'].filter(name => name.startsWith(box.value))
          .map(name => `<li role=option>${{name}}`).join(''); list.onclick = {PICK}</script>""",
    "listbox": """<ul role=listbox aria-label=Basket onclick="did(event.target.textContent)">
        <li role=option>Fruit of the day<li role=option>Apple<li role=option>Pear</ul>""",
}


@pytest.mark.parametrize("kind", DROPDOWNS)
async def test_one_call_picks_from_a_scripted_dropdown(web, kind):
    await web.open(DROPDOWNS[kind])
    assert 'Chose "Pear"' in (await web.select("Fruit", "Pear")).text
    await web.saw("Pear")


@pytest.mark.parametrize("kind", ["aria", "plain"])
async def test_a_miss_in_a_scripted_dropdown_lists_the_choices_and_the_next_try_works(web, kind):
    await web.open(DROPDOWNS[kind])
    assert "Apple, Pear" in (await web.select("Fruit", "Plum", error=True)).text
    await web.select("Fruit", "Apple")
    await web.saw("Apple")


async def test_a_keyed_box_around_a_label_and_its_dropdown_is_no_control(web):
    field = """<div class=field data-field-id={0}><label>{0}</label>
        <div class=shown style="cursor: pointer">Apple ▾</div>
        <ul hidden style="position: absolute; cursor: pointer"><li>Apple<li>Pear</ul></div>"""
    page = await web.open(f"""{field.format("Starter")}{field.format("Dessert")}<script>
        document.addEventListener('click', ({{ target }}) => {{
          if (target.matches('.shown')) target.nextElementSibling.hidden = false;
          if (target.matches('li')) did(`${{target.closest('.field').dataset.fieldId}} ${{target.textContent}}`);
        }})</script>""")
    refs = re.findall(r"\[(e\d+)\]", page.text)
    assert len(refs) == 2, page.text
    await web.do("select_option", ref=refs[1], value="Pear")
    await web.saw("Dessert Pear")


async def test_a_native_list_goes_by_label_and_lists_a_miss_or_a_tie(web):
    await web.open("""<label>Size <select onchange="did(this.value)"><option value=2>1<option value=3>2
        <option value=a>Large red<option value=b>Large blue<option disabled>Huge</select></label>
        <form action=/did><button name=what value=sent>Send</button></form>""")
    assert "Large red, Large blue" in (await web.select("Size", "large", error=True)).text
    assert "1, 2, Large red" in (await web.select("Size", "Tiny", error=True)).text
    assert "disabled" in (await web.select("Size", "Huge", error=True)).text
    assert "select_option" in (await web.click("Size", error=True)).text
    assert "Use click" in (await web.select("Send", "2", error=True)).text
    await web.select("Size", "2")
    await web.saw("3")


EDITOR = """<div id=ed contenteditable aria-label=Note style="white-space: pre-wrap">Old</div>
<button onclick="did(model)">Save</button><script>let model = 'Old';
const put = text => { model = (`${getSelection()}`.trim() === model.trim() ? '' : model) + text;
  ed.textContent = model; getSelection().selectAllChildren(ed); getSelection().collapseToEnd() };
%s</script>"""
MODELS = {
    "beforeinput": """ed.addEventListener('beforeinput', e => { e.preventDefault();
        put(/Paragraph|LineBreak/.test(e.inputType) ? '\\n' : e.data || '') })""",
    "paragraphs": """ed.addEventListener('beforeinput', e => { e.preventDefault();
        if (e.inputType === 'insertParagraph') put('\\n');
        else if (e.inputType !== 'insertLineBreak') put(e.data || '') })""",
    "keys": """ed.onkeydown = e => { if (e.ctrlKey || e.metaKey) return; e.preventDefault();
        if (e.key === 'Enter') put('\\n'); else if (e.key === 'Backspace') put('');
        else if (e.key.length === 1) put(e.key) };
        ed.addEventListener('beforeinput', e => e.preventDefault())""",
    "chat": """ed.oninput = () => model = ed.innerText;
        ed.onkeydown = e => { if (e.key === 'Enter' && !e.shiftKey) { e.preventDefault(); did('sent early') } }""",
}


@pytest.mark.parametrize("kind", MODELS)
async def test_text_arrives_once_in_an_editor_with_its_own_model(web, kind):
    text = "Dear Ann,\nthe parcel left our depot this morning."
    await web.open(EDITOR % MODELS[kind])
    assert "but" not in (await web.type("Note", text)).text
    await web.click("Save")
    await web.saw(text)


async def test_an_editor_in_a_frame_and_a_textarea_take_lines(web):
    await web.open("""<iframe id=f title=Story></iframe><label>Memo <textarea id=t>Old</textarea></label>
        <button onclick="did(f.contentDocument.body.innerText.trim() + '|' + t.value)">Save</button>
        <script>f.contentDocument.write('<body>Draft'); f.contentDocument.close();
        f.contentDocument.designMode = 'on'</script>""")
    await web.type("Draft", "One\nTwo")
    await web.type("Memo", "é 🦊\n\n日本")
    await web.click("Save")
    await web.saw("One\nTwo|é 🦊\n\n日本")


async def test_locked_fields_are_refused_untouched(web):
    await web.open("""<form oninput="did('input')"><label>Id <input readonly value=7></label>
        <label>Plan <input disabled value=Gold></label><fieldset disabled><label>City <input></label></fieldset>
        <div role=textbox contenteditable aria-readonly=true aria-label=Log>Fixed</div>
        <label>Due <input type=date readonly value=2030-01-02></label><div inert><label>Tip <input></label></div>""")
    locked = {"Id": "read-only", "Plan": "disabled", "City": "disabled", "Log": "read-only", "Due": "read-only"}
    for label, reason in (locked | {"Tip": "disabled"}).items():
        assert reason in (await web.type(label, "2031-07-19", error=True)).text
    assert '"7"' in await web.read() and not web.did


async def test_the_value_that_stuck_is_reported(web):
    await web.open("""<p><label>Pin <input maxlength=4></label><p><label>Day <input type=date></label>
        <p><label>Code <input oninput="this.value = this.value.toUpperCase()"></label>
        <p><label>Age <input type=number></label><p><label>Level <input type=range max=10></label>
        <p><label>Qty <input onchange="this.value = Math.min(this.value, 5)"></label>""")
    assert 'holds "1234"' in (await web.type("Pin", "123456")).text
    assert 'holds "AB"' in (await web.type("Code", "ab")).text
    assert 'holds "10"' in (await web.type("Level", "99")).text
    assert "2031-07-19" in (await web.type("Day", "07/08/2030", error=True)).text
    assert '"2030-08-07"' in (await web.type("Day", "2030-08-07")).text
    assert "like 42" in (await web.type("Age", "ten", error=True)).text
    assert 'holds "0123"' in (await web.type("Pin", "0123456789" * 5)).text
    assert '"0123"' not in (await web.type("Pin", "")).text


async def test_a_form_that_the_browser_rejects_says_why(web):
    await web.open("<form action=/did><label>Email <input name=what required></label><button>Join</button></form>")
    assert 'The form was not sent. "Email"' in (await web.click("Join")).text


async def test_keys_reach_the_focused_field(web):
    await web.open("<form onsubmit='did(q.value); return false'><label>Find <input id=q></label></form>")
    await web.type("Find", "mills")
    assert '"mill"' in (await web.do("press_key", key="backspace")).text
    assert "not a key" in (await web.do("press_key", True, key="Launch")).text
    await web.do("press_key", key="Return")
    await web.saw("mill")


REVEALS = {
    "retyped": "p.type = 'text'",
    "replaced": "p.replaceWith(Object.assign(document.createElement('input'), {value: p.value, name: 'word'}))",
}


@pytest.mark.parametrize("kind", REVEALS)
async def test_a_password_is_in_no_reply_and_no_log(web, kind, caplog):
    caplog.set_level("DEBUG", "kitfox_servers")
    web.add("/in", "<p>Welcome</p>")
    await web.open(f"""<form action=/in><label>Password <input id=p name=word type=password maxlength=13></label>
        <button type=button onclick="{REVEALS[kind]}">Show</button><button>Enter</button></form>""")
    await web.type("Password", "moss-heron 9023")
    await web.click("Show")
    assert "Welcome" in (await web.click("Enter")).text
    await web.call("list_tabs")
    assert web.site.requests("/in")[0].query == {"word": "moss-heron 90"}
    assert web.never_told("moss") and "moss" not in caplog.text and "type_into" in caplog.text


async def test_a_submit_button_beyond_the_view_is_named_once(web):
    notes = "".join(f"<p>Note {number} on how this form is filled in." for number in range(300))
    view = await web.open(f"<form><label>Town <input></label>{notes}<button>Keep</button></form>")
    assert "Keep" not in view.text
    assert re.search(r"Further down: \[e\d+\] Keep$", (await web.type("Town", "Oslo")).text)
    assert "Keep" not in (await web.type("Town", "Bergen")).text
