"""Checks the envelope argv[1] against the public key argv[2] with securesystemslib, and prints its statement."""

import hashlib
import json
import sys
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

public = load_pem_public_key(Path(sys.argv[2]).read_bytes())
key = SSlibKey.from_crypto(public, keyid=hashlib.sha256(public.public_bytes_raw()).hexdigest())
envelope = Envelope.from_dict(json.loads(Path(sys.argv[1]).read_text()))
envelope.verify([key], 1)
print(envelope.payload.decode())
