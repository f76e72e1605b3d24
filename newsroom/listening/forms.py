from typing import Any

from django import forms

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
    """Only what was sent changes. The token's box is always drawn empty, so an empty one leaves it as it is."""

    class Meta:
        model = Source
        fields = ["paused", "cap", "token", "address"]

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields = {name: field for name, field in self.fields.items() if name in data}

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if not values.get("token"):
            values.pop("token", None)
        return ({"token": ""} if "forget" in self.data else {}) | values


class ServicesForm(forms.ModelForm):
    """A secret is never sent back to the browser. Left empty, it stays as it is."""

    forget = forms.MultipleChoiceField(choices=[(name, name) for name in Services.SECRETS], required=False)
    resend = forms.DateTimeField(required=False)

    class Meta:
        model = Services
        fields = ["bluesky_handle", *Services.SECRETS, "vision_cap"]
        widgets = {name: secret_input() for name in Services.SECRETS}

    def __init__(self, data: Any) -> None:
        super().__init__(data, instance=Services.current())
        # A page left open must not put back what another admin has changed.
        for name in ("bluesky_handle", "vision_cap"):
            self.fields[name].show_hidden_initial = True

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        for name in Services.SECRETS:
            if not (values.get(name, "").isascii() and values.get(name, "").isprintable()):
                self.add_error(name, "This holds a character that no key or password has. Paste it again.")
        values["bluesky_handle"] = values.get("bluesky_handle", "").removeprefix("@")
        after = {"bluesky_handle": self.instance.bluesky_handle, "bluesky_password": self.instance.bluesky_password}
        after |= self.changes
        if after["bluesky_password"] and not after["bluesky_handle"]:
            self.add_error("bluesky_handle", "Give the handle that the app password belongs to.")
        return values

    @property
    def keys(self) -> dict[str, str]:
        """The secrets that were typed and have no error."""
        return {name: value for name in Services.SECRETS if (value := self.cleaned_data.get(name))}

    @property
    def changes(self) -> dict[str, Any]:
        values = self.cleaned_data
        plain = {name: values[name] for name in ("bluesky_handle", "vision_cap") if name in values}
        changed = {name: value for name, value in plain.items() if name in self.changed_data}
        return changed | dict.fromkeys(values.get("forget", ()), "") | self.keys
