"""The Info.plist entries of Likeness.app."""

from typing import Any

from bootstrap import MIN_MACOS_VERSION

from engine.cases.archive import CASE_SUFFIX
from engine.images.decoding import PHOTO_SUFFIXES

BUNDLE_IDENTIFIER = "org.likeness-studio.likeness"
# torch has no wheel for Intel Macs.
ARCHITECTURE = "arm64"

_CASE_TYPE_IDENTIFIER = f"{BUNDLE_IDENTIFIER}.case"
_TYPE_IDENTIFIER_BY_SUFFIX = {
    ".avif": "public.avif",
    ".bmp": "com.microsoft.bmp",
    ".gif": "com.compuserve.gif",
    ".heic": "public.heic",
    ".heif": "public.heif",
    ".jp2": "public.jpeg-2000",
    ".jpeg": "public.jpeg",
    ".jpg": "public.jpeg",
    ".pdf": "com.adobe.pdf",
    ".png": "public.png",
    ".tif": "public.tiff",
    ".tiff": "public.tiff",
    ".webp": "org.webmproject.webp",
}


def build_info_plist() -> dict[str, Any]:
    """Return the entries that PyInstaller merges into its default Info.plist."""
    photo_types = sorted({_TYPE_IDENTIFIER_BY_SUFFIX[suffix] for suffix in PHOTO_SUFFIXES})
    return {
        "LSMinimumSystemVersion": f"{MIN_MACOS_VERSION}.0",
        "LSArchitecturePriority": [ARCHITECTURE],
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": "Likeness case",
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [_CASE_TYPE_IDENTIFIER],
            },
            {
                "CFBundleTypeName": "Photo",
                "CFBundleTypeRole": "Viewer",
                # Listed under Open With, without replacing the default image viewer.
                "LSHandlerRank": "Alternate",
                "LSItemContentTypes": photo_types,
            },
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": _CASE_TYPE_IDENTIFIER,
                "UTTypeDescription": "Likeness case",
                "UTTypeConformsTo": ["public.data", "public.content"],
                "UTTypeTagSpecification": {
                    "public.filename-extension": [CASE_SUFFIX.removeprefix(".")],
                    "public.mime-type": ["application/x-likeness-case"],
                },
            }
        ],
    }
