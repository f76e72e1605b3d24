"""Source types in files that are signed here, with a certificate made for the purpose."""

import io
import subprocess

import c2pa
import pytest

from newsroom.export.embed import embed
from newsroom.export.notice import Notice
from ranking.vision.credentials import OFFLINE
from ranking.vision.metadata import read_metadata
from tests.support.tagged import AI, plain, tagged

CAPTURE, EDITS = (AI.replace("trainedAlgorithmicMedia", term) for term in ("digitalCapture", "humanEdits"))
NEW = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
AUTHORITY = f"{NEW} -subj /CN=Authority/O=Tests -keyout ca.key -out ca.pem"
SIGNER = (
    f"{NEW} -subj /CN=Camera/O=Tests -keyout key.pem -out signer.pem -CA ca.pem -CAkey ca.key -addext "
    "basicConstraints=CA:FALSE -addext keyUsage=digitalSignature -addext extendedKeyUsage=emailProtection"
)


@pytest.fixture(scope="module")
def sign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for command in (AUTHORITY, SIGNER):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    keys = [(folder / name).read_bytes() for name in ("signer.pem", "key.pem")]
    signer = c2pa.Signer.from_info(c2pa.C2paSignerInfo(b"es256", *keys, None))

    def sign(data, *actions, parent=None, **more):
        manifest = {"assertions": [{"label": "c2pa.actions.v2", "data": {"actions": actions, **more}}]}
        with c2pa.Context.from_dict(OFFLINE) as context, c2pa.Builder(manifest, context=context) as builder:
            if parent:
                builder.set_intent(c2pa.C2paBuilderIntent.EDIT)
                builder.add_ingredient({"relationship": "parentOf"}, "image/jpeg", io.BytesIO(parent))
            builder.sign(signer, "image/jpeg", io.BytesIO(data), out := io.BytesIO())
        return out.getvalue()

    return sign


def created(source_type):
    return {"action": "c2pa.created", "digitalSourceType": source_type}


def claims(data):
    found = read_metadata(data)
    return found["c2pa"]["state"], found.get("source_type"), found.get("ai_generated", False)


def tampered(data):
    return data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]


def test_a_capture_is_believed_until_the_file_is_tampered_with_or_edited(sign):
    picture = tagged(plain(), f"-XMP-iptcExt:DigitalSourceType={CAPTURE}")
    original = sign(picture, created(CAPTURE))
    assert claims(original) == ("valid", CAPTURE, False)
    assert claims(tampered(original)) == ("invalid", None, False)
    assert "source_type" not in read_metadata(embed(tampered(original), Notice()).data)
    assert read_metadata(embed(original, Notice()).data)["source_type"] == CAPTURE
    assert claims(sign(picture, {"action": "c2pa.edited"}, parent=original)) == ("valid", None, False)
    retouch = {"action": "c2pa.edited", "digitalSourceType": EDITS}
    assert claims(sign(picture, retouch, parent=original)) == ("valid", EDITS, False)


def test_ai_counts_in_a_template_in_an_ingredient_and_after_tampering(sign):
    template = {"action": "c2pa.edited", "digitalSourceType": AI}
    filled = sign(plain(), created(CAPTURE), {"action": "c2pa.edited"}, templates=[template])
    assert claims(filled) == ("valid", AI, True)
    assert claims(tampered(filled)) == ("invalid", AI, True)
    assert claims(sign(plain(), {"action": "c2pa.cropped"}, parent=filled)) == ("valid", AI, True)
