"""What a witness or a reader fills in."""

import secrets
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from newsroom.models.people import digest
from newsroom.models.services import Desk
from newsroom.models.witnesses import Reply, WitnessLink
from newsroom.tables.dates import as_typed
from ranking import pictures
from ranking.errors import Refusal

MAX_FILES = 10
OWN_WORK = "I took this myself, and I have the right to give this permission."


def terms_of(desk: Desk) -> str:
    """All that someone agrees to, as it is kept for proof."""
    return "\n\n".join([f"Terms of {desk.name or 'the picture desk'}", desk.terms, OWN_WORK])


class Line(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def to_python(self, value: Any) -> str:
        return " ".join((super().to_python(value) or "").split())


class PicturesInput(forms.FileInput):
    allow_multiple_selected = True


class Pictures(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        files = [super(Pictures, self).clean(file, initial) for file in data or ()]
        for file in files:
            try:
                pictures.check_signature(file.read(pictures.SIGNATURE_BYTES))
            except Refusal as refusal:
                raise forms.ValidationError(f"{file.name}: {refusal}") from None
            file.seek(0)
        return files


class AnswerForm(forms.Form):
    receipt = forms.RegexField(r"^[\w-]{22}$", widget=forms.HiddenInput, initial=lambda: secrets.token_urlsafe(16))
    terms_seen = forms.CharField()
    reply = forms.ChoiceField(choices=Reply.choices)
    uploads = Pictures(required=False, widget=PicturesInput({"accept": "image/*,.heic,.heif"}))
    own_work = forms.BooleanField(required=False, label=OWN_WORK)
    anonymous = forms.BooleanField(required=False)
    credit = Line(max_length=200, label="Name to credit")
    caption = Line(max_length=1000, label="What does it show?")
    place = Line(max_length=200, label="Where was it taken?")
    taken = Line(max_length=80, label="When, by the clock there?", widget=forms.TextInput({"type": "datetime-local"}))
    contact = Line(max_length=200, label="Email or phone", help_text="For our editors alone. It is never published.")

    def __init__(self, link: WitnessLink, desk: Desk, data: Any = None, files: Any = None) -> None:
        self.link, self.terms = link, terms_of(desk)
        self.terms_digest = digest(self.terms)
        super().__init__(data, files, label_suffix="")
        self.max_files = 1 if link.copy_id else MAX_FILES
        self.fields["uploads"].widget.attrs["multiple"] = self.max_files > 1

    def clean_taken(self) -> str:
        text = self.cleaned_data["taken"]
        try:
            return text and as_typed(text)
        except ValueError as error:
            raise forms.ValidationError(f"“{text}” {error}.") from None

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if values.get("reply") != Reply.AGREED and self.link.copy_id and "reply" in values:
            # Saying no takes nothing more, and gives nothing away.
            for name in ("uploads", "taken"):
                self.errors.pop(name, None)
            return values | {"uploads": [], "credit": "", "caption": "", "place": "", "taken": ""}
        files = values.get("uploads", [None])
        problems: dict[str | None, Any] = {
            "own_work": not values.get("own_work") and "We can use only pictures that you took yourself.",
            "credit": not (values.get("credit") or values.get("anonymous")) and "Give a name, or stay anonymous.",
            "uploads": (len(files) > self.max_files and f"Send at most {self.max_files} at a time.")
            or (not (files or self.link.copy_id) and "Choose a picture."),
            None: (values.get("terms_seen") != self.terms_digest and "The terms have just changed. Please read them.")
            or (values.get("reply") != Reply.AGREED and "Nothing is sent unless you agree."),
        }
        for field, problem in problems.items():
            if problem:
                self.add_error(field, problem)
        return values | ({"credit": ""} if values.get("anonymous") else {})
