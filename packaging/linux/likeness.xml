<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-likeness-case">
    <comment>Likeness case</comment>
    <icon name="likeness"/>
    <glob pattern="*.likeness"/>
  </mime-type>
</mime-info>
