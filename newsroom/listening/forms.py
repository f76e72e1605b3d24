from typing import Any

from django import forms
from django.utils import timezone

from newsroom.models.services import Services
from newsroom.models.sources import Brief, Kind, Source


def secret_input() -> forms.PasswordInput:
    return forms.PasswordInput({"autocomplete": "new-password"})


class BriefForm(forms.ModelForm):
    class Meta:
        model = Brief
        fields = ["keywords", "excluded"]
        widgets = {name: forms.Textarea({"rows": 2}) for name in fields}


class StartForm(forms.Form):
    """The sources that need no key, offered to a story that has none."""

    bluesky = forms.BooleanField(label="Listen on Bluesky", label_suffix="", initial=True, required=False)
    mastodon = forms.CharField(
        label="Listen on this Mastodon server", initial="mastodon.social", max_length=300, required=False
    )


class SourceForm(forms.ModelForm):
    """Each kind of source shows only its own fields."""

    FIELDS = {
        Kind.BLUESKY: [],
        Kind.MASTODON: ["address", "reach_back", "token"],
        Kind.X: ["cap", "reach_back"],
        Kind.FEED: ["address", "filtered"],
        Kind.BLUESKY_SEARCH: ["reach_back"],
    }

    class Meta:
        model = Source
        fields = ["address", "filtered", "cap", "reach_back", "token"]
        widgets = {"token": secret_input()}

    def __init__(self, kind: Kind, data: Any = None) -> None:
        super().__init__(data, auto_id=f"{kind}_%s")
        self.kind = kind
        self.fields["filtered"].label_suffix = ""
        self.fields = {name: self.fields[name] for name in self.FIELDS[kind]}
        if address := self.fields.get("address"):
            address.required = True
            address.label, address.help_text = (
                ("Address", "Media RSS or Atom, such as Flickr's, Reddit's or an agency's. It is not shown again.")
                if kind == Kind.FEED
                else ("Server", "Such as mastodon.social. Each keyword is followed there as a hashtag.")
            )


class SourceChangeForm(forms.ModelForm):
    class Meta:
        model = Source
        fields = ["paused", "cap", "token", "address"]

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields = {name: field for name, field in self.fields.items() if name in data}


class ServicesForm(forms.ModelForm):
    """A secret is never sent back to the browser. Left empty, it stays as it is."""

    forget = forms.MultipleChoiceField(choices=[(name, name) for name in Services.SECRETS], required=False)

    class Meta:
        model = Services
        fields = ["bluesky_handle", *Services.SECRETS, "vision_cap"]
        widgets = {name: secret_input() for name in Services.SECRETS}

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        values["bluesky_handle"] = values.get("bluesky_handle", "").removeprefix("@")
        for name in Services.SECRETS:
            kept = "" if name in values.get("forget", ()) else getattr(self.instance, name)
            values[name] = values.get(name) or kept
            if not (values[name].isascii() and values[name].isprintable()):
                self.add_error(name, "This holds a character that no key or password has. Paste it again.")
        if values.get("bluesky_password") and not values["bluesky_handle"]:
            self.add_error("bluesky_handle", "Give the handle that the app password belongs to.")
        self.instance.vision_error, self.instance.vision_due_at = "", timezone.now()
        return values
