import io

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from newsroom.accounts.access import SignedIn, takes_token
from newsroom.models import Proof


@takes_token
@require_safe
def proof(request: SignedIn, pk: int) -> FileResponse:
    """The screenshot that came with a step of permission."""
    found = get_object_or_404(Proof, permission=pk)
    return FileResponse(
        io.BytesIO(found.file), content_type=f"image/{found.format}", headers={"Cache-Control": "no-store"}
    )
