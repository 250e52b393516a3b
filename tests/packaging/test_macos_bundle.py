import plistlib

import pytest
from macos_bundle import build_info_plist


@pytest.fixture
def info_plist():
    return plistlib.loads(plistlib.dumps(build_info_plist()))


def test_info_plist_requires_macos_15_on_arm64(info_plist):
    assert info_plist["LSMinimumSystemVersion"] == "15.0"
    assert info_plist["LSArchitecturePriority"] == ["arm64"]


def test_app_owns_exported_case_type(info_plist):
    [declaration] = info_plist["UTExportedTypeDeclarations"]
    assert declaration["UTTypeTagSpecification"]["public.filename-extension"] == ["likeness"]
    case_type, _ = info_plist["CFBundleDocumentTypes"]
    assert case_type["LSItemContentTypes"] == [declaration["UTTypeIdentifier"]]
    assert case_type["LSHandlerRank"] == "Owner"


def test_app_is_alternate_handler_of_photo_types(info_plist):
    _, photo_type = info_plist["CFBundleDocumentTypes"]
    assert {"public.jpeg", "public.heic", "com.adobe.pdf"} <= set(photo_type["LSItemContentTypes"])
    assert photo_type["LSHandlerRank"] == "Alternate"
