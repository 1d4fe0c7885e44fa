"""Tells from its label and its address whether a link says that it does something, and does not only show a page."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Nothing that can be looked at is called by one of these.
_VERBS = _words(
    """delete del remove rm destroy erase wipe purge discard revoke approve reject decline deny disable enable activate
    deactivate suspend unsuspend unsubscribe unfollow unlike unstar unpin unblock unlock unwatch unarchive unpublish
    unlink unassign unban undelete reopen dismiss upvote downvote toggle resend terminate disconnect
    logout logoff signout signoff readall markread markall addtocart
    löschen loeschen entfernen genehmigen ablehnen freigeben aktivieren deaktivieren sperren archivieren abbestellen
    abmelden ausloggen stornieren kündigen supprimer effacer retirer approuver refuser activer désactiver archiver
    déconnexion deconnexion déconnecter désabonner désinscrire eliminar borrar quitar aprobar rechazar activar
    desactivar archivar salir excluir remover apagar aprovar sair elimina rimuovi approva disattiva archivia esci
    verwijderen verwijder goedkeuren uitloggen afmelden radera slett slet poista usuń wyloguj smazat
    удалить одобрить отключить отписаться выйти выход"""
)
# These also name folders and pages, so they count only where the address names a record too.
_VERBS_OR_NOUNS = _words(
    """archive trash spam cancel close resolve accept confirm complete done finish vote like star pin flag follow
    watch block ban lock mute hide mark move assign publish restore reset clear subscribe join leave pay refund buy
    send submit run start stop restart retry duplicate clone copy merge set annuler cancelar annulla"""
)
_SAVING = _words(
    """save update create add change rename set store insert speichern ändern hinzufügen enregistrer ajouter modifier
    guardar salvar añadir salva aggiungi opslaan сохранить"""
)
_CREATING = _words(
    """new create add compose draft untitled generate neu neue neuer neues erstellen anlegen nouveau nouvelle créer
    nuevo nueva crear nuovo nuova novo nova criar nieuw nieuwe ny nytt uusi nowy nowa новый новая создать"""
)
_UNSPACED = re.compile(r"(削除|承認|ログアウト|删除|刪除|批准|注销|退出登录|登出|삭제|승인|로그아웃)(する)?$")
_PHRASES = re.compile(
    r"\b(log|sign) ?(out|off)\b|\bmark (\w+ ){0,2}(as|all|read)\b|\badd to\b|\bturn (on|off)\b|\bopt (in|out)\b"
    r"|\b(cerrar|terminar) (la )?(sesión|sesion|sessão)|\bsessions? end$|\bend session$"
)
_SIGNING_OUT = re.compile(
    r"\b(log|sign) ?(out|off)\b|abmelden|ausloggen|d[eé]connexion|déconnecter|(cerrar|terminar) (la )?ses|uitloggen"
    r"|afmelden|wyloguj|\b(salir|sair|esci|выйти|выход)\b|ログアウト|注销|退出登录|登出|로그아웃"
)
_SIGNING_IN = re.compile(
    r"\b(log|sign) ?(in|on)\b|\bauth|\bsessions?$|anmeld|einlogg|inlog|connexion|connecter|iniciar|entrar|accedi"
    r"|kirjaudu|logga in|zaloguj|войти|ログイン|登录|로그인"
)
OPERATION_KEY = re.compile(r"(?i)[@_]?(action|act|do|op|cmd|command|method|task|event|operation(_?name)?|a)")
FORGERY_TOKEN = re.compile(r"(?i)csrf|xsrf|nonce|sectok|sesskey")
_ID_KEY = re.compile(r"(?i)(id|sku|item|product|key)s?$")
_FILE = re.compile(r"(?i)\.(html?|pdf|txt|md|zip)$")
_ASSET = re.compile(r"(?i)\.(png|jpe?g|gif|svg|webp|ico|css|m?js|woff2?)$")
_SHORT_LABEL = 4  # words; a longer one is a title


def words_of(text: str) -> list[str]:
    """`markAs_read` has three."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def _operations(url: str) -> list[list[str]]:
    """The parts of an address that may name an operation: the end of its path, and some of its parameters."""
    parts = urlsplit(url)
    query = parse_qsl(parts.query, keep_blank_values=True)
    if _ASSET.search(parts.path) or (_FILE.search(parts.path) and not query):
        return []
    path = [re.sub(r"\.\w{2,4}$", "", it) for it in unquote(parts.path).split("/") if it and not _is_id(it)]
    named = [value if OPERATION_KEY.fullmatch(key) else key for key, value in query]
    found = [words for part in [*path[-2:], *named] if 0 < len(words := words_of(part)) <= _SHORT_LABEL]
    return found if len(path) < 2 else [*found, words_of(" ".join(path[-2:]))[-2:]]


