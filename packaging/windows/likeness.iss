; A per-user installer, which needs no administrator. packaging/build.py passes Version.
[Setup]
AppName=Likeness
AppVersion={#Version}
PrivilegesRequired=lowest
DefaultDirName={autopf}\Likeness
DisableProgramGroupPage=yes
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
LicenseFile=..\..\LICENSE
SetupIconFile=..\..\build\assets\icon.ico
UninstallDisplayIcon={app}\Likeness.exe

[InstallDelete]
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "..\..\dist\Likeness\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Likeness"; Filename: "{app}\Likeness.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.likeness"; ValueType: string; ValueData: "Likeness.Case"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Likeness.Case"; ValueType: string; ValueData: "Likeness case"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Likeness.Case\DefaultIcon"; ValueType: string; ValueData: "{app}\Likeness.exe,0"
Root: HKA; Subkey: "Software\Classes\Likeness.Case\shell\open\command"; ValueType: string; ValueData: """{app}\Likeness.exe"" ""%1"""

[Run]
Filename: "{app}\Likeness.exe"; Description: "Start Likeness"; Flags: nowait postinstall skipifsilent
