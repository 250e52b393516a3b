#!/bin/sh
# Register the desktop entry and the .likeness MIME type for this user. The app is not moved.
set -eu
app_directory=$(cd "$(dirname "$0")" && pwd)
data_directory=${XDG_DATA_HOME:-$HOME/.local/share}
icon_directory=$data_directory/icons/hicolor/scalable/apps
mkdir -p "$data_directory/applications" "$data_directory/mime/packages" "$icon_directory"
cp "$app_directory/_internal/resources/icon.svg" "$icon_directory/likeness.svg"
cp "$app_directory/likeness.xml" "$data_directory/mime/packages/"
{
    cat "$app_directory/likeness.desktop"
    printf 'Exec="%s/likeness" %%f\n' "$app_directory"
} > "$data_directory/applications/likeness.desktop"
if command -v update-mime-database > /dev/null; then
    update-mime-database "$data_directory/mime"
fi
if command -v update-desktop-database > /dev/null; then
    update-desktop-database "$data_directory/applications"
fi
echo "Likeness is in your applications menu."
