"""How a person wants to see pictures. It goes with their account, so that a new browser gives no shock."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from newsroom.accounts.access import SignedIn, needs
from newsroom.models import Role, User


class ViewingForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["blur_all", "grey"]


@needs(Role.ANNOTATOR)
def viewing(request: SignedIn) -> HttpResponse:
    form = ViewingForm(request.POST if request.method == "POST" else None, instance=request.user, label_suffix="")
    if form.is_valid():
        User.objects.filter(pk=request.user.pk).update(**form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("viewing")
    return render(request, "accounts/viewing.html", {"form": form})