def last_segment(url: str) -> str:
    return urlsplit(url).path.rstrip("/").rpartition("/")[2]


def _is_id(part: str) -> bool:
    return bool(re.fullmatch(r"[a-zA-Z]{0,4}[-_]?\d[\d_-]*|(?=.*\d)[\da-fA-F-]{8,}", part))


def _names_record(url: str) -> bool:
    """An id that ends the path belongs to what is shown, as in /archive/2020."""
    parts = urlsplit(url)
    return any(map(_is_id, parts.path.strip("/").split("/")[:-1])) or any(
        _ID_KEY.search(key) for key, _ in parse_qsl(parts.query)
    )


def address_acts(url: str) -> bool:
    if any(FORGERY_TOKEN.search(key) for key, _ in parse_qsl(urlsplit(url).query)):
        return True
    names_record = _names_record(url)
    for words in filter(None, _operations(url)):
        if words[0] in _VERBS or (words[-1] in _VERBS and len(words) < 3) or _PHRASES.search(" ".join(words)):
            return True
        if names_record and len(words) < 3 and words[0] in _VERBS_OR_NOUNS | {"add"}:
            return True
    return False


def _label_acts(label: str) -> bool:
    words = words_of(label)
    if not 0 < len(words) <= _SHORT_LABEL or "()" in label:
        return False
    return bool({words[0], words[-1]} & _VERBS or _PHRASES.search(" ".join(words)) or _UNSPACED.search(words[-1]))


def link_acts(label: str, href: str) -> bool:
    """A title that begins with a verb, as an issue's may, leads to a record's own address or to a file."""
    parts, words, last = urlsplit(href), words_of(label), last_segment(href)
    is_title = not parts.query and (bool(_FILE.search(last)) or (len(words) > 1 and bool(re.search(r"\d$", last))))
    is_bare_verb = len(words) == 1 and words[0] in _VERBS_OR_NOUNS - {"cancel", "close"}
    has_id = _names_record(href) or _is_id(last)
    return address_acts(href) or (not is_title and (_label_acts(label) or (is_bare_verb and has_id)))


def label_writes(label: str) -> bool:
    """Whether a button's label rules out that it only reads."""
    return _label_acts(label) or any(word in _SAVING for word in words_of(label)[:1])


def says_sign_in(text: str) -> bool:
    return bool(_SIGNING_IN.search(" ".join(words_of(text))))


def says_sign_out(text: str) -> bool:
    return bool(_SIGNING_OUT.search(" ".join(words_of(text))))


def may_make_record(url: str, title: str = "") -> bool:
    """Whether loading an address may make something anew each time, as /notes/new may, or use up a token."""
    starts = [*(word for words in _operations(url) for word in words[:1] + words[-1:]), *words_of(title)[:1]]
    has_token = any("token" in key.lower() for key, _ in parse_qsl(urlsplit(url).query))
    return has_token or bool(_CREATING.intersection(starts)) or title.startswith(("新規", "新建"))


def is_safe_to_load(url: str, title: str = "") -> bool:
    return not (address_acts(url) or may_make_record(url, title))


@lru_cache(maxsize=4096)
def offers_sign_in(label: str) -> bool:
    return len(words_of(label)) <= 2 and says_sign_in(label) and not _label_acts(label) and "auth" not in label.lower()
