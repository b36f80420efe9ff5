"""Sign a login request as a taxpayer's own signing program would, with PyPI's ksef-client.

Usage: ksef_sign.py SIGNERS_NIP FILE
"""

import sys
from pathlib import Path

from ksef_client.services.xades import sign_xades_enveloped
from ksef_online import self_signed_seal


def main(nip: str, file: str) -> None:
    request = Path(file).read_text(encoding="utf-8")
    print(sign_xades_enveloped(request, *self_signed_seal(nip, "rsa")))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
